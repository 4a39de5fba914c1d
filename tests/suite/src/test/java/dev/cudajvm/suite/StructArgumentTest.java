package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.assertClosed;
import static dev.cudajvm.suite.support.Checks.intsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaKernel.Parameters;
import com.ibm.cuda.CudaStruct;
import dev.cudajvm.suite.support.DeviceTest;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Arguments that Java has no primitive for: structs, and the two 16-bit floating-point formats. */
class StructArgumentTest extends DeviceTest {
  private static final int SHORTS_PER_LAUNCH = 1024;

  /** A 16-bit format, described by its definition alone. */
  enum Format {
    HALF(10, 15),
    BFLOAT16(7, 127);

    final int fractionBits;
    final int bias;

    Format(int fractionBits, int bias) {
      this.fractionBits = fractionBits;
      this.bias = bias;
    }

    int infinity() {
      return (2 * bias + 1) << fractionBits;
    }

    /** Gives infinity the value it would have as an ordinary number, as rounding does. */
    double valueOf(int bits) {
      int exponent = bits >> fractionBits;
      int fraction = bits & ((1 << fractionBits) - 1);
      int significand = exponent == 0 ? fraction : fraction + (1 << fractionBits);
      return Math.scalb((double) significand, Math.max(exponent, 1) - bias - fractionBits);
    }
  }

  @Test
  void aBooleanAndBothHalvesArrive() throws CudaException {
    CudaKernel echo = kernel("launches.ptx", "echoNarrow");
    CudaBuffer out = buffer(12);
    Parameters parameters =
        new Parameters(4).add(out).addBoolean(true).addHalf(-0.1f).addBFloat16(3.14159f);
    float[] arrived = new float[3];
    echo.launch(ONE_THREAD, parameters);
    out.copyTo(arrived);
    assertThat(arrived).containsExactly(1, -0x1.998p-4f, 3.140625f);

    echo.launch(ONE_THREAD, parameters.setBoolean(1, false).setHalf(2, 1e9f).setBFloat16(3, -2));
    out.copyTo(arrived);
    assertThat(arrived).containsExactly(0, Float.POSITIVE_INFINITY, -2);

    echo.launch(ONE_THREAD, out, true, (short) 0x3C00, (short) 0x4000);
    out.copyTo(arrived);
    assertThat(arrived).containsExactly(1, 1, 2);
  }

