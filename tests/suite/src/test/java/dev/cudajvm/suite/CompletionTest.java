package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.PATIENCE;
import static dev.cudajvm.suite.support.Checks.assertClosed;
import static dev.cudajvm.suite.support.Checks.intsOf;
import static org.assertj.core.api.Assertions.assertThat;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaEvent;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.CudaHostBuffer;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaStream;
import dev.cudajvm.suite.support.ChildJvm;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.Gate;
import java.lang.management.ManagementFactory;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.Test;

/** Futures for the work of a stream or an event. */
class CompletionTest extends DeviceTest {
  @Test
  void aFutureCompletesAfterTheWorkBeforeIt() throws Exception {
    CudaBuffer buffer = bufferOf(5);
    CudaHostBuffer host = own(new CudaHostBuffer(DEVICE, 4));
    IntBuffer view = host.asIntBuffer().put(0, 0);
    CudaStream stream = nonBlockingStream();
    Gate gate = hold(stream);
    buffer.copyToAsync(host, stream);
    CompletableFuture<Integer> seen = stream.completion().thenApply(done -> view.get(0));
    assertThat(seen).isNotDone();
    gate.open();
    assertThat(seen).succeedsWithin(PATIENCE).isEqualTo(5);
  }

  @Test
  void anIdleStreamAndAnUnrecordedEventComplete() throws CudaException {
    assertThat(stream().completion()).succeedsWithin(PATIENCE);
    assertThat(event().completion()).succeedsWithin(PATIENCE);
  }

  @Test
  void anEventsFutureIsForTheMarkItHadThenAndOutlivesIt() throws CudaException {
    CudaStream stream = nonBlockingStream();
    CudaStream idle = nonBlockingStream();
    CudaEvent event = event();
    Gate gate = hold(stream);
    event.record(stream);
    CompletableFuture<Boolean> wasOpen = event.completion().thenApply(done -> gate.isOpen());
    event.record(idle);
    event.close();
    stream.close();
    gate.openSoon();
    assertThat(wasOpen).succeedsWithin(PATIENCE).isEqualTo(true);
    assertClosed(event::completion);
    assertClosed(stream::completion);
  }

  @Test
  void pendingFuturesTakeNoThreads() throws CudaException {
    CudaStream stream = nonBlockingStream();
    Gate gate = hold(stream);
    long started = ManagementFactory.getThreadMXBean().getTotalStartedThreadCount();
    CompletableFuture<?>[] futures = new CompletableFuture<?>[100];
    Arrays.setAll(futures, index -> stream.completion());
    // The gate's own thread may join the JVM meanwhile, and so may one that frees something.
    assertThat(ManagementFactory.getThreadMXBean().getTotalStartedThreadCount() - started)
        .isLessThan(10);
    assertThat(futures).noneMatch(CompletableFuture::isDone);
    gate.open();
    assertThat(CompletableFuture.allOf(futures)).succeedsWithin(PATIENCE);
  }

  @Test
  void aContinuationMayCallCudaAndWaitForItsOwnStream() throws CudaException {
    CudaKernel iota = kernel("basic.ptx", "iota");
    CudaStream stream = stream();
    Gate gate = hold(stream);
    CompletableFuture<int[]> result =
        stream
            .completion()
            .thenApply(
                done -> {
                  try (CudaBuffer buffer = new CudaBuffer(DEVICE, 12)) {
                    iota.launch(gridOver(3, stream), buffer, 4, 3);
                    stream.completion().join();
                    return intsOf(buffer);
                  } catch (CudaException e) {
                    throw new AssertionError(e);
                  }
                });
    gate.open();
    assertThat(result).succeedsWithin(PATIENCE).isEqualTo(new int[] {4, 5, 6});
  }

  @Test
  void cancellingAFutureLeavesTheWorkAndOtherFuturesAlone() throws CudaException {
    CudaBuffer buffer = buffer(4);
    CudaStream stream = nonBlockingStream();
    Gate gate = hold(stream);
    buffer.fillIntAsync(3, 1, stream);
    assertThat(stream.completion().cancel(true)).isTrue();
    CompletableFuture<Void> other = stream.completion();
    gate.open();
    assertThat(other).succeedsWithin(PATIENCE);
    assertThat(intsOf(buffer)).containsExactly(3);
  }

  @Test
  void failedWorkFailsItsFutures() throws Exception {
    new ChildJvm().run(getClass(), "faultBeforeAndAfterAsking");
  }

  static void faultBeforeAndAfterAsking() throws CudaException {
    CudaKernel storeEach = kernel("faults.ptx", "storeEach");
    try (CudaStream stream = new CudaStream(DEVICE);
        CudaEvent event = new CudaEvent(DEVICE);
        Gate gate = Gate.on(stream)) {
      storeEach.launch(new CudaGrid(1, 1, stream), 0xBAD0L);
      event.record(stream);
      List<CompletableFuture<Void>> pending = List.of(stream.completion(), event.completion());
      gate.open();
      pending.forEach(CompletionTest::assertFaulted);
      assertFaulted(stream.completion());
      assertFaulted(event.completion());
    }
  }

  private static void assertFaulted(CompletableFuture<Void> future) {
    assertThat(future)
        .failsWithin(PATIENCE)
        .withThrowableOfType(ExecutionException.class)
        .havingCause()
        .withMessageContaining("ILLEGAL_ADDRESS")
        .matches(cause -> cause instanceof CudaException e && e.isFatal(), "is fatal");
  }
}
