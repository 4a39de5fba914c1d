package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.afterCollection;
import static dev.cudajvm.suite.support.Checks.assertFails;
import static dev.cudajvm.suite.support.Checks.failureOf;
import static dev.cudajvm.suite.support.Checks.intsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.ibm.cuda.Cuda;
import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaError;
import com.ibm.cuda.CudaEvent;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.CudaJitTarget;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaModule;
import com.ibm.cuda.CudaStream;
import dev.cudajvm.emulator.Emulator;
import dev.cudajvm.suite.support.ChildJvm;
import dev.cudajvm.suite.support.Fixtures;
import dev.cudajvm.suite.support.Gate;
import dev.cudajvm.suite.support.LogCapture;
import dev.cudajvm.suite.support.NeedsEmulator;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Contexts, peers, and objects that meet a device other than their own. */
@NeedsEmulator
class TwoDevicesTest {
  private static final CudaDevice FIRST = new CudaDevice(0);
  private static final CudaDevice SECOND = new CudaDevice(1);
  private static final CudaGrid ONE_THREAD = new CudaGrid(1, 1);

  @Test
  void twoDevicesOfDifferentClasses() throws Exception {
    new ChildJvm()
        .property("cudajvm.emulator.devices", "sm_90,sm_120")
        .run(
            getClass(),
            // These two count contexts, and so come first.
            "queriesCreateNoContext",
            "usingTheSecondGivesTheFirstNoContext",
            "eachTakesTheCodeOfItsClass",
            "buffersCopyAcrossWithoutPeerAccess",
            "objectsOfTheWrongDeviceAreRefused",
            "aFaultSparesTheOtherDevice");
  }

  @Test
  void twoPeers() throws Exception {
    new ChildJvm()
        .property("cudajvm.emulator.devices", "sm_90,sm_90")
        .run(getClass(), "peerAccessGoesOneWay");
  }

  static void queriesCreateNoContext() throws CudaException {
    assertThat(Cuda.getDevices()).containsExactly(FIRST, SECOND);
    for (CudaDevice device : Cuda.getDevices()) {
      assertThat(device.getName()).isNotBlank();
      assertThat(device.getTotalMemory()).isPositive();
      assertThat(device.getAttributes()).isNotEmpty();
    }
    assertThat(FIRST.getUuid()).isNotEqualTo(SECOND.getUuid());
    assertThat(FIRST.getPciBusId()).isNotEqualTo(SECOND.getPciBusId());
    assertThat(FIRST.getJitTarget()).isEqualTo(CudaJitTarget.Compute90);
    assertThat(SECOND.getJitTarget()).isEqualTo(CudaJitTarget.Compute120);
    assertThat(Emulator.getDevicesWithContext()).isEmpty();
  }

  static void usingTheSecondGivesTheFirstNoContext() throws Exception {
    try (LogCapture log = new LogCapture()) {
      new CudaBuffer(SECOND, 12 << 20).copyFrom(new byte[12 << 20]);
      Cuda.allocatePinnedHostBuffer(64);
      afterCollection(
          "the leaks are freed and reported",
          () ->
              Emulator.getLiveResources().getDeviceAllocations() == 0
                  && !log.containing("CudaBuffer").isEmpty());
    }
    assertThat(Emulator.getDevicesWithContext()).containsExactly(1);
  }

  static void eachTakesTheCodeOfItsClass() throws CudaException {
    new CudaModule(SECOND, Ptx.withHeader("8.0", "sm_90")).close();
    assertThat(failureOf(() -> new CudaModule(SECOND, Ptx.withHeader("8.0", "sm_90a"))))
        .hasMessageContainingAll("sm_90a", "sm_120");
    assertFails(
        CudaError.NoKernelImageForDevice,
        () -> new CudaModule(SECOND, Fixtures.image("tiny-sm_90.cubin")));
  }

  static void buffersCopyAcrossWithoutPeerAccess() throws CudaException {
    try (CudaModule module = new CudaModule(FIRST, Fixtures.image("basic.ptx"));
        CudaStream stream = new CudaStream(FIRST);
        CudaBuffer source = new CudaBuffer(FIRST, 16);
        CudaBuffer target = new CudaBuffer(SECOND, 8);
        Gate gate = Gate.on(stream)) {
      new CudaKernel(module, "iota").launch(new CudaGrid(1, 4, stream), source, 1, 4);
      gate.openSoon();
      target.copyFrom(source, 4, 12);
      assertThat(intsOf(target)).containsExactly(2, 3);
    }
  }

  static void objectsOfTheWrongDeviceAreRefused() throws CudaException {
    try (CudaModule module = new CudaModule(FIRST, Fixtures.image("tiny.ptx"));
        CudaModule otherModule = new CudaModule(SECOND, Fixtures.image("tiny.ptx"));
        CudaBuffer out = new CudaBuffer(FIRST, 4);
        CudaBuffer otherBuffer = new CudaBuffer(SECOND, 4);
        CudaEvent event = new CudaEvent(FIRST);
        CudaStream otherStream = new CudaStream(SECOND)) {
      CudaKernel kernel = new CudaKernel(module, "answer");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> new CudaKernel(otherModule, module.getFunction("answer")));
      List<ThrowingCallable> calls =
          List.of(
              () -> kernel.launch(new CudaGrid(1, 1, otherStream), out),
              () -> kernel.launch(ONE_THREAD, otherBuffer),
              () -> event.record(otherStream),
              () -> event.record(SECOND));
      for (ThrowingCallable call : calls) {
        assertThatThrownBy(call, "call %d", calls.indexOf(call))
            .isInstanceOfAny(IllegalArgumentException.class, CudaException.class);
      }

      // Waiting is the one thing that may cross devices.
      kernel.launch(ONE_THREAD, out);
      event.record(FIRST);
      otherStream.waitFor(event);
      otherStream.synchronize();
      assertThat(event.query()).isEqualTo(CudaError.Success);
      assertThat(intsOf(out)).containsExactly(42);
    }
  }

  static void aFaultSparesTheOtherDevice() throws CudaException {
    try (CudaModule module = new CudaModule(SECOND, Fixtures.image("tiny.ptx"))) {
      new CudaKernel(module, "answer").launch(ONE_THREAD, 0L);
      assertThat(failureOf(SECOND::synchronize).isFatal()).isTrue();
    }
    Ptx.assertAnswers(new CudaModule(FIRST, Fixtures.image("tiny.ptx")));
  }

  static void peerAccessGoesOneWay() throws CudaException {
    assertThat(FIRST.canAccessPeer(SECOND)).isTrue();
    assertFails(CudaError.PeerAccessNotEnabled, () -> FIRST.disablePeerAccess(SECOND));
    FIRST.enablePeerAccess(SECOND);
    assertFails(CudaError.PeerAccessAlreadyEnabled, () -> FIRST.enablePeerAccess(SECOND));
    assertFails(CudaError.PeerAccessNotEnabled, () -> SECOND.disablePeerAccess(FIRST));

    try (CudaModule module = new CudaModule(FIRST, Fixtures.image("tiny.ptx"));
        CudaBuffer remote = new CudaBuffer(SECOND, 4)) {
      new CudaKernel(module, "answer").launch(ONE_THREAD, remote);
      FIRST.synchronize();
      assertThat(intsOf(remote)).containsExactly(42);
    }
    FIRST.disablePeerAccess(SECOND);
    assertFails(CudaError.PeerAccessNotEnabled, () -> FIRST.disablePeerAccess(SECOND));
  }
}
