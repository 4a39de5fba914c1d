package dev.cudajvm.cli;

import java.util.Optional;

/** Detects a JVM whose own {@code com.ibm.cuda} wins over the one in this jar. */
final class HiddenCore {
  private static final String MODULE = "openj9.cuda";

  private HiddenCore() {}

  /** Returns the problem and its remedy, if this JVM has it. */
  static Optional<String> detect() {
    return ModuleLayer.boot()
        .findModule(MODULE)
        .filter(module -> Class.forName(module, "com.ibm.cuda.CudaProgram") == null)
        .map(
            module ->
                "This JVM has a module "
                    + MODULE
                    + " of its own, which hides cudajvm's com.ibm.cuda. Leave it out by starting"
                    + " java with --limit-modules java.se,jdk.unsupported (and any other modules"
                    + " that the program needs).");
  }
}
