package dev.cudajvm.gradle;

import java.io.BufferedOutputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.gradle.api.file.ConfigurableFileCollection;
import org.gradle.api.tasks.CacheableTask;
import org.gradle.api.tasks.IgnoreEmptyDirectories;
import org.gradle.api.tasks.InputFiles;
import org.gradle.api.tasks.PathSensitive;
import org.gradle.api.tasks.PathSensitivity;

/** Jars with their own compression undone, which lets xz make them a third of their size. */
@CacheableTask
public abstract class PackedJars extends PackedFolder {
  @InputFiles
  @IgnoreEmptyDirectories
  @PathSensitive(PathSensitivity.NAME_ONLY)
  public abstract ConfigurableFileCollection getJars();

  @Override
  void make(File folder) throws IOException {
    Files.createDirectories(folder.toPath());
    Set<String> seen = new HashSet<>();
    for (File jar : getJars()) {
      if (seen.add(jar.getName())) {
        inflate(jar, new File(folder, jar.getName()));
      }
    }
  }

  private static void inflate(File from, File to) throws IOException {
    try (ZipFile in = new ZipFile(from);
        var out = new ZipOutputStream(new BufferedOutputStream(new FileOutputStream(to)))) {
      out.setLevel(Deflater.NO_COMPRESSION);
      for (ZipEntry entry : Collections.list(in.entries())) {
        ZipEntry copy = new ZipEntry(entry.getName());
        copy.setTime(entry.getTime());
        out.putNextEntry(copy);
        in.getInputStream(entry).transferTo(out);
      }
    }
  }
}
