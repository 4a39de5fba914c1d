package dev.cudajvm.kotlin

import com.ibm.cuda.CudaGraph
import com.ibm.cuda.CudaGrid
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.AfterEach
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows

class KernelsTest {
    private val scope = CudaScope(gpu)

    @AfterEach fun close() = scope.close()

    /** The bits that a kernel with a parameter of [type] receives. */
    private fun echo(type: String, value: Any?): ULong {
        val out = scope.upload(LongArray(1))
        scope.testKernel("arguments", "echo$type")(out, value, grid = CudaGrid(1, 1))
        return out.download().single().toULong()
    }

    @Test
    fun `a launch over elements reaches each of them`() {
        val n = 5_001
        val x = scope.upload(FloatArray(n) { it.toFloat() })
        val y = scope.upload(FloatArray(n) { 1f })
        val saxpy = scope.testKernel("basic", "saxpy")

        saxpy(n, 2f, x, y, elements = n)
        saxpy(x.size, 3f, x, y, elements = x.size)

        assertThat(y.download()).isEqualTo(FloatArray(n) { 5f * it + 1 })
    }

    @Test
    fun `a slice is passed as the address of its first element`() {
        val array = scope.upload(IntArray(5))

        scope.testKernel("basic", "iota")(array.slice(2), 7, 2, elements = 2)

        assertThat(array.download()).containsExactly(0, 0, 7, 8, 0)
    }

    @Test
    fun `a launch goes to the stream that is named`() {
        val array = scope.upload(IntArray(2))
        val increment = scope.testKernel("basic", "increment")

        // Only work on the capture's stream is recorded, and so repeated, rather than run.
        val graph = CudaGraph.capture(gpu) { increment(array, 2, elements = 2, stream = it) }
        repeat(3) { scope.own(graph).launch(null) }

        assertThat(array.download()).containsExactly(3, 3)
    }

    @Test
    fun `unsigned numbers arrive by value, whatever the parameter's width`() {
        assertThat(echo("Byte", UByte.MAX_VALUE)).isEqualTo(0xffuL)
        assertThat(echo("Short", UShort.MAX_VALUE)).isEqualTo(0xffffuL)
        assertThat(echo("Int", UInt.MAX_VALUE)).isEqualTo(0xffff_ffffuL)
        assertThat(echo("Long", ULong.MAX_VALUE)).isEqualTo(ULong.MAX_VALUE)
        assertThat(echo("Long", UByte.MAX_VALUE)).isEqualTo(0xffuL)
        assertThat(echo("Long", UShort.MAX_VALUE)).isEqualTo(0xffffuL)
        assertThat(echo("Long", UInt.MAX_VALUE)).isEqualTo(0xffff_ffffuL)
    }

    @Test
    fun `null is a null pointer`() {
        val out = scope.upload(longArrayOf(-1))

        scope.testKernel("arguments", "echoPointer")(out, null, grid = CudaGrid(1, 1))

        assertThat(out.download()).containsExactly(0)
    }

    @Test
    fun `arguments that don't suit are refused by position`() {
        val misfits =
            listOf(
                "Short" to UInt.MAX_VALUE,
                "Int" to (1uL shl 32),
                "Float" to 1u,
                "Int" to scope.upload(IntArray(1)),
                "Pointer" to FloatArray(1),
            )

        for ((type, value) in misfits) {
            assertThat(assertThrows<IllegalArgumentException> { echo(type, value) })
                .hasMessageStartingWith("Argument 1 ")
        }
    }
}
