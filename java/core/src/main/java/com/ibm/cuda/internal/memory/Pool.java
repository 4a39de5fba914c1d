package com.ibm.cuda.internal.memory;

import com.ibm.cuda.CudaException;
import com.ibm.cuda.internal.device.Context;
import com.ibm.cuda.internal.device.DriverCall;
import com.ibm.cuda.internal.device.Mark;
import com.ibm.cuda.internal.device.Reaper;
import com.ibm.cuda.internal.device.Resource;
import com.ibm.cuda.internal.device.Room;
import com.ibm.cuda.internal.device.Stock;
import com.ibm.cuda.internal.device.Stream;
import com.ibm.cuda.internal.jni.Native;
import com.ibm.cuda.internal.jni.Results;
import com.ibm.cuda.internal.support.Failures;
import com.ibm.cuda.internal.support.Log;
import com.ibm.cuda.internal.support.Trace;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A native pool for stream-ordered allocation. As a resource it is never closed; its uses are the
 * frees that are still queued.
 */
public final class Pool extends Resource implements Room.Source, Stock {
  /** {@code CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED}. */
  private static final int SUPPORTED = 115;

  private static final Map<Context, Pool> OF_USERS = new ConcurrentHashMap<>();
  private static final Map<Context, Pool> OF_JOBS = new ConcurrentHashMap<>();

  /** The jobs' pool shrinks by itself. The users' keeps its memory until they trim it. */
  final boolean servesJobs;

  /** Made on the first allocation, so that reading figures needs no context. */
  private volatile long handle;

  private volatile boolean isUnsupported;
  private volatile boolean mayHoldMemory;
  private long lastTrimNanos = System.nanoTime();

  private Pool(Context context, boolean servesJobs) {
    super(context);
    this.servesJobs = servesJobs;
  }

  public static Pool ofUsers(Context context) {
    return OF_USERS.computeIfAbsent(context, key -> new Pool(key, false));
  }

  public static Pool ofJobs(Context context) {
    return OF_JOBS.computeIfAbsent(context, key -> new Pool(key, true));
  }

  /** Keeps the unused memory of a device's pools within what its limit leaves. */
  static void keepWithinLimit(Context context) {
    if (context.room.limit() != Long.MAX_VALUE) {
      long share = Math.max(0, context.room.spareBytes()) / 2;
      for (Pool pool : List.of(ofUsers(context), ofJobs(context))) {
        DriverCall.logged(() -> pool.trimNative(pool.usedBytes() + share));
      }
    }
  }

  /** Whether the device has pools. Windows' TCC mode and some virtual GPUs have none. */
  public boolean isSupported() throws CudaException {
    if (handle == 0 && !isUnsupported) {
      create();
    }
    return handle != 0;
  }

  private synchronized void create() throws CudaException {
    try {
      if (handle == 0) {
        isUnsupported = Native.deviceAttribute(context.device.handle, SUPPORTED) == 0;
      }
      if (handle == 0 && !isUnsupported) {
        handle = Native.poolCreate(context.device.handle);
        context.room.addSource(this);
      }
    } catch (CudaException e) {
      if (e.getDriverResult() != Results.NOT_SUPPORTED) {
        throw e;
      }
      isUnsupported = true;
    }
  }

  /** Allocates in the order of a borrowed stream. */
  public PoolMemory allocate(long bytes, Stream stream) throws CudaException {
    stream.refuseInCapture("Allocating from the pool");
    if (!isSupported()) {
      throw Failures.of(
          Results.NOT_SUPPORTED,
          "There are no memory pools on %s (CUDA_ERROR_NOT_SUPPORTED), as under Windows' TCC driver and on some virtual GPUs. Use a CudaJob or a plain CudaBuffer, which work there."
              .formatted(context));
    }
    Trace.Span span = Trace.allocate(context.device.ordinal, "pool", bytes);
    long address =
        context.room.allocate(bytes, () -> Native.poolAllocate(handle, bytes, stream.handle));
    span.finish();
    if (!servesJobs) {
      stream.expectFollowers();
    }
    PoolMemory memory = new PoolMemory(this, stream, address, bytes);
    memory.ranOn(stream, stream.advance());
    keepWithinLimit(context);
    return memory;
  }

  /** Notes that memory has come back, or will. */
  void noteFree(long bytes) {
    context.room.freed(bytes);
    if (servesJobs && !mayHoldMemory) {
      mayHoldMemory = true;
      Reaper.tend(this);
    }
  }

  public void trimTo(long bytes) throws CudaException {
    context.releases.finishDue();
    trimNative(bytes);
  }

  private void trimNative(long bytes) throws CudaException {
    if (handle != 0 && reservedBytes() > bytes) {
      uses().showFrees();
      Native.poolTrim(handle, bytes);
    }
  }

  public long usedBytes() throws CudaException {
    return handle == 0 ? 0 : Native.poolUsed(handle);
  }

  public long reservedBytes() throws CudaException {
    return handle == 0 ? 0 : Native.poolReserved(handle);
  }

  @Override
  public boolean reclaim(boolean mayWait) throws CudaException {
    boolean hadFrees = !uses().areDone();
    List<Mark> frees = new ArrayList<>();
    uses().markAll(frees);
    if (mayWait) {
      frees.forEach(Mark::awaitEnd);
    }
    long before = reservedBytes();
    trimNative(0);
    return (hadFrees && (mayWait || frees.isEmpty())) || reservedBytes() < before;
  }

  @Override
  public boolean isEmpty() {
    return !mayHoldMemory;
  }

  @Override
  public boolean isDue() {
    return mayHoldMemory && System.nanoTime() - lastTrimNanos > Stock.IDLE_NANOS;
  }

  @Override
  public void giveBackIdle() {
    lastTrimNanos = System.nanoTime();
    mayHoldMemory = false;
    try {
      var unused = reclaim(false);
      if (!uses().areDone()) {
        mayHoldMemory = true;
      }
    } catch (CudaException e) {
      if (!e.isFatal()) {
        Log.warn("Trimming the jobs' pool failed", e);
      }
    }
  }

  @Override
  protected void free() {
    throw new AssertionError("A pool is never closed");
  }

  @Override
  protected String kind() {
    return "CudaMemoryPool";
  }
}
