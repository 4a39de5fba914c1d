package com.ibm.cuda;

import org.jspecify.annotations.Nullable;

/**
 * A property of a GPU that the driver reports as a number.
 *
 * <p>The names are the driver's, without the prefix {@code CU_DEVICE_ATTRIBUTE_}. Read one with
 * {@link CudaDevice#getAttribute(CudaDeviceAttribute)}; a driver older than the attribute has no
 * value for it. The two clock rates, {@link #KERNEL_EXEC_TIMEOUT} and {@link #COMPUTE_MODE} can
 * change while a program runs and are read afresh each time. The others are read once per device.
 */
public enum CudaDeviceAttribute {
  /** Most threads that one block may have. */
  MAX_THREADS_PER_BLOCK(1, Unit.THREADS, "Most threads that one block may have"),
  /** Largest x extent of a block, in threads. */
  MAX_BLOCK_DIM_X(2, Unit.THREADS, "Largest x extent of a block"),
  /** Largest y extent of a block, in threads. */
  MAX_BLOCK_DIM_Y(3, Unit.THREADS, "Largest y extent of a block"),
  /** Largest z extent of a block, in threads. */
  MAX_BLOCK_DIM_Z(4, Unit.THREADS, "Largest z extent of a block"),
  /** Largest x extent of a grid, in blocks. */
  MAX_GRID_DIM_X(5, Unit.BLOCKS, "Largest x extent of a grid"),
  /** Largest y extent of a grid, in blocks. */
  MAX_GRID_DIM_Y(6, Unit.BLOCKS, "Largest y extent of a grid"),
  /** Largest z extent of a grid, in blocks. */
  MAX_GRID_DIM_Z(7, Unit.BLOCKS, "Largest z extent of a grid"),
  /** Shared memory that a block may use without opting in to more, in bytes. */
  MAX_SHARED_MEMORY_PER_BLOCK(
      8, Unit.BYTES, "Shared memory that a block may use without opting in to more"),
  /** Room for constant-memory variables, in bytes. */
  TOTAL_CONSTANT_MEMORY(9, Unit.BYTES, "Room for constant-memory variables"),
  /** Threads in a warp. */
  WARP_SIZE(10, Unit.THREADS, "Threads in a warp"),
  /** Widest row stride that a pitched copy accepts, in bytes. */
  MAX_PITCH(11, Unit.BYTES, "Widest row stride that a pitched copy accepts"),
  /** 32-bit registers that the threads of one block may use together. */
  MAX_REGISTERS_PER_BLOCK(
      12, Unit.COUNT, "32-bit registers that the threads of one block may use together"),
  /** Peak clock of the multiprocessors, in kilohertz. */
  CLOCK_RATE(13, Unit.KILOHERTZ, "Peak clock of the multiprocessors"),
  /** Alignment that a texture's base address needs, in bytes. */
  TEXTURE_ALIGNMENT(14, Unit.BYTES, "Alignment that a texture's base address needs"),
  /**
   * Whether a copy can run while a kernel does.
   *
   * @deprecated Use {@link #ASYNC_ENGINE_COUNT}.
   */
  @Deprecated
  GPU_OVERLAP(15, Unit.FLAG, "Whether a copy can run while a kernel does"),
  /** Streaming multiprocessors on the device. */
  MULTIPROCESSOR_COUNT(16, Unit.COUNT, "Streaming multiprocessors on the device"),
  /** Whether a watchdog ends long-running kernels. */
  KERNEL_EXEC_TIMEOUT(17, Unit.FLAG, "Whether a watchdog ends long-running kernels"),
  /** Whether the GPU shares the host's physical memory. */
  INTEGRATED(18, Unit.FLAG, "Whether the GPU shares the host's physical memory"),
  /** Whether kernels can address pinned host memory. */
  CAN_MAP_HOST_MEMORY(19, Unit.FLAG, "Whether kernels can address pinned host memory"),
  /** Who may use the device: 0 anyone, 2 nobody, 3 one process at a time. */
  COMPUTE_MODE(
      20, Unit.ENUMERATION, "Who may use the device: 0 anyone, 2 nobody, 3 one process at a time"),
  /** Largest width of a 1D texture, in elements. */
  MAXIMUM_TEXTURE1D_WIDTH(21, Unit.ELEMENTS, "Largest width of a 1D texture"),
  /** Largest width of a 2D texture, in elements. */
  MAXIMUM_TEXTURE2D_WIDTH(22, Unit.ELEMENTS, "Largest width of a 2D texture"),
  /** Largest height of a 2D texture, in elements. */
  MAXIMUM_TEXTURE2D_HEIGHT(23, Unit.ELEMENTS, "Largest height of a 2D texture"),
  /** Largest width of a 3D texture, in elements. */
  MAXIMUM_TEXTURE3D_WIDTH(24, Unit.ELEMENTS, "Largest width of a 3D texture"),
  /** Largest height of a 3D texture, in elements. */
  MAXIMUM_TEXTURE3D_HEIGHT(25, Unit.ELEMENTS, "Largest height of a 3D texture"),
  /** Largest depth of a 3D texture, in elements. */
  MAXIMUM_TEXTURE3D_DEPTH(26, Unit.ELEMENTS, "Largest depth of a 3D texture"),
  /** Largest width of a layered 2D texture, in elements. */
  MAXIMUM_TEXTURE2D_LAYERED_WIDTH(27, Unit.ELEMENTS, "Largest width of a layered 2D texture"),
  /** Largest height of a layered 2D texture, in elements. */
  MAXIMUM_TEXTURE2D_LAYERED_HEIGHT(28, Unit.ELEMENTS, "Largest height of a layered 2D texture"),
  /** Most layers of a 2D texture. */
  MAXIMUM_TEXTURE2D_LAYERED_LAYERS(29, Unit.COUNT, "Most layers of a 2D texture"),
  /** Alignment that a surface's base address needs, in bytes. */
  SURFACE_ALIGNMENT(30, Unit.BYTES, "Alignment that a surface's base address needs"),
  /** Whether kernels on different streams can run at once. */
  CONCURRENT_KERNELS(31, Unit.FLAG, "Whether kernels on different streams can run at once"),
  /** Whether memory error correction is on. */
  ECC_ENABLED(32, Unit.FLAG, "Whether memory error correction is on"),
  /** Bus number in the device's PCI address. */
  PCI_BUS_ID(33, Unit.IDENTIFIER, "Bus number in the device's PCI address"),
  /** Slot number in the device's PCI address. */
  PCI_DEVICE_ID(34, Unit.IDENTIFIER, "Slot number in the device's PCI address"),
  /** Whether Windows drives the device in compute-only (TCC) mode. */
  TCC_DRIVER(35, Unit.FLAG, "Whether Windows drives the device in compute-only (TCC) mode"),
  /** Peak clock of the device's memory, in kilohertz. */
  MEMORY_CLOCK_RATE(36, Unit.KILOHERTZ, "Peak clock of the device's memory"),
  /** Width of the bus to the device's memory, in bits. */
  GLOBAL_MEMORY_BUS_WIDTH(37, Unit.BITS, "Width of the bus to the device's memory"),
  /** Capacity of the level 2 cache, in bytes. */
  L2_CACHE_SIZE(38, Unit.BYTES, "Capacity of the level 2 cache"),
  /** Most threads resident on one multiprocessor. */
  MAX_THREADS_PER_MULTIPROCESSOR(39, Unit.THREADS, "Most threads resident on one multiprocessor"),
  /** Copy engines that work alongside kernels. */
  ASYNC_ENGINE_COUNT(40, Unit.COUNT, "Copy engines that work alongside kernels"),
  /** Whether host and device pointers share one address space. */
  UNIFIED_ADDRESSING(41, Unit.FLAG, "Whether host and device pointers share one address space"),
  /** Largest width of a layered 1D texture, in elements. */
  MAXIMUM_TEXTURE1D_LAYERED_WIDTH(42, Unit.ELEMENTS, "Largest width of a layered 1D texture"),
  /** Most layers of a 1D texture. */
  MAXIMUM_TEXTURE1D_LAYERED_LAYERS(43, Unit.COUNT, "Most layers of a 1D texture"),
  /**
   * Whether 2D textures allow gather reads.
   *
   * @deprecated NVIDIA has retired it without a successor.
   */
  @Deprecated
  CAN_TEX2D_GATHER(44, Unit.FLAG, "Whether 2D textures allow gather reads"),
  /** Largest width of a 2D texture read by gather, in elements. */
  MAXIMUM_TEXTURE2D_GATHER_WIDTH(45, Unit.ELEMENTS, "Largest width of a 2D texture read by gather"),
  /** Largest height of a 2D texture read by gather, in elements. */
  MAXIMUM_TEXTURE2D_GATHER_HEIGHT(
      46, Unit.ELEMENTS, "Largest height of a 2D texture read by gather"),
  /** Largest width of a 3D texture in the alternative shape, in elements. */
  MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE(
      47, Unit.ELEMENTS, "Largest width of a 3D texture in the alternative shape"),
  /** Largest height of a 3D texture in the alternative shape, in elements. */
  MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE(
      48, Unit.ELEMENTS, "Largest height of a 3D texture in the alternative shape"),
  /** Largest depth of a 3D texture in the alternative shape, in elements. */
  MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE(
      49, Unit.ELEMENTS, "Largest depth of a 3D texture in the alternative shape"),
  /** Domain number in the device's PCI address. */
  PCI_DOMAIN_ID(50, Unit.IDENTIFIER, "Domain number in the device's PCI address"),
  /** Alignment that a pitched texture's row stride needs, in bytes. */
  TEXTURE_PITCH_ALIGNMENT(51, Unit.BYTES, "Alignment that a pitched texture's row stride needs"),
  /** Largest width of a cube-map texture, in elements. */
  MAXIMUM_TEXTURECUBEMAP_WIDTH(52, Unit.ELEMENTS, "Largest width of a cube-map texture"),
  /** Largest width of a layered cube-map texture, in elements. */
  MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH(
      53, Unit.ELEMENTS, "Largest width of a layered cube-map texture"),
  /** Most layers of a cube-map texture. */
  MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS(54, Unit.COUNT, "Most layers of a cube-map texture"),
  /** Largest width of a 1D surface, in elements. */
  MAXIMUM_SURFACE1D_WIDTH(55, Unit.ELEMENTS, "Largest width of a 1D surface"),
  /** Largest width of a 2D surface, in elements. */
  MAXIMUM_SURFACE2D_WIDTH(56, Unit.ELEMENTS, "Largest width of a 2D surface"),
  /** Largest height of a 2D surface, in elements. */
  MAXIMUM_SURFACE2D_HEIGHT(57, Unit.ELEMENTS, "Largest height of a 2D surface"),
  /** Largest width of a 3D surface, in elements. */
  MAXIMUM_SURFACE3D_WIDTH(58, Unit.ELEMENTS, "Largest width of a 3D surface"),
  /** Largest height of a 3D surface, in elements. */
  MAXIMUM_SURFACE3D_HEIGHT(59, Unit.ELEMENTS, "Largest height of a 3D surface"),
  /** Largest depth of a 3D surface, in elements. */
  MAXIMUM_SURFACE3D_DEPTH(60, Unit.ELEMENTS, "Largest depth of a 3D surface"),
  /** Largest width of a layered 1D surface, in elements. */
  MAXIMUM_SURFACE1D_LAYERED_WIDTH(61, Unit.ELEMENTS, "Largest width of a layered 1D surface"),
  /** Most layers of a 1D surface. */
  MAXIMUM_SURFACE1D_LAYERED_LAYERS(62, Unit.COUNT, "Most layers of a 1D surface"),
  /** Largest width of a layered 2D surface, in elements. */
  MAXIMUM_SURFACE2D_LAYERED_WIDTH(63, Unit.ELEMENTS, "Largest width of a layered 2D surface"),
  /** Largest height of a layered 2D surface, in elements. */
  MAXIMUM_SURFACE2D_LAYERED_HEIGHT(64, Unit.ELEMENTS, "Largest height of a layered 2D surface"),
  /** Most layers of a 2D surface. */
  MAXIMUM_SURFACE2D_LAYERED_LAYERS(65, Unit.COUNT, "Most layers of a 2D surface"),
  /** Largest width of a cube-map surface, in elements. */
  MAXIMUM_SURFACECUBEMAP_WIDTH(66, Unit.ELEMENTS, "Largest width of a cube-map surface"),
  /** Largest width of a layered cube-map surface, in elements. */
  MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH(
      67, Unit.ELEMENTS, "Largest width of a layered cube-map surface"),
  /** Most layers of a cube-map surface. */
  MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS(68, Unit.COUNT, "Most layers of a cube-map surface"),
  /**
   * Largest width of a 1D texture over linear memory, in elements.
   *
   * @deprecated The true limit depends on the texture's format.
   */
  @Deprecated
  MAXIMUM_TEXTURE1D_LINEAR_WIDTH(
      69, Unit.ELEMENTS, "Largest width of a 1D texture over linear memory"),
  /** Largest width of a 2D texture over linear memory, in elements. */
  MAXIMUM_TEXTURE2D_LINEAR_WIDTH(
      70, Unit.ELEMENTS, "Largest width of a 2D texture over linear memory"),
  /** Largest height of a 2D texture over linear memory, in elements. */
  MAXIMUM_TEXTURE2D_LINEAR_HEIGHT(
      71, Unit.ELEMENTS, "Largest height of a 2D texture over linear memory"),
  /** Widest row stride of a 2D texture over linear memory, in bytes. */
  MAXIMUM_TEXTURE2D_LINEAR_PITCH(
      72, Unit.BYTES, "Widest row stride of a 2D texture over linear memory"),
  /** Largest width of a mipmapped 2D texture, in elements. */
  MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH(73, Unit.ELEMENTS, "Largest width of a mipmapped 2D texture"),
  /** Largest height of a mipmapped 2D texture, in elements. */
  MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT(74, Unit.ELEMENTS, "Largest height of a mipmapped 2D texture"),
  /** Compute capability before the dot: 9 for sm_90. */
  COMPUTE_CAPABILITY_MAJOR(75, Unit.IDENTIFIER, "Compute capability before the dot: 9 for sm_90"),
  /** Compute capability after the dot: 6 for sm_86. */
  COMPUTE_CAPABILITY_MINOR(76, Unit.IDENTIFIER, "Compute capability after the dot: 6 for sm_86"),
  /** Largest width of a mipmapped 1D texture, in elements. */
  MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH(77, Unit.ELEMENTS, "Largest width of a mipmapped 1D texture"),
  /** Whether streams can have priorities. */
  STREAM_PRIORITIES_SUPPORTED(78, Unit.FLAG, "Whether streams can have priorities"),
  /** Whether the level 1 cache can hold global memory. */
  GLOBAL_L1_CACHE_SUPPORTED(79, Unit.FLAG, "Whether the level 1 cache can hold global memory"),
  /** Whether the level 1 cache can hold thread-local memory. */
  LOCAL_L1_CACHE_SUPPORTED(80, Unit.FLAG, "Whether the level 1 cache can hold thread-local memory"),
  /** Shared memory that the blocks on one multiprocessor divide among them, in bytes. */
  MAX_SHARED_MEMORY_PER_MULTIPROCESSOR(
      81, Unit.BYTES, "Shared memory that the blocks on one multiprocessor divide among them"),
  /** 32-bit registers that the blocks on one multiprocessor divide among them. */
  MAX_REGISTERS_PER_MULTIPROCESSOR(
      82, Unit.COUNT, "32-bit registers that the blocks on one multiprocessor divide among them"),
  /** Whether managed memory can be allocated. */
  MANAGED_MEMORY(83, Unit.FLAG, "Whether managed memory can be allocated"),
  /** Whether the GPU shares its board with another. */
  MULTI_GPU_BOARD(84, Unit.FLAG, "Whether the GPU shares its board with another"),
  /** Number common to the GPUs of one board. */
  MULTI_GPU_BOARD_GROUP_ID(85, Unit.IDENTIFIER, "Number common to the GPUs of one board"),
  /** Whether every atomic operation works across the link to the host. */
  HOST_NATIVE_ATOMIC_SUPPORTED(
      86, Unit.FLAG, "Whether every atomic operation works across the link to the host"),
  /** How many times faster float arithmetic is than double. */
  SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO(
      87, Unit.RATIO, "How many times faster float arithmetic is than double"),
  /** Whether kernels can use ordinary, unpinned host memory. */
  PAGEABLE_MEMORY_ACCESS(88, Unit.FLAG, "Whether kernels can use ordinary, unpinned host memory"),
  /** Whether the host may touch managed memory while kernels run. */
  CONCURRENT_MANAGED_ACCESS(
      89, Unit.FLAG, "Whether the host may touch managed memory while kernels run"),
  /** Whether a running kernel can be interrupted for other work. */
  COMPUTE_PREEMPTION_SUPPORTED(
      90, Unit.FLAG, "Whether a running kernel can be interrupted for other work"),
  /** Whether registered host memory keeps its host address on the device. */
  CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM(
      91, Unit.FLAG, "Whether registered host memory keeps its host address on the device"),
  /**
   * Whether the first generation of stream memory operations works.
   *
   * @deprecated Every supported driver has the second generation.
   */
  @Deprecated
  CAN_USE_STREAM_MEM_OPS_V1(
      92, Unit.FLAG, "Whether the first generation of stream memory operations works"),
  /**
   * Whether first-generation stream memory operations take 64-bit values.
   *
   * @deprecated Use {@link #CAN_USE_64_BIT_STREAM_MEM_OPS}.
   */
  @Deprecated
  CAN_USE_64_BIT_STREAM_MEM_OPS_V1(
      93, Unit.FLAG, "Whether first-generation stream memory operations take 64-bit values"),
  /**
   * Whether first-generation stream waits have the NOR condition.
   *
   * @deprecated Use {@link #CAN_USE_STREAM_WAIT_VALUE_NOR}.
   */
  @Deprecated
  CAN_USE_STREAM_WAIT_VALUE_NOR_V1(
      94, Unit.FLAG, "Whether first-generation stream waits have the NOR condition"),
  /** Whether a launch can be cooperative, so that its whole grid can synchronize. */
  COOPERATIVE_LAUNCH(
      95, Unit.FLAG, "Whether a launch can be cooperative, so that its whole grid can synchronize"),
  /**
   * Whether one cooperative launch can span several devices.
   *
   * @deprecated CUDA 13 no longer has such launches.
   */
  @Deprecated
  COOPERATIVE_MULTI_DEVICE_LAUNCH(
      96, Unit.FLAG, "Whether one cooperative launch can span several devices"),
  /** Shared memory that a block may use once its kernel has opted in, in bytes. */
  MAX_SHARED_MEMORY_PER_BLOCK_OPTIN(
      97, Unit.BYTES, "Shared memory that a block may use once its kernel has opted in"),
  /** Whether a stream can flush writes that other devices have under way. */
  CAN_FLUSH_REMOTE_WRITES(
      98, Unit.FLAG, "Whether a stream can flush writes that other devices have under way"),
  /** Whether existing host memory can be pinned in place. */
  HOST_REGISTER_SUPPORTED(99, Unit.FLAG, "Whether existing host memory can be pinned in place"),
  /** Whether unpinned host memory is reached through the host's own page tables. */
  PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES(
      100, Unit.FLAG, "Whether unpinned host memory is reached through the host's own page tables"),
  /** Whether the host reads managed memory on the device without moving it. */
  DIRECT_MANAGED_MEM_ACCESS_FROM_HOST(
      101, Unit.FLAG, "Whether the host reads managed memory on the device without moving it"),
  /** Whether address ranges can be reserved and backed separately. */
  VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED(
      102, Unit.FLAG, "Whether address ranges can be reserved and backed separately"),
  /** Whether memory can be shared as a POSIX file descriptor. */
  HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED(
      103, Unit.FLAG, "Whether memory can be shared as a POSIX file descriptor"),
  /** Whether memory can be shared as a Windows NT handle. */
  HANDLE_TYPE_WIN32_HANDLE_SUPPORTED(
      104, Unit.FLAG, "Whether memory can be shared as a Windows NT handle"),
  /** Whether memory can be shared as a Windows KMT handle. */
  HANDLE_TYPE_WIN32_KMT_HANDLE_SUPPORTED(
      105, Unit.FLAG, "Whether memory can be shared as a Windows KMT handle"),
  /** Most blocks resident on one multiprocessor. */
  MAX_BLOCKS_PER_MULTIPROCESSOR(106, Unit.BLOCKS, "Most blocks resident on one multiprocessor"),
  /** Whether allocations can be compressed by the hardware. */
  GENERIC_COMPRESSION_SUPPORTED(
      107, Unit.FLAG, "Whether allocations can be compressed by the hardware"),
  /** Most of the level 2 cache that can be set aside for persisting data, in bytes. */
  MAX_PERSISTING_L2_CACHE_SIZE(
      108, Unit.BYTES, "Most of the level 2 cache that can be set aside for persisting data"),
  /** Longest address range that one cache access policy covers, in bytes. */
  MAX_ACCESS_POLICY_WINDOW_SIZE(
      109, Unit.BYTES, "Longest address range that one cache access policy covers"),
  /** Whether separately mapped memory can be used for GPUDirect RDMA. */
  GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED(
      110, Unit.FLAG, "Whether separately mapped memory can be used for GPUDirect RDMA"),
  /** Shared memory that the driver keeps for itself in each block, in bytes. */
  RESERVED_SHARED_MEMORY_PER_BLOCK(
      111, Unit.BYTES, "Shared memory that the driver keeps for itself in each block"),
  /** Whether CUDA arrays can be only partly backed by memory. */
  SPARSE_CUDA_ARRAY_SUPPORTED(
      112, Unit.FLAG, "Whether CUDA arrays can be only partly backed by memory"),
  /** Whether host memory can be pinned for reading only. */
  READ_ONLY_HOST_REGISTER_SUPPORTED(
      113, Unit.FLAG, "Whether host memory can be pinned for reading only"),
  /** Whether timeline semaphores of graphics APIs can be imported. */
  TIMELINE_SEMAPHORE_INTEROP_SUPPORTED(
      114, Unit.FLAG, "Whether timeline semaphores of graphics APIs can be imported"),
  /** Whether memory can be allocated in stream order from a pool. */
  MEMORY_POOLS_SUPPORTED(
      115, Unit.FLAG, "Whether memory can be allocated in stream order from a pool"),
  /** Whether other PCI devices can reach this one's memory by GPUDirect RDMA. */
  GPU_DIRECT_RDMA_SUPPORTED(
      116, Unit.FLAG, "Whether other PCI devices can reach this one's memory by GPUDirect RDMA"),
  /** Ways to flush GPUDirect RDMA writes: 1 from the host, 2 in a stream. */
  GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS(
      117, Unit.BIT_MASK, "Ways to flush GPUDirect RDMA writes: 1 from the host, 2 in a stream"),
  /** Who sees GPUDirect RDMA writes unflushed: 0 nobody, 100 this GPU, 200 all. */
  GPU_DIRECT_RDMA_WRITES_ORDERING(
      118,
      Unit.ENUMERATION,
      "Who sees GPUDirect RDMA writes unflushed: 0 nobody, 100 this GPU, 200 all"),
  /** Kinds of handle by which a memory pool can be shared between processes. */
  MEMPOOL_SUPPORTED_HANDLE_TYPES(
      119, Unit.BIT_MASK, "Kinds of handle by which a memory pool can be shared between processes"),
  /** Whether blocks can be launched in clusters. */
  CLUSTER_LAUNCH(120, Unit.FLAG, "Whether blocks can be launched in clusters"),
  /** Whether a CUDA array can be given its memory after it is created. */
  DEFERRED_MAPPING_CUDA_ARRAY_SUPPORTED(
      121, Unit.FLAG, "Whether a CUDA array can be given its memory after it is created"),
  /** Whether stream memory operations take 64-bit values. */
  CAN_USE_64_BIT_STREAM_MEM_OPS(
      122, Unit.FLAG, "Whether stream memory operations take 64-bit values"),
  /** Whether stream waits have the NOR condition. */
  CAN_USE_STREAM_WAIT_VALUE_NOR(123, Unit.FLAG, "Whether stream waits have the NOR condition"),
  /** Whether device memory can be shared as a Linux dma-buf. */
  DMA_BUF_SUPPORTED(124, Unit.FLAG, "Whether device memory can be shared as a Linux dma-buf"),
  /** Whether events can be shared between processes. */
  IPC_EVENT_SUPPORTED(125, Unit.FLAG, "Whether events can be shared between processes"),
  /** Domains that keep one kernel's fences from waiting on another's writes. */
  MEM_SYNC_DOMAIN_COUNT(
      126, Unit.COUNT, "Domains that keep one kernel's fences from waiting on another's writes"),
  /** Whether kernels can copy tiles through tensor maps. */
  TENSOR_MAP_ACCESS_SUPPORTED(127, Unit.FLAG, "Whether kernels can copy tiles through tensor maps"),
  /** Whether memory can be shared across an NVLink fabric. */
  HANDLE_TYPE_FABRIC_SUPPORTED(
      128, Unit.FLAG, "Whether memory can be shared across an NVLink fabric"),
  /** Whether a function's address means the same on host and device. */
  UNIFIED_FUNCTION_POINTERS(
      129, Unit.FLAG, "Whether a function's address means the same on host and device"),
  /** Place of the device's memory in the NUMA layout: 0 none, 1 a node of its own. */
  NUMA_CONFIG(
      130,
      Unit.ENUMERATION,
      "Place of the device's memory in the NUMA layout: 0 none, 1 a node of its own"),
  /** NUMA node of the device's memory, or -1. */
  NUMA_ID(131, Unit.IDENTIFIER, "NUMA node of the device's memory, or -1"),
  /** Whether an NVLink switch can broadcast and reduce for this device. */
  MULTICAST_SUPPORTED(
      132, Unit.FLAG, "Whether an NVLink switch can broadcast and reduce for this device"),
  /** Whether the Multi-Process Service shares out the device. */
  MPS_ENABLED(133, Unit.FLAG, "Whether the Multi-Process Service shares out the device"),
  /** Nearest NUMA node of the host, or -1. */
  HOST_NUMA_ID(134, Unit.IDENTIFIER, "Nearest NUMA node of the host, or -1"),
  /** Whether CUDA can run inside a Direct3D 12 context. */
  D3D12_CIG_SUPPORTED(135, Unit.FLAG, "Whether CUDA can run inside a Direct3D 12 context"),
  /** Compression formats that the hardware can unpack. */
  MEM_DECOMPRESS_ALGORITHM_MASK(
      136, Unit.BIT_MASK, "Compression formats that the hardware can unpack"),
  /** Longest input of one hardware decompression, in bytes. */
  MEM_DECOMPRESS_MAXIMUM_LENGTH(137, Unit.BYTES, "Longest input of one hardware decompression"),
  /** Whether CUDA can run inside a Vulkan context. */
  VULKAN_CIG_SUPPORTED(138, Unit.FLAG, "Whether CUDA can run inside a Vulkan context"),
  /** PCI product number in the high 16 bits, vendor in the low 16. */
  GPU_PCI_DEVICE_ID(
      139, Unit.IDENTIFIER, "PCI product number in the high 16 bits, vendor in the low 16"),
  /** PCI subsystem number in the high 16 bits, its vendor in the low 16. */
  GPU_PCI_SUBSYSTEM_ID(
      140, Unit.IDENTIFIER, "PCI subsystem number in the high 16 bits, its vendor in the low 16"),
  /** Whether a reserved range can be backed by a chosen host NUMA node. */
  HOST_NUMA_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED(
      141, Unit.FLAG, "Whether a reserved range can be backed by a chosen host NUMA node"),
  /** Whether a memory pool can live on a chosen host NUMA node. */
  HOST_NUMA_MEMORY_POOLS_SUPPORTED(
      142, Unit.FLAG, "Whether a memory pool can live on a chosen host NUMA node"),
  /** Whether host NUMA memory can be shared between machines. */
  HOST_NUMA_MULTINODE_IPC_SUPPORTED(
      143, Unit.FLAG, "Whether host NUMA memory can be shared between machines"),
  /** Whether a memory pool can live in host memory. */
  HOST_MEMORY_POOLS_SUPPORTED(144, Unit.FLAG, "Whether a memory pool can live in host memory"),
  /** Whether a reserved range can be backed by host memory. */
  HOST_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED(
      145, Unit.FLAG, "Whether a reserved range can be backed by host memory"),
  /** Whether pinned host memory can be shared as a Linux dma-buf. */
  HOST_ALLOC_DMA_BUF_SUPPORTED(
      146, Unit.FLAG, "Whether pinned host memory can be shared as a Linux dma-buf"),
  /** Whether some atomic operations, but not all, work across the link to the host. */
  ONLY_PARTIAL_HOST_NATIVE_ATOMIC_SUPPORTED(
      147,
      Unit.FLAG,
      "Whether some atomic operations, but not all, work across the link to the host"),
  /** Whether stream memory operations include atomic reductions. */
  ATOMIC_REDUCTION_SUPPORTED(
      148, Unit.FLAG, "Whether stream memory operations include atomic reductions"),
  /** Locality domains that the device is divided into. */
  LOCALITY_DOMAIN_COUNT(149, Unit.COUNT, "Locality domains that the device is divided into"),
  /** Shared memory that a block may use in the oversized mode, in bytes. */
  MAX_OVERSIZED_SHARED_MEMORY_PER_BLOCK(
      150, Unit.BYTES, "Shared memory that a block may use in the oversized mode"),
  /** Whether a stream can run inside a Direct3D 12 context. */
  D3D12_CIG_STREAMS_SUPPORTED(
      151, Unit.FLAG, "Whether a stream can run inside a Direct3D 12 context"),
  /** Whether the host can map a dma-buf of device memory. */
  DMA_BUF_MMAP_SUPPORTED(152, Unit.FLAG, "Whether the host can map a dma-buf of device memory"),
  /** Whether a logical endpoint can address one device. */
  LOGICAL_ENDPOINT_UNICAST_SUPPORTED(
      153, Unit.FLAG, "Whether a logical endpoint can address one device"),
  /** Whether a logical endpoint can address several devices at once. */
  LOGICAL_ENDPOINT_MULTICAST_SUPPORTED(
      154, Unit.FLAG, "Whether a logical endpoint can address several devices at once"),
  /** Whether operations through a logical endpoint can be counted. */
  LOGICAL_ENDPOINT_COUNTED_OPS_SUPPORTED(
      155, Unit.FLAG, "Whether operations through a logical endpoint can be counted"),
  /** Whether the device that owns a unicast logical endpoint can use it too. */
  LOGICAL_ENDPOINT_UNICAST_ACCESS_ON_OWNER_DEVICE_SUPPORTED(
      156, Unit.FLAG, "Whether the device that owns a unicast logical endpoint can use it too"),
  /** Multiprocessors in one locality domain. */
  LOCALITY_DOMAIN_MULTIPROCESSOR_COUNT(157, Unit.COUNT, "Multiprocessors in one locality domain"),
  /** Kinds of handle by which a logical endpoint can be shared between processes. */
  LOGICAL_ENDPOINT_SUPPORTED_HANDLE_TYPES(
      158,
      Unit.BIT_MASK,
      "Kinds of handle by which a logical endpoint can be shared between processes"),
  /** Whether a stream can run inside a Vulkan context. */
  VULKAN_CIG_STREAMS_SUPPORTED(159, Unit.FLAG, "Whether a stream can run inside a Vulkan context"),
  /** Least contiguous memory behind a tensor map of the large class, in bytes. */
  TENSOR_MAP_LARGE_TENSOR_MIN_SIZE(
      160, Unit.BYTES, "Least contiguous memory behind a tensor map of the large class"),
  /** Whether GPUDirect RDMA can reach memory tied to a locality domain. */
  GPU_DIRECT_RDMA_WITH_LOCALIZED_MEMORY_SUPPORTED(
      161, Unit.FLAG, "Whether GPUDirect RDMA can reach memory tied to a locality domain");

