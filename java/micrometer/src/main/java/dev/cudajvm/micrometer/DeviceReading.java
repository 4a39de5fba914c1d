package dev.cudajvm.micrometer;

import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaException;

/** Something that can be asked of a device. */
@FunctionalInterface
interface DeviceReading<T> {
  T of(CudaDevice device) throws CudaException;
}
