package dev.cudajvm.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** The measurements: lines of JDK, row, contender and value, in the order of their rounds. */
final class Samples {
  /** Takes the samples of one row. */
  interface Sink {
    void add(Contender contender, double value);
  }

  /** A median, and half the range between the quartiles as a share of it; NaN if unmeasured. */
  record Figure(double median, double spread) {
    static Figure of(List<Double> values) {
      if (values.isEmpty()) {
        return new Figure(Double.NaN, Double.NaN);
      }
      List<Double> sorted = values.stream().sorted().toList();
      int count = sorted.size();
      double median = (sorted.get((count - 1) / 2) + sorted.get(count / 2)) / 2;
      double range = sorted.get(count - 1 - count / 4) - sorted.get(count / 4);
      return new Figure(median, median == 0 ? 0 : range / 2 / median);
    }
  }

  private record Key(int jdk, String row, Contender contender) {}

  private final Map<Key, List<Double>> values = new HashMap<>();
  private final SortedSet<Integer> jdks = new TreeSet<>();

  private Samples() {}

  static Samples read(Path file) throws IOException {
    Samples samples = new Samples();
    for (String line : Files.readAllLines(file)) {
      String[] fields = line.split("\t", -1);
      Key key = new Key(Integer.parseInt(fields[0]), fields[1], Contender.valueOf(fields[2]));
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

  Figure figure(int jdk, String row, Contender contender) {
    List<Double> all = of(jdk, row, contender);
    // Of the stalls, what matters is the worst.
    return row.equals("stall") && !all.isEmpty()
        ? new Figure(Collections.max(all), Double.NaN)
        : Figure.of(all);
  }

  /** The median, over the rounds, of one contender's time divided by another's in that round. */
  double ratio(int jdk, String row, Contender above, Contender below) {
    List<Double> tops = of(jdk, row, above);
    List<Double> bottoms = of(jdk, row, below);
    IntStream rounds = IntStream.range(0, Math.min(tops.size(), bottoms.size()));
    return Figure.of(rounds.mapToObj(round -> tops.get(round) / bottoms.get(round)).toList())
        .median;
  }

  private List<Double> of(int jdk, String row, Contender contender) {
    return values.getOrDefault(new Key(jdk, row, contender), List.of());
  }
}
