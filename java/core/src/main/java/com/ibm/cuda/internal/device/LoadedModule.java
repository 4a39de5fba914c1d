package com.ibm.cuda.internal.device;

import com.ibm.cuda.CudaException;
import com.ibm.cuda.internal.jni.JitOutputs;
import com.ibm.cuda.internal.jni.Native;
import com.ibm.cuda.internal.support.StackRoom;

/** A module, with its kernels and variables. The driver unloads one by waiting for the device. */
public final class LoadedModule extends NativeObject {
  private LoadedModule(Context context, long handle) {
    super(context, handle, "CudaModule");
  }

  public static LoadedModule load(Context context, byte[] image, int[] options, JitOutputs outputs)
      throws CudaException {
    StackRoom.requireToOpen();
    long handle =
        context.room.create(
            () -> Native.moduleLoad(context.device.handle, image, options, outputs));
    // The load has just waited for the device, so closed modules can't pile up on a busy one.
    // Under compute-sanitizer, though, an unload breaks any capture that is running.
    context.captures.tryBetween(context.lulls::runAll);
    if (Native.modulePrints(handle)) {
      context.expectPrinting();
    }
    return new LoadedModule(context, handle);
  }

  @Override
  protected CloseWait closeWait() {
    return CloseWait.OWN_WORK;
  }

  @Override
  protected boolean holdsDeviceMemory() {
    return true;
  }

  @Override
  protected void free() throws CudaException {
    context.lulls.runOrDefer(() -> Native.close(handle));
  }
}
