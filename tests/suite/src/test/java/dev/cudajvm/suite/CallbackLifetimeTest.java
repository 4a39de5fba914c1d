package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.assertFails;
import static dev.cudajvm.suite.support.Checks.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.ibm.cuda.Cuda;
import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaError;
import com.ibm.cuda.CudaEvent;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaHostBuffer;
import com.ibm.cuda.CudaStream;
import dev.cudajvm.emulator.Emulator;
import dev.cudajvm.suite.support.ChildJvm;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.Gate;
import dev.cudajvm.suite.support.NeedsEmulator;
import dev.cudajvm.suite.support.Threads;
import java.nio.IntBuffer;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/**
 * The driver's thread for callbacks uses a stream for a moment after each of them, and after the
 * work of any stream that was destroyed while busy. A GPU's driver can crash if it is freed by
 * then.
 */
class CallbackLifetimeTest extends DeviceTest {
  private static final int STREAMS = 50;
  private static final int NOT_READY = 600;

  @Test
  @NeedsEmulator
  void closedStreamsAreKeptUntilTheDriverHasMovedOnAndNoLonger() throws Exception {
    new ChildJvm()
        .run(
            getClass(),
            "closeStreamsWithPendingCallbacks",
            "closeABusyStream",
            "closeAStreamWithUnseenWork");
  }

  static void closeStreamsWithPendingCallbacks() throws Exception {
    AtomicInteger runs = new AtomicInteger();
    try (Gate gate = Gate.on(DEVICE)) {
      for (int i = 0; i < STREAMS; i++) {
        try (CudaStream stream = new CudaStream(DEVICE)) {
          stream.addCallback(runs::incrementAndGet);
        }
      }
      assertThat(undestroyedStreams()).isEqualTo(STREAMS);
      assertThat(Emulator.getLiveResources().getStreams()).as("what a leak test sees").isZero();
      gate.open();
    }
    DEVICE.synchronize();
    assertThat(runs).hasValue(STREAMS);
    eventually("only the last callback's stream is left", () -> undestroyedStreams() == 1);

    DEVICE.addCallback(() -> {});
    DEVICE.synchronize();
    new CudaStream(DEVICE).close();
    eventually("that one is destroyed too", () -> undestroyedStreams() == 0);
  }

  static void closeABusyStream() throws Exception {
    try (CudaEvent opened = new CudaEvent(DEVICE);
        Gate gate = Gate.on(DEVICE)) {
      opened.record(DEVICE);
      try (CudaStream stream = new CudaStream(DEVICE, CudaStream.FLAG_NON_BLOCKING, 0)) {
        stream.waitFor(opened);
      }
      assertThat(undestroyedStreams()).isEqualTo(1);
      assertThat(Emulator.getLiveResources().getStreams()).as("what a leak test sees").isZero();
      long waits = Emulator.getCallCount("cuStreamSynchronize");
      gate.open();
      eventually("it is destroyed", () -> undestroyedStreams() == 0);
      assertThat(Emulator.getCallCount("cuStreamSynchronize")).isEqualTo(waits + 1);
    }
  }

  static void closeAStreamWithUnseenWork() throws CudaException {
    Emulator.failCall("cuStreamQuery", 1, NOT_READY);
    new CudaStream(DEVICE).close();
    assertThat(undestroyedStreams()).isEqualTo(1);
    new CudaStream(DEVICE).close();
    assertThat(undestroyedStreams()).isZero();
  }

  private static long undestroyedStreams() {
    return Emulator.getCallCount("cuStreamCreateWithPriority")
        - Emulator.getCallCount("cuStreamDestroy");
  }

  @Test
  void aWrappedStreamsCallbacksKeepTheirPlaceAndItsOwnerMayDestroyItAtOnce() throws CudaException {
    CudaBuffer data = buffer(4);
    CudaHostBuffer host = own(new CudaHostBuffer(DEVICE, 4));
    IntBuffer view = host.asIntBuffer().put(0, 0);
    try (CudaStream owner = new CudaStream(DEVICE, CudaStream.FLAG_NON_BLOCKING, 0);
        CudaStream wrapped = CudaStream.wrap(DEVICE, owner.getHandle())) {
      Gate gate = hold(wrapped);
      for (int i = 0; i < 20; i++) {
        data.copyToAsync(host, owner);
        wrapped.addCallback(() -> view.put(0, view.get(0) + 1));
        data.copyFromAsync(host, owner);
      }
      assertThat(owner.query()).isEqualTo(CudaError.NotReady);
      gate.open();
      owner.synchronize();
    }
    assertThat(view.get(0)).isEqualTo(20);
  }

  /** An allocation that fails makes the driver free the streams that were destroyed. */
  @Test
  void streamsWithCallbacksComeAndGoWhileAllocationsFail() throws Exception {
    new ChildJvm()
        .environment("MALLOC_PERTURB_", Cuda.isEmulated() ? 0 : 165)
        .run(getClass(), "churn");
  }

  static void churn() throws Exception {
    long tooMuch = DEVICE.getTotalMemory() + 1;
    Threads.together(
        8,
        thread -> {
          for (int round = 0; round < 200; round++) {
            callBackAndClose(/* isWrapped= */ round % 2 == 1);
            if (round % 8 == thread) {
              assertFails(CudaError.MemoryAllocation, () -> new CudaBuffer(DEVICE, tooMuch));
            }
          }
        });
  }

  private static void callBackAndClose(boolean isWrapped) throws Exception {
    CountDownLatch ran = new CountDownLatch(1);
    try (CudaStream owner = new CudaStream(DEVICE, CudaStream.FLAG_NON_BLOCKING, 0);
        CudaStream stream = isWrapped ? CudaStream.wrap(DEVICE, owner.getHandle()) : owner) {
      stream.addCallback(ran::countDown);
    }
    ran.await();
  }
}
