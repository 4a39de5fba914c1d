package dev.cudajvm.service

import com.ibm.cuda.Cuda
import dev.cudajvm.kotlin.cudaDevices
import java.util.concurrent.Callable
import java.util.concurrent.CyclicBarrier
import java.util.concurrent.Executors
import kotlinx.serialization.json.Json
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.AfterAll
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.TestInstance
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.CsvSource

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ServiceTest {
    private val service = ServiceProcess()

    @AfterAll fun stop() = service.close()

    @Test
    fun `64 concurrent clients each get their own results, and nothing is left allocated`() {
        val clients = 64
        val together = CyclicBarrier(clients)
        val threads = Executors.newFixedThreadPool(clients)
        try {
            val work = List(clients) { number -> Callable { runClient(number, together) } }

            threads.invokeAll(work).forEach { it.get() }
        } finally {
            threads.shutdownNow()
        }

        assertThat(service.metrics())
            .containsEntry("cudajvm_buffer_count_buffers", 0.0)
            .containsEntry("cudajvm_buffer_memory_bytes", 0.0)
    }

    /** No two requests have the same size or values, and every product is exact in a float. */
    private fun runClient(number: Int, together: CyclicBarrier) {
        val client = newClient()
        together.await()
        for (round in 0..<4) {
            val id = number * 4 + round
            val x = FloatArray(1 + 9 * id) { it.toFloat() }
            val y = FloatArray(x.size) { -id.toFloat() }
            val a = id + 0.5f

            val reply = service.saxpy(Json.encodeToString(SaxpyRequest(a, x, y)), client)

            assertThat(reply.decode<SaxpyReply>(200).y)
                .isEqualTo(FloatArray(x.size) { a * it - id })
        }
        assertThat(service.metrics().values).isNotEmpty().noneMatch { it.isNaN() }
    }

    @Test
    fun `empty vectors give an empty result`() {
        assertThat(service.saxpy("""{"a":1,"x":[],"y":[]}""").decode<SaxpyReply>(200).y).isEmpty()
    }

    @Test
    fun `gpus lists the devices`() {
        val gpus = service.gpus()

        assertThat(gpus.devices.map { it.uuid }).isEqualTo(cudaDevices.map { "${it.uuid}" })
        assertThat(gpus.devices[0].status.freeMemoryBytes).isPositive()
        assertThat(gpus.emulated).isEqualTo(Cuda.isEmulated())
        assertThat(service.get("/gpus").body()).doesNotContain("null", "unavailableReason")
    }

    @Test
    fun `metrics are in Prometheus's text format`() {
        val reply = service.get("/metrics")

        assertThat(reply.headers().firstValue("Content-Type").get()).contains("version=0.0.4")
        assertThat(reply.body()).contains("# TYPE cuda_memory_used_bytes gauge")
    }

    @ParameterizedTest
    @CsvSource(
        delimiter = '|',
        textBlock =
            """
            {"a":1,"x":[1,2],"y":[1]}          | 400 | x has 2 elements, but y has 1
            {"a":1,"x":[1]}                    | 400 | Field 'y' is required
            {"a":1e99,"x":[1],"y":[1]}         | 400 | Infinity
            [[[[                               | 400 | offset 0
            {"a":3e38,"x":[1,2],"y":[0,0]}     | 422 | Element 1 overflows a float""",
    )
    fun `a bad request is told what is wrong`(body: String, status: Int, complaint: String) {
        assertThat(service.saxpy(body).decode<Problem>(status).error).contains(complaint)
    }

    @Test
    fun `a body may reach the limit but not pass it`() {
        val body = """{"a":2,"x":[3],"y":[4]}""".padEnd(MAX_BODY_BYTES)

        assertThat(service.saxpy(body).decode<SaxpyReply>(200).y).containsExactly(10f)
        assertThat(service.saxpy("$body ").decode<Problem>(413).error).contains("1048576 bytes")
    }

    @Test
    fun `a port that is taken is reported in one line`() {
        val port = service.address.port

        ServiceProcess(port = "$port").use { second ->
            assertThat(second.awaitExit()).isEqualTo(1)
            assertThat(second.output)
                .contains("Can't listen on 127.0.0.1:$port")
                .doesNotContain("\tat ")
        }
    }
}
