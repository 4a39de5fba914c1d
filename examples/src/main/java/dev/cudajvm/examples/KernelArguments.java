package dev.cudajvm.examples;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaModule;
import com.ibm.cuda.CudaStruct;
import java.io.IOException;
import java.util.Arrays;

/**
 * Passes a struct, a half and a boolean to a kernel, and writes and reads its module's variables.
 */
public final class KernelArguments {
  private KernelArguments() {}

  /** Prints {@code [1.5, 3.0, 4.0, 4.0], 2 clipped}. */
  public static void main(String[] args) throws CudaException, IOException {
    var device = new CudaDevice(0);
    float[] samples = {1, 2, 3, 4};
    int[] clipped = new int[1];
    try (var module =
            new CudaModule(device, KernelArguments.class.getResourceAsStream("/tour.ptx"));
        var data = new CudaBuffer(device, (long) samples.length * Float.BYTES)) {
      data.copyFrom(samples);
      module.getGlobalBuffer("ceiling").fillFloat(4, 1);
      var amplify = new CudaKernel(module, "amplify");
      var span = new CudaStruct().add(data).add(samples.length);
      var arguments = new CudaKernel.Parameters(3).addStruct(span).addHalf(1.5f).addBoolean(true);
      amplify.launch(amplify.gridFor(samples.length), arguments);
      data.copyTo(samples);
      module.getGlobalBuffer("clipped").copyTo(clipped);
    }
    System.out.println(Arrays.toString(samples) + ", " + clipped[0] + " clipped");
  }
}
