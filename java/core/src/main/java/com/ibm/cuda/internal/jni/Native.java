package com.ibm.cuda.internal.jni;

import com.ibm.cuda.CudaException;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The entry points of {@code rust/jni}, named type first. A test there checks that both sides
 * agree.
 *
 * <p>A {@code long} named after an object is its handle, which must be held through its {@code
 * Resource} for the length of the call.
 */
public final class Native {
  public static final long UNKNOWN_ATTRIBUTE = Long.MIN_VALUE;

  private Native() {}

  public static native String version();

  /** Panics, so that tests can see what becomes of that. */
  public static native void testPanic();

  /** Destroys any object that has an owner. Its handle is invalid afterwards, even on failure. */
  public static native void close(long object) throws CudaException;

  /** Throws {@link IllegalStateException} with the reason if the driver is unusable. */
  public static native long driverOpen(@Nullable String path, String[] keysAndValues);

  public static native int driverVersion(long driver);

  public static native String driverPtxVersion(long driver);

  public static native boolean driverIsEmulator(long driver);

  public static native String driverControl(long driver, String key, String value);

  public static native @Nullable String driverResultText(long driver, int result);

  public static native int driverDeviceCount(long driver);

  public static native long driverDevice(long driver, int ordinal);

  public static native String deviceName(long device) throws CudaException;

  public static native byte[] deviceUuid(long device) throws CudaException;

  public static native String devicePciBusId(long device) throws CudaException;

  public static native long deviceTotalMemory(long device) throws CudaException;

  public static native long deviceFreeMemory(long device) throws CudaException;

  /** Gives {@link #UNKNOWN_ATTRIBUTE} if the driver does not know the number. */
  public static native long deviceAttribute(long device, int number) throws CudaException;

  public static native boolean deviceHasContext(long device) throws CudaException;

  public static native void deviceSynchronize(long device) throws CudaException;

  /** Gives the least and the greatest priority. */
  public static native int[] devicePriorityRange(long device) throws CudaException;

  public static native long deviceLimit(long device, int limit) throws CudaException;

  public static native void deviceSetLimit(long device, int limit, long value) throws CudaException;

  public static native int deviceCacheConfig(long device) throws CudaException;

  public static native void deviceSetCacheConfig(long device, int config) throws CudaException;

  public static native int deviceSharedConfig(long device) throws CudaException;

  public static native void deviceSetSharedConfig(long device, int config) throws CudaException;

  public static native boolean deviceCanAccessPeer(long device, long peer) throws CudaException;

  public static native void deviceSetPeerAccess(long device, long peer, boolean enabled)
      throws CudaException;

  /** Throws the first fatal error that any call has met, if there is one. */
  public static native void deviceThrowFault(long device) throws CudaException;

  public static native void deviceRunInContext(long device, Upcall work) throws CudaException;

  public static native boolean threadIsInCallback();

  /** Keeps this thread's queries and frees from breaking another library's capture. */
  public static native void threadSpareCaptures(long driver);

  /** Gives the major and minor numbers and the ordinal of the variant. */
  public static native int[] targetParse(String text);

  public static native boolean targetRunsOn(int value, boolean isCubin, int major, int minor);

  /** Gives a driver value, or -1 for none. */
  public static native int targetBest(int[] values, boolean isCubin, int major, int minor);

  /** Gives a driver value, or -1 for none. */
  public static native int targetForDevice(int major, int minor);

  public static native boolean targetKnownToDriver(int value, int driverVersion);

  public static native long memoryAllocate(long device, long bytes) throws CudaException;

  public static native long memoryAddress(long memory);

  /** Ends the handle of memory that {@link #memoryFreeAsync} has freed. */
  public static native void memoryDisown(long object);

  public static native void memoryFreeAsync(long stream, long address) throws CudaException;

  public static native void memoryCopyRows(
      long stream, long to, long toPitch, long from, long fromPitch, long width, long height)
      throws CudaException;

  public static native boolean memoryIsOn(long device, long address) throws CudaException;

  public static native void memoryTransfer(
      long device, boolean isUpload, long scratch, long bytes, long address) throws CudaException;

  public static native void memoryCopy(
      long stream, long toDevice, long to, long fromDevice, long from, long bytes)
      throws CudaException;

  public static native void memoryFill(long stream, long address, int width, int value, long count)
      throws CudaException;

  public static native long hostAllocate(long device, long bytes) throws CudaException;

  public static native long hostRegister(long device, long address, long bytes)
      throws CudaException;

  public static native long hostDeviceAddress(long memory, long device) throws CudaException;

  public static native long hostAddress(long memory);

  public static native ByteBuffer hostView(long memory, long offset, long bytes);

  public static native void hostTransfer(
      long device, boolean isUpload, long memory, long offset, long bytes, long address)
      throws CudaException;

