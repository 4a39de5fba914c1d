package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.assertFails;
import static dev.cudajvm.suite.support.Checks.intsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaError;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaFunction;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaKernel.Parameters;
import com.ibm.cuda.CudaModule;
import com.ibm.cuda.Dim3;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.NeedsGpu;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Running kernels that nvcc compiled, and launches that the device refuses. */
class LaunchTest extends DeviceTest {
  @Test
  void saxpyMatchesTheHostBitForBit() throws CudaException {
    int count = 100_003;
    Random random = new Random(1);
    float[] x = new float[count];
    float[] y = new float[count];
    float[] expected = new float[count];
    for (int i = 0; i < count; i++) {
      x[i] = (float) random.nextGaussian();
      y[i] = (float) random.nextGaussian();
      expected[i] = Math.fma(2.7f, x[i], y[i]);
    }
    CudaBuffer deviceX = buffer(4L * count);
    CudaBuffer deviceY = buffer(4L * count);
    deviceX.copyFrom(x);
    deviceY.copyFrom(y);
    kernel("basic.ptx", "saxpy").launch(gridOver(count, null), count, 2.7f, deviceX, deviceY);
    deviceY.copyTo(y);
    assertThat(y).isEqualTo(expected);
  }

  @Test
  void blocksSumThroughDynamicSharedMemory() throws CudaException {
    int[] values = new Random(2).ints(5 * 1024).toArray();
    CudaBuffer sums = buffer(5 * 4);
    kernel("basic.ptx", "blockSums").launch(new CudaGrid(5, 1024, 4096), bufferOf(values), sums);
    int[] expected = new int[5];
    Arrays.setAll(expected, block -> Arrays.stream(values, block * 1024, (block + 1) * 1024).sum());
    assertThat(intsOf(sums)).isEqualTo(expected);
  }

  @Test
  void aTwoDimensionalGridTransposes() throws CudaException {
    int width = 37;
    int height = 21;
    CudaBuffer in = bufferOf(IntStream.range(0, width * height).toArray());
    CudaBuffer out = buffer(in.getLength());
    kernel("basic.ptx", "transpose")
        .launch(new CudaGrid(new Dim3(3, 2), new Dim3(16, 16)), in, out, width, height);
    int[] expected = new int[width * height];
    Arrays.setAll(expected, i -> i % height * width + i / height);
    assertThat(intsOf(out)).isEqualTo(expected);
  }

  @Test
  void everyExtentReachesTheKernel() throws CudaException {
    CudaBuffer out = buffer(32);
    kernel("basic.ptx", "shape")
        .launch(new CudaGrid(new Dim3(2, 3, 4), new Dim3(5, 6, 7), 512, stream()), out);
    assertThat(intsOf(out)).containsExactly(2, 3, 4, 5, 6, 7, 512, 2 * 3 * 4 * 5 * 6 * 7);
  }

  @Test
  void aKernelCanBeSubclassed() throws CudaException {
    class Iota extends CudaKernel {
      Iota(CudaModule module) throws CudaException {
        super(module, "iota");
      }

      void fill(CudaBuffer out, int first) throws CudaException {
        int count = (int) (out.getLength() / 4);
        launch(gridOver(count, null), out, first, count);
      }
    }
    CudaBuffer out = buffer(12);
    new Iota(module("basic.ptx")).fill(out, 7);
    assertThat(intsOf(out)).containsExactly(7, 8, 9);
  }

