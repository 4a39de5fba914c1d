package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.assertSameBytes;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaStream;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.Threads;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Seeded random calls, valid and not, from several threads at once, checked against byte arrays.
 *
 * <p>Each thread has buffers and a stream of its own, so that its results are certain, while all
 * share the device, its default stream, the kernel and the staging memory.
 */
class ModelTest extends DeviceTest {
  private static final int THREADS = 6;
  private static final int STEPS = 1000;

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void randomCallsMatchTheModel(long seed) throws Exception {
    CudaKernel increment = kernel("basic.ptx", "increment");
    Set<Class<?>> refusals = Collections.synchronizedSet(new HashSet<>());
    Threads.together(
        THREADS, thread -> new Walk(seed * THREADS + thread, increment, refusals).run());
    assertThat(refusals)
        .containsExactlyInAnyOrder(
            IllegalArgumentException.class,
            IndexOutOfBoundsException.class,
            IllegalStateException.class);
  }

  /** A buffer or slice, and the part of a byte array that it should equal. */
  private static final class View {
    final CudaBuffer buffer;
    final ByteBuffer model;
    final View root;
    boolean closed;

    View(CudaBuffer buffer, ByteBuffer model, View root) {
      this.buffer = buffer;
      this.model = model.order(LITTLE_ENDIAN);
      this.root = root == null ? this : root;
    }

    int length() {
      return model.capacity();
    }

    boolean isUsable() {
      return !closed && !root.closed;
    }

    byte[] bytes(int from, int to) {
      byte[] bytes = new byte[to - from];
      model.get(from, bytes);
      return bytes;
    }
  }

  /** One thread's sequence. */
  private final class Walk {
    private final long seed;
    private final SplittableRandom random;
    private final CudaKernel increment;
    private final Set<Class<?>> refusals;
    private final View[] views = new View[6];
    private CudaStream stream;
    private boolean streamOpen = true;
    private int step;

    Walk(long seed, CudaKernel increment, Set<Class<?>> refusals) throws CudaException {
      this.seed = seed;
      this.random = new SplittableRandom(seed);
      this.increment = increment;
      this.refusals = refusals;
      this.stream = stream();
    }

    void run() throws CudaException {
      for (int slot = 0; slot < views.length; slot++) {
        allocate(slot);
      }
      for (step = 0; step < STEPS; step++) {
        int slot = random.nextInt(views.length);
        View view = views[slot];
        switch (random.nextInt(16)) {
          case 0, 1 -> allocate(slot);
          case 2 -> close(view);
          case 3 -> slice(view);
          case 4, 5, 6 -> upload(view);
          case 7, 8 -> fill(view);
          case 9, 10 -> copy(views[random.nextInt(views.length)], view);
          case 11, 12 -> launch(view);
          case 13 -> toggleStream();
          default -> download(view);
        }
      }
      Stream.of(views).forEach(this::download);
    }

    private void allocate(int slot) throws CudaException {
      if (views[slot] != null) {
        close(views[slot]);
      }
      int length = random.nextInt(60) == 0 ? random.nextInt(5 << 20) : random.nextInt(300);
      CudaBuffer buffer = own(new CudaBuffer(DEVICE, length));
      buffer.fillByte((byte) 0, length);
      views[slot] = new View(buffer, ByteBuffer.allocate(length), null);
    }

    private void close(View view) throws CudaException {
      view.buffer.close();
      view.closed = true;
    }

    private void slice(View view) {
      int from = near(view.length() / 2);
      int to = near(view.length());
      if (from == 0 && to == view.length()) {
        assertThat(view.buffer.slice(from, to)).isSameAs(view.buffer);
        return;
      }
      expect(
          refusalOf(from, to, view.length(), view.length(), view.isUsable()),
          () -> {
            CudaBuffer slice = view.buffer.slice(from, to);
            views[random.nextInt(views.length)] =
                new View(slice, view.model.slice(from, to - from), view.root);
          });
    }

