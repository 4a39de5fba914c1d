package dev.cudajvm.gradle;

import java.io.File;
import java.util.List;
import javax.inject.Inject;
import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.file.FileSystemOperations;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.CacheableTask;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.OutputDirectory;
import org.gradle.api.tasks.TaskAction;

/** Builds one crate's shared library in Cargo's release profile, for the host. */
@CacheableTask
public abstract class CargoLibrary extends CargoTask {
  /** The Cargo package. */
  @Input
  public abstract Property<String> getCrate();

  /** The library's name, without the platform's prefix and suffix. */
  @Input
  public abstract Property<String> getLibrary();

  /** Receives the library and nothing else. */
  @OutputDirectory
  public abstract DirectoryProperty getDestination();

  @Inject
  protected abstract FileSystemOperations getFiles();

  /** Names the folders under {@code rust/} that the library is made from. */
  public void madeFrom(String... crates) {
    for (String crate : crates) {
      String folder = "rust/" + crate;
      include(
          List.of(folder + "/**"),
          List.of(folder + "/tests/**", folder + "/benches/**", folder + "/examples/**"));
    }
  }

  @TaskAction
  public void build() {
    File target = getLayout().getSettingsDirectory().dir("target").getAsFile();
    File library = compile(target, List.of("--release", "--lib", "--package", getCrate().get()));
    getFiles().sync(copy -> copy.from(library).into(getDestination()));
  }

  /** Runs Cargo with these options and gives the library's path. */
  File compile(File target, List<String> options) {
    getExec()
        .exec(
            spec -> {
              cargo(spec, List.of("build", "--target-dir", target.getPath()));
              spec.args(options);
            });
    return new File(target, "release/" + System.mapLibraryName(getLibrary().get()));
  }
}
