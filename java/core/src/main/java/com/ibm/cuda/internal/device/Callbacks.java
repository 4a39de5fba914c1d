package com.ibm.cuda.internal.device;

import com.ibm.cuda.CudaException;
import com.ibm.cuda.internal.jni.Native;
import com.ibm.cuda.internal.jni.Results;
import com.ibm.cuda.internal.jni.Upcall;
import com.ibm.cuda.internal.support.Failures;
import com.ibm.cuda.internal.support.Threads;
import org.jspecify.annotations.Nullable;

/** Java code that the driver runs on a thread of its own, where CUDA may not be called. */
public final class Callbacks {
  private Callbacks() {}

  /** For calls that could block before they reach the native library, which refuses the rest. */
  public static void refuseOnDriverThread(String operation) throws CudaException {
    if (Native.threadIsInCallback()) {
      throw Failures.of(
          Results.NOT_PERMITTED, operation + " is not permitted in a stream callback.");
    }
  }

  /** Queues a user's callback, with the context class loader of the thread that adds it. */
  public static void add(Stream stream, Runnable callback) throws CudaException {
    stream.refuseInCapture("A callback or completion");
    if (stream.isForeign && !stream.hasHadCallback && !Native.threadIsInCallback()) {
      // The native library makes a stream of its own to run this one's callbacks on.
      stream.context.room.prepare();
    }
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    Upcall upcall = new Upcall(() -> run(callback, loader));
    stream.enqueue(() -> Native.streamAddCallback(stream.handle, upcall));
    stream.hasHadCallback = true;
  }

  private static void run(Runnable callback, @Nullable ClassLoader loader) {
    try {
      Thread.currentThread().setContextClassLoader(loader);
      callback.run();
    } catch (Throwable e) {
      Threads.report("A stream callback threw an exception", e);
    }
  }
}
