package com.ibm.cuda.internal.device;

import com.ibm.cuda.CudaException;
import com.ibm.cuda.internal.jni.Native;
import com.ibm.cuda.internal.jni.Results;
import com.ibm.cuda.internal.support.Failures;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A native stream. Whoever queues work on it borrows it, calls the driver, and then takes the
 * work's position with {@link #advance}.
 */
public final class Stream extends Resource {
  /** {@code CU_STREAM_NON_BLOCKING}. */
  public static final int NON_BLOCKING = 1;

  /** The position of work that a capture has recorded instead of queuing it. */
  static final long CAPTURED = 0;

  public final long handle;

  /** The driver's {@code CUstream}, which a wrapped stream shares with the one it came from. */
  public final long raw;

  final Progress progress = new Progress(this);

  volatile boolean hasFollowers;
  volatile boolean hasHadCallback;

  /** Whether it is another library's, which may destroy it whenever none of our calls has it. */
  final boolean isForeign;

  private Stream(Context context, long handle, boolean isWrapped) {
    super(context);
    this.handle = handle;
    this.raw = Native.streamHandle(handle);
    this.isForeign = isWrapped && !isLegacy();
    if (!isForeign) {
      context.streams.add(this);
    }
  }

  static Stream legacy(Context context) {
    return new Stream(context, Native.streamLegacy(context.device.handle), /* isWrapped= */ false);
  }

  public static Stream create(Context context, int flags, int priority) throws CudaException {
    return new Stream(
        context,
        context.room.create(() -> Native.streamCreate(context.device.handle, flags, priority)),
        /* isWrapped= */ false);
  }

  public static Stream foreign(Context context, long raw) throws CudaException {
    Stream stream =
        new Stream(
            context, Native.streamForeign(context.device.handle, raw), /* isWrapped= */ true);
    stream.expose();
    return stream;
  }

  /** Borrows a stream for work on a device, or for null that device's default stream. */
  public static Borrowed<Stream> borrow(@Nullable Owner<Stream> owner, Context context)
      throws CudaException {
    if (owner != null && owner.resource.context != context) {
      owner.requireOpen();
      throw Failures.of(
          Results.INVALID_HANDLE,
          "The stream is on %s, but the work is for %s (CUDA_ERROR_INVALID_HANDLE)."
              .formatted(owner.resource.context, context));
    }
    return (owner == null ? context.defaultStream : owner).borrow();
  }

  @Override
  protected void onBorrow() {
    context.lulls.awaitEnd();
  }

  /** The capture that is recording this stream's work, if one of ours is. */
  public @Nullable Capture capture() {
    return context.captures.of(raw);
  }

  /** Refuses what the driver would answer by breaking the capture. */
  public void refuseInCapture(String operation) {
    if (capture() != null) {
      throw new IllegalStateException(operation + " can't be part of a graph capture");
    }
  }

  /** Gives the position of the work that the caller has just queued. */
  public long advance() {
    if (capture() != null) {
      return CAPTURED;
    }
    long position = progress.advance();
    if (isForeign) {
      progress.recordNow();
    }
    return position;
  }

  /** Queues work, which the resources then outlive. The caller has borrowed them all. */
  public void enqueue(DriverCall work, Resource... used) throws CudaException {
    for (Resource resource : used) {
      resource.willRunOn(this);
    }
    try {
      work.run();
    } finally {
      // Also after a failure, since the work may be several calls, or only the last step failed.
      long position = advance();
      for (Resource resource : used) {
        resource.ranOn(this, position);
      }
    }
  }

  /** The same for a stream-ordered free. */
  public long advancePastFree() {
    long position = advance();
    progress.noteFree();
    return position;
  }

  /** The position of the last work that we have queued. */
  public long position() {
    return progress.queued();
  }

  /** Marks the end of the work so far, for other streams to follow. */
  public Mark mark() throws CudaException {
    // A follower skips a mark that a poll has found reached, so the checks must see that poll.
    return context.checks.areOn || isForeign ? progress.markTailAwaited(true) : markToFree();
  }

