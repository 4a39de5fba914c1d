package dev.cudajvm.bench;

import static dev.cudajvm.bench.Binding.Chosen.BINDING;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Threads;

/** The cost of one call, for every contender. */
@SuppressWarnings("NullAway.Init") // JMH runs the set-up methods.
public class Calls {
  /** Fewer than the driver's queue holds, so that queuing never waits for the GPU. */
  static final int BATCH = 200;

  /** A thread's stream, which is idle at the start of each batch. */
  @State(Scope.Thread)
  public static class Stream {
    Binding.Launcher launcher;

    @Setup
    public void open() throws Exception {
      launcher = BINDING.launcher();
    }

    @TearDown(Level.Invocation)
    public void drain() throws Exception {
      launcher.await();
    }

    @TearDown
    public void close() throws Exception {
      launcher.free();
    }
  }

  @Benchmark
  public int attribute() throws Exception {
    return BINDING.multiprocessors();
  }

  @Benchmark
  @OperationsPerInvocation(BATCH)
  public void launch(Stream stream) throws Exception {
    for (int i = 0; i < BATCH; i++) {
      stream.launcher.launchReusing();
    }
  }

  @Benchmark
  @OperationsPerInvocation(BATCH)
  public void launchAnew(Stream stream) throws Exception {
    for (int i = 0; i < BATCH; i++) {
      stream.launcher.launchAnew();
    }
  }

  @Benchmark
  @OperationsPerInvocation(BATCH)
  @Threads(8)
  public void launchThreads(Stream stream) throws Exception {
    launch(stream);
    stream.launcher.await();
  }
}
