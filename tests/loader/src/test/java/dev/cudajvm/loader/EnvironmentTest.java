package dev.cudajvm.loader;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import com.ibm.cuda.Cuda;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** JVMs and platforms that differ from the usual. */
class EnvironmentTest extends FreshJvmTest {
  private static final String FLAG = "--enable-native-access=ALL-UNNAMED";

  @Test
  void anUnknownPlatformIsNamed() throws Exception {
    assertThat(probe("availability", "-Dos.arch=riscv64").run())
        .contains("no native library for linux-riscv64", "-Dcudajvm.library");
  }

  @Test
  void aMissingEmulatorNamesItsArtifact() throws Exception {
    Command program = java(Command.jdkTool("java"), CORE).add("-Dcudajvm.driver=emulator");
    assertThat(program.add(Probe.class.getName(), "availability").run())
        .contains("dev.cudajvm:cudajvm-emulator:" + Cuda.getLibraryVersion());
  }

  @Test
  void anInterruptedThreadLoadsAndStaysInterrupted() throws Exception {
    assertThat(probe("interrupted").run()).isEqualTo(AVAILABLE);
  }

  @Test
  void theDocumentedFlagSilencesTheWarningAboutNativeAccess() throws Exception {
    assertThat(withRestrictedAccess("--illegal-native-access=warn"))
        .contains("WARNING")
        .endsWith(AVAILABLE);
    assertThat(withRestrictedAccess(FLAG)).isEqualTo(AVAILABLE);
  }

  @Test
  void deniedNativeAccessNamesTheFlag() throws Exception {
    assertThat(withRestrictedAccess("--illegal-native-access=deny")).contains(FLAG).hasLineCount(1);
  }

  private String withRestrictedAccess(String option) throws Exception {
    Path java = Command.restrictingJava().orElseGet(() -> abort("needs JDK 24 or later"));
    return java(java, CORE, EMULATOR).add(option, Probe.class.getName(), "availability").run();
  }
}
