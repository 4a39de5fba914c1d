package dev.cudajvm.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaImage;
import com.ibm.cuda.CudaProgram;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code compile}. */
class CompileTest extends CommandTest {
  private static void requireNvrtc() {
    try {
      CudaProgram.getCompiler();
    } catch (CudaException e) {
      assertThat(Boolean.getBoolean("cudajvm.test.requireNvrtc")).as("%s", e).isFalse();
      assumeTrue(false, e.getMessage());
    }
  }

  private void assertImage(String file, CudaImage.Format format, String target) throws Exception {
    CudaImage image = CudaImage.read(folder.resolve(file));
    assertThat(image.getFormat()).isEqualTo(format);
    assertThat(image.getTargets()).containsExactly(target);
  }

  @Test
  void sourceBecomesPtxOrACubinWithoutAGpu() throws Exception {
    requireNvrtc();
    cli.withoutDriver().withKernel("tiny.cu");
    assertThat(cli.run("compile", "tiny.cu", "--target", "8.0", "-o", "k.ptx").succeeded())
        .isEmpty();
    assertImage("k.ptx", CudaImage.Format.PTX, "sm_80");
    cli.run("compile", "tiny.cu", "--target", "sm_90a", "-o", "k", "--format", "cubin").succeeded();
    assertImage("k", CudaImage.Format.CUBIN, "sm_90a");
  }

  @Test
  void headersMacrosOptionsAndNamesArePassedOn() throws Exception {
    requireNvrtc();
    cli.withFile("my include/far.h", "#define FAR 7000\n")
        .withFile("src/near.h", "#define NEAR 20\n")
        .withFile(
            "src/k.cu",
            """
            #include <far.h>
            #include "near.h"
            template <class T> __global__ void put(T *out) { *out = FAR + NEAR + ONE; }
            """);
    Cli.Result result =
        cli.run(
            "compile",
            "src/k.cu",
            "--target=80",
            "-o",
            "k.ptx",
            "-I",
            "my include",
            "-DONE=1",
            "--option=-lineinfo",
            "--name",
            "put<int>");
    assertThat(result.succeeded().strip()).isEqualTo("put<int>\t_Z3putIiEvPT_");
    assertThat(folder.resolve("k.ptx")).content().contains("7021", ".loc");
  }

  @Test
  void errorsLeaveTheOutputAloneAndWarningsGoToStandardError() throws Exception {
    requireNvrtc();
    cli.withFile("bad.cu", "\n__global__ void k() { oops; }").withFile("k.ptx", "before");
    cli.run("compile", "bad.cu", "--target=80", "-o", "k.ptx").failed(1, "bad.cu(2)", "oops");
    assertThat(folder.resolve("k.ptx")).hasContent("before");

    cli.withFile("odd.cu", "__global__ void k() { int idle; }");
    Cli.Result warned = cli.run("compile", "odd.cu", "--target=80", "-o", "k.ptx");
    assertThat(warned.code()).isZero();
    assertThat(warned.err()).contains("warning", "idle");
    cli.withKernel("tiny.cu")
        .run("compile", "tiny.cu", "--target=80", "-o", "no/k.ptx")
        .failed(3, "Cannot write");
  }

  @Test
  void whatIsMissingIsNamed() throws Exception {
    cli.withKernel("tiny.cu").withKernel("tiny.ptx").withoutNvrtc().withEmulated("sm_90");
    cli.run("compile", "tiny.cu", "--target=90", "-o", "k.ptx").failed(4, "NVRTC");
    cli.run("compile", "tiny.ptx", "--target=90", "-o", "k.cubin").failed(4, "NVIDIA driver");
    cli.run("compile", "absent.cu", "--target=90", "-o", "k.ptx").failed(3, "no such file");
    cli.withFile("wide.cu", "i\0n\0t\0");
    cli.run("compile", "wide.cu", "--target=90", "-o", "k.ptx").failed(3, "byte-order mark");
  }

  @Test
  void requestsThatMakeNoSenseAreRefused() throws Exception {
    cli.withKernel("tiny.cu").withKernel("tiny.ptx");
    cli.run("compile", "tiny.cu", "--target=90", "-o", "k.bin").failed(2, "--format");
    cli.run("compile", "tiny.cu", "--target=90", "--format=ptx", "-o", "k.cubin")
        .failed(2, "contradicts");
    cli.run("compile", "tiny.cu", "--target=sm_91", "-o", "k.ptx").failed(2, "sm_91");
    cli.run("compile", "tiny.ptx", "--target=90", "-o", "k.ptx").failed(2, "PTX already");
    cli.run("compile", "tiny.cu", "--target=90", "--format=ptx", "-o", "./tiny.cu")
        .failed(2, "overwrite");
  }

  @Test
  @Tag("gpu")
  void theDriverCompilesPtxForAnyClass() throws Exception {
    String local = new CudaDevice(0).getComputeCapability().toString();
    cli.withKernel("tiny.ptx")
        .run("compile", "tiny.ptx", "--target", local, "-o", "a.cubin")
        .succeeded();
    assertThat(cli.run("inspect", "a.cubin").out()).contains("answer(", "Loads on device 0");
    cli.run("compile", "tiny.ptx", "--target", "sm_80", "-o", "b.cubin").succeeded();
    assertImage("b.cubin", CudaImage.Format.CUBIN, "sm_80");

    cli.withFile("bad.ptx", ".version 8.0\n.target sm_75\n.address_size 64\n.entry k() { oops; }");
    cli.run("compile", "bad.ptx", "--target", local, "-o", "c.cubin").failed(1, "oops");
  }
}
