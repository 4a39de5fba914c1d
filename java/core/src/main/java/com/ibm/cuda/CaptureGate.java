package com.ibm.cuda;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Keeps a device's graph captures apart from the calls that would break them. */
final class CaptureGate {
  /** Written by a capture and read by those calls. It is fair, so that neither side starves. */
  private final ReentrantReadWriteLock lock = new ReentrantReadWriteLock(true);

  /** The releases that could not enter, oldest first. */
  final BlockingQueue<DriverCall> deferred = new LinkedBlockingQueue<>();

  /** Whether deferred releases are running. Waiting captures are held up by those anyway. */
  volatile boolean catchingUp;

  /** Enters unless a capture is running, or is waiting and would be delayed. */
  boolean tryEnter() {
    return !lock.isWriteLocked()
        && (catchingUp || !lock.hasQueuedThreads())
        && lock.readLock().tryLock();
  }

  void leave() {
    lock.readLock().unlock();
  }

  /** Makes a call that waits for the whole device, once no capture is running. */
  void between(DriverCall call) throws CudaException {
    Callbacks.refuseOnDriverThread("Waiting for the device");
    if (lock.isWriteLockedByCurrentThread()) {
      throw new IllegalStateException("A graph capture can't wait for the device");
    }
    lock.readLock().lock();
    try {
      call.run();
    } finally {
      leave();
    }
  }

  void beginCapture() {
    lock.writeLock().lock();
  }

  void endCapture() {
    lock.writeLock().unlock();
  }
}
