package dev.cudajvm.suite;

import static com.ibm.cuda.CudaTexels.ChannelType.FLOAT32;
import static dev.cudajvm.suite.support.Checks.assertSameBytes;
import static dev.cudajvm.suite.support.Checks.bytesOf;
import static dev.cudajvm.suite.support.Checks.eventually;
import static dev.cudajvm.suite.support.Checks.intsOf;
import static dev.cudajvm.suite.support.Checks.randomBytes;
import static org.assertj.core.api.Assertions.assertThat;

import com.ibm.cuda.Cuda;
import com.ibm.cuda.CudaArray;
import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaDevice.CacheConfig;
import com.ibm.cuda.CudaEvent;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.CudaHostBuffer;
import com.ibm.cuda.CudaJitInputType;
import com.ibm.cuda.CudaJob;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaLinker;
import com.ibm.cuda.CudaModule;
import com.ibm.cuda.CudaStream;
import com.ibm.cuda.CudaStruct;
import com.ibm.cuda.CudaSurfaceObject;
import com.ibm.cuda.CudaTexels;
import com.ibm.cuda.CudaTextureObject;
import dev.cudajvm.algorithms.Algorithms;
import dev.cudajvm.emulator.Emulator;
import dev.cudajvm.emulator.LiveResources;
import dev.cudajvm.suite.support.ChildJvm;
import dev.cudajvm.suite.support.Fixtures;
import dev.cudajvm.suite.support.NeedsEmulator;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Fails each driver call of a program in turn. The programs run in child JVMs, where no other
 * test's cleaning makes calls, and where what a failed release leaves behind disturbs nobody.
 */
@NeedsEmulator
class FailureSweepTest {
  private static final CudaDevice DEVICE = new CudaDevice(0);
  private static final int UNKNOWN = 999;

  /** The calls that destroying an event makes. */
  private static final Set<String> DESTROYING =
      Set.of("cuCtxGetCurrent", "cuCtxSetCurrent", "cuEventDestroy");

  /** The events whose destruction was the call that failed. */
  private static long lostEvents;

