package com.ibm.cuda;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/** A blocking copy between host and device, ordered on the default stream, by the fastest route. */
final class HostCopy {
  /** Up to this size, the driver's own path for ordinary memory is quicker than staging. */
  private static final int SMALL_BYTES = Integer.getInteger("tune.small", 32 << 10);

  /** Spare buffers for small copies. A copy that finds none makes its own, so none ever waits. */
  private static final BlockingQueue<ByteBuffer> SCRATCH = new ArrayBlockingQueue<>(16);

  private HostCopy() {}

  /** The caller holds a use of the memory at {@code address}. */
  static void run(Gpu gpu, long address, HostData data, boolean isUpload) throws CudaException {
    long bytes = data.bytes();
    Trace.Span span = Trace.copy(gpu, isUpload ? "upload" : "download", bytes, false);
    try {
      if (tryPinned(gpu, address, data, isUpload)) {
        return;
      }
      if (bytes <= SMALL_BYTES) {
        small(gpu, address, data, isUpload);
      } else {
        // Waiting first means that a copy stuck behind a long kernel holds no staging memory.
        Native.streamSynchronize(gpu.defaultQueue.pointer);
        new StagedCopy(gpu, address, data, isUpload).run();
      }
    } finally {
      span.finish();
    }
  }

  private static boolean tryPinned(Gpu gpu, long address, HostData data, boolean isUpload)
      throws CudaException {
    long host = data.address();
    try (HostMemory memory = host == 0 ? null : HostMemory.acquireAround(host, data.bytes())) {
      if (memory == null) {
        return false;
      }
      data.checkAccess();
      long queue = gpu.defaultQueue.pointer;
      long offset = host - memory.address;
      Native.hostTransfer(queue, isUpload, memory.pointer, offset, data.bytes(), address);
      Native.streamSynchronize(queue);
      return true;
    } finally {
      Reference.reachabilityFence(data);
    }
  }

  private static void small(Gpu gpu, long address, HostData data, boolean isUpload)
      throws CudaException {
    int bytes = (int) data.bytes();
    ByteBuffer scratch = SCRATCH.poll();
    if (scratch == null) {
      scratch = ByteBuffer.allocateDirect(SMALL_BYTES);
    }
    if (isUpload) {
      data.read(0, bytes, scratch);
    }
    Native.memoryTransfer(gpu.pointer, isUpload, scratch, bytes, address);
    if (!isUpload) {
      data.write(0, bytes, scratch);
    } else if (gpu.hasIndependentStreams) {
      // The driver returns before the bytes land, which only such a stream could notice.
      Native.streamSynchronize(gpu.defaultQueue.pointer);
    }
    var unused = SCRATCH.offer(scratch);
  }
}
