package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.assertClosed;
import static dev.cudajvm.suite.support.Checks.assertFails;
import static dev.cudajvm.suite.support.Checks.intsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaError;
import com.ibm.cuda.CudaEvent;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaStream;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.Gate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Streams, and how they are ordered against each other. */
class StreamTest extends DeviceTest {
  @Test
  void aPlainStreamIsBlockingAndOfDefaultPriority() throws CudaException {
    CudaStream stream = stream();
    assertThat(stream.getFlags()).isEqualTo(CudaStream.FLAG_DEFAULT);
    assertThat(stream.getPriority()).isZero();
    assertThat(stream.query()).isEqualTo(CudaError.Success);
    assertThat(new CudaGrid(1, 1, stream).stream).isSameAs(stream);
  }

  @Test
  void theLongFormTakesFlagsThenPriority() throws CudaException {
    int greatest = DEVICE.getGreatestStreamPriority();
    assertThat(greatest).isLessThan(DEVICE.getLeastStreamPriority());
    CudaStream stream = own(new CudaStream(DEVICE, CudaStream.FLAG_NON_BLOCKING, greatest));
    assertThat(stream.getFlags()).isEqualTo(CudaStream.FLAG_NON_BLOCKING);
    assertThat(stream.getPriority()).isEqualTo(greatest);
  }

  @Test
  void aPriorityIsClampedToTheDevicesRange() throws CudaException {
    assertThat(own(new CudaStream(DEVICE, 0, -1000)).getPriority())
        .isEqualTo(DEVICE.getGreatestStreamPriority());
    assertThat(own(new CudaStream(DEVICE, 0, 1000)).getPriority())
        .isEqualTo(DEVICE.getLeastStreamPriority());
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3, -1})
  void otherFlagsAreInvalid(int flags) {
    assertFails(CudaError.InvalidValue, () -> new CudaStream(DEVICE, flags, 0));
  }

  @Test
  void aLaunchReturnsBeforeItRunsAndSynchronizeAfter() throws CudaException {
    CudaKernel increment = kernel("basic.ptx", "increment");
    CudaBuffer data = bufferOf(1);
    CudaStream stream = nonBlockingStream();
    Gate gate = hold(stream);
    increment.launch(gridOver(1, stream), data, 1);
    assertThat(stream.query()).isEqualTo(CudaError.NotReady);
    assertThat(intsOf(data)).as("a copy that does not wait for the stream").containsExactly(1);

    gate.openSoon();
    stream.synchronize();
    assertThat(stream.query()).isEqualTo(CudaError.Success);
    assertThat(intsOf(data)).containsExactly(2);
  }

  @Test
  void aBlockingStreamWaitsForTheDefaultOneAndANonBlockingOneDoesNot() throws CudaException {
    CudaKernel nothing = kernel("basic.ptx", "nothing");
    CudaStream blocking = stream();
    CudaStream free = nonBlockingStream();
    Gate gate = own(Gate.on(DEVICE));
    nothing.launch(gridOver(1, free));
    nothing.launch(gridOver(1, blocking));
    free.synchronize();
    assertThat(blocking.query()).isEqualTo(CudaError.NotReady);
    gate.open();
  }

  @Test
  void theDeviceWaitsForEveryStream() throws CudaException {
    CudaStream stream = nonBlockingStream();
    Gate gate = hold(stream);
    gate.openSoon();
    DEVICE.synchronize();
    assertThat(gate.isOpen()).isTrue();
    assertThat(stream.query()).isEqualTo(CudaError.Success);
  }

  @Test
  void closeDoesNotWaitAndQueuedWorkStillRuns() throws CudaException {
    CudaKernel increment = kernel("basic.ptx", "increment");
    CudaBuffer data = bufferOf(1);
    CudaStream stream = stream();
    Gate gate = hold(stream);
    increment.launch(gridOver(1, stream), data, 1);
    stream.close();
    gate.close();
    assertThat(intsOf(data)).containsExactly(2);
  }

  @Test
  void waitForDelaysTheStreamButNotTheCaller() throws CudaException {
    CudaKernel iota = kernel("basic.ptx", "iota");
    CudaKernel increment = kernel("basic.ptx", "increment");
    CudaBuffer data = buffer(8);
    CudaStream first = nonBlockingStream();
    CudaStream second = nonBlockingStream();
    CudaEvent written = event();

    Gate gate = hold(first);
    iota.launch(gridOver(2, first), data, 10, 2);
    written.record(first);
    second.waitFor(written);
    increment.launch(gridOver(2, second), data, 2);
    assertThat(second.query()).isEqualTo(CudaError.NotReady);

    gate.openSoon();
    second.synchronize();
    assertThat(intsOf(data)).containsExactly(11, 12);
  }

  @Test
  void aClosedStreamRefusesEverything() throws CudaException {
    CudaStream stream = stream();
    CudaEvent event = event();
    assertThatNullPointerException().isThrownBy(() -> stream.waitFor(null));
    stream.close();
    stream.close();
    assertClosed(stream::query);
    assertClosed(stream::synchronize);
    assertClosed(stream::getFlags);
    assertClosed(stream::getPriority);
    assertClosed(() -> stream.waitFor(event));
    assertClosed(() -> stream.addCallback(() -> {}));
    assertClosed(() -> event.record(stream));
    assertClosed(() -> kernel("basic.ptx", "nothing").launch(gridOver(1, stream)));
  }
}
