package com.ibm.cuda;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The arguments of a launch: one 8-byte cell each, and what each was in Java. */
final class Arguments {
  final long[] cells;

  /** Null where the argument is unset. */
  final @Nullable ArgumentKind[] kinds;

  /** The {@link CudaBuffer} or {@link Aggregate} at each position that has one. */
  final @Nullable Object[] references;

  /**
   * All the buffers, or null after a change. The array itself never changes, so a launch releases
   * exactly what it acquired even if another thread edits the arguments meanwhile.
   */
  private @Nullable Found found;

  /** Its final field lets threads share the array without the cost of a volatile write. */
  private static final class Found {
    final CudaBuffer[] buffers;

    Found(CudaBuffer[] buffers) {
      this.buffers = buffers;
    }
  }

  Arguments(int count) {
    this.cells = new long[count];
    this.kinds = new ArgumentKind[count];
    this.references = new Object[count];
  }

  Arguments(Arguments that) {
    this.cells = that.cells.clone();
    this.kinds = that.kinds.clone();
    this.references = that.references.clone();
  }

  static Arguments of(@Nullable Object[] values) {
    Arguments arguments = new Arguments(values.length);
    for (int index = 0; index < values.length; index++) {
      arguments.setBoxed(index, values[index]);
    }
    return arguments;
  }

  int firstUnset() {
    for (int index = 0; index < kinds.length; index++) {
      if (kinds[index] == null) {
        return index;
      }
    }
    throw new IndexOutOfBoundsException("All " + kinds.length + " arguments are set");
  }

  void setScalar(int index, ArgumentKind kind, long bits) {
    store(index, kind, bits, null);
  }

  void setBuffer(int index, @Nullable CudaBuffer buffer) {
    if (buffer == null) {
      setScalar(index, ArgumentKind.NULL, 0);
    } else {
      buffer.requireOpen();
      store(index, ArgumentKind.BUFFER, buffer.address, buffer);
    }
  }

  void setAggregate(int index, Aggregate aggregate) {
    aggregate.buffers.forEach(CudaBuffer::requireOpen);
    store(index, ArgumentKind.AGGREGATE, 0, aggregate);
  }

  CudaBuffer[] buffers() {
    Found known = found;
    if (known == null) {
      known = new Found(findBuffers());
      found = known;
    }
    return known.buffers;
  }

  private CudaBuffer[] findBuffers() {
    int count = 0;
    for (Object reference : references) {
      if (reference != null) {
        count += reference instanceof Aggregate aggregate ? aggregate.buffers.size() : 1;
      }
    }
    CudaBuffer[] buffers = new CudaBuffer[count];
    count = 0;
    for (Object reference : references) {
      if (reference instanceof CudaBuffer buffer) {
        buffers[count++] = buffer;
      } else if (reference instanceof Aggregate aggregate) {
        for (CudaBuffer buffer : aggregate.buffers) {
          buffers[count++] = buffer;
        }
      }
    }
    return buffers;
  }

  @SuppressWarnings("ReferenceEquality")
  private void store(int index, ArgumentKind kind, long bits, @Nullable Object reference) {
    cells[Objects.checkIndex(index, cells.length)] = bits;
    kinds[index] = kind;
    if (references[index] != reference) {
      references[index] = reference;
      found = null;
    }
  }

  private void setBoxed(int index, @Nullable Object value) {
    if (value == null || value instanceof CudaBuffer) {
      setBuffer(index, (CudaBuffer) value);
    } else if (value instanceof Integer number) {
      setScalar(index, ArgumentKind.INT, number);
    } else if (value instanceof Float number) {
      setScalar(index, ArgumentKind.FLOAT, Float.floatToRawIntBits(number));
    } else if (value instanceof Long number) {
      setScalar(index, ArgumentKind.LONG, number);
    } else if (value instanceof Double number) {
      setScalar(index, ArgumentKind.DOUBLE, Double.doubleToRawLongBits(number));
    } else if (value instanceof Short number) {
      setScalar(index, ArgumentKind.SHORT, number);
    } else if (value instanceof Byte number) {
      setScalar(index, ArgumentKind.BYTE, number);
    } else if (value instanceof Character letter) {
      setScalar(index, ArgumentKind.CHAR, letter);
    } else if (value instanceof Boolean flag) {
      setScalar(index, ArgumentKind.BOOLEAN, flag ? 1 : 0);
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
