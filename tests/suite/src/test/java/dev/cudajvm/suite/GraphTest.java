package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.PATIENCE;
import static dev.cudajvm.suite.support.Checks.afterCollection;
import static dev.cudajvm.suite.support.Checks.assertClosed;
import static dev.cudajvm.suite.support.Checks.assertSameBytes;
import static dev.cudajvm.suite.support.Checks.bytesOf;
import static dev.cudajvm.suite.support.Checks.eventually;
import static dev.cudajvm.suite.support.Checks.failureOf;
import static dev.cudajvm.suite.support.Checks.intsOf;
import static dev.cudajvm.suite.support.Checks.randomBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaError;
import com.ibm.cuda.CudaEvent;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaGraph;
import com.ibm.cuda.CudaHostBuffer;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaKernel.Parameters;
import com.ibm.cuda.CudaModule;
import com.ibm.cuda.CudaStream;
import dev.cudajvm.emulator.Emulator;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.Fixtures;
import dev.cudajvm.suite.support.LogCapture;
import dev.cudajvm.suite.support.NeedsEmulator;
import dev.cudajvm.suite.support.Threads;
import java.nio.IntBuffer;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Capturing, replaying and updating graphs. */
class GraphTest extends DeviceTest {
  private CudaKernel increment;
  private CudaKernel iota;

  @BeforeEach
  void findKernels() throws CudaException {
    increment = kernel("basic.ptx", "increment");
    iota = kernel("basic.ptx", "iota");
  }

  private CudaGraph capture(CudaGraph.Work work) throws CudaException {
    return own(CudaGraph.capture(DEVICE, work));
  }

  private CudaGraph.Work incrementing(CudaBuffer data, int count) {
    return stream -> increment.launch(gridOver(count, stream), data, count);
  }

  /** Replays on the default stream, and returns what a buffer then holds. */
  private static int[] afterReplay(CudaGraph graph, CudaBuffer buffer) throws CudaException {
    graph.launch(null);
    return intsOf(buffer);
  }

  @Test
  void workIsRecordedOnceAndRunsAtEachLaunch() throws CudaException {
    CudaBuffer data = bufferOf(10, 20);
    CudaGraph graph = capture(incrementing(data, 2));
    assertThat(intsOf(data)).containsExactly(10, 20);
    for (CudaStream stream : List.of(stream(), nonBlockingStream())) {
      graph.launch(stream);
      graph.launch(stream);
      stream.synchronize();
    }
    assertThat(afterReplay(graph, data)).containsExactly(15, 25);
    graph.close();
    assertClosed(() -> graph.launch(null));
    assertClosed(() -> graph.update(incrementing(data, 2)));
  }

  @Test
  void copiesReadTheirSourcesAtEachLaunchButArgumentsAreFixed() throws CudaException {
    CudaHostBuffer host = own(new CudaHostBuffer(DEVICE, 12));
    CudaBuffer data = buffer(12);
    Parameters parameters = new Parameters(data, 2);
    CudaGraph graph =
        capture(
            stream -> {
              data.copyFromAsync(host, stream);
              data.atOffset(8).fillIntAsync(-1, 1, stream);
              increment.launch(gridOver(3, stream), parameters);
              data.copyToAsync(host, stream);
            });
    parameters.set(1, 0);
    for (int value : new int[] {3, 70}) {
      host.asIntBuffer().put(new int[] {value, 0, 0});
      graph.launch(null);
      DEVICE.synchronize();
      assertThat(host.asIntBuffer()).isEqualTo(IntBuffer.wrap(new int[] {value + 1, 1, -1}));
    }
  }

  @Test
  void anUpdateChangesArgumentsOrShapeForLaterLaunchesOnly() throws CudaException {
    CudaBuffer first = bufferOf(0, 0);
    CudaBuffer second = bufferOf(0, 0);
    CudaGraph graph = capture(incrementing(first, 1));
    graph.launch(null);
    graph.update(incrementing(second, 2));
    assertThat(afterReplay(graph, second)).containsExactly(1, 1);

    graph.update(
        stream -> {
          iota.launch(gridOver(2, stream), second, 7, 2);
          increment.launch(gridOver(1, stream), second, 1);
        });
    assertThat(afterReplay(graph, second)).containsExactly(8, 8);
    graph.update(stream -> {});
    assertThat(afterReplay(graph, first)).containsExactly(1, 0);
  }

