package com.ibm.cuda;

/**
 * A global variable of a module. It is opaque: {@link CudaModule#getGlobalBuffer} gives its memory.
 */
public final class CudaGlobal {
  CudaGlobal() {}
}
