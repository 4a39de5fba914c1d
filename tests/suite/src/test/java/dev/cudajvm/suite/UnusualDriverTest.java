package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.assertFails;
import static dev.cudajvm.suite.support.Checks.failureOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.ibm.cuda.ComputeCapability;
import com.ibm.cuda.Cuda;
import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaError;
import com.ibm.cuda.CudaEvent;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.CudaJitTarget;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaModule;
import dev.cudajvm.suite.support.ChildJvm;
import dev.cudajvm.suite.support.Fixtures;
import dev.cudajvm.suite.support.NeedsEmulator;
import org.junit.jupiter.api.Test;

/** Drivers and devices that are older or newer than the library's tables. */
@NeedsEmulator
class UnusualDriverTest {
  private static final CudaDevice DEVICE = new CudaDevice(0);

  @Test
  void aFutureDriverAndDeviceWork() throws Exception {
    new ChildJvm()
        .property("cudajvm.emulator.devices", "sm_130")
        .property("cudajvm.emulator.driverVersion", 14020)
        .run(getClass(), "theDeviceKeepsItsClass");
  }

  static void theDeviceKeepsItsClass() throws CudaException {
    assertThat(Cuda.getDriverVersion()).isEqualTo(14020);
    assertThat(DEVICE.getComputeCapability()).isEqualTo(new ComputeCapability(13, 0));
    assertThat(DEVICE.getAttribute(CudaDevice.ATTRIBUTE_COMPUTE_CAPABILITY)).isEqualTo(130);
    assertThat(DEVICE.getJitTarget()).isEqualTo(CudaJitTarget.Compute121);
    Ptx.assertAnswers(new CudaModule(DEVICE, Fixtures.image("tiny.ptx")));
  }

  @Test
  void theOldestDriverWorksWithoutItsNewerSymbols() throws Exception {
    new ChildJvm()
        .property("cudajvm.emulator.driverVersion", 12000)
        .property("cudajvm.emulator.memory", "64m")
        .property(
            "cudajvm.emulator.hide",
            "cuFuncGetParamInfo,cuFuncGetName,cuModuleGetFunctionCount,cuModuleEnumerateFunctions,"
                + "cuEventElapsedTime")
        .run(
            getClass(),
            "todaysPtxRunsAndIsChecked",
            "onlyTheFeatureOfAMissingSymbolFails",
            "runningOutOfMemoryGivesTheSizeFree");
  }

  static void todaysPtxRunsAndIsChecked() throws CudaException {
    assertThat(Cuda.getPtxVersion()).isEqualTo("8.0");
    assertThat(CudaJitTarget.Compute50.isKnownToDriver()).isTrue();
    assertThat(CudaJitTarget.Compute120.isKnownToDriver()).isFalse();
    CudaModule module = new CudaModule(DEVICE, Fixtures.image("tiny.ptx"));
    assertThat(module.getKernels()).hasSize(2);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new CudaKernel(module, "answer").launch(new CudaGrid(1, 1)));
    Ptx.assertAnswers(module);
  }

  static void onlyTheFeatureOfAMissingSymbolFails() throws CudaException {
    try (CudaEvent event = new CudaEvent(DEVICE)) {
      event.record(DEVICE);
      assertThat(failureOf(() -> event.elapsedTimeSince(event)))
          .hasMessageContaining("cuEventElapsedTime")
          .hasMessageFindingMatch("needs .*CUDA 12\\.\\d");
      event.synchronize();
    }
  }

  static void runningOutOfMemoryGivesTheSizeFree() throws CudaException {
    assertThat(DEVICE.getTotalMemory()).isEqualTo(64 << 20);
    try (CudaBuffer most = new CudaBuffer(DEVICE, 48 << 20)) {
      assertFails(CudaError.MemoryAllocation, () -> new CudaBuffer(DEVICE, most.getLength()))
          .hasMessageContainingAll(
              Long.toString(most.getLength()), Long.toString(DEVICE.getFreeMemory()));
    }
    new CudaBuffer(DEVICE, 48 << 20).close();
  }
}
