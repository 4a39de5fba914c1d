package dev.cudajvm.service

import com.ibm.cuda.Cuda
import io.ktor.server.cio.CIO
import io.ktor.server.engine.embeddedServer
import java.io.IOException
import java.net.InetAddress
import java.net.ServerSocket
import kotlin.system.exitProcess
import kotlinx.coroutines.awaitCancellation

/** The service has no authentication, so only this host may reach it. */
private const val HOST = "127.0.0.1"
private const val DEFAULT_PORT = 8080

/** Serves until the process is stopped. The one argument is the port; 0 picks a free one. */
suspend fun main(arguments: Array<String>) {
    val port = if (arguments.isEmpty()) DEFAULT_PORT else arguments.singleOrNull()?.toIntOrNull()
    if (port == null || port !in 0..65535) exit(2, "Usage: service [PORT], from 0 to 65535")
    requireFree(port)

    val server = embeddedServer(CIO, port, HOST) { gpuService() }.startSuspend()
    Cuda.getUnavailableReason().ifPresent { println("No GPU: $it") }
    println("Listening on http://$HOST:${server.engine.resolvedConnectors().single().port}")
    awaitCancellation()
}

/** Ktor would report a port that is taken as a cancelled coroutine, with two stack traces. */
private fun requireFree(port: Int) {
    try {
        ServerSocket(port, 1, InetAddress.getByName(HOST)).close()
    } catch (e: IOException) {
        exit(1, "Can't listen on $HOST:$port: ${e.message}")
    }
}

private fun exit(status: Int, message: String): Nothing {
    System.err.println(message)
    exitProcess(status)
}
