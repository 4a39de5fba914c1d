package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.assertClosed;
import static dev.cudajvm.suite.support.Checks.assertOutOfBounds;
import static dev.cudajvm.suite.support.Checks.assertSameBytes;
import static dev.cudajvm.suite.support.Checks.bytesOf;
import static dev.cudajvm.suite.support.Checks.randomBytes;
import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.ibm.cuda.Cuda;
import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaException;
import dev.cudajvm.suite.support.DeviceTest;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.FloatBuffer;
import java.nio.MappedByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Copies between device memory and every kind of NIO buffer. */
class NioCopyTest extends DeviceTest {
  @TempDir Path folder;

  /** Where a buffer's elements live. */
  private enum Kind {
    DIRECT,
    /** Direct buffers move as raw bytes, so that the order makes no difference. */
    DIRECT_BIG_ENDIAN,
    PINNED,
    ARRAY,
    HEAP_VIEW,
    /** Heap buffers move by value, so that the device sees little-endian elements regardless. */
    HEAP_VIEW_BIG_ENDIAN
  }

  /** A buffer, and a way to read all of it back as the bytes that a device would hold. */
  private record Host(Buffer buffer, Callable<byte[]> deviceBytes) {}

  private static Host host(Kind kind, Element type, byte[] deviceBytes) throws Exception {
    if (kind == Kind.ARRAY) {
      Object array = type.decode(deviceBytes);
      return new Host(type.wrap(array), () -> type.encode(array));
    }
    int length = deviceBytes.length;
    ByteBuffer memory =
        switch (kind) {
          case DIRECT, DIRECT_BIG_ENDIAN -> ByteBuffer.allocateDirect(length);
          case PINNED -> Cuda.allocatePinnedHostBuffer(length);
          default -> ByteBuffer.allocate(length);
        };
    int swapped = kind == Kind.HEAP_VIEW_BIG_ENDIAN ? type.size : 1;
    memory.put(0, reverseEach(swapped, deviceBytes));
    memory.order(kind.name().endsWith("BIG_ENDIAN") ? BIG_ENDIAN : LITTLE_ENDIAN);
    return new Host(
        type.view(memory),
        () -> {
          byte[] bytes = new byte[length];
          memory.get(0, bytes);
          return reverseEach(swapped, bytes);
        });
  }

  private static byte[] reverseEach(int size, byte[] bytes) {
    if (size == 1) {
      return bytes;
    }
    byte[] reversed = new byte[bytes.length];
    for (int i = 0; i < bytes.length; i++) {
      reversed[i] = bytes[i ^ (size - 1)];
    }
    return reversed;
  }

  static Stream<Arguments> everyBuffer() {
    return Stream.of(Kind.values())
        .flatMap(kind -> Stream.of(Element.values()).map(type -> arguments(kind, type)));
  }

  @ParameterizedTest
  @MethodSource("everyBuffer")
  void theElementsFromPositionToLimitMove(Kind kind, Element type) throws Exception {
    for (int count : new int[] {1, 1001, (5 << 20) / type.size + 3}) {
      byte[] source = randomBytes((count + 5) * type.size);
      byte[] moved = Arrays.copyOfRange(source, 3 * type.size, (3 + count) * type.size);
      try (CudaBuffer device = new CudaBuffer(DEVICE, moved.length)) {
        Buffer up = window(host(kind, type, source), count);
        for (Buffer buffer : List.of(type.readOnly(up), up)) {
          device.fillByte((byte) 0, moved.length);
          type.upload(device, buffer);
          assertThat(buffer.position()).isEqualTo(buffer.limit()).isEqualTo(count + 2);
          assertSameBytes("the upload", bytesOf(device), moved);
        }

        Host target = host(kind, type, new byte[source.length]);
        Buffer down = window(target, count);
        type.download(device, down);
        assertThat(down.position()).isEqualTo(down.limit()).isEqualTo(count + 2);
        byte[] expected = new byte[source.length];
        System.arraycopy(moved, 0, expected, 3 * type.size, moved.length);
        assertSameBytes("the download", target.deviceBytes().call(), expected);
      }
    }
  }

  /** Selects elements from the fourth on, through both a slice's offset and a position. */
  private static Buffer window(Host host, int count) {
    return host.buffer().position(1).slice().position(2).limit(2 + count);
  }

