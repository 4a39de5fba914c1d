package dev.cudajvm.kotlin

import com.ibm.cuda.CudaException
import com.ibm.cuda.CudaGrid
import com.ibm.cuda.CudaStream
import java.util.concurrent.CountDownLatch
import java.util.concurrent.TimeUnit
import kotlinx.coroutines.CoroutineStart.UNDISPATCHED
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.joinAll
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.yield
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.AfterEach
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.EnumSource

/** Each test has one thread, which a wait that blocked would keep from opening the gate. */
class WaitsTest {
    enum class Wait(val forWork: suspend CudaScope.(CudaStream) -> Unit) {
        STREAM({ it.await() }),
        EVENT({ newEvent().apply { record(it) }.await() }),
    }

    private val scope = CudaScope(gpu)
    private val stream = scope.newStream()
    private val gate = CountDownLatch(1)
    private val passed = CountDownLatch(1)

    /** Holds up the stream until the gate opens. */
    private fun stall() = stream.addCallback {
        gate.await(1, TimeUnit.MINUTES)
        passed.countDown()
    }

    @AfterEach
    fun close() {
        gate.countDown()
        scope.close()
    }

    @ParameterizedTest
    @EnumSource
    fun `many waits share one thread, and end only after the work`(wait: Wait) = runBlocking {
        stall()
        val waits =
            List(16) {
                launch(start = UNDISPATCHED) {
                    wait.forWork(scope, stream)
                    assertThat(passed.count).isZero()
                }
            }
        yield()
        assertThat(waits).allMatch { it.isActive }

        gate.countDown()
        waits.joinAll()
    }

    @ParameterizedTest
    @EnumSource
    fun `cancelling ends one wait, and neither the work nor other waits`(wait: Wait) {
        val array = scope.upload(IntArray(2))
        // A GPU may load a fill's code on first use, and wait for the device to do so.
        array.buffer.fillIntAsync(1, 2, stream)
        runBlocking {
            stall()
            array.buffer.fillIntAsync(7, 2, stream)
            val (cancelled, other) =
                List(2) { launch(start = UNDISPATCHED) { wait.forWork(scope, stream) } }

            cancelled.cancelAndJoin()

            assertThat(passed.count).isOne()
            assertThat(other.isActive).isTrue()
            gate.countDown()
        }
        assertThat(array.download()).containsExactly(7, 7)
    }

    @Test
    fun `a cancelled scope closes pool arrays without waiting for their work`() {
        val before = gpu.allocationCount
        val result = scope.upload(IntArray(2))
        runBlocking {
            val job =
                launch(start = UNDISPATCHED) {
                    gpu.scoped {
                        val source = allocate(ElementType.INT, 2, stream)
                        source.copyFrom(intArrayOf(3, 4))
                        stall()
                        result.buffer.copyFromAsync(source.buffer, stream)
                        stream.await()
                    }
                }

            job.cancelAndJoin()
        }

        assertThat(passed.count).isOne()
        assertThat(gpu.allocationCount).isEqualTo(before + 1)
        gate.countDown()
        assertThat(result.download()).containsExactly(3, 4)
    }

    @Test
    fun `an event that marks nothing is not waited for, and a closed one is refused`() {
        val event = scope.newEvent()

        runBlocking { event.await() }
        event.close()

        assertThrows<IllegalStateException> { runBlocking { event.await() } }
    }

    @Test
    fun `a kernel's fault is thrown as the CudaException itself`() {
        assertThat(runAlone(Fault))
            .containsExactly("STREAM: result 700, fatal true", "EVENT: result 700, fatal true")
    }

    /** A fault is fatal to the device, so it needs a JVM of its own. */
    object Fault {
        @JvmStatic
        fun main(arguments: Array<String>): Unit = runBlocking {
            gpu.scoped {
                val stream = newStream()
                val event = newEvent()
                val storeEach = testKernel("faults", "storeEach")
                val queued = CountDownLatch(1)
                storeEach(allocate(ElementType.INT, 1), grid = CudaGrid(1, 1, stream))
                stream.addCallback { queued.await(1, TimeUnit.MINUTES) }
                storeEach(null, grid = CudaGrid(1, 1, stream))
                event.record(stream)

                // The first wait is pending when the fault happens; the second begins after it.
                val pending =
                    launch(start = UNDISPATCHED) { report(Wait.STREAM) { stream.await() } }
                queued.countDown()
                pending.join()
                report(Wait.EVENT) { event.await() }
            }
        }

        private inline fun report(wait: Wait, block: () -> Unit) {
            try {
                block()
            } catch (e: CudaException) {
                println("$wait: result ${e.driverResult}, fatal ${e.isFatal}")
            }
        }
    }
}
