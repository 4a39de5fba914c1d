package dev.cudajvm.consumers;

import static dev.cudajvm.consumers.Published.CHECKOUT;
import static dev.cudajvm.consumers.Published.CORE;
import static dev.cudajvm.consumers.Published.EMULATOR;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cudajvm.loader.Command;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Submits the Spark example to a worker that finds two GPUs and starts an executor for each. */
@Tag("release")
class SparkTest {
  private static final int PARTITIONS = 16;
  private static final int NUMBERS = 160_000;
  private static final String TWO_GPUS =
      "-Dcudajvm.driver=emulator -Dcudajvm.emulator.devices=sm_90,sm_120";
  private static final Pattern TASK =
      Pattern.compile("(?m)^process (\\d+) ran on GPU (\\d) \\((\\w+)\\) with module (\\S+)$");

  @Test
  void twoExecutorsEachUseTheirOwnGpuAndOneModule(@TempDir Path home) throws Exception {
    String output = submit(home);
    assertThat(output)
        .contains(
            "steps: " + LongStream.rangeClosed(1, NUMBERS).map(SparkTest::steps).sum() + "\n");
    List<MatchResult> tasks = TASK.matcher(output).results().toList();
    assertThat(tasks).hasSize(PARTITIONS);
    assertThat(tasks.stream().map(MatchResult::group).distinct()).hasSize(2);
    assertThat(tasks.stream().map(task -> task.group(1)).distinct()).hasSize(2);
    assertThat(tasks.stream().map(task -> task.group(2) + " " + task.group(3)).distinct())
        .containsExactlyInAnyOrder("0 sm_90", "1 sm_120");
  }

  private static String submit(Path home) throws Exception {
    Path installation = Published.path("spark");
    Files.createSymbolicLink(home.resolve("jars"), installation.resolve("jars"));
    Command submit =
        new Command(Command.jdkTool("java"), "-cp", home.resolve("jars/*"))
            .add(
                "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
                "--add-opens=java.base/java.nio=ALL-UNNAMED")
            .add("org.apache.spark.deploy.SparkSubmit", "--master", "local-cluster[1,2,2048]")
            .add("--jars", CORE + "," + EMULATOR);
    for (String setting :
        List.of(
            "spark.worker.resource.gpu.amount=2",
            "spark.worker.resource.gpu.discoveryScript="
                + CHECKOUT.resolve("examples/spark/discover-gpus"),
            "spark.executor.resource.gpu.amount=1",
            "spark.task.resource.gpu.amount=1",
            "spark.executor.cores=1",
            "spark.executor.memory=512m",
            "spark.cores.max=2",
            "spark.scheduler.minRegisteredResourcesRatio=1",
            "spark.scheduler.maxRegisteredResourcesWaitingTime=10m",
            "spark.ui.enabled=false",
            "spark.local.dir=" + home.resolve("scratch"))) {
      submit.add("--conf", setting);
    }
    return submit
        .add(
            "--class",
            "dev.cudajvm.spark.CollatzJob",
            installation.resolve("collatz.jar"),
            NUMBERS,
            PARTITIONS)
        .environment("SPARK_HOME", home)
        .environment("SPARK_SCALA_VERSION", "2.13")
        .environment("SPARK_LOCAL_IP", "127.0.0.1")
        .environment("SPARK_LOCAL_HOSTNAME", "127.0.0.1")
        .environment("CUDAJVM_CLI", Published.file("cudajvm-cli", ".jar"))
        .environment("JDK_JAVA_OPTIONS", TWO_GPUS)
        .in(home)
        .run();
  }

  private static long steps(long start) {
    long steps = 0;
    for (long n = start; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) {
      steps++;
    }
    return steps;
  }
}