  static Stream<Arguments> refusedShapes() {
    Dim3 one = new Dim3(1);
    return Stream.of(
        arguments(new CudaGrid(1, 1025), List.of("1025", "1024", "thread")),
        arguments(new CudaGrid(one, new Dim3(64, 32)), List.of("2048", "1024", "thread")),
        arguments(new CudaGrid(one, new Dim3(1, 1, 65)), List.of("65", "64", "block")),
        arguments(new CudaGrid(1, 0), List.of("0", "block")),
        arguments(new CudaGrid(1, -3), List.of("-3", "block")),
        arguments(new CudaGrid(0, 1), List.of("0", "grid")),
        arguments(new CudaGrid(-3, 1), List.of("-3", "grid")),
        arguments(new CudaGrid(new Dim3(1, 65536), one), List.of("65536", "65535", "grid")),
        arguments(new CudaGrid(1, 1, -3), List.of("-3", "shared")),
        arguments(
            new CudaGrid(1, 1, 65536), List.of("65536", "49152", "MAX_DYNAMIC_SHARED_SIZE_BYTES")),
        arguments(new CudaGrid(1, 1, 1 << 20), List.of("1048576", "shared")));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("refusedShapes")
  void aRefusedShapeNamesTheKernelTheValueAndTheLimit(CudaGrid grid, List<String> facts)
      throws CudaException {
    CudaKernel kernel = kernel("basic.ptx", "increment");
    CudaBuffer data = bufferOf(1);
    assertFails(CudaError.InvalidValue, () -> kernel.launch(grid, data, 1))
        .hasMessageContaining("increment")
        .hasMessageContainingAll(facts.toArray(String[]::new));
    kernel.launch(ONE_THREAD, data, 1);
    assertThat(intsOf(data)).containsExactly(2);
  }

  @Test
  void launchBoundsAreTheKernelsOwnLimit() throws CudaException {
    CudaKernel kernel = kernel("limits.ptx", "bounded");
    CudaBuffer out = buffer(1024);
    assertFails(CudaError.InvalidValue, () -> kernel.launch(new CudaGrid(1, 256), out))
        .hasMessageContainingAll("bounded", "256", "128");
  }

  @Test
  @NeedsGpu
  void aRegisterHeavyKernelGivesItsOwnLimit() throws CudaException {
    CudaKernel kernel = kernel("limits.ptx", "registerHeavy");
    CudaBuffer data = buffer(96 * 4);
    int limit = kernel.getAttribute(CudaFunction.ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    int registers = kernel.getAttribute(CudaFunction.ATTRIBUTE_NUM_REGS);
    assertThat(limit).isLessThan(1024);
    assertFails(CudaError.LaunchOutOfResources, () -> kernel.launch(new CudaGrid(1, 1024), data, 1))
        .hasMessageContainingAll("1024", Integer.toString(limit), registers + " registers");
    kernel.launch(new CudaGrid(1, limit), data, 1);
  }

  @Test
  void nullsAreRefused() throws CudaException {
    CudaKernel kernel = kernel("basic.ptx", "nothing");
    assertThatNullPointerException().isThrownBy(() -> kernel.launch(null));
    assertThatNullPointerException().isThrownBy(() -> kernel.launch(ONE_THREAD, (Object[]) null));
    assertThatNullPointerException().isThrownBy(() -> kernel.launch(ONE_THREAD, (Parameters) null));
    assertThatNullPointerException().isThrownBy(() -> new CudaKernel(null, "nothing"));
    assertThatNullPointerException()
        .isThrownBy(() -> new CudaKernel(module("tiny.ptx"), (CudaFunction) null));
  }

  @Test
  void reusedParametersAllocateNothing() throws CudaException {
    CudaKernel kernel = kernel("basic.ptx", "increment");
    CudaBuffer data = bufferOf(0);
    Parameters parameters = new Parameters(data, 1);
    CudaGrid grid = new CudaGrid(1, 1, stream());
    var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    int launches = 2000;
    long allocated = 0;
    for (int round = 0; round < 2; round++) { // The first round links and loads.
      long before = threads.getCurrentThreadAllocatedBytes();
      for (int i = 0; i < launches; i++) {
        kernel.launch(grid, parameters.set(1, 1));
      }
      allocated = threads.getCurrentThreadAllocatedBytes() - before;
    }
    assertThat(allocated / launches).as("bytes for each launch").isZero();
    assertThat(intsOf(data)).containsExactly(2 * launches);
  }
}
