package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.ibm.cuda.ComputeCapability;
import com.ibm.cuda.Cuda;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaDeviceAttribute;
import com.ibm.cuda.CudaDeviceAttribute.Unit;
import com.ibm.cuda.CudaError;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaJitTarget;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.Fixtures;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The table of device attributes, and reading them. */
class AttributeTest extends DeviceTest {
  private static final List<Map<String, String>> FACTS = Fixtures.table("attributes.tsv");

  @Test
  void theConstantsAreTheTables() throws Exception {
    assertThat(CudaDeviceAttribute.values())
        .extracting(CudaDeviceAttribute::getDriverValue)
        .hasSameSizeAs(FACTS)
        .isEqualTo(IntStream.rangeClosed(1, 161).boxed().toList());
    for (Map<String, String> row : FACTS) {
      CudaDeviceAttribute attribute = CudaDeviceAttribute.valueOf(row.get("name"));
      assertThat(attribute.getDriverValue()).isEqualTo(Integer.parseInt(row.get("number")));
      assertThat(isDeprecated(row.get("name"))).isEqualTo(row.get("deprecated").equals("yes"));
      String alias = row.get("aliases");
      if (!alias.isEmpty()) {
        assertThat(CudaDeviceAttribute.class.getField(alias).get(null)).isSameAs(attribute);
        assertThat(isDeprecated(alias)).isTrue();
      }
    }
  }

  private static boolean isDeprecated(String field) throws NoSuchFieldException {
    return CudaDeviceAttribute.class.getField(field).isAnnotationPresent(Deprecated.class);
  }

  @Test
  void eachHasALineOfItsOwn() {
    assertThat(Stream.of(CudaDeviceAttribute.values()).map(CudaDeviceAttribute::getDescription))
        .doesNotHaveDuplicates()
        .allMatch(description -> description.matches("\\S.{10,90}"));
  }

  @Test
  void flagsAreZeroOrOne() throws CudaException {
    DEVICE
        .getAttributes()
        .forEach(
            (attribute, value) -> {
              if (attribute.getUnit() == Unit.FLAG) {
                assertThat(value).as("%s", attribute).isIn(0, 1);
              }
            });
  }

  @Test
  void everyWayOfAskingAgrees() throws CudaException {
    Map<CudaDeviceAttribute, Integer> all = DEVICE.getAttributes();
    assertThat(all).hasSizeGreaterThanOrEqualTo(125);
    for (CudaDeviceAttribute attribute : all.keySet()) {
      int value = all.get(attribute);
      assertThat(DEVICE.getAttribute(attribute)).as("%s", attribute).isEqualTo(value);
      assertThat(DEVICE.getAttribute(attribute.getDriverValue())).isEqualTo(value);
      assertThat(DEVICE.findAttribute(attribute)).hasValue(value);
    }
  }

  @Test
  void aHopperDeviceHasTheRecordedLaunchLimits() throws CudaException {
    assumeTrue(DEVICE.getJitTarget() == CudaJitTarget.Compute90, "The table records class 9.0");

    for (int number : new int[] {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 39, 75, 76, 81, 82, 97, 106}) {
      Map<String, String> row = FACTS.get(number - 1);
      assertThat(DEVICE.getAttribute(number)).as("%s", row).hasToString(row.get("h100"));
    }
  }

  @Test
  void anAttributeNewerThanTheDriverSaysSo() throws CudaException {
    assumeTrue(Cuda.getDriverVersion() <= 13000, "The table records what CUDA 13.0 lacks");
    for (Map<String, String> row : FACTS) {
      if (row.get("h100").isEmpty()) {
        CudaDeviceAttribute attribute = CudaDeviceAttribute.valueOf(row.get("name"));
        assertThat(DEVICE.findAttribute(attribute)).isEmpty();
        assertThat(DEVICE.getAttributes()).doesNotContainKey(attribute);
        assertFails(CudaError.InvalidValue, () -> DEVICE.getAttribute(attribute))
            .hasMessageContainingAll(attribute.name(), "driver");
      }
    }
  }

  @Test
  void minusOneIsTheWholeCapability() throws CudaException {
    int major = DEVICE.getAttribute(CudaDevice.ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    int minor = DEVICE.getAttribute(CudaDevice.ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    assertThat(DEVICE.getAttribute(CudaDevice.ATTRIBUTE_COMPUTE_CAPABILITY))
        .isEqualTo(10 * major + minor);
    assertThat(DEVICE.getComputeCapability()).isEqualTo(new ComputeCapability(major, minor));
    assertThat(DEVICE.getJitTarget().ptxRunsOn(DEVICE.getComputeCapability())).isTrue();
  }

  @ParameterizedTest
  @ValueSource(ints = {Integer.MIN_VALUE, -2, 0, 1000, Integer.MAX_VALUE})
  void otherNumbersAreInvalid(int number) {
    assertFails(CudaError.InvalidValue, () -> DEVICE.getAttribute(number))
        .hasMessageContaining(Integer.toString(number));
  }

  @Test
  void nullIsNoAttribute() {
    assertThatNullPointerException().isThrownBy(() -> DEVICE.getAttribute(null));
    assertThatNullPointerException().isThrownBy(() -> DEVICE.findAttribute(null));
  }
}
