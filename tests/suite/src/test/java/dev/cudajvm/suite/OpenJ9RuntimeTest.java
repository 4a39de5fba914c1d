package dev.cudajvm.suite;

import static org.assertj.core.api.Assertions.assertThat;

import com.ibm.cuda.Cuda;
import dev.cudajvm.emulator.Emulator;
import dev.cudajvm.suite.support.ChildJvm;
import dev.cudajvm.suite.support.NeedsEmulator;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A runtime that has a module {@code openj9.cuda} of its own, as OpenJ9 does. The documented flags
 * have to put this library in that module's place.
 */
@NeedsEmulator
class OpenJ9RuntimeTest {
  /** It compiles against either implementation, as a program written for OpenJ9 would. */
  private static final String PROGRAM =
      """
      package app;
      public class Main {
        public static void main(String[] arguments) throws Exception {
          System.out.println("devices: " + com.ibm.cuda.Cuda.getDeviceCount());
        }
      }
      """;

  private static final String STAND_IN =
      """
      package com.ibm.cuda;
      public final class Cuda {
        public static int getDeviceCount() { return -1; }
      }
      """;

  @TempDir Path folder;

  @Test
  void theDocumentedFlagsReplaceTheRuntimesOwnModule() throws Exception {
    Assumptions.assumeTrue(
        ToolProvider.findFirst("jlink").isPresent(), "This runtime has no jlink");
    Path standIn =
        compile("module openj9.cuda { exports com.ibm.cuda; }", "Cuda", STAND_IN, folder);
    Path app = compile("module app { requires openj9.cuda; }", "Main", PROGRAM, standIn);
    Path runtime = folder.resolve("runtime");
    tool("jlink", "-p", standIn, "--add-modules", "openj9.cuda", "--output", runtime);

    Path core = locationOf(Cuda.class);
    Path emulator = locationOf(Emulator.class);
    String classPath = join(app, core, emulator);
    assertThat(java(runtime, "-cp", classPath, "app.Main")).contains("devices: -1");
    assertThat(java(runtime, "--limit-modules", "java.base", "-cp", classPath, "app.Main"))
        .contains("devices: 1");
    assertThat(
            java(
                runtime,
                "--patch-module",
                "openj9.cuda=" + core,
                "-cp",
                join(app, emulator),
                "app.Main"))
        .contains("devices: 1");
    assertThat(
            java(
                runtime,
                "--patch-module",
                "openj9.cuda=" + core,
                "-cp",
                emulator,
                "-p",
                app,
                "-m",
                "app/app.Main"))
        .contains("devices: 1");
  }

  private Path compile(String descriptor, String name, String source, Path modulePath)
      throws IOException {
    Path sources = Files.createDirectory(folder.resolve(name));
    Path classes = sources.resolve("classes");
    Path module = Files.writeString(sources.resolve("module-info.java"), descriptor);
    Path type = Files.writeString(sources.resolve(name + ".java"), source);
    tool("javac", "-p", modulePath, "-d", classes, module, type);
    return classes;
  }

  private static void tool(String name, Object... arguments) {
    StringWriter output = new StringWriter();
    PrintWriter writer = new PrintWriter(output);
    String[] words = Stream.of(arguments).map(Object::toString).toArray(String[]::new);
    int status = ToolProvider.findFirst(name).orElseThrow().run(writer, writer, words);
    assertThat(status).as("%s: %s", name, output).isZero();
  }

  private static String java(Path runtime, Object... arguments) throws Exception {
    Stream<Object> start = Stream.of(runtime.resolve("bin/java"), "-Dcudajvm.driver=emulator");
    List<String> command =
        Stream.concat(start, Stream.of(arguments)).map(Object::toString).toList();
    return ChildJvm.execute(new ProcessBuilder(command)).output();
  }

  private static Path locationOf(Class<?> type) throws Exception {
    return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
  }

  private static String join(Path... paths) {
    return Stream.of(paths).map(Path::toString).collect(Collectors.joining(File.pathSeparator));
  }
}
