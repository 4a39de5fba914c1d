package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.afterCollection;
import static dev.cudajvm.suite.support.Checks.intsOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.ibm.cuda.Cuda;
import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.CudaHostBuffer;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaModule;
import dev.cudajvm.suite.support.ChildJvm;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Very large inputs. Each job runs at a tenth of its size and then whole, checks its results, and
 * prints its time and the process's peak memory. The sizes are a hundredth of those in the jobs'
 * names unless {@code -Dcudajvm.test.scale=true}, which needs 10 GiB of memory on the emulator.
 */
class ScaleTest {
  private static final CudaDevice DEVICE = new CudaDevice(0);
  private static final int SHRINK = Boolean.getBoolean("cudajvm.test.scale") ? 1 : 100;
  private static final int MEBIBYTE = 1 << 20;
  private static final int PAST_4_GIB_IN_MIB = 4200;

  private interface Job {
    void run(int size) throws Exception;
  }

  @ParameterizedTest
  @Timeout(value = 1, unit = TimeUnit.HOURS) // The child has a limit of its own.
  @ValueSource(
      strings = {
        "fiftyMegabytesOfPtx",
        "tenThousandKernels",
        "aHundredThousandBuffers",
        "aPinnedCopyPast4Gib",
        "anArrayCopyPast4Gib"
      })
  void resultsStayRight(String job) throws Exception {
    ChildJvm child = new ChildJvm().timeout(Duration.ofMinutes(20));
    if (SHRINK == 1 && job.startsWith("anArray")) {
      child.option("-XX:+UseG1GC").option("-Xmx5g");
    }
    // Otherwise a real driver would take the compiled code from its cache.
    System.out.print(child.environment("CUDA_CACHE_DISABLE", 1).run(getClass(), job));
  }

  private static void measure(String unit, int fullSize, Job job) throws Exception {
    job.run(1);
    long base = ProcessStatus.peakResidentKib();
    for (int size : new int[] {fullSize / SHRINK / 10, fullSize / SHRINK}) {
      long start = System.nanoTime();
      job.run(size);
      System.out.printf(
          Locale.ROOT,
          "%,7d %-24s %8.2f s, peak resident size +%d MiB%n",
          size,
          unit,
          (System.nanoTime() - start) / 1e9,
          (ProcessStatus.peakResidentKib() - base) >> 10);
      assertThat(DEVICE.getAllocationCount()).isZero();
    }
  }

  static void fiftyMegabytesOfPtx() throws Exception {
    // Each addition is a line of 25 bytes, so a kernel has 50 kB.
    measure("kB of PTX", 50_000, kilobytes -> loadAndLaunch(Math.max(1, kilobytes / 50), 2000));
  }

  static void tenThousandKernels() throws Exception {
    measure("kernels in a module", 10_000, kernels -> loadAndLaunch(kernels, 1));
  }

  /** Kernel k adds 100000 + k to its own element, {@code additions} times. All are launched. */
  private static void loadAndLaunch(int kernels, int additions) throws CudaException {
    StringBuilder ptx = new StringBuilder(".version 7.0\n.target sm_75\n.address_size 64\n");
    for (int k = 0; k < kernels; k++) {
      ptx.append(".visible .entry k" + k + "(.param .u64 out) {\n.reg .b64 %p;\n.reg .b32 %r;\n")
          .append("ld.param.u64 %p, [out];\nld.global.u32 %r, [%p];\n")
          .append((" add.u32 %r, %r, " + (100_000 + k) + ";\n").repeat(additions))
          .append("st.global.u32 [%p], %r;\nret;\n}\n");
    }
    try (CudaModule module = new CudaModule(DEVICE, ptx.toString().getBytes(UTF_8));
        CudaBuffer out = new CudaBuffer(DEVICE, 4L * kernels)) {
      assertThat(module.getKernels()).hasSize(kernels);
      out.fillInt(0, kernels);
      for (int k = 0; k < kernels; k++) {
        new CudaKernel(module, "k" + k).launch(new CudaGrid(1, 1), out.atOffset(4L * k));
      }
      assertThat(intsOf(out))
          .isEqualTo(IntStream.range(0, kernels).map(k -> (100_000 + k) * additions).toArray());
    }
  }

