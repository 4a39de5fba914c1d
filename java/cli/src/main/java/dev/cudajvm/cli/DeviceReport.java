package dev.cudajvm.cli;

import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaDeviceAttribute;
import com.ibm.cuda.CudaDeviceStatus;
import com.ibm.cuda.CudaException;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One device, in the shape of its JSON, which is also Kotlin's. Making one takes no context and no
 * GPU memory.
 */
record DeviceReport(
    int deviceId,
    String name,
    String uuid,
    String pciBusId,
    String computeCapability,
    long totalMemoryBytes,
    int multiprocessorCount,
    Status status,
    @Nullable Map<CudaDeviceAttribute, Integer> attributes) {

  /** Live figures; null where the GPU reports none. */
  record Status(
      @Nullable Integer gpuUtilizationPercent,
      @Nullable Integer memoryUtilizationPercent,
      @Nullable Long usedMemoryBytes,
      @Nullable Long freeMemoryBytes,
      @Nullable Long totalMemoryBytes,
      @Nullable Integer temperatureCelsius,
      @Nullable Double powerWatts,
      @Nullable Double powerLimitWatts,
      @Nullable Integer smClockMegahertz,
      @Nullable Integer memoryClockMegahertz,
      @Nullable String unavailableReason) {

    static Status of(CudaDeviceStatus status) {
      return new Status(
          orNull(status.getGpuUtilizationPercent()),
          orNull(status.getMemoryUtilizationPercent()),
          orNull(status.getUsedMemoryBytes()),
          orNull(status.getFreeMemoryBytes()),
          orNull(status.getTotalMemoryBytes()),
          orNull(status.getTemperatureCelsius()),
          orNull(status.getPowerWatts()),
          orNull(status.getPowerLimitWatts()),
          orNull(status.getSmClockMegahertz()),
          orNull(status.getMemoryClockMegahertz()),
          status.getUnavailableReason().orElse(null));
    }
  }

  static DeviceReport of(CudaDevice device, boolean withAttributes) throws CudaException {
    return new DeviceReport(
        device.getDeviceId(),
        device.getName(),
        device.getUuid().toString(),
        device.getPciBusId(),
        device.getComputeCapability().toString(),
        device.getTotalMemory(),
        device.getAttribute(CudaDeviceAttribute.MULTIPROCESSOR_COUNT),
        Status.of(device.getStatus()),
        withAttributes ? new TreeMap<>(device.getAttributes()) : null);
  }

  private static @Nullable Integer orNull(OptionalInt value) {
    return value.isPresent() ? value.getAsInt() : null;
  }

  private static @Nullable Long orNull(OptionalLong value) {
    return value.isPresent() ? value.getAsLong() : null;
  }

  private static @Nullable Double orNull(OptionalDouble value) {
    return value.isPresent() ? value.getAsDouble() : null;
  }
}