  @Test
  @NeedsEmulator
  void onlyANewShapeCostsANewGraph() throws CudaException {
    CudaBuffer data = bufferOf(0, 0);
    CudaGraph graph = capture(incrementing(data, 1));
    long made = Emulator.getCallCount("cuGraphInstantiateWithFlags");
    long live = Emulator.getLiveResources().getGraphs();
    graph.update(incrementing(data.atOffset(4), 1));
    assertThat(Emulator.getCallCount("cuGraphInstantiateWithFlags")).isEqualTo(made);
    graph.update(stream -> data.fillIntAsync(1, 2, stream));
    assertThat(Emulator.getCallCount("cuGraphInstantiateWithFlags")).isEqualTo(made + 1);
    assertThat(Emulator.getLiveResources().getGraphs()).isEqualTo(live);
  }

  @Test
  void anExceptionEndsTheCaptureAndLeavesTheOldWork() throws CudaException {
    CudaBuffer data = bufferOf(0);
    CudaBuffer abandoned = bufferOf(0);
    RuntimeException mistake = new RuntimeException("a mistake");
    CudaGraph.Work failing =
        stream -> {
          incrementing(abandoned, 1).enqueue(stream);
          throw mistake;
        };
    assertThatThrownBy(() -> capture(failing)).isSameAs(mistake);
    CudaGraph graph = capture(incrementing(data, 1));
    assertThatThrownBy(() -> graph.update(failing)).isSameAs(mistake);
    assertThat(afterReplay(graph, data)).containsExactly(1);
    assertThat(intsOf(abandoned)).containsExactly(0);

    long count = DEVICE.getAllocationCount();
    abandoned.close();
    assertThat(DEVICE.getAllocationCount()).isLessThan(count);
  }

  @Test
  void whatWouldBreakACaptureIsRefusedAndTheCaptureGoesOn() throws CudaException {
    CudaBuffer data = bufferOf(0);
    CudaGraph other = capture(incrementing(data, 1));
    CudaEvent event = event();
    AtomicReference<CudaStream> escaped = new AtomicReference<>();
    CudaGraph graph =
        capture(
            stream -> {
              event.record(stream);
              List<ThrowingCallable> calls =
                  List.of(
                      event::synchronize,
                      event::query,
                      event::completion,
                      () -> event().elapsedTimeSince(event),
                      CudaStream.wrap(DEVICE, stream.getHandle())::synchronize,
                      stream::synchronize,
                      stream::query,
                      stream::completion,
                      DEVICE::synchronize,
                      () -> stream.addCallback(() -> {}),
                      () -> other.launch(stream),
                      () -> DEVICE.getMemoryPool().allocate(4, stream));
              for (ThrowingCallable call : calls) {
                assertThatIllegalStateException().isThrownBy(call).withMessageContaining("capture");
              }
              incrementing(data, 1).enqueue(stream);
              escaped.set(stream);
            });
    assertClosed(escaped.get()::synchronize);
    assertThat(afterReplay(graph, data)).containsExactly(1);
  }

  @Test
  void aGraphKeepsWhatItUsesUntilItIsClosed() throws Exception {
    CudaBuffer out = buffer(8);
    long count = DEVICE.getAllocationCount();
    CudaGraph graph;
    try (CudaModule module = module("basic.ptx");
        CudaBuffer plain = buffer(8);
        CudaBuffer pooled = DEVICE.getMemoryPool().allocate(8, null);
        CudaHostBuffer pinned = new CudaHostBuffer(DEVICE, 8)) {
      CudaKernel ownIota = new CudaKernel(module, "iota");
      graph =
          capture(
              stream -> {
                ownIota.launch(gridOver(2, stream), plain, 30, 2);
                plain.copyToAsync(pinned, stream);
                pooled.copyFromAsync(pinned, stream);
                out.copyFromAsync(pooled, stream);
              });
    }
    assertThat(DEVICE.getAllocationCount()).isEqualTo(count + 2);
    CudaStream stream = stream();
    graph.launch(stream);
    graph.close();
    assertThat(intsOf(out)).containsExactly(30, 31);
    assertThat(DEVICE.getAllocationCount()).isEqualTo(count);
  }

