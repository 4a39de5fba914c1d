package com.ibm.cuda;

/** A call to the driver that gives no value. */
@FunctionalInterface
interface DriverCall {
  void run() throws CudaException;
}
