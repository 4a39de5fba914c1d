@file:JvmName("SaxpyKotlin")

package dev.cudajvm.examples

import com.ibm.cuda.CudaDevice
import dev.cudajvm.kotlin.invoke
import dev.cudajvm.kotlin.kernel
import dev.cudajvm.kotlin.scoped

/** The README's program in Kotlin. It prints `[12.0, 24.0, 36.0]`. */
fun main() {
    // begin
    val device = CudaDevice(0)
    val ptx = Saxpy::class.java.getResource("/saxpy.ptx")!!.readBytes()
    val result = device.scoped {
        val saxpy = loadModule(ptx).kernel("saxpy")
        val x = upload(floatArrayOf(1f, 2f, 3f))
        val y = upload(floatArrayOf(10f, 20f, 30f))
        saxpy(x.size, 2f, x, y, elements = x.size)
        y.download()
    }
    println(result.contentToString())
    // end
}
