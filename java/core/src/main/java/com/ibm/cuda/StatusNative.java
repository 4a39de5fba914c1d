package com.ibm.cuda;

/** The native side of {@link CudaDeviceStatus}. */
final class StatusNative {
  private StatusNative() {}

  /**
   * Samples the GPU with a UUID, giving -1 for each figure that it does not report.
   *
   * @throws CudaException if NVML is missing or does not have the GPU
   */
  static native long[] statusRead(String uuid) throws CudaException;
}
