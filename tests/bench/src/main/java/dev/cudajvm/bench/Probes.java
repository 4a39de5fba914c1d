package dev.cudajvm.bench;

import com.sun.management.OperatingSystemMXBean;
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The figures that are not the average time of a call, and so are not JMH's. */
final class Probes {
  private static final int SAMPLES = 3;
  private static final List<Contender> ON_JVM =
      List.of(Contender.OWN, Contender.JCUDA, Contender.JAVACPP);

  @SuppressWarnings("unused") // Keeps the allocations from being optimised away.
  private static volatile byte[] garbage = {};

  private Probes() {}

  /** The heap bytes that a launch with reused arguments allocates. */
  static void launchBytes(Samples.Sink sink) throws Exception {
    ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
    int launches = 10_000;
    for (Contender contender : ON_JVM) {
      Binding.Launcher launcher = contender.enter().launcher();
      for (int sample = 0; sample < SAMPLES; sample++) {
        long before = threads.getCurrentThreadAllocatedBytes();
        launcher.launchReusing(launches);
        long allocated = threads.getCurrentThreadAllocatedBytes() - before;
        sink.add(contender, (double) allocated / launches);
      }
      launcher.free();
    }
  }

  /** The CPU time of the whole process for each GiB that is copied. */
  static void cpu(Samples.Sink sink) throws Exception {
    OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    whileCopying(
        sink,
        copies -> {
          long before = system.getProcessCpuTime();
          copies.join();
          return (system.getProcessCpuTime() - before) / 2.0;
        });
  }

  /** The longest pause of a thread that keeps allocating while another copies. */
  static void stall(Samples.Sink sink) throws Exception {
    whileCopying(
        sink,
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
  private static void whileCopying(Samples.Sink sink, Observer observer) throws Exception {
    float[] values = new float[Rows.GIB / Float.BYTES];
    for (Contender contender : ON_JVM) {
      Binding.Memory memory = contender.enter().allocate(Rows.GIB);
      memory.upload(values);
      for (int sample = 0; sample < SAMPLES; sample++) {
        CompletableFuture<Boolean> copies = new CompletableFuture<>();
        CompletableFuture<Double> figure =
            CompletableFuture.supplyAsync(() -> observer.observe(copies));
        memory.upload(values);
        memory.download(values);
        copies.complete(true);
        sink.add(contender, figure.join());
      }
      memory.free();
    }
  }
}
