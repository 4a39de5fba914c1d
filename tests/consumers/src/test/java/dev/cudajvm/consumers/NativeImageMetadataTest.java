package dev.cudajvm.consumers;

import static dev.cudajvm.consumers.Published.CHECKOUT;
import static dev.cudajvm.consumers.Published.CORE;
import static dev.cudajvm.consumers.Published.EMULATOR;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** Keeps the metadata for GraalVM in step with the code that it describes. */
class NativeImageMetadataTest {
  /** A string that is a class's name, or the name of a method to call. */
  private static final Pattern LOOKED_UP =
      Pattern.compile("\"((?:com/ibm|java)/[\\w/]+)\"|jni_str!\\(\"(\\w+)\"\\)");

  private record Member(String name, List<String> parameterTypes) {}

  private record Type(String name, @Nullable List<Member> methods) {
    List<Member> members() {
      return methods == null ? List.of() : methods;
    }
  }

  private record Include(String pattern) {}

  private record Resources(List<Include> includes) {}

  private record ResourceConfig(Resources resources) {}

  @Test
  void everythingListedExists() throws Exception {
    List<Type> listed = new ArrayList<>(types(CORE, "jni-config.json"));
    listed.addAll(types(CORE, "reflect-config.json"));
    listed.addAll(types(EMULATOR, "reflect-config.json"));
    for (Type type : listed) {
      Class<?> actual = Class.forName(type.name(), false, getClass().getClassLoader());
      List<Member> declared =
          Stream.<Executable>concat(
                  Stream.of(actual.getDeclaredConstructors()),
                  Stream.of(actual.getDeclaredMethods()))
              .map(NativeImageMetadataTest::describe)
              .toList();
      assertThat(type.members()).as(type.name()).isSubsetOf(declared);
    }
  }

  @Test
  void everythingThatOurNativeCodeLooksUpIsListed() throws IOException {
    List<String> listed = new ArrayList<>();
    for (Type type : types(CORE, "jni-config.json")) {
      listed.add(type.name().replace('.', '/'));
      type.members().forEach(member -> listed.add(member.name()));
    }
    List<String> lookedUp = new ArrayList<>();
    try (Stream<Path> sources = Files.walk(CHECKOUT.resolve("rust/jni/src"))) {
      for (Path source : sources.filter(Files::isRegularFile).toList()) {
        LOOKED_UP
            .matcher(Files.readString(source))
            .results()
            .forEach(it -> lookedUp.add(it.group(it.group(1) == null ? 2 : 1)));
      }
    }
    assertThat(lookedUp).isNotEmpty().isSubsetOf(listed);
  }

  @Test
  void theNativeLibrariesAreListedAsResources() throws IOException {
    for (Path jar : List.of(CORE, EMULATOR)) {
      String pattern =
          read(jar, "resource-config.json", ResourceConfig.class)
              .resources()
              .includes()
              .get(0)
              .pattern();
      try (FileSystem files = FileSystems.newFileSystem(jar);
          Stream<Path> libraries = Files.walk(files.getPath("META-INF/native"))) {
        assertThat(libraries.filter(Files::isRegularFile).map(Path::toString))
            .isNotEmpty()
            .allMatch(name -> name.matches(pattern));
      }
    }
  }

  private static Member describe(Executable member) {
    return new Member(
        member instanceof Constructor ? "<init>" : member.getName(),
        Stream.of(member.getParameterTypes()).map(Class::getTypeName).toList());
  }

  private static List<Type> types(Path jar, String name) throws IOException {
    return List.of(read(jar, name, Type[].class));
  }

  private static <T> T read(Path jar, String name, Class<T> form) throws IOException {
    String artifact = jar.getParent().getParent().getFileName().toString();
    try (FileSystem files = FileSystems.newFileSystem(jar)) {
      return new Gson()
          .fromJson(
              Files.readString(files.getPath("META-INF/native-image/dev.cudajvm", artifact, name)),
              form);
    }
  }
}
