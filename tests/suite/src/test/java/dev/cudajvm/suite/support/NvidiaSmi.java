package dev.cudajvm.suite.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

/** NVIDIA's own view of a GPU, to compare ours with. */
public final class NvidiaSmi {
  private NvidiaSmi() {}

  /** Returns fields of {@code nvidia-smi --query-gpu} by name, without their units. */
  public static Map<String, String> query(UUID device, String... fields)
      throws IOException, InterruptedException {
    ChildJvm.Outcome outcome =
        ChildJvm.execute(
            new ProcessBuilder(
                "nvidia-smi",
                "--id=GPU-" + device,
                "--query-gpu=" + String.join(",", fields),
                "--format=csv,noheader,nounits"));
    assertThat(outcome.status()).as("nvidia-smi's status, after%n%s", outcome.output()).isZero();
    String[] values = outcome.output().strip().split(", ");
    assertThat(values).hasSameSizeAs(fields);
    Map<String, String> answer = new HashMap<>();
    for (int i = 0; i < fields.length; i++) {
      answer.put(fields[i], values[i]);
    }
    return answer;
  }
}
