package dev.cudajvm.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import com.ibm.cuda.ComputeCapability;
import com.ibm.cuda.CudaJitTarget;
import com.ibm.cuda.CudaJitTarget.Variant;
import dev.cudajvm.suite.support.Fixtures;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Compute classes and their rules, none of which needs a device. */
class JitTargetTest {
  private static final List<Map<String, String>> FACTS = Fixtures.table("targets.tsv");

  /** The classes that the table's column of assembler results was tried for. */
  private static final List<String> TRIED =
      List.of("75,80,86,87,88,89,90,100,103,107,110,120,121".split(","));

  @Test
  void theConstantsAreTheTablesInItsOrder() {
    assertThat(Stream.of(CudaJitTarget.values()).map(Enum::name))
        .hasSize(47)
        .containsExactlyElementsOf(FACTS.stream().map(row -> row.get("constant")).toList());
  }

  @Test
  void eachTargetGivesTheTablesFacts() {
    for (Map<String, String> row : FACTS) {
      CudaJitTarget target = CudaJitTarget.valueOf(row.get("constant"));
      int value = Integer.parseInt(row.get("driver_value"));
      assertThat(target.getDriverValue()).isEqualTo(value);
      assertThat(target.getArchName()).isEqualTo(row.get("arch_name"));
      assertThat(target.getArchitecture()).isEqualTo(row.get("architecture"));
      assertThat(target.getMinimumPtxVersion().orElse("")).isEqualTo(row.get("min_ptx_isa"));
      assertThat(target.getComputeCapability())
          .isEqualTo(new ComputeCapability((value & 0xFFFF) / 10, (value & 0xFFFF) % 10));
      assertThat(target.getVariant())
          .isEqualTo(List.of(Variant.PLAIN, Variant.ARCHITECTURE, Variant.FAMILY).get(value >> 16));
      if (target.getVariant() == Variant.PLAIN) {
        assertThat(String.join(", ", target.getExampleGpus())).isEqualTo(row.get("example_gpus"));
      }
    }
  }

