import com.ibm.cuda.CudaBuffer
import com.ibm.cuda.CudaDevice
import com.ibm.cuda.CudaGrid
import com.ibm.cuda.CudaKernel
import com.ibm.cuda.CudaModule

fun main() {
    val device = CudaDevice(0)
    val numbers = intArrayOf(1, 2, 3, 4)
    val ptx = object {}.javaClass.getResource("/square.ptx")!!.readBytes()
    CudaModule(device, ptx).use { module ->
        CudaBuffer(device, 16).use { buffer ->
            buffer.copyFrom(numbers)
            CudaKernel(module, "square").launch(CudaGrid(1, numbers.size), buffer)
            buffer.copyTo(numbers)
        }
    }
    println("squares: ${numbers.toList()}")
}
