package dev.cudajvm.bench;

import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaDeviceAttribute;
import com.ibm.cuda.CudaException;

/** Prints the nanoseconds that a new JVM takes to read its first device attribute. */
final class Start {
  private Start() {}

  public static void main(String[] args) throws CudaException {
    long start = System.nanoTime();
    new CudaDevice(0).getAttribute(CudaDeviceAttribute.MULTIPROCESSOR_COUNT);
    System.out.println(System.nanoTime() - start);
  }
}
