package dev.cudajvm.examples;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaStream;
import java.util.Arrays;

/** Crosses a boundary where memory and streams are plain numbers, as they are between libraries. */
public final class RawHandles {
  private RawHandles() {}

  /** Prints {@code [9, 9, 9]}. */
  public static void main(String[] args) throws CudaException {
    var device = new CudaDevice(0);
    int[] result = new int[3];
    try (var stream = new CudaStream(device);
        var buffer = new CudaBuffer(device, (long) result.length * Integer.BYTES)) {
      fill(device, buffer.getAddress(), result.length, stream.getHandle());
      stream.synchronize();
      buffer.copyTo(result);
    }
    System.out.println(Arrays.toString(result));
  }

  /** The other side. Closing what it wraps frees nothing. */
  private static void fill(CudaDevice device, long address, int count, long streamHandle)
      throws CudaException {
    try (var stream = CudaStream.wrap(device, streamHandle);
        var buffer = CudaBuffer.wrap(device, address, (long) count * Integer.BYTES)) {
      buffer.fillIntAsync(9, count, stream);
    }
  }
}
