package dev.cudajvm.kotlin

import com.ibm.cuda.CudaBuffer
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.AfterEach
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows

class DeviceArrayTest {
    private val scope = CudaScope(gpu)

    @AfterEach fun close() = scope.close()

    private fun <A : Any> assertRoundTrip(values: A, bytes: Long, upload: (A) -> DeviceArray<A>) {
        val array = upload(values)

        assertThat(array.size).isEqualTo(3)
        assertThat(array.buffer.length).isEqualTo(bytes)
        assertThat<Any>(array.download()).isEqualTo(values).isNotSameAs(values)
    }

    @Test
    fun `every kind of array makes the round trip`() {
        assertRoundTrip(byteArrayOf(Byte.MIN_VALUE, 1, Byte.MAX_VALUE), 3, scope::upload)
        assertRoundTrip(charArrayOf('a', 'é', Char.MAX_VALUE), 6, scope::upload)
        assertRoundTrip(shortArrayOf(Short.MIN_VALUE, 1, Short.MAX_VALUE), 6, scope::upload)
        assertRoundTrip(intArrayOf(Int.MIN_VALUE, 1, Int.MAX_VALUE), 12, scope::upload)
        assertRoundTrip(longArrayOf(Long.MIN_VALUE, 1, Long.MAX_VALUE), 24, scope::upload)
        assertRoundTrip(floatArrayOf(-0f, Float.MIN_VALUE, Float.NaN), 12, scope::upload)
        assertRoundTrip(doubleArrayOf(-0.0, Double.MIN_VALUE, Math.PI), 24, scope::upload)
    }

    @Test
    fun `an array may be empty`() {
        assertThat(scope.upload(FloatArray(0)).download()).isEmpty()
    }

    @Test
    fun `a slice counts in elements and shares the memory`() {
        val array = scope.upload(longArrayOf(0, 1, 2, 3, 4))

        array.slice(1, 3).copyFrom(longArrayOf(10, 20))

        assertThat(array.download()).containsExactly(0, 10, 20, 3, 4)
        assertThat(array.slice(3).download()).containsExactly(3, 4)
        assertThat(LongArray(2).also(array::copyTo)).containsExactly(0, 10)
    }

    @Test
    fun `ranges outside the array are refused, even if their bytes would wrap round`() {
        val array = scope.upload(IntArray(4))

        for ((from, to) in listOf(-1L to 2L, 0L to 5L, 0L to (1L shl 62) + 1)) {
            assertThrows<IndexOutOfBoundsException> { array.slice(from, to) }
        }
        assertThrows<IllegalArgumentException> { array.slice(3, 2) }
        assertThat(assertThrows<IndexOutOfBoundsException> { array.copyFrom(IntArray(5)) })
            .hasMessage("The host's array has 5 elements, more than Int[4] on device 0")
        assertThrows<IndexOutOfBoundsException> { array.copyTo(IntArray(5)) }
    }

    @Test
    fun `impossible sizes are refused`() {
        for (size in listOf(-1L, (1L shl 61) + 1)) {
            val refusal =
                assertThrows<IllegalArgumentException> { scope.allocate(ElementType.DOUBLE, size) }
            assertThat(refusal).hasMessage("An array can't have $size elements")
        }
    }

    @Test
    fun `an array larger than any on the host is reached in slices`() {
        val size = (1L shl 31) + 2
        val array = scope.allocate(ElementType.BYTE, size)

        array.slice(size - 2).copyFrom(byteArrayOf(7, 8))

        assertThat(array.slice(size - 1).download()).containsExactly(8)
        assertThat(assertThrows<UnsupportedOperationException> { array.download() })
            .hasMessageContaining("2147483650 elements")
    }

    @Test
    fun `a buffer can be given another type if its length suits`() {
        val bits = DeviceArray(scope.upload(floatArrayOf(1f)).buffer, ElementType.INT)
        val odd = scope.own(CudaBuffer(gpu, 6))

        assertThat(bits.download()).containsExactly(0x3f800000)
        assertThat(bits).hasToString("Int[1] on device 0")
        assertThat(assertThrows<IllegalArgumentException> { DeviceArray(odd, ElementType.INT) })
            .hasMessage("6 bytes are not a whole number of Int elements")
    }

    @Test
    fun `closing a slice leaves its array open, even if it spans all of it`() {
        val array = scope.upload(intArrayOf(1, 2))

        array.slice(0).close()
        array.slice(1).close()

        assertThat(array.download()).containsExactly(1, 2)
    }

    @Test
    fun `closing an array ends its slices`() {
        val slice = DeviceArray(gpu, ElementType.INT, 4).use { it.slice(1) }

        assertThrows<IllegalStateException> { slice.download() }
    }
}
