package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.afterCollection;
import static dev.cudajvm.suite.support.Checks.assertClosed;
import static dev.cudajvm.suite.support.Checks.assertSameBytes;
import static dev.cudajvm.suite.support.Checks.bytesOf;
import static dev.cudajvm.suite.support.Checks.eventually;
import static dev.cudajvm.suite.support.Checks.intsOf;
import static dev.cudajvm.suite.support.Checks.randomBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.ibm.cuda.Cuda;
import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaHostBuffer;
import com.ibm.cuda.CudaStream;
import dev.cudajvm.suite.support.ChildJvm;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.Gate;
import dev.cudajvm.suite.support.LogCapture;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Pinned host memory that can be closed, and its views. */
class HostBufferTest extends DeviceTest {
  @Test
  void everyViewIsLittleEndianOverTheSameBytes() throws CudaException {
    CudaHostBuffer host = own(new CudaHostBuffer(DEVICE, 8));
    host.asByteBuffer().put(new byte[] {1, 2, 3, 4, 5, 6, 7, 8});
    assertThat(host.asCharBuffer().get(1)).isEqualTo((char) 0x0403);
    assertThat(host.asShortBuffer().get(3)).isEqualTo((short) 0x0807);
    assertThat(host.asIntBuffer().get(1)).isEqualTo(0x08070605);
    assertThat(host.asLongBuffer().get(0)).isEqualTo(0x0807060504030201L);
    assertThat(host.asFloatBuffer().get(0)).isEqualTo(Float.intBitsToFloat(0x04030201));
    assertThat(host.asDoubleBuffer().get(0))
        .isEqualTo(Double.longBitsToDouble(0x0807060504030201L));
  }

  @Test
  void aSliceSharesTheMemoryAndClosesAlone() throws CudaException {
    CudaHostBuffer host = own(new CudaHostBuffer(DEVICE, 16));
    CudaHostBuffer slice = host.slice(4, 16).slice(4, 8);
    assertThat(slice.asIntBuffer().put(0, 77).capacity()).isOne();
    slice.close();
    assertClosed(slice::asIntBuffer);
    assertThat(host.asIntBuffer().get(2)).isEqualTo(77);
    host.slice(0, 16).close();
    assertThat(host.asIntBuffer().capacity()).isEqualTo(4);
    assertThatThrownBy(() -> host.slice(0, 17))
        .isInstanceOf(IndexOutOfBoundsException.class)
        .hasMessageContainingAll("17", "16");
    assertThatThrownBy(() -> buffer(8).copyToAsync(host, null))
        .isInstanceOf(IndexOutOfBoundsException.class)
        .hasMessageContaining("16 bytes, but this buffer has 8");
    assertThatIllegalArgumentException().isThrownBy(() -> host.slice(8, 4));
  }

