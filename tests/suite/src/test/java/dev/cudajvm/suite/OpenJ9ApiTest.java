package dev.cudajvm.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaGlobal;
import com.ibm.cuda.CudaPermission;
import com.ibm.cuda.CudaSurface;
import com.ibm.cuda.CudaTexture;
import dev.cudajvm.suite.support.Fixtures;
import java.io.ObjectStreamClass;
import java.lang.invoke.MethodType;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Compares the jar with the table of OpenJ9's members, so that old classes link against it. */
class OpenJ9ApiTest {
  private static final List<Map<String, String>> API = Fixtures.table("openj9-api.tsv");

  @Test
  void everyMemberExistsAsInOpenJ9() {
    assertThat(API).hasSize(429);
    assertAll(API.stream().map(row -> () -> check(row)));
  }

  private static void check(Map<String, String> row) throws ReflectiveOperationException {
    Class<?> owner = Class.forName(row.get("owner"));
    switch (row.get("kind")) {
      case "class", "enum", "interface" -> checkType(owner, row);
      case "field", "constant" -> checkField(owner, row);
      case "ctor", "method" -> checkExecutable(owner, row);
      default -> throw new AssertionError("Unknown kind in " + row);
    }
  }

  private static void checkType(Class<?> type, Map<String, String> row) {
    Set<String> supertypes = new HashSet<>();
    supertypes.add(type.isInterface() ? "java.lang.Object" : type.getSuperclass().getName());
    Stream.of(type.getInterfaces()).map(Class::getName).forEach(supertypes::add);
    assertThat(supertypes).as("%s", row).contains(row.get("descriptor").split(","));
    checkModifiers(Modifier.toString(type.getModifiers()), row);
  }

  @SuppressWarnings("EnumOrdinal") // Old programs may depend on the ordinals.
  private static void checkField(Class<?> owner, Map<String, String> row)
      throws ReflectiveOperationException {
    Field field = owner.getDeclaredField(row.get("name"));
    assertThat(field.getType().descriptorString()).as("%s", row).isEqualTo(row.get("descriptor"));
    checkModifiers(Modifier.toString(field.getModifiers()), row);
    if (Modifier.isStatic(field.getModifiers())) {
      Object value = field.get(null);
      Object number = value instanceof Enum<?> constant ? (Object) constant.ordinal() : value;
      assertThat(number).as("%s", row).hasToString(row.get("detail"));
    }
  }

  private static void checkExecutable(Class<?> owner, Map<String, String> row)
      throws ReflectiveOperationException {
    MethodType type =
        MethodType.fromMethodDescriptorString(row.get("descriptor"), owner.getClassLoader());
    Executable member;
    if (row.get("kind").equals("ctor")) {
      member = owner.getDeclaredConstructor(type.parameterArray());
    } else {
      Method method = owner.getDeclaredMethod(row.get("name"), type.parameterArray());
      assertThat(method.getReturnType()).as("%s", row).isEqualTo(type.returnType());
      member = method;
    }
    String modifiers = Modifier.toString(member.getModifiers() & Modifier.methodModifiers());
    checkModifiers(modifiers + (member.isVarArgs() ? " varargs" : ""), row);
    String thrown =
        Stream.of(member.getExceptionTypes())
            .map(Class::getName)
            .sorted()
            .collect(Collectors.joining(","));
    assertThat(thrown).as("%s", row).isEqualTo(row.get("detail"));
  }

  private static void checkModifiers(String actual, Map<String, String> row) {
    assertThat(visibleToCallers(actual))
        .as("%s", row)
        .isEqualTo(visibleToCallers(row.get("modifiers")));
  }

  private static String visibleToCallers(String modifiers) {
    return modifiers.replace(" native", "").replace(" synchronized", "");
  }

  @Test
  void onlyDevicesCompareByValue() throws Exception {
    Set<String> owners = new TreeSet<>();
    for (Map<String, String> row : API) {
      Class<?> type = Class.forName(row.get("owner"));
      if (!type.isInterface()
          && type.getMethod("equals", Object.class).getDeclaringClass() == type) {
        owners.add(type.getSimpleName());
      }
    }
    assertThat(owners).containsExactly("CudaDevice");
  }

  @ParameterizedTest
  @ValueSource(classes = {CudaGlobal.class, CudaSurface.class, CudaTexture.class})
  void symbolsAreOpaque(Class<?> type) {
    assertThat(type.getConstructors()).isEmpty();
    assertThat(type.getFields()).isEmpty();
    assertThat(type.getMethods()).allMatch(method -> method.getDeclaringClass() == Object.class);
  }

  @Test
  void serialVersionsAreOpenJ9s() {
    assertThat(ObjectStreamClass.lookup(CudaException.class).getSerialVersionUID())
        .isEqualTo(6037047583818305980L);
    assertThat(ObjectStreamClass.lookup(CudaPermission.class).getSerialVersionUID())
        .isEqualTo(5769765985242116236L);
  }
}
