package dev.cudajvm.loader;

import static java.util.Objects.requireNonNull;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaModule;
import com.ibm.cuda.CudaStream;
import java.io.InputStream;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** A user's program, which goes through every way between Java and native code. */
public final class Application implements Callable<String> {
  /** Enough for the copies to be staged through pinned memory. */
  private static final int ELEMENTS = 4 << 20;

  private static final int THREADS = 256;

  /** Prepares the program; CUDA is untouched until it is called. */
  public Application() {}

  @Override
  public String call() throws Exception {
    CudaDevice device = new CudaDevice(0);
    int[] expected = IntStream.range(0, ELEMENTS).toArray();
    int[] actual = new int[ELEMENTS];
    CountDownLatch calledBack = new CountDownLatch(1);
    try (InputStream ptx = requireNonNull(getClass().getResourceAsStream("/square.ptx"));
        CudaModule module = new CudaModule(device, ptx);
        CudaStream stream = new CudaStream(device);
        CudaBuffer buffer = new CudaBuffer(device, (long) ELEMENTS * Integer.BYTES)) {
      buffer.copyFrom(expected);
      new CudaKernel(module, "square").launch(new CudaGrid(1, THREADS, stream), buffer);
      stream.addCallback(calledBack::countDown);
      require(calledBack.await(1, TimeUnit.MINUTES), "the callback did not run");
      buffer.copyTo(actual);
      require(refuses(module), "native code threw no exception of this class loader");
    }
    IntStream.range(0, THREADS).forEach(i -> expected[i] *= i);
    require(Arrays.equals(actual, expected), "the kernel's result is wrong");
    return "ran";
  }

  private static boolean refuses(CudaModule module) {
    try {
      module.getFunction("absent");
      return false;
    } catch (CudaException expected) {
      return true;
    }
  }

  static void require(boolean condition, String complaint) {
    if (!condition) {
      throw new AssertionError(complaint);
    }
  }
}
