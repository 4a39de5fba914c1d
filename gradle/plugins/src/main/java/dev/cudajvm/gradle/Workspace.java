package dev.cudajvm.gradle;

import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.gradle.api.GradleException;
import org.gradle.api.Project;
import org.gradle.api.artifacts.Configuration;
import org.gradle.api.artifacts.MinimalExternalModuleDependency;
import org.gradle.api.artifacts.VersionCatalogsExtension;
import org.gradle.api.attributes.Usage;
import org.gradle.api.attributes.java.TargetJvmEnvironment;
import org.gradle.api.file.Directory;
import org.gradle.api.provider.Provider;
import org.gradle.jvm.toolchain.JavaLanguageVersion;
import org.gradle.jvm.toolchain.JavaLauncher;
import org.gradle.jvm.toolchain.JavaToolchainService;

/** What every project needs to know about the checkout and the command line. */
public final class Workspace {
  private static final Pattern VERSION = Pattern.compile("(?m)^version = \"(.+)\"");

  private Workspace() {}

  /** The top of the checkout. */
  public static Directory root(Project project) {
    return project.getLayout().getSettingsDirectory();
  }

  /** Whether the jars hold the native libraries of every platform, not just the host's. */
  public static boolean isRelease(Project project) {
    return project.getProviders().gradleProperty("cudajvm.release").isPresent();
  }

  /** The {@code -Dcudajvm.*} options given to Gradle, to pass on to tests and programs. */
  public static Provider<Map<String, String>> libraryProperties(Project project) {
    return project.getProviders().systemPropertiesPrefixedBy("cudajvm.");
  }

  /** The JDK of a feature release, if one is installed. */
  public static Optional<JavaLauncher> findJdk(Project project, int release) {
    JavaToolchainService toolchains = project.getExtensions().getByType(JavaToolchainService.class);
    try {
      return Optional.of(
          toolchains
              .launcherFor(spec -> spec.getLanguageVersion().set(JavaLanguageVersion.of(release)))
              .get());
    } catch (RuntimeException notInstalled) {
      // Gradle has no way to ask but to try.
      return Optional.empty();
    }
  }

  /** Cargo.toml holds the one version number, so jars and native libraries always agree. */
  static String version(Project project) {
    String manifest =
        project.getProviders().fileContents(root(project).file("Cargo.toml")).getAsText().get();
    Matcher version = VERSION.matcher(manifest);
    if (!version.find()) {
      throw new GradleException("Cargo.toml has no workspace version");
    }
    return version.group(1);
  }

  static Provider<MinimalExternalModuleDependency> library(Project project, String alias) {
    return project
        .getExtensions()
        .getByType(VersionCatalogsExtension.class)
        .named("libs")
        .findLibrary(alias)
        .orElseThrow();
  }

  /** The class path of a tool from the version catalog. */
  static Configuration tool(Project project, String alias) {
    var tool = project.getConfigurations().detachedConfiguration(library(project, alias).get());
    var environment =
        project.getObjects().named(TargetJvmEnvironment.class, TargetJvmEnvironment.STANDARD_JVM);
    tool.getAttributes()
        .attribute(
            Usage.USAGE_ATTRIBUTE, project.getObjects().named(Usage.class, Usage.JAVA_RUNTIME))
        .attribute(TargetJvmEnvironment.TARGET_JVM_ENVIRONMENT_ATTRIBUTE, environment);
    return tool;
  }
}
