package com.ibm.cuda.internal.device;

import com.ibm.cuda.CudaException;
import com.ibm.cuda.internal.jni.Native;
import com.ibm.cuda.internal.jni.Results;
import com.ibm.cuda.internal.support.Failures;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * How far a stream's work has got.
 *
 * <p>Each operation takes the next position after the driver has queued it. So once a stream is
 * found idle, or an event is reached, every position that was taken before the query or the record
 * is done. Events are recorded only when somebody needs to know, and outlive the stream.
 */
final class Progress implements Timeline {
  /** {@code CU_EVENT_DISABLE_TIMING}. */
  static final int UNTIMED = 2;

  /**
   * The driver grows its stock of events by waiting for the device. Past this many, a position gets
   * its event when an earlier one is done, and may then stand for later work too.
   */
  private static final int MOST_EVENTS = 64;

  private static final class Marker {
    long position;
    long event;

    /** Whether a mark may rely on it, so that it must stay where it is. */
    boolean isNeeded;

    /** Whether a user waits for it, who is owed a synchronising call: those print and report. */
    boolean isAwaited;

    Marker(long position) {
      this.position = position;
    }
  }

  final Stream stream;
  private final AtomicLong queued = new AtomicLong();
  private final Deque<Marker> markers = new ArrayDeque<>();
  private volatile long done;

  /** The position of the last stream-ordered free, and how far a synchronising call has seen. */
  private volatile long lastFree;

  private long seenByDriver;

  /** Whether the lock is held. A record can block on a full queue, and a poll must not. */
  private volatile boolean isLocked;

  private volatile boolean isStreamGone;

  /** Whether the lock's holder is in a user's call on the stream, which shows that it exists. */
  private boolean isVouchedFor;

  private @Nullable CudaException lastFailure;

  Progress(Stream stream) {
    this.stream = stream;
  }

  long advance() {
    return queued.incrementAndGet();
  }

  /**
   * Records the end of the work so far on another library's stream. Its owner may destroy it as
   * soon as the user's call returns, and the driver crashes on a stale handle, so there is no later
   * chance.
   */
  void recordNow() {
    try {
      runVouched(
          () -> {
            long position = queued();
            Marker last = markers.peekLast();
            if (last == null || last.isNeeded) {
              var unused = record();
            } else if (mayTouch()) {
              Native.eventRecord(last.event, stream.handle);
              last.position = position;
            }
          });
    } catch (CudaException leftToTheNextCall) {
      // That, or the wrapper's close, records one for this position too.
    }
  }

  long queued() {
    return queued.get();
  }

  boolean isKnownToHaveReached(long position) {
    return position <= done;
  }

  /** Notes that the caller has found the stream idle, after it read this position. */
  synchronized void reached(long position) throws CudaException {
    while (!markers.isEmpty() && markers.getFirst().position <= position) {
      pass();
    }
    done = Math.max(done, position);
  }

  /**
   * Marks a position, so that work queued from now on doesn't delay it. A failure leaves that to a
   * poll.
   */
  Mark mark(long position) {
    if (position > done) {
      try {
        runLocked(
            () -> {
              if (!confirmIdle()) {
                var unused = cover(position, false);
              }
            });
      } catch (CudaException leftToPolls) {
        // They meet it again, or else the record is only late.
      }
    }
    return new Mark(this, position);
  }

  /**
   * The same for the {@link #tail}, which a user waits for. Without the lock, another thread's poll
   * could find that position done before it has its event, and the user would never get the
   * synchronising call.
   */
  synchronized Mark markTailAwaited(boolean mayHaveUnseenWork) throws CudaException {
    long position = tail(mayHaveUnseenWork);
    if (position > done) {
      runVouched(
          () -> {
            Marker marker = cover(position, stream.isForeign || stream.context.checks.areOn);
            if (marker != null) {
              marker.isAwaited = true;
            }
          });
    }
    return new Mark(this, position);
  }

