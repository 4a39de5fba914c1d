package com.ibm.cuda;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The entry points of {@code rust/jni}, named type first. A test there checks that both sides
 * agree.
 *
 * <p>A {@code long} named after an object is its handle, which must be held through its {@link
 * Resource} for the length of the call.
 */
final class Native {
  static final long UNKNOWN_ATTRIBUTE = Long.MIN_VALUE;

  private Native() {}

  static native String version();

  /** Panics, so that tests can see what becomes of that. */
  static native void testPanic();

  /** Destroys any object that has an owner. Its handle is invalid afterwards, even on failure. */
  static native void close(long object) throws CudaException;

  /** Throws {@link IllegalStateException} with the reason if the driver is unusable. */
  static native long driverOpen(@Nullable String path, String[] keysAndValues);

  static native int driverVersion(long driver);

  static native String driverPtxVersion(long driver);

  static native boolean driverIsEmulator(long driver);

  static native String driverControl(long driver, String key, String value);

  static native @Nullable String driverResultText(long driver, int result);

  static native int driverDeviceCount(long driver);

  static native long driverDevice(long driver, int ordinal);

  static native String deviceName(long device) throws CudaException;

  static native byte[] deviceUuid(long device) throws CudaException;

  static native String devicePciBusId(long device) throws CudaException;

  static native long deviceTotalMemory(long device) throws CudaException;

  static native long deviceFreeMemory(long device) throws CudaException;

  /** Gives {@link #UNKNOWN_ATTRIBUTE} if the driver does not know the number. */
  static native long deviceAttribute(long device, int number) throws CudaException;

  static native boolean deviceHasContext(long device) throws CudaException;

  static native void deviceSynchronize(long device) throws CudaException;

  /** Gives the least and the greatest priority. */
  static native int[] devicePriorityRange(long device) throws CudaException;

  static native long deviceLimit(long device, int limit) throws CudaException;

  static native void deviceSetLimit(long device, int limit, long value) throws CudaException;

  static native int deviceCacheConfig(long device) throws CudaException;

  static native void deviceSetCacheConfig(long device, int config) throws CudaException;

  static native int deviceSharedConfig(long device) throws CudaException;

  static native void deviceSetSharedConfig(long device, int config) throws CudaException;

  static native boolean deviceCanAccessPeer(long device, long peer) throws CudaException;

  static native void deviceSetPeerAccess(long device, long peer, boolean enabled)
      throws CudaException;

  /** Always throws: the exception for the result that a callback was given. */
  static native void deviceThrowFailedWork(long device, int result) throws CudaException;

  /** Gives the major and minor numbers and the ordinal of the variant. */
  static native int[] targetParse(String text);

  static native boolean targetRunsOn(int value, boolean isCubin, int major, int minor);

  /** Gives a driver value, or -1 for none. */
  static native int targetBest(int[] values, boolean isCubin, int major, int minor);

  /** Gives a driver value, or -1 for none. */
  static native int targetForDevice(int major, int minor);

  static native boolean targetKnownToDriver(int value, int driverVersion);

  static native long memoryAllocate(long device, long bytes) throws CudaException;

  static native long memoryAddress(long memory);

  static native boolean memoryIsOn(long device, long address) throws CudaException;

  static native void memoryTransfer(
      long device, boolean isUpload, long scratch, long bytes, long address) throws CudaException;

  static native void memoryCopy(
      long stream, long toDevice, long to, long fromDevice, long from, long bytes)
      throws CudaException;

  static native void memoryFill(long stream, long address, int width, int value, long count)
      throws CudaException;

  static native long hostAllocate(long device, long bytes) throws CudaException;

  static native long hostAddress(long memory);

  static native ByteBuffer hostView(long memory, long offset, long bytes);

  static native void hostTransfer(
      long device, boolean isUpload, long memory, long offset, long bytes, long address)
      throws CudaException;

  static native void hostTransferAsync(
      long stream, boolean isUpload, long memory, long offset, long bytes, long address)
      throws CudaException;

  static native void hostWriteUncached(long memory, long offset, long scratch, long bytes);

  static native boolean hostHasAvx512();

  /** Gives 0 for a buffer that is not direct. */
  static native long bufferAddress(Buffer address);

  static native long poolCreate(long device) throws CudaException;

  static native long poolAllocate(long pool, long bytes, long stream) throws CudaException;

