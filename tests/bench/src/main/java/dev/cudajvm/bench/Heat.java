package dev.cudajvm.bench;

import java.util.ArrayList;
import java.util.List;
import org.openjdk.jmh.infra.Blackhole;

/** One row's work, set up for each of its contenders. */
final class Heat {
  interface Step {
    void run() throws Exception;
  }

  interface Work {
    void run(Blackhole sink) throws Exception;
  }

  /** Only {@code work} is timed; {@code settle} follows each run of it. */
  record Entry(Contender contender, Work work, Step settle) {}

  final List<Entry> entries = new ArrayList<>();

  /** How many of the row's operations one run of the work does. */
  final int operations;

  private final List<Step> closers = new ArrayList<>();

  Heat(int operations) {
    this.operations = operations;
  }

  /** A row is a name, and for copies a colon and the size. */
  static Heat open(String row) throws Exception {
    String[] parts = row.split(":", -1);
    return parts.length == 1
        ? CallHeats.open(row)
        : CopyHeats.open(parts[0], Integer.parseInt(parts[1]));
  }

  void add(Contender contender, Step work) {
    add(contender, sink -> work.run(), () -> {});
  }

  void add(Contender contender, Work work, Step settle) {
    entries.add(new Entry(contender, work, settle));
  }

  void onClose(Step closer) {
    closers.add(closer);
  }

  /** Each round starts with another contender, so that none always follows the same one. */
  Entry turn(int index) {
    return entries.get((index + index / entries.size()) % entries.size());
  }

  void close() throws Exception {
    Contender.NATIVE.enter();
    for (Step closer : closers) {
      closer.run();
    }
  }
}
