package com.ibm.cuda;

/**
 * A property of a compiled kernel, read with {@link
 * CudaFunction#getAttribute(CudaFunctionAttribute)}.
 *
 * <p>The names are the driver's, without the prefix {@code CU_FUNC_ATTRIBUTE_}. Those marked
 * settable can be changed with {@link CudaFunction#setAttribute}. A driver older than an attribute
 * refuses it.
 */
public enum CudaFunctionAttribute {
  /** Most threads in a block of this kernel; heavy use of registers lowers it. */
  MAX_THREADS_PER_BLOCK(0),
  /** Bytes of shared memory that the kernel declares with a fixed size. */
  SHARED_SIZE_BYTES(1),
  /** Bytes of constant memory that the kernel's own data takes. */
  CONST_SIZE_BYTES(2),
  /** Bytes of local memory that each thread takes. */
  LOCAL_SIZE_BYTES(3),
  /** Registers that each thread takes. */
  NUM_REGS(4),
  /** The class that the kernel's PTX was written for, as 10 * major + minor. */
  PTX_VERSION(5),
  /** The class of the kernel's machine code, as 10 * major + minor. */
  BINARY_VERSION(6),
  /** 1 if the kernel was compiled to keep global loads in the level 1 cache. */
  CACHE_MODE_CA(7),
  /**
   * Most bytes of dynamic shared memory that a launch may ask for. Settable: raise it to go past 48
   * KiB, up to {@link CudaDeviceAttribute#MAX_SHARED_MEMORY_PER_BLOCK_OPTIN} less the kernel's
   * fixed shared memory.
   */
  MAX_DYNAMIC_SHARED_SIZE_BYTES(8),
  /**
   * Percentage of the most shared memory possible to set aside rather than use as level 1 cache, or
   * -1 to leave it to the driver. Settable, as a hint.
   */
  PREFERRED_SHARED_MEMORY_CARVEOUT(9),
  /** 1 if the kernel can only be launched in clusters. */
  CLUSTER_SIZE_MUST_BE_SET(10),
  /** Blocks along x that a cluster must have, or 0. Settable unless the source fixes it. */
  REQUIRED_CLUSTER_WIDTH(11),
  /** Blocks along y that a cluster must have, or 0. Settable unless the source fixes it. */
  REQUIRED_CLUSTER_HEIGHT(12),
  /** Blocks along z that a cluster must have, or 0. Settable unless the source fixes it. */
  REQUIRED_CLUSTER_DEPTH(13),
  /** 1 to allow clusters larger than every GPU is promised to run. Settable. */
  NON_PORTABLE_CLUSTER_SIZE_ALLOWED(14),
  /**
   * How a cluster's blocks are placed: 0 the driver's choice, 1 spread out, 2 balanced by load.
   * Settable.
   */
  CLUSTER_SCHEDULING_POLICY_PREFERENCE(15),
  /** 1 if device code may change a graph node that launches this kernel. */
  DEVICE_NODE_UPDATE_SUPPORTED(16),
  /** Which shared-memory limit applies to launches, as a {@code CUsharedMemoryMode}. Settable. */
  SHARED_MEMORY_MODE(17);

  private final int driverValue;

  CudaFunctionAttribute(int driverValue) {
    this.driverValue = driverValue;
  }

  /** {@return the driver's number for this attribute, its {@code CUfunction_attribute}} */
  public int getDriverValue() {
    return driverValue;
  }
}
