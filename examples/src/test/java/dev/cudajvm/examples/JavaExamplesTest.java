package dev.cudajvm.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;

import com.ibm.cuda.Cuda;
import com.ibm.cuda.CudaDevice;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs each Java example, and compares what it prints with a pattern for each line. */
class JavaExamplesTest {
  static Stream<Arguments> examples() {
    return Stream.of(
        example(
            Demo.class,
            ">> the devices >>",
            "saxpy of 1048576 floats: matches Java's result",
            "sum of 1048576 ints: matches Java's result"),
        example(Saxpy.class, "[12.0, 24.0, 36.0]"),
        example(AsyncDownload.class, "last = 7"),
        example(Overlap.class, "serial: [0-9.]+ ms", "overlapped: [0-9.]+ ms"),
        example(PooledScratch.class, "[0, 1, 4, 9]", "kept: (32|64) MiB", "trimmed: 0 MiB"),
        example(GraphReplay.class, "[30.0, 60.0]", "[25.0, 50.0]"),
        example(KernelArguments.class, "[1.5, 3.0, 4.0, 4.0], 2 clipped"),
        example(RawHandles.class, "[9, 9, 9]"),
        example(
            RecordCopies.class,
            "upload of 4096 bytes in \\d+ ns",
            "download of 1024 bytes in \\d+ ns"));
  }

  private static Arguments example(Class<?> program, String... lines) {
    return Arguments.of(program, List.of(lines));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("examples")
  void printsItsResultAndLeavesNoBufferOpen(Class<?> program, List<String> lines) throws Exception {
    // Without a device the demo would start another JVM, and end this one.
    assertThat(Cuda.getUnavailableReason()).isEmpty();
    ByteArrayOutputStream output = new ByteArrayOutputStream();
    PrintStream console = System.out;
    System.setOut(new PrintStream(output, true, UTF_8));
    try {
      program.getMethod("main", String[].class).invoke(null, (Object) new String[0]);
    } finally {
      System.setOut(console);
    }
    assertLinesMatch(lines, output.toString(UTF_8).lines().toList(), output.toString(UTF_8));
    assertThat(new CudaDevice(0).getAllocationCount()).isZero();
  }
}
