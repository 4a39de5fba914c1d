package com.ibm.cuda.internal.memory;

import com.ibm.cuda.internal.device.Context;
import com.ibm.cuda.internal.device.Mark;
import com.ibm.cuda.internal.device.Owner;
import com.ibm.cuda.internal.device.Resource;
import java.util.List;

/** An allocation. */
public abstract class Memory extends Resource {

  public final long address;
  public final long bytes;

  private boolean isCounted;
  private volatile boolean wasPassedToKernel;

  Memory(Context context, long address, long bytes) {
    super(context);
    this.address = address;
    this.bytes = bytes;
  }

  /** Gives device memory to a user: it counts as open until it ends, and can leak. */
  public final Region<Memory> giveToUser() {
    isCounted = true;
    context.room.openCount.increment();
    context.room.openBytes.add(bytes);
    return Region.whole(Owner.of(this), address, bytes);
  }

  @Override
  protected void onEnd() {
    if (isCounted) {
      context.room.openCount.decrement();
      context.room.openBytes.add(-bytes);
    }
  }

  @Override
  public final void notePassedToKernel() {
    if (!wasPassedToKernel) {
      wasPassedToKernel = true;
    }
  }

  /**
   * Adds all work that could reach the memory. A kernel may have stored its address for later
   * kernels to find, and then that is everything that the device has been given so far.
   */
  final void markPossibleUsers(List<Mark> work) {
    uses().markAll(work);
    if (wasPassedToKernel || isExposed()) {
      context.streams.markAll(work);
    }
  }

  @Override
  protected String kind() {
    return "CudaBuffer of " + bytes + " bytes";
  }
}