  @Test
  void failingEachDriverCallInTurnThrowsAndLeaksNothing() throws Exception {
    new ChildJvm()
        // Freeing idle staging memory would make driver calls of its own.
        .property("cudajvm.staging.idleMillis", 1_000_000)
        .property("cudajvm.staging.threads", 2)
        .run(getClass(), "failEachCallOfAProgram", "failEachCallOfAStagedCopy");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void failingEachDriverCallOfAJobThrowsAndLeaksNothing(boolean carvesArrays) throws Exception {
    new ChildJvm()
        .property("cudajvm.test.carveArrays", carvesArrays)
        .property("cudajvm.staging.idleMillis", 1_000_000)
        .property("cudajvm.staging.threads", 2)
        .run(getClass(), "failEachCallOfAJob");
  }

  static void failEachCallOfAJob() throws Exception {
    CudaModule module = new CudaModule(DEVICE, Fixtures.image("basic.ptx"));
    CudaKernel increment = new CudaKernel(module, "increment");
    int failures =
        failEachCall(
            open -> {
              CudaJob job = push(open, new CudaJob(DEVICE));
              CudaJob next = push(open, new CudaJob(DEVICE));
              CudaArray.OfInt data = job.upload(new int[] {1, 2, 3, 4});
              job.fill(data.slice(0, 1), 5);
              job.copy(data.slice(0, 3), data.slice(1, 4));
              job.launch(increment, new CudaGrid(1, 4), data, 4);
              next.waitFor(job);
              assertThat(next.download(data)).containsExactly(6, 6, 3, 4);
              assertThat(job.download(job.upload(new int[150_000]))).hasSize(150_000);
              try {
                assertThat(job.downloadAsync(data).join()).containsExactly(6, 6, 3, 4);
              } catch (CompletionException e) {
                throw (CudaException) e.getCause();
              }
            },
            FailureSweepTest::nothingIsAllocated);
    assertThat(failures).isGreaterThan(12);
    module.close();
    assertThatJobsKeepNothing(/* stagingChunks= */ 1);
  }

  private static boolean nothingIsAllocated() throws CudaException {
    DEVICE.synchronize();
    return DEVICE.getAllocationCount() == 0;
  }

  private static void assertThatJobsKeepNothing(int stagingChunks) throws Exception {
    // A lower limit makes the idle jobs give up what they keep.
    DEVICE.setMemoryLimit(0);
    eventually(
        "what the jobs kept is given back",
        () -> {
          LiveResources live = Emulator.getLiveResources();
          return live.getDeviceAllocations() == 0
              && live.getPinnedAllocations() == stagingChunks
              && live.getStreams() == stagingChunks;
        });
    DEVICE.setMemoryLimit(Long.MAX_VALUE);
  }

  @Test
  void failingEachDriverCallOfTexturesAndAlgorithmsThrowsAndLeaksNothing() throws Exception {
    new ChildJvm()
        .property("cudajvm.staging.idleMillis", 1_000_000)
        .run(getClass(), "failEachCallOfATexture", "failEachCallOfASort");
  }

  static void failEachCallOfATexture() throws Exception {
    CudaModule module = new CudaModule(DEVICE, Fixtures.image("textures.ptx"));
    CudaKernel move = new CudaKernel(module, "move");
    int failures =
        failEachCall(
            open -> {
              CudaJob job = push(open, new CudaJob(DEVICE));
              CudaArray.OfFloat data = job.upload(new float[] {1, 2});
              CudaTexels from = CudaTexels.pitched(data.asBuffer(), FLOAT32, 1, 2, 1, 32);
              CudaTexels to = push(open, CudaTexels.allocate(DEVICE, FLOAT32, 1, 2, 1));
              CudaStruct argument =
                  new CudaStruct()
                      .add(3f)
                      .addTexture(push(open, CudaTextureObject.builder(from).build()))
                      .addSurface(push(open, new CudaSurfaceObject(to)));
              job.launch(move, new CudaGrid(1, 2), argument);
              to.copyTo(job, data);
              assertThat(job.download(data)).containsExactly(3, 6);
            },
            () -> nothingIsAllocated() && Emulator.getLiveResources().getTextureObjects() == 0);
    assertThat(failures).isGreaterThan(6);
    module.close();
    assertThatJobsKeepNothing(/* stagingChunks= */ 0);
  }

  @Test
  void failingEachDriverCallOfAJobsGraphThrowsAndLeaksNothing() throws Exception {
    new ChildJvm()
        .property("cudajvm.staging.idleMillis", 1_000_000)
        .run(getClass(), "failEachCallOfAGraph");
  }

  /** Each round takes the stream of the last, which a failure must not have left capturing. */
  static void failEachCallOfAGraph() throws Exception {
    int failures =
        failEachCall(
            open -> {
              CudaJob job = push(open, new CudaJob(DEVICE));
              CudaArray.OfInt data = job.upload(new int[] {1, 2});
              push(open, job.capture(() -> job.fill(data, 7))).launch(job.getStream());
              assertThat(job.download(data)).containsExactly(7, 7);
            },
            FailureSweepTest::nothingIsAllocated);
    assertThat(failures).isGreaterThan(6);
    assertThatJobsKeepNothing(/* stagingChunks= */ 0);
  }

  /** The first rounds fail in the loading of the kernels, which a later one must try again. */
  static void failEachCallOfASort() throws Exception {
    int failures =
        failEachCall(
            open -> {
              CudaJob job = push(open, new CudaJob(DEVICE));
              CudaArray.OfInt keys = job.upload(new int[] {3, 1, 2});
              Algorithms.sort(job, keys);
              assertThat(Algorithms.indexOfMax(job, keys)).isEqualTo(2);
            },
            FailureSweepTest::nothingIsAllocated);
    assertThat(failures).isGreaterThan(6);
    eventually(
        "only the sort's and the reduction's kernels are loaded",
        () -> Emulator.getLiveResources().getModules() == 2);
    assertThatJobsKeepNothing(/* stagingChunks= */ 0);
  }

  private interface Program {
    /** Runs, checks its results, and puts whatever needs closing on the stack. */
    void run(Deque<AutoCloseable> open) throws CudaException;
  }

  static void failEachCallOfAProgram() throws Exception {
    byte[] caller = Fixtures.image("caller.ptx");
    byte[] callee = Fixtures.image("callee.ptx");
    int failures =
        failEachCall(
            open -> {
              CudaLinker linker = push(open, new CudaLinker(DEVICE));
              linker
                  .add(CudaJitInputType.PTX, caller, null)
                  .add(CudaJitInputType.PTX, callee, null);
              CudaModule module = push(open, new CudaModule(DEVICE, linker.complete()));
              CudaKernel kernel = new CudaKernel(module, "tripleEach");
              CudaStream stream = push(open, new CudaStream(DEVICE));
              CudaEvent event = push(open, new CudaEvent(DEVICE));
              CudaBuffer data = push(open, new CudaBuffer(DEVICE, 12));
              push(open, new CudaHostBuffer(DEVICE, 64));

              data.copyFrom(new int[] {1, 2});
              data.atOffset(8).copyFrom(data, 4, 8);
              // Work that is still pending makes the waits below use events.
              DEVICE.addCallback(() -> LockSupport.parkNanos(5_000_000));
              data.fillInt(5, 1);
              kernel.setCacheConfig(CacheConfig.PREFER_L1);
              kernel.launch(new CudaGrid(1, 3, stream), data);
              stream.addCallback(() -> {});
              push(open, CudaStream.wrap(DEVICE, stream.getHandle())).addCallback(() -> {});
              event.record(stream);
              stream.waitFor(event);
              event.synchronize();
              stream.synchronize();
              assertThat(event.elapsedTimeSince(event)).isZero();
              assertThat(DEVICE.getFreeMemory()).isPositive();
              assertThat(intsOf(data)).containsExactly(15, 6, 6);
            });
    assertThat(failures).isGreaterThan(20);
  }

  static void failEachCallOfAStagedCopy() throws Exception {
    byte[] bytes = randomBytes(3 << 20);
    int failures =
        failEachCall(
            open -> {
              CudaBuffer data = push(open, new CudaBuffer(DEVICE, bytes.length));
              data.copyFrom(bytes);
              assertSameBytes("the round trip", bytesOf(data), bytes);
            });
    assertThat(failures).isGreaterThan(6);
  }

  private static <T extends AutoCloseable> T push(Deque<AutoCloseable> open, T resource) {
    open.push(resource);
    return resource;
  }

  /**
   * Fails a program's first driver call, then its second, and so on until it has no more. Each run
   * has to throw that failure, or else work around it and still get its results right.
   *
   * @return how many runs threw
   */
  private static int failEachCall(Program program) throws Exception {
    return failEachCall(program, FailureSweepTest::onlyStagingIsLeft);
  }

  private static int failEachCall(Program program, Callable<Boolean> nothingIsLeft)
      throws Exception {

    int failures = 0;
    for (int nth = 1; ; nth++) {
      Deque<AutoCloseable> open = new ArrayDeque<>();
      long start = Emulator.getCallCount("*");
      Emulator.failCall("*", nth, UNKNOWN);
      try {
        program.run(open);
      } catch (CudaException e) {
        assertThat(e.getDriverResult()).as("call %d: %s", nth, e).isEqualTo(UNKNOWN);
        failures++;
      }
      long calls = Emulator.getCallCount("*") - start;
      Emulator.clearFailures();
      DEVICE.synchronize();
      for (AutoCloseable resource : open) {
        resource.close();
      }
      try {
        eventually("nothing is left after failing call " + nth, nothingIsLeft);
      } catch (AssertionError e) {
        throw new AssertionError(
            Emulator.getLastFailedFunction() + " left " + Emulator.getLiveResources(), e);
      }
      if (calls < nth) {
        return failures;
      }
    }
  }

  /** A chunk of staging memory stays for the next copy, with its stream and four events. */
  private static boolean onlyStagingIsLeft() {
    LiveResources live = Emulator.getLiveResources();
    return live.getDeviceAllocations() + live.getModules() + live.getLinkers() == 0
        && live.getPinnedBytes() == Cuda.getPinnedBytes()
        && live.getPinnedAllocations() <= 1
        && live.getStreams() == live.getPinnedAllocations()
        && hasNoEventLeaked(live.getEvents() - 4 * live.getPinnedAllocations());
  }

  /** A wait destroys events of its own, and if that is what fails, one stays live. */
  private static boolean hasNoEventLeaked(long spareEvents) {
    boolean mayLoseOne = Emulator.getLastFailedFunction().filter(DESTROYING::contains).isPresent();
    // The last one that seemed lost may only have been late. Fewer still is a half-freed chunk.
    long change = spareEvents - lostEvents;
    boolean isExplained = change >= -1 && change <= (mayLoseOne ? 1 : 0);
    lostEvents = isExplained ? spareEvents : lostEvents;
    return isExplained;
  }
}
