package dev.cudajvm.kotlin

import com.ibm.cuda.CudaDevice
import com.ibm.cuda.CudaException
import java.util.concurrent.Executor
import java.util.concurrent.atomic.AtomicInteger
import kotlin.concurrent.thread
import kotlin.time.Duration
import kotlin.time.Duration.Companion.hours
import kotlin.time.Duration.Companion.milliseconds
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.asCoroutineDispatcher
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.first
import kotlinx.coroutines.flow.map
import kotlinx.coroutines.flow.onEach
import kotlinx.coroutines.flow.take
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Tag
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows

class StatusFlowTest {
    @Test
    fun `each value is read on the dispatcher, when the collector is ready for it`() {
        val reads = AtomicInteger()
        val counting = Executor {
            reads.incrementAndGet()
            thread(block = it::run)
        }
        val statuses = gpu.statusFlow(1.milliseconds, counting.asCoroutineDispatcher())
        assertThat(reads).hasValue(0)

        val slowCollector = statuses.onEach { delay(20) }.map { reads.get() }

        assertThat(runBlocking { slowCollector.take(3).toList() }).containsExactly(1, 2, 3)
    }

    @Test
    @Tag("emulator")
    fun `values follow the device`() {
        val used = gpu.scoped {
            runBlocking {
                gpu.statusFlow(1.milliseconds)
                    .onEach { allocate(ElementType.BYTE, 1L shl 22) }
                    .map { it.usedMemoryBytes!! }
                    .take(3)
                    .toList()
            }
        }

        assertThat(used.zipWithNext { before, after -> after - before })
            .containsExactly(1L shl 22, 1L shl 22)
    }

    @Test
    fun `the first value comes at once, and cancelling ends the pause after it`() {
        val first = CompletableDeferred<DeviceStatus>()
        runBlocking {
            val collector = launch { gpu.statusFlow(1.hours).collect { first.complete(it) } }

            assertThat(first.await().totalMemoryBytes).isPositive()
            collector.cancelAndJoin()
        }
    }

    @Test
    fun `a missing device fails the collector`() {
        val statuses = CudaDevice(cudaDevices.size).statusFlow()

        assertThrows<CudaException> { runBlocking { statuses.first() } }
    }

    @Test
    fun `an interval of zero is refused`() {
        assertThat(assertThrows<IllegalArgumentException> { gpu.statusFlow(Duration.ZERO) })
            .hasMessage("The interval must be positive, but is 0s")
    }
}
