package dev.cudajvm.cli;

import com.ibm.cuda.Cuda;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaDeviceAttribute;
import com.ibm.cuda.CudaException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Lists the devices without making a context on any. */
@Command(name = "devices", description = "Lists the GPUs with their live status.")
final class DevicesCommand extends Subcommand {
  private static final int MEBIBYTE = 1 << 20;

  @Option(names = "--all", description = "Also show every attribute that the driver reports.")
  private boolean all;

  @Option(names = "--json", description = "Print JSON.")
  private boolean json;

  record Report(
      String cudaVersion, String ptxVersion, boolean emulated, List<DeviceReport> devices) {}

  @Override
  void run() throws Failure, CudaException {
    List<DeviceReport> devices = new ArrayList<>();
    for (CudaDevice device : requireDevices()) {
      devices.add(DeviceReport.of(device, all));
    }
    if (json) {
      String cudaVersion = Versions.format(Cuda.getDriverVersion());
      printJson(new Report(cudaVersion, Cuda.getPtxVersion(), Cuda.isEmulated(), devices));
      return;
    }
    printSummary(devices);
    for (DeviceReport device : devices) {
      if (device.attributes() != null) {
        out().printf(Locale.ROOT, "%nDevice %d: %s%n", device.deviceId(), device.name());
        printAttributes(device.attributes());
      }
    }
  }

  private void printSummary(List<DeviceReport> devices) {
    Table table =
        new Table(
            "Index", "Name", "Class", "SMs", "Used", "Memory", "Busy", "Temp", "Power", "Clock",
            "UUID");
    for (DeviceReport device : devices) {
      DeviceReport.Status status = device.status();
      table.add(
          device.deviceId(),
          device.name(),
          device.computeCapability(),
          device.multiprocessorCount(),
          figure(status.usedMemoryBytes(), MEBIBYTE, " MiB"),
          figure(
              Objects.requireNonNullElse(status.totalMemoryBytes(), device.totalMemoryBytes()),
              MEBIBYTE,
              " MiB"),
          figure(status.gpuUtilizationPercent(), 1, "%"),
          figure(status.temperatureCelsius(), 1, " C"),
          figure(status.powerWatts(), 1, " W"),
          figure(status.smClockMegahertz(), 1, " MHz"),
          "GPU-" + device.uuid());
    }
    table.print(out());
    devices.stream()
        .map(device -> device.status().unavailableReason())
        .filter(Objects::nonNull)
        .distinct()
        .forEach(reason -> err().println("cudajvm: WARNING: No live status. " + reason));
  }

  private void printAttributes(Map<CudaDeviceAttribute, Integer> attributes) {
    Table table = new Table("Attribute", "Value", "Meaning");
    attributes.forEach(
        (attribute, value) ->
            table.add(attribute, withUnit(value, attribute.getUnit()), attribute.getDescription()));
    table.print(out());
  }

  private static String figure(@Nullable Number value, int divisor, String unit) {
    return value == null ? "-" : Math.round(value.doubleValue() / divisor) + unit;
  }

  private static String withUnit(int value, CudaDeviceAttribute.Unit unit) {
    return switch (unit) {
      case FLAG -> value != 0 ? "yes" : "no";
      case BIT_MASK -> "0x" + Integer.toHexString(value);
      case KILOHERTZ -> value + " kHz";
      case BYTES, BITS, THREADS, BLOCKS, ELEMENTS ->
          value + " " + unit.name().toLowerCase(Locale.ROOT);
      default -> Integer.toString(value);
    };
  }
}
