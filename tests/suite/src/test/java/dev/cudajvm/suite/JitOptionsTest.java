package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.assertFails;
import static dev.cudajvm.suite.support.Checks.failureOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import com.ibm.cuda.CudaError;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaFunction;
import com.ibm.cuda.CudaJitOptions;
import com.ibm.cuda.CudaJitOptions.CacheMode;
import com.ibm.cuda.CudaJitOptions.Fallback;
import com.ibm.cuda.CudaJitTarget;
import com.ibm.cuda.CudaModule;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.Fixtures;
import dev.cudajvm.suite.support.NeedsGpu;
import dev.cudajvm.suite.support.Threads;
import java.lang.reflect.Method;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Options for the driver's compiler, and what comes back in them. */
class JitOptionsTest extends DeviceTest {
  private CudaModule load(byte[] image, CudaJitOptions options) throws CudaException {
    return own(new CudaModule(DEVICE, image, options));
  }

  @Test
  void outputsStartEmpty() {
    CudaJitOptions options = new CudaJitOptions().setThreadsPerBlock(64).recordWallTime();
    assertThat(options.getErrorLogBuffer()).isEmpty();
    assertThat(options.getInfoLogBuffer()).isEmpty();
    assertThat(options.getThreadsPerBlock()).isZero();
    assertThat(options.getWallTime()).isZero();
  }

  static Stream<Function<CudaJitOptions, CudaJitOptions>> settings() {
    return Stream.of(
        CudaJitOptions::recordWallTime,
        CudaJitOptions::setTargetFromCuContext,
        options -> options.setCacheMode(null),
        options -> options.setCacheMode(CacheMode.L1_DISABLED),
        options -> options.setCacheMode(CacheMode.L1_ENABLED),
        options -> options.setJitFallbackStrategy(null),
        options -> options.setJitFallbackStrategy(Fallback.PreferBinary),
        options -> options.setErrorLogBufferSize(0).setInfoLogBufferSize(0),
        options -> options.setErrorLogBufferSize(-1).setInfoLogBufferSize(-1),
        options -> options.setGenerateDebugInfo(true),
        options -> options.setGenerateLineInfo(true),
        options -> options.setLogVerbose(true),
        options -> options.setMaxRegisters(0),
        options -> options.setMaxRegisters(32),
        options -> options.setOptimizationLevel(0),
        options -> options.setOptimizationLevel(9).setOptimizationLevel(4),
        options -> options.setThreadsPerBlock(128));
  }

  @ParameterizedTest(name = "setting {index}")
  @MethodSource("settings")
  void eachSetterReturnsItsReceiverAndIsAccepted(Function<CudaJitOptions, CudaJitOptions> setting)
      throws CudaException {
    CudaJitOptions options = new CudaJitOptions();
    assertThat(setting.apply(options)).isSameAs(options);
    Ptx.assertAnswers(load(Fixtures.image("tiny.ptx"), options));
  }

  @Test
  void nullOptionsAreNoneButNullIsNoTarget() throws CudaException {
    Ptx.assertAnswers(load(Fixtures.image("tiny.ptx"), null));
    assertThatNullPointerException().isThrownBy(() -> new CudaJitOptions().setTarget(null));
  }

  @Test
  void valuesAreCheckedOnlyWhenUsed() {
    List<CudaJitOptions> invalid =
        List.of(
            new CudaJitOptions().setOptimizationLevel(5),
            new CudaJitOptions().setOptimizationLevel(-1),
            new CudaJitOptions().setThreadsPerBlock(0));
    for (CudaJitOptions options : invalid) {
      assertFails(CudaError.InvalidValue, () -> load(Fixtures.image("tiny.ptx"), options));
    }
  }

