package com.ibm.cuda.internal.memory;

import com.ibm.cuda.CudaException;
import com.ibm.cuda.internal.device.Device;
import com.ibm.cuda.internal.device.Mark;
import com.ibm.cuda.internal.device.Stream;
import com.ibm.cuda.internal.device.Uses;
import com.ibm.cuda.internal.jni.Native;
import java.util.List;

/**
 * An allocation from a pool. It exists only in the order of its home stream, so any other stream
 * waits for that one before its first use.
 */
public final class PoolMemory extends Memory {
  private final Pool pool;
  private final Stream home;
  private boolean isFreed;

  PoolMemory(Pool pool, Stream home, long address, long bytes) {
    super(home.context, address, bytes);
    this.pool = pool;
    this.home = home;
  }

  @Override
  protected void order(Stream stream, Uses.Use use) throws CudaException {
    if (stream != home && use.orderedAfter < 0) {
      home.refuseInCapture("Ordering other work after a pool buffer's allocation");
      stream.follow(home.mark());
      use.orderedAfter = 0;
    }
  }

  /** Peer access does not extend to pools. */
  @Override
  public boolean isVisibleTo(Device other) {
    return false;
  }

  @Override
  protected boolean holdsDeviceMemory() {
    return true;
  }

  /**
   * A free in the home stream's order lets that stream have the memory again without a wait. But
   * memory that is unused already would lie there behind whatever else the stream has to do.
   */
  @Override
  protected void beginRelease(List<Mark> work) {
    if (pool.servesJobs || isExposed() || !uses().areDone() || home.isKnownIdle()) {
      try {
        home.tryEnqueueUnasked(this::freeAtHome);
      } catch (CudaException | IllegalStateException orderInDoubt) {
        // Then it is freed when its work is seen to have ended.
      }
    }
    if (!isFreed) {
      uses().markAll(work);
      if (isExposed()) {
        addUnlessReached(work, home.markToFree());
      }
    }
  }

  private void freeAtHome() throws CudaException {
    for (Mark mark : uses().markAllBut(home)) {
      home.follow(mark);
    }
    freeOn(home);
  }

  @Override
  protected void free() throws CudaException {
    if (isFreed) {
      return;
    }
    if (FreeingStream.of(context).tryFree(address)) {
      pool.noteFree(bytes);
    } else {
      freeOn(context.defaultStream.resource);
    }
  }

  private void freeOn(Stream stream) throws CudaException {
    Native.memoryFreeAsync(stream.handle, address);
    isFreed = true;
    pool.noteFree(bytes);
    pool.ranOn(stream, stream.advancePastFree());
  }
}
