package com.ibm.cuda.internal.memory;

import com.ibm.cuda.CudaException;
import com.ibm.cuda.internal.device.Context;
import com.ibm.cuda.internal.device.Mark;
import com.ibm.cuda.internal.jni.Native;
import com.ibm.cuda.internal.jni.Results;
import com.ibm.cuda.internal.support.Failures;
import com.ibm.cuda.internal.support.StackRoom;
import com.ibm.cuda.internal.support.Trace;
import java.util.List;

/** An ordinary allocation on a device. */
public final class DeviceMemory extends Memory {
  private final long handle;

  private DeviceMemory(Context context, long handle, long bytes) {
    super(context, Native.memoryAddress(handle), bytes);
    this.handle = handle;
  }

  public static DeviceMemory allocate(Context context, long bytes) throws CudaException {
    if (bytes < 0) {
      // OpenJ9's code for this is the driver's, which reads the size as unsigned.
      throw Failures.of(
          Results.OUT_OF_MEMORY,
          "Allocating %d bytes on %s failed (CUDA_ERROR_OUT_OF_MEMORY): the size is negative. If it is a product of ints, that has overflowed: multiply longs."
              .formatted(bytes, context));
    }
    StackRoom.requireToOpen();
    Trace.Span span = Trace.allocate(context.device.ordinal, "device", bytes);
    long handle =
        context.room.allocate(bytes, () -> Native.memoryAllocate(context.device.handle, bytes));
    span.finish();
    Pool.keepWithinLimit(context);
    return new DeviceMemory(context, handle, bytes);
  }

  @Override
  protected CloseWait closeWait() {
    return isExposed() ? CloseWait.ALL_WORK : CloseWait.OWN_WORK;
  }

  @Override
  protected void beginRelease(List<Mark> work) {
    markPossibleUsers(work);
  }

  @Override
  protected boolean holdsDeviceMemory() {
    return true;
  }

  /**
   * The plain free waits for the device, and holds up all threads meanwhile. The stream-ordered one
   * does neither, but needs a stream and a device that has pools.
   */
  @Override
  protected void free() throws CudaException {
    boolean mayBePlain = context.lulls.isCallerAUser() && !context.isShared();
    if (mayBePlain && context.lulls.tryRun(this::freePlainly)) {
      return;
    }
    if (FreeingStream.of(context).tryFree(address)) {
      Native.memoryDisown(handle);
      context.room.freed(bytes);
    } else {
      context.lulls.runOrDefer(this::freePlainly);
    }
  }

  private void freePlainly() throws CudaException {
    try {
      Native.close(handle);
    } finally {
      context.room.freed(bytes);
    }
  }
}
