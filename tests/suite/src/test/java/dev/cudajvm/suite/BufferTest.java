package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.assertClosed;
import static dev.cudajvm.suite.support.Checks.assertFails;
import static dev.cudajvm.suite.support.Checks.assertOutOfBounds;
import static dev.cudajvm.suite.support.Checks.bytesOf;
import static dev.cudajvm.suite.support.Checks.failureOf;
import static dev.cudajvm.suite.support.Checks.intsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaError;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaStream;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.Gate;
import dev.cudajvm.suite.support.NeedsGpu;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Allocation, slices, fills and copies within the device. */
class BufferTest extends DeviceTest {
  @Test
  void theLengthIsInBytesAndOutlivesClose() throws CudaException {
    CudaBuffer buffer = buffer(13);
    buffer.close();
    buffer.close();
    assertThat(buffer.getLength()).isEqualTo(13);
  }

  @Test
  void anEmptyBufferIsOpenUntilClosed() throws CudaException {
    CudaBuffer empty = own(new CudaBuffer(DEVICE, 0));
    empty.copyFrom(new int[0]);
    empty.copyTo(ByteBuffer.allocateDirect(0));
    empty.fillInt(1, 0);
    empty.copyFrom(buffer(4), 4, 4);
    assertOutOfBounds(1, () -> empty.copyFrom(new byte[1]));
    empty.close();
    assertClosed(() -> empty.copyFrom(new int[0]));
  }

  @ParameterizedTest
  @ValueSource(longs = {-1, Long.MIN_VALUE, Long.MAX_VALUE})
  void anAbsurdSizeIsOutOfMemory(long size) {
    assertFails(CudaError.MemoryAllocation, () -> new CudaBuffer(DEVICE, size));
  }

  @Test
  void runningOutOfMemoryGivesTheSizesAndLeavesTheDeviceUsable() throws CudaException {
    long size = 1L << 40;
    CudaException failure = failureOf(() -> new CudaBuffer(DEVICE, size));
    assertThat(failure.code).isEqualTo(CudaError.MemoryAllocation);
    assertThat(failure.isFatal()).isFalse();
    assertThat(failure).hasMessageContainingAll(Long.toString(size), "free", "OUT_OF_MEMORY");
    assertThat(intsOf(bufferOf(1, 2))).containsExactly(1, 2);
  }

  @Test
  void liveBuffersAreCounted() throws CudaException {
    long count = DEVICE.getAllocationCount();
    long bytes = DEVICE.getAllocatedBytes();
    CudaBuffer buffer = buffer(1000);
    buffer.slice(1, 2).close();
    assertThat(DEVICE.getAllocationCount()).isEqualTo(count + 1);
    assertThat(DEVICE.getAllocatedBytes()).isEqualTo(bytes + 1000);
    buffer.close();
    assertThat(DEVICE.getAllocatedBytes()).isEqualTo(bytes);
  }

  @Test
  void fillsTakeAValueAndThenACountOfElements() throws CudaException {
    CudaBuffer buffer = buffer(28);
    buffer.fillByte((byte) -2, 3);
    buffer.atOffset(4).fillChar('\uFEDC', 1);
    buffer.atOffset(8).fillShort((short) -3, 3);
    buffer.atOffset(16).fillInt(0x01020304, 1);
    buffer.atOffset(20).fillFloat(Float.intBitsToFloat(0x7FC12345), 1);
    assertThat(intsOf(buffer))
        .containsExactly(0x00FEFEFE, 0xFEDC, 0xFFFDFFFD, 0xFFFD, 0x01020304, 0x7FC12345, 0);
  }

  @Test
  void aFillChecksItsCountAndThenThatTheBufferIsOpen() throws CudaException {
    CudaBuffer buffer = buffer(11);
    buffer.close();
    assertOutOfBounds(-1, () -> buffer.fillByte((byte) 0, -1));
    assertOutOfBounds(12, () -> buffer.fillByte((byte) 0, 12));
    assertOutOfBounds(6, () -> buffer.fillChar('a', 6));
    assertOutOfBounds(6, () -> buffer.fillShort((short) 0, 6));
    assertOutOfBounds(3, () -> buffer.fillFloat(0, 3));
    assertOutOfBounds(1L << 62, () -> buffer.fillInt(0, 1L << 62));
    assertClosed(() -> buffer.fillInt(0, 2));
    assertClosed(() -> buffer.fillInt(0, 0));
  }

  @Test
  void aMisalignedFillIsInvalid() throws CudaException {
    CudaBuffer buffer = buffer(32);
    assertFails(CudaError.InvalidValue, () -> buffer.atOffset(1).fillShort((short) 0x102, 2));
    assertFails(CudaError.InvalidValue, () -> buffer.atOffset(2).fillInt(0x1020304, 2));
    assertThat(bytesOf(buffer)).containsOnly(0);
  }

