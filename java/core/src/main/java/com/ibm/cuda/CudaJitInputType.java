package com.ibm.cuda;

/** The kinds of input that a {@link CudaLinker} takes. */
public enum CudaJitInputType {
  /** Machine code for one class of GPU, from {@code nvcc -cubin -rdc=true}. */
  CUBIN(0),
  /** A bundle of cubins and PTX for several classes, from {@code nvcc -fatbin -rdc=true}. */
  FATBINARY(2),
  /** An archive of host object files that hold device code, from {@code nvcc -lib -rdc=true}. */
  LIBRARY(4),
  /** A host object file that holds device code, from {@code nvcc -dc}. */
  OBJECT(3),
  /** PTX text, from {@code nvcc -ptx}. */
  PTX(1);

  /** The driver's {@code CUjitInputType}, which is not the ordinal. */
  final int driverValue;

  CudaJitInputType(int driverValue) {
    this.driverValue = driverValue;
  }
}
