package dev.cudajvm.bench;

import static dev.cudajvm.bench.Rows.GIB;
import static dev.cudajvm.bench.Rows.LARGE;
import static dev.cudajvm.bench.Rows.MIB;
import static dev.cudajvm.bench.Rows.NATIVE;
import static dev.cudajvm.bench.Rows.OWN;
import static dev.cudajvm.bench.Rows.PEERS;
import static dev.cudajvm.bench.Rows.TWO_CORES;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleFunction;

/** The report: every row's figures, and whether it meets its targets. */
final class Table {
  private static final List<String> WAYS = List.of("Upload", "Download");

  private final Samples samples;
  private final int jdk;
  private final StringBuilder text;

  private Table(Samples samples, int jdk, StringBuilder text) {
    this.samples = samples;
    this.jdk = jdk;
    this.text = text;
  }

  static String of(Samples samples) {
    StringBuilder text = new StringBuilder();
    for (int jdk : samples.jdks()) {
      text.append("### JDK ").append(jdk).append("\n\n");
      text.append("| Work | Native | cudajvm | JCuda | JavaCPP | Result (target) |\n");
      text.append("|---|--:|--:|--:|--:|---|\n");
      Table table = new Table(samples, jdk, text);
      table.calls();
      table.arrays();
      table.buffers();
      table.costs();
      text.append('\n');
    }
    return text.toString();
  }

  private void calls() {
    new Line("A fixed attribute", "attribute").timeAtMost(0.25).print();
    new Line("Launch, arguments reused", "launch").timeAtMost(1.05).leadsBy(1).print();
    new Line("Launch, arguments anew", "launchAnew")
        .against("launch")
        .timeAtMost(1.10)
        .leadsBy(1)
        .print();
    new Line("Launch, each of 8 threads", "launchThreads")
        .speedAtLeast("launchThreads", "native", 90)
        .print();
    new Line("Pool: allocate and close", "pool").timeAtMost(1.5).print();
    new Line("Graph of 100 launches: replay and wait", "graph").timeAtMost(1.05).print();
    new Line("1 GiB up, a kernel, 1 GiB down", "job:" + GIB).leadsBy(3).print();
  }

  private void arrays() {
    for (int bytes : Rows.SIZES) {
      for (String way : WAYS) {
        Line line = copy("`float[]`", "", way, bytes);
        String pinned = "pinned" + way + ":" + bytes;
        if (bytes >= LARGE) {
          line.speedAtLeast(pinned, "pinned", 85).leadsBy(3);
        } else if (bytes > MIB) {
          line.speedAtLeast(pinned, "pinned", 60);
        } else {
          line.timeAtMost(1.1).leadsBy(1);
        }
        line.print();
      }
    }
    for (int bytes : Rows.TWO_CORE_SIZES) {
      for (String way : WAYS) {
        copy("Two cores: `float[]`", "", way, bytes).onTwoCores().leadsBy(1).print();
      }
    }
  }

  private void buffers() {
    for (String way : WAYS) {
      for (int bytes : Rows.PINNED_SIZES) {
        for (String kind : List.of("pinned", "async")) {
          Line line = copy(kind.equals("async") ? "Asynchronous" : "Pinned", kind, way, bytes);
          line.speedAtLeast(line.row, "native", 98).print();
        }
      }
      copy("Direct buffer", "direct", way, LARGE).print();
    }
    copy("Mapped file", "mapped", "Upload", LARGE).print();
  }

  private void costs() {
    new Line("CPU time for each GiB of `float[]`", "cpu").print();
    Line stall = new Line("Longest stall of another thread", "stall");
    stall.verdict("at most 10 ms", stall.ours() <= 10e6).print();
    Line bytes = new Line("Heap allocated by a launch", "launchBytes");
    bytes.unit = value -> digits(value) + " B";
    bytes.verdict("none", bytes.ours() == 0).print();
    Line start = new Line("Start-up to the first attribute", "start");
    double extra = start.ours() - samples.median(jdk, NATIVE, "start");
    start.verdict(time(extra) + " more (100 ms)", extra <= 100e6).print();
  }

  private Line copy(String memory, String kind, String way, int bytes) {
    String benchmark = kind.isEmpty() ? way.toLowerCase(Locale.ROOT) : kind + way;
    String label = memory + " " + Rows.size(bytes) + (way.equals("Upload") ? " up" : " down");
    Line line = new Line(label, benchmark + ":" + bytes);
    line.unit = nanos -> digits(bytes / nanos) + " GB/s";
    return line;
  }

  private static String time(double nanos) {
    return Math.abs(nanos) < 1e3
        ? digits(nanos) + " ns"
        : Math.abs(nanos) < 1e6 ? digits(nanos / 1e3) + " µs" : digits(nanos / 1e6) + " ms";
  }

  private static String digits(double value) {
    return Double.isFinite(value)
        ? BigDecimal.valueOf(value).round(new MathContext(3)).toPlainString()
        : "?";
  }

  private final class Line {
    private final String label;
    private final String row;
    private final List<String> verdicts = new ArrayList<>();
    private String nativeRow;
    private String cores = "";
    private DoubleFunction<String> unit = Table::time;

    Line(String label, String row) {
      this.label = label;
      this.row = row;
      this.nativeRow = row;
    }

    Line against(String other) {
      nativeRow = other;
      return this;
    }

    Line onTwoCores() {
      cores = TWO_CORES;
      return this;
    }

    double ours() {
      return samples.median(jdk, OWN + cores, row);
    }

    Line timeAtMost(double limit) {
      double ratio = ours() / samples.median(jdk, NATIVE, nativeRow);
      return verdict(digits(ratio) + " × native time (" + limit + ")", ratio <= limit);
    }

    Line speedAtLeast(String reference, String name, int percent) {
      double share = 100 * samples.median(jdk, NATIVE, reference) / ours();
      return verdict(digits(share) + "% of " + name + " (" + percent + ")", share >= percent);
    }

    Line leadsBy(int factor) {
      double best =
          PEERS.stream()
              .mapToDouble(peer -> samples.median(jdk, peer + cores, row))
              .min()
              .orElseThrow();
      return verdict(
          digits(best / ours()) + " × best peer's speed (" + factor + ")", best / ours() >= factor);
    }

    Line verdict(String result, boolean met) {
      verdicts.add(met ? result : result + " **missed**");
      return this;
    }

    void print() {
      if (Double.isNaN(ours())) {
        return;
      }
      List<String> cells =
          new ArrayList<>(List.of(label, cell(NATIVE + cores, nativeRow), cell(OWN + cores, row)));
      PEERS.forEach(peer -> cells.add(cell(peer + cores, row)));
      cells.add(String.join("; ", verdicts));
      text.append("| ").append(String.join(" | ", cells)).append(" |\n");
    }

    private String cell(String contender, String name) {
      Samples.Figure figure = samples.figure(jdk, contender, name);
      if (Double.isNaN(figure.median())) {
        return "";
      }
      String value = unit.apply(figure.median());
      return Double.isNaN(figure.spread())
          ? value
          : value + " ±" + Math.round(100 * figure.spread()) + "%";
    }
  }
}
