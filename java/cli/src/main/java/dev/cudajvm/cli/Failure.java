package dev.cudajvm.cli;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Ends a command with one message and an exit code. */
final class Failure extends Exception {
  private static final long serialVersionUID = 1;

  final Exit exit;

  Failure(Exit exit, String message) {
    super(message);
    this.exit = exit;
  }

  /** For a failed "read" or "write". The JDK's own message is often only the path. */
  static Failure ofFile(String action, Path file, IOException e) {
    String cause = e.getMessage();
    if (e instanceof NoSuchFileException) {
      cause = "no such file or folder";
    } else if (e instanceof AccessDeniedException) {
      cause = "permission denied";
    } else if (e instanceof FileSystemException detailed && detailed.getReason() != null) {
      cause = detailed.getReason();
    }
    return new Failure(Exit.FILE, "Cannot " + action + " " + file + ": " + cause);
  }
}
