package dev.cudajvm.examples

import java.io.ByteArrayOutputStream
import java.io.PrintStream
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test

class SaxpyKotlinTest {
    @Test
    fun `prints the result that its comment promises`() {
        val printed = ByteArrayOutputStream()
        val console = System.out
        System.setOut(PrintStream(printed, true))
        try {
            main()
        } finally {
            System.setOut(console)
        }

        assertThat(printed.toString().trim()).isEqualTo("[12.0, 24.0, 36.0]")
    }
}
