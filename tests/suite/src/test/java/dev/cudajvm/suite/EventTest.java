package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.assertClosed;
import static dev.cudajvm.suite.support.Checks.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaError;
import com.ibm.cuda.CudaEvent;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaStream;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.Gate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Events and their timing. */
class EventTest extends DeviceTest {
  @Test
  void anEventNeverRecordedIsFinished() throws CudaException {
    CudaEvent event = event();
    assertThat(event.query()).isEqualTo(CudaError.Success);
    event.synchronize();
    stream().waitFor(event);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3, 6, 7})
  void anEventFinishesWithTheWorkBeforeIt(int flags) throws CudaException {
    CudaEvent event = own(new CudaEvent(DEVICE, flags));
    CudaStream stream = stream();
    Gate gate = hold(stream);
    event.record(stream);
    assertThat(event.query()).isEqualTo(CudaError.NotReady);
    gate.open();
    event.synchronize();
    assertThat(event.query()).isEqualTo(CudaError.Success);
  }

  @Test
  void recordingOnADeviceUsesItsDefaultStream() throws CudaException {
    CudaEvent event = event();
    Gate gate = hold(stream());
    event.record(DEVICE);
    assertThat(event.query()).isEqualTo(CudaError.NotReady);
    gate.openSoon();
    event.synchronize();
    assertThat(gate.isOpen()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(ints = {8, 16, -1})
  void otherFlagsAreInvalid(int flags) {
    assertFails(CudaError.InvalidValue, () -> new CudaEvent(DEVICE, flags));
  }

  @Test
  void anInterprocessEventCannotBeTimed() {
    assertFails(CudaError.InvalidValue, () -> new CudaEvent(DEVICE, CudaEvent.FLAG_INTERPROCESS));
  }

  @Test
  void timeRunsFromTheArgumentToTheReceiverInMilliseconds() throws Exception {
    CudaEvent earlier = event();
    CudaEvent later = event();
    long start = System.nanoTime();
    earlier.record(DEVICE);
    earlier.synchronize();
    Thread.sleep(30);
    later.record(DEVICE);
    later.synchronize();
    float wholeTest = (System.nanoTime() - start) / 1e6f;
    assertThat(later.elapsedTimeSince(earlier)).isBetween(25f, wholeTest + 5);
  }

  @Test
  void timingAPendingEventIsNotReady() throws CudaException {
    CudaEvent done = recorded(event());
    CudaEvent pending = event();
    CudaStream stream = stream();
    hold(stream);
    pending.record(stream);
    assertFails(CudaError.NotReady, () -> pending.elapsedTimeSince(done));
    assertFails(CudaError.NotReady, () -> done.elapsedTimeSince(pending));
  }

  @Test
  void anUnrecordedEventHasNoTime() throws CudaException {
    assertHasNoTime(event());
  }

  @Test
  void anUntimedEventHasNoTime() throws CudaException {
    assertHasNoTime(recorded(own(new CudaEvent(DEVICE, CudaEvent.FLAG_DISABLE_TIMING))));
  }

  private void assertHasNoTime(CudaEvent event) throws CudaException {
    CudaEvent timed = recorded(event());
    assertFails(CudaError.InvalidResourceHandle, () -> event.elapsedTimeSince(timed));
    assertFails(CudaError.InvalidResourceHandle, () -> timed.elapsedTimeSince(event));
  }

  private static CudaEvent recorded(CudaEvent event) throws CudaException {
    event.record(DEVICE);
    event.synchronize();
    return event;
  }

  @Test
  void nullArgumentsAreRefused() throws CudaException {
    CudaEvent event = event();
    assertThatNullPointerException().isThrownBy(() -> event.record((CudaDevice) null));
    assertThatNullPointerException().isThrownBy(() -> event.record((CudaStream) null));
    assertThatNullPointerException().isThrownBy(() -> event.elapsedTimeSince(null));
  }

  @Test
  void aClosedEventRefusesEverything() throws CudaException {
    CudaEvent open = recorded(event());
    CudaEvent event = recorded(event());
    event.close();
    event.close();
    assertClosed(event::query);
    assertClosed(event::synchronize);
    assertClosed(() -> event.record(DEVICE));
    assertClosed(() -> event.record(stream()));
    assertClosed(() -> event.elapsedTimeSince(open));
    assertClosed(() -> open.elapsedTimeSince(event));
    assertClosed(() -> stream().waitFor(event));
  }
}
