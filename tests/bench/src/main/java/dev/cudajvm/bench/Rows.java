package dev.cudajvm.bench;

import java.util.Arrays;
import java.util.List;

/** The names of contenders and rows. The native baseline uses the same. */
final class Rows {
  static final String NATIVE = "native";
  static final String OWN = "cudajvm";
  static final List<String> PEERS = List.of("JCuda", "JavaCPP");
  static final String TWO_CORES = "/2";

  static final int MIB = 1 << 20;
  static final int LARGE = 256 * MIB;
  static final int GIB = 1 << 30;
  static final List<Integer> SIZES = List.of(4 << 10, 64 << 10, MIB, 16 * MIB, LARGE, GIB);
  static final List<Integer> TWO_CORE_SIZES = SIZES.subList(0, 5);
  static final List<Integer> PINNED_SIZES = List.of(MIB, LARGE);

  private Rows() {}

  static List<String> sized(List<Integer> sizes, String... benchmarks) {
    return sizes.stream()
        .flatMap(bytes -> Arrays.stream(benchmarks).map(name -> name + ":" + bytes))
        .toList();
  }

  static String size(int bytes) {
    return bytes >= GIB
        ? bytes / GIB + " GiB"
        : bytes >= MIB ? bytes / MIB + " MiB" : bytes / 1024 + " KiB";
  }
}