  @Test
  void eachLoadReplacesTheErrorLogAndSettersLeaveIt() throws CudaException {
    CudaJitOptions options = new CudaJitOptions().setErrorLogBufferSize(4096);
    failureOf(() -> load(Ptx.broken(), options));
    options.setErrorLogBufferSize(2048);
    assertThat(options.getErrorLogBuffer()).contains("frobnicate").doesNotContain("\0");
    load(Fixtures.image("tiny.ptx"), options);
    assertThat(options.getErrorLogBuffer()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 10})
  void theLogSizeLimitsTheOptionsLogButNotTheExceptions(int size) {
    CudaJitOptions options = new CudaJitOptions().setErrorLogBufferSize(size);
    assertThat(failureOf(() -> load(Ptx.broken(), options))).hasMessageContaining("frobnicate");
    assertThat(options.getErrorLogBuffer()).hasSizeBetween(size / 2, size);
  }

  @Test
  void theWallTimeIsInMilliseconds() throws CudaException {
    CudaJitOptions options = new CudaJitOptions().recordWallTime();
    long start = System.nanoTime();
    load(Ptx.uncached(), options);
    assertThat(options.getWallTime()).isPositive().isLessThan((System.nanoTime() - start) / 1e6f);
  }

  @Test
  void theThreadsPerBlockComeBackFromTheCompiler() throws CudaException {
    CudaJitOptions options = new CudaJitOptions().setThreadsPerBlock(256);
    load(Ptx.uncached(), options);
    assertThat(options.getThreadsPerBlock()).isBetween(256, 1024);
  }

  @Test
  @NeedsGpu
  void aVerboseLogTellsOfRegisters() throws CudaException {
    CudaJitOptions options = new CudaJitOptions().setLogVerbose(true).setInfoLogBufferSize(4096);
    load(Ptx.uncached(), options);
    assertThat(options.getInfoLogBuffer()).contains("answer", "registers");
  }

  @Test
  @NeedsGpu
  void aRegisterLimitReachesTheCompiler() throws CudaException {
    CudaModule module =
        load(Fixtures.image("limits.ptx"), new CudaJitOptions().setMaxRegisters(40));
    assertThat(module.getFunction("registerHeavy").getAttribute(CudaFunction.ATTRIBUTE_NUM_REGS))
        .isLessThanOrEqualTo(40);
  }

  @Test
  void aCloneHasTheSettingsButNotTheOutputs() throws Exception {
    CudaJitOptions options = new CudaJitOptions().setErrorLogBufferSize(4096);
    failureOf(() -> load(Ptx.broken(), options));
    Method clone = CudaJitOptions.class.getDeclaredMethod("clone");
    clone.setAccessible(true);
    CudaJitOptions copy = (CudaJitOptions) clone.invoke(options);
    options.setErrorLogBufferSize(0);

    assertThat(copy.getErrorLogBuffer()).isEmpty();
    failureOf(() -> load(Ptx.broken(), copy));
    assertThat(copy.getErrorLogBuffer()).contains("frobnicate");
  }

  @Test
  void threadsMayShareOptions() throws Exception {
    CudaJitOptions options = new CudaJitOptions().setErrorLogBufferSize(4096);
    Threads.together(
        4,
        thread -> {
          for (int i = 0; i < 5; i++) {
            options.setInfoLogBufferSize(100 * i);
            assertFails(-218, () -> load(Ptx.broken(), options));
          }
        });
    assertThat(options.getErrorLogBuffer()).contains("frobnicate");
  }

  @ParameterizedTest
  @EnumSource
  void aModuleTakesItsDevicesTargetAndExplainsEveryOther(CudaJitTarget target)
      throws CudaException {
    CudaJitOptions options = new CudaJitOptions().setTarget(target);
    byte[] image = Ptx.withHeader("7.0", "sm_75");
    if (target.getComputeCapability().equals(DEVICE.getComputeCapability())) {
      Ptx.assertAnswers(load(image, options));
    } else {
      String cause = target.isKnownToDriver() ? DEVICE.getComputeCapability().toString() : "driver";
      assertThat(failureOf(() -> load(image, options)))
          .hasMessageContainingAll(target.getArchName(), cause);
    }
  }
}
