package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.assertClosed;
import static dev.cudajvm.suite.support.Checks.assertOutOfBounds;
import static dev.cudajvm.suite.support.Checks.assertSameBytes;
import static dev.cudajvm.suite.support.Checks.intsOf;
import static dev.cudajvm.suite.support.Checks.randomBytes;
import static org.assertj.core.api.Assertions.assertThat;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaHostBuffer;
import com.ibm.cuda.CudaStream;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.Gate;
import java.nio.IntBuffer;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Copies and fills that are only queued. */
class AsyncCopyTest extends DeviceTest {
  @Test
  void aChainOfCopiesRunsInItsStreamsOrderAndNotBefore() throws CudaException {
    byte[] bytes = randomBytes(1 << 20);
    CudaHostBuffer in = own(new CudaHostBuffer(DEVICE, bytes.length));
    CudaHostBuffer out = own(new CudaHostBuffer(DEVICE, bytes.length));
    out.asByteBuffer().put(new byte[bytes.length]);
    CudaBuffer first = buffer(bytes.length);
    CudaBuffer second = buffer(bytes.length);
    CudaStream stream = nonBlockingStream();

    Gate gate = hold(stream);
    first.copyFromAsync(in, stream);
    second.copyFromAsync(first, stream);
    second.copyToAsync(out, stream);
    // Only a copy that reads its source when its turn comes can see this.
    in.asByteBuffer().put(bytes);
    assertSameBytes("the target, too early", contentOf(out), new byte[bytes.length]);
    gate.open();
    stream.synchronize();
    assertSameBytes("the target", contentOf(out), bytes);
  }

  @Test
  void slicesChooseWhatMovesAndANullStreamIsTheDefaultOne() throws CudaException {
    CudaHostBuffer host = own(new CudaHostBuffer(DEVICE, 16));
    host.asIntBuffer().put(new int[] {1, 2, 3, 4});
    CudaBuffer buffer = buffer(20);
    buffer.atOffset(4).copyFromAsync(host.slice(8, 16), null);
    buffer.atOffset(16).copyFromAsync(buffer.slice(4, 8), null);
    buffer.atOffset(8).copyToAsync(host.slice(0, 4), null);
    assertThat(intsOf(buffer)).containsExactly(0, 3, 4, 0, 3);
    assertThat(host.asIntBuffer()).isEqualTo(IntBuffer.wrap(new int[] {4, 2, 3, 4}));
  }

  @Test
  void fillsOfEachWidthRunInOrder() throws CudaException {
    CudaBuffer buffer = buffer(20);
    CudaStream stream = nonBlockingStream();
    buffer.fillFloatAsync(-1.5f, 4, stream);
    buffer.fillIntAsync(0x01020304, 3, stream);
    buffer.fillShortAsync((short) 0xA1B2, 4, stream);
    buffer.fillByteAsync((byte) 0xC3, 3, stream);
    buffer.fillIntAsync(9, 0, stream);
    stream.synchronize();
    assertThat(intsOf(buffer))
        .containsExactly(0xA1C3C3C3, 0xA1B2A1B2, 0x01020304, Float.floatToIntBits(-1.5f), 0);
  }

  @Test
  void moreThanTheBufferHoldsIsRefused() throws CudaException {
    CudaBuffer buffer = buffer(8);
    CudaBuffer larger = buffer(9);
    CudaHostBuffer host = own(new CudaHostBuffer(DEVICE, 9));
    assertOutOfBounds(9, () -> buffer.copyFromAsync(host, null));
    assertOutOfBounds(9, () -> buffer.copyToAsync(host, null));
    assertOutOfBounds(9, () -> buffer.copyFromAsync(larger, null));
    assertOutOfBounds(3, () -> buffer.fillIntAsync(0, 3, null));
    assertOutOfBounds(-1, () -> buffer.fillByteAsync((byte) 0, -1, null));
  }

  @Test
  void aClosedStreamIsRefused() throws CudaException {
    CudaBuffer buffer = buffer(8);
    CudaHostBuffer host = own(new CudaHostBuffer(DEVICE, 8));
    CudaStream stream = stream();
    stream.close();
    assertClosed(() -> buffer.copyFromAsync(host, stream));
    assertClosed(() -> buffer.copyFromAsync(buffer, stream));
    assertClosed(() -> buffer.fillIntAsync(0, 1, stream));
  }

  @Test
  void queuedCopiesOutliveTheirStreamAndTheirSources() throws CudaException {
    CudaBuffer source = bufferOf(7, 8, 9);
    CudaBuffer target = buffer(12);
    CudaHostBuffer between = own(new CudaHostBuffer(DEVICE, 12));
    CudaStream stream = nonBlockingStream();
    Gate gate = hold(stream);
    source.copyToAsync(between, stream);
    target.copyFromAsync(between, stream);
    stream.close();
    between.close();
    gate.openSoon();
    source.close();
    DEVICE.synchronize();
    assertThat(intsOf(target)).containsExactly(7, 8, 9);
  }

  /** The driver's own copy from ordinary memory may return before the data has arrived. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aSmallBlockingUploadIsCompleteForEveryStreamWhenItReturns(boolean pooled)
      throws CudaException {
    CudaStream stream = nonBlockingStream();
    int[] values = new int[4096];
    CudaBuffer buffer =
        pooled
            ? own(DEVICE.getMemoryPool().allocate(4L * values.length, stream))
            : buffer(4L * values.length);
    CudaHostBuffer last = own(new CudaHostBuffer(DEVICE, 4));
    IntBuffer view = last.asIntBuffer();
    for (int round = 1; round <= 200; round++) {
      Arrays.fill(values, round);
      buffer.copyFrom(values);
      buffer.atOffset(buffer.getLength() - 4).copyToAsync(last, stream);
      stream.synchronize();
      assertThat(view.get(0)).isEqualTo(round);
    }
  }

  private static byte[] contentOf(CudaHostBuffer host) {
    byte[] bytes = new byte[(int) host.getLength()];
    host.asByteBuffer().get(bytes);
    return bytes;
  }
}
