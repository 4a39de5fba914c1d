package example;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaModule;
import java.io.InputStream;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;

/** Squares four numbers on the first device, and prints them after a callback. */
public final class Squares {
  private Squares() {}

  public static void main(String[] arguments) throws Exception {
    CudaDevice device = new CudaDevice(0);
    int[] numbers = {1, 2, 3, 4};
    try (InputStream ptx = Squares.class.getResourceAsStream("/square.ptx");
        CudaModule module = new CudaModule(device, ptx);
        CudaBuffer buffer = new CudaBuffer(device, (long) numbers.length * Integer.BYTES)) {
      buffer.copyFrom(numbers);
      new CudaKernel(module, "square").launch(new CudaGrid(1, numbers.length), buffer);
      CountDownLatch finished = new CountDownLatch(1);
      device.addCallback(finished::countDown);
      finished.await();
      buffer.copyTo(numbers);
    }
    System.out.println("squares: " + Arrays.toString(numbers));
  }
}
