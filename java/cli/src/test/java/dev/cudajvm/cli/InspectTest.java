package dev.cudajvm.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** {@code inspect}. */
class InspectTest extends CommandTest {
  @Test
  void ptxIsDescribedWithoutAGpu() throws Exception {
    assertThat(cli.withoutDriver().withKernel("tiny.ptx").run("inspect", "tiny.ptx").succeeded())
        .contains("ptx", "sm_75", "answer(.u64)", "_Z3addPfi(.u64, .u32)", "Not checked");
  }

  @Test
  void ptxFitsANewerClassAndACubinDoesNot() throws Exception {
    cli.withoutDriver().withKernel("tiny.ptx").withKernel("tiny-sm_90.cubin");
    assertThat(cli.run("inspect", "tiny.ptx", "--target", "12.0,sm_130").succeeded())
        .contains("Loads on sm_120", "Loads on sm_130");
    Cli.Result miss = cli.run("inspect", "tiny-sm_90.cubin", "--target=sm_90", "--target=sm_120");
    assertThat(miss.failed(1, "tiny-sm_90.cubin will not load on sm_120").out())
        .contains("cubin", "answer(", "Loads on sm_90", "Will not load on sm_120");
  }

  @Test
  void aFatbinGivesJsonAlsoOnAMiss() throws Exception {
    String fatbin = "tiny-sm_100-sm_120.fatbin";
    Cli.Result miss = cli.withKernel(fatbin).run("inspect", fatbin, "--target", "90", "--json");
    JsonObject report = JsonParser.parseString(miss.failed(1, "sm_90").out()).getAsJsonObject();
    assertThat(report.get("format").getAsString()).isEqualTo("fatbin");
    assertThat(report.get("targets").toString()).isEqualTo("[\"sm_100\",\"sm_120\"]");
    JsonObject check = report.getAsJsonArray("checks").get(0).getAsJsonObject();
    assertThat(check.get("loads").getAsBoolean()).isFalse();
    assertThat(check.get("reason").getAsString()).contains("sm_100", "sm_90");
  }

  @Test
  void withoutATargetTheLocalDevicesDecide() throws Exception {
    assertThat(cli.withKernel("tiny.ptx").run("inspect", "tiny.ptx").succeeded())
        .contains("Loads on device 0");
    String ptx = Files.readString(folder.resolve("tiny.ptx"));
    cli.withFile("new.ptx", ptx.replace("sm_75", "sm_120")).withEmulated("sm_90,sm_120");
    assertThat(cli.run("inspect", "new.ptx").failed(1, "device 0 (sm_90)").out())
        .contains("Loads on device 1 (sm_120)");
  }

  @Test
  void cutOffPtxIsAMissButPtxWithoutKernelsIsNot() throws Exception {
    cli.withKernel("tiny.ptx").withKernel("callee.ptx");
    String ptx = Files.readString(folder.resolve("tiny.ptx"));
    cli.withFile("cut.ptx", ptx.substring(0, ptx.indexOf("st.global")));
    assertThat(cli.run("inspect", "cut.ptx", "--target=90").failed(1, "sm_90").out())
        .contains("cut off");
    assertThat(cli.run("inspect", "callee.ptx", "--target=90").succeeded()).contains("Loads on");
  }

  @Test
  void aFileNameIsOnlyText() throws Exception {
    String name = "@a 'b' $c.ptx";
    cli.withKernel("tiny.ptx").withFile(name.substring(1), "--help");
    Files.move(folder.resolve("tiny.ptx"), folder.resolve(name));
    JsonObject report = cli.run("inspect", name, "--json", "--target=90").json().getAsJsonObject();
    assertThat(report.get("file").getAsString()).isEqualTo(name);
  }

  @Test
  void whatIsNoImageIsNamed() throws Exception {
    cli.withKernel("tiny.cu").withKernel("tiny-sm_90.cubin").withFile("empty.ptx", "");
    Path cubin = folder.resolve("tiny-sm_90.cubin");
    Files.write(cubin, Arrays.copyOf(Files.readAllBytes(cubin), 500));
    cli.run("inspect", "absent.ptx").failed(3, "absent.ptx", "no such file");
    cli.run("inspect", "empty.ptx").failed(3, "empty");
    cli.run("inspect", "tiny.cu").failed(3, "CUDA C++");
    cli.run("inspect", "tiny-sm_90.cubin").failed(3, "cubin");
    cli.run("inspect", "tiny.cu", "--target", "hopper").failed(2, "hopper", "sm_90");
  }
}