  @ParameterizedTest
  @MethodSource("everyBuffer")
  void aRefusedCopyLeavesThePositionAlone(Kind kind, Element type) throws Exception {
    byte[] bytes = randomBytes(9 * type.size);
    Host host = host(kind, type, bytes);
    Buffer buffer = host.buffer().position(2);
    CudaBuffer small = buffer(7L * type.size - 1);
    CudaBuffer large = buffer(128);

    assertOutOfBounds(7, () -> type.upload(small, buffer));
    assertOutOfBounds(7, () -> type.download(small, buffer));
    assertThatThrownBy(() -> type.download(large, type.readOnly(buffer)))
        .isInstanceOf(ReadOnlyBufferException.class);
    large.close();
    assertClosed(() -> type.upload(large, buffer));
    assertClosed(() -> type.download(large, buffer));
    assertClosed(() -> type.upload(large, buffer.duplicate().limit(2)));

    assertThat(buffer.position()).isEqualTo(2);
    assertThat(host.deviceBytes().call()).isEqualTo(bytes);
  }

  @Test
  void aStringCanBeUploaded() throws CudaException {
    CudaBuffer device = buffer(6);
    device.copyFrom(CharBuffer.wrap("xAé€", 1, 4));
    assertThat(bytesOf(device)).isEqualTo("Aé€".getBytes(UTF_16LE));
  }

  @Test
  void theByteOrderStaysAsItWas() throws CudaException {
    CudaBuffer device = buffer(4);
    for (ByteBuffer host : List.of(ByteBuffer.allocate(4), ByteBuffer.allocateDirect(4))) {
      device.copyFrom(host.putInt(0, 0x01020304));
      device.copyTo(host.clear());
      assertThat(host.order()).isEqualTo(BIG_ENDIAN);
      assertThat(bytesOf(device)).containsExactly(1, 2, 3, 4);
    }
  }

  @Test
  void nullIsNoBuffer() throws CudaException {
    CudaBuffer device = buffer(4);
    assertThatNullPointerException().isThrownBy(() -> device.copyFrom((FloatBuffer) null));
    assertThatNullPointerException().isThrownBy(() -> device.copyTo((ByteBuffer) null));
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "Windows cannot delete a file while it is mapped")
  void mappedFilesWorkAndAReadOnlyOneIsNotWritten() throws Exception {
    byte[] bytes = randomBytes((6 << 20) + 1);
    CudaBuffer device = buffer(bytes.length);
    FileChannel file = open(bytes);
    MappedByteBuffer readOnly = file.map(FileChannel.MapMode.READ_ONLY, 0, bytes.length);
    device.copyFrom(readOnly);
    assertThatThrownBy(() -> device.copyTo(readOnly.clear()))
        .isInstanceOf(ReadOnlyBufferException.class);

    MappedByteBuffer appended =
        file.map(FileChannel.MapMode.READ_WRITE, bytes.length, bytes.length);
    device.copyTo(appended);
    byte[] written = new byte[bytes.length];
    appended.get(0, written);
    assertSameBytes("the file", written, bytes);
  }

  /** Touching such a mapping from native code would end the JVM with SIGBUS. */
  @ParameterizedTest
  @ValueSource(ints = {8192, 12 << 20})
  @EnabledOnOs(value = OS.LINUX, disabledReason = "Windows cannot truncate a mapped file")
  void aTruncatedFileThrowsAndTheDeviceCarriesOn(int length) throws Exception {
    CudaBuffer device = buffer(length);
    FileChannel file = open(new byte[length]);
    MappedByteBuffer mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, length);
    file.truncate(0);

    assertThatThrownBy(() -> device.copyFrom(mapped.clear())).isInstanceOf(InternalError.class);
    assertThatThrownBy(() -> device.copyTo(mapped.clear())).isInstanceOf(InternalError.class);

    byte[] bytes = randomBytes(length);
    device.copyFrom(bytes);
    assertSameBytes("a later copy", bytesOf(device), bytes);
  }

  private FileChannel open(byte[] content) throws IOException {
    Path file = Files.write(folder.resolve("data"), content);
    return own(FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE));
  }

  @ParameterizedTest
  @ValueSource(ints = {8192, 12 << 20})
  @EnabledForJreRange(min = JRE.JAVA_22, disabledReason = "Arenas came with Java 22")
  void theViewOfAClosedArenaThrows(int length) throws Exception {
    Class<?> arenas = Class.forName("java.lang.foreign.Arena");
    Method asBuffer = Class.forName("java.lang.foreign.MemorySegment").getMethod("asByteBuffer");
    CudaBuffer device = buffer(length);
    ByteBuffer view;
    try (AutoCloseable arena = (AutoCloseable) arenas.getMethod("ofConfined").invoke(null)) {
      Object segment = arenas.getMethod("allocate", long.class).invoke(arena, length);
      view = (ByteBuffer) asBuffer.invoke(segment);
      // While it is open it works, although no other thread may touch it.
      device.copyFrom(view.put(length - 1, (byte) 7));
      assertThat(bytesOf(device)).endsWith(0, 7);
    }
    assertThatIllegalStateException().isThrownBy(() -> device.copyFrom(view.clear()));
    assertThatIllegalStateException().isThrownBy(() -> device.copyTo(view.clear()));
  }
}