  /**
   * An older name.
   *
   * @deprecated Use {@link #MAX_SHARED_MEMORY_PER_BLOCK}.
   */
  @Deprecated
  public static final CudaDeviceAttribute SHARED_MEMORY_PER_BLOCK = MAX_SHARED_MEMORY_PER_BLOCK;

  /**
   * An older name.
   *
   * @deprecated Use {@link #MAX_REGISTERS_PER_BLOCK}.
   */
  @Deprecated public static final CudaDeviceAttribute REGISTERS_PER_BLOCK = MAX_REGISTERS_PER_BLOCK;

  /**
   * An older name.
   *
   * @deprecated Use {@link #MAXIMUM_TEXTURE2D_LAYERED_WIDTH}.
   */
  @Deprecated
  public static final CudaDeviceAttribute MAXIMUM_TEXTURE2D_ARRAY_WIDTH =
      MAXIMUM_TEXTURE2D_LAYERED_WIDTH;

  /**
   * An older name.
   *
   * @deprecated Use {@link #MAXIMUM_TEXTURE2D_LAYERED_HEIGHT}.
   */
  @Deprecated
  public static final CudaDeviceAttribute MAXIMUM_TEXTURE2D_ARRAY_HEIGHT =
      MAXIMUM_TEXTURE2D_LAYERED_HEIGHT;

