package com.ibm.cuda;

import jdk.jfr.FlightRecorder;

/**
 * Starts Flight Recorder events. Until a recording has started, nothing here loads an event class,
 * which is slow, and which would fail on a runtime without {@code jdk.jfr}.
 */
final class Trace {
  private static final boolean HAS_RECORDER = hasRecorder();
  private static final Span OFF = new Off();

  /** An operation in progress. */
  interface Span {
    /** Adds to a compilation what is known only at its end. */
    default void compiled(String target, boolean cached) {}

    void finish();
  }

  private static final class Off implements Span {
    @Override
    public void finish() {}
  }

  private Trace() {}

  static Span compile(String name) {
    return isOn() ? TraceEvents.compile(name) : OFF;
  }

  static Span load(Gpu gpu, long bytes) {
    return isOn() ? TraceEvents.load(gpu.ordinal, bytes) : OFF;
  }

  static Span allocate(Gpu gpu, String kind, long bytes) {
    return isOn() ? TraceEvents.allocate(gpu.ordinal, kind, bytes) : OFF;
  }

  static Span copy(Gpu gpu, String direction, long bytes, boolean asynchronous) {
    return isOn() ? TraceEvents.copy(gpu.ordinal, direction, bytes, asynchronous) : OFF;
  }

  static Span waitFor(Gpu gpu, String subject) {
    return isOn() ? TraceEvents.waitFor(gpu.ordinal, subject) : OFF;
  }

  private static boolean isOn() {
    return HAS_RECORDER && FlightRecorder.isInitialized();
  }

  private static boolean hasRecorder() {
    Module recorder = ModuleLayer.boot().findModule("jdk.jfr").orElse(null);
    return recorder != null && Trace.class.getModule().canRead(recorder);
  }
}
