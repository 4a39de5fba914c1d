package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.assertClosed;
import static dev.cudajvm.suite.support.Checks.assertFails;
import static dev.cudajvm.suite.support.Checks.failureOf;
import static dev.cudajvm.suite.support.Checks.intsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaError;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.CudaImage;
import com.ibm.cuda.CudaJitInputType;
import com.ibm.cuda.CudaJitOptions;
import com.ibm.cuda.CudaJitTarget;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaLinker;
import com.ibm.cuda.CudaModule;
import com.ibm.cuda.CudaSignature;
import dev.cudajvm.emulator.Emulator;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.Fixtures;
import dev.cudajvm.suite.support.NeedsEmulator;
import dev.cudajvm.suite.support.NeedsGpu;
import dev.cudajvm.suite.support.Threads;
import java.io.InputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Joining separately compiled code. */
class LinkerTest extends DeviceTest {
  private CudaLinker linker(CudaJitOptions options) throws CudaException {
    return own(new CudaLinker(DEVICE, options));
  }

  private static CudaLinker add(CudaLinker linker, String file) throws CudaException {
    return linker.add(CudaJitInputType.PTX, Fixtures.image(file), file);
  }

  @Test
  void theLinkedImageOutlivesItsLinker() throws CudaException {
    CudaLinker linker = linker(null);
    assertThat(add(add(linker, "caller.ptx"), "callee.ptx")).isSameAs(linker);
    byte[] image = linker.complete();
    linker.destroy();

    CudaBuffer data = bufferOf(1, 2, -3);
    CudaKernel kernel = new CudaKernel(own(new CudaModule(DEVICE, image)), "tripleEach");
    kernel.launch(new CudaGrid(1, 3), data);
    assertThat(intsOf(data)).containsExactly(3, 6, -9);
    assertThatIllegalArgumentException().isThrownBy(() -> kernel.launch(ONE_THREAD));
  }

  @Test
  void aLinkErrorIsInTheExceptionAndInTheLog() throws CudaException {
    CudaJitOptions options = new CudaJitOptions().setErrorLogBufferSize(4096);
    CudaLinker logged = add(linker(options), "caller.ptx");
    CudaLinker plain = add(linker(null), "caller.ptx");
    assertThat(failureOf(logged::complete)).hasMessageContaining("triple");
    assertThat(failureOf(plain::complete)).hasMessageContaining("triple");
    logged.destroy();
    assertThat(logged.getErrorLogBuffer()).contains("triple");
    assertThat(options.getErrorLogBuffer()).contains("triple");
    assertThat(plain.getErrorLogBuffer()).isEmpty();
    assertThat(plain.getInfoLogBuffer()).isEmpty();
    assertThat(plain.getWallTime()).isZero();
  }

  @Test
  void aFailedAddRefreshesTheConstructorsLog() throws CudaException {
    CudaLinker linker = linker(new CudaJitOptions().setErrorLogBufferSize(4096));
    assertFails(-218, () -> linker.add(CudaJitInputType.PTX, Ptx.broken(), "broken.ptx"))
        .hasMessageContainingAll("broken.ptx", "frobnicate");
    assertThat(linker.getErrorLogBuffer()).contains("frobnicate");
  }

  @Test
  void theOptionsOfAnAddGetItsLog() throws CudaException {
    CudaJitOptions options = new CudaJitOptions().setErrorLogBufferSize(4096);
    failureOf(() -> linker(null).add(CudaJitInputType.PTX, Ptx.broken(), null, options));
    assertThat(options.getErrorLogBuffer()).contains("frobnicate");
  }

  /**
   * A GPU's driver does this when it has to compile the later input, and not when that is cached.
   */
  @Test
  @NeedsEmulator
  void anUnknownErrorAfterARefusedInputPointsAtThatInput() throws CudaException {
    CudaLinker linker = linker(null);
    assertFails(-218, () -> linker.add(CudaJitInputType.PTX, Ptx.broken(), "broken.ptx"));
    Emulator.failCall("cuLinkAddData", 1, 999);
    assertFails(CudaError.Unknown, () -> add(linker, "tiny.ptx"))
        .hasMessageContainingAll("broken.ptx", "new linker");
  }

  @Test
  void aLinkOfNothingGivesAnImageWithNoKernels() throws CudaException {
    assertThat(CudaImage.of(linker(null).complete()).getKernels()).isEmpty();
  }

  @Test
  void aCompleteLinkTakesNoMoreInputAndKeepsItsResult() throws CudaException {
    CudaLinker linker = add(linker(null), "tiny.ptx");
    byte[] image = linker.complete();
    assertFails(CudaError.InvalidValue, () -> add(linker, "callee.ptx"))
        .hasMessageContaining("complete");
    assertThat(linker.complete()).isNotSameAs(image).isEqualTo(image);
  }

  /** The driver corrupts its heap when a thread that added to a link ends before the link does. */
  @Test
  void aLinkOutlivesTheThreadsThatAddedToIt() throws Exception {
    CudaLinker linker = linker(null);
    Threads.together(2, thread -> add(linker, thread == 0 ? "caller.ptx" : "callee.ptx"));
    assertThat(own(new CudaModule(DEVICE, linker.complete())).getKernels())
        .extracting(CudaSignature::getName)
        .containsExactly("tripleEach");
  }