  @Test
  void aGraphKeepsWhatWasQueuedThroughTheRawHandle() throws CudaException {
    CudaBuffer out = buffer(4);
    long count = DEVICE.getAllocationCount();
    CudaBuffer source = bufferOf(41);
    CudaGraph graph =
        capture(stream -> out.copyFromAsync(source, CudaStream.wrap(DEVICE, stream.getHandle())));
    source.close();
    assertThat(DEVICE.getAllocationCount()).isEqualTo(count + 1);
    assertThat(afterReplay(graph, out)).containsExactly(41);
  }

  @Test
  void capturingNothingIsReportedUnlessAnotherLibraryMayHaveQueuedWork() throws CudaException {
    CudaBuffer data = bufferOf(0);
    try (LogCapture log = new LogCapture()) {
      capture(incrementing(data, 1));
      capture(CudaStream::getHandle);
      assertThat(log.containing("captured no work")).isEmpty();
      capture(stream -> incrementing(data, 1).enqueue(null));
      assertThat(log.containing("captured no work"))
          .singleElement()
          .asString()
          .contains("withStream");
    }
  }

  @Test
  void anUpdateLetsGoOfTheOldBuffers() throws Exception {
    CudaBuffer kept = bufferOf(0);
    long count = DEVICE.getAllocationCount();
    CudaBuffer old = bufferOf(0);
    CudaGraph graph = capture(incrementing(old, 1));
    old.close();
    graph.launch(null);
    graph.update(incrementing(kept, 1));
    eventually("the old buffer is freed", () -> DEVICE.getAllocationCount() == count);
    assertThat(afterReplay(graph, kept)).containsExactly(1);
  }

  @Test
  void aSecondStreamForksOffAndJoinsThroughEvents() throws CudaException {
    CudaBuffer data = buffer(8);
    CudaStream branch = nonBlockingStream();
    CudaEvent fork = event();
    CudaEvent join = event();
    CudaGraph graph =
        capture(
            stream -> {
              data.fillIntAsync(10, 2, stream);
              fork.record(stream);
              branch.waitFor(fork);
              incrementing(data.atOffset(4), 1).enqueue(branch);
              assertThatIllegalStateException().isThrownBy(branch::synchronize);
              join.record(branch);
              stream.waitFor(join);
              incrementing(data, 2).enqueue(stream);
            });
    branch.synchronize();
    assertThat(intsOf(data)).containsExactly(0, 0);
    assertThat(afterReplay(graph, data)).containsExactly(11, 12);
  }

  @Test
  void aForkThatNeverJoinsFailsTheCapture() throws CudaException {
    CudaBuffer data = buffer(4);
    CudaStream branch = nonBlockingStream();
    CudaEvent fork = event();
    CudaGraph.Work unjoined =
        stream -> {
          fork.record(stream);
          branch.waitFor(fork);
          incrementing(data, 1).enqueue(branch);
        };
    assertThat(failureOf(() -> capture(unjoined))).hasMessageContaining("UNJOINED");
    assertThat(afterReplay(capture(incrementing(data, 1)), data)).containsExactly(1);
  }

  @Test
  void aBlockingStreamMayNotJoinSinceEveryCopyWouldThenBreakTheCapture() throws CudaException {
    CudaStream blocking = stream();
    CudaEvent fork = event();
    capture(
        stream -> {
          fork.record(stream);
          assertThatIllegalStateException()
              .isThrownBy(() -> blocking.waitFor(fork))
              .withMessageContaining("FLAG_NON_BLOCKING");
        });
    assertThat(blocking.query()).isEqualTo(CudaError.Success);
  }

  @Test
  void aPoolBufferDoesNotDragAnOutsideStreamIntoACapture() throws CudaException {
    CudaStream home = nonBlockingStream();
    CudaStream outside = nonBlockingStream();
    CudaEvent event = event();
    CudaBuffer pooled = own(DEVICE.getMemoryPool().allocate(4, home));
    CudaGraph graph =
        capture(
            stream -> {
              event.record(stream);
              home.waitFor(event);
              pooled.fillIntAsync(1, 1, home);
              assertThatIllegalStateException()
                  .isThrownBy(() -> pooled.fillIntAsync(2, 1, outside))
                  .withMessageContaining("capture");
              event.record(home);
              stream.waitFor(event);
            });
    assertThat(afterReplay(graph, pooled)).containsExactly(1);
  }

