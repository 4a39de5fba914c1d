package dev.cudajvm.bench;

import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaGraph;
import com.ibm.cuda.CudaMemoryPool;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** Pools and graphs, which are measured against native code alone. */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH runs the set-up method.
public class OwnCalls {
  private OwnBinding.OwnLauncher launcher;
  private CudaMemoryPool pool;
  private CudaGraph graph;

  @Setup
  public void open() throws CudaException {
    OwnBinding binding = (OwnBinding) Binding.Chosen.BINDING;
    launcher = binding.launcher();
    pool = binding.device.getMemoryPool();
    graph =
        CudaGraph.capture(
            binding.device,
            stream -> {
              for (int i = 0; i < 100; i++) {
                binding.kernel.launch(launcher.grid.withStream(stream), launcher.parameters);
              }
            });
  }

  @TearDown(Level.Invocation)
  public void drain() throws CudaException {
    launcher.await();
  }

  @TearDown
  public void close() throws CudaException {
    graph.close();
    launcher.free();
  }

  @Benchmark
  @OperationsPerInvocation(Calls.BATCH)
  public void pool() throws CudaException {
    for (int i = 0; i < Calls.BATCH; i++) {
      pool.allocate(64 << 20, launcher.stream).close();
    }
  }

  @Benchmark
  public void graph() throws CudaException {
    graph.launch(launcher.stream);
    launcher.await();
  }
}
