package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.assertClosed;
import static dev.cudajvm.suite.support.Checks.assertFails;
import static dev.cudajvm.suite.support.Checks.assertOutOfBounds;
import static dev.cudajvm.suite.support.Checks.failureOf;
import static dev.cudajvm.suite.support.Checks.intsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDeviceAttribute;
import com.ibm.cuda.CudaError;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaFunction;
import com.ibm.cuda.CudaFunctionAttribute;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaModule;
import dev.cudajvm.suite.support.DeviceTest;
import java.util.EnumSet;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Grids from the occupancy calculator, function attributes, large shared memory, cooperative
 * launches and globals.
 */
class LaunchOptionsTest extends DeviceTest {
  private static final CudaFunctionAttribute DYNAMIC_SHARED =
      CudaFunctionAttribute.MAX_DYNAMIC_SHARED_SIZE_BYTES;

  @ParameterizedTest
  @ValueSource(ints = {1, 1023, 1024, 1025, 50_001})
  void gridForCoversEveryElementWithNoSpareBlock(int count) throws CudaException {
    CudaKernel iota = kernel("basic.ptx", "iota");
    CudaGrid grid = iota.gridFor(count);
    assertThat(grid.blockDimX % 32).isZero();
    assertThat(grid.gridDimX * grid.blockDimX).isBetween(count, count + grid.blockDimX - 1);
    CudaBuffer out = buffer(4L * count);
    iota.launch(grid, out, 0, count);
    assertThat(intsOf(out)).isEqualTo(IntStream.range(0, count).toArray());
  }

  @Test
  void gridForKeepsToTheKernelsLimits() throws CudaException {
    assertThat(kernel("limits.ptx", "bounded").gridFor(1 << 20).blockDimX).isBetween(32, 128);
    CudaKernel nothing = kernel("basic.ptx", "nothing");
    nothing.launch(nothing.gridFor(0));
    assertThat(nothing.gridFor(5, 4096).sharedMemBytes).isEqualTo(4096);
    CudaGrid huge = nothing.gridFor(1L << 35);
    assertThat((long) huge.gridDimX * huge.blockDimX).isGreaterThanOrEqualTo(1L << 35);

    assertThatIllegalArgumentException().isThrownBy(() -> nothing.gridFor(-1));
    assertThatIllegalArgumentException().isThrownBy(() -> nothing.gridFor(1, -1));
    assertThatIllegalArgumentException().isThrownBy(() -> nothing.gridFor(Long.MAX_VALUE));
    assertFails(CudaError.InvalidValue, () -> nothing.gridFor(1, 1 << 20))
        .hasMessageContainingAll("1048576", DYNAMIC_SHARED.name());
  }

