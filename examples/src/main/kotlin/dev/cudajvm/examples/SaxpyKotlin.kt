@file:JvmName("SaxpyKotlin")

package dev.cudajvm.examples

import com.ibm.cuda.CudaDevice
import dev.cudajvm.kotlin.invoke
import dev.cudajvm.kotlin.kernel
import dev.cudajvm.kotlin.scoped

/** Computes y = 2x + y on the first GPU. */
fun main() {
    val ptx = object {}.javaClass.getResource("/saxpy.ptx")!!.readBytes()
    // begin
    val device = CudaDevice(0)
    val result = device.scoped {
        val saxpy = loadModule(ptx).kernel("saxpy")
        val x = upload(floatArrayOf(1f, 2f, 3f, 4f))
        val y = upload(floatArrayOf(10f, 20f, 30f, 40f))
        saxpy(x.size, 2f, x, y, elements = x.size)
        y.download()
    }
    println(result.contentToString()) // [12.0, 24.0, 36.0, 48.0]
    // end
}