  /** Captures two increments with {@code meanwhile} between them, and checks the replay. */
  private void assertCaptureSurvives(ThrowingCallable meanwhile) throws CudaException {
    CudaBuffer data = bufferOf(0);
    CudaGraph graph =
        capture(
            stream -> {
              incrementing(data, 1).enqueue(stream);
              Throwable failure = catchThrowable(meanwhile);
              if (failure != null) {
                throw new AssertionError("The work beside the capture failed", failure);
              }
              incrementing(data, 1).enqueue(stream);
            });
    assertThat(afterReplay(graph, data)).containsExactly(2);
  }

  @Test
  void otherThreadsAllocateCopyLaunchAndCloseDuringACapture() throws CudaException {
    assertCaptureSurvives(
        () ->
            Threads.together(
                4,
                thread -> {
                  byte[] bytes = randomBytes(thread % 2 == 0 ? 1000 : 3 << 20);
                  try (CudaBuffer buffer = new CudaBuffer(DEVICE, bytes.length);
                      CudaHostBuffer host = new CudaHostBuffer(DEVICE, 4);
                      CudaStream stream = new CudaStream(DEVICE)) {
                    buffer.copyFrom(bytes);
                    assertSameBytes("a round trip", bytesOf(buffer), bytes);
                    iota.launch(gridOver(1, stream), buffer, thread, 1);
                    buffer.copyToAsync(host, stream);
                    stream.synchronize();
                    assertThat(host.asIntBuffer().get(0)).isEqualTo(thread);
                  }
                  Ptx.assertAnswers(new CudaModule(DEVICE, Fixtures.image("tiny.ptx")));
                }));
  }

  /** Under compute-sanitizer, an unload would break the capture. */
  @Test
  @NeedsEmulator
  void aModuleClosedDuringACaptureIsUnloadedAfterIt() throws CudaException {
    byte[] image = Fixtures.image("tiny.ptx");
    AtomicLong unloads = new AtomicLong();
    assertCaptureSurvives(
        () -> {
          unloads.set(Emulator.getCallCount("cuModuleUnload"));
          new CudaModule(DEVICE, image).close();
          own(new CudaModule(DEVICE, image));
          assertThat(Emulator.getCallCount("cuModuleUnload")).isEqualTo(unloads.get());
        });
    own(new CudaModule(DEVICE, image));
    assertThat(Emulator.getCallCount("cuModuleUnload")).isGreaterThan(unloads.get());
  }

  @Test
  void aWaitForTheDeviceOnAnotherThreadWaitsForTheCaptureToEnd() throws Exception {
    AtomicReference<Future<Boolean>> waited = new AtomicReference<>();
    assertCaptureSurvives(
        () -> {
          waited.set(
              Threads.start(
                  () -> {
                    DEVICE.synchronize();
                    return true;
                  }));
          assertThatThrownBy(() -> waited.get().get(100, TimeUnit.MILLISECONDS))
              .isInstanceOf(TimeoutException.class);
        });
    assertThat(waited.get()).succeedsWithin(PATIENCE);
  }

  @Test
  void aLeakFoundDuringACaptureIsFreedWithoutBreakingIt() throws Exception {
    LogCapture log = own(new LogCapture());
    assertCaptureSurvives(
        () -> {
          long count = DEVICE.getAllocationCount();
          new CudaBuffer(DEVICE, 8765).fillByte((byte) 1, 1);
          afterCollection("the leak is found", () -> !log.containing("8765").isEmpty());
          eventually("it is freed", () -> DEVICE.getAllocationCount() <= count);
        });
  }

  @Test
  void aCapturePutsOffNoFree() throws CudaException {
    assertCaptureSurvives(
        () -> {
          for (int i = 0; i < 20; i++) {
            new CudaBuffer(DEVICE, DEVICE.getTotalMemory() / 8).close();
          }
        });
  }

  @Test
  void threadsCaptureAtOnceAndShareAGraph() throws Exception {
    CudaBuffer total = bufferOf(0);
    CudaGraph shared = capture(incrementing(total, 1));
    Threads.together(
        4,
        thread -> {
          for (int round = 0; round < 10; round++) {
            try (CudaBuffer data = new CudaBuffer(DEVICE, 4);
                CudaGraph graph = CudaGraph.capture(DEVICE, incrementing(data, 1))) {
              data.fillInt(thread, 1);
              shared.launch(null);
              assertThat(afterReplay(graph, data)).containsExactly(thread + 1);
            }
          }
        });
    assertThat(intsOf(total)).containsExactly(40);
  }
}
