package dev.cudajvm.kotlin

import com.ibm.cuda.CudaEvent
import com.ibm.cuda.CudaStream
import kotlinx.coroutines.future.await

/**
 * Suspends until the work so far is done. No thread waits meanwhile.
 *
 * Cancellation ends the wait at once, but not the work. The stream stays usable, and it is safe to
 * close what that work uses.
 *
 * @throws com.ibm.cuda.CudaException if the work failed
 */
public suspend fun CudaStream.await() {
    completion().await()
}

/** Suspends until the marked work is done, in the manner of [CudaStream.await]. */
public suspend fun CudaEvent.await() {
    completion().await()
}
