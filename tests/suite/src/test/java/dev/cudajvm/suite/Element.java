package dev.cudajvm.suite;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import com.ibm.cuda.CudaBuffer;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/** The element types that can be copied, so that one test can cover every overload. */
enum Element {
  BYTE(1, byte[].class, ByteBuffer.class),
  CHAR(2, char[].class, CharBuffer.class),
  SHORT(2, short[].class, ShortBuffer.class),
  INT(4, int[].class, IntBuffer.class),
  FLOAT(4, float[].class, FloatBuffer.class),
  LONG(8, long[].class, LongBuffer.class),
  DOUBLE(8, double[].class, DoubleBuffer.class);

  final int size;
  private final Class<?> arrayType;
  private final Class<?> bufferType;

  Element(int size, Class<?> arrayType, Class<?> bufferType) {
    this.size = size;
    this.arrayType = arrayType;
    this.bufferType = bufferType;
  }

  Object newArray(int length) {
    return Array.newInstance(arrayType.componentType(), length);
  }

  /** Returns the array whose elements have these little-endian bytes. */
  Object decode(byte[] bytes) throws Exception {
    Object array = newArray(bytes.length / size);
    bufferType
        .getMethod("get", arrayType)
        .invoke(view(ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN)), array);
    return array;
  }

  /** Returns the little-endian bytes of an array's elements. */
  byte[] encode(Object array) throws Exception {
    ByteBuffer bytes = ByteBuffer.allocate(Array.getLength(array) * size).order(LITTLE_ENDIAN);
    bufferType.getMethod("put", arrayType).invoke(view(bytes), array);
    return bytes.array();
  }

  Buffer view(ByteBuffer bytes) {
    return switch (this) {
      case BYTE -> bytes.slice();
      case CHAR -> bytes.asCharBuffer();
      case SHORT -> bytes.asShortBuffer();
      case INT -> bytes.asIntBuffer();
      case FLOAT -> bytes.asFloatBuffer();
      case LONG -> bytes.asLongBuffer();
      case DOUBLE -> bytes.asDoubleBuffer();
    };
  }

  Buffer wrap(Object array) throws Exception {
    return (Buffer) bufferType.getMethod("wrap", arrayType).invoke(null, array);
  }

  Buffer readOnly(Buffer buffer) throws Exception {
    return (Buffer) bufferType.getMethod("asReadOnlyBuffer").invoke(buffer);
  }

  /** Calls {@code copyFrom} with an array or NIO buffer, and for an array perhaps a range. */
  void upload(CudaBuffer device, Object host, int... range) throws Exception {
    copy("copyFrom", device, host, range);
  }

  /** Calls {@code copyTo} with an array or NIO buffer, and for an array perhaps a range. */
  void download(CudaBuffer device, Object host, int... range) throws Exception {
    copy("copyTo", device, host, range);
  }

  private void copy(String name, CudaBuffer device, Object host, int[] range) throws Exception {
    Class<?> type = host instanceof Buffer ? bufferType : arrayType;
    try {
      if (range.length == 0) {
        CudaBuffer.class.getMethod(name, type).invoke(device, host);
      } else {
        CudaBuffer.class
            .getMethod(name, type, int.class, int.class)
            .invoke(device, host, range[0], range[1]);
      }
    } catch (InvocationTargetException e) {
      throw e.getCause() instanceof Exception cause ? cause : e;
    }
  }
}