  /** The position after all work so far, including what was queued without our knowledge. */
  synchronized long tail(boolean mayHaveUnseenWork) {
    return mayHaveUnseenWork && !isStreamGone && stream.capture() == null ? advance() : queued();
  }

  /** Delays the later work of {@code other} until a position here is done. */
  void delay(Stream other, long position) throws CudaException {
    runLocked(
        () -> {
          Marker marker = position <= done ? null : cover(position, true);
          if (marker != null) {
            Native.streamWaitFor(other.handle, marker.event);
          } else if (position > done) {
            throwIfLost();
            throw new IllegalStateException(
                "Work can't be ordered after a stream that is in a graph capture");
          }
        });
  }

  /** Whether all work so far is over. This records nothing. */
  boolean isIdle(boolean mayHaveUnseenWork) {
    if (!mayHaveUnseenWork && queued() <= done) {
      return true;
    }
    try {
      return !isLocked
          && locked(
              () ->
                  mayTouch()
                      ? confirmIdle()
                      : (isStreamGone || stream.isForeign) && poll(queued()));
    } catch (CudaException e) {
      return e.isFatal();
    }
  }

  @Override
  public boolean hasReached(long position) throws CudaException {
    return position <= done || (!isLocked && locked(() -> poll(position)));
  }

  /** False only while a capture keeps a position from getting its event. */
  boolean canReach(long position) {
    try {
      return locked(
          () -> position <= done || covering(position) != null || isStreamGone || mayTouch());
    } catch (CudaException e) {
      return false;
    }
  }

  void noteFree() {
    lastFree = queued();
  }

  /**
   * Lets a pool give up what this stream has freed, if the stream is idle. The driver counts a free
   * only once it has been waited for, and a query is not enough. Waiting for the stream itself
   * could take in a kernel that another thread has just queued, so this waits for a reached event.
   */
  void showFrees() throws CudaException {
    runLocked(
        () -> {
          if (lastFree > seenByDriver && confirmIdle()) {
            Marker marker = cover(queued(), true);
            long since = System.nanoTime();
            while (marker != null
                && !markers.isEmpty()
                && System.nanoTime() - since < Waits.POLL_NANOS) {
              if (isDone(markers.getFirst())) {
                pass();
              }
            }
          }
        });
  }

  /** Runs what puts the stream into a capture, where it can be neither queried nor marked. */
  void beforeCapture(DriverCall join) throws CudaException {
    runVouched(
        () -> {
          coverAll();
          join.run();
        });
  }

  /** Leaves an event in place of a closed stream, which may be destroyed once that is reached. */
  void beforeDestruction() {
    try {
      runVouched(
          () -> {
            try {
              coverAll();
              showFrees();
            } catch (CudaException noEvent) {
              Native.streamSynchronize(stream.handle);
              reached(queued());
            } finally {
              isStreamGone = true;
            }
          });
    } catch (CudaException keptForPolls) {
      // Closing after a fault doesn't throw.
    }
  }

  /** Destroys the events that a failure has left. */
  synchronized void discard() {
    while (!markers.isEmpty()) {
      long event = markers.removeFirst().event;
      DriverCall.logged(() -> Native.close(event));
    }
  }

  private synchronized void runVouched(DriverCall step) throws CudaException {
    isVouchedFor = true;
    try {
      runLocked(step);
    } finally {
      isVouchedFor = false;
    }
  }

  private void runLocked(DriverCall step) throws CudaException {
    var unused =
        locked(
            () -> {
              step.run();
              return true;
            });
  }

  private synchronized boolean locked(DriverQuery<Boolean> step) throws CudaException {
    boolean wasLocked = isLocked;
    isLocked = true;
    try {
      return step.get();
    } catch (CudaException e) {
      lastFailure = e;
      throw e;
    } finally {
      isLocked = wasLocked;
    }
  }

  private void coverAll() throws CudaException {
    long tail = tail(stream.isExposed());
    if (tail > done && !confirmIdle()) {
      var unused = cover(tail, true);
    }
  }

