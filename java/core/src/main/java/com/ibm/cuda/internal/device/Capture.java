package com.ibm.cuda.internal.device;

import com.ibm.cuda.CudaException;
import com.ibm.cuda.internal.jni.Native;
import com.ibm.cuda.internal.support.Log;
import com.ibm.cuda.internal.support.StackRoom;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** One graph capture: the streams that it records, and the resources that their work uses. */
public final class Capture {
  private final List<Stream> streams = new ArrayList<>();
  private final Set<Resource> held = new LinkedHashSet<>();
  private boolean hasEnded;

  private Capture() {}

  /**
   * Captures what {@code work} queues on a borrowed non-blocking stream, as the graph's new work.
   * The native capture ends whatever happens.
   */
  static void run(Stream stream, DriverCall work, Graph graph) throws CudaException {
    StackRoom.requireToOpen();
    stream.refuseInCapture("Starting a capture");
    stream.context.captures.exclusively(() -> new Capture().record(stream, work, graph));
  }

  private void record(Stream stream, DriverCall work, Graph graph) throws CudaException {
    boolean isKept = false;
    try {
      enter(stream, () -> Native.streamBeginCapture(stream.handle));
      boolean isEmpty;
      try {
        work.run();
        stream.context.room.prepare();
        isEmpty = isEmpty();
        graph.replace(stream, close());
      } catch (Throwable failure) {
        abandon(stream);
        throw failure;
      }
      isKept = true;
      if (isEmpty) {
        Log.warn(
            "A graph captured no work. Queue it on the capture's stream, as with"
                + " grid.withStream(stream): work on any other stream runs at once.",
            null);
      }
    } finally {
      List<Resource> resources = close();
      leave();
      if (!isKept) {
        resources.forEach(Resource::release);
      }
    }
  }

  private static void abandon(Stream stream) {
    try {
      Native.streamAbandonCapture(stream.handle);
    } catch (CudaException broken) {
      // The failure broke the capture, or came after its end. This error adds nothing.
    }
  }

  private synchronized boolean isEmpty() {
    return held.isEmpty() && streams.stream().noneMatch(Stream::isExposed);
  }

  synchronized boolean isRunning() {
    return !hasEnded;
  }

  /** Takes in a borrowed stream through its wait for an event of this capture. */
  void join(Stream stream, DriverCall wait) throws CudaException {
    if (Native.streamFlags(stream.handle) != Stream.NON_BLOCKING) {
      throw new IllegalStateException(
          "A stream needs FLAG_NON_BLOCKING to join a graph capture: any use of the default"
              + " stream would break it");
    }
    enter(stream, wait);
  }

  /** Under the stream's lock, or another thread's poll could query it just after it has entered. */
  private void enter(Stream stream, DriverCall entry) throws CudaException {
    stream.progress.beforeCapture(
        () -> {
          entry.run();
          add(stream);
        });
  }

  private synchronized void add(Stream stream) {
    if (!hasEnded && stream.capture() == null && stream.tryRetain()) {
      streams.add(stream);
      stream.context.captures.set(stream.raw, this);
    }
  }

  /** Keeps a borrowed resource for the graph, unless the capture has ended. */
  synchronized boolean hold(Resource resource) {
    if (!hasEnded && held.add(resource)) {
      var unused = resource.tryRetain();
    }
    return !hasEnded;
  }

  private synchronized List<Resource> close() {
    hasEnded = true;
    return List.copyOf(held);
  }

  /** Comes after the native capture has ended, since polls may touch the streams from here on. */
  private void leave() {
    for (Stream stream : streams) {
      stream.context.captures.set(stream.raw, null);
      stream.release();
    }
  }
}
