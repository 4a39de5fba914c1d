package com.ibm.cuda;

import java.nio.ByteBuffer;

/**
 * One thread's share of a staged copy: a stream and two pinned chunks, so that the bus can move one
 * chunk while the thread fills or empties the other.
 */
final class Lane {
  private static final long BYTES = 2L * Lanes.CHUNK_BYTES;

  final Gpu gpu;
  long idleSinceNanos;

  private final long memory;
  private final long stream;
  private final ByteBuffer[] chunks;
  private boolean busy;

  Lane(Gpu gpu) throws CudaException {
    this.gpu = gpu;
    this.stream = Native.streamCreate(gpu.pointer, CudaStream.FLAG_NON_BLOCKING, 0);
    try {
      this.memory = Native.hostAllocate(gpu.pointer, BYTES);
    } catch (CudaException e) {
      Native.close(stream);
      throw e;
    }
    HostMemory.PINNED_BYTES.addAndGet(BYTES);
    this.chunks =
        new ByteBuffer[] {
          Native.hostView(memory, 0, Lanes.CHUNK_BYTES),
          Native.hostView(memory, Lanes.CHUNK_BYTES, Lanes.CHUNK_BYTES)
        };
  }

  ByteBuffer chunk(int index) {
    return chunks[index];
  }

  /** Starts to move the first {@code bytes} of a chunk to or from a device address. */
  void start(boolean isUpload, int chunk, int bytes, long address) throws CudaException {
    busy = true;
    Native.hostTransfer(stream, isUpload, memory, (long) chunk * Lanes.CHUNK_BYTES, bytes, address);
  }

  /** Waits for what was started. */
  void await() throws CudaException {
    if (busy) {
      Native.streamSynchronize(stream);
      busy = false;
    }
  }

  void free() throws CudaException {
    HostMemory.PINNED_BYTES.addAndGet(-BYTES);
    try {
      Native.close(stream);
    } finally {
      Native.close(memory);
    }
  }
}
