package dev.cudajvm.spark;

import static java.util.Objects.requireNonNull;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaModule;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.resource.ResourceInformation;

/**
 * Counts the Collatz steps of the numbers from 1 to N, each partition on the GPU that Spark gave
 * it.
 */
public final class CollatzJob {
  /** Static, so an executor loads the module once for each of its GPUs, and not for each task. */
  private static final Map<Integer, CudaKernel> KERNELS = new HashMap<>();

  private record Result(long steps, String place) implements Serializable {}

  private CollatzJob() {}

  /** Takes N and the number of partitions. */
  public static void main(String[] arguments) {
    long numbers = Long.parseLong(arguments[0]);
    int partitions = Integer.parseInt(arguments[1]);
    try (var spark = new JavaSparkContext(new SparkConf().setAppName("Collatz"))) {
      List<Result> results =
          spark
              .parallelize(IntStream.range(0, partitions).boxed().toList(), partitions)
              .map(i -> count(1 + numbers * i / partitions, 1 + numbers * (i + 1) / partitions))
              .collect();
      results.forEach(result -> System.out.println(result.place()));
      System.out.println("steps: " + results.stream().mapToLong(Result::steps).sum());
    }
  }

  private static Result count(long from, long to) throws CudaException, IOException {
    CudaDevice device = assignedDevice();
    CudaKernel kernel = kernelOn(device);
    long[] steps = {0};
    if (to > from) {
      try (CudaBuffer total = new CudaBuffer(device, Long.BYTES)) {
        total.copyFrom(steps);
        kernel.launch(kernel.gridFor(to - from), from, to - from, total);
        total.copyTo(steps);
      }
    }
    return new Result(
        steps[0],
        "process %d ran on GPU %d (%s) with module %x"
            .formatted(
                ProcessHandle.current().pid(),
                device.getDeviceId(),
                device.getComputeCapability(),
                System.identityHashCode(kernel)));
  }

  private static CudaDevice assignedDevice() {
    ResourceInformation gpus = TaskContext.get().resourcesJMap().get("gpu");
    if (gpus == null) {
      throw new IllegalStateException("The task has no GPU: set spark.task.resource.gpu.amount.");
    }
    return new CudaDevice(Integer.parseInt(gpus.addresses()[0]));
  }

  private static synchronized CudaKernel kernelOn(CudaDevice device)
      throws CudaException, IOException {
    CudaKernel kernel = KERNELS.get(device.getDeviceId());
    if (kernel == null) {
      try (InputStream ptx = requireNonNull(CollatzJob.class.getResourceAsStream("/collatz.ptx"))) {
        kernel = new CudaKernel(new CudaModule(device, ptx), "countSteps");
      }
      KERNELS.put(device.getDeviceId(), kernel);
    }
    return kernel;
  }
}
