package dev.cudajvm.consumers;

import static dev.cudajvm.consumers.Published.CHECKOUT;
import static dev.cudajvm.consumers.Published.CORE;
import static dev.cudajvm.consumers.Published.EMULATOR;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cudajvm.loader.Command;
import dev.cudajvm.loader.Probe;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Runs the release's jars on each platform: this one, aarch64 under qemu and Windows under Wine.
 */
@Tag("release")
class PlatformsTest {
  private static final String WINDOWS = "windows-x86_64";

  @TempDir Path temp;

  @ParameterizedTest
  @ValueSource(strings = {"linux-x86_64", "linux-aarch64", WINDOWS})
  void twoClassLoadersRunKernelsAndCallbacks(String platform) throws Exception {
    assertThat(probe(platform, "two-loaders").lines()).containsSequence("ran", "ran", "ran");
  }

  @Test
  void windowsDeletesTheCopiesOfEarlierRuns() throws Exception {
    for (int i = 0; i < 3; i++) {
      assertThat(probe(WINDOWS, "availability").lines()).contains("available");
    }
    try (Stream<Path> files = Files.walk(temp)) {
      assertThat(files.filter(file -> file.toString().endsWith(".dll"))).hasSizeBetween(1, 2);
    }
  }

  private String probe(String platform, String scenario) throws Exception {
    Path probe = Path.of(Probe.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    String separator = platform.equals(WINDOWS) ? ";" : ":";
    String drive = platform.equals(WINDOWS) ? "Z:" : "";
    Command java =
        platform.equals("linux-x86_64")
            ? new Command(Command.jdkTool("java"))
            : new Command(CHECKOUT.resolve("gradle/cross"), "java", platform);
    return java.add("-cp", String.join(separator, drive + probe, drive + CORE, drive + EMULATOR))
        .add("-Dcudajvm.driver=emulator", "-Djava.io.tmpdir=" + drive + temp)
        .add(Probe.class.getName(), scenario)
        .run();
  }
}
