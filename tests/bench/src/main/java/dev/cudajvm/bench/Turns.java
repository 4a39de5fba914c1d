package dev.cudajvm.bench;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.Blackhole;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * Times a row with JMH, giving each iteration to the next contender.
 *
 * <p>A host's speed drifts by a tenth, between processes and over seconds. Short turns on one
 * thread expose all contenders to the same drift.
 */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH runs the set-up methods.
public class Turns {
  private static final TimeValue TURN = TimeValue.milliseconds(10);

  /** A heat for each of the threads that are about to start. */
  private static final Queue<Heat> WAITING = new ArrayDeque<>();

  private Heat heat;
  private Heat.Entry entry;
  private int turns;

  /** Gives each contender {@code rounds} turns, after a quarter as many to warm up. */
  static void time(String row, int threads, int rounds, Samples.Sink sink) throws Exception {
    List<Heat> heats = new ArrayList<>();
    for (int thread = 0; thread < threads; thread++) {
      heats.add(Heat.open(row));
    }
    WAITING.addAll(heats);
    Heat first = heats.get(0);
    int turn = Math.max(1, rounds / 4) * first.entries.size();
    Options options =
        new OptionsBuilder()
            .include(Turns.class.getName())
            .mode(Mode.AverageTime)
            .timeUnit(TimeUnit.NANOSECONDS)
            .operationsPerInvocation(first.operations)
            .forks(0) // This JVM is the fork.
            .threads(threads)
            .syncIterations(threads > 1)
            .warmupIterations(turn)
            .warmupTime(TURN)
            .measurementIterations(rounds * first.entries.size())
            .measurementTime(TURN)
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT)
            .build();
    for (IterationResult result :
        new Runner(options).runSingle().getAggregatedResult().getIterationResults()) {
      sink.add(first.turn(turn++).contender(), result.getPrimaryResult().getScore());
    }
    for (Heat heat : heats) {
      heat.close();
    }
  }

  @Setup
  public void open() {
    synchronized (WAITING) {
      heat = WAITING.remove();
    }
  }

  @Setup(Level.Iteration)
  public void next() throws Exception {
    entry = heat.turn(turns++);
    entry.contender().enter();
  }

  @Benchmark
  public void work(Blackhole sink) throws Exception {
    entry.work().run(sink);
  }

  @TearDown(Level.Invocation)
  public void settle() throws Exception {
    entry.settle().run();
  }
}
