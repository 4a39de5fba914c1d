package dev.cudajvm.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReadmeTest {
  @ParameterizedTest
  @ValueSource(strings = {"Saxpy.java", "SaxpyKotlin.kt"})
  void showsTheExampleAsItIs(String file) throws IOException {
    String shown = text(file).split("// begin\n|\n *// end", -1)[1].stripIndent();
    assertThat(shown).isNotBlank();
    assertThat(text("/README.md")).contains("\n" + shown + "\n```");
  }

  private static String text(String resource) throws IOException {
    try (InputStream in = ReadmeTest.class.getResourceAsStream(resource)) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}
