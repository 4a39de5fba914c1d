package com.ibm.cuda;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/** A blocking copy between host and device, ordered on the default stream, by the fastest route. */
final class HostCopy {
  /**
   * Up to this size, the driver uploads ordinary memory with the command itself, which is quickest.
   */
  private static final int SMALL_UPLOAD_BYTES = 16 << 10;

  /** Below this size a download is not worth pinning memory for. */
  private static final int SMALL_DOWNLOAD_BYTES = 4 << 10;

  /** Up to this size, overlapping pieces saves less than the extra driver calls cost. */
  private static final int ONE_PIECE_BYTES = Math.min(Lanes.CHUNK_BYTES, 256 << 10);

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
      if (isUpload ? bytes <= SMALL_UPLOAD_BYTES : bytes < SMALL_DOWNLOAD_BYTES) {
        small(gpu, address, data, isUpload);
      } else if (bytes > ONE_PIECE_BYTES || !tryOnePiece(gpu, address, data, isUpload)) {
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
      long offset = host - memory.address;
      Native.hostTransfer(gpu.pointer, isUpload, memory.pointer, offset, data.bytes(), address);
      return true;
    } finally {
      Reference.reachabilityFence(data);
    }
  }

  private static boolean tryOnePiece(Gpu gpu, long address, HostData data, boolean isUpload)
      throws CudaException {
    Lane lane = Lanes.tryTakeSpare(gpu);
    if (lane == null) {
      return false;
    }
    try {
      lane.copyInOnePiece(isUpload, data, address);
      return true;
    } finally {
      Lanes.give(lane);
    }
  }

  private static void small(Gpu gpu, long address, HostData data, boolean isUpload)
      throws CudaException {
    int bytes = (int) data.bytes();
    ByteBuffer scratch = SCRATCH.poll();
    if (scratch == null) {
      scratch = ByteBuffer.allocateDirect(SMALL_UPLOAD_BYTES);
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
