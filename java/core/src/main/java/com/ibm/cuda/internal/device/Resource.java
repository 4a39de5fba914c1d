package com.ibm.cuda.internal.device;

import com.ibm.cuda.CudaException;
import com.ibm.cuda.internal.jni.Native;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A native object, and the one mechanism that decides when it is freed.
 *
 * <p>It is <em>open</em> until its owner closes it. Every call borrows it while it runs, and so
 * does every dependent, such as a graph. It has <em>ended</em> once it is closed and nobody borrows
 * it, and is freed when the work that was queued with it is done.
 */
public abstract class Resource {
  private static final long CLOSED = 1;
  private static final long ENDED = 2;
  private static final long BORROWER = 4;

  private static final VarHandle STATE;

  static {
    try {
      STATE = MethodHandles.lookup().findVarHandle(Resource.class, "state", long.class);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Resource has no state", e);
    }
  }

  /** What {@link #close} waits for. */
  protected enum CloseWait {
    NOTHING,
    OWN_WORK,
    ALL_WORK
  }

  public final Context context;

  /** The flags, plus {@link #BORROWER} for each borrower. */
  private volatile long state;

  private final Uses uses = new Uses();

  /**
   * Whether the raw address or handle was given out, so that it may have uses that we don't see.
   */
  private volatile boolean isExposed;

  /** The last change that a call without {@code Async} left queued. */
  private volatile @Nullable Mark pendingChange;

  protected Resource(Context context) {
    this.context = context;
  }

  /** The name that users know it by. */
  protected abstract String kind();

  /** Frees the native object. Runs once, off driver threads, and must not wait for the device. */
  protected abstract void free() throws CudaException;

  /** Runs when the resource ends, on any thread, and makes no driver call. */
  protected void onEnd() {}

  protected void onBorrow() {}

  /** Adds the work that must be done before {@link #free}. Runs once, off driver threads. */
  protected void beginRelease(List<Mark> work) throws CudaException {
    uses.markAll(work);
  }

  protected CloseWait closeWait() {
    return CloseWait.NOTHING;
  }

  /** Whether an allocation that has failed may succeed once this is freed. */
  protected boolean holdsDeviceMemory() {
    return false;
  }

  /** Makes a stream wait for whatever must come before its use of this resource. */
  protected void order(Stream stream, Uses.Use use) throws CudaException {}

  /** Whether kernels on {@code other}, a different device, can reach this object. */
  public boolean isVisibleTo(Device other) {
    return other.peers.contains(context.device);
  }

  /** Notes that a kernel was given the address, and so may have stored it. */
  public void notePassedToKernel() {}

  protected final Uses uses() {
    return uses;
  }

  /** Starts a borrow, unless the object is closed. */
  public final void retain() {
    if (!tryBorrow(CLOSED)) {
      throw closed();
    }
  }

  /** Starts a borrow if the object has not ended, closed or not. */
  public final boolean tryRetain() {
    return tryBorrow(ENDED);
  }

  private boolean tryBorrow(long barred) {
    if (((long) STATE.getAndAdd(this, BORROWER) & barred) == 0) {
      return true;
    }
    release();
    return false;
  }

  /**
   * Ends a borrow. A failure to free is logged, since the borrower was busy with something else.
   */
  public final void release() {
    if ((long) STATE.getAndAdd(this, -BORROWER) == (BORROWER | CLOSED) && claimEnd()) {
      DriverCall.logged(this::end);
    }
  }

  /** Refuses new borrowers, and frees the object once it can be. Only the first call counts. */
  public final void close() throws CudaException {
    if (tryClose()) {
      try {
        awaitWorkOfCloser();
      } finally {
        end();
      }
    }
  }

  /** The same for an object that no user is closing: it neither waits nor throws. */
  public final void abandon() {
    if (tryClose()) {
      DriverCall.logged(this::end);
    }
  }

  private boolean tryClose() {
    return (long) STATE.getAndBitwiseOr(this, CLOSED) == 0 && claimEnd();
  }

  /** Fails if a borrow has begun meanwhile; the end of that borrow then tries again. */
  private boolean claimEnd() {
    return STATE.compareAndSet(this, CLOSED, CLOSED | ENDED);
  }

  private void awaitWorkOfCloser() {
    CloseWait wait = closeWait();
    if (wait == CloseWait.NOTHING || Native.threadIsInCallback()) {
      return;
    }
    List<Mark> work = new ArrayList<>();
    uses.markAll(work);
    long taskCount = context.checks.taskCount();
    if (wait == CloseWait.ALL_WORK) {
      context.streams.markAll(work);
    }
    work.forEach(Mark::awaitEnd);
    uses.noteAwaited(context.checks);
    if (wait == CloseWait.ALL_WORK) {
      context.checks.noteAllAwaited(taskCount);
    }
  }

  private void end() throws CudaException {
    onEnd();
    context.releases.start(this);
  }

  /** Frees the object, once {@link Releases} has seen its work end. */
  final void finish() throws CudaException {
    try {
      free();
    } finally {
      unexpose();
    }
  }

  public final boolean isClosed() {
    return (state & CLOSED) != 0;
  }

  final boolean isBorrowed() {
    return state >= BORROWER;
  }

  public final boolean isExposed() {
    return isExposed;
  }

  /** Notes that another library knows the object. The caller has borrowed it. */
  public final synchronized void expose() {
    if (!isExposed) {
      isExposed = true;
      context.shared.incrementAndGet();
    }
  }

  /** Notes that what another library knew of the object is no longer valid. */
  public final void unexpose() {
    if (isExposed) {
      synchronized (this) {
        context.shared.addAndGet(isExposed ? -1 : 0);
        isExposed = false;
      }
    }
  }

  /** Comes before work that uses this object is queued. The caller has borrowed both. */
  public final void willRunOn(Stream stream) throws CudaException {
    Capture capture = stream.capture();
    if (capture != null && capture.hold(this)) {
      return;
    }
    Uses.Use use = uses.on(stream);
    Mark change = pendingChange;
    if (change != null) {
      use.follow(change);
    }
    order(stream, use);
  }

  /** Comes after that work is queued, with its position. It allocates nothing. */
  public final void ranOn(Stream stream, long position) {
    if (position != Stream.CAPTURED) {
      uses.on(stream).extendTo(position);
    }
  }

  /** Has later work with this object, on any stream, come after a mark. */
  public final void changesUntil(Mark mark) {
    pendingChange = mark;
  }

  public static void addUnlessReached(List<Mark> work, Mark mark) {
    if (!mark.isKnownReached()) {
      work.add(mark);
    }
  }

  /** The exception for a use after {@link #close}. */
  public IllegalStateException closed() {
    return new IllegalStateException("The " + this + " is closed");
  }

  @Override
  public String toString() {
    return kind() + " on " + context;
  }
}
