package dev.cudajvm.bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Runs the contenders in turn, each in a process of its own, and reports. See docs/performance.md.
 *
 * <pre>
 * bench FOLDER [PATTERN]   adds to FOLDER/samples.tsv, then rewrites table.md and chart.svg there
 * </pre>
 *
 * <p>The pattern chooses from names such as {@code cudajvm upload:4096} and {@code JCuda/2
 * upload:4096}, the latter on two cores. One that matches nothing only rewrites the report.
 */
public final class Main {
  /** A launch's time varies more between processes than within one, so those rows take turns. */
  private static final int ROUNDS = 4;

  private final Path samples;
  private final Pattern chosen;

  private Main(Path samples, Pattern chosen) {
    this.samples = samples;
    this.chosen = chosen;
  }

  /** Takes the folder and, optionally, the pattern. */
  public static void main(String[] args) throws IOException, InterruptedException {
    Path folder = Files.createDirectories(Path.of(args.length > 0 ? args[0] : "bench"));
    Path samples = folder.resolve("samples.tsv");
    new Main(samples, Pattern.compile(args.length > 1 ? args[1] : "")).measure();
    Samples all = Samples.read(samples);
    String table = Table.of(all);
    Files.writeString(folder.resolve("table.md"), table);
    Files.writeString(folder.resolve("chart.svg"), Chart.of(all));
    System.out.print(table);
  }

  private void measure() throws IOException, InterruptedException {
    List<String> arrays = Rows.sized(Rows.SIZES, "upload", "download");
    List<String> job = Rows.sized(List.of(Rows.GIB), "job");
    List<String> pinned =
        Rows.sized(
            Rows.PINNED_SIZES, "pinnedUpload", "pinnedDownload", "asyncUpload", "asyncDownload");
    List<String> launches = List.of("launch", "launchAnew", "launchThreads");
    List<String> own = List.of("pool", "graph");
    List<String> rest = List.of("attribute", "launchBytes", "cpu", "stall");

    for (int round = 0; round < ROUNDS; round++) {
      run(Rows.NATIVE, List.of("start"));
      run(Rows.OWN, List.of("start"));
      run(Rows.NATIVE, join(launches, own));
      run(Rows.OWN, join(launches, own));
      for (String peer : Rows.PEERS) {
        run(peer, round == 0 ? launches : launches.subList(0, 2));
      }
    }
    List<String> limits = Rows.sized(Rows.SIZES, "pinnedUpload", "pinnedDownload");
    run(Rows.NATIVE, join(arrays, job, pinned, limits, rest));
    List<String> unpinned =
        Rows.sized(List.of(Rows.LARGE), "directUpload", "directDownload", "mappedUpload");
    run(Rows.OWN, join(arrays, job, pinned, unpinned, rest));
    for (String peer : Rows.PEERS) {
      run(peer, join(arrays, job, rest));
    }
    for (String contender : join(List.of(Rows.OWN), Rows.PEERS)) {
      run(contender + Rows.TWO_CORES, Rows.sized(Rows.TWO_CORE_SIZES, "upload", "download"));
    }
  }

  private void run(String contender, List<String> candidates)
      throws IOException, InterruptedException {
    List<String> rows =
        candidates.stream().filter(row -> chosen.matcher(contender + " " + row).find()).toList();
    if (rows.isEmpty()) {
      return;
    }
    Process process =
        new ProcessBuilder(join(command(contender, rows), rows))
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    String prefix = Runtime.version().feature() + "\t" + contender + "\t";
    try (BufferedReader output = process.inputReader()) {
      List<String> lines =
          output.lines().filter(line -> line.contains("\t")).map(prefix::concat).toList();
      Files.write(samples, lines, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }
    if (process.waitFor() != 0) {
      System.err.println(contender + " failed; its remaining rows are missing from the report.");
    }
  }

  private static List<String> command(String contender, List<String> rows) {
    if (contender.equals(Rows.NATIVE)) {
      Path baseline = Path.of(System.getProperty("cudajvm.test.extras", ""), "cudajvm-baseline");
      return List.of(baseline.toString(), System.getProperty("cudajvm.driver", "libcuda.so.1"));
    }
    List<String> command = new ArrayList<>();
    if (contender.endsWith(Rows.TWO_CORES)) {
      command.addAll(List.of("taskset", "--cpu-list", "0,2"));
    }
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    // A short run would otherwise mostly measure the first touch of the heap's pages.
    String heap = rows.stream().anyMatch(row -> row.matches(".*:.*|cpu|stall")) ? "3g" : "256m";
    command.addAll(List.of("-Xms" + heap, "-Xmx" + heap, "-XX:+AlwaysPreTouch", "-XX:+UseG1GC"));
    command.add("-Djmh.ignoreLock=true");
    // Without a fork of its own, JMH can't arrange the compiler's black holes.
    command.add("-Djmh.blackhole.autoDetect=false");
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.add("-Dcontender=" + contender.replace(Rows.TWO_CORES, ""));
    command.addAll(
        List.of("-cp", System.getProperty("java.class.path"), Contender.class.getName()));
    return command;
  }

  @SafeVarargs
  private static List<String> join(List<String>... lists) {
    Stream<String> all = Stream.empty();
    for (List<String> list : lists) {
      all = Stream.concat(all, list.stream());
    }
    return all.distinct().toList();
  }
}
