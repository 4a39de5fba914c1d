package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.intsOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaModule;

/** Small pieces of PTX for the tests of loading. */
final class Ptx {
  /** A statement that no version of PTX has. In {@link #answering} it is on line 9. */
  static final String NONSENSE = "frobnicate.b32 %r;";

  private Ptx() {}

  /**
   * Returns a module like tiny.cu's, whose kernel {@code answer} runs a statement and stores 42.
   */
  static String answering(String version, String target, String statement) {
    return """
    .version %s
    .target %s
    .address_size 64
    .visible .entry answer(.param .u64 out)
    {
      .reg .b64 %%p;
      .reg .b32 %%r;
      ld.param.u64 %%p, [out];
      %s
      mov.u32 %%r, 42;
      st.global.u32 [%%p], %%r;
      ret;
    }
    """
        .formatted(version, target, statement);
  }

  static byte[] withHeader(String version, String target) {
    return answering(version, target, "").getBytes(UTF_8);
  }

  static byte[] broken() {
    return answering("7.0", "sm_75", NONSENSE).getBytes(UTF_8);
  }

  /** Returns PTX that the driver has to compile, since its disk cache cannot have seen it. */
  static byte[] uncached() {
    return answering("7.0", "sm_75", "mov.u32 %r, " + (System.nanoTime() & 0x7FFFFFFF) + ";")
        .getBytes(UTF_8);
  }

  /** Asserts that a module's kernel {@code answer} works on device 0, and unloads the module. */
  static void assertAnswers(CudaModule module) throws CudaException {
    try (module;
        CudaBuffer out = new CudaBuffer(new CudaDevice(0), 4)) {
      out.fillInt(0, 1);
      new CudaKernel(module, "answer").launch(new CudaGrid(1, 1), out);
      assertThat(intsOf(out)).containsExactly(42);
    }
  }
}
