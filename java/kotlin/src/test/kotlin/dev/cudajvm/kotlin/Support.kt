package dev.cudajvm.kotlin

import com.ibm.cuda.CudaDevice
import com.ibm.cuda.CudaKernel
import java.nio.file.Files
import java.nio.file.Path
import java.util.concurrent.TimeUnit
import kotlin.io.path.readLines
import org.assertj.core.api.Assertions.assertThat

internal val gpu = CudaDevice(0)

/** A kernel from tests/kernels. */
internal fun CudaScope.testKernel(file: String, name: String): CudaKernel =
    loadModule(CudaScope::class.java.getResource("/kernels/$file.ptx")!!.readBytes()).kernel(name)

/** Runs a program in a new JVM with this JVM's driver, and gives the lines that it printed. */
internal fun runAlone(program: Any, vararg options: String): List<String> {
    val java = Path.of(System.getProperty("java.home"), "bin", "java").toString()
    val inherited =
        System.getProperties()
            .filterKeys { "$it".startsWith("cudajvm.") }
            .map { (name, value) -> "-D$name=$value" }
    val classes = listOf("-cp", System.getProperty("java.class.path"), program.javaClass.name)
    val output = Files.createTempFile("cudajvm-child", ".txt")
    val child =
        ProcessBuilder(
                listOf(java, "--enable-native-access=ALL-UNNAMED") + inherited + options + classes
            )
            .redirectOutput(output.toFile())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start()
    try {
        assertThat(child.waitFor(100, TimeUnit.SECONDS)).describedAs("ended").isTrue()
        assertThat(child.exitValue()).describedAs("exit status").isZero()
        return output.readLines()
    } finally {
        child.destroyForcibly()
        Files.delete(output)
    }
}
