package dev.cudajvm.examples;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaModule;
import com.ibm.cuda.CudaProgram;
import java.util.Arrays;

/** Compiles a C++ template at run time and launches it. A second run finds it in the disk cache. */
public final class RuntimeCompilation {
  private static final String SOURCE =
      """
      #include <cuda_fp16.h>

      // Scales each value, and rounds it to the precision of T.
      template <typename T>
      __global__ void scale(float *values, int count) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < count) values[i] = T(values[i] * FACTOR);
      }
      """;

  private RuntimeCompilation() {}

  /** Runs on device 0. It needs NVRTC. */
  public static void main(String[] arguments) throws CudaException {
    CudaDevice device = new CudaDevice(0);
    float[] values = {0.1f, 1, 1000.1f};
    CudaProgram program =
        new CudaProgram(SOURCE).addOptions("-DFACTOR=3").addNameExpression("scale<__half>");

    try (CudaBuffer buffer = new CudaBuffer(device, (long) values.length * Float.BYTES)) {
      buffer.copyFrom(values);
      long start = System.nanoTime();
      CudaProgram.Output output = program.compileFor(device);
      long nanos = System.nanoTime() - start;

      try (CudaModule module = output.load(device)) {
        CudaKernel scale = new CudaKernel(module, "scale<__half>");
        scale.launch(scale.gridFor(values.length), buffer, values.length);
        buffer.copyTo(values);
      }
      String how = output.isCached() ? "Taken from the cache" : "Compiled";
      System.out.printf("%s for %s in %.1f ms%n", how, output.getArchName(), nanos / 1e6);
    }
    System.out.println(Arrays.toString(values));
  }
}
