package dev.cudajvm.examples;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaModule;
import java.io.IOException;
import java.util.Arrays;

/** Loads PTX, runs a kernel and prints its result. The README shows this program. */
public final class Saxpy {
  private Saxpy() {}

  /** Prints {@code [12.0, 24.0, 36.0]}. */
  public static void main(String[] args) throws CudaException, IOException {
    // begin
    var device = new CudaDevice(0);
    var ptx = Saxpy.class.getResourceAsStream("/saxpy.ptx");
    float[] result = new float[3];
    try (var module = new CudaModule(device, ptx);
        var x = new CudaBuffer(device, 3 * Float.BYTES);
        var y = new CudaBuffer(device, 3 * Float.BYTES)) {
      x.copyFrom(new float[] {1, 2, 3});
      y.copyFrom(new float[] {10, 20, 30});
      var saxpy = new CudaKernel(module, "saxpy");
      saxpy.launch(saxpy.gridFor(3), 3, 2f, x, y);
      y.copyTo(result);
    }
    System.out.println(Arrays.toString(result));
    // end
  }
}
