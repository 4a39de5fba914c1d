package dev.cudajvm.suite.support;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;

/** Collects what the library logs at the default level, and keeps it off the console meanwhile. */
public final class LogCapture extends Handler implements AutoCloseable {
  private final Logger logger = Logger.getLogger("com.ibm.cuda");
  private final boolean reachedConsole = logger.getUseParentHandlers();
  private final List<String> records = new CopyOnWriteArrayList<>();

  /** Starts to collect. */
  public LogCapture() {
    logger.addHandler(this);
    logger.setUseParentHandlers(false);
  }

  /** Returns the records that hold some text, each as level, message and stack trace. */
  public List<String> containing(String text) {
    return records.stream().filter(record -> record.contains(text)).toList();
  }

  @Override
  public void publish(LogRecord record) {
    StringWriter text = new StringWriter();
    text.write(record.getLevel() + " " + new SimpleFormatter().formatMessage(record) + "\n");
    if (record.getThrown() != null) {
      record.getThrown().printStackTrace(new PrintWriter(text));
    }
    records.add(text.toString());
  }

  @Override
  public void flush() {}

  @Override
  public void close() {
    logger.removeHandler(this);
    logger.setUseParentHandlers(reachedConsole);
  }
}
