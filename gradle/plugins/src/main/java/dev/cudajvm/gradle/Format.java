package dev.cudajvm.gradle;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.inject.Inject;
import org.gradle.api.DefaultTask;
import org.gradle.api.GradleException;
import org.gradle.api.file.ConfigurableFileCollection;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.CacheableTask;
import org.gradle.api.tasks.Classpath;
import org.gradle.api.tasks.IgnoreEmptyDirectories;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.InputFiles;
import org.gradle.api.tasks.OutputFile;
import org.gradle.api.tasks.PathSensitive;
import org.gradle.api.tasks.PathSensitivity;
import org.gradle.api.tasks.TaskAction;
import org.gradle.process.ExecOperations;
import org.gradle.work.ChangeType;
import org.gradle.work.FileChange;
import org.gradle.work.Incremental;
import org.gradle.work.InputChanges;

/** Runs a formatter's command line over the sources that changed since it last succeeded. */
@CacheableTask
public abstract class Format extends DefaultTask {
  @Classpath
  public abstract ConfigurableFileCollection getFormatter();

  @Input
  public abstract Property<String> getMainClass();

  @Input
  public abstract ListProperty<String> getOptions();

  /** What to tell the user if the formatter fails. */
  @Input
  public abstract Property<String> getComplaint();

  @Incremental
  @InputFiles
  @IgnoreEmptyDirectories
  @PathSensitive(PathSensitivity.RELATIVE)
  public abstract ConfigurableFileCollection getSources();

  /** An empty file: Gradle skips only tasks that have an output. */
  @OutputFile
  public abstract RegularFileProperty getMarker();

  @Inject
  protected abstract ExecOperations getExec();

  @TaskAction
  public void format(InputChanges changes) throws IOException {
    List<String> files = new ArrayList<>();
    for (FileChange change : changes.getFileChanges(getSources())) {
      File file = change.getFile();
      if (change.getChangeType() != ChangeType.REMOVED && file.isFile()) {
        files.add(file.getPath());
      }
    }
    if (!files.isEmpty() && !run(files)) {
      throw new GradleException(getComplaint().get());
    }
    Path marker = getMarker().get().getAsFile().toPath();
    Files.write(marker, new byte[0]);
  }

  private boolean run(List<String> files) {
    var result =
        getExec()
            .javaexec(
                java -> {
                  java.classpath(getFormatter()).getMainClass().set(getMainClass());
                  java.jvmArgs(JavaConventions.JAVAC_INTERNALS)
                      .jvmArgs(JavaConventions.SHORT_LIVED);
                  java.args(getOptions().get()).args(files).setIgnoreExitValue(true);
                });
    return result.getExitValue() == 0;
  }
}
