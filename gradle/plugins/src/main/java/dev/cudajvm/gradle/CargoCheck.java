package dev.cudajvm.gradle;

import dev.cudajvm.gradle.TestTotals.Counts;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.gradle.api.GradleException;
import org.gradle.api.file.ConfigurableFileCollection;
import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.MapProperty;
import org.gradle.api.tasks.CacheableTask;
import org.gradle.api.tasks.Classpath;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.Internal;
import org.gradle.api.tasks.OutputDirectory;
import org.gradle.api.tasks.TaskAction;

/** Runs a Cargo command over the whole workspace, and shows its output only if it fails. */
@CacheableTask
public abstract class CargoCheck extends CargoTask {
  private static final Pattern RESULT =
      Pattern.compile("(?m)^test result: \\w+\\. (\\d+) passed; (\\d+) failed; (\\d+) ignored");
  private static final Pattern ROUTINE =
      Pattern.compile("^test .* ok$|^ +(Compiling|Checking|Downloaded) ");

  public CargoCheck() {
    include(List.of("rust/**", "*.toml"), List.of());
    getResults().convention(TestTotals.resultsOf(this));
  }

  @Input
  public abstract ListProperty<String> getArguments();

  /** Environment variables that name files; their content belongs in {@link #getTested}. */
  @Internal
  public abstract MapProperty<String, File> getPaths();

  /** What the tests use of other tasks' output. */
  @Classpath
  public abstract ConfigurableFileCollection getTested();

  @OutputDirectory
  public abstract DirectoryProperty getResults();

  @TaskAction
  public void check() throws IOException {
    var bytes = new ByteArrayOutputStream();
    int status =
        getExec()
            .exec(
                spec -> {
                  cargo(spec, getArguments().get());
                  spec.environment(getPaths().get());
                  spec.setStandardOutput(bytes).setErrorOutput(bytes).setIgnoreExitValue(true);
                })
            .getExitValue();
    String output = bytes.toString(StandardCharsets.UTF_8);
    report(output);
    if (status != 0) {
      output.lines().filter(ROUTINE.asPredicate().negate()).forEach(getLogger()::error);
      throw new GradleException("cargo " + String.join(" ", getArguments().get()) + " failed");
    }
  }

  private void report(String output) throws IOException {
    Path results = getResults().get().getAsFile().toPath();
    Files.writeString(results.resolve("output.txt"), output);
    Counts counts =
        RESULT
            .matcher(output)
            .results()
            .map(
                it ->
                    new Counts(
                        Integer.parseInt(it.group(1)),
                        Integer.parseInt(it.group(2)),
                        Integer.parseInt(it.group(3))))
            .reduce(Counts.NONE, Counts::plus);
    Path totals = results.resolve("totals.xml");
    Files.deleteIfExists(totals);
    if (!counts.equals(Counts.NONE)) {
      Files.writeString(totals, counts.toReport());
    }
  }
}
