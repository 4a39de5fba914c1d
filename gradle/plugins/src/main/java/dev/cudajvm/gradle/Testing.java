package dev.cudajvm.gradle;

import static dev.cudajvm.gradle.Workspace.library;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;
import org.gradle.api.Action;
import org.gradle.api.GradleException;
import org.gradle.api.Project;
import org.gradle.api.Task;
import org.gradle.api.artifacts.dsl.DependencyHandler;
import org.gradle.api.tasks.Copy;
import org.gradle.api.tasks.SourceSet;
import org.gradle.api.tasks.SourceSetContainer;
import org.gradle.api.tasks.TaskProvider;
import org.gradle.api.tasks.testing.Test;
import org.gradle.api.tasks.testing.logging.TestExceptionFormat;
import org.gradle.process.CommandLineArgumentProvider;

/** How JVM tests run: on the emulator, and counted in the build's totals. */
public final class Testing {
  private static final Pattern WARNING = Pattern.compile("^(WARNING|Warning)\\b");

  private Testing() {}

  static void configure(Project project) {
    DependencyHandler dependencies = project.getDependencies();
    dependencies.add("testImplementation", library(project, "junit-jupiter"));
    dependencies.add("testImplementation", library(project, "assertj"));
    dependencies.add("testRuntimeOnly", library(project, "junit-launcher"));
    project
        .getTasks()
        .named("processTestResources", Copy.class)
        .configure(
            copy ->
                copy.from(
                    Workspace.root(project).dir("tests"),
                    shared -> shared.include("kernels/**", "facts/**")));
    project.getTasks().withType(Test.class).configureEach(test -> onEmulator(project, test));
  }

  /** Registers another run of the project's tests. */
  public static TaskProvider<Test> anotherRun(Project project, String name, Action<Test> action) {
    SourceSet tests = project.getExtensions().getByType(SourceSetContainer.class).getByName("test");
    return project
        .getTasks()
        .register(
            name,
            Test.class,
            test -> {
              test.setGroup("verification");
              test.setTestClassesDirs(tests.getOutput().getClassesDirs());
              test.setClasspath(tests.getRuntimeClasspath());
              action.execute(test);
            });
  }

  /** Makes {@code check} run the project's tests again on another JDK, where that is installed. */
  public static void alsoOn(Project project, int release) {
    TaskProvider<Test> again =
        anotherRun(
            project,
            "test" + release,
            test -> {
              test.setDescription("Runs the tests on JDK " + release + ".");
              Workspace.findJdk(project, release)
                  .ifPresentOrElse(
                      jdk -> test.getJavaLauncher().set(jdk),
                      () -> {
                        test.getLogger().warn("No JDK {}: {} is skipped.", release, test.getPath());
                        test.setEnabled(false);
                      });
            });
    project.getTasks().named("check").configure(check -> check.dependsOn(again));
  }

  /** Runs the tests under {@code -Xcheck:jni}, and fails if the JVM warns. */
  public static void checkJni(Test test) {
    // The warnings bypass System.out, so Gradle never sees them; the JVM's own log has them.
    File log = new File(test.getTemporaryDir(), "jvm.log");
    test.jvmArgs("-Xcheck:jni", "-XX:+UnlockDiagnosticVMOptions", "-XX:+LogVMOutput");
    test.getJvmArgumentProviders().add(new LogFile(log));
    test.doLast(new FailOnWarning(log));
  }

  private static void onEmulator(Project project, Test test) {
    test.useJUnitPlatform(junit -> junit.excludeTags("gpu"));
    test.setMaxHeapSize("2g");
    test.jvmArgs(JavaConventions.NATIVE_ACCESS);
    test.systemProperty("cudajvm.driver", "emulator");
    test.systemProperty("junit.jupiter.execution.timeout.default", "5m");
    test.systemProperties(Workspace.libraryProperties(project).get());
    test.getTestLogging().setExceptionFormat(TestExceptionFormat.FULL);
    test.getTestLogging().events("failed", "skipped");
    test.getReports().getJunitXml().getOutputLocation().set(TestTotals.resultsOf(test));
  }

  /** Keeps the log's absolute path out of the cache key. */
  private static final class LogFile implements CommandLineArgumentProvider {
    private final File log;

    LogFile(File log) {
      this.log = log;
    }

    @Override
    public Iterable<String> asArguments() {
      log.getParentFile().mkdirs();
      return List.of("-XX:LogFile=" + log);
    }
  }

  private static final class FailOnWarning implements Action<Task> {
    private final File log;

    FailOnWarning(File log) {
      this.log = log;
    }

    @Override
    public void execute(Task task) {
      try (var lines = Files.lines(log.toPath(), StandardCharsets.ISO_8859_1)) {
        List<String> warnings = lines.filter(WARNING.asPredicate()).distinct().limit(10).toList();
        if (!warnings.isEmpty()) {
          throw new GradleException(
              "-Xcheck:jni warned (stacks are in " + log + "):\n" + String.join("\n", warnings));
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
