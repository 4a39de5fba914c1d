package dev.cudajvm.kotlin

import com.ibm.cuda.CudaDevice
import java.util.OptionalDouble
import java.util.OptionalInt
import java.util.OptionalLong
import kotlin.jvm.optionals.getOrNull
import kotlin.time.Duration
import kotlin.time.Duration.Companion.seconds
import kotlinx.coroutines.CoroutineDispatcher
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.withContext
import kotlinx.serialization.EncodeDefault
import kotlinx.serialization.EncodeDefault.Mode.NEVER
import kotlinx.serialization.Serializable

/**
 * A serializable [com.ibm.cuda.CudaDeviceStatus], which describes each figure. One that the GPU
 * does not report is null here, and is never written, whatever the format's settings.
 *
 * @property unavailableReason why nothing could be read, such as that NVML is missing
 */
@Serializable
@ConsistentCopyVisibility
public data class DeviceStatus
internal constructor(
    @EncodeDefault(NEVER) val gpuUtilizationPercent: Int? = null,
    @EncodeDefault(NEVER) val memoryUtilizationPercent: Int? = null,
    @EncodeDefault(NEVER) val usedMemoryBytes: Long? = null,
    @EncodeDefault(NEVER) val freeMemoryBytes: Long? = null,
    @EncodeDefault(NEVER) val totalMemoryBytes: Long? = null,
    @EncodeDefault(NEVER) val temperatureCelsius: Int? = null,
    @EncodeDefault(NEVER) val powerWatts: Double? = null,
    @EncodeDefault(NEVER) val powerLimitWatts: Double? = null,
    @EncodeDefault(NEVER) val smClockMegahertz: Int? = null,
    @EncodeDefault(NEVER) val memoryClockMegahertz: Int? = null,
    @EncodeDefault(NEVER) val unavailableReason: String? = null,
)

/**
 * An endless, cold flow of this device's status, which creates no context.
 *
 * The first value is read at once, and each further one [interval] after the collector has dealt
 * with the last. A slow collector therefore gets fewer values, never old ones.
 *
 * @param dispatcher where to read, which blocks
 * @throws IllegalArgumentException if [interval] is not positive
 */
public fun CudaDevice.statusFlow(
    interval: Duration = 1.seconds,
    dispatcher: CoroutineDispatcher = Dispatchers.IO,
): Flow<DeviceStatus> {
    require(interval.isPositive()) { "The interval must be positive, but is $interval" }
    // flowOn would read ahead into a buffer, where values grow old.
    return flow {
        while (true) {
            emit(withContext(dispatcher) { readStatus() })
            delay(interval)
        }
    }
}

@JvmSynthetic
internal fun CudaDevice.readStatus(): DeviceStatus =
    with(status) {
        DeviceStatus(
            gpuUtilizationPercent = gpuUtilizationPercent.orNull(),
            memoryUtilizationPercent = memoryUtilizationPercent.orNull(),
            usedMemoryBytes = usedMemoryBytes.orNull(),
            freeMemoryBytes = freeMemoryBytes.orNull(),
            totalMemoryBytes = totalMemoryBytes.orNull(),
            temperatureCelsius = temperatureCelsius.orNull(),
            powerWatts = powerWatts.orNull(),
            powerLimitWatts = powerLimitWatts.orNull(),
            smClockMegahertz = smClockMegahertz.orNull(),
            memoryClockMegahertz = memoryClockMegahertz.orNull(),
            unavailableReason = unavailableReason.getOrNull(),
        )
    }

private fun OptionalInt.orNull() = if (isPresent) asInt else null

private fun OptionalLong.orNull() = if (isPresent) asLong else null

private fun OptionalDouble.orNull() = if (isPresent) asDouble else null
