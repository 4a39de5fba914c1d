package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.assertFails;
import static dev.cudajvm.suite.support.Checks.failureOf;
import static dev.cudajvm.suite.support.Checks.intsOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.entry;

import com.ibm.cuda.Cuda;
import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaError;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.CudaImage;
import com.ibm.cuda.CudaJitTarget;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaModule;
import com.ibm.cuda.CudaProgram;
import dev.cudajvm.suite.support.ChildJvm;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.NeedsEmulator;
import dev.cudajvm.suite.support.NeedsNvrtc;
import dev.cudajvm.suite.support.TemporaryCache;
import dev.cudajvm.suite.support.Threads;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Compiling CUDA C++, and running the result. */
@NeedsNvrtc
class ProgramTest extends DeviceTest {
  private static final String ANSWER =
      "extern \"C\" __global__ void answer(int *out) { *out = ANSWER; }\n";
  private static final String FORTY_TWO = ANSWER.replace("ANSWER", "42");

  @RegisterExtension final TemporaryCache cache = new TemporaryCache();

  private int answerOf(CudaProgram program) throws CudaException {
    CudaBuffer out = buffer(Integer.BYTES);
    new CudaKernel(own(program.compile(DEVICE)), "answer").launch(ONE_THREAD, out);
    return intsOf(out)[0];
  }

  @Test
  void theShortFormGivesAModuleThatRuns() throws Exception {
    String source = "extern \"C\" __global__ void twice(int *v) { v[threadIdx.x] *= 2; }";
    CudaBuffer values = bufferOf(1, 2, 3);
    CudaModule module = own(CudaProgram.compile(DEVICE, source));
    new CudaKernel(module, "twice").launch(new CudaGrid(1, 3), values);
    assertThat(intsOf(values)).containsExactly(2, 4, 6);
  }

  @Test
  void headersAndOptionsReachTheCompiler(@TempDir Path folder) throws Exception {
    Path includes = Files.createDirectory(folder.resolve("my headers"));
    Files.writeString(includes.resolve("disk.h"), "#define DISK 300\n");
    CudaProgram program =
        new CudaProgram("#include \"held.h\"\n" + ANSWER)
            .addHeader("held.h", "#error replaced")
            .addHeader("held.h", "#include <disk.h>\n#define ANSWER (DISK + 20 + OPTION)\n")
            .addOptions("-DOPTION=1", "-I" + includes);
    assertThat(answerOf(program)).isEqualTo(321);
  }

  @Test
  void templatesAndVariablesAreFoundByExpression() throws Exception {
    String source =
        """
        namespace lab {
        __device__ int last;
        template <typename T, int N> __global__ void add(T *v) { last = *v += N; }
        }
        """;
    CudaProgram.Output output =
        new CudaProgram(source)
            .addNameExpression("lab::add<int, 5>")
            .addNameExpression("&lab::last")
            .addNameExpression("lab::add<int, 5>")
            .compileFor(DEVICE);
    assertThat(output.getLoweredNames())
        .containsExactly(
            entry("lab::add<int, 5>", "_ZN3lab3addIiLi5EEEvPT_"),
            entry("&lab::last", "_ZN3lab4lastE"));
    CudaModule module = own(output.load(DEVICE));
    new CudaKernel(module, "lab::add<int, 5>").launch(ONE_THREAD, bufferOf(10));
    assertThat(intsOf(module.getGlobalBuffer("&lab::last"))).containsExactly(15);
    assertThat(module.getFunction("lab::add<int, 5>"))
        .isSameAs(module.getFunction("_ZN3lab3addIiLi5EEEvPT_"));
  }

  @Test
  void theToolkitsHalfPrecisionHeaderIsFound() throws Exception {
    CudaProgram program =
        new CudaProgram("#include <cuda_fp16.h>\n" + ANSWER)
            .addOptions("-DANSWER=__half_as_ushort(__float2half(1.5f))");
    assertThat(answerOf(program)).isEqualTo(0x3e00);
  }

  @Test
  void aDeviceGetsItsMostSpecificTargetAndACubinUnlessEmulated() throws Exception {
    String plain = DEVICE.getComputeCapability().toString();
    CudaProgram.Compiler compiler = CudaProgram.getCompiler(DEVICE);
    CudaProgram.Output output = new CudaProgram(FORTY_TWO).compileFor(DEVICE);
    assertThat(output.getArchName())
        .isEqualTo(DEVICE.getComputeCapability().major() >= 9 ? plain + "a" : plain);
    boolean ptx =
        Cuda.isEmulated() || compiler.getVersion() / 1000 > Cuda.getDriverVersion() / 1000;
    assertThat(CudaImage.of(output.getBytes()).getFormat())
        .isEqualTo(ptx ? CudaImage.Format.PTX : CudaImage.Format.CUBIN);
  }

  @Test
  @NeedsEmulator
  void aDeviceNewerThanTheCompilerAndAnOlderDriverBothWork() throws Exception {
    new ChildJvm().property("cudajvm.emulator.devices", "sm_190").run(getClass(), "runsAKernel");
    new ChildJvm()
        .property("cudajvm.emulator.devices", "sm_90")
        .property("cudajvm.emulator.driverVersion", 12000)
        .run(getClass(), "runsAKernel");
  }