  static native void poolFree(long stream, long address) throws CudaException;

  static native void poolTrim(long pool, long keep) throws CudaException;

  static native long poolUsed(long pool) throws CudaException;

  static native long poolReserved(long pool) throws CudaException;

  static native long streamCreate(long device, int flags, int priority) throws CudaException;

  static native long streamLegacy(long device);

  static native long streamForeign(long device, long handle) throws CudaException;

  static native long streamHandle(long stream);

  static native int streamFlags(long stream) throws CudaException;

  static native int streamPriority(long stream) throws CudaException;

  static native boolean streamIsDone(long stream) throws CudaException;

  static native void streamSynchronize(long stream) throws CudaException;

  static native void streamWaitFor(long stream, long event) throws CudaException;

  static native void streamFollow(long stream, long earlier) throws CudaException;

  static native void streamAddCallback(long stream, IntConsumer consumer) throws CudaException;

  static native void streamBeginCapture(long stream) throws CudaException;

  static native void streamAbandonCapture(long stream) throws CudaException;

  static native long eventCreate(long device, int flags) throws CudaException;

  static native void eventRecord(long event, long stream) throws CudaException;

  static native boolean eventIsDone(long event) throws CudaException;

  static native void eventSynchronize(long event) throws CudaException;

  static native float eventMillisecondsSince(long event, long earlier) throws CudaException;

  static native long graphFromCapture(long stream) throws CudaException;

  static native void graphUpdate(long graph, long stream) throws CudaException;

  static native void graphLaunch(long graph, long stream) throws CudaException;

  /** Rows: the format; the targets; the PTX version, if any; then one for each kernel. */
  static native String[][] imageDescribe(byte[] bytes) throws CudaException;

  static native @Nullable String imageMismatch(byte[] bytes, int major, int minor);

  static native long moduleLoad(long device, byte[] bytes, int[] options, JitOutputs outputs)
      throws CudaException;

  /** One row for each kernel: its name, then the types of its parameters. */
  static native String[][] moduleKernels(long module) throws CudaException;

  static native long moduleFunction(long module, String name) throws CudaException;

  /** Gives the address and the size in bytes. */
  static native long[] moduleGlobal(long module, String name) throws CudaException;

  static native void moduleRequireTexture(long module, String name) throws CudaException;

  static native void moduleRequireSurface(long module, String name) throws CudaException;

  static native long linkerCreate(long device, int[] options) throws CudaException;

  static native void linkerAdd(
      long linker, int kind, byte[] bytes, String name, int[] options, JitOutputs outputs)
      throws CudaException;

  static native byte[] linkerComplete(long linker) throws CudaException;

  static native void linkerReport(long linker, JitOutputs outputs);

  /** Gives null if neither the image nor the driver tells them. */
  static native String @Nullable [] functionParameterTypes(long function);

  static native int[] functionParameterSizes(long function);

  /** One letter for each parameter: {@code i}nteger, {@code f}loat or untyped {@code b}its. */
  static native byte[] functionParameterKinds(long function);

  static native int functionAttribute(long function, int attribute) throws CudaException;

  static native void functionSetAttribute(long function, int attribute, int value)
      throws CudaException;

  static native void functionSetCacheConfig(long function, int config) throws CudaException;

  static native void functionSetSharedConfig(long function, int config) throws CudaException;

  static native int functionBestBlockSize(long function, long shared) throws CudaException;

  static native int functionActiveBlocks(long function, int threads, long shared)
      throws CudaException;

  /** Takes up to eight words one by one, since reading an array costs more than all the rest. */
  static native void functionLaunchShort(
      long function,
      long stream,
      int gridX,
      int gridY,
      int gridZ,
      int blockX,
      int blockY,
      int blockZ,
      int shared,
      int count,
      long a,
      long b,
      long c,
      long d,
      long e,
      long f,
      long g,
      long h)
      throws CudaException;

  static native void functionLaunch(
      long function,
      long stream,
      long[] words,
      int gridX,
      int gridY,
      int gridZ,
      int blockX,
      int blockY,
      int blockZ,
      int shared,
      int @Nullable [] cluster,
      boolean cooperative)
      throws CudaException;

  static native long[] tensorMapEncode(
      long device,
      int element,
      long address,
      long[] sizes,
      long[] strides,
      int[] tile,
      int swizzle,
      boolean fillWithNan)
      throws CudaException;
}
