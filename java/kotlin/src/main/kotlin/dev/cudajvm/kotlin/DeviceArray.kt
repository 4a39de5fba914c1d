package dev.cudajvm.kotlin

import com.ibm.cuda.CudaBuffer
import com.ibm.cuda.CudaDevice
import java.util.Objects

/**
 * A [buffer] seen as elements of one [type]. Closing either closes both; a [CudaScope] does it for
 * the arrays that it made. Any thread may use it.
 *
 * Copies block, and are ordered on the default stream. They start at the first element: use [slice]
 * to reach others.
 *
 * @param A the array that holds the elements on the host, such as [FloatArray]
 * @constructor Gives any buffer a type, such as a module's variable. Its length must be a whole
 *   number of elements.
 */
public class DeviceArray<A : Any>(public val buffer: CudaBuffer, public val type: ElementType<A>) :
    AutoCloseable {
    /** Allocates [size] elements, not cleared. */
    public constructor(
        device: CudaDevice,
        type: ElementType<A>,
        size: Long,
    ) : this(CudaBuffer(device, type.bytesOf(size)), type)

    init {
        require(buffer.length % type.sizeBytes == 0L) {
            "${buffer.length} bytes are not a whole number of $type elements"
        }
    }

    /** The number of elements, which can be more than an array on the host holds. */
    public val size: Long
        get() = buffer.length / type.sizeBytes

    /**
     * Copies all of [source] to the start of this array.
     *
     * @throws IndexOutOfBoundsException if [source] is the longer
     */
    public fun copyFrom(source: A): Unit = type.copyIn(buffer, source)

    /**
     * Fills all of [target] from the start of this array.
     *
     * @throws IndexOutOfBoundsException if [target] is the longer
     */
    public fun copyTo(target: A): Unit = type.copyOut(buffer, target)

    /**
     * Copies the elements to a new array on the host.
     *
     * @throws UnsupportedOperationException if no array on the host can hold so many
     */
    public fun download(): A {
        if (size > MAX_HOST_ELEMENTS) {
            throw UnsupportedOperationException(
                "$size elements are too many for one array on the host: download slices"
            )
        }
        return type.newArray(size.toInt()).also(::copyTo)
    }

    /**
     * The elements from [fromIndex] up to, but not including, [toIndex]. The slice shares this
     * array's memory, ends with it, and needs no closing.
     *
     * @throws IndexOutOfBoundsException if the range is reversed or outside this array
     */
    public fun slice(fromIndex: Long, toIndex: Long = size): DeviceArray<A> {
        Objects.checkFromToIndex(fromIndex, toIndex, size)
        return DeviceArray(buffer.slice(type.bytesOf(fromIndex), type.bytesOf(toIndex)), type)
    }

    /** Closes the buffer. See [CudaBuffer.close]. */
    override fun close(): Unit = buffer.close()

    /** The type, size and device; not the elements. */
    override fun toString(): String = "$type[$size] on device ${buffer.device.deviceId}"
}

/** JVMs keep the last few lengths for an array's header. */
private const val MAX_HOST_ELEMENTS = Int.MAX_VALUE - 8
