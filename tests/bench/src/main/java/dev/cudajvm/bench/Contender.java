package dev.cudajvm.bench;

import java.util.concurrent.TimeUnit;
import java.util.function.DoubleConsumer;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * One JVM of the benchmark. Like the native baseline, it prints a line for each sample of a row.
 */
final class Contender {
  private Contender() {}

  public static void main(String[] rows) throws Exception {
    for (String row : rows) {
      DoubleConsumer samples = value -> System.out.println(row + "\t" + value);
      switch (row) {
        case "start" -> Probes.start(samples);
        case "launchBytes" -> Probes.launchBytes(samples);
        case "cpu" -> Probes.cpu(samples);
        case "stall" -> Probes.stall(samples);
        default -> time(row, samples);
      }
    }
  }

  /** A row is a benchmark's name, and for copies a colon and the size. */
  private static void time(String row, DoubleConsumer samples) throws RunnerException {
    String[] parts = row.split(":", -1);
    ChainedOptionsBuilder options =
        new OptionsBuilder()
            .include("\\." + parts[0] + "$")
            .mode(Mode.AverageTime)
            .timeUnit(TimeUnit.NANOSECONDS)
            .forks(
                0) // This JVM is the fork: starting CUDA for each row would take most of the run.
            .warmupIterations(parts.length > 1 ? 2 : 5)
            .warmupTime(TimeValue.milliseconds(100))
            .measurementIterations(5)
            .measurementTime(TimeValue.milliseconds(100))
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT);
    if (parts.length > 1) {
      options.param("bytes", parts[1]);
    }
    new Runner(options.build())
        .runSingle().getBenchmarkResults().stream()
            .flatMap(result -> result.getIterationResults().stream())
            .forEach(iteration -> samples.accept(iteration.getPrimaryResult().getScore()));
  }
}
