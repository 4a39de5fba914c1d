package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaJitTarget;
import com.ibm.cuda.CudaProgram;
import dev.cudajvm.suite.support.ChildJvm;
import dev.cudajvm.suite.support.NeedsNvrtc;
import dev.cudajvm.suite.support.TemporaryCache;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Finding NVRTC. The layouts of toolkits, conda and wheels are tested in the driver crate. */
class CompilerSearchTest {
  @RegisterExtension final TemporaryCache cache = new TemporaryCache();

  @Test
  void anExplicitPathNeverFallsBack(@TempDir Path folder) throws Exception {
    Path text = Files.writeString(folder.resolve("text.so"), "not a library");
    for (Path path : new Path[] {folder.resolve("missing.so"), text, folder}) {
      System.setProperty("cudajvm.nvrtc", path.toString());
      CudaException failure =
          failureOf(() -> new CudaProgram("").compileToPtx(CudaJitTarget.Compute90));
      assertThat(failure.getDriverResult()).isEqualTo(221);
      assertThat(failure)
          .hasMessageContainingAll("cudajvm.nvrtc", path.toString())
          .hasMessage(failureOf(CudaProgram::getCompiler).getMessage());
    }
  }

  @Test
  @NeedsNvrtc
  @EnabledOnOs(OS.LINUX)
  void aBrokenInstallationIsPassedOverForOneInAnEnvironment(@TempDir Path home, @TempDir Path venv)
      throws Exception {
    Path broken = Files.createDirectory(home.resolve("lib64")).resolve("libnvrtc.so.13");
    Files.writeString(broken, "cut off");
    Path wheel =
        Files.createDirectories(venv.resolve("lib/python3.13/site-packages/nvidia/cu13/lib"));
    Files.createSymbolicLink(wheel.resolve("libnvrtc.so.13"), CudaProgram.getCompiler().getPath());
    new ChildJvm()
        .property("cudajvm.nvrtc", null)
        .environment("CUDA_HOME", home)
        .environment("CUDA_PATH", "")
        .environment("CONDA_PREFIX", "")
        .environment("VIRTUAL_ENV", venv)
        .run(getClass(), "usesTheEnvironment");
  }

  static void usesTheEnvironment() throws CudaException {
    assertThat(CudaProgram.getCompiler().getPath())
        .startsWithRaw(Path.of(System.getenv("VIRTUAL_ENV")));
    CudaProgram program = new CudaProgram("#include <cuda_fp16.h>\n__global__ void k(__half) {}");
    assertThat(program.compileToPtx(CudaJitTarget.Compute80).getBytes())
        .asString()
        .contains("_Z1k6__half");
  }
}
