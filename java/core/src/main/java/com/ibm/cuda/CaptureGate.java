package com.ibm.cuda;

import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Keeps a device's graph captures apart from the calls that would break them. */
final class CaptureGate {
  /** Written by a capture and read by those calls. It is fair, so that neither side starves. */
  private final ReentrantReadWriteLock lock = new ReentrantReadWriteLock(true);

  /** Enters unless a capture is running or waiting to. */
  boolean tryEnter() {
    return !lock.isWriteLocked() && !lock.hasQueuedThreads() && lock.readLock().tryLock();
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
