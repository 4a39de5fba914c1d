package com.ibm.cuda;

/** Checks of the sizes that users pass. */
final class Sizes {
  private Sizes() {}

  static void requireNonNegative(long size) {
    if (size < 0) {
      throw new IllegalArgumentException("The size is negative: " + size);
    }
  }
}
