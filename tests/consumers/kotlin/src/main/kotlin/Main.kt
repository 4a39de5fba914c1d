import com.ibm.cuda.CudaDevice
import com.ibm.cuda.CudaGrid
import dev.cudajvm.kotlin.invoke
import dev.cudajvm.kotlin.kernel
import dev.cudajvm.kotlin.scoped

fun main() {
    val ptx = object {}.javaClass.getResource("/square.ptx")!!.readBytes()
    CudaDevice(0).scoped {
        val square = loadModule(ptx).kernel("square")
        val numbers = upload(intArrayOf(1, 2, 3, 4))
        square(numbers, grid = CudaGrid(1, 4))
        println("squares: ${numbers.download().toList()}")
    }
}
