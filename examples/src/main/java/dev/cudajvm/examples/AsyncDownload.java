package dev.cudajvm.examples;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaHostBuffer;
import com.ibm.cuda.CudaStream;
import java.nio.IntBuffer;
import java.util.concurrent.CompletableFuture;

/** Queues a fill and a download into pinned memory, and takes the result from a future. */
public final class AsyncDownload {
  private AsyncDownload() {}

  /** Prints {@code last = 7}. */
  public static void main(String[] args) throws CudaException {
    var device = new CudaDevice(0);
    int count = 1000;
    try (var stream = new CudaStream(device);
        var values = new CudaBuffer(device, (long) count * Integer.BYTES);
        var host = new CudaHostBuffer(device, values.getLength())) {
      IntBuffer results = host.asIntBuffer();
      values.fillIntAsync(7, count, stream);
      values.copyToAsync(host, stream);
      CompletableFuture<Integer> last =
          stream.completion().thenApply(done -> results.get(count - 1));
      // Nothing has blocked so far, and no thread is waiting for the device.
      System.out.println("last = " + last.join());
    }
  }
}
