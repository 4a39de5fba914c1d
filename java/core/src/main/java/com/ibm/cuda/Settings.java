package com.ibm.cuda;

/** Reads numeric system properties. */
final class Settings {
  private Settings() {}

  /** Gives the property's value. A bad one is reported, and the default is used instead. */
  static int positive(String name, int fallback) {
    String text = System.getProperty(name);
    if (text == null) {
      return fallback;
    }
    Integer value = Integer.getInteger(name);
    if (value != null && value > 0) {
      return value;
    }
    Log.warn(
        "%s=%s is not a whole number from 1 to %d; using %d"
            .formatted(name, text, Integer.MAX_VALUE, fallback),
        null);
    return fallback;
  }
}
