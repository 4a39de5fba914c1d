package dev.cudajvm.suite.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Gives each test an empty compile cache, and undoes its changes to the system properties. */
public final class TemporaryCache implements BeforeEachCallback, AfterEachCallback {
  private Properties before;
  private Path folder;

  /** For a field marked {@code @RegisterExtension}. */
  public TemporaryCache() {}

  @Override
  public void beforeEach(ExtensionContext context) throws IOException {
    before = (Properties) System.getProperties().clone();
    folder = Files.createTempDirectory("cudajvm-cache");
    System.setProperty("cudajvm.cache.dir", folder.toString());
    System.clearProperty("cudajvm.cache.bytes");
  }

  @Override
  public void afterEach(ExtensionContext context) throws IOException {
    if (folder == null) {
      return; // The test was skipped before it was set up.
    }
    System.setProperties(before);
    try (Stream<Path> paths = Files.walk(folder)) {
      for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(path);
      }
    }
  }

  /** Returns every file in the cache. */
  public List<Path> files() throws IOException {
    try (Stream<Path> paths = Files.walk(folder)) {
      return paths.filter(Files::isRegularFile).toList();
    }
  }
}
