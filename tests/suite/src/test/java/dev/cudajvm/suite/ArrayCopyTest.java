package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.afterCollection;
import static dev.cudajvm.suite.support.Checks.assertClosed;
import static dev.cudajvm.suite.support.Checks.assertOutOfBounds;
import static dev.cudajvm.suite.support.Checks.assertSameBytes;
import static dev.cudajvm.suite.support.Checks.bytesOf;
import static dev.cudajvm.suite.support.Checks.intsOf;
import static dev.cudajvm.suite.support.Checks.randomBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaStream;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.Gate;
import dev.cudajvm.suite.support.Threads;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Copies between device memory and Java arrays, small and staged. */
class ArrayCopyTest extends DeviceTest {
  private static final int MIB = 1 << 20;

  /** Either side of the sizes where a copy might change its path or its number of chunks. */
  private static final int[] AWKWARD_BYTES = {
    1, 24, 4095, 4104, 65_536, 65_544, 300_007, MIB - 1, MIB + 8, 4 * MIB, 9 * MIB + 24
  };

  @ParameterizedTest
  @EnumSource
  void aRangeOfAnySizeMovesExactlyItsBytes(Element type) throws Exception {
    int guard = 3;
    for (int awkward : AWKWARD_BYTES) {
      int count = Math.max(1, awkward / type.size);
      int length = count * type.size;
      int margin = guard * type.size;
      byte[] source = randomBytes(length + 2 * margin);
      byte[] expected = new byte[source.length];
      System.arraycopy(source, margin, expected, margin, length);

      try (CudaBuffer device = new CudaBuffer(DEVICE, source.length)) {
        device.fillByte((byte) 0, source.length);
        type.upload(device.atOffset(margin), type.decode(source), guard, guard + count);
        assertSameBytes("the upload", bytesOf(device), expected);

        device.copyFrom(source);
        Object target = type.newArray(count + 2 * guard);
        type.download(device.atOffset(margin), target, guard, guard + count);
        assertSameBytes("the download", type.encode(target), expected);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aWholeArrayGoesToTheStartAtAnyAlignment(Element type) throws Exception {
    byte[] bytes = randomBytes(5 * type.size);
    CudaBuffer device = buffer(64).atOffset(1);
    type.upload(device, type.decode(bytes));
    assertThat(bytesOf(device)).isEqualTo(Arrays.copyOf(bytes, 63));

    Object target = type.newArray(5);
    type.download(device, target);
    assertThat(type.encode(target)).isEqualTo(bytes);
  }

  @ParameterizedTest
  @EnumSource
  void checksComeInOrderAndMoveNothing(Element type) throws Exception {
    CudaBuffer open = buffer(5L * type.size - 1);
    CudaBuffer closed = buffer(open.getLength());
    closed.close();
    byte[] bytes = randomBytes(7 * type.size);
    Object array = type.decode(bytes);

    for (Copy copy : List.<Copy>of(type::upload, type::download)) {
      for (CudaBuffer device : List.of(open, closed)) {
        assertThatNullPointerException().isThrownBy(() -> copy.run(device, null));
        assertThatNullPointerException().isThrownBy(() -> copy.run(device, null, 2, 1));
        assertThatIllegalArgumentException().isThrownBy(() -> copy.run(device, array, -1, -2));
        assertOutOfBounds(-3, () -> copy.run(device, array, -3, 1));
        assertOutOfBounds(8, () -> copy.run(device, array, 6, 8));
        assertOutOfBounds(5, () -> copy.run(device, array, 1, 6));
        assertOutOfBounds(7, () -> copy.run(device, array));
      }
      assertClosed(() -> copy.run(closed, array, 0, 4));
      assertClosed(() -> copy.run(closed, array, 7, 7));
      copy.run(open, array, 7, 7);
    }
    assertThat(bytesOf(open)).containsOnly(0);
    assertThat(type.encode(array)).isEqualTo(bytes);
  }

  private interface Copy {
    void run(CudaBuffer device, Object array, int... range) throws Exception;
  }

  /** Small probes take the plain path, so a mistake that both directions share still shows. */
  @Test
  void aHundredMebibytesArriveInOrder() throws CudaException {
    int count = 25 * MIB + 13;
    int[] values = new int[count];
    Arrays.setAll(values, i -> i);
    CudaBuffer device = bufferOf(values);

    for (int at = count - 1; at >= 0; at -= 100_003) {
      assertThat(intsOf(device.slice(4L * at, 4L * at + 4))).containsExactly(at);
    }
    assertThat(Arrays.mismatch(intsOf(device), values)).isEqualTo(-1);
  }

  @Test
  void threadsShareTheStagingMemory() throws Exception {
    Threads.together(
        8,
        thread -> {
          byte[] bytes = randomBytes(5 * MIB + thread * 700_001);
          try (CudaBuffer device = new CudaBuffer(DEVICE, bytes.length)) {
            for (int round = 0; round < 3; round++) {
              bytes[round * MIB]++;
              device.copyFrom(bytes);
              assertSameBytes("round " + round, bytesOf(device), bytes);
            }
          }
        });
  }

  @ParameterizedTest
  @ValueSource(ints = {16, 3 * MIB})
  void aDownloadWaitsForBlockingStreams(int count) throws CudaException {
    CudaKernel iota = kernel("basic.ptx", "iota");
    CudaBuffer device = buffer(4L * count);
    CudaStream stream = stream();
    Gate gate = hold(stream);
    iota.launch(gridOver(8, stream), device, 1, 8);
    iota.launch(gridOver(8, stream), device.atOffset(4L * count - 32), 9, 8);
    stream.close();

    gate.openSoon();
    assertThat(intsOf(device)).startsWith(1, 2, 3, 4).endsWith(13, 14, 15, 16);
  }

  @ParameterizedTest
  @ValueSource(ints = {16, 3 * MIB})
  void anUploadFallsBetweenEarlierAndLaterWorkOfBlockingStreams(int count) throws CudaException {
    CudaKernel increment = kernel("basic.ptx", "increment");
    CudaBuffer device = buffer(4L * count);
    CudaStream stream = stream();
    int[] values = new int[count];
    Arrays.fill(values, 100);

    Gate gate = hold(stream);
    increment.launch(gridOver(1, stream), device, 1);
    gate.openSoon();
    device.copyFrom(values);
    Arrays.fill(values, -1);
    increment.launch(gridOver(1, stream), device.atOffset(4L * count - 4), 1);

    assertThat(intsOf(device)).startsWith(100, 100).endsWith(100, 101);
  }

  /** If the copy pinned its array while it waited, the callback's collection would never end. */
  @ParameterizedTest
  @ValueSource(ints = {4096, 12 * MIB})
  void aWaitingCopyLetsTheCollectorRun(int length) throws Exception {
    CudaBuffer device = buffer(length);
    byte[] bytes = randomBytes(length);
    byte[] back = new byte[length];
    for (boolean upload : new boolean[] {true, false}) {
      WeakReference<Object> garbage = new WeakReference<>(new Object());
      Gate gate = own(Gate.on(DEVICE));
      Future<?> copy =
          Threads.start(
              () -> {
                if (upload) {
                  device.copyFrom(bytes);
                } else {
                  device.copyTo(back);
                }
                return null;
              });
      Thread.sleep(30);
      afterCollection("garbage is collected", () -> garbage.get() == null);
      gate.close();
      copy.get();
    }
    assertSameBytes("the round trip", back, bytes);
  }
}
