package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.failureOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.Dim3;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The classes that work without a driver. */
class ValueTypesTest {
  @Test
  void aDeviceIsItsNumber() {
    CudaDevice device = new CudaDevice(-7);
    assertThat(device.getDeviceId()).isEqualTo(-7);
    assertThat(device.hashCode()).isEqualTo(-7);
    assertThat(device).isEqualTo(new CudaDevice(-7)).isNotEqualTo(new CudaDevice(7));
    assertThat(device.equals(null)).isFalse();
  }

  @Test
  void omittedExtentsAreOne() {
    assertThat(Stream.of(new Dim3(2), new Dim3(2, 3), new Dim3(2, 3, -4)))
        .extracting(dim -> List.of(dim.x, dim.y, dim.z))
        .containsExactly(List.of(2, 1, 1), List.of(2, 3, 1), List.of(2, 3, -4));
  }

  @Test
  void aGridTakesBlocksThenThreadsThenSharedBytesUnchecked() {
    Dim3 blocks = new Dim3(2, 3, 4);
    Dim3 threads = new Dim3(5, 6, 7);
    assertThat(numbersOf(new CudaGrid(2, 5))).containsExactly(2, 1, 1, 5, 1, 1, 0);
    assertThat(numbersOf(new CudaGrid(2, 5, null))).containsExactly(2, 1, 1, 5, 1, 1, 0);
    assertThat(numbersOf(new CudaGrid(0, -5, -8))).containsExactly(0, 1, 1, -5, 1, 1, -8);
    assertThat(numbersOf(new CudaGrid(2, 5, 8, null))).containsExactly(2, 1, 1, 5, 1, 1, 8);
    assertThat(numbersOf(new CudaGrid(blocks, threads))).containsExactly(2, 3, 4, 5, 6, 7, 0);
    assertThat(numbersOf(new CudaGrid(blocks, threads, null))).containsExactly(2, 3, 4, 5, 6, 7, 0);
    assertThat(numbersOf(new CudaGrid(blocks, threads, 8))).containsExactly(2, 3, 4, 5, 6, 7, 8);
    assertThat(numbersOf(new CudaGrid(blocks, threads, 8, null))).endsWith(7, 8);
    assertThat(new CudaGrid(2, 5).stream).isNull();
    assertThatNullPointerException().isThrownBy(() -> new CudaGrid(null, threads));
    assertThatNullPointerException().isThrownBy(() -> new CudaGrid(blocks, null));
  }

  @Test
  void aGridCopiesItsExtents() {
    Dim3 extents = new Dim3(2, 3, 4);
    CudaGrid grid = new CudaGrid(extents, extents);
    extents.x = 9;
    assertThat(numbersOf(grid)).containsExactly(2, 3, 4, 2, 3, 4, 0);
  }

  private static int[] numbersOf(CudaGrid grid) {
    return new int[] {
      grid.gridDimX, grid.gridDimY, grid.gridDimZ,
      grid.blockDimX, grid.blockDimY, grid.blockDimZ,
      grid.sharedMemBytes
    };
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 38, 127, -500, -1000, 12345, Integer.MIN_VALUE, Integer.MAX_VALUE})
  void anExceptionKeepsAnyCodeAndHasAMessage(int code) {
    CudaException exception = new CudaException(code);
    assertThat(exception.code).isEqualTo(code);
    assertThat(exception.getMessage()).isNotBlank();
  }

  @ParameterizedTest
  @CsvSource({"11, 1", "34, 600", "4, 719", "-700, 700", "-1000, 1000"})
  void anExceptionMadeFromACodeKnowsTheDriversResult(int code, int result) {
    assertThat(new CudaException(code).getDriverResult()).isEqualTo(result);
  }

  @Test
  void anExceptionSurvivesSerialization() throws Exception {
    CudaException original = failureOf(() -> new CudaDevice(-1).getName());
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(original);
    }
    Object read = new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    CudaException copy = (CudaException) read;
    assertThat(copy).hasMessage(original.getMessage());
    assertThat(copy.code).isEqualTo(original.code);
    assertThat(copy.getDriverResult()).isEqualTo(original.getDriverResult());
  }
}
