package com.ibm.cuda.internal.job;

import com.ibm.cuda.CudaException;
import com.ibm.cuda.internal.device.Callbacks;
import com.ibm.cuda.internal.device.Context;
import com.ibm.cuda.internal.device.Device;
import com.ibm.cuda.internal.device.Mark;
import com.ibm.cuda.internal.device.Owner;
import com.ibm.cuda.internal.device.Resource;
import com.ibm.cuda.internal.device.Stream;
import com.ibm.cuda.internal.device.Uses;
import com.ibm.cuda.internal.memory.DeviceMemory;
import com.ibm.cuda.internal.memory.Memory;
import com.ibm.cuda.internal.support.Sizes;
import java.util.ArrayList;
import java.util.List;

/**
 * A job as one resource: its lane and all its arrays, which end together. Unless a method says
 * otherwise, the caller has borrowed it and its stream, and is its only user.
 */
public final class Job extends Resource {
  /** As the driver's own allocations have, and as a texture over an array needs. */
  private static final int ALIGNMENT = 512;

  private static final int SMALLEST_BLOCK = 64 << 10;
  private static final int LARGEST_BLOCK = 4 << 20;

  /** Lets tests on the emulator take the route that a GPU takes. */
  private static final boolean ALWAYS_CARVES = Boolean.getBoolean("cudajvm.test.carveArrays");

  public final Owner<Stream> stream;
  public final Transfers transfers;

  private final Lanes lanes;
  private final Lane lane;

  /** Arrays that did not fit the lane's block, and blocks that the job outgrew. */
  private final List<Memory> owned = new ArrayList<>();

  private long carvedBytes;
  private int arrayCount;
  private long arrayBytes;

  private Job(Context context, Lanes lanes, Lane lane) {
    super(context);
    this.lanes = lanes;
    this.lane = lane;
    this.stream = lane.stream;
    this.transfers = new Transfers(this, lane);
  }

  public static Job open(Context context) throws CudaException {
    Callbacks.refuseOnDriverThread("Starting a job");
    Lanes lanes = Lanes.of(context);
    return new Job(context, lanes, lanes.take());
  }

  /** Gives the address of an array that lives as long as the job. */
  public long allocate(long bytes) throws CudaException {
    long address;
    if (tryMakeRoomInBlock(bytes) && lane.block != null) {
      address = lane.block.address + carvedBytes;
      carvedBytes += (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    } else {
      Memory memory = allocateApart(bytes);
      owned.add(memory);
      address = memory.address;
    }
    arrayCount++;
    arrayBytes += bytes;
    context.room.openCount.increment();
    context.room.openBytes.add(bytes);
    return address;
  }

  private boolean tryMakeRoomInBlock(long bytes) throws CudaException {
    // On the emulator each array has its own bounds, or an overrun would land in its neighbour.
    if (bytes > LARGEST_BLOCK / 2 || (context.device.driver.isEmulator && !ALWAYS_CARVES)) {
      return false;
    }
    Memory old = lane.block;
    long size = old == null ? 0 : old.bytes;
    if (old != null && carvedBytes + bytes <= size) {
      return true;
    }
    long larger = Sizes.grown(size, bytes, SMALLEST_BLOCK);
    if (larger > Math.min(LARGEST_BLOCK, context.room.spareBytes() / 4)) {
      return false;
    }
    lane.block = allocateApart(larger);
    carvedBytes = 0;
    if (old != null) {
      owned.add(old);
    }
    return true;
  }

  /** Gives memory that work queued from now on may use, for the caller to abandon. */
  Memory allocateApart(long bytes) throws CudaException {
    boolean isPooled = stream.resource.capture() == null && lanes.pool.isSupported();
    return isPooled
        ? lanes.pool.allocate(bytes, stream.resource)
        : DeviceMemory.allocate(context, bytes);
  }

  /** Another stream's work with the job's arrays comes after the job's own work so far. */
  @Override
  protected void order(Stream other, Uses.Use use) throws CudaException {
    Stream own = stream.resource;
    long position = own.position();
    if (other != own && (use.orderedAfter != position || own.isExposed())) {
      other.follow(own.mark());
      use.orderedAfter = position;
    }
  }

  /** Peer access does not extend to pools, and an array may be from one. */
  @Override
  public boolean isVisibleTo(Device other) {
    return false;
  }

  @Override
  protected void onEnd() {
    if (arrayCount > 0) {
      context.room.openCount.add(-arrayCount);
      context.room.openBytes.add(-arrayBytes);
    }
  }

  @Override
  protected boolean holdsDeviceMemory() {
    return true;
  }

  @Override
  protected void beginRelease(List<Mark> work) {
    uses().markAll(work);
    if (!stream.resource.isKnownIdle()) {
      addUnlessReached(work, stream.resource.markToFree());
    }
  }

  @Override
  protected void free() {
    stream.resource.unexpose();
    for (Memory memory : owned) {
      memory.abandon();
    }
    transfers.free();
    lanes.give(lane);
  }

  @Override
  public IllegalStateException closed() {
    return new IllegalStateException(
        "The " + this + " is closed, and its arrays and its stream ended with it");
  }

  @Override
  protected String kind() {
    return "CudaJob";
  }
}
