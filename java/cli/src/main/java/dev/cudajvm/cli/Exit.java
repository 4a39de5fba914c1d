package dev.cudajvm.cli;

/** The exit codes, which scripts rely on. */
enum Exit {
  OK(0, "Success."),
  FAILED(1, "The answer is no: an image won't load, a source has errors, a check failed."),
  USAGE(2, "The command line is wrong."),
  FILE(3, "A file cannot be read or written, or is not what the command takes."),
  UNAVAILABLE(4, "Something needed is missing: a GPU, the driver, NVRTC or the native library."),
  INTERNAL(70, "An internal error.");

  final int code;
  final String meaning;

  Exit(int code, String meaning) {
    this.code = code;
    this.meaning = meaning;
  }
}
