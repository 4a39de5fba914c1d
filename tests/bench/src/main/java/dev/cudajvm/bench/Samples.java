package dev.cudajvm.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;

/** The measurements: lines of JDK, contender, row and value. */
final class Samples {
  /** A median, and half the range between the quartiles as a share of it; NaN if unmeasured. */
  record Figure(double median, double spread) {}

  private record Key(int jdk, String contender, String row) {}

  private final Map<Key, List<Double>> values = new HashMap<>();
  private final SortedSet<Integer> jdks = new TreeSet<>();

  private Samples() {}

  static Samples read(Path file) throws IOException {
    Samples samples = new Samples();
    for (String line : Files.readAllLines(file)) {
      String[] fields = line.split("\t", -1);
      Key key = new Key(Integer.parseInt(fields[0]), fields[1], fields[2]);
      samples
          .values
          .computeIfAbsent(key, absent -> new ArrayList<>())
          .add(Double.valueOf(fields[3]));
      samples.jdks.add(key.jdk);
    }
    return samples;
  }

  SortedSet<Integer> jdks() {
    return jdks;
  }

  Figure figure(int jdk, String contender, String row) {
    List<Double> sorted =
        values.getOrDefault(new Key(jdk, contender, row), List.of(Double.NaN)).stream()
            .sorted()
            .toList();
    int count = sorted.size();
    if (row.equals("stall")) {
      // What matters is the worst one.
      return new Figure(sorted.get(count - 1), Double.NaN);
    }
    double median = (sorted.get((count - 1) / 2) + sorted.get(count / 2)) / 2;
    double range = sorted.get(count - 1 - count / 4) - sorted.get(count / 4);
    return new Figure(median, median == 0 ? 0 : range / 2 / median);
  }

  double median(int jdk, String contender, String row) {
    return figure(jdk, contender, row).median;
  }
}
