package com.ibm.cuda;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The bounded stock of {@link Lane}s: made on first need, shared by all copies, freed when idle.
 */
final class Lanes {
  private static final int SMALLEST_CHUNK = 64 << 10;
  private static final int LARGEST_CHUNK = 2 << 20;
  private static final int BUDGET_BYTES = Settings.positive("cudajvm.staging.bytes", 128 << 20);
  private static final long IDLE_NANOS =
      TimeUnit.MILLISECONDS.toNanos(Settings.positive("cudajvm.staging.idleMillis", 5000));

  static final int CHUNK_BYTES =
      Math.max(SMALLEST_CHUNK, Math.min(LARGEST_CHUNK, Integer.highestOneBit(BUDGET_BYTES / 2)));
  static final int LIMIT = Math.max(1, BUDGET_BYTES / (2 * CHUNK_BYTES));

  /** One for each lane that is not in use, whether or not it has been made. */
  private static final Semaphore PERMITS = new Semaphore(LIMIT, true);

  /** The most recently used first, so that the others can age. */
  private static final Deque<Lane> IDLE = new ArrayDeque<>();

  private static int made;

  private Lanes() {}

  static Lane take(Gpu gpu) throws CudaException {
    PERMITS.acquireUninterruptibly();
    return reuseOrMake(gpu);
  }

  /** Gives null if no lane is free, or if there is no memory to pin for another. */
  static @Nullable Lane tryTake(Gpu gpu) throws CudaException {
    try {
      return !isWanted() && PERMITS.tryAcquire() ? reuseOrMake(gpu) : null;
    } catch (CudaException e) {
      if (e.code == CudaError.MemoryAllocation) {
        return null;
      }
      throw e;
    }
  }

  /** For a copy that may hold its lane behind a long kernel: such copies get at most half. */
  static @Nullable Lane tryTakeSpare(Gpu gpu) throws CudaException {
    return PERMITS.availablePermits() > (LIMIT + 1) / 2 ? tryTake(gpu) : null;
  }

  /** Whether a copy is waiting for its first lane. */
  static boolean isWanted() {
    return PERMITS.hasQueuedThreads();
  }

  /** Takes a lane back. One that a failed copy left busy is freed instead of reused. */
  static void give(Lane lane) {
    try {
      lane.await();
      lane.idleSinceNanos = System.nanoTime();
      synchronized (Lanes.class) {
        IDLE.addFirst(lane);
      }
    } catch (CudaException alreadyReported) {
      synchronized (Lanes.class) {
        made--;
      }
      Releases.runLogged(lane.gpu, lane::free);
    } finally {
      PERMITS.release();
    }
  }

  static synchronized boolean holdsMemory() {
    return made > 0;
  }

  static synchronized void freeIdle() {
    while (!IDLE.isEmpty() && System.nanoTime() - IDLE.getLast().idleSinceNanos > IDLE_NANOS) {
      discard(IDLE.removeLast());
    }
  }

  /** The caller has a permit, which is given back if this fails. */
  private static Lane reuseOrMake(Gpu gpu) throws CudaException {
    Lane lane = reuseOrReserve(gpu);
    if (lane != null) {
      return lane;
    }
    try {
      Reaper.keepRunning();
      return new Lane(gpu);
    } catch (CudaException | RuntimeException | Error e) {
      synchronized (Lanes.class) {
        made--;
      }
      PERMITS.release();
      throw e;
    }
  }

  private static synchronized @Nullable Lane reuseOrReserve(Gpu gpu) {
    for (Iterator<Lane> lanes = IDLE.iterator(); lanes.hasNext(); ) {
      Lane lane = lanes.next();
      if (lane.gpu == gpu) {
        lanes.remove();
        return lane;
      }
    }
    if (made == LIMIT) {
      discard(IDLE.removeLast());
    }
    made++;
    return null;
  }

  /** Freeing pinned memory waits for the device, so it is never done under the lock. */
  private static void discard(Lane lane) {
    made--;
    Releases.later(lane.gpu, lane::free);
  }
}
