package com.ibm.cuda;

/** Facts that the build fills in from Cargo.toml. */
final class BuildInfo {
  static final String VERSION = "${version}";

  private BuildInfo() {}
}
