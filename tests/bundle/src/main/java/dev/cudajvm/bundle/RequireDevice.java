package dev.cudajvm.bundle;

import com.ibm.cuda.Cuda;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaException;

/** Names what the tests will run on, and fails if that is nothing. */
public final class RequireDevice {
  private RequireDevice() {}

  /** Ends with status 1 if there is no device. */
  public static void main(String[] arguments) throws CudaException {
    if (!Cuda.isAvailable()) {
      System.err.println("No GPU: " + Cuda.getUnavailableReason().orElseThrow());
      System.exit(1);
    }
    CudaDevice device = new CudaDevice(0);
    System.out.printf(
        "%s (%s), Java %s%n", device.getName(), device.getComputeCapability(), Runtime.version());
  }
}
