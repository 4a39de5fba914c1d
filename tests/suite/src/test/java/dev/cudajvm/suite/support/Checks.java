package dev.cudajvm.suite.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaException;
import java.time.Duration;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import org.assertj.core.api.AbstractThrowableAssert;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Assertions that most tests need. */
public final class Checks {
  /** How long to wait for what should happen at once. Only a failing test waits this long. */
  public static final Duration PATIENCE = Duration.ofSeconds(20);

  private Checks() {}

  /** Returns the {@link CudaException} that a call has to throw. */
  public static CudaException failureOf(ThrowingCallable call) {
    Throwable thrown = catchThrowable(call);
    if (thrown instanceof CudaException failure) {
      return failure;
    }
    throw new AssertionError("Expected a CudaException, but got " + thrown, thrown);
  }

  /** Asserts that a call fails with a code; the result is for checks of the message. */
  public static AbstractThrowableAssert<?, CudaException> assertFails(
      int code, ThrowingCallable call) {
    CudaException failure = failureOf(call);
    assertThat(failure.code).as("the code of %s", failure).isEqualTo(code);
    return assertThat(failure);
  }

  /** Asserts that a call is refused because something it needs has been closed. */
  public static void assertClosed(ThrowingCallable call) {
    assertThat(catchThrowable(call)).isInstanceOf(IllegalStateException.class);
  }

  /** Asserts that a call is refused for an index or count, which the message gives. */
  public static void assertOutOfBounds(long badNumber, ThrowingCallable call) {
    assertThat(catchThrowable(call))
        .isExactlyInstanceOf(IndexOutOfBoundsException.class)
        .hasMessageContaining(Long.toString(badNumber));
  }

  /** Downloads a whole buffer as ints. */
  public static int[] intsOf(CudaBuffer buffer) throws CudaException {
    int[] values = new int[Math.toIntExact(buffer.getLength() / Integer.BYTES)];
    buffer.copyTo(values);
    return values;
  }

  /** Downloads a whole buffer. */
  public static byte[] bytesOf(CudaBuffer buffer) throws CudaException {
    byte[] values = new byte[Math.toIntExact(buffer.getLength())];
    buffer.copyTo(values);
    return values;
  }

  /** Returns bytes that depend on nothing but their number. */
  public static byte[] randomBytes(int length) {
    byte[] bytes = new byte[length];
    new SplittableRandom(length).nextBytes(bytes);
    return bytes;
  }

  /** Compares arrays too long to print. */
  public static void assertSameBytes(String what, byte[] actual, byte[] expected) {
    assertThat(Arrays.mismatch(actual, expected))
        .as("the first wrong byte of %d in %s", expected.length, what)
        .isEqualTo(-1);
  }

  /** Waits for another thread to make a condition true. */
  public static void eventually(String what, Callable<Boolean> condition) throws Exception {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (!condition.call()) {
      if (System.nanoTime() - deadline > 0) {
        throw new AssertionError("Gave up waiting until " + what);
      }
      Thread.sleep(5);
    }
  }

  /** Collects garbage until a cleaner has made a condition true. */
  public static void afterCollection(String what, Callable<Boolean> condition) throws Exception {
    eventually(
        what,
        () -> {
          System.gc();
          Thread.sleep(10);
          return condition.call();
        });
  }
}
