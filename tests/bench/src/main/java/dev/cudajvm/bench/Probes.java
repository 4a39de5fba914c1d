package dev.cudajvm.bench;

import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaDeviceAttribute;
import com.ibm.cuda.CudaException;
import com.sun.management.OperatingSystemMXBean;
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.CompletableFuture;
import java.util.function.DoubleConsumer;

/** The figures that are not the average time of a call, and so are not JMH's. */
final class Probes {
  private static final int SAMPLES = 3;
  private static final int GIB = 1 << 30;

  @SuppressWarnings("unused") // Keeps the allocations from being optimised away.
  private static volatile byte[] garbage = {};

  private Probes() {}

  /** The time to the first attribute. It must be the first thing that this JVM does. */
  static void start(DoubleConsumer samples) throws CudaException {
    long start = System.nanoTime();
    new CudaDevice(0).getAttribute(CudaDeviceAttribute.MULTIPROCESSOR_COUNT);
    samples.accept((double) (System.nanoTime() - start));
  }

  /** The heap bytes that a launch with reused arguments allocates. */
  static void launchBytes(DoubleConsumer samples) throws Exception {
    ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
    Binding.Launcher launcher = Binding.Chosen.BINDING.launcher();
    int launches = 10_000;
    for (int sample = 0; sample < SAMPLES; sample++) {
      long before = threads.getCurrentThreadAllocatedBytes();
      for (int i = 0; i < launches; i++) {
        launcher.launchReusing();
      }
      samples.accept((double) (threads.getCurrentThreadAllocatedBytes() - before) / launches);
    }
    launcher.free();
  }

  /** The CPU time of the whole process for each GiB that is copied. */
  static void cpu(DoubleConsumer samples) throws Exception {
    OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    whileCopying(
        samples,
        copies -> {
          long before = system.getProcessCpuTime();
          copies.join();
          return (system.getProcessCpuTime() - before) / 2.0;
        });
  }

  /** The longest pause of a thread that keeps allocating while another copies. */
  static void stall(DoubleConsumer samples) throws Exception {
    whileCopying(
        samples,
        copies -> {
          long longest = 0;
          long last = System.nanoTime();
          while (!copies.isDone()) {
            garbage = new byte[16 << 10];
            long now = System.nanoTime();
            longest = Math.max(longest, now - last);
            last = now;
          }
          return (double) longest;
        });
  }

  private interface Observer {
    double observe(CompletableFuture<Boolean> copies);
  }

  /** Copies 1 GiB up and down on this thread, and observes each round from another. */
  private static void whileCopying(DoubleConsumer samples, Observer observer) throws Exception {
    float[] values = new float[GIB / Float.BYTES];
    Binding.Memory memory = Binding.Chosen.BINDING.allocate(GIB);
    memory.upload(values);
    for (int sample = 0; sample < SAMPLES; sample++) {
      CompletableFuture<Boolean> copies = new CompletableFuture<>();
      CompletableFuture<Double> figure =
          CompletableFuture.supplyAsync(() -> observer.observe(copies));
      memory.upload(values);
      memory.download(values);
      copies.complete(true);
      samples.accept(figure.join());
    }
    memory.free();
  }
}
