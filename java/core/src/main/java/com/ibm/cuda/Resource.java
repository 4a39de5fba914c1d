package com.ibm.cuda;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * A native object, and the one mechanism that decides when it is freed.
 *
 * <p>Every call that needs the object holds a <em>use</em> of it, from {@link #acquire} to {@link
 * #close}, and so does every child that depends on it. The owner {@link #retire}s it, which refuses
 * new calls. It is freed when it is retired and the last use has ended, on whichever thread sees
 * that first.
 */
abstract class Resource implements AutoCloseable {
  private static final long RETIRED = 1;
  private static final long DISPOSED = 2;
  private static final long USE = 4;
  private static final VarHandle STATE;

  static {
    try {
      STATE = MethodHandles.lookup().findVarHandle(Resource.class, "state", long.class);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Resource has no state", e);
    }
  }

  final Gpu gpu;

  /**
   * Whether the raw address or handle was given out, so that it may have uses that we don't see.
   */
  volatile boolean isExposed;

  /** The flags, plus {@link #USE} for each use. */
  @SuppressWarnings("unused") // Changed only through STATE.
  private volatile long state;

  Resource(Gpu gpu) {
    this.gpu = gpu;
  }

  /** Frees the native object. Runs once, off driver threads and outside graph captures. */
  abstract void dispose() throws CudaException;

  /** Called before work that uses this object is queued, unless that work is being captured. */
  void willRunOn(Queue queue) throws CudaException {}

  /** Whether kernels on {@code other}, a different device, can reach this object. */
  boolean isVisibleTo(Gpu other) {
    return other.peers.contains(gpu);
  }

  /** Starts a use, unless the object is retired. */
  final void acquire() {
    if (!tryUse(RETIRED)) {
      throw closed();
    }
  }

  /** Starts a use if the object still exists, retired or not. */
  final boolean tryRetain() {
    return tryUse(DISPOSED);
  }

  private boolean tryUse(long barred) {
    if (((long) STATE.getAndAdd(this, USE) & barred) == 0) {
      return true;
    }
    close();
    return false;
  }

  /** Ends a use. */
  @Override
  public final void close() {
    if ((long) STATE.getAndAdd(this, -USE) == (USE | RETIRED) && claimDisposal()) {
      Releases.runLogged(gpu, this::dispose);
    }
  }

  /** Refuses new uses, and frees the object now if it has none. Only the first call counts. */
  final void retire() throws CudaException {
    if ((long) STATE.getAndBitwiseOr(this, RETIRED) == 0 && claimDisposal()) {
      Releases.run(gpu, this::dispose);
    }
  }

  final boolean isRetired() {
    return ((long) STATE.getVolatile(this) & RETIRED) != 0;
  }

  /** Whether the last use has ended, though {@link #dispose} may still be waiting its turn. */
  final boolean isDisposed() {
    return ((long) STATE.getVolatile(this) & DISPOSED) != 0;
  }

  /** Fails if a use has begun meanwhile; the end of that use then tries again. */
  private boolean claimDisposal() {
    return STATE.compareAndSet(this, RETIRED, RETIRED | DISPOSED);
  }

  /** Notes that work which uses this object is about to be queued. The caller holds a use. */
  final void usedOn(Queue queue) throws CudaException {
    Capture capture = queue.capture();
    if (capture == null || !capture.hold(this)) {
      willRunOn(queue);
    }
  }

  /** Has no message, as OpenJ9's has none. */
  static IllegalStateException closed() {
    return new IllegalStateException();
  }
}
