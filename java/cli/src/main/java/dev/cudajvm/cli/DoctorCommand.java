package dev.cudajvm.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Checks an installation. It names no class of the core, so it runs where that is hidden. */
@Command(
    name = "doctor",
    description = {
      "Checks the JVM, the native library, the driver, NVRTC and each GPU, and runs a test kernel.",
      "It gives the remedy for each failure. NVRTC and NVML are optional, so they only warn."
    })
final class DoctorCommand extends Subcommand {
  @Option(names = "--json", description = "Print JSON.")
  private boolean json;

  @Override
  void run() throws Failure {
    String jvm =
        "%s %s, %s %s"
            .formatted(
                System.getProperty("java.vm.name"),
                System.getProperty("java.version"),
                System.getProperty("os.name"),
                System.getProperty("os.arch"));
    List<Finding> findings = new ArrayList<>();
    Optional<String> hidden = HiddenCore.detect();
    if (hidden.isPresent()) {
      findings.add(Finding.failure("JVM", jvm + "\n" + hidden.get()));
    } else {
      findings.add(Finding.ok("JVM", jvm));
      findings.addAll(Examination.findings());
    }
    if (json) {
      printJson(Map.of("checks", findings));
    } else {
      findings.forEach(this::print);
    }
    List<String> failed = findings.stream().filter(Finding::failed).map(Finding::label).toList();
    if (!failed.isEmpty()) {
      throw new Failure(Exit.FAILED, "Failed: " + String.join(", ", failed));
    }
  }

  private void print(Finding finding) {
    String label = String.format(Locale.ROOT, "%-8s %-15s ", finding.result(), finding.label());
    out().println(label + finding.detail().indent(label.length()).strip());
  }
}
