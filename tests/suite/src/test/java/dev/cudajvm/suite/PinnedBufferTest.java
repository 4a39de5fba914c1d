package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.afterCollection;
import static dev.cudajvm.suite.support.Checks.eventually;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.ibm.cuda.Cuda;
import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaException;
import dev.cudajvm.suite.support.ChildJvm;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.Threads;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@link Cuda#allocatePinnedHostBuffer}, whose memory only the collector frees. */
class PinnedBufferTest extends DeviceTest {
  @ParameterizedTest
  @ValueSource(ints = {0, 1, 4097})
  void itIsDirectWritableAndLittleEndian(int capacity) throws CudaException {
    ByteBuffer buffer = Cuda.allocatePinnedHostBuffer(capacity);
    assertThat(buffer.isDirect()).isTrue();
    assertThat(buffer.isReadOnly()).isFalse();
    assertThat(buffer.order()).isEqualTo(LITTLE_ENDIAN);
    assertThat(buffer.position()).isZero();
    assertThat(buffer.limit()).isEqualTo(buffer.capacity()).isEqualTo(capacity);
  }

  @ParameterizedTest
  @ValueSource(longs = {-1, 1L << 31, Long.MIN_VALUE})
  void theCapacityMustFitAByteBuffer(long capacity) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Cuda.allocatePinnedHostBuffer(capacity))
        .withMessageContaining(Long.toString(capacity));
  }

  @Test
  void pinnedMemoryIsFreedOnceUnused() throws Exception {
    // Staging memory is counted with the rest, so other tests would disturb the figures.
    String output =
        new ChildJvm()
            .property("cudajvm.staging.idleMillis", 50)
            .run(getClass(), "aViewKeepsItsBufferAlive", "idleStagingMemoryGoesAway");
    assertThat(output).as("reports of leaks").doesNotContain("WARNING");
  }

  static void aViewKeepsItsBufferAlive() throws Exception {
    int size = 1 << 20;
    List<IntBuffer> views = new ArrayList<>();
    views.add(Cuda.allocatePinnedHostBuffer(size).slice(8, 8).order(LITTLE_ENDIAN).asIntBuffer());
    Cuda.allocatePinnedHostBuffer(size);

    afterCollection("the dropped buffer is freed", () -> Cuda.getPinnedBytes() < 2L * size);
    assertThat(Cuda.getPinnedBytes()).isEqualTo(size);
    try (CudaBuffer device = new CudaBuffer(DEVICE, 8)) {
      device.fillInt(6, 2);
      device.copyTo(views.get(0));
    }
    assertThat(views.get(0).get(1)).isEqualTo(6);

    views.clear();
    afterCollection("the viewed buffer is freed", () -> Cuda.getPinnedBytes() == 0);
  }

  static void idleStagingMemoryGoesAway() throws Exception {
    try (CudaBuffer device = new CudaBuffer(DEVICE, 8 << 20)) {
      device.copyFrom(new byte[8 << 20]);
    }
    eventually("the staging memory is freed", () -> Cuda.getPinnedBytes() == 0);
  }

  /** Idle memory is freed in the background and counts until then, so none may go idle here. */
  @Test
  void stagingMemoryIsBounded() throws Exception {
    new ChildJvm()
        .property("cudajvm.staging.idleMillis", 1_000_000)
        .run(getClass(), "manyThreadsCopyAtOnce");
  }

  static void manyThreadsCopyAtOnce() throws Exception {
    byte[] bytes = new byte[8 << 20];
    Threads.together(
        24,
        thread -> {
          try (CudaBuffer device = new CudaBuffer(DEVICE, bytes.length)) {
            device.copyFrom(bytes);
            assertThat(Cuda.getPinnedBytes()).isLessThanOrEqualTo(128 << 20);
          }
        });
  }
}
