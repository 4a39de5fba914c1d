package dev.cudajvm.cli;

import com.google.gson.Gson;
import com.ibm.cuda.CudaException;
import java.util.List;
import picocli.CommandLine.Command;

/** Serves as Spark's {@code spark.executor.resource.gpu.discoveryScript}. */
@Command(name = "discover", description = "Prints the GPUs as Spark's resource-discovery JSON.")
final class DiscoverCommand extends Subcommand {
  record Resource(String name, List<String> addresses) {}

  @Override
  void run() throws Failure, CudaException {
    List<String> addresses =
        requireDevices().stream().map(device -> Integer.toString(device.getDeviceId())).toList();
    out().println(new Gson().toJson(new Resource("gpu", addresses)));
  }
}
