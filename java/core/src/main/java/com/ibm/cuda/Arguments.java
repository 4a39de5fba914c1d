package com.ibm.cuda;

import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The arguments of a launch: one 8-byte cell each, and what each was in Java. */
final class Arguments {
  final long[] cells;

  /** The code of each one's {@link ArgumentKind}. */
  final byte[] kinds;

  /**
   * The {@link CudaBuffer} or {@link Aggregate} at each position that has one. The array is
   * replaced, never changed, so a launch releases what it acquired even if another thread edits
   * meanwhile.
   */
  private @Nullable Object[] references;

  private boolean hadAggregate;

  Arguments(int count) {
    this.cells = new long[count];
    this.kinds = new byte[count];
    this.references = new Object[count];
  }

  Arguments(Arguments that) {
    this.cells = that.cells.clone();
    this.kinds = that.kinds.clone();
    this.references = that.references;
    this.hadAggregate = that.hadAggregate;
  }

  Arguments(@Nullable Object[] values) {
    this.cells = new long[values.length];
    this.kinds = new byte[values.length];
    this.references = Arrays.copyOf(values, values.length, Object[].class);
    for (int index = 0; index < values.length; index++) {
      unbox(index, references[index]);
    }
  }

  int firstUnset() {
    for (int index = 0; index < kinds.length; index++) {
      if (kind(index) == ArgumentKind.UNSET) {
        return index;
      }
    }
    throw new IndexOutOfBoundsException("All " + kinds.length + " arguments are set");
  }

  ArgumentKind kind(int index) {
    return ArgumentKind.of(kinds[index]);
  }

  boolean mayHaveAggregate() {
    return hadAggregate;
  }

  @Nullable Aggregate aggregate(int index) {
    return references[index] instanceof Aggregate aggregate ? aggregate : null;
  }

  /** Gives an array that never changes, and has every buffer among other things. */
  @Nullable Object[] buffers() {
    return hadAggregate
        ? Arrays.stream(references).flatMap(Arguments::buffersOf).toArray()
        : references;
  }

  private static Stream<?> buffersOf(@Nullable Object reference) {
    return reference instanceof Aggregate aggregate
        ? aggregate.buffers.stream()
        : Stream.ofNullable(reference);
  }

  void setScalar(int index, ArgumentKind kind, long bits) {
    store(index, kind, bits);
    refer(index, null);
  }

  void setBuffer(int index, @Nullable CudaBuffer buffer) {
    storeBuffer(index, buffer);
    refer(index, buffer);
  }

  void setAggregate(int index, Aggregate aggregate) {
    aggregate.buffers.forEach(CudaBuffer::requireOpen);
    store(index, ArgumentKind.AGGREGATE, 0);
    refer(index, aggregate);
    hadAggregate = true;
  }

  private void storeBuffer(int index, @Nullable CudaBuffer buffer) {
    if (buffer == null) {
      store(index, ArgumentKind.NULL, 0);
    } else {
      buffer.requireOpen();
      store(index, ArgumentKind.BUFFER, buffer.address);
    }
  }

  private void store(int index, ArgumentKind kind, long bits) {
    cells[Objects.checkIndex(index, cells.length)] = bits;
    kinds[index] = kind.code();
  }

  @SuppressWarnings("ReferenceEquality")
  private void refer(int index, @Nullable Object reference) {
    if (references[index] != reference) {
      @Nullable Object[] changed = references.clone();
      changed[index] = reference;
      VarHandle.releaseFence();
      references = changed;
    }
  }

  private void unbox(int index, @Nullable Object value) {
    if (value == null || value instanceof CudaBuffer) {
      storeBuffer(index, (CudaBuffer) value);
    } else if (value instanceof Integer number) {
      store(index, ArgumentKind.INT, number);
    } else if (value instanceof Float number) {
      store(index, ArgumentKind.FLOAT, Float.floatToRawIntBits(number));
    } else if (value instanceof Long number) {
      store(index, ArgumentKind.LONG, number);
    } else if (value instanceof Double number) {
      store(index, ArgumentKind.DOUBLE, Double.doubleToRawLongBits(number));
    } else {
      unboxRare(index, value);
    }
  }

  /** Apart, so that the usual kinds are short enough to be inlined. */
  private void unboxRare(int index, Object value) {
    if (value instanceof Short number) {
      store(index, ArgumentKind.SHORT, number);
    } else if (value instanceof Byte number) {
      store(index, ArgumentKind.BYTE, number);
    } else if (value instanceof Character letter) {
      store(index, ArgumentKind.CHAR, letter);
    } else if (value instanceof Boolean flag) {
      store(index, ArgumentKind.BOOLEAN, flag ? 1 : 0);
    } else if (value instanceof CudaStruct struct) {
      setAggregate(index, struct.aggregate());
    } else if (value instanceof CudaTensorMap map) {
      setAggregate(index, map.aggregate);
    } else {
      throw new IllegalArgumentException(
          "Argument %d is a %s, which a kernel can't take. Pass a primitive, a CudaStruct, or a CudaBuffer that holds the data."
              .formatted(index, value.getClass().getTypeName()));
    }
  }
}
