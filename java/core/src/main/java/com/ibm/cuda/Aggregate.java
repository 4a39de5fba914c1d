package com.ibm.cuda;

import java.util.List;

/** An argument that is passed as a block of bytes, and the buffers whose addresses are in it. */
final class Aggregate {
  final String description;
  final int bytes;
  final long[] words;
  final List<CudaBuffer> buffers;

  Aggregate(String description, int bytes, long[] words, List<CudaBuffer> buffers) {
    this.description = description;
    this.bytes = bytes;
    this.words = words;
    this.buffers = buffers;
  }
}