  private boolean poll(long position) throws CudaException {
    while (position > done && !markers.isEmpty() && isDone(markers.getFirst())) {
      pass();
    }
    if (position > done && covering(position) == null) {
      if (markers.isEmpty()) {
        throwIfLost();
      }
      if (!confirmIdle()) {
        var unused = cover(position, false);
      }
    }
    return position <= done;
  }

  private void throwIfLost() throws CudaException {
    if (isStreamGone) {
      throw lastFailure != null
          ? lastFailure
          : Failures.of(
              Results.INVALID_HANDLE,
              "A stream was closed during another library's capture of it"
                  + " (CUDA_ERROR_INVALID_HANDLE).");
    }
  }

  private void pass() throws CudaException {
    Marker marker = markers.removeFirst();
    if (stream.isForeign && markers.isEmpty()) {
      stream.context.streams.remove(stream);
    }
    try {
      if (marker.isAwaited || lastFree > seenByDriver) {
        show(marker);
      }
    } finally {
      // A waiter reads this with no lock, and must not go on before its synchronising call.
      done = Math.max(done, marker.position);
      Native.close(marker.event);
    }
  }

  /** Makes a synchronising call on an event that has been reached. */
  private void show(Marker marker) throws CudaException {
    stream.context.checks.setBookkeeping(!marker.isAwaited && !stream.hasFollowers);
    try {
      Native.eventSynchronize(marker.event);
      seenByDriver = Math.max(seenByDriver, marker.position);
    } finally {
      stream.context.checks.setBookkeeping(false);
    }
  }

  private boolean isDone(Marker marker) throws CudaException {
    stream.context.checks.setBookkeeping(!stream.hasFollowers);
    try {
      return Native.eventIsDone(marker.event);
    } finally {
      stream.context.checks.setBookkeeping(false);
    }
  }

  private boolean confirmIdle() throws CudaException {
    long position = queued();
    stream.context.checks.setBookkeeping(!stream.hasFollowers);
    try {
      if (!mayTouch() || !Native.streamIsDone(stream.handle)) {
        return false;
      }
    } finally {
      stream.context.checks.setBookkeeping(false);
    }
    reached(position);
    return true;
  }

  /** A query or a record would break a capture, or become part of it. */
  private boolean mayTouch() throws CudaException {
    return !isStreamGone
        && (isVouchedFor || !stream.isForeign)
        && stream.capture() == null
        && !(stream.mayBeCapturedByOthers() && Native.streamIsCapturing(stream.handle));
  }

  private @Nullable Marker covering(long position) {
    if (!markers.isEmpty() && markers.getLast().position >= position) {
      for (Marker marker : markers) {
        if (marker.position >= position) {
          marker.isNeeded = true;
          return marker;
        }
      }
    }
    return null;
  }

  /** Gives the earliest event at or after a position, recording one if that is possible. */
  private @Nullable Marker cover(long position, boolean isNeededNow) throws CudaException {
    Marker marker = covering(position);
    if (marker == null && (isNeededNow || hasRoom()) && record()) {
      marker = markers.getLast();
      marker.isNeeded = true;
    }
    return marker;
  }

  private boolean hasRoom() throws CudaException {
    while (markers.size() >= MOST_EVENTS && isDone(markers.getFirst())) {
      pass();
    }
    return markers.size() < MOST_EVENTS;
  }

  /** Adds an event after the work so far, if the stream may be touched. */
  private boolean record() throws CudaException {
    if (!mayTouch()) {
      return false;
    }
    var unused = hasRoom();
    Marker marker = new Marker(queued());
    marker.event = Native.eventCreate(stream.context.device.handle, UNTIMED);
    try {
      Native.eventRecord(marker.event, stream.handle);
      markers.addLast(marker);
    } catch (CudaException | RuntimeException | Error e) {
      Native.close(marker.event);
      throw e;
    }
    if (stream.isForeign) {
      stream.context.streams.add(stream);
    }
    return true;
  }
}
