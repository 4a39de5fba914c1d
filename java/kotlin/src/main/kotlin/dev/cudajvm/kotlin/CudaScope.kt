package dev.cudajvm.kotlin

import com.ibm.cuda.CudaDevice
import com.ibm.cuda.CudaEvent
import com.ibm.cuda.CudaModule
import com.ibm.cuda.CudaStream

/**
 * Runs [block] in a new [CudaScope] on this device, and closes that however the block ends. The
 * block may suspend if the caller may.
 *
 * If both the block and the closing fail, the block's exception is thrown with the other
 * suppressed.
 */
public inline fun <T> CudaDevice.scoped(block: CudaScope.() -> T): T = CudaScope(this).use(block)

/**
 * Makes things on a [device], and closes them together. Use [scoped] for a block, or construct one
 * to live as long as a component does.
 *
 * Threads and coroutines may share a scope. Its things may be closed early, but it keeps a
 * reference to each until it is closed itself. Once it is, making more throws
 * [IllegalStateException].
 */
public class CudaScope(public val device: CudaDevice) : AutoCloseable {
    private val lock = Any()

    /** Null once the scope is closed. */
    private var owned: MutableList<AutoCloseable>? = mutableListOf()

    /**
     * Has this scope close [resource], and returns that.
     *
     * @throws IllegalStateException if the scope is closed, after closing [resource]
     */
    public fun <T : AutoCloseable> own(resource: T): T {
        if (synchronized(lock) { owned?.add(resource) } == null) {
            resource.use { error("The scope is closed") }
        }
        return resource
    }

    /** Loads PTX, a cubin or a fatbin. */
    public fun loadModule(image: ByteArray): CudaModule = own(CudaModule(device, image))

    /** A new stream. Its work is ordered against the copies of a [DeviceArray]. */
    public fun newStream(): CudaStream = own(CudaStream(device))

    /** A new event that can be timed. */
    public fun newEvent(): CudaEvent = own(CudaEvent(device))

    /**
     * A device array of [size] elements, not cleared.
     *
     * @param stream if given, the array comes from the device's pool, in this stream's order.
     *   Unlike any other array, it is then closed without waiting for the device.
     */
    public fun <A : Any> allocate(
        type: ElementType<A>,
        size: Long,
        stream: CudaStream? = null,
    ): DeviceArray<A> =
        own(
            if (stream == null) DeviceArray(device, type, size)
            else DeviceArray(device.memoryPool.allocate(type.bytesOf(size), stream), type)
        )

    /** A device array with a copy of [values]. */
    public fun upload(values: ByteArray): DeviceArray<ByteArray> =
        allocate(ElementType.BYTE, values.size.toLong()).apply { copyFrom(values) }

    /** A device array with a copy of [values]. */
    public fun upload(values: CharArray): DeviceArray<CharArray> =
        allocate(ElementType.CHAR, values.size.toLong()).apply { copyFrom(values) }

    /** A device array with a copy of [values]. */
    public fun upload(values: ShortArray): DeviceArray<ShortArray> =
        allocate(ElementType.SHORT, values.size.toLong()).apply { copyFrom(values) }

    /** A device array with a copy of [values]. */
    public fun upload(values: IntArray): DeviceArray<IntArray> =
        allocate(ElementType.INT, values.size.toLong()).apply { copyFrom(values) }

    /** A device array with a copy of [values]. */
    public fun upload(values: LongArray): DeviceArray<LongArray> =
        allocate(ElementType.LONG, values.size.toLong()).apply { copyFrom(values) }

    /** A device array with a copy of [values]. */
    public fun upload(values: FloatArray): DeviceArray<FloatArray> =
        allocate(ElementType.FLOAT, values.size.toLong()).apply { copyFrom(values) }

    /** A device array with a copy of [values]. */
    public fun upload(values: DoubleArray): DeviceArray<DoubleArray> =
        allocate(ElementType.DOUBLE, values.size.toLong()).apply { copyFrom(values) }

    /**
     * Closes everything, the newest first. A failure does not stop that: the first is thrown at the
     * end, with the later ones suppressed. Closing again does nothing.
     */
    override fun close() {
        val resources = synchronized(lock) { owned.also { owned = null } } ?: return
        val failures =
            resources
                .asReversed()
                .mapNotNull { runCatching(it::close).exceptionOrNull() }
                .distinct()
        val first = failures.firstOrNull() ?: return
        failures.drop(1).forEach(first::addSuppressed)
        throw first
    }
}
