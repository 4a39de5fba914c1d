package dev.cudajvm.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.ibm.cuda.ComputeCapability;
import com.ibm.cuda.Cuda;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaImage;
import com.ibm.cuda.CudaModule;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Describes an image and checks where it loads, so that it can guard a build. */
@Command(
    name = "inspect",
    description = {
      "Shows the targets and kernels of a PTX, cubin or fatbin file, and whether it will load.",
      "It needs no GPU, and exits with 1 if the file misses a target."
    })
@SuppressWarnings("NullAway.Init") // Required arguments are set by picocli.
final class InspectCommand extends Subcommand {
  @Parameters(paramLabel = "FILE", description = "PTX, a cubin or a fatbin.")
  private Path file;

  @Option(
      names = "--target",
      paramLabel = "T",
      split = ",",
      description = "A class to check against, such as sm_90. Default: the local GPUs, if any.")
  private List<String> targets = new ArrayList<>();

  @Option(names = "--json", description = "Print JSON.")
  private boolean json;

  record Kernel(String name, List<String> parameterTypes) {}

  record Verdict(
      String computeCapability,
      @Nullable Integer deviceId,
      boolean loads,
      @Nullable String reason) {
    String subject() {
      return deviceId == null
          ? computeCapability
          : "device " + deviceId + " (" + computeCapability + ")";
    }
  }

  record Report(
      String file,
      String format,
      @Nullable String ptxVersion,
      List<String> targets,
      List<Kernel> kernels,
      List<Verdict> checks) {}

  @Override
  void run() throws Failure, CudaException {
    List<ComputeCapability> wanted = parseTargets();
    Report report;
    try {
      CudaImage image = readImage();
      report = describe(image, wanted.isEmpty() ? loadLocally() : check(image, wanted));
    } catch (IOException e) {
      throw Failure.ofFile("read", file, e);
    }
    if (json) {
      printJson(report);
    } else {
      print(report);
    }
    List<String> misses =
        report.checks().stream().filter(check -> !check.loads()).map(Verdict::subject).toList();
    if (!misses.isEmpty()) {
      throw new Failure(Exit.FAILED, file + " will not load on " + String.join(", ", misses));
    }
  }

  private List<ComputeCapability> parseTargets() throws Failure {
    try {
      return targets.stream().map(ComputeCapability::parse).distinct().toList();
    } catch (IllegalArgumentException e) {
      throw new Failure(Exit.USAGE, "--target: " + e.getMessage());
    }
  }

  private CudaImage readImage() throws IOException, Failure {
    try {
      return CudaImage.read(file);
    } catch (CudaException e) {
      throw new Failure(Exit.FILE, file + ": " + e.getMessage());
    }
  }

  private List<Verdict> check(CudaImage image, List<ComputeCapability> wanted) throws IOException {
    String damage =
        hasUnreadableKernels(image)
            ? "the PTX is cut off or malformed, so its kernels cannot be read"
            : null;
    List<Verdict> verdicts = new ArrayList<>();
    for (ComputeCapability target : wanted) {
      String reason = image.findMismatch(target).orElse(damage);
      verdicts.add(new Verdict(target.toString(), null, reason == null, reason));
    }
    return verdicts;
  }

  /** The library leaves such PTX for the driver to judge, but a build's guard must not pass it. */
  private boolean hasUnreadableKernels(CudaImage image) throws IOException {
    if (image.getFormat() != CudaImage.Format.PTX || !image.getKernels().isEmpty()) {
      return false;
    }
    // Without its zero bytes, UTF-16 spells the directive as ASCII does.
    try (Stream<String> lines = Files.lines(file, ISO_8859_1)) {
      return lines.anyMatch(line -> line.replace("\0", "").contains(".entry"));
    }
  }

  /** Where there is a driver, it has the last word: it also finds mistakes inside the code. */
  private List<Verdict> loadLocally() throws IOException, CudaException {
    List<Verdict> verdicts = new ArrayList<>();
    for (CudaDevice device : Cuda.getDevices()) {
      String arch = device.getComputeCapability().toString();
      try {
        new CudaModule(device, file).close();
        verdicts.add(new Verdict(arch, device.getDeviceId(), true, null));
      } catch (CudaException e) {
        verdicts.add(new Verdict(arch, device.getDeviceId(), false, e.getMessage()));
      }
    }
    return verdicts;
  }

  private Report describe(CudaImage image, List<Verdict> checks) {
    return new Report(
        file.toString(),
        image.getFormat().name().toLowerCase(Locale.ROOT),
        image.getPtxVersion().orElse(null),
        image.getTargets(),
        image.getKernels().stream()
            .map(kernel -> new Kernel(kernel.getName(), kernel.getParameterTypes()))
            .toList(),
        checks);
  }

  private void print(Report report) {
    out().println("Format:      " + report.format());
    if (report.ptxVersion() != null) {
      out().println("PTX version: " + report.ptxVersion());
    }
    out().println("Targets:     " + String.join(", ", report.targets()));
    out().println(report.kernels().isEmpty() ? "Kernels:     none could be read" : "Kernels:");
    for (Kernel kernel : report.kernels()) {
      out().println("  " + kernel.name() + "(" + String.join(", ", kernel.parameterTypes()) + ")");
    }
    for (Verdict check : report.checks()) {
      out()
          .println(
              check.loads()
                  ? "Loads on " + check.subject()
                  : "Will not load on " + check.subject() + ": " + check.reason());
    }
    if (report.checks().isEmpty()) {
      out().println("Not checked: this host has no GPU. Name a class with --target.");
    }
  }
}