  @Test
  void occupancyFallsWithThreadsAndSharedMemory() throws CudaException {
    CudaKernel nothing = kernel("basic.ptx", "nothing");
    int threads = DEVICE.getAttribute(CudaDeviceAttribute.MAX_THREADS_PER_MULTIPROCESSOR);
    int shared = DEVICE.getAttribute(CudaDeviceAttribute.MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
    assertThat(nothing.getMaxActiveBlocksPerMultiprocessor(512, 0)).isEqualTo(threads / 512);
    assertThat(nothing.getMaxActiveBlocksPerMultiprocessor(32, 40 << 10))
        .isBetween(1, shared / (40 << 10));
  }

  @Test
  void attributesDescribeTheKernelAndSomeCanBeSet() throws CudaException {
    CudaModule module = module("basic.ptx");
    CudaFunction transpose = module.getFunction("transpose");
    assertThat(transpose.getAttribute(CudaFunctionAttribute.SHARED_SIZE_BYTES)).isEqualTo(1024);
    assertThat(transpose.getAttribute(DYNAMIC_SHARED)).isEqualTo(47 << 10);
    assertThat(transpose.getAttribute(CudaFunctionAttribute.PTX_VERSION)).isEqualTo(75);
    for (CudaFunctionAttribute attribute :
        EnumSet.range(
            CudaFunctionAttribute.CLUSTER_SIZE_MUST_BE_SET,
            CudaFunctionAttribute.CLUSTER_SCHEDULING_POLICY_PREFERENCE)) {
      assertThat(transpose.getAttribute(attribute)).as("%s", attribute).isZero();
    }

    CudaFunctionAttribute carveout = CudaFunctionAttribute.PREFERRED_SHARED_MEMORY_CARVEOUT;
    transpose.setAttribute(carveout, 50);
    assertThat(transpose.getAttribute(carveout)).isEqualTo(50);
    assertFails(CudaError.InvalidValue, () -> transpose.setAttribute(carveout, 101));
    assertFails(
        CudaError.InvalidValue, () -> transpose.setAttribute(CudaFunctionAttribute.NUM_REGS, 8));
    module.close();
    assertClosed(() -> transpose.getAttribute(carveout));
    assertClosed(() -> transpose.setAttribute(carveout, 50));
  }

  @Test
  void sharedMemoryPast48KibNeedsTheOptInAndThenWorksToTheLastByte() throws CudaException {
    int most = DEVICE.getAttribute(CudaDeviceAttribute.MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    int count = most / 4;
    CudaKernel reverse = new CudaKernel(module("launches.ptx"), "reverse");
    CudaBuffer data = bufferOf(IntStream.range(0, count).toArray());
    CudaGrid grid = new CudaGrid(1, 256, most);
    assertFails(CudaError.InvalidValue, () -> reverse.launch(grid, data, count))
        .hasMessageContainingAll("49152", DYNAMIC_SHARED.name() + ", " + most);
    assertFails(
            CudaError.InvalidValue,
            () -> reverse.getFunction().setAttribute(DYNAMIC_SHARED, most + 1))
        .hasMessageContaining("0 to " + most);

    reverse.getFunction().setAttribute(DYNAMIC_SHARED, most);
    reverse.launch(grid, data, count);
    assertThat(intsOf(data)).isEqualTo(IntStream.range(0, count).map(i -> count - 1 - i).toArray());
  }

  @Test
  void theBlocksOfACooperativeLaunchWaitForEachOther() throws CudaException {
    CudaKernel kernel = kernel("launches.ptx", "sumAcrossGrid");
    int multiprocessors = DEVICE.getAttribute(CudaDeviceAttribute.MULTIPROCESSOR_COUNT);
    int most = multiprocessors * kernel.getMaxActiveBlocksPerMultiprocessor(64, 0);
    CudaBuffer published = buffer(4L * multiprocessors);
    CudaBuffer sums = buffer(4L * multiprocessors);
    CudaGrid grid = new CudaGrid(multiprocessors, 64).withCooperativeLaunch();
    kernel.launch(grid.withStream(stream()), published, sums);
    assertThat(intsOf(sums)).containsOnly(multiprocessors * (multiprocessors + 1) / 2);

    CudaGrid tooLarge = new CudaGrid(most + 1, 64).withCooperativeLaunch();
    assertThat(failureOf(() -> kernel.launch(tooLarge, published, sums)))
        .hasMessageContainingAll("COOPERATIVE_LAUNCH_TOO_LARGE", "only " + most);
  }

  @Test
  void aModulesVariablesAreBuffersThatEndWithIt() throws CudaException {
    CudaModule module = module("basic.ptx");
    CudaBuffer launches = module.getGlobalBuffer("launches");
    CudaBuffer offsets = module.getGlobalBuffer("offsets");
    assertThat(intsOf(launches)).containsExactly(40);
    assertThat(intsOf(offsets)).containsExactly(10, 20, 30, 40);
    assertOutOfBounds(2, () -> launches.copyFrom(new int[2]));

    launches.fillInt(100, 1);
    offsets.atOffset(8).copyFrom(new int[] {3, 4});
    offsets.close();
    CudaBuffer out = buffer(16);
    new CudaKernel(module, "useVariables").launch(new CudaGrid(1, 4), out);
    assertThat(intsOf(out)).containsExactly(110, 120, 103, 104);
    kernel("basic.ptx", "increment").launch(ONE_THREAD, launches, 1);
    assertThat(intsOf(launches)).containsExactly(102);

    assertThat(failureOf(() -> module.getGlobalBuffer("absent"))).hasMessageContaining("absent");
    module.close();
    assertClosed(() -> intsOf(launches));
  }
}
