package com.ibm.cuda;

/**
 * The values of {@link CudaException#code}, and of {@code query()} on streams and events.
 *
 * <p>These are the numbers of CUDA's runtime library before version 10.1, not the driver's. A
 * driver result with no constant here appears negated, so an illegal address is -700. {@link
 * CudaException#getDriverResult()} always gives the driver's own number.
 *
 * <p>Constants marked <i>unused</i> have no counterpart in the driver. They exist so that older
 * programs compile.
 */
public interface CudaError {
  /** The operation is done. */
  int Success = 0;

  /** Unused: a launch had no shape. */
  int MissingConfiguration = 1;

  /** There is not enough device or pinned memory. */
  int MemoryAllocation = 2;

  /** CUDA did not start. */
  int InitializationError = 3;

  /** A kernel crashed, and the device is unusable until the process ends. */
  int LaunchFailure = 4;

  /** The display's watchdog ended a kernel that ran too long. */
  int LaunchTimeout = 6;

  /** A block needs more registers or other resources than the device has. */
  int LaunchOutOfResources = 7;

  /** Unused: there is no such kernel. */
  int InvalidDeviceFunction = 8;

  /** Unused: a launch had an impossible shape. */
  int InvalidConfiguration = 9;

  /** No device has that number. */
  int InvalidDevice = 10;

  /** An argument is outside what the driver accepts. */
  int InvalidValue = 11;

  /** Unused: a row stride was wrong. */
  int InvalidPitchValue = 12;

  /** Unused: a symbol was wrong. */
  int InvalidSymbol = 13;

  /** A graphics buffer could not be mapped. */
  int MapBufferObjectFailed = 14;

  /** A graphics buffer could not be unmapped. */
  int UnmapBufferObjectFailed = 15;

  /** Unused: a host address was wrong. */
  int InvalidHostPointer = 16;

  /** Unused: a device address was wrong. */
  int InvalidDevicePointer = 17;

  /** Unused: a texture was wrong. */
  int InvalidTexture = 18;

  /** Unused: a texture was not bound. */
  int InvalidTextureBinding = 19;

  /** Unused: a texture's element format was wrong. */
  int InvalidChannelDescriptor = 20;

  /** Unused: a copy's direction was wrong. */
  int InvalidMemcpyDirection = 21;

  /** Unused: a texture could not be filtered as asked. */
  int InvalidFilterSetting = 26;

  /** Unused: a texture could not be normalized as asked. */
  int InvalidNormSetting = 27;

  /** The driver is shutting down because the process is ending. */
  int CudartUnloading = 29;

  /** The driver failed without saying why. */
  int Unknown = 30;

  /** A stream, event or other handle is stale, foreign or unfit for the call. */
  int InvalidResourceHandle = 33;

  /** Queued work has not finished yet. */
  int NotReady = 34;

  /** Unused: the driver was too old. */
  int InsufficientDriver = 35;

  /** A setting came after the device's context had started. */
  int SetOnActiveProcess = 36;

  /** Unused: a surface was wrong. */
  int InvalidSurface = 37;

  /** No GPU is usable; {@link Cuda#getUnavailableReason()} says why. */
  int NoDevice = 38;

  /** The device's memory has an error that cannot be corrected. */
  int ECCUncorrectable = 39;

  /** A library that the driver loads lacks a symbol. */
  int SharedObjectSymbolNotFound = 40;

  /** A library that the driver loads did not start. */
  int SharedObjectInitFailed = 41;

  /** The device has no such limit. */
  int UnsupportedLimit = 42;

  /** Unused: two variables had one name. */
  int DuplicateVariableName = 43;

  /** Unused: two textures had one name. */
  int DuplicateTextureName = 44;

  /** Unused: two surfaces had one name. */
  int DuplicateSurfaceName = 45;

  /** The device is taken, or its compute mode bars this process. */
  int DevicesUnavailable = 46;

  /** The image is not well-formed PTX, cubin or fatbin. */
  int InvalidKernelImage = 47;

  /** The image has no code that this device can run. */
  int NoKernelImageForDevice = 48;

  /** Unused: the thread's context was unusable. */
  int IncompatibleDriverContext = 49;

  /** Access to that peer was enabled before. */
  int PeerAccessAlreadyEnabled = 50;

  /** Access to that peer was not enabled. */
  int PeerAccessNotEnabled = 51;

  /** Another thread holds the device exclusively. */
  int DeviceAlreadyInUse = 54;

  /** Profiling is not available. */
  int ProfilerDisabled = 55;

  /** An {@code assert} in a kernel failed, and the device is unusable until the process ends. */
  int Assert = 59;

  /** The device cannot take another peer. */
  int TooManyPeers = 60;

  /** The host memory was pinned before. */
  int HostMemoryAlreadyRegistered = 61;

  /** The host memory was not pinned. */
  int HostMemoryNotRegistered = 62;

  /** A system call failed. */
  int OperatingSystem = 63;

  /** These two devices cannot reach each other's memory. */
  int PeerAccessUnsupported = 64;

  /** Unused: kernels launching kernels nested too deeply. */
  int LaunchMaxDepthExceeded = 65;

  /** Unused: a kernel launched by a kernel used a file-scope texture. */
  int LaunchFileScopedTex = 66;

  /** Unused: a kernel launched by a kernel used a file-scope surface. */
  int LaunchFileScopedSurf = 67;

  /** Unused: a kernel waited for its children too deep in the nesting. */
  int SyncDepthExceeded = 68;

  /** Unused: kernels had queued too many launches. */
  int LaunchPendingCountExceeded = 69;

  /** The call is forbidden here, as any CUDA call is in a callback. */
  int NotPermitted = 70;

  /** The device or its driver lacks the feature. */
  int NotSupported = 71;

  /** Unused: CUDA's runtime library did not start. */
  int StartupFailure = 127;
}