  public static native void hostTransferAsync(
      long stream, boolean isUpload, long memory, long offset, long bytes, long address)
      throws CudaException;

  public static native void hostWriteUncached(long memory, long offset, long scratch, long bytes);

  public static native boolean hostHasAvx512();

  /** Gives 0 for a buffer that is not direct. */
  public static native long bufferAddress(Buffer address);

  /**
   * Gives a buffer over the same memory, which any thread may touch and which keeps nothing alive.
   */
  public static native ByteBuffer bufferAlias(Buffer address, long bytes);

  public static native long poolCreate(long device) throws CudaException;

  public static native long poolAllocate(long pool, long bytes, long stream) throws CudaException;

  public static native void poolTrim(long pool, long keep) throws CudaException;

  public static native long poolUsed(long pool) throws CudaException;

  public static native long poolReserved(long pool) throws CudaException;

  public static native long streamCreate(long device, int flags, int priority) throws CudaException;

  public static native long streamLegacy(long device);

  public static native long streamForeign(long device, long handle) throws CudaException;

  public static native long streamHandle(long stream);

  public static native int streamFlags(long stream) throws CudaException;

  public static native int streamPriority(long stream) throws CudaException;

  public static native boolean streamIsDone(long stream) throws CudaException;

  public static native void streamSynchronize(long stream) throws CudaException;

  public static native void streamWaitFor(long stream, long event) throws CudaException;

  public static native boolean streamIsCapturing(long stream) throws CudaException;

  public static native void streamAddCallback(long stream, Upcall callback) throws CudaException;

  public static native void streamBeginCapture(long stream) throws CudaException;

  public static native void streamAbandonCapture(long stream) throws CudaException;

  public static native long eventCreate(long device, int flags) throws CudaException;

  public static native void eventRecord(long event, long stream) throws CudaException;

  public static native void eventRecordDevice(long event) throws CudaException;

  public static native boolean eventIsDone(long event) throws CudaException;

  public static native void eventSynchronize(long event) throws CudaException;

  public static native float eventMillisecondsSince(long event, long earlier) throws CudaException;

  public static native long graphFromCapture(long stream) throws CudaException;

  public static native void graphUpdate(long graph, long stream) throws CudaException;

  public static native void graphLaunch(long graph, long stream) throws CudaException;

  /** Rows: the format; the targets; the PTX version, if any; then one for each kernel. */
  public static native String[][] imageDescribe(byte[] bytes) throws CudaException;

  public static native @Nullable String imageMismatch(byte[] bytes, int major, int minor);

  public static native long moduleLoad(long device, byte[] bytes, int[] options, JitOutputs outputs)
      throws CudaException;

  /** One row for each kernel: its name, then the types of its parameters. */
  public static native String[][] moduleKernels(long module) throws CudaException;

  /** Whether a kernel of the module may call {@code printf}. */
  public static native boolean modulePrints(long module);

  public static native long moduleFunction(long module, String name) throws CudaException;

  /** Gives the address and the size in bytes. */
  public static native long[] moduleGlobal(long module, String name) throws CudaException;

  public static native void moduleRequireTexture(long module, String name) throws CudaException;

  public static native void moduleRequireSurface(long module, String name) throws CudaException;

  public static native long linkerCreate(long device, int[] options) throws CudaException;

  public static native void linkerAdd(
      long linker, int kind, byte[] bytes, String name, int[] options, JitOutputs outputs)
      throws CudaException;

  public static native byte[] linkerComplete(long linker) throws CudaException;

  public static native void linkerReport(long linker, JitOutputs outputs);

  /** Gives null if neither the image nor the driver tells them. */
  public static native String @Nullable [] functionParameterTypes(long function);

  public static native int[] functionParameterSizes(long function);

  /** One letter for each parameter: {@code i}nteger, {@code f}loat or untyped {@code b}its. */
  public static native byte[] functionParameterKinds(long function);

  public static native int functionAttribute(long function, int attribute) throws CudaException;

  public static native void functionSetAttribute(long function, int attribute, int value)
      throws CudaException;

  public static native void functionSetCacheConfig(long function, int config) throws CudaException;

  public static native void functionSetSharedConfig(long function, int config) throws CudaException;

  public static native int functionBestBlockSize(long function, long shared) throws CudaException;

  /**
   * The size of a block along an axis, if the kernel declares {@code .reqntid}, and otherwise 0.
   */
  public static native int functionRequiredThreads(long function, long axis);

  public static native int functionActiveBlocks(long function, int threads, long shared)
      throws CudaException;

  /** Takes up to eight words one by one, since reading an array costs more than all the rest. */
  public static native void functionLaunchShort(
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

  public static native void functionLaunch(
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

  public static native long[] tensorMapEncode(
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
