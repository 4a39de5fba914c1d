package dev.cudajvm.kotlin

import com.ibm.cuda.CudaBuffer

/**
 * What a [DeviceArray] holds.
 *
 * @param A the array that holds such elements on the host, such as [FloatArray]
 * @property sizeBytes the size of one element
 */
public class ElementType<A : Any>
private constructor(
    private val name: String,
    public val sizeBytes: Int,
    internal val newArray: (size: Int) -> A,
    internal val sizeOf: (A) -> Int,
    internal val copyIn: (CudaBuffer, A) -> Unit,
    internal val copyOut: (CudaBuffer, A) -> Unit,
) {
    internal fun bytesOf(count: Long): Long {
        require(count in 0..Long.MAX_VALUE / sizeBytes) { "An array can't have $count elements" }
        return count * sizeBytes
    }

    /** The Kotlin type of one element. */
    override fun toString(): String = name

    /** One type for each of Kotlin's numeric arrays. */
    public companion object {
        /** `signed char`, or any 8-bit type in CUDA C++. */
        public val BYTE: ElementType<ByteArray> =
            ElementType(
                "Byte",
                Byte.SIZE_BYTES,
                ::ByteArray,
                ByteArray::size,
                CudaBuffer::copyFrom,
                CudaBuffer::copyTo,
            )

        /** `unsigned short` in CUDA C++. */
        public val CHAR: ElementType<CharArray> =
            ElementType(
                "Char",
                Char.SIZE_BYTES,
                ::CharArray,
                CharArray::size,
                CudaBuffer::copyFrom,
                CudaBuffer::copyTo,
            )

        /** `short`, or the bits of a `__half` in CUDA C++. */
        public val SHORT: ElementType<ShortArray> =
            ElementType(
                "Short",
                Short.SIZE_BYTES,
                ::ShortArray,
                ShortArray::size,
                CudaBuffer::copyFrom,
                CudaBuffer::copyTo,
            )

        /** `int` or `unsigned` in CUDA C++. */
        public val INT: ElementType<IntArray> =
            ElementType(
                "Int",
                Int.SIZE_BYTES,
                ::IntArray,
                IntArray::size,
                CudaBuffer::copyFrom,
                CudaBuffer::copyTo,
            )

        /** `long long`, signed or not in CUDA C++. */
        public val LONG: ElementType<LongArray> =
            ElementType(
                "Long",
                Long.SIZE_BYTES,
                ::LongArray,
                LongArray::size,
                CudaBuffer::copyFrom,
                CudaBuffer::copyTo,
            )

        /** `float` in CUDA C++. */
        public val FLOAT: ElementType<FloatArray> =
            ElementType(
                "Float",
                Float.SIZE_BYTES,
                ::FloatArray,
                FloatArray::size,
                CudaBuffer::copyFrom,
                CudaBuffer::copyTo,
            )

        /** `double` in CUDA C++. */
        public val DOUBLE: ElementType<DoubleArray> =
            ElementType(
                "Double",
                Double.SIZE_BYTES,
                ::DoubleArray,
                DoubleArray::size,
                CudaBuffer::copyFrom,
                CudaBuffer::copyTo,
            )
    }
}