  /** Marks the end of the work so far, for a release to wait for. */
  public Mark markToFree() {
    return progress.mark(progress.tail(isExposed() && !isForeign));
  }

  /** Notes that other streams will follow this one's work, even once it is closed. */
  public void expectFollowers() {
    hasFollowers = true;
  }

  /**
   * Queues work that no user has asked for here, unless the stream is closed or a capture might
   * take the work in.
   */
  public void tryEnqueueUnasked(DriverCall work) throws CudaException {
    if (!isClosed() && tryRetain()) {
      try {
        context.captures.tryBetween(
            () -> {
              if (!(isExposed() && Native.streamIsCapturing(handle))) {
                work.run();
              }
            });
      } finally {
        release();
      }
    }
  }

  /** The same for a user, who will learn of the work's end through the mark. */
  public Mark markForUser() throws CudaException {
    refuseInCapture("A callback or completion");
    Callbacks.refuseOnDriverThread("Asking for a completion");
    return progress.markTailAwaited(isExposed() || isLegacy() || context.checks.areOn);
  }

  /** Delays later work until a mark, which may be on another device, is reached. */
  public void follow(Mark mark) throws CudaException {
    if (mark.progress != progress && !mark.isKnownReached()) {
      mark.progress.delay(this, mark.position);
      var unused = advance();
    }
  }

  /** Whether earlier polls have found all work done. This makes no call. */
  public boolean isKnownIdle() {
    return !isExposed() && progress.isKnownToHaveReached(progress.queued());
  }

  /** Waits for the work so far, for a user. */
  public void synchronize() throws CudaException {
    synchronize(context.mayPrint() || (isLegacy() ? context.isShared() : isExposed()));
  }

  /**
   * Waits for the work so far.
   *
   * @param isThorough whether to end with the driver's own wait, which prints kernels' output, and
   *     costs busy threads a seventh of their throughput
   */
  public void synchronize(boolean isThorough) throws CudaException {
    refuseInCapture("Waiting for a stream");
    long position = progress.queued();
    long since = System.nanoTime();
    if (!isIdleSoon(position, since)) {
      Mark mark = markForUser();
      Waits.await(progress, mark.position, since);
      if (!Native.streamIsDone(handle)) {
        // Other threads have queued more since, which is not ours to wait for.
        context.checks.throwFindings();
        return;
      }
    }
    if (isThorough) {
      Native.streamSynchronize(handle);
    }
    progress.reached(position);
    context.checks.throwFindings();
  }

  /** Polls the stream itself, which needs no event, until another thread adds to its work. */
  private boolean isIdleSoon(long position, long since) throws CudaException {
    while (!Native.streamIsDone(handle)) {
      long waited = System.nanoTime() - since;
      if (progress.queued() != position || waited > Waits.POLL_NANOS) {
        return false;
      }
      Waits.pause(waited);
    }
    return true;
  }

  /** The default stream's work includes that of every blocking stream, whoever queued it. */
  public boolean isLegacy() {
    return raw == 0;
  }

  boolean mayBeCapturedByOthers() {
    return isExposed() || isLegacy();
  }

  @Override
  protected void beginRelease(List<Mark> work) {
    progress.beforeDestruction();
    addUnlessReached(work, new Mark(progress, progress.queued()));
    Driver driver = context.device.driver;
    if (driver.isEmulator && !isForeign && !work.isEmpty()) {
      // A test that counts what is live must not take it for a leak.
      var unused = Native.driverControl(driver.handle, "retired", Long.toString(raw));
    }
  }

  /** Not sooner, since the native library destroys a stream only when it is idle. */
  @Override
  protected void free() throws CudaException {
    progress.discard();
    context.streams.remove(this);
    Native.close(handle);
  }

  @Override
  protected String kind() {
    return "CudaStream";
  }
}
