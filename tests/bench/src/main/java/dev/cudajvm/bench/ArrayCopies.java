package dev.cudajvm.bench;

import static dev.cudajvm.bench.Binding.Chosen.BINDING;

import java.util.Arrays;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** Copies of a {@code float[]}, for every contender. */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH runs the set-up method.
public class ArrayCopies {
  @Param("4096")
  public int bytes;

  private float[] values;
  private Binding.Memory memory;

  /** Also checks that the contender gets the right answer. */
  @Setup
  public void open() throws Exception {
    values = new float[bytes / Float.BYTES];
    memory = BINDING.allocate(bytes);
    Arrays.fill(values, 1f);
    job();
    for (float value : values) {
      if (value != 2f) {
        throw new IllegalStateException("The result is wrong: " + value);
      }
    }
  }

  @TearDown
  public void close() throws Exception {
    memory.free();
  }

  @Benchmark
  public void upload() throws Exception {
    memory.upload(values);
  }

  @Benchmark
  public void download() throws Exception {
    memory.download(values);
  }

  @Benchmark
  public void job() throws Exception {
    memory.upload(values);
    memory.doubleValues(values.length);
    memory.download(values);
  }
}