    private void upload(View view) {
      byte[] bytes = new byte[view.length() + 8];
      random.nextBytes(bytes);
      int from = near(8);
      int to = near(bytes.length);
      if (expect(
          refusalOf(from, to, bytes.length, view.length(), view.isUsable()),
          () -> view.buffer.copyFrom(bytes, from, to))) {
        view.model.put(0, bytes, from, to - from);
      }
    }

    private void download(View view) {
      byte[] bytes = new byte[view.length()];
      if (expect(stateOf(view.isUsable()), () -> view.buffer.copyTo(bytes))) {
        assertSameBytes(where(), bytes, view.bytes(0, view.length()));
      }
    }

    private void fill(View view) {
      int count = near(view.length());
      byte value = (byte) random.nextInt();
      boolean fits = count >= 0 && count <= view.length();
      if (expect(
          fits ? stateOf(view.isUsable()) : IndexOutOfBoundsException.class,
          () -> view.buffer.fillByte(value, count))) {
        byte[] filled = new byte[count];
        Arrays.fill(filled, value);
        view.model.put(0, filled);
      }
    }

    private void copy(View source, View target) {
      if (source.root == target.root) {
        return; // CUDA does not define a copy between ranges that overlap.
      }
      int from = near(source.length() / 2);
      int to = near(source.length());
      boolean usable = source.isUsable() && target.isUsable();
      if (expect(
          refusalOf(from, to, source.length(), target.length(), usable),
          () -> target.buffer.copyFrom(source.buffer, from, to))) {
        target.model.put(0, source.bytes(from, to));
      }
    }

    private void launch(View view) {
      // A misaligned access would be a fatal fault, so such a view gets no elements.
      int count = view.model.arrayOffset() % 4 == 0 ? Math.min(view.length() / 4, 64) : 0;
      boolean onStream = random.nextBoolean();
      boolean usable = view.isUsable() && (streamOpen || !onStream);
      CudaGrid grid = new CudaGrid(2, 32, onStream ? stream : null);
      if (usable && random.nextInt(8) == 0) {
        expect(IllegalArgumentException.class, () -> increment.launch(grid, view.buffer, 1f));
      } else if (expect(stateOf(usable), () -> increment.launch(grid, view.buffer, count))) {
        for (int i = 0; i < 4 * count; i += 4) {
          view.model.putInt(i, view.model.getInt(i) + 1);
        }
      }
    }

    private void toggleStream() throws CudaException {
      if (streamOpen) {
        stream.synchronize(); // Nothing orders its work before that of the next stream.
        stream.close();
      } else {
        stream = stream();
      }
      streamOpen = !streamOpen;
    }

    /** Returns a number from 0 to a limit, or now and then one just outside. */
    private int near(int limit) {
      return switch (random.nextInt(12)) {
        case 0 -> -1;
        case 1 -> limit + 1;
        case 2, 3 -> limit;
        case 4, 5 -> 0;
        default -> random.nextInt(limit + 1);
      };
    }

    /** Makes a call that has to throw a class, or for null nothing; tells whether it worked. */
    private boolean expect(Class<?> refusal, ThrowingCallable call) {
      Throwable thrown = catchThrowable(call);
      if (refusal == null) {
        assertThat(thrown).as(this::where).doesNotThrowAnyException();
        return true;
      }
      assertThat(thrown).as(this::where).isExactlyInstanceOf(refusal);
      refusals.add(refusal);
      return false;
    }

    private String where() {
      return "step " + step + " of walk " + seed;
    }
  }

  private static Class<?> refusalOf(int from, int to, int length, int room, boolean usable) {
    if (from > to) {
      return IllegalArgumentException.class;
    }
    if (from < 0 || to > length || to - from > room) {
      return IndexOutOfBoundsException.class;
    }
    return stateOf(usable);
  }

  private static Class<?> stateOf(boolean usable) {
    return usable ? null : IllegalStateException.class;
  }
}
