package dev.cudajvm.service

import com.ibm.cuda.Cuda
import com.ibm.cuda.CudaDevice
import com.ibm.cuda.CudaException
import dev.cudajvm.kotlin.DeviceSnapshot
import dev.cudajvm.kotlin.cudaDevices
import dev.cudajvm.kotlin.snapshot
import dev.cudajvm.micrometer.CudaMetrics
import io.ktor.http.ContentType
import io.ktor.http.HttpStatusCode
import io.ktor.server.application.Application
import io.ktor.server.application.ApplicationCall
import io.ktor.server.application.ApplicationStopped
import io.ktor.server.application.log
import io.ktor.server.request.receiveChannel
import io.ktor.server.response.respondText
import io.ktor.server.routing.get
import io.ktor.server.routing.post
import io.ktor.server.routing.routing
import io.ktor.utils.io.readBuffer
import io.micrometer.prometheusmetrics.PrometheusConfig
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry
import kotlin.jvm.optionals.getOrNull
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.withContext
import kotlinx.io.readByteArray
import kotlinx.serialization.Serializable
import kotlinx.serialization.json.Json

internal const val MAX_BODY_BYTES = 1 shl 20

private val PROMETHEUS_TEXT = ContentType.parse("text/plain; version=0.0.4; charset=utf-8")

@Serializable
internal class Gpus(
    val devices: List<DeviceSnapshot>,
    val emulated: Boolean,
    val unavailableReason: String? = null,
)

@Serializable internal class SaxpyRequest(val a: Float, val x: FloatArray, val y: FloatArray)

@Serializable internal class SaxpyReply(val y: FloatArray)

@Serializable internal class Problem(val error: String)

private class Refusal(val status: HttpStatusCode, override val message: String) : Exception()

/** Installs `GET /gpus`, `GET /metrics` and `POST /saxpy`. */
internal fun Application.gpuService() {
    val registry = PrometheusMeterRegistry(PrometheusConfig.DEFAULT)
    CudaMetrics().bindTo(registry)
    val saxpy = Saxpy(CudaDevice(0))
    monitor.subscribe(ApplicationStopped) { saxpy.close() }

    routing {
        get("/gpus") { call.answer { describeGpus() } }
        get("/metrics") {
            call.respondText(withContext(Dispatchers.IO) { registry.scrape() }, PROMETHEUS_TEXT)
        }
        post("/saxpy") { call.answer { saxpy.serve(call.receiveLimitedText()) } }
    }
}

private suspend fun describeGpus(): Gpus =
    withContext(Dispatchers.IO) {
        val devices = cudaDevices.map { it.snapshot() }
        Gpus(devices, Cuda.isEmulated(), Cuda.getUnavailableReason().getOrNull())
    }

private suspend fun Saxpy.serve(body: String): SaxpyReply {
    Cuda.getUnavailableReason().ifPresent { throw Refusal(HttpStatusCode.ServiceUnavailable, it) }
    val y =
        try {
            val request = Json.decodeFromString<SaxpyRequest>(body)
            compute(request.a, request.x, request.y)
        } catch (e: IllegalArgumentException) {
            throw Refusal(HttpStatusCode.BadRequest, e.message.orEmpty().substringBefore('\n'))
        }
    val overflow = y.indexOfFirst { !it.isFinite() }
    if (overflow >= 0) {
        throw Refusal(HttpStatusCode.UnprocessableEntity, "Element $overflow overflows a float")
    }
    return SaxpyReply(y)
}

private suspend fun ApplicationCall.receiveLimitedText(): String {
    val body = receiveChannel().readBuffer(MAX_BODY_BYTES + 1L).readByteArray()
    if (body.size > MAX_BODY_BYTES) {
        throw Refusal(HttpStatusCode.PayloadTooLarge, "The body is over $MAX_BODY_BYTES bytes")
    }
    return body.decodeToString()
}

/** Responds with the result of [work] as JSON, or with a [Problem]. */
private suspend inline fun <reified T> ApplicationCall.answer(work: () -> T) {
    val (status, json) =
        try {
            HttpStatusCode.OK to Json.encodeToString(work())
        } catch (e: Refusal) {
            e.status to Json.encodeToString(Problem(e.message))
        } catch (e: CudaException) {
            application.log.error("The GPU failed", e)
            HttpStatusCode.InternalServerError to Json.encodeToString(Problem(e.message.orEmpty()))
        }
    respondText(json, ContentType.Application.Json, status)
}