  @Test
  void theWallTimeOutlivesTheLinker() throws CudaException {
    CudaLinker linker = linker(new CudaJitOptions().recordWallTime());
    linker.add(CudaJitInputType.PTX, Ptx.uncached(), null).complete();
    linker.destroy();
    assertThat(linker.getWallTime()).isPositive();
  }

  @Test
  void optionsMayBeChangedAndReusedWhileTheLinkerLives() throws CudaException {
    CudaJitOptions options = new CudaJitOptions().setErrorLogBufferSize(4096);
    CudaLinker linker = add(linker(options), "caller.ptx");
    options.setErrorLogBufferSize(16).setInfoLogBufferSize(16);
    Ptx.assertAnswers(new CudaModule(DEVICE, Fixtures.image("tiny.ptx"), options));
    assertThat(failureOf(linker::complete)).hasMessageContaining("triple");
  }

  @Test
  void nullsAreRefusedButForTheNameAndOptions() throws CudaException {
    CudaLinker linker = linker(null);
    byte[] ptx = Fixtures.image("tiny.ptx");
    assertThatNullPointerException().isThrownBy(() -> linker.add(null, ptx, "name"));
    assertThatNullPointerException()
        .isThrownBy(() -> linker.add(CudaJitInputType.PTX, (byte[]) null, "name"));
    assertThatNullPointerException()
        .isThrownBy(() -> linker.add(CudaJitInputType.PTX, (InputStream) null, "name"));
    linker.add(CudaJitInputType.PTX, ptx, null, null);
    Ptx.assertAnswers(new CudaModule(DEVICE, linker.complete()));
  }

  @Test
  void aDestroyedLinkerRefusesWork() throws CudaException {
    CudaLinker linker = linker(null);
    linker.destroy();
    linker.destroy();
    assertClosed(() -> add(linker, "tiny.ptx"));
    assertClosed(linker::complete);
  }

  @ParameterizedTest
  @EnumSource(names = {"CUBIN", "FATBINARY", "LIBRARY", "OBJECT"})
  void inputOfAnotherTypeThanStatedIsRefused(CudaJitInputType type) throws CudaException {
    CudaLinker linker = linker(null);
    CudaException failure =
        failureOf(() -> linker.add(type, Fixtures.image("tiny.ptx"), null).complete());
    assertThat(failure.isFatal()).isFalse();
  }

  @ParameterizedTest
  @EnumSource(names = {"Compute10", "Compute20", "Compute35", "Compute107"})
  void aTargetThatTheDriverLacksSaysSo(CudaJitTarget target) throws CudaException {
    assumeFalse(target.isKnownToDriver(), "This driver has the target");
    CudaJitOptions options = new CudaJitOptions().setTarget(target);
    assertThat(failureOf(() -> add(linker(options), "tiny.ptx").complete()))
        .hasMessageContainingAll(target.getArchName(), "driver");
  }

  @Test
  @NeedsEmulator
  void theEmulatorRefusesToCrossCompile() {
    CudaJitOptions options = new CudaJitOptions().setTarget(CudaJitTarget.Compute120);
    assertFails(CudaError.NotSupported, () -> linker(options))
        .hasMessageContainingAll("emulator", "sm_120");
  }

  @Test
  @NeedsGpu
  void ptxForAnotherDeviceCanBeLinkedForIt() throws CudaException {
    assumeTrue(CudaJitTarget.Compute120.isKnownToDriver(), "This driver lacks sm_120");
    CudaLinker linker = linker(new CudaJitOptions().setTarget(CudaJitTarget.Compute120));
    linker.add(CudaJitInputType.PTX, Ptx.withHeader("8.7", "sm_120"), null);
    assertThat(CudaImage.of(linker.complete()).getTargets()).containsExactly("sm_120");
  }

  @ParameterizedTest
  @NeedsGpu
  @EnumSource
  void everyTargetThatTheDriverKnowsGivesItsCubin(CudaJitTarget target) throws CudaException {
    CudaJitOptions options = new CudaJitOptions().setTarget(target);
    byte[] ptx = Ptx.withHeader("4.0", "sm_30");
    if (!target.isKnownToDriver()) {
      // The driver refuses some when the linker is made, and others at the first input.
      assertThat(failureOf(() -> linker(options).add(CudaJitInputType.PTX, ptx, null)))
          .hasMessageContaining(target.getArchName());
      return;
    }
    byte[] cubin = linker(options).add(CudaJitInputType.PTX, ptx, null).complete();
    CudaJitTarget made = CudaJitTarget.parse(CudaImage.of(cubin).getTargets().get(0));
    assertThat(made.cubinRunsOn(target.getComputeCapability())).as("a cubin for %s", made).isTrue();
    if (target.cubinRunsOn(DEVICE.getComputeCapability())) {
      Ptx.assertAnswers(new CudaModule(DEVICE, cubin));
    } else {
      assertFails(CudaError.NoKernelImageForDevice, () -> new CudaModule(DEVICE, cubin));
    }
  }
}