  static void aHundredThousandBuffers() throws Exception {
    measure("live buffers", 100_000, ScaleTest::holdBuffers);
  }

  /** Every second buffer is from the pool, and they are closed in no order. */
  private static void holdBuffers(int count) throws CudaException {
    List<CudaBuffer> buffers = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      CudaBuffer buffer =
          i % 2 == 0 ? new CudaBuffer(DEVICE, 4) : DEVICE.getMemoryPool().allocate(4, null);
      buffer.fillInt(i, 1);
      buffers.add(buffer);
    }
    assertThat(DEVICE.getAllocationCount()).isEqualTo(count);
    try (CudaBuffer gathered = new CudaBuffer(DEVICE, 4L * count)) {
      for (int i = 0; i < count; i++) {
        gathered.atOffset(4L * i).copyFrom(buffers.get(i), 0, 4);
      }
      assertThat(intsOf(gathered)).isEqualTo(IntStream.range(0, count).toArray());
    }
    Collections.shuffle(buffers, new Random(1));
    for (CudaBuffer buffer : buffers) {
      buffer.close();
    }
  }

  static void aPinnedCopyPast4Gib() throws Exception {
    measure("MiB pinned, up and down", PAST_4_GIB_IN_MIB, ScaleTest::copyPinned);
  }

  private static void copyPinned(int mebibytes) throws Exception {
    long bytes = (long) mebibytes * MEBIBYTE;
    try (CudaHostBuffer host = new CudaHostBuffer(DEVICE, bytes);
        CudaBuffer buffer = new CudaBuffer(DEVICE, bytes)) {
      for (long end = MEBIBYTE; end <= bytes; end += MEBIBYTE) {
        host.slice(end - 8, end).asLongBuffer().put(0, end);
      }
      buffer.copyFromAsync(host, null);
      checkAndNegateMarks(buffer);
      buffer.copyToAsync(host, null);
      DEVICE.synchronize();
      for (long end = MEBIBYTE; end <= bytes; end += MEBIBYTE) {
        assertThat(host.slice(end - 8, end).asLongBuffer().get(0)).isEqualTo(-end);
      }
    }
    afterCollection("the pinned memory is freed", () -> Cuda.getPinnedBytes() == 0);
  }

  static void anArrayCopyPast4Gib() throws Exception {
    measure("MiB long[], up and down", PAST_4_GIB_IN_MIB, ScaleTest::copyArray);
  }

  private static void copyArray(int mebibytes) throws CudaException {
    long[] values = new long[mebibytes * (MEBIBYTE / 8)];
    Arrays.setAll(values, i -> 8L * (i + 1));
    try (CudaBuffer buffer = new CudaBuffer(DEVICE, 8L * values.length)) {
      buffer.copyFrom(values);
      checkAndNegateMarks(buffer);
      Arrays.fill(values, 0);
      buffer.copyTo(values);
    }
    for (int i = 0; i < values.length; i++) {
      long end = 8L * (i + 1);
      if (values[i] != (end % MEBIBYTE == 0 ? -end : end)) {
        throw new AssertionError("Element " + i + " is " + values[i]);
      }
    }
  }

  /** Each mebibyte ends with its own end offset. Small copies show that, whatever large ones do. */
  private static void checkAndNegateMarks(CudaBuffer buffer) throws CudaException {
    long[] mark = new long[1];
    for (long end = MEBIBYTE; end <= buffer.getLength(); end += MEBIBYTE) {
      buffer.atOffset(end - 8).copyTo(mark);
      assertThat(mark).containsExactly(end);
      buffer.atOffset(end - 8).copyFrom(new long[] {-end});
    }
  }
}
