package dev.cudajvm.cli;

import org.jspecify.annotations.Nullable;

/** The outcome of one of {@code doctor}'s checks, in the shape of its JSON. */
record Finding(String check, @Nullable Integer deviceId, String result, String detail) {
  private static final String FAILED = "failed";

  static Finding ok(String check, String detail) {
    return new Finding(check, null, "ok", detail);
  }

  /** For something optional that is missing. */
  static Finding warning(String check, String causeAndRemedy) {
    return new Finding(check, null, "warning", causeAndRemedy);
  }

  static Finding failure(String check, String causeAndRemedy) {
    return new Finding(check, null, FAILED, causeAndRemedy);
  }

  Finding on(int device) {
    return new Finding(check, device, result, detail);
  }

  String label() {
    return deviceId == null ? check : check + " " + deviceId;
  }

  boolean failed() {
    return result.equals(FAILED);
  }
}
