package dev.cudajvm.kotlin

import com.ibm.cuda.CudaException
import dev.cudajvm.emulator.Emulator
import java.io.IOException
import java.util.concurrent.atomic.AtomicInteger
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Tag
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows

class CudaScopeTest {
    private val closed = mutableListOf<String>()

    private fun resource(name: String, failure: Exception? = null) = AutoCloseable {
        closed += name
        if (failure != null) throw failure
    }

    @Test
    fun `the block's value is returned, and things close newest first`() {
        val value = gpu.scoped {
            listOf("a", "b", "c").forEach { own(resource(it)) }
            assertThat(closed).isEmpty()
            42
        }

        assertThat(value).isEqualTo(42)
        assertThat(closed).containsExactly("c", "b", "a")
    }

    @Test
    fun `all that a scope makes ends with it`() {
        val before = gpu.allocationCount
        val uses = gpu.scoped {
            val stream = newStream()
            val event = newEvent()
            val kernel = testKernel("basic", "nothing")
            val arrays = listOf(upload(IntArray(1)), allocate(ElementType.INT, 1, stream))
            assertThat(gpu.allocationCount).isEqualTo(before + 2)
            assertThat(gpu.memoryPool.usedBytes).isPositive()
            listOf(stream::synchronize, event::synchronize, { kernel(elements = 1) }) +
                arrays.map { it::download }
        }

        assertThat(gpu.allocationCount).isEqualTo(before)
        uses.forEach { use -> assertThrows<IllegalStateException> { use() } }
    }

    @Test
    fun `no failure is lost, and none stops the closing`() {
        val (inBlock, older, newer) = List(3) { IOException("failure $it") }

        val thrown =
            assertThrows<IOException> {
                gpu.scoped {
                    own(resource("a"))
                    own(resource("b", older))
                    own(resource("c", newer))
                    own(resource("d", newer))
                    throw inBlock
                }
            }

        assertThat(closed).containsExactly("d", "c", "b", "a")
        assertThat(thrown).isSameAs(inBlock)
        assertThat(inBlock.suppressed).containsExactly(newer)
        assertThat(newer.suppressed).containsExactly(older)
    }

    @Test
    fun `a closed scope refuses more without leaking it`() {
        val before = gpu.allocationCount
        val scope = gpu.scoped { apply { own(resource("a")) } }

        scope.close()

        assertThat(assertThrows<IllegalStateException> { scope.upload(IntArray(1)) })
            .hasMessage("The scope is closed")
        assertThat(gpu.allocationCount).isEqualTo(before)
        assertThat(closed).containsExactly("a")
    }

    @Test
    fun `coroutines on many threads can share a scope of any size`() {
        val count = AtomicInteger()

        runBlocking {
            gpu.scoped {
                withContext(Dispatchers.IO) {
                    repeat(8) {
                        launch { repeat(10_000) { own(AutoCloseable { count.incrementAndGet() }) } }
                    }
                }
            }
        }

        assertThat(count).hasValue(80_000)
    }

    @Test
    @Tag("emulator")
    fun `an upload whose copy fails is freed`() {
        val before = gpu.allocationCount
        val copies = listOf("cuMemcpyHtoD", "cuMemcpyHtoDAsync")
        try {
            copies.forEach { Emulator.failCall(it, 1, 1) }

            assertThrows<CudaException> { gpu.scoped { upload(FloatArray(4)) } }
        } finally {
            Emulator.clearFailures()
        }
        assertThat(gpu.allocationCount).isEqualTo(before)
    }
}