  /**
   * An older name.
   *
   * @deprecated Use {@link #MAXIMUM_TEXTURE2D_LAYERED_LAYERS}.
   */
  @Deprecated
  public static final CudaDeviceAttribute MAXIMUM_TEXTURE2D_ARRAY_NUMSLICES =
      MAXIMUM_TEXTURE2D_LAYERED_LAYERS;

  /**
   * An older name.
   *
   * @deprecated Use {@link #VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED}.
   */
  @Deprecated
  public static final CudaDeviceAttribute VIRTUAL_ADDRESS_MANAGEMENT_SUPPORTED =
      VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED;

  /** What an attribute's value measures. */
  public enum Unit {
    /** A size or an alignment in bytes. */
    BYTES,
    /** A width in bits. */
    BITS,
    /** A frequency in kilohertz. */
    KILOHERTZ,
    /** A number of threads. */
    THREADS,
    /** A number of blocks. */
    BLOCKS,
    /** An extent of a texture or surface, in its elements. */
    ELEMENTS,
    /** A number of whatever the description names. */
    COUNT,
    /** One quantity divided by another. */
    RATIO,
    /** 1 for yes and 0 for no. */
    FLAG,
    /** A set of options, one for each bit. */
    BIT_MASK,
    /** One of the choices that the description lists. */
    ENUMERATION,
    /** A number that names something and measures nothing. */
    IDENTIFIER
  }

