package dev.cudajvm.suite;

import static org.assertj.core.api.Assertions.assertThat;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaHostBuffer;
import com.ibm.cuda.CudaStream;
import com.sun.jna.Library;
import com.sun.jna.Native;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.NeedsGpu;
import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;

/**
 * NVIDIA's cuBLAS at work on our memory and stream. It skips where no CUDA toolkit is installed.
 */
@NeedsGpu
class CublasTest extends DeviceTest {
  private static final int AS_IT_IS = 0;

  /** Handles and device addresses are 64-bit numbers. Every function returns 0 for success. */
  public interface Cublas extends Library {
    int cublasCreate_v2(long[] handle);

    int cublasSetStream_v2(long handle, long stream);

    int cublasSgemm_v2(
        long handle,
        int transposeA,
        int transposeB,
        int m,
        int n,
        int k,
        float[] alpha,
        long a,
        int strideA,
        long b,
        int strideB,
        float[] beta,
        long c,
        int strideC);

    int cublasDestroy_v2(long handle);
  }

  private static Cublas load() {
    List<String> failures = new ArrayList<>();
    String toolkit = System.getenv().getOrDefault("CUDA_HOME", "/usr/local/cuda");
    for (String folder : List.of(toolkit + "/lib64/", "")) {
      for (String name : List.of("libcublas.so.13", "libcublas.so.12")) {
        try {
          return Native.load(folder + name, Cublas.class);
        } catch (UnsatisfiedLinkError e) {
          failures.add(e.getMessage().lines().limit(2).collect(Collectors.joining(" ")));
        }
      }
    }
    return Assumptions.abort("cuBLAS is not installed: " + failures);
  }

  @Test
  void aProductRunsBetweenOurUploadAndOurDownload() throws CudaException {
    int n = 64;
    int size = n * n;
    long bytes = 4L * size;
    CudaHostBuffer host = own(new CudaHostBuffer(DEVICE, 3 * bytes));
    FloatBuffer floats = host.asFloatBuffer();
    new Random(1).ints(3L * size, -9, 10).forEach(value -> floats.put((float) value));
    // The matrices a, b and c follow each other, and each is stored a column at a time.
    int[] expected = new int[size];
    for (int i = 0; i < size; i++) {
      for (int j = 0; j < n; j++) {
        expected[i] += (int) (floats.get(j * n + i % n) * floats.get(size + i / n * n + j));
      }
    }

    Cublas cublas = load();
    CudaStream stream = nonBlockingStream();
    CudaBuffer matrices = buffer(3 * bytes);
    long a = matrices.getAddress();
    CudaBuffer c = matrices.atOffset(2 * bytes);
    long[] handle = {0};
    assertThat(cublas.cublasCreate_v2(handle)).as("cublasCreate").isZero();
    try {
      assertThat(cublas.cublasSetStream_v2(handle[0], stream.getHandle()))
          .as("cublasSetStream")
          .isZero();
      matrices.copyFromAsync(host, stream);
      int status =
          cublas.cublasSgemm_v2(
              handle[0],
              AS_IT_IS,
              AS_IT_IS,
              n,
              n,
              n,
              new float[] {1},
              a,
              n,
              a + bytes,
              n,
              new float[] {0},
              c.getAddress(),
              n);
      assertThat(status).as("cublasSgemm").isZero();
      c.copyToAsync(host.slice(0, bytes), stream);
      stream.synchronize();
    } finally {
      assertThat(cublas.cublasDestroy_v2(handle[0])).as("cublasDestroy").isZero();
    }
    for (int i = 0; i < size; i++) {
      assertThat((int) floats.get(i)).as("element %d", i).isEqualTo(expected[i]);
    }
  }
}
