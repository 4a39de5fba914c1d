package dev.cudajvm.bench;

/** One JVM of the benchmark. It prints the row, the contender and the value of each sample. */
final class Race {
  private Race() {}

  public static void main(String[] rows) throws Exception {
    for (String row : rows) {
      Samples.Sink sink =
          (contender, value) -> System.out.println(row + "\t" + contender + "\t" + value);
      switch (row) {
        case "launchBytes" -> Probes.launchBytes(sink);
        case "cpu" -> Probes.cpu(sink);
        case "stall" -> Probes.stall(sink);
        case "launchThreads" -> Turns.time(row, 8, 8, sink);
        default -> Turns.time(row, 1, Rows.rounds(row), sink);
      }
    }
  }
}
