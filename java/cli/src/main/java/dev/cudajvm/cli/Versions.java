package dev.cudajvm.cli;

/** CUDA's version numbers as people write them. */
final class Versions {
  private Versions() {}

  /** Turns 12040 into 12.4. */
  static String format(int version) {
    return version / 1000 + "." + version % 1000 / 10;
  }
}
