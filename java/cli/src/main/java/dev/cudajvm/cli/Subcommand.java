package dev.cudajvm.cli;

import com.google.gson.GsonBuilder;
import com.google.gson.Strictness;
import com.ibm.cuda.Cuda;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaException;
import java.io.PrintWriter;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** What the commands share: their output streams and the devices. */
abstract class Subcommand implements Callable<Integer> {
  @Spec
  @SuppressWarnings("NullAway.Init") // Set by picocli.
  private CommandSpec spec;

  /** Does the command's work. */
  abstract void run() throws Failure, CudaException;

  @Override
  public final Integer call() throws Failure, CudaException {
    run();
    return Exit.OK.code;
  }

  final PrintWriter out() {
    return spec.commandLine().getOut();
  }

  final PrintWriter err() {
    return spec.commandLine().getErr();
  }

  /** Prints records, lists and maps as indented JSON, leaving out the members that are null. */
  final void printJson(Object value) {
    GsonBuilder json = new GsonBuilder().setStrictness(Strictness.STRICT).disableHtmlEscaping();
    out().println(json.setPrettyPrinting().create().toJson(value));
  }

  /** Returns at least one device, or fails with the reason that there is none. */
  static List<CudaDevice> requireDevices() throws Failure {
    Optional<String> reason = Cuda.getUnavailableReason();
    if (reason.isPresent()) {
      throw new Failure(Exit.UNAVAILABLE, reason.get());
    }
    return Cuda.getDevices();
  }
}
