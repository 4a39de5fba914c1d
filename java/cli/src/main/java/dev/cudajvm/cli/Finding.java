package dev.cudajvm.cli;

/** The outcome of one of {@code doctor}'s checks, in the shape of its JSON. */
record Finding(String check, String result, String detail) {
  private static final String FAILED = "failed";

  static Finding ok(String check, String detail) {
    return new Finding(check, "ok", detail);
  }

  /** For something optional that is missing. */
  static Finding warning(String check, String causeAndRemedy) {
    return new Finding(check, "warning", causeAndRemedy);
  }

  static Finding failure(String check, String causeAndRemedy) {
    return new Finding(check, FAILED, causeAndRemedy);
  }

  boolean failed() {
    return result.equals(FAILED);
  }
}
