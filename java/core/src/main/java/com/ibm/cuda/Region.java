package com.ibm.cuda;

/** The range of a resource that one buffer object stands for. */
final class Region<R extends Resource> {
  final Owner<R> owner;
  final long start;
  final long length;

  /** Whether closing this closes the resource. */
  final boolean isWhole;

  private volatile boolean closed;

  private Region(Owner<R> owner, long start, long length, boolean isWhole) {
    this.owner = owner;
    this.start = start;
    this.length = length;
    this.isWhole = isWhole;
  }

  static <R extends Resource> Region<R> whole(Owner<R> owner, long start, long length) {
    return new Region<>(owner, start, length, true);
  }

  static <R extends Resource> Region<R> within(Owner<R> owner, long start, long length) {
    return new Region<>(owner, start, length, false);
  }

  /** Checks a range as OpenJ9 does: the message of an out-of-bounds one is the bad number alone. */
  static void checkRange(long from, long to, long length) {
    if (from > to) {
      throw new IllegalArgumentException(
          "The range starts at " + from + ", after its end at " + to);
    }
    if (from < 0 || to > length) {
      throw new IndexOutOfBoundsException(String.valueOf(from < 0 ? from : to));
    }
  }

  boolean isAll(long from, long to) {
    return from == 0 && to == length;
  }

  Region<R> part(long from, long to) {
    checkRange(from, to, length);
    requireOpen();
    return within(owner, start + from, to - from);
  }

  R acquire() {
    if (closed) {
      throw Resource.closed();
    }
    return owner.acquire();
  }

  void requireOpen() {
    if (closed) {
      throw Resource.closed();
    }
    owner.requireOpen();
  }

  void expose() {
    requireOpen();
    owner.expose();
  }

  void close() throws CudaException {
    if (isWhole) {
      owner.close();
    } else {
      closed = true;
    }
  }
}
