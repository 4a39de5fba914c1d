package com.ibm.cuda;

/** Checks {@link CudaPermission}s, on the JDKs that can still have a security manager. */
final class Permissions {
  private Permissions() {}

  @SuppressWarnings({"removal", "deprecation"})
  static void check(String name) {
    SecurityManager manager = System.getSecurityManager();
    if (manager != null) {
      manager.checkPermission(new CudaPermission(name));
    }
  }
}
