package dev.cudajvm.examples;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;

/** Records copies with Flight Recorder, and reads the events back. */
public final class RecordCopies {
  private RecordCopies() {}

  /** Prints a line for an upload and one for a download. */
  public static void main(String[] args) throws CudaException, IOException {
    Path file = Files.createTempFile("copies", ".jfr");
    try (var recording = new Recording();
        var buffer = new CudaBuffer(new CudaDevice(0), 4096)) {
      recording.start();
      buffer.copyFrom(new float[1024]);
      buffer.copyTo(new float[256]);
      recording.stop();
      recording.dump(file);
      for (RecordedEvent event : RecordingFile.readAllEvents(file)) {
        if (event.getEventType().getName().equals("cudajvm.Copy")) {
          System.out.printf(
              "%s of %d bytes in %d ns%n",
              event.getString("direction"), event.getLong("bytes"), event.getDuration().toNanos());
        }
      }
    } finally {
      Files.delete(file);
    }
  }
}
