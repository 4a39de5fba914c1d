package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.afterCollection;
import static dev.cudajvm.suite.support.Checks.assertClosed;
import static dev.cudajvm.suite.support.Checks.assertFails;
import static dev.cudajvm.suite.support.Checks.assertSameBytes;
import static dev.cudajvm.suite.support.Checks.bytesOf;
import static dev.cudajvm.suite.support.Checks.intsOf;
import static dev.cudajvm.suite.support.Checks.randomBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaError;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaMemoryPool;
import com.ibm.cuda.CudaStream;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.Gate;
import dev.cudajvm.suite.support.LogCapture;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Stream-ordered allocation. The emulator faults on any use that the pool's order would allow too
 * early or too late.
 */
class MemoryPoolTest extends DeviceTest {
  private static final long LARGE = 64 << 20;

  private CudaMemoryPool pool;

  @BeforeEach
  void emptyThePool() throws CudaException {
    pool = DEVICE.getMemoryPool();
    DEVICE.synchronize();
    pool.trimTo(0);
  }

  @Test
  void theFiguresFollowAllocateCloseAndTrim() throws CudaException {
    assertThat(pool).isSameAs(new CudaDevice(0).getMemoryPool());
    assertThat(pool.getUsedBytes()).isZero();
    assertThat(pool.getReservedBytes()).isZero();
    long allocated = DEVICE.getAllocatedBytes();
    CudaStream stream = stream();

    CudaBuffer buffer = own(pool.allocate(LARGE, stream));
    stream.synchronize();
    assertThat(pool.getUsedBytes()).isEqualTo(LARGE);
    assertThat(DEVICE.getAllocatedBytes()).isEqualTo(allocated + LARGE);
    pool.trimTo(0);
    assertThat(pool.getReservedBytes()).as("while in use").isGreaterThanOrEqualTo(LARGE);

    buffer.close();
    stream.synchronize();
    assertThat(pool.getUsedBytes()).isZero();
    pool.trimTo(LARGE);
    assertThat(pool.getReservedBytes()).as("after a wait").isGreaterThanOrEqualTo(LARGE);
    pool.trimTo(0);
    assertThat(pool.getReservedBytes()).as("after a trim").isZero();
  }

  @Test
  void closedMemoryIsReusedWithoutAWait() throws CudaException {
    CudaBuffer out = buffer(4 * 50);
    CudaStream stream = nonBlockingStream();
    for (int round = 0; round < 50; round++) {
      try (CudaBuffer scratch = pool.allocate(LARGE, stream)) {
        scratch.fillIntAsync(round, 1, stream);
        out.atOffset(4L * round).copyFromAsync(scratch.slice(0, 4), stream);
      }
    }
    stream.synchronize();
    assertThat(pool.getReservedBytes()).isBetween(LARGE, 2 * LARGE);
    assertThat(intsOf(out)).containsExactly(IntStream.range(0, 50).toArray());
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 100, 3 << 20})
  void aPoolBufferTakesBlockingCopies(int size) throws CudaException {
    byte[] bytes = randomBytes(size);
    CudaBuffer buffer = own(pool.allocate(size, nonBlockingStream()));
    buffer.copyFrom(bytes);
    assertSameBytes("a round trip", bytesOf(buffer), bytes);
    buffer.close();
    assertClosed(() -> buffer.copyFrom(bytes));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anotherStreamWaitsForTheAllocation(boolean closeHomeFirst) throws CudaException {
    CudaStream home = nonBlockingStream();
    CudaStream other = nonBlockingStream();
    pool.allocate(4, home).close();
    Gate gate = hold(home);
    CudaBuffer buffer = own(pool.allocate(4, home));
    if (closeHomeFirst) {
      home.close();
    }
    buffer.fillIntAsync(6, 1, other);
    gate.openSoon();
    other.synchronize();
    assertThat(gate.isOpen()).as("whether the fill waited").isTrue();
    assertThat(intsOf(buffer)).containsExactly(6);
  }

  @ParameterizedTest
  @CsvSource({"false, false", "false, true", "true, false", "true, true"})
  void theFreeWaitsForEveryStreamButCloseDoesNot(boolean closeHome, boolean closeOther)
      throws CudaException {
    CudaBuffer out = buffer(4);
    CudaStream home = nonBlockingStream();
    CudaStream other = nonBlockingStream();
    CudaStream next = closeHome ? nonBlockingStream() : home;
    CudaBuffer buffer = own(pool.allocate(4, home));
    buffer.fillIntAsync(1, 1, home);
    home.synchronize();

    Gate gate = hold(other);
    out.copyFromAsync(buffer, other);
    if (closeHome) {
      home.close();
    }
    if (closeOther) {
      other.close();
    }
    buffer.close();
    // A free that came too soon would give this the same memory.
    own(pool.allocate(4, next)).fillIntAsync(2, 1, next);
    gate.openSoon();
    DEVICE.synchronize();
    assertThat(intsOf(out)).containsExactly(1);
  }

  @Test
  void aBlockingUploadNeverLandsInTheMemorysNextOwner() throws CudaException {
    CudaStream home = nonBlockingStream();
    int[] values = new int[4096];
    for (int round = 1; round <= 100; round++) {
      try (CudaBuffer first = pool.allocate(4L * values.length, home)) {
        first.copyFrom(values);
      }
      try (CudaBuffer next = pool.allocate(4L * values.length, home)) {
        next.fillIntAsync(round, values.length, home);
        home.synchronize();
        assertThat(Arrays.stream(intsOf(next)).distinct()).containsExactly(round);
      }
    }
  }

  @Test
  void aDroppedBufferReturnsToThePool() throws Exception {
    LogCapture log = own(new LogCapture());
    pool.allocate(4321, null).fillByte((byte) 1, 4321);
    afterCollection(
        "the pool has it back",
        () -> {
          DEVICE.synchronize();
          return pool.getUsedBytes() == 0;
        });
    assertThat(log.containing("4321")).hasSize(1);
  }

  @Test
  void badRequestsAreRefusedAndThePoolGoesOn() throws CudaException {
    assertThatIllegalArgumentException().isThrownBy(() -> pool.allocate(-1, null));
    assertThatIllegalArgumentException().isThrownBy(() -> pool.trimTo(-1));
    CudaStream closed = stream();
    closed.close();
    assertClosed(() -> pool.allocate(4, closed));
    assertFails(CudaError.MemoryAllocation, () -> pool.allocate(1L << 42, null))
        .hasMessageContainingAll(Long.toString(1L << 42), "are free");

    CudaBuffer buffer = own(pool.allocate(4, null));
    buffer.fillInt(8, 1);
    assertThat(intsOf(buffer)).containsExactly(8);
  }
}
