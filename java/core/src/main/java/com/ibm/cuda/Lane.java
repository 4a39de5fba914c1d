package com.ibm.cuda;

import java.nio.ByteBuffer;

/**
 * One thread's share of a staged copy: a stream and two pinned chunks, so that the bus can move one
 * chunk while the thread fills or empties the other.
 */
final class Lane {
  private static final long BYTES = 2L * Lanes.CHUNK_BYTES;

  /** What is read from the host's data at a time on the way past the caches; it stays in them. */
  private static final int BLOCK_BYTES = 32 << 10;

  final Gpu gpu;
  long idleSinceNanos;

  private final long memory;
  private final long stream;
  private final ByteBuffer[] chunks;
  private final ByteBuffer block = ByteBuffer.allocateDirect(BLOCK_BYTES);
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

  /** Copies a piece of the host's data into a chunk. */
  void fill(int chunk, HostData data, long offset, int bytes) {
    data.read(offset, bytes, chunks[chunk]);
  }

  /** The same, past the CPU's caches, where the GPU would find it at half the speed. */
  void fillUncached(int chunk, HostData data, long offset, int bytes) {
    for (int done = 0; done < bytes; done += BLOCK_BYTES) {
      int length = Math.min(BLOCK_BYTES, bytes - done);
      data.read(offset + done, length, block);
      Native.hostWriteUncached(memory, offsetOf(chunk) + done, block, length);
    }
  }

  /** Copies the start of a chunk into a piece of the host's data. */
  void drain(int chunk, HostData data, long offset, int bytes) {
    data.write(offset, bytes, chunks[chunk]);
  }

  /** Starts to move the first {@code bytes} of a chunk to or from a device address. */
  void start(boolean isUpload, int chunk, int bytes, long address) throws CudaException {
    busy = true;
    Native.hostTransferAsync(stream, isUpload, memory, offsetOf(chunk), bytes, address);
  }

  /** Does a whole copy, which fits one chunk, on the default stream. */
  void copyInOnePiece(boolean isUpload, HostData data, long address) throws CudaException {
    int bytes = (int) data.bytes();
    if (isUpload) {
      fill(0, data, 0, bytes);
    }
    Native.hostTransfer(gpu.pointer, isUpload, memory, 0, bytes, address);
    if (!isUpload) {
      drain(0, data, 0, bytes);
    }
  }

  /** Waits for what was started. */
  void await() throws CudaException {
    if (busy) {
      Native.streamSynchronize(stream);
      busy = false;
    }
  }

  private static long offsetOf(int chunk) {
    return (long) chunk * Lanes.CHUNK_BYTES;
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