  @Test
  void theSizeMayBeZeroButNotNegative() throws CudaException {
    CudaHostBuffer empty = own(new CudaHostBuffer(DEVICE, 0));
    assertThat(empty.asByteBuffer().capacity()).isZero();
    buffer(0).copyFromAsync(empty, null);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new CudaHostBuffer(DEVICE, -1))
        .withMessageContaining("-1");
  }

  @Test
  void aClosedBufferAndItsSlicesRefuseEverything() throws CudaException {
    CudaBuffer buffer = buffer(8);
    CudaHostBuffer host = new CudaHostBuffer(DEVICE, 8);
    CudaHostBuffer slice = host.slice(0, 4);
    host.close();
    host.close();
    for (CudaHostBuffer closed : List.of(host, slice)) {
      assertClosed(closed::asByteBuffer);
      assertClosed(() -> closed.slice(1, 2));
      assertClosed(() -> buffer.copyFromAsync(closed, null));
      assertClosed(() -> buffer.copyToAsync(closed, null));
    }
    assertThat(host.getLength()).isEqualTo(8);
  }

  /** In a child, since memory that was viewed stays pinned until some later collection. */
  @Test
  void theLastBytesOfThreeGibibytesCanBeReached() throws Exception {
    new ChildJvm().run(getClass(), "pinThreeGibibytes");
  }

  static void pinThreeGibibytes() throws CudaException {
    long size = 3L << 30;
    try (CudaHostBuffer host = new CudaHostBuffer(DEVICE, size);
        CudaBuffer buffer = new CudaBuffer(DEVICE, 4)) {
      assertThat(host.getLength()).isEqualTo(size);
      assertThatThrownBy(host::asByteBuffer)
          .isInstanceOf(UnsupportedOperationException.class)
          .hasMessageContainingAll(Long.toString(size), "slice");

      CudaHostBuffer end = host.slice(size - 4, size);
      // An offset that was cut to 31 bits would land here.
      IntBuffer alias = host.slice((1L << 30) - 4, 1L << 30).asIntBuffer().put(0, -1);
      buffer.fillInt(0x11223344, 1);
      buffer.copyToAsync(end, null);
      DEVICE.synchronize();
      ByteBuffer last = host.slice(size - 1, size).asByteBuffer();
      assertThat(last.get(0)).isEqualTo((byte) 0x11);
      last.put(0, (byte) 0x55);
      buffer.copyFromAsync(end, null);
      assertThat(intsOf(buffer)).containsExactly(0x55223344);
      assertThat(alias.get(0)).isEqualTo(-1);
    }
  }

  /** The count of pinned bytes belongs to the process, so only a fresh one can read it exactly. */
  @Test
  void memoryLivesExactlyAsLongAsSomethingUsesIt() throws Exception {
    new ChildJvm()
        .run(
            getClass(),
            "closingFreesAtOnceWhatWasNeverViewed",
            "aViewOutlivesClose",
            "aCopyInFlightOutlivesClose",
            "aCopyInFlightOutlivesADrop");
  }

  static void closingFreesAtOnceWhatWasNeverViewed() throws CudaException {
    try (CudaHostBuffer host = new CudaHostBuffer(DEVICE, 1000)) {
      assertThat(Cuda.getPinnedBytes()).isEqualTo(host.getLength());
    }
    assertThat(Cuda.getPinnedBytes()).isZero();
  }

  static void aViewOutlivesClose() throws Exception {
    useAViewOfClosedMemory();
    afterCollection("the memory follows its view", () -> Cuda.getPinnedBytes() == 0);
  }

  private static void useAViewOfClosedMemory() throws Exception {
    IntBuffer view;
    try (CudaHostBuffer host = new CudaHostBuffer(DEVICE, 1 << 20)) {
      view = host.asIntBuffer().slice(100, 2).duplicate();
    }
    try (LogCapture log = new LogCapture()) {
      new CudaHostBuffer(DEVICE, 333).slice(0, 1);
      afterCollection("a later leak is reaped", () -> !log.containing("333").isEmpty());
    }
    eventually("only that leak is freed", () -> Cuda.getPinnedBytes() == 1 << 20);
    try (CudaBuffer buffer = new CudaBuffer(DEVICE, 8)) {
      buffer.copyFrom(view.put(0, 5).put(1, 6));
      assertThat(intsOf(buffer)).containsExactly(5, 6);
    }
  }

  static void aCopyInFlightOutlivesClose() throws Exception {
    uploadFromAbandonedMemory(true);
  }

  static void aCopyInFlightOutlivesADrop() throws Exception {
    uploadFromAbandonedMemory(false);
  }

  private static void uploadFromAbandonedMemory(boolean close) throws Exception {
    // Too few for staging, whose pinned memory would be counted too.
    byte[] bytes = randomBytes(2000);
    try (LogCapture log = new LogCapture();
        CudaBuffer buffer = new CudaBuffer(DEVICE, bytes.length);
        CudaStream stream = new CudaStream(DEVICE, CudaStream.FLAG_NON_BLOCKING, 0)) {
      try (Gate gate = holdAnUpload(bytes, buffer, stream, close)) {
        afterCollection(
            "a drop is reported",
            () -> log.containing("CudaHostBuffer of 2000 bytes").size() == (close ? 0 : 1));
        assertThat(Cuda.getPinnedBytes()).isEqualTo(bytes.length);
        gate.open();
      }
      stream.synchronize();
      assertSameBytes("the upload", bytesOf(buffer), bytes);
      eventually("the memory follows the copy", () -> Cuda.getPinnedBytes() == 0);
    }
  }

  /** Fills the pinned memory through the device, since a view would keep it alive by itself. */
  private static Gate holdAnUpload(
      byte[] bytes, CudaBuffer buffer, CudaStream stream, boolean close) throws CudaException {
    CudaHostBuffer host = new CudaHostBuffer(DEVICE, bytes.length);
    buffer.copyFrom(bytes);
    buffer.copyToAsync(host, null);
    buffer.fillByte((byte) 0, bytes.length);
    DEVICE.synchronize();
    Gate gate = Gate.on(stream);
    buffer.copyFromAsync(host, stream);
    if (close) {
      host.close();
    }
    return gate;
  }
}
