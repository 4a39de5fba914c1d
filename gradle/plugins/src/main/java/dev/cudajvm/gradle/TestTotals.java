package dev.cudajvm.gradle;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.Map;
import java.util.TreeMap;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;
import org.gradle.api.GradleException;
import org.gradle.api.Task;
import org.gradle.api.file.Directory;
import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.logging.Logger;
import org.gradle.api.logging.Logging;
import org.gradle.api.services.BuildService;
import org.gradle.api.services.BuildServiceParameters;
import org.gradle.tooling.events.FinishEvent;
import org.gradle.tooling.events.OperationCompletionListener;
import org.gradle.tooling.events.task.TaskSkippedResult;

/** Adds up the JUnit reports of the tasks that were part of this build, and prints them last. */
public abstract class TestTotals
    implements BuildService<TestTotals.Parameters>, OperationCompletionListener, AutoCloseable {
  static final String RESULTS = "build/test-results";

  private final Map<String, Counts> byTask = new TreeMap<>();

  /** Where the reports are. */
  public interface Parameters extends BuildServiceParameters {
    DirectoryProperty getResults();
  }

  record Counts(int passed, int failed, int skipped) {
    static final Counts NONE = new Counts(0, 0, 0);

    Counts plus(Counts other) {
      return new Counts(passed + other.passed, failed + other.failed, skipped + other.skipped);
    }

    String toReport() {
      return "<testsuite tests=\"%s\" failures=\"%s\" errors=\"0\" skipped=\"%s\"/>\n"
          .formatted(passed + failed + skipped, failed, skipped);
    }

    @Override
    public String toString() {
      return passed + " passed, " + failed + " failed, " + skipped + " skipped";
    }
  }

  /** The folder where a task must leave its reports to be counted. */
  static Directory resultsOf(Task task) {
    return Workspace.root(task.getProject()).dir(RESULTS).dir(folderName(task.getPath()));
  }

  @Override
  public synchronized void onFinish(FinishEvent event) {
    String task = event.getDescriptor().getName();
    File folder = getParameters().getResults().dir(folderName(task)).get().getAsFile();
    File[] reports = folder.listFiles((unused, name) -> name.endsWith(".xml"));
    if (reports != null && !(event.getResult() instanceof TaskSkippedResult)) {
      for (File report : reports) {
        byTask.merge(task, read(report), Counts::plus);
      }
    }
  }

  @Override
  public synchronized void close() {
    if (!byTask.isEmpty()) {
      Logger logger = Logging.getLogger(TestTotals.class);
      logger.quiet("");
      byTask.forEach((task, counts) -> logger.quiet("%-24s (%s)".formatted(task, counts)));
      logger.quiet(byTask.values().stream().reduce(Counts.NONE, Counts::plus).toString());
    }
  }

  private static String folderName(String taskPath) {
    return taskPath.substring(1).replace(':', '-');
  }

  private static Counts read(File report) {
    try (InputStream in = Files.newInputStream(report.toPath())) {
      XMLStreamReader suite = XMLInputFactory.newDefaultFactory().createXMLStreamReader(in);
      suite.nextTag();
      int failed = count(suite, "failures") + count(suite, "errors");
      int skipped = count(suite, "skipped");
      return new Counts(count(suite, "tests") - failed - skipped, failed, skipped);
    } catch (IOException | XMLStreamException e) {
      throw new GradleException("Cannot read " + report, e);
    }
  }

  private static int count(XMLStreamReader suite, String attribute) {
    return Integer.parseInt(suite.getAttributeValue(null, attribute));
  }
}
