package dev.cudajvm.kotlin

import com.ibm.cuda.Cuda
import com.ibm.cuda.CudaDevice
import com.ibm.cuda.CudaDeviceAttribute

/**
 * The devices in order of their numbers. If there is none, [Cuda.getUnavailableReason] says why.
 */
public val cudaDevices: List<CudaDevice>
    get() = Cuda.getDevices()

/**
 * The value of [attribute]. Like the typed properties, this creates no context.
 *
 * @throws com.ibm.cuda.CudaException if the attribute is newer than the driver
 */
public operator fun CudaDevice.get(attribute: CudaDeviceAttribute): Int = getAttribute(attribute)

/** The number of streaming multiprocessors. */
public val CudaDevice.multiprocessorCount: Int
    get() = this[CudaDeviceAttribute.MULTIPROCESSOR_COUNT]

/** The number of threads in a warp. */
public val CudaDevice.threadsPerWarp: Int
    get() = this[CudaDeviceAttribute.WARP_SIZE]

/** The most threads that a block can have. A kernel with many registers may allow fewer. */
public val CudaDevice.maxThreadsPerBlock: Int
    get() = this[CudaDeviceAttribute.MAX_THREADS_PER_BLOCK]

/** The size of the device's memory. */
public val CudaDevice.totalMemoryBytes: Long
    get() = totalMemory

/** The shared memory that a block can have, unless its kernel opts in to more. */
public val CudaDevice.sharedMemoryPerBlockBytes: Int
    get() = this[CudaDeviceAttribute.MAX_SHARED_MEMORY_PER_BLOCK]

/** The size of the L2 cache. */
public val CudaDevice.l2CacheBytes: Int
    get() = this[CudaDeviceAttribute.L2_CACHE_SIZE]

/** The width of the memory bus. */
public val CudaDevice.memoryBusWidthBits: Int
    get() = this[CudaDeviceAttribute.GLOBAL_MEMORY_BUS_WIDTH]

/** The rated clock of the multiprocessors. [DeviceStatus] has the present one. */
public val CudaDevice.clockRateKilohertz: Int
    get() = this[CudaDeviceAttribute.CLOCK_RATE]

/** The rated clock of the memory. [DeviceStatus] has the present one. */
public val CudaDevice.memoryClockRateKilohertz: Int
    get() = this[CudaDeviceAttribute.MEMORY_CLOCK_RATE]

/** Whether the memory corrects errors. */
public val CudaDevice.isEccEnabled: Boolean
    get() = this[CudaDeviceAttribute.ECC_ENABLED] != 0

/** Whether the device shares the host's memory. */
public val CudaDevice.isIntegrated: Boolean
    get() = this[CudaDeviceAttribute.INTEGRATED] != 0

/** Whether the driver ends kernels that run for long, as it does on a GPU with a display. */
public val CudaDevice.hasKernelTimeout: Boolean
    get() = this[CudaDeviceAttribute.KERNEL_EXEC_TIMEOUT] != 0

/** Whether [CudaDevice.getMemoryPool] can allocate. */
public val CudaDevice.supportsMemoryPools: Boolean
    get() = this[CudaDeviceAttribute.MEMORY_POOLS_SUPPORTED] != 0

/** Whether a launch's blocks can all run at once and wait for each other. */
public val CudaDevice.supportsCooperativeLaunch: Boolean
    get() = this[CudaDeviceAttribute.COOPERATIVE_LAUNCH] != 0

/** Whether a launch's blocks can be grouped into clusters. */
public val CudaDevice.supportsClusterLaunch: Boolean
    get() = this[CudaDeviceAttribute.CLUSTER_LAUNCH] != 0