  @Test
  void aDeviceCopyTakesByteOffsetsInTheSource() throws CudaException {
    CudaBuffer target = buffer(16);
    target.atOffset(4).copyFrom(bufferOf(1, 2, 3, 4, 5).atOffset(4), 4, 12);
    assertThat(intsOf(target)).containsExactly(0, 3, 4, 0);
  }

  @Test
  void aDeviceCopyChecksInOrder() throws CudaException {
    CudaBuffer source = buffer(16);
    CudaBuffer target = buffer(8);
    CudaBuffer open = buffer(8);
    source.close();
    target.close();
    assertThatNullPointerException().isThrownBy(() -> target.copyFrom((CudaBuffer) null, 2, 1));
    assertThatIllegalArgumentException().isThrownBy(() -> target.copyFrom(source, -1, -2));
    assertOutOfBounds(-1, () -> target.copyFrom(source, -1, 2));
    assertOutOfBounds(17, () -> target.copyFrom(source, 12, 17));
    assertOutOfBounds(9, () -> target.copyFrom(source, 1, 10));
    assertClosed(() -> target.copyFrom(open, 0, 0));
    assertClosed(() -> open.copyFrom(source, 0, 0));
  }

  @Test
  void fillsAndDeviceCopiesQueueBehindBlockingStreams() throws CudaException {
    CudaKernel iota = kernel("basic.ptx", "iota");
    CudaBuffer source = buffer(16);
    CudaBuffer target = buffer(16);
    CudaStream stream = stream();
    Gate gate = hold(stream);
    iota.launch(gridOver(4, stream), source, 1, 4);
    gate.openSoon();
    source.fillInt(9, 2);
    target.copyFrom(source, 0, 16);
    assertThat(intsOf(target)).containsExactly(9, 9, 3, 4);
  }

  @Test
  void slicesShareMemoryAndCountFromTheirReceiver() throws CudaException {
    CudaBuffer root = bufferOf(1, 2, 3, 4, 5);
    CudaBuffer inner = root.slice(4, 16).slice(4, 8);
    inner.copyFrom(new int[] {30});
    assertThat(inner.getLength()).isEqualTo(4);
    assertThat(intsOf(root)).containsExactly(1, 2, 30, 4, 5);
    assertOutOfBounds(2, () -> inner.copyFrom(new int[2]));
  }

  @Test
  void sliceRangesAreCheckedBeforeTheBufferIsFoundClosed() throws CudaException {
    CudaBuffer buffer = buffer(16);
    assertThat(bytesOf(buffer.atOffset(16))).isEmpty();
    buffer.close();
    assertThatIllegalArgumentException().isThrownBy(() -> buffer.atOffset(17));
    assertThatIllegalArgumentException().isThrownBy(() -> buffer.slice(5, 4));
    assertOutOfBounds(-1, () -> buffer.atOffset(-1));
    assertOutOfBounds(17, () -> buffer.slice(0, 17));
    assertOutOfBounds(Long.MIN_VALUE, () -> buffer.slice(Long.MIN_VALUE, Long.MAX_VALUE));
    assertClosed(() -> buffer.slice(0, 8));
  }

  @Test
  void aSliceOfEverythingIsTheBufferItselfEvenWhenClosed() throws CudaException {
    CudaBuffer buffer = buffer(16);
    assertThat(buffer.slice(0, 16)).isSameAs(buffer);
    buffer.close();
    assertThat(buffer.atOffset(0)).isSameAs(buffer);
  }

  @Test
  void closingASliceDisablesOnlyThatObject() throws CudaException {
    CudaBuffer root = bufferOf(1, 2, 3);
    CudaBuffer slice = root.atOffset(4);
    CudaBuffer inner = slice.atOffset(4);
    slice.close();
    assertClosed(() -> intsOf(slice));
    assertClosed(() -> slice.atOffset(4));
    assertThat(intsOf(inner)).containsExactly(3);
    assertThat(intsOf(root)).containsExactly(1, 2, 3);
  }

  @Test
  void closingTheRootFreesItAndDisablesEverySlice() throws CudaException {
    CudaBuffer root = bufferOf(1, 2, 3);
    CudaBuffer inner = root.atOffset(4).atOffset(4);
    long count = DEVICE.getAllocationCount();
    root.close();
    assertThat(DEVICE.getAllocationCount()).isEqualTo(count - 1);
    assertClosed(() -> intsOf(inner));
    assertClosed(() -> inner.slice(0, 1));
    inner.close();
  }

  @Test
  @NeedsGpu
  void offsetsReachPastFourGibibytes() throws CudaException {
    long far = (1L << 32) + 8;
    assumeTrue(DEVICE.getFreeMemory() > far + (1 << 28), "The device has too little memory");
    CudaBuffer buffer = own(new CudaBuffer(DEVICE, far + 8));
    buffer.fillByte((byte) 1, far + 8);
    buffer.atOffset(far).copyFrom(new int[] {7});
    buffer.copyFrom(buffer, far, far + 8);
    assertThat(intsOf(buffer.slice(0, 12))).containsExactly(7, 0x01010101, 0x01010101);
  }
}
