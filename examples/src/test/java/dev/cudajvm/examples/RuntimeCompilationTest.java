package dev.cudajvm.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaProgram;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RuntimeCompilationTest {
  @Test
  void compilesOnceAndRoundsToHalfPrecision(@TempDir Path cache) throws Exception {
    Properties properties = (Properties) System.getProperties().clone();
    PrintStream console = System.out;
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    try {
      System.setProperty("cudajvm.cache.dir", cache.toString());
      skipWithoutNvrtc();
      System.setOut(new PrintStream(printed, true, UTF_8));
      RuntimeCompilation.main(new String[0]);
      RuntimeCompilation.main(new String[0]);
    } finally {
      System.setOut(console);
      System.setProperties(properties);
    }
    String values = "[0.30004883, 3.0, 3000.0]";
    assertThat(printed.toString(UTF_8))
        .containsSubsequence("Compiled for sm_", values, "Taken from the cache", values);
  }

  private static void skipWithoutNvrtc() {
    try {
      if (!Boolean.getBoolean("cudajvm.test.requireNvrtc")) {
        CudaProgram.getCompiler();
      }
    } catch (CudaException e) {
      abort(e.getMessage());
    }
  }
}