  @Test
  void variantsShareTheExamplesOfTheirClass() {
    assertThat(CudaJitTarget.Compute90a.getExampleGpus()).containsExactly("H100", "H200");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sm_90",
        "sm-90",
        "sm90",
        "90",
        "9.0",
        "compute_90",
        "Compute90",
        "SM_90",
        "COMPUTE_90"
      })
  void everySpellingParses(String text) {
    assertThat(CudaJitTarget.parse(text)).isEqualTo(CudaJitTarget.Compute90);
    assertThat(CudaJitTarget.parse(" \t" + text + "\n")).isEqualTo(CudaJitTarget.Compute90);
    assertThat(CudaJitTarget.parse(text + "a")).isEqualTo(CudaJitTarget.Compute90a);
    assertThat(CudaJitTarget.parse(text + "A")).isEqualTo(CudaJitTarget.Compute90a);
    assertThat(ComputeCapability.parse(text + "a")).isEqualTo(new ComputeCapability(9, 0));
  }

  @ParameterizedTest
  @CsvSource({
    "sm_100, 10, 0, PLAIN",
    "sm_121, 12, 1, PLAIN",
    "sm_90a, 9, 0, ARCHITECTURE",
    "compute_120f, 12, 0, FAMILY",
    "10.3f, 10, 3, FAMILY",
    "10, 1, 0, PLAIN"
  })
  void theLastDigitIsTheMinorNumber(String text, int major, int minor, Variant variant) {
    CudaJitTarget target = CudaJitTarget.parse(text);
    assertThat(target.getComputeCapability()).isEqualTo(new ComputeCapability(major, minor));
    assertThat(target.getVariant()).isEqualTo(variant);
  }

  @Test
  void everyTargetParsesFromItsOwnNames() {
    for (CudaJitTarget target : CudaJitTarget.values()) {
      assertThat(CudaJitTarget.parse(target.name())).isEqualTo(target);
      assertThat(CudaJitTarget.parse(target.getArchName())).isEqualTo(target);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        " ",
        "sm_",
        "9",
        "9.",
        "-90",
        "sm_90b",
        "sm_90af",
        "sm 90",
        "9.0.1",
        "hopper",
        "９０",
        "sm_9\u00000",
        "sm_99999999999999999999"
      })
  void anythingElseIsRefusedWithTheAcceptedForms(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> CudaJitTarget.parse(text))
        .withMessageContainingAll("sm_90", "9.0", "compute_90");
    assertThatIllegalArgumentException().isThrownBy(() -> ComputeCapability.parse(text));
  }

  @ParameterizedTest
  @ValueSource(strings = {"sm_130", "sm_80a", "sm_90f"})
  void aTargetOutsideTheTableIsRefusedByName(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> CudaJitTarget.parse(text))
        .withMessageContainingAll(text, "compute_90");
  }

  @Test
  void nullIsNoTarget() {
    assertThatNullPointerException().isThrownBy(() -> CudaJitTarget.parse(null));
    assertThatNullPointerException().isThrownBy(() -> ComputeCapability.parse(null));
  }

  @Test
  void ofGivesThePlainTargetOrNothing() {
    assertThat(CudaJitTarget.of(9, 0)).contains(CudaJitTarget.Compute90);
    assertThat(CudaJitTarget.of(12, 1)).contains(CudaJitTarget.Compute121);
    assertThat(CudaJitTarget.of(13, 0)).isEmpty();
    assertThat(CudaJitTarget.of(8, 10)).isEmpty();
    assertThat(CudaJitTarget.of(-1, 100)).isEmpty();
  }

  @Test
  void ptxRunsWhereTheAssemblerCompiledIt() {
    for (Map<String, String> row : FACTS) {
      CudaJitTarget target = CudaJitTarget.valueOf(row.get("constant"));
      if (!row.get("ptx_compiles_for").isEmpty()) {
        assertThat(TRIED.stream().filter(name -> target.ptxRunsOn(ComputeCapability.parse(name))))
            .as("where %s runs", target)
            .containsExactly(row.get("ptx_compiles_for").split(","));
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    // target, device, PTX, cubin
    "sm_90, 9.0, true, true",
    "sm_90, 12.0, true, false",
    "sm_90, 13.0, true, false",
    "sm_90, 8.9, false, false",
    "sm_80, 8.9, true, true",
    "sm_86, 8.0, false, false",
    "sm_90a, 9.0, true, true",
    "sm_90a, 10.0, false, false",
    "sm_100a, 10.3, false, false",
    "sm_100f, 10.3, true, true",
    "sm_103f, 10.0, false, false",
    "sm_100f, 10.1, false, false",
    "sm_100f, 12.0, false, false",
    "sm_120f, 12.1, true, true",
    "sm_101a, 11.0, true, true",
    "sm_110a, 10.1, true, true"
  })
  void ptxReachesFurtherThanCubins(String name, String device, boolean ptx, boolean cubin) {
    CudaJitTarget target = CudaJitTarget.parse(name);
    assertThat(target.ptxRunsOn(ComputeCapability.parse(device))).isEqualTo(ptx);
    assertThat(target.cubinRunsOn(ComputeCapability.parse(device))).isEqualTo(cubin);
  }

  @ParameterizedTest
  @CsvSource({
    // device, best PTX, best cubin
    "7.0, , ",
    "8.6, sm_80, sm_80",
    "9.0, sm_90a, sm_90a",
    "10.3, sm_100f, sm_100f",
    "12.0, sm_100, "
  })
  void theBestTargetIsTheNewestAndMostSpecific(String name, String ptx, String cubin) {
    List<CudaJitTarget> built =
        Stream.of("90a", "75", "100f", "90", "100", "80").map(CudaJitTarget::parse).toList();
    ComputeCapability device = ComputeCapability.parse(name);
    assertThat(CudaJitTarget.bestForPtx(built, device))
        .isEqualTo(Optional.ofNullable(ptx).map(CudaJitTarget::parse));
    assertThat(CudaJitTarget.bestForCubin(built, device))
        .isEqualTo(Optional.ofNullable(cubin).map(CudaJitTarget::parse));
    assertThat(CudaJitTarget.bestForPtx(List.of(), device)).isEmpty();
  }

  @Test
  void capabilitiesOrderNumericallyAndReachIntoTheFuture() {
    Stream<String> names = Stream.of("sm_121", "13.0", "sm_90", "sm_100", "8.9", "sm_120");
    assertThat(names.map(ComputeCapability::parse).sorted().map(Object::toString))
        .containsExactly("sm_89", "sm_90", "sm_100", "sm_120", "sm_121", "sm_130");
  }

  @Test
  void aCapabilityIsNeverNegative() {
    assertThatIllegalArgumentException().isThrownBy(() -> new ComputeCapability(-1, 0));
    assertThatIllegalArgumentException().isThrownBy(() -> new ComputeCapability(9, -1));
    assertThat(new ComputeCapability(1, 10)).as("not sm_110").hasToString("1.10");
  }
}
