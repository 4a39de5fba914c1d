package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.assertFails;
import static dev.cudajvm.suite.support.Checks.bytesOf;
import static dev.cudajvm.suite.support.Checks.eventually;
import static dev.cudajvm.suite.support.Checks.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaDeviceAttribute;
import com.ibm.cuda.CudaError;
import com.ibm.cuda.CudaEvent;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaModule;
import com.ibm.cuda.CudaStream;
import dev.cudajvm.suite.support.ChildJvm;
import dev.cudajvm.suite.support.Fixtures;
import dev.cudajvm.suite.support.Gate;
import dev.cudajvm.suite.support.NeedsEmulator;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Kernels that crash. That ends a process's use of the device, so each runs in a child JVM. */
class FaultTest {
  private static final CudaDevice DEVICE = new CudaDevice(0);
  private static final int ILLEGAL_ADDRESS = -700;
  private static final int MISALIGNED_ADDRESS = -716;

  @ParameterizedTest
  @ValueSource(strings = {"aBadPointerIsFatal", "aMisalignedStoreIsFatal", "aFailedAssertIsFatal"})
  void onAnyDevice(String scenario) throws Exception {
    new ChildJvm().run(getClass(), scenario);
  }

  @ParameterizedTest
  @NeedsEmulator
  @ValueSource(strings = {"anOverrunIsPinpointed", "freedMemoryIsNamed", "aStuckBarrierIsAnError"})
  void whereHardwareWouldCarryOnOrHang(String scenario) throws Exception {
    new ChildJvm().run(getClass(), scenario);
  }

  private static CudaKernel kernel(String name) throws CudaException {
    return new CudaKernel(new CudaModule(DEVICE, Fixtures.image("faults.ptx")), name);
  }

  private static CudaException faultOf(String kernel, CudaGrid grid, Object... arguments)
      throws CudaException {
    kernel(kernel).launch(grid, arguments);
    CudaException fault = failureOf(DEVICE::synchronize);
    assertThat(fault.isFatal()).as("whether %s is fatal", fault).isTrue();
    return fault;
  }

  static void aBadPointerIsFatal() throws Exception {
    CudaModule module = new CudaModule(DEVICE, Fixtures.image("faults.ptx"));
    CudaKernel storeEach = new CudaKernel(module, "storeEach");
    CudaBuffer buffer = new CudaBuffer(DEVICE, 12 << 20);
    CudaStream stream = new CudaStream(DEVICE);
    CudaEvent event = new CudaEvent(DEVICE);
    CountDownLatch calledBack = new CountDownLatch(1);
    try (Gate gate = Gate.on(stream)) {
      storeEach.launch(new CudaGrid(1, 1, stream), 0xBAD0L);
      event.record(stream);
      stream.addCallback(calledBack::countDown);
      gate.open();
    }

    CudaException first = failureOf(stream::synchronize);
    assertThat(first.getDriverResult()).isEqualTo(700);
    List<ThrowingCallable> laterCalls =
        List.of(
            DEVICE::synchronize,
            event::synchronize,
            () -> new CudaBuffer(DEVICE, 4),
            () -> buffer.copyTo(new byte[4]),
            () -> bytesOf(buffer),
            () -> buffer.fillInt(0, 1),
            () -> storeEach.launch(new CudaGrid(1, 1), buffer),
            () -> new CudaModule(DEVICE, Fixtures.image("tiny.ptx")));
    for (ThrowingCallable call : laterCalls) {
      assertFails(ILLEGAL_ADDRESS, call)
          .matches(CudaException::isFatal, "is fatal")
          .hasMessageContainingAll("ILLEGAL_ADDRESS", "first", "restart");
    }
    assertThat(stream.query()).isEqualTo(ILLEGAL_ADDRESS);
    assertThat(event.query()).isEqualTo(ILLEGAL_ADDRESS);
    assertThat(DEVICE.getAttribute(CudaDeviceAttribute.COMPUTE_MODE)).isNotNegative();
    eventually("the callback behind the fault has run", () -> calledBack.getCount() == 0);

    module.close();
    buffer.close();
    stream.close();
    event.close();
    assertThat(DEVICE.getAllocationCount()).isZero();
  }

  static void aMisalignedStoreIsFatal() throws CudaException {
    try (CudaBuffer buffer = new CudaBuffer(DEVICE, 16)) {
      assertThat(faultOf("storeEach", new CudaGrid(1, 1), buffer.atOffset(1)).code)
          .isEqualTo(MISALIGNED_ADDRESS);
    }
  }

  static void aFailedAssertIsFatal() throws CudaException {
    kernel("assertPositive").launch(new CudaGrid(1, 1), 1);
    DEVICE.synchronize();
    assertThat(faultOf("assertPositive", new CudaGrid(1, 1), -1).code).isEqualTo(CudaError.Assert);
  }

  static void anOverrunIsPinpointed() throws CudaException {
    List<String> ptx = Fixtures.text("faults.ptx").lines().toList();
    int store =
        1
            + IntStream.range(0, ptx.size())
                .filter(i -> ptx.get(i).contains("st.global"))
                .min()
                .orElseThrow();
    try (CudaBuffer buffer = new CudaBuffer(DEVICE, 4 * 95)) {
      CudaException fault = faultOf("storeEach", new CudaGrid(3, 32), buffer);
      assertThat(fault.code).isEqualTo(ILLEGAL_ADDRESS);
      assertThat(fault)
          .hasMessageContainingAll("storeEach", "line " + store, "faults.cu:8", "380")
          .hasMessageFindingMatch("block \\(2, ?0, ?0\\)")
          .hasMessageFindingMatch("thread \\(31, ?0, ?0\\)");
      assertThat(failureOf(() -> bytesOf(buffer))).hasMessageContaining("storeEach");
    }
  }

  static void freedMemoryIsNamed() throws CudaException {
    long address;
    try (CudaBuffer buffer = new CudaBuffer(DEVICE, 16)) {
      address = buffer.getAddress();
    }
    CudaException fault = faultOf("storeEach", new CudaGrid(1, 1), address);
    assertThat(fault.code).isEqualTo(ILLEGAL_ADDRESS);
    assertThat(fault).hasMessageContainingAll("storeEach", "freed");
  }

  static void aStuckBarrierIsAnError() throws CudaException {
    assertThat(faultOf("splitBarrier", new CudaGrid(1, 64)))
        .hasMessageContainingAll("splitBarrier", "barrier");
  }
}