  static void runsAKernel() throws CudaException {
    try (CudaModule module = CudaProgram.compile(DEVICE, FORTY_TWO);
        CudaBuffer out = new CudaBuffer(DEVICE, Integer.BYTES)) {
      new CudaKernel(module, "answer").launch(ONE_THREAD, out);
      assertThat(intsOf(out)).containsExactly(42);
    }
  }

  @Test
  void aNamedTargetNeedsNoDriver(@TempDir Path empty) throws Exception {
    new ChildJvm()
        .property("cudajvm.driver", empty.resolve("libcuda.so.1"))
        .run(getClass(), "compilesWithoutADriver");
  }

  static void compilesWithoutADriver() throws CudaException {
    assertThat(Cuda.isAvailable()).isFalse();
    CudaProgram program = new CudaProgram(FORTY_TWO);
    assertThat(new String(program.compileToPtx(CudaJitTarget.Compute80).getBytes(), UTF_8))
        .contains(".target sm_80", ".entry answer")
        .doesNotContain("\0");
    CudaImage cubin = CudaImage.of(program.compileToCubin(CudaJitTarget.Compute90a).getBytes());
    assertThat(cubin.getFormat()).isEqualTo(CudaImage.Format.CUBIN);
    assertThat(cubin.getTargets()).containsExactly("sm_90a");
  }

  @Test
  void anErrorCarriesTheLogAndNamesTheCompiler() throws Exception {
    CudaProgram program = new CudaProgram("\n" + ANSWER).setName("größe.cu");
    CudaException failure = failureOf(() -> program.compile(DEVICE));
    assertThat(failure.getDriverResult()).isEqualTo(300);
    assertThat(failure.isFatal()).isFalse();
    assertThat(failure)
        .hasMessageContainingAll(
            "größe.cu(2)", "\"ANSWER\" is undefined", CudaProgram.getCompiler(DEVICE).toString());
  }

  @Test
  void warningsAreInTheLog() throws Exception {
    CudaProgram program = new CudaProgram("__global__ void k() { int idle; }");
    assertThat(program.compileFor(DEVICE).getLog()).contains("warning", "idle");
    assertThat(new CudaProgram(FORTY_TWO).compileFor(DEVICE).getLog()).isEmpty();
  }

  @Test
  void eachMistakeIsNamed() {
    assertRejected(new CudaProgram(FORTY_TWO).addOptions("--no-such"), "--no-such");
    assertRejected(new CudaProgram(FORTY_TWO).addNameExpression("absent<int>"), "absent");
    assertRejected(new CudaProgram("#include <mine.h>"), "Add mine.h to the program");
    assertThat(
            failureOf(
                () ->
                    new CudaProgram(FORTY_TWO)
                        .addOptions("-dlto")
                        .compileToCubin(CudaJitTarget.Compute80)))
        .hasMessageContaining("other than PTX or a cubin");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new CudaProgram(FORTY_TWO).addOptions("-arch=sm_80").compile(DEVICE))
        .withMessageContaining("-arch");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> CudaProgram.compile(DEVICE, "\0" + FORTY_TWO))
        .withMessageContaining("zero character");
  }

  private static void assertRejected(CudaProgram program, String words) {
    assertThat(failureOf(() -> program.compile(DEVICE))).hasMessageContaining(words);
  }

  @Test
  void aTargetThatNoCompilerKnowsListsWhatIsInstalled() throws Exception {
    CudaProgram program = new CudaProgram(FORTY_TWO);
    assertFails(CudaError.NotSupported, () -> program.compileToPtx(CudaJitTarget.Compute20))
        .hasMessageContainingAll("sm_20", CudaProgram.getCompiler().toString(), "sm_90");
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void aFileSavedOnWindowsCompilesAndFindsItsNeighbours(String charset, @TempDir Path folder)
      throws Exception {
    String source = "\ufeff// größe\r\n#include \"near.h\"\r\n" + ANSWER;
    Path file = Files.writeString(folder.resolve("k.cu"), source, Charset.forName(charset));
    Files.writeString(folder.resolve("near.h"), "#define ANSWER 7\r\n");
    assertThat(answerOf(CudaProgram.read(file))).isEqualTo(7);
  }

  @Test
  void aByteOrderMarkLeftInAStringIsIgnored() throws Exception {
    assertThat(answerOf(new CudaProgram("\ufeff" + FORTY_TWO))).isEqualTo(42);
  }

  @Test
  void aLoneCarriageReturnEndsALineInStringsToo() throws Exception {
    CudaProgram program =
        new CudaProgram("// old\r#include \"mac.h\"\r" + ANSWER)
            .addHeader("mac.h", "// older\r#define ANSWER 6\r");
    assertThat(answerOf(program)).isEqualTo(6);
  }

  @Test
  void deepNestingDoesNotOverflowTheCallersStack() throws Exception {
    String nested = "(".repeat(5000) + "9" + ")".repeat(5000);
    assertThat(answerOf(new CudaProgram(ANSWER.replace("ANSWER", nested)))).isEqualTo(9);
  }

  @Test
  void threadsCompileAtOnce() throws Exception {
    Threads.together(
        4,
        thread ->
            assertThat(answerOf(new CudaProgram(ANSWER).addOptions("-DANSWER=" + thread)))
                .isEqualTo(thread));
  }
}