  /** The driver numbers its attributes from 1 without gaps, and the constants keep that order. */
  private static final CudaDeviceAttribute[] IN_DRIVER_ORDER = values();

  private final int driverValue;
  private final Unit unit;
  private final String description;

  CudaDeviceAttribute(int driverValue, Unit unit, String description) {
    this.driverValue = driverValue;
    this.unit = unit;
    this.description = description;
  }

  /** Returns the attribute that the driver numbers so, or null if the table has none. */
  static @Nullable CudaDeviceAttribute ofDriverValue(int driverValue) {
    return driverValue >= 1 && driverValue <= IN_DRIVER_ORDER.length
        ? IN_DRIVER_ORDER[driverValue - 1]
        : null;
  }

  /** {@return the driver's number for this attribute, its {@code CUdevice_attribute}} */
  public int getDriverValue() {
    return driverValue;
  }

  /** {@return what the value means, in one line of English} */
  public String getDescription() {
    return description;
  }

  /** {@return what the value measures} */
  public Unit getUnit() {
    return unit;
  }

  /** Tells whether a device's value stays the same for the life of the process. */
  boolean isFixed() {
    return this != CLOCK_RATE
        && this != MEMORY_CLOCK_RATE
        && this != KERNEL_EXEC_TIMEOUT
        && this != COMPUTE_MODE;
  }
}
