package dev.cudajvm.service

import dev.cudajvm.kotlin.DeviceStatus
import dev.cudajvm.kotlin.cudaDevices
import org.assertj.core.api.Assertions.assertThat
import org.assertj.core.api.SoftAssertions
import org.junit.jupiter.api.AfterEach
import org.junit.jupiter.api.Tag
import org.junit.jupiter.api.Test

/** These need a GPU that nothing else is using. */
@Tag("gpu")
class NvidiaSmiTest {
    private val uuid = "GPU-${cudaDevices[0].uuid}"
    private val usedAtStartMebibytes = query("memory.used").single().toDouble()
    private val service = ServiceProcess()

    @AfterEach fun stop() = service.close()

    private fun query(vararg fields: String): List<String> {
        val query = "--query-gpu=" + fields.joinToString(",")
        val smi = ProcessBuilder("nvidia-smi", "-i", uuid, query, "--format=csv,noheader,nounits")
        val process = smi.redirectErrorStream(true).start()
        val reply = process.inputReader().readText()
        assertThat(process.waitFor()).describedAs("%s", reply).isZero()
        return reply.trim().split(", ")
    }

    @Test
    fun `the identity is nvidia-smi's`() {
        val gpu = service.gpus().devices[0]
        val (name, capability, bus) = query("name", "compute_cap", "pci.bus_id")

        assertThat("GPU-${gpu.uuid}").isEqualTo(uuid)
        assertThat(gpu.name).isEqualTo(name)
        assertThat(gpu.computeCapability).isEqualTo("sm_" + capability.replace(".", ""))
        assertThat(bus).endsWithIgnoringCase(gpu.pciBusId)
    }

    @Test
    fun `the live figures are nvidia-smi's, in JSON and as metrics`() {
        val fields = FIGURES.map { it.field }.toTypedArray()
        service.gpus()

        val before = query(*fields)
        val status = service.gpus().devices[0].status
        val metrics = service.metrics()
        val after = query(*fields)

        SoftAssertions.assertSoftly { softly ->
            for ((index, figure) in FIGURES.withIndex()) {
                val inJson = figure.inJson(status)?.toDouble()
                val asMetric = metrics["cuda_${figure.metric}"]?.div(figure.scale)
                val seen = listOf(before[index], after[index]).mapNotNull { it.toDoubleOrNull() }
                println("${figure.field}: nvidia-smi $seen, /gpus $inJson, /metrics $asMetric")
                for (value in listOf(inJson, asMetric)) {
                    val check = softly.assertThat(value).describedAs(figure.field)
                    if (seen.isEmpty()) check.isNull()
                    else check.isBetween(seen.min() - figure.slack, seen.max() + figure.slack)
                }
            }
        }
    }

    @Test
    fun `a service that is only polled holds no GPU memory`() {
        fun heldMebibytes() = query("memory.used").single().toDouble() - usedAtStartMebibytes

        repeat(20) {
            service.gpus()
            service.metrics()
        }
        val polled = heldMebibytes()
        service.saxpy("""{"a":2,"x":[3],"y":[4]}""").decode<SaxpyReply>(200)
        val computing = heldMebibytes()

        println("The service holds $polled MiB when polled, and $computing MiB after a kernel.")
        // The driver takes a few MiB for any process that opens the GPU, nvidia-smi included.
        assertThat(polled).isLessThan(16.0)
        assertThat(computing).describedAs("a context, which this test must see").isGreaterThan(64.0)
    }
}

/**
 * @property scale the metric's value for one of nvidia-smi's units
 * @property slack how far the figure may move on an idle GPU, in nvidia-smi's units
 */
private class Figure(
    val field: String,
    val metric: String,
    val scale: Double,
    val slack: Int,
    val inJson: DeviceStatus.() -> Number?,
)

private const val MIB = 1048576.0

private val FIGURES =
    listOf(
        Figure("utilization.gpu", "gpu_utilization_ratio", 0.01, 10) { gpuUtilizationPercent },
        Figure("utilization.memory", "memory_utilization_ratio", 0.01, 10) {
            memoryUtilizationPercent
        },
        Figure("memory.used", "memory_used_bytes", MIB, 8) { usedMemoryBytes?.div(MIB) },
        Figure("memory.free", "memory_free_bytes", MIB, 8) { freeMemoryBytes?.div(MIB) },
        Figure("memory.total", "memory_total_bytes", MIB, 1) { totalMemoryBytes?.div(MIB) },
        Figure("temperature.gpu", "temperature_celsius", 1.0, 3) { temperatureCelsius },
        Figure("power.draw", "power_draw_watts", 1.0, 30) { powerWatts },
        Figure("enforced.power.limit", "power_limit_watts", 1.0, 1) { powerLimitWatts },
        Figure("clocks.sm", "clock_sm_hertz", 1e6, 100) { smClockMegahertz },
        Figure("clocks.mem", "clock_memory_hertz", 1e6, 100) { memoryClockMegahertz },
    )
