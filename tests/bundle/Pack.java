import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/**
 * Packs the large parts of the GPU bundle with xz. That takes minutes, so it is a program of its
 * own: as a Gradle task class, its cached results would be lost with every change to the build
 * logic.
 */
final class Pack {
  private Pack() {}

  /**
   * Takes {@code runtime MODULES ARCHIVE} for the JDK that runs it, or {@code jars FOLDER ARCHIVE}.
   */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    Path scratch = Files.createTempDirectory("cudajvm-pack");
    Path content = scratch.resolve("content");
    try {
      if (arguments[0].equals("runtime")) {
        linkRuntime(arguments[1], content);
      } else {
        inflateJars(Path.of(arguments[1]), content);
      }
      run(
          "tar",
          "-chf",
          arguments[2],
          "--use-compress-program=xz -T0",
          "-C",
          content.toString(),
          ".");
    } finally {
      run("rm", "-rf", scratch.toString());
    }
  }

  private static void linkRuntime(String modules, Path into)
      throws IOException, InterruptedException {
    run(
        Path.of(System.getProperty("java.home"), "bin", "jlink").toString(),
        "--add-modules=" + modules,
        "--output=" + into,
        "--strip-debug",
        "--no-header-files",
        "--no-man-pages");
    // Only javac's --release needs this, and it would be a third of the archive.
    Files.deleteIfExists(into.resolve("lib/ct.sym"));
  }

  /** With their own compression undone, xz makes jars less than half their size. */
  private static void inflateJars(Path from, Path into) throws IOException {
    Files.createDirectory(into);
    try (var jars = Files.newDirectoryStream(from)) {
      for (Path jar : jars) {
        inflate(jar, into.resolve(jar.getFileName()));
      }
    }
  }

  private static void inflate(Path from, Path to) throws IOException {
    try (ZipFile in = new ZipFile(from.toFile());
        var out = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(to)))) {
      out.setLevel(Deflater.NO_COMPRESSION);
      for (ZipEntry entry : Collections.list(in.entries())) {
        out.putNextEntry(new ZipEntry(entry.getName()));
        in.getInputStream(entry).transferTo(out);
      }
    }
  }

  private static void run(String... command) throws IOException, InterruptedException {
    if (new ProcessBuilder(command).inheritIO().start().waitFor() != 0) {
      throw new IOException(command[0] + " failed");
    }
  }
}
