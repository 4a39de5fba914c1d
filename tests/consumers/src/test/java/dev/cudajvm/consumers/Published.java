package dev.cudajvm.consumers;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;

/** Where the build has put what these tests try out. */
final class Published {
  static final Path CHECKOUT = path("checkout");
  static final Path REPOSITORY = path("repository");
  static final String VERSION = System.getProperty("cudajvm.test.version");
  static final Path CORE = file("cudajvm", ".jar");
  static final Path EMULATOR = file("cudajvm-emulator", ".jar");

  private Published() {}

  static Path file(String artifact, String ending) {
    return REPOSITORY.resolve(
        Path.of("dev/cudajvm", artifact, VERSION, artifact + "-" + VERSION + ending));
  }

  static Path path(String name) {
    String property = "cudajvm.test." + name;
    return Path.of(requireNonNull(System.getProperty(property), property));
  }
}
