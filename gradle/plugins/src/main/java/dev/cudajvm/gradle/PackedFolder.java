package dev.cudajvm.gradle;

import java.io.File;
import java.io.IOException;
import javax.inject.Inject;
import org.gradle.api.DefaultTask;
import org.gradle.api.file.FileSystemOperations;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.tasks.OutputFile;
import org.gradle.api.tasks.TaskAction;
import org.gradle.process.ExecOperations;

/** Makes a folder and packs it with xz: slow, so only for what seldom changes. */
public abstract class PackedFolder extends DefaultTask {
  @OutputFile
  public abstract RegularFileProperty getArchive();

  @Inject
  protected abstract ExecOperations getExec();

  @Inject
  protected abstract FileSystemOperations getFiles();

  /** Creates the folder, which does not exist yet. */
  abstract void make(File folder) throws IOException;

  @TaskAction
  public void pack() throws IOException {
    File folder = new File(getTemporaryDir(), "content");
    getFiles().delete(it -> it.delete(folder));
    make(folder);
    File archive = getArchive().get().getAsFile();
    getExec().exec(tar -> tar.commandLine("tar", "-cJhf", archive, "-C", folder, "."));
    getFiles().delete(it -> it.delete(folder));
  }
}
