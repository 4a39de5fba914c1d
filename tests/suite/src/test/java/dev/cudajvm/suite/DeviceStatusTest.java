package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.assertFails;
import static dev.cudajvm.suite.support.Checks.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.ibm.cuda.Cuda;
import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaDeviceStatus;
import com.ibm.cuda.CudaError;
import com.ibm.cuda.CudaException;
import dev.cudajvm.suite.support.ChildJvm;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.NeedsEmulator;
import dev.cudajvm.suite.support.NeedsGpu;
import dev.cudajvm.suite.support.NvidiaSmi;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** Live status. The tests on a GPU expect no other program to be allocating on it. */
class DeviceStatusTest extends DeviceTest {
  private static final long MIB = 1 << 20;

  private static long usedBytes() throws CudaException {
    return DEVICE.getStatus().getUsedMemoryBytes().orElseThrow();
  }

  @Test
  void usedMemoryFollowsAnAllocation() throws Exception {
    DEVICE.synchronize();
    long before = usedBytes();
    own(new CudaBuffer(DEVICE, 64 * MIB));
    assertThat(usedBytes() - before).isCloseTo(64 * MIB, within(8 * MIB));
  }

  @Test
  void aDeviceThatDoesNotExistHasNoStatus() {
    assertFails(CudaError.InvalidDevice, () -> new CudaDevice(999).getStatus());
  }

  @Test
  @NeedsEmulator
  void theEmulatorReportsOnlyItsMemory() throws Exception {
    CudaDeviceStatus status = DEVICE.getStatus();
    assertThat(status.getTotalMemoryBytes()).hasValue(DEVICE.getTotalMemory());
    assertThat(status.getFreeMemoryBytes()).hasValue(DEVICE.getFreeMemory());
    assertThat(status.getGpuUtilizationPercent()).isEmpty();
    assertThat(status.getMemoryUtilizationPercent()).isEmpty();
    assertThat(status.getTemperatureCelsius()).isEmpty();
    assertThat(status.getPowerWatts()).isEmpty();
    assertThat(status.getPowerLimitWatts()).isEmpty();
    assertThat(status.getSmClockMegahertz()).isEmpty();
    assertThat(status.getMemoryClockMegahertz()).isEmpty();
    assertThat(status.getUnavailableReason()).isEmpty();
  }

  @Test
  @NeedsEmulator
  void pollingWorksWhereNoContextCanBeMade() throws Exception {
    new ChildJvm()
        .property("cudajvm.emulator.fail", "cuDevicePrimaryCtxRetain:1:2")
        .run(getClass(), "pollEverything", "theFirstContextIsStillToCome");
  }

  static void theFirstContextIsStillToCome() {
    assertFails(CudaError.MemoryAllocation, DEVICE::synchronize);
  }

  static void pollEverything() throws CudaException {
    for (CudaDevice device : Cuda.getDevices()) {
      for (int i = 0; i < 20; i++) {
        assertThat(device.getName()).isNotEmpty();
        assertThat(device.getPciBusId()).isNotEmpty();
        assertThat(device.getAttributes()).isNotEmpty();
        assertThat(device.getStatus().getTotalMemoryBytes()).isPresent();
        assertThat(device.getAllocatedBytes()).isZero();
      }
    }
  }

  @Test
  @NeedsGpu
  void valuesAgreeWithNvidiaSmi() throws Exception {
    // Clocks and load move between two samples, so they have to agree once.
    eventually("the clocks and the load agree", DeviceStatusTest::movingValuesAgree);

    CudaDeviceStatus status = DEVICE.getStatus();
    Map<String, String> smi =
        NvidiaSmi.query(
            DEVICE.getUuid(),
            "memory.total",
            "memory.used",
            "memory.free",
            "temperature.gpu",
            "power.draw",
            "enforced.power.limit");
    assertNear(
        status.getTotalMemoryBytes().orElseThrow() / (double) MIB, smi.get("memory.total"), 1);
    assertNear(status.getUsedMemoryBytes().orElseThrow() / (double) MIB, smi.get("memory.used"), 8);
    assertNear(status.getFreeMemoryBytes().orElseThrow() / (double) MIB, smi.get("memory.free"), 8);
    assertNear(status.getTemperatureCelsius().orElseThrow(), smi.get("temperature.gpu"), 3);
    assertNear(status.getPowerLimitWatts().orElseThrow(), smi.get("enforced.power.limit"), 0.01);
    double watts = status.getPowerWatts().orElseThrow();
    assertNear(watts, smi.get("power.draw"), watts / 2);
  }

  private static boolean movingValuesAgree() throws Exception {
    Map<String, String> smi =
        NvidiaSmi.query(
            DEVICE.getUuid(), "clocks.sm", "clocks.mem", "utilization.gpu", "utilization.memory");
    CudaDeviceStatus status = DEVICE.getStatus();
    return smi.equals(
        Map.of(
            "clocks.sm", "" + status.getSmClockMegahertz().orElseThrow(),
            "clocks.mem", "" + status.getMemoryClockMegahertz().orElseThrow(),
            "utilization.gpu", "" + status.getGpuUtilizationPercent().orElseThrow(),
            "utilization.memory", "" + status.getMemoryUtilizationPercent().orElseThrow()));
  }

  private static void assertNear(double ours, String theirs, double tolerance) {
    assertThat(ours).isCloseTo(Double.parseDouble(theirs), within(tolerance));
  }

  @Test
  @NeedsGpu
  void aProcessThatPollsEverythingHoldsNoGpuMemory() throws Exception {
    // Selecting by UUID also shows that status follows the device, not its number.
    new ChildJvm()
        .environment("CUDA_VISIBLE_DEVICES", "GPU-" + DEVICE.getUuid())
        .run(getClass(), "pollsAndThenMakesAContext");
  }

  static void pollsAndThenMakesAContext() throws Exception {
    UUID uuid = UUID.fromString(System.getenv("CUDA_VISIBLE_DEVICES").substring("GPU-".length()));
    long before = usedMebibytes(uuid);
    pollEverything();
    long polling = usedMebibytes(uuid);
    DEVICE.synchronize();
    long withContext = usedMebibytes(uuid);
    System.out.printf(
        "MiB used: %d, polling %d, with a context %d%n", before, polling, withContext);
    // Starting the driver may move the figure by a few MiB; a context takes hundreds.
    assertThat(polling - before).isLessThan(8);
    assertThat(withContext - polling).as("what a context takes").isGreaterThan(50);
  }

  private static long usedMebibytes(UUID device) throws Exception {
    return Long.parseLong(NvidiaSmi.query(device, "memory.used").get("memory.used"));
  }
}
