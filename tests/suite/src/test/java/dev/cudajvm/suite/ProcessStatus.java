package dev.cudajvm.suite;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** What Linux says about this process. Elsewhere every figure is -1. */
final class ProcessStatus {
  private static final Path FILE = Path.of("/proc/self/status");

  private ProcessStatus() {}

  static long residentKib() throws IOException {
    return figure("VmRSS");
  }

  static long peakResidentKib() throws IOException {
    return figure("VmHWM");
  }

  /** Includes the threads that Java can't see, such as the driver's. */
  static long threads() throws IOException {
    return figure("Threads");
  }

  private static long figure(String name) throws IOException {
    if (!Files.exists(FILE)) {
      return -1;
    }
    return Files.readAllLines(FILE).stream()
        .filter(line -> line.startsWith(name + ":"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .findFirst()
        .orElse(-1);
  }
}
