package com.ibm.cuda;

import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A large copy, cut into pieces that several threads move through pinned memory.
 *
 * <p>One core copies memory several times slower than the bus moves it. So the caller and its
 * helpers each take a {@link Lane}, and claim pieces until none is left. The caller can do the
 * whole copy alone: a helper that starts late, or finds no lane, is not waited for.
 */
final class StagedCopy {
  /** More threads than this only get in each other's way. */
  private static final int MOST_THREADS = 16;

  private static final int THREADS =
      Math.min(
          Lanes.LIMIT,
          Settings.positive(
              "cudajvm.staging.threads",
              Math.min(MOST_THREADS, Runtime.getRuntime().availableProcessors())));
  private static final Executor HELPERS =
      Threads.parallel("cudajvm-staging", Math.max(1, THREADS - 1));

  /** Less than this is copied sooner than a helper wakes up. */
  private static final long BYTES_PER_THREAD = 256 << 10;

  /**
   * With fewer threads the CPU is what limits a copy, and writing past its caches costs it more.
   */
  private static final int UNCACHED_THREADS = 4;

  /** A piece up to this size would still be in the core's own cache when the GPU reads it. */
  private static final int CACHED_PIECE = 1 << 20;

  private static final boolean IS_X86 = System.getProperty("os.arch", "").matches("amd64|x86_64");

  /** These fill the bus while the data is in the caches. More pay only for data that is not. */
  private static final int FEW_THREADS = 12;

  private static final long BYTES_PER_FURTHER_THREAD = 16 << 20;

  /** Below this, queuing a piece costs more than overlapping it saves. */
  private static final int SMALLEST_PIECE = 256 << 10;

  private static final int PIECES_PER_THREAD = 2;
  private static final int PAGE = 4096;
  private static final long SPIN_NANOS = 200_000;

  /** Added to {@link #helping} when the caller has finished, which turns later helpers away. */
  private static final int ENDED = Integer.MIN_VALUE;

  private final Gpu gpu;
  private final long address;
  private final HostData data;
  private final boolean isUpload;
  private final long bytes;
  private final int threads;
  private final int pieceBytes;
  private final Thread caller = Thread.currentThread();
  private final AtomicLong claimed = new AtomicLong();
  private final AtomicInteger helping = new AtomicInteger();
  private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

  StagedCopy(Gpu gpu, long address, HostData data, boolean isUpload) {
    this.gpu = gpu;
    this.address = address;
    this.data = data;
    this.isUpload = isUpload;
    this.bytes = data.bytes();
    long wanted =
        Math.max(Math.min(FEW_THREADS, bytes / BYTES_PER_THREAD), bytes / BYTES_PER_FURTHER_THREAD);
    this.threads = (int) Math.max(1, Math.min(THREADS, wanted));
    long share = Math.max(SMALLEST_PIECE, bytes / ((long) threads * PIECES_PER_THREAD));
    this.pieceBytes = (int) Math.min(Lanes.CHUNK_BYTES, share / PAGE * PAGE);
  }

  void run() throws CudaException {
    Lane lane = Lanes.take(gpu);
    try {
      for (int helper = 1; helper < threads; helper++) {
        HELPERS.execute(this::help);
      }
    } finally {
      work(lane, false);
      awaitHelpers();
    }
    Throwable thrown = failure.get();
    if (thrown instanceof CudaException e) {
      throw e;
    } else if (thrown instanceof RuntimeException e) {
      throw e;
    } else if (thrown instanceof Error e) {
      throw e;
    }
  }

  private void help() {
    try {
      if (helping.getAndIncrement() >= 0 && claimed.get() < bytes && mayTouchData()) {
        Lane lane = Lanes.tryTake(gpu);
        if (lane != null) {
          work(lane, true);
        }
      }
    } catch (CudaException | RuntimeException | Error e) {
      fail(e);
    } finally {
      if (helping.decrementAndGet() == ENDED) {
        LockSupport.unpark(caller);
      }
    }
  }

  private boolean mayTouchData() {
    try {
      data.checkAccess();
      return true;
    } catch (RuntimeException confinedOrClosed) {
      // If the caller may not either, it finds that out itself.
      return false;
    }
  }

  private void work(Lane lane, boolean isHelper) {
    try {
      if (isUpload) {
        upload(lane, isHelper);
      } else {
        download(lane, isHelper);
      }
    } catch (CudaException | RuntimeException | Error e) {
      fail(e);
    } finally {
      Lanes.give(lane);
    }
  }

  private void upload(Lane lane, boolean isHelper) throws CudaException {
    int chunk = 0;
    for (long offset = claim(isHelper); offset < bytes; offset = claim(isHelper)) {
      if (IS_X86 && threads >= UNCACHED_THREADS && pieceBytes <= CACHED_PIECE) {
        lane.fillUncached(chunk, data, offset, length(offset));
      } else {
        lane.fill(chunk, data, offset, length(offset));
      }
      lane.await();
      lane.start(true, chunk, length(offset), address + offset);
      chunk ^= 1;
    }
    lane.await();
  }

  private void download(Lane lane, boolean isHelper) throws CudaException {
    int chunk = 0;
    long offset = startDownload(lane, chunk, isHelper);
    while (offset < bytes) {
      lane.await();
      long next = startDownload(lane, chunk ^ 1, isHelper);
      lane.drain(chunk, data, offset, length(offset));
      offset = next;
      chunk ^= 1;
    }
  }

  private long startDownload(Lane lane, int chunk, boolean isHelper) throws CudaException {
    long offset = claim(isHelper);
    if (offset < bytes) {
      lane.start(false, chunk, length(offset), address + offset);
    }
    return offset;
  }

  /** Gives the offset of the next piece, or the end. A helper yields to a copy that has no lane. */
  private long claim(boolean isHelper) {
    return isHelper && Lanes.isWanted() ? bytes : claimed.getAndAdd(pieceBytes);
  }

  private int length(long offset) {
    return (int) Math.min(pieceBytes, bytes - offset);
  }

  private void fail(Throwable thrown) {
    failure.compareAndSet(null, thrown);
    claimed.set(bytes);
  }

  /** Can't be interrupted, since the helpers are still using the caller's data. */
  private void awaitHelpers() {
    if (helping.addAndGet(ENDED) == ENDED) {
      return;
    }
    // The helpers are on their last pieces, which usually end sooner than a parked thread wakes.
    long spinEnd = System.nanoTime() + SPIN_NANOS;
    boolean interrupted = false;
    while (helping.get() != ENDED) {
      if (System.nanoTime() - spinEnd < 0) {
        Thread.onSpinWait();
      } else {
        LockSupport.park(this);
        interrupted |= Thread.interrupted();
      }
    }
    if (interrupted) {
      caller.interrupt();
    }
  }
}
