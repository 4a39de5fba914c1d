package dev.cudajvm.micrometer;

import com.ibm.cuda.CudaDeviceStatus;
import io.micrometer.core.instrument.binder.BaseUnits;
import java.util.OptionalInt;
import java.util.OptionalLong;

/** The figures of a status, as meters in base units. */
enum StatusFigure {
  GPU_UTILIZATION(
      "cuda.gpu.utilization", "ratio", "The share of recent time in which a kernel ran"),
  MEMORY_UTILIZATION(
      "cuda.memory.utilization",
      "ratio",
      "The share of recent time in which GPU memory was read or written"),
  USED_MEMORY("cuda.memory.used", BaseUnits.BYTES, "The GPU memory that all processes hold"),
  FREE_MEMORY("cuda.memory.free", BaseUnits.BYTES, "The GPU memory that can still be allocated"),
  TOTAL_MEMORY(
      "cuda.memory.total", BaseUnits.BYTES, "All GPU memory, the driver's reserve included"),
  TEMPERATURE("cuda.temperature", "celsius", "The temperature of the chip"),
  POWER("cuda.power.draw", "watts", "The power that the board draws"),
  POWER_LIMIT("cuda.power.limit", "watts", "The power draw at which the board slows itself down"),
  SM_CLOCK("cuda.clock.sm", "hertz", "The present clock of the multiprocessors"),
  MEMORY_CLOCK("cuda.clock.memory", "hertz", "The present clock of the GPU memory");

  private static final double PERCENT_PER_RATIO = 100;
  private static final double HERTZ_PER_MEGAHERTZ = 1e6;

  final String meterName;
  final String baseUnit;
  final String description;

  StatusFigure(String meterName, String baseUnit, String description) {
    this.meterName = meterName;
    this.baseUnit = baseUnit;
    this.description = description;
  }

  /** Gives NaN, Micrometer's word for no value, if the GPU did not report this figure. */
  double in(CudaDeviceStatus status) {
    return switch (this) {
      case GPU_UTILIZATION -> orNaN(status.getGpuUtilizationPercent()) / PERCENT_PER_RATIO;
      case MEMORY_UTILIZATION -> orNaN(status.getMemoryUtilizationPercent()) / PERCENT_PER_RATIO;
      case USED_MEMORY -> orNaN(status.getUsedMemoryBytes());
      case FREE_MEMORY -> orNaN(status.getFreeMemoryBytes());
      case TOTAL_MEMORY -> orNaN(status.getTotalMemoryBytes());
      case TEMPERATURE -> orNaN(status.getTemperatureCelsius());
      case POWER -> status.getPowerWatts().orElse(Double.NaN);
      case POWER_LIMIT -> status.getPowerLimitWatts().orElse(Double.NaN);
      case SM_CLOCK -> orNaN(status.getSmClockMegahertz()) * HERTZ_PER_MEGAHERTZ;
      case MEMORY_CLOCK -> orNaN(status.getMemoryClockMegahertz()) * HERTZ_PER_MEGAHERTZ;
    };
  }

  private static double orNaN(OptionalInt value) {
    return value.isPresent() ? value.getAsInt() : Double.NaN;
  }

  private static double orNaN(OptionalLong value) {
    return value.isPresent() ? (double) value.getAsLong() : Double.NaN;
  }
}
