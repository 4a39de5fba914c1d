package dev.cudajvm.cli;

import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** The base of the tests: each has a folder of its own to run the jar in. */
abstract class CommandTest {
  @TempDir Path folder;
  Cli cli;

  @BeforeEach
  final void prepare() {
    cli = new Cli(folder);
  }
}
