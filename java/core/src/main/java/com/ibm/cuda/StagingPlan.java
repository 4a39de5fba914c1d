package com.ibm.cuda;

/** How one staged copy is cut up. The numbers come from tuning on Xeon hosts with PCIe 5. */
final class StagingPlan {
  /** Less than this is copied sooner than a helper joins. */
  private static final int BYTES_PER_THREAD = 64 << 10;

  /** These fill the bus while the data is in the caches. More pay only for data that is not. */
  private static final int FEW_THREADS = 10;

  private static final int PIECES_PER_THREAD = 8;
  private static final int SMALLEST_PIECE = 64 << 10;
  private static final int LARGEST_PIECE = Math.min(256 << 10, Chunks.CHUNK_BYTES / 4);

  /** Twice a core's own cache. The bus is slow to reach lines that are still in one. */
  private static final int RING_BYTES_PER_THREAD = 4 << 20;

  private static final int LARGEST_RING = 32 << 20;
  private static final int END_BYTES = 8 << 20;

  final boolean isUpload;
  final long bytes;
  final int threads;

  /** A power of two. */
  final int pieceBytes;

  final long ringBytes;

  StagingPlan(boolean isUpload, long bytes) {
    this.isUpload = isUpload;
    this.bytes = bytes;
    int most = bytes > LARGEST_RING ? Helpers.THREADS : Math.min(FEW_THREADS, Helpers.THREADS);
    this.threads = clamp(bytes / BYTES_PER_THREAD, 1, most);
    this.pieceBytes =
        Integer.highestOneBit(
            clamp(bytes / threads / PIECES_PER_THREAD, SMALLEST_PIECE, LARGEST_PIECE));
    this.ringBytes =
        Math.min(Math.min(bytes, LARGEST_RING), (long) threads * RING_BYTES_PER_THREAD);
  }

  /** Whether the bus and the CPU follow each other closely there, with no queue between them. */
  boolean isNearAnEnd(long offset) {
    return offset < END_BYTES || bytes - offset <= END_BYTES;
  }

  private static int clamp(long value, int least, int most) {
    return (int) Math.max(least, Math.min(most, value));
  }
}
