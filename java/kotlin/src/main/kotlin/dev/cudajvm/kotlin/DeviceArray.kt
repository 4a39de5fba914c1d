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
 */
public class DeviceArray<A : Any>
private constructor(
    public val buffer: CudaBuffer,
    public val type: ElementType<A>,
    private val closesBuffer: Boolean,
) : AutoCloseable {
    /**
     * Gives any buffer a type, such as a module's variable. Its length must be a whole number of
     * elements.
     */
    public constructor(buffer: CudaBuffer, type: ElementType<A>) : this(buffer, type, true)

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
    public fun copyFrom(source: A): Unit = type.copyIn(buffer, fitting(source))

    /**
     * Fills all of [target] from the start of this array.
     *
     * @throws IndexOutOfBoundsException if [target] is the longer
     */
    public fun copyTo(target: A): Unit = type.copyOut(buffer, fitting(target))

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
     * @throws IllegalArgumentException if the range is reversed
     * @throws IndexOutOfBoundsException if it is not within this array
     */
    public fun slice(fromIndex: Long, toIndex: Long = size): DeviceArray<A> {
        require(fromIndex <= toIndex) {
            "The range starts at $fromIndex, after its end at $toIndex"
        }
        Objects.checkFromToIndex(fromIndex, toIndex, size)
        val part = buffer.slice(type.bytesOf(fromIndex), type.bytesOf(toIndex))
        // A part that spans a buffer is that buffer, which closing a slice must not free.
        return DeviceArray(part, type, closesBuffer = part !== buffer)
    }

    /** Closes the buffer: see [CudaBuffer.close]. Closing a slice never frees its parent. */
    override fun close() {
        if (closesBuffer) buffer.close()
    }

    /** The type, size and device; not the elements. */
    override fun toString(): String = "$type[$size] on device ${buffer.device.deviceId}"

    private fun fitting(host: A): A {
        if (type.sizeOf(host) > size) {
            throw IndexOutOfBoundsException(
                "The host's array has ${type.sizeOf(host)} elements, more than $this"
            )
        }
        return host
    }
}

/** JVMs keep the last few lengths for an array's header. */
private const val MAX_HOST_ELEMENTS = Int.MAX_VALUE - 8
