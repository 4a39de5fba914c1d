package dev.cudajvm.examples;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaMemoryPool;
import com.ibm.cuda.CudaStream;
import java.util.Arrays;

/** Takes scratch memory from the pool in a loop that never waits for the device. */
public final class PooledScratch {
  private PooledScratch() {}

  /** Prints the results, and the pool's size before and after a trim. */
  public static void main(String[] args) throws CudaException {
    var device = new CudaDevice(0);
    CudaMemoryPool pool = device.getMemoryPool();
    int[] results = new int[4];
    try (var stream = new CudaStream(device);
        var out = new CudaBuffer(device, (long) results.length * Integer.BYTES)) {
      for (int round = 0; round < results.length; round++) {
        // Each round gets the memory that the last one closed, once that round's work is done.
        try (CudaBuffer scratch = pool.allocate(32 << 20, stream)) {
          scratch.fillIntAsync(round * round, 1, stream);
          out.atOffset((long) round * Integer.BYTES)
              .copyFromAsync(scratch.slice(0, Integer.BYTES), stream);
        }
      }
      stream.synchronize();
      out.copyTo(results);
    }
    System.out.println(Arrays.toString(results));
    System.out.println("kept: " + (pool.getReservedBytes() >> 20) + " MiB");
    pool.trimTo(0);
    System.out.println("trimmed: " + (pool.getReservedBytes() >> 20) + " MiB");
  }
}
