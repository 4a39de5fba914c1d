package dev.cudajvm.kotlin

import com.ibm.cuda.Cuda
import com.ibm.cuda.CudaDevice
import com.ibm.cuda.CudaDeviceAttribute
import dev.cudajvm.emulator.Emulator
import kotlinx.coroutines.flow.first
import kotlinx.coroutines.runBlocking
import kotlinx.serialization.json.Json
import kotlinx.serialization.json.encodeToJsonElement
import kotlinx.serialization.json.jsonObject
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Tag
import org.junit.jupiter.api.Test

class DevicesTest {
    @Test
    fun `devices are listed in order`() {
        assertThat(cudaDevices).isNotEmpty().isEqualTo(List(Cuda.getDeviceCount(), ::CudaDevice))
    }

    @Test
    fun `each property reads the attribute that has its number in the driver`() {
        val numbers =
            mapOf(
                1 to gpu.maxThreadsPerBlock,
                8 to gpu.sharedMemoryPerBlockBytes,
                10 to gpu.threadsPerWarp,
                13 to gpu.clockRateKilohertz,
                16 to gpu.multiprocessorCount,
                36 to gpu.memoryClockRateKilohertz,
                37 to gpu.memoryBusWidthBits,
                38 to gpu.l2CacheBytes,
            )
        val flags =
            mapOf(
                17 to gpu.hasKernelTimeout,
                18 to gpu.isIntegrated,
                32 to gpu.isEccEnabled,
                95 to gpu.supportsCooperativeLaunch,
                115 to gpu.supportsMemoryPools,
                120 to gpu.supportsClusterLaunch,
            )

        assertThat(numbers).isEqualTo(numbers.mapValues { gpu.getAttribute(it.key) })
        assertThat(flags).isEqualTo(flags.mapValues { gpu.getAttribute(it.key) == 1 })
        assertThat(gpu[CudaDeviceAttribute.WARP_SIZE]).isEqualTo(32)
    }

    @Test
    fun `a snapshot describes its device and survives JSON`() {
        val snapshot = gpu.snapshot(listOf(CudaDeviceAttribute.WARP_SIZE))

        assertThat(snapshot.deviceId).isZero()
        assertThat(snapshot.name).isEqualTo(gpu.name)
        assertThat(snapshot.uuid).isEqualTo(gpu.uuid.toString())
        assertThat(snapshot.pciBusId).isEqualTo(gpu.pciBusId)
        assertThat(snapshot.computeCapability).matches("sm_\\d{2,3}")
        assertThat(snapshot.totalMemoryBytes).isEqualTo(gpu.totalMemory)
        assertThat(snapshot.attributes).isEqualTo(mapOf("WARP_SIZE" to 32))
        assertThat(Json.decodeFromString<DeviceSnapshot>(Json.encodeToString(snapshot)))
            .isEqualTo(snapshot)
    }

    @Test
    fun `a snapshot leaves out attributes that are newer than the driver`() {
        assertThat(gpu.snapshot(CudaDeviceAttribute.entries).attributes.keys)
            .containsExactlyElementsOf(gpu.attributes.keys.map { it.name })
    }

    @Test
    fun `an absent figure is not written, but a zero is`() {
        val json = Json { encodeDefaults = true }

        assertThat(json.encodeToString(DeviceStatus(gpuUtilizationPercent = 0)))
            .isEqualTo("""{"gpuUtilizationPercent":0}""")
    }

    @Test
    @Tag("emulator")
    fun `the emulator's status has only its memory`() {
        assertThat(Json.encodeToJsonElement(gpu.snapshot().status).jsonObject.keys)
            .containsExactly("usedMemoryBytes", "freeMemoryBytes", "totalMemoryBytes")
    }

    @Test
    @Tag("emulator")
    fun `describing devices creates no context`() {
        assertThat(runAlone(Describe, "-Dcudajvm.emulator.devices=sm_75,sm_120"))
            .containsExactly("0 sm_75 true", "1 sm_120 true", "contexts: []")
    }

    object Describe {
        @JvmStatic
        fun main(arguments: Array<String>) {
            for (device in cudaDevices) {
                val snapshot = device.snapshot(CudaDeviceAttribute.entries)
                val live = runBlocking { device.statusFlow().first() }
                println(
                    "${snapshot.deviceId} ${snapshot.computeCapability} ${live == snapshot.status}"
                )
            }
            println("contexts: ${Emulator.getDevicesWithContext()}")
        }
    }
}