  @Test
  void narrowArgumentsDoNotStandInForWideOnes() throws CudaException {
    CudaBuffer out = buffer(12);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> kernel("arguments.ptx", "echoInt").launch(ONE_THREAD, out, true))
        .withMessageContainingAll("Argument 1", "boolean");
    Parameters half = new Parameters(2).add(out).addHalf(1);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> kernel("arguments.ptx", "echoFloat").launch(ONE_THREAD, half))
        .withMessageContainingAll("Argument 1", ".f32");
    assertThatIllegalArgumentException()
        .isThrownBy(
            () -> kernel("launches.ptx", "echoNarrow").launch(ONE_THREAD, out, true, 1f, 1f))
        .withMessageContainingAll("Argument 2", "float");
  }

  /** Rounding changes its answer only at midpoints, so this pins it down for every float. */
  @ParameterizedTest
  @EnumSource
  void everyValueAndBothSidesOfEveryMidpointRoundToNearestEven(Format format) throws CudaException {
    int count = 8 * format.infinity();
    FloatBuffer inputs = FloatBuffer.allocate(count);
    IntBuffer expected = IntBuffer.allocate(count);
    for (int bits = 0; bits < format.infinity(); bits++) {
      float middle = (float) ((format.valueOf(bits) + format.valueOf(bits + 1)) / 2);
      float[] values = {
        (float) format.valueOf(bits), Math.nextDown(middle), middle, Math.nextUp(middle)
      };
      int[] answers = {bits, bits, bits + bits % 2, bits + 1};
      for (int i = 0; i < values.length; i++) {
        inputs.put(values[i]).put(-values[i]);
        expected.put(answers[i]).put(answers[i] | 0x8000);
      }
    }
    char[] actual = rounded(format, inputs.array());
    for (int i = 0; i < count; i++) {
      if (actual[i] != expected.get(i)) {
        throw new AssertionError(
            "%a became 0x%x, not 0x%x".formatted(inputs.get(i), (int) actual[i], expected.get(i)));
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void infinitiesAndNansStayWhatTheyAre(Format format) throws CudaException {
    float[] inputs = new float[SHORTS_PER_LAUNCH];
    inputs[0] = Float.POSITIVE_INFINITY;
    inputs[1] = -Float.MAX_VALUE;
    // Cutting off the low bits of the first would give infinity, and rounding the second up, zero.
    inputs[2] = Float.intBitsToFloat(0x7F800001);
    inputs[3] = Float.intBitsToFloat(0xFFFFFFFF);
    char[] actual = rounded(format, inputs);
    assertThat((int) actual[0]).isEqualTo(format.infinity());
    assertThat((int) actual[1]).isEqualTo(format.infinity() | 0x8000);
    assertThat(actual[2] & 0x7FFF).isGreaterThan(format.infinity());
    assertThat(actual[3] & 0x7FFF).isGreaterThan(format.infinity());
  }

  /** Returns the bits that a kernel receives for each value. */
  private char[] rounded(Format format, float[] values) throws CudaException {
    CudaKernel echo = kernel("launches.ptx", "echoShorts");
    CudaBuffer out = buffer(2L * values.length);
    for (int start = 0; start < values.length; start += SHORTS_PER_LAUNCH) {
      CudaStruct shorts = new CudaStruct();
      for (int i = start; i < start + SHORTS_PER_LAUNCH; i++) {
        shorts = format == Format.HALF ? shorts.addHalf(values[i]) : shorts.addBFloat16(values[i]);
      }
      echo.launch(new CudaGrid(1, SHORTS_PER_LAUNCH), out.atOffset(2L * start), shorts);
    }
    char[] bits = new char[values.length];
    out.copyTo(bits);
    return bits;
  }

  @Test
  void aStructIsLaidOutAsTheCompilerDoes() throws CudaException {
    CudaStruct span = new CudaStruct().add(bufferOf(5, 6, 7)).add(3);
    CudaStruct padded =
        new CudaStruct().addBoolean(true).add(2.5).add((byte) -3).addHalf(0.25f).addStruct(span);
    padded.add((char) 65_000).align(16).add(8f).add(0f).add(0f).add(9f).add((short) -10);
    CudaBuffer out = buffer(80);
    kernel("launches.ptx", "echoPadded").launch(ONE_THREAD, out, padded, 11);
    double[] arrived = new double[10];
    out.copyTo(arrived);
    assertThat(arrived).containsExactly(1, 2.5, -3, 0.25, 7, 65_000, 8, 9, -10, 11);
  }

  @Test
  void parametersKeepAStructAsItWasAndCheckItsBuffersAtEachLaunch() throws CudaException {
    CudaKernel doubleSpan = kernel("launches.ptx", "doubleSpan");
    CudaBuffer data = bufferOf(1, 2, 3);
    CudaStruct span = new CudaStruct().add(data).add(2);
    Parameters parameters = new Parameters(1).addStruct(span);
    span.add(0L);
    doubleSpan.launch(new CudaGrid(1, 32), parameters);
    assertThat(intsOf(data)).containsExactly(2, 4, 3);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> doubleSpan.launch(ONE_THREAD, span))
        .withMessageContainingAll("Argument 0", "24 bytes", "16");
    data.close();
    assertClosed(() -> doubleSpan.launch(ONE_THREAD, parameters));
  }

  @Test
  void anImpossibleStructIsRefused() {
    assertThatIllegalArgumentException().isThrownBy(() -> new CudaStruct().align(12));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new CudaStruct().add(1).align(16_384).add(1).align(16_384))
        .withMessageContaining("32764");
  }
}
