package com.ibm.cuda.internal.memory;

import com.ibm.cuda.CudaException;
import com.ibm.cuda.internal.device.Context;
import com.ibm.cuda.internal.device.Device;
import com.ibm.cuda.internal.device.Mark;
import com.ibm.cuda.internal.device.Reaper;
import com.ibm.cuda.internal.jni.Native;
import com.ibm.cuda.internal.support.StackRoom;
import com.ibm.cuda.internal.support.Trace;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/**
 * Pinned host memory that a user has. An NIO buffer can't be revoked, so each view borrows the
 * memory until the collector finds it unreachable.
 */
public final class HostMemory extends Memory {
  private static final ConcurrentNavigableMap<Long, HostMemory> BY_ADDRESS =
      new ConcurrentSkipListMap<>();

  public final long handle;

  /** Null for memory that somebody else allocated. */
  private final PinnedBlocks.@Nullable Block block;

  /** Tells the owner of such memory that it may be freed. */
  private final Runnable onUnpinned;

  private volatile long deviceAddress;
  private volatile boolean wasViewed;
  private volatile boolean awaitsCollection;

  private HostMemory(
      Context context,
      long handle,
      long bytes,
      PinnedBlocks.@Nullable Block block,
      Runnable onUnpinned) {
    super(context, Native.hostAddress(handle), bytes);
    this.handle = handle;
    this.block = block;
    this.onUnpinned = onUnpinned;
    BY_ADDRESS.put(address, this);
  }

  public static HostMemory allocate(Context context, long bytes) throws CudaException {
    StackRoom.requireToOpen();
    ViewedMemory.collectIfDue();
    Trace.Span span = Trace.allocate(context.device.ordinal, "pinned", bytes);
    PinnedBlocks.Block block = PinnedBlocks.of(context).take(bytes);
    span.finish();
    return new HostMemory(context, block.handle(), bytes, block, () -> {});
  }

  /** Pins writable memory that stays allocated until {@code onUnpinned} has run. */
  public static HostMemory register(Context context, long address, long bytes, Runnable onUnpinned)
      throws CudaException {
    StackRoom.requireToOpen();
    long handle = Native.hostRegister(context.device.handle, address, bytes);
    PinnedBlocks.count(bytes);
    return new HostMemory(context, handle, bytes, null, onUnpinned);
  }

  /** Borrows the pinned memory that holds all of a range, if there is one. */
  public static @Nullable HostMemory retainAround(long address, long bytes) {
    Map.Entry<Long, HostMemory> entry = BY_ADDRESS.floorEntry(address);
    if (entry == null) {
      return null;
    }
    HostMemory memory = entry.getValue();
    return address + bytes <= memory.address + memory.bytes && memory.tryRetain() ? memory : null;
  }

  /** Where kernels find the first byte. The caller has borrowed the memory. */
  public long deviceAddress() throws CudaException {
    if (deviceAddress == 0) {
      deviceAddress = Native.hostDeviceAddress(handle, context.device.handle);
    }
    return deviceAddress;
  }

  /** Makes a little-endian buffer over a part of the memory, unless that is closed. */
  public ByteBuffer view(long offset, long length) {
    retain();
    try {
      ByteBuffer view = Native.hostView(handle, offset, length);
      Reaper.watch(new ViewWatch(view, this));
      wasViewed = true;
      return view.order(ByteOrder.LITTLE_ENDIAN);
    } catch (RuntimeException | Error e) {
      release();
      throw e;
    }
  }

  /** Notes that the owner is about to close it, after which only a collection can end its views. */
  public synchronized void noteClosing() {
    if (wasViewed && !awaitsCollection && !isClosed()) {
      awaitsCollection = true;
      ViewedMemory.noteClosed(bytes);
    }
  }

  /** Closes memory that the user has only ever had as a view. */
  public void leaveToCollector() {
    ViewedMemory.noteUnowned(bytes);
    abandon();
  }

  @Override
  public boolean isVisibleTo(Device other) {
    return true;
  }

  @Override
  protected void onEnd() {
    BY_ADDRESS.remove(address, this);
    if (awaitsCollection) {
      ViewedMemory.noteCollected(bytes);
    }
  }

  /** The owner of registered memory may free it as soon as {@code close} returns. */
  @Override
  protected CloseWait closeWait() {
    // Unpinning will wait for all of it anyway, and would hold up other threads meanwhile.
    return block == null ? CloseWait.ALL_WORK : CloseWait.NOTHING;
  }

  @Override
  protected void beginRelease(List<Mark> work) {
    if (block == null) {
      uses().markAll(work);
    } else {
      markPossibleUsers(work);
    }
  }

  @Override
  protected void free() throws CudaException {
    if (block != null) {
      PinnedBlocks.of(context).give(block);
    } else if (context.lulls.isCallerAUser()) {
      unpin();
    } else {
      context.lulls.runOrDefer(this::unpin);
    }
  }

  private void unpin() throws CudaException {
    try {
      Native.close(handle);
    } finally {
      PinnedBlocks.count(-bytes);
      onUnpinned.run();
    }
  }

  @Override
  protected String kind() {
    return "CudaHostBuffer of " + bytes + " bytes";
  }

  private static final class ViewWatch extends Reaper.Watch {
    private final HostMemory memory;

    ViewWatch(Buffer view, HostMemory memory) {
      super(view);
      this.memory = memory;
    }

    @Override
    protected void unreachable() {
      memory.release();
    }
  }
}
