package dev.cudajvm.bench;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Objects;

/** The work that every contender does, each written as its own users would at their best. */
interface Binding {
  int BLOCK = 256;
  int SMALL_BUFFER_BYTES = 4096;

  /** Launches a one-block kernel of four arguments on a stream of its own, from one thread. */
  interface Launcher {
    void launchReusing() throws Exception;

    void launchAnew() throws Exception;

    void await() throws Exception;

    void free() throws Exception;
  }

  /** Device memory. */
  interface Memory {
    void upload(float[] values) throws Exception;

    void download(float[] values) throws Exception;

    /** Queues a kernel that doubles the first {@code count} values. */
    void doubleValues(int count) throws Exception;

    void free() throws Exception;
  }

  int multiprocessors() throws Exception;

  Launcher launcher() throws Exception;

  Memory allocate(long bytes) throws Exception;

  /** The one contender of this JVM, so that the JIT compiles for it alone. */
  final class Chosen {
    static final Binding BINDING = open(System.getProperty("contender", ""));

    private Chosen() {}

    private static Binding open(String name) {
      try {
        return switch (name) {
          case "JCuda" -> new JCudaBinding();
          case "JavaCPP" -> new JavaCppBinding();
          default -> new OwnBinding();
        };
      } catch (Exception e) {
        throw new IllegalStateException(name + " did not start", e);
      }
    }
  }

  /** The kernel, zero-terminated as the peers need. */
  static byte[] ptx() throws IOException {
    try (InputStream in = Objects.requireNonNull(Binding.class.getResourceAsStream("/saxpy.ptx"))) {
      byte[] text = in.readAllBytes();
      return Arrays.copyOf(text, text.length + 1);
    }
  }
}
