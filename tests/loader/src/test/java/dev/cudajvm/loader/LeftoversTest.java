package dev.cudajvm.loader;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Many JVMs that share one temporary folder. The emulator's copy is meant to stay there. */
@Tag("emulator")
class LeftoversTest extends FreshJvmTest {
  @Test
  void fiftyKillsLeaveOneCopyAtMost() throws Exception {
    for (int i = 0; i < 50; i++) {
      Process jvm = probe("linger").start();
      try (BufferedReader output = jvm.inputReader()) {
        assertThat(output.readLine()).isEqualTo("started");
        // Kill some at each stage of loading, and the rest once they have finished.
        if (i % 5 == 0) {
          assertThat(output.readLine()).isEqualTo("available");
        } else {
          Thread.sleep(3L * i);
        }
      } finally {
        jvm.destroyForcibly().waitFor();
      }
      assertThat(librariesIn(scratch)).hasSizeLessThanOrEqualTo(2);
    }
    assertThat(probe("availability").run()).isEqualTo(AVAILABLE);
    assertThat(librariesIn(scratch)).hasSize(1);
  }

  @Test
  void sixteenThatStartAtOnceAllLoad() throws Exception {
    List<Process> jvms = new ArrayList<>();
    try {
      for (int i = 0; i < 16; i++) {
        jvms.add(probe("availability").start());
      }
      for (Process jvm : jvms) {
        assertThat(jvm.inputReader().lines()).containsExactly("available");
        assertThat(jvm.waitFor()).isZero();
      }
    } finally {
      jvms.forEach(Process::destroyForcibly);
    }
    assertThat(librariesIn(temp)).hasSize(1);
    assertThat(fallback).isEmptyDirectory();
  }

  @Test
  void abandonedCopiesAndOldEmulatorsAreDeleted() throws Exception {
    assertThat(probe("availability").run()).isEqualTo(AVAILABLE);
    Path current = librariesIn(temp).get(0);
    for (int i = 0; i < 10; i++) {
      Files.createFile(current.resolveSibling("libcudajvm-copy-" + i + ".so"));
      Path old = Files.createFile(current.resolveSibling("libcudajvm_emulator-0.0." + i + "-0.so"));
      assertThat(old.toFile().setLastModified(i * 1000L)).isTrue();
    }
    assertThat(probe("availability").run()).isEqualTo(AVAILABLE);
    assertThat(librariesIn(temp))
        .hasSize(4)
        .contains(current)
        .noneMatch(it -> it.toString().contains("-copy-"));
  }
}
