package dev.cudajvm.service

import com.ibm.cuda.CudaDevice
import dev.cudajvm.kotlin.CudaScope
import dev.cudajvm.kotlin.ElementType
import dev.cudajvm.kotlin.await
import dev.cudajvm.kotlin.invoke
import dev.cudajvm.kotlin.kernel
import dev.cudajvm.kotlin.scoped
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.withContext

/** Computes `a * x + y` on a device, for any number of callers at once. */
internal class Saxpy(private val device: CudaDevice) : AutoCloseable {
    private val lifetime = CudaScope(device)

    /** Loaded by the first caller, so that a service that is only monitored holds no GPU memory. */
    private val kernel by lazy {
        lifetime.loadModule(javaClass.getResource("/saxpy.ptx")!!.readBytes()).kernel("saxpy")
    }

    // Copies of arrays block, so they stay off the server's threads. The wait takes no thread.
    suspend fun compute(a: Float, x: FloatArray, y: FloatArray): FloatArray =
        withContext(Dispatchers.IO) {
            require(x.size == y.size) { "x has ${x.size} elements, but y has ${y.size}" }
            device.scoped {
                val stream = newStream()
                val size = x.size.toLong()
                // From the pool, so that closing them does not wait for other callers' kernels.
                val xs = allocate(ElementType.FLOAT, size, stream).apply { copyFrom(x) }
                val ys = allocate(ElementType.FLOAT, size, stream).apply { copyFrom(y) }
                kernel(size, a, xs, ys, elements = size, stream = stream)
                stream.await()
                ys.download()
            }
        }

    override fun close() = lifetime.close()
}
