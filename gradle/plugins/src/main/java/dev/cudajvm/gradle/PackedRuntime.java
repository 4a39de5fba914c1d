package dev.cudajvm.gradle;

import java.io.File;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.CacheableTask;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.Nested;
import org.gradle.jvm.toolchain.JavaLauncher;

/** A Java runtime of just the named modules. */
@CacheableTask
public abstract class PackedRuntime extends PackedFolder {
  @Nested
  public abstract Property<JavaLauncher> getJdk();

  @Input
  public abstract ListProperty<String> getModules();

  @Input
  public String getJdkVersion() {
    return getJdk().get().getMetadata().getJavaRuntimeVersion();
  }

  @Override
  void make(File folder) {
    File jlink = getJdk().get().getMetadata().getInstallationPath().file("bin/jlink").getAsFile();
    String modules = String.join(",", getModules().get());
    getExec()
        .exec(
            spec ->
                spec.commandLine(jlink, "--add-modules", modules, "--output", folder)
                    .args("--strip-debug", "--no-header-files", "--no-man-pages"));
  }
}
