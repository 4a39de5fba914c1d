package com.ibm.cuda;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Checks arguments against one kernel's parameters. It refuses what would give garbage, and accepts
 * what works on OpenJ9: an integer of another width that fits, and surplus arguments.
 */
final class ArgumentCheck {
  private static final byte INTEGER = 'i';
  private static final byte FLOAT = 'f';

  private final String kernel;

  /** Null if the parameters are unknown; then the other two arrays are empty. */
  private final String @Nullable [] types;

  private final int[] sizes;
  private final byte[] kinds;
  private final AtomicBoolean warnedOfSurplus = new AtomicBoolean();

  ArgumentCheck(String kernel, long function) {
    this.kernel = kernel;
    this.types = Native.functionParameterTypes(function);
    this.sizes = Native.functionParameterSizes(function);
    this.kinds = Native.functionParameterKinds(function);
  }

  /** Checks the arguments, and lays them out with each one starting at a new 8-byte word. */
  long[] words(Arguments arguments) {
    int count = arguments.cells.length;
    boolean hasAggregate = false;
    for (int index = 0; index < count; index++) {
      ArgumentKind kind = arguments.kinds[index];
      if (kind == null) {
        throw new IllegalArgumentException("Argument " + index + " of " + kernel + " is not set");
      }
      hasAggregate |= kind == ArgumentKind.AGGREGATE;
      if (index < sizes.length && !fits(arguments, index, kind)) {
        throw mismatch(arguments, index, kind);
      }
    }
    if (count != sizes.length && types != null) {
      checkCount(count);
    }
    return hasAggregate ? spread(arguments) : arguments.cells;
  }

  IllegalArgumentException foreignBuffer(Gpu buffer, Gpu own) {
    return new IllegalArgumentException(
        "%s runs on device %d, but was given a buffer on device %d. Copy the data over, or call enablePeerAccess (which does not cover pool buffers)."
            .formatted(kernel, own.ordinal, buffer.ordinal));
  }

  private boolean fits(Arguments arguments, int index, ArgumentKind kind) {
    int size = sizes[index];
    return switch (kind) {
      case BYTE, CHAR, SHORT, INT, LONG ->
          kinds[index] != FLOAT && inRange(arguments.cells[index], size);
      case FLOAT, DOUBLE -> kinds[index] != INTEGER && size == kind.bytes;
      case BOOLEAN, BUFFER -> kinds[index] != FLOAT && size == kind.bytes;
      // Compilers declare these as 16-bit integers or bits as often as they do as floats.
      case HALF, BFLOAT16 -> size == kind.bytes;
      case NULL -> size <= Long.BYTES;
      case AGGREGATE -> arguments.references[index] instanceof Aggregate it && it.bytes == size;
    };
  }

  /** Either the signed or the unsigned range will do, since nvcc declares {@code int} as .u32. */
  private static boolean inRange(long value, int bytes) {
    if (bytes >= Long.BYTES) {
      return bytes == Long.BYTES;
    }
    long values = 1L << (Byte.SIZE * bytes);
    return value >= -values / 2 && value < values;
  }

  private void checkCount(int count) {
    if (count < sizes.length) {
      throw new IllegalArgumentException(
          "%s takes %d arguments, but was given %d: argument %d is missing"
              .formatted(signature(), sizes.length, count, count));
    }
    if (!warnedOfSurplus.get() && !warnedOfSurplus.getAndSet(true)) {
      Log.warn(
          "%s takes %d arguments, but was given %d; the surplus is ignored"
              .formatted(signature(), sizes.length, count),
          null);
    }
  }

  private long[] spread(Arguments arguments) {
    if (types == null) {
      throw new IllegalArgumentException(
          "The parameters of %s can't be read, so it can't be given a struct. A driver for CUDA 12.4 or later tells them."
              .formatted(kernel));
    }
    return IntStream.range(0, sizes.length)
        .mapToObj(
            index ->
                arguments.references[index] instanceof Aggregate aggregate
                    ? Arrays.stream(aggregate.words)
                    : LongStream.of(arguments.cells[index]))
        .flatMapToLong(words -> words)
        .toArray();
  }

  private IllegalArgumentException mismatch(Arguments arguments, int index, ArgumentKind kind) {
    String given = kind.description;
    if (arguments.references[index] instanceof Aggregate aggregate) {
      given = aggregate.description + " of " + aggregate.bytes + " bytes";
    } else if (kind.compareTo(ArgumentKind.LONG) <= 0) {
      given += " (" + arguments.cells[index] + ")";
    }
    return new IllegalArgumentException(
        "Argument %d of %s is %s, which does not fit a parameter of type %s"
            .formatted(index, signature(), given, types == null ? "?" : types[index]));
  }

  private String signature() {
    return kernel + "(" + (types == null ? "?" : String.join(", ", types)) + ")";
  }
}
