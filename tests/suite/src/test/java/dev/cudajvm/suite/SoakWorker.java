package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.assertFails;
import static dev.cudajvm.suite.support.Checks.intsOf;
import static org.assertj.core.api.Assertions.assertThat;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaError;
import com.ibm.cuda.CudaEvent;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaGraph;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.CudaHostBuffer;
import com.ibm.cuda.CudaJitInputType;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaLinker;
import com.ibm.cuda.CudaMemoryPool;
import com.ibm.cuda.CudaModule;
import com.ibm.cuda.CudaStream;
import dev.cudajvm.suite.support.Fixtures;
import java.nio.IntBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** One thread of a soak. Each of its operations checks its own result. */
final class SoakWorker {
  private static final long SMALLEST_HOARD = 2 << 20;

  private interface Action {
    void run() throws Exception;
  }

  private record Operation(String name, int weight, Action action) {}

  private final SoakCommons commons;
  private final CudaDevice device;
  private final SplittableRandom random;
  private final List<Operation> operations = new ArrayList<>();
  private volatile long lastProgress = System.nanoTime();

  /** Only one thread {@code disrupts}, or exhaustion and collections would crowd out the rest. */
  SoakWorker(SoakCommons commons, SplittableRandom random, boolean disrupts) {
    this.commons = commons;
    this.device = commons.device;
    this.random = random;
    SoakJobs jobs = new SoakJobs(commons, random);
    Collections.addAll(
        operations,
        new Operation("jobs", 10, jobs::handOver),
        new Operation("jobs' graphs", 2, jobs::replayGraph),
        new Operation("rectangles", 2, jobs::copyRectangles),
        new Operation("textures", 2, jobs::fetchFromTexture),
        new Operation("surfaces", 1, jobs::writeToSurface),
        new Operation("sorts", 1, jobs::sortAndScan),
        new Operation("searches", 1, jobs::search),
        new Operation("health checks", 1, this::checkHealth),
        new Operation("blocking copies", 6, this::copyBlocking),
        new Operation("pinned pipelines", 6, this::pipeline),
        new Operation("pool relays", 6, this::relayThroughPool),
        new Operation("graphs", 3, this::replayGraph),
        new Operation("callbacks", 3, this::closeInCallback),
        new Operation("modules", 1, this::loadModule),
        new Operation("wrapped handles", 2, this::wrapHandles),
        new Operation("contested uses", 10, () -> commons.useContested(random)),
        new Operation("contested closes", 2, () -> commons.closeContested(random)),
        new Operation("drops", 2, this::dropObjects),
        new Operation("device waits", 1, this::waitAndTrim));
    if (disrupts) {
      operations.add(new Operation("exhaustions", 1, this::exhaustMemory));
      operations.add(new Operation("limits", 1, this::limitMemory));
      operations.add(new Operation("collections", 2, System::gc));
    }
  }

  /** Drops the operations that wait for the whole device, or that the driver makes wait for it. */
  SoakWorker besideAHeldStream() {
    List<String> waiting =
        List.of(
            "callbacks",
            "modules",
            "wrapped handles",
            "contested closes",
            "device waits",
            "drops",
            "surfaces",
            "searches");
    operations.removeIf(operation -> waiting.contains(operation.name()));
    return this;
  }

  Duration busyFor() {
    return Duration.ofNanos(System.nanoTime() - lastProgress);
  }

  /** Completes every operation once however short the time, and then picks them by weight. */
  Void runUntil(long endNanos) throws Exception {
    List<Operation> urn = new ArrayList<>();
    for (Operation operation : operations) {
      while (!attempt(operation)) {
        Thread.sleep(1);
      }
      urn.addAll(Collections.nCopies(operation.weight(), operation));
    }
    while (System.nanoTime() - endNanos < 0) {
      attempt(urn.get(random.nextInt(urn.size())));
    }
    return null;
  }

  /** Running out of memory is not progress, so memory that never comes back counts as a hang. */
  private boolean attempt(Operation operation) throws Exception {
    try {
      operation.action().run();
    } catch (CudaException e) {
      requireOutOfMemory(e);
      commons.count("ran out of memory");
      return false;
    }
    commons.count(operation.name());
    lastProgress = System.nanoTime();
    return true;
  }

  private static void requireOutOfMemory(CudaException e) throws CudaException {
    if (e.code != CudaError.MemoryAllocation || e.isFatal()) {
      throw e;
    }
  }

  private void copyBlocking() throws CudaException {
    // Even in the logarithm, so that small, staged and helped copies all occur.
    int count = random.nextInt(2, 4 << random.nextInt(19));
    int[] values = random.ints(count).toArray();
    int changed = Math.min(count, 100);
    try (CudaBuffer buffer = new CudaBuffer(device, 4L * count)) {
      buffer.copyFrom(values);
      commons.increment.launch(new CudaGrid(1, 128), buffer, changed);
      for (int i = 0; i < changed; i++) {
        values[i]++;
      }
      assertThat(Arrays.mismatch(intsOf(buffer), values))
          .as("the first wrong of %d", count)
          .isEqualTo(-1);
    }
  }

  private void pipeline() throws Exception {
    int count = random.nextInt(1, 500);
    int first = random.nextInt();
    IntBuffer results;
    CompletableFuture<Void> done;
    try (CudaStream stream = newStream();
        CudaBuffer buffer = device.getMemoryPool().allocate(4L * count, stream);
        CudaHostBuffer in = new CudaHostBuffer(device, 4L * count);
        CudaHostBuffer out = new CudaHostBuffer(device, 4L * count)) {
      in.asIntBuffer().put(sequence(first, count));
      results = out.asIntBuffer();
      buffer.copyFromAsync(in, stream);
      commons.increment.launch(commons.increment.gridFor(count).withStream(stream), buffer, count);
      buffer.copyToAsync(out, stream);
      done = stream.completion();
    }
    done.get();
    assertThat(results).isEqualTo(IntBuffer.wrap(sequence(first + 1, count)));
  }

  /** Each buffer is used on a stream other than its own, and closed while that work is pending. */
  private void relayThroughPool() throws CudaException {
    int count = random.nextInt(1, 256);
    int first = random.nextInt();
    CudaMemoryPool pool = device.getMemoryPool();
    try (CudaStream second = newStream();
        CudaEvent event = new CudaEvent(device);
        CudaBuffer result = pool.allocate(4L * count, null)) {
      try (CudaStream stream = newStream();
          CudaBuffer scratch = pool.allocate(random.nextLong(1024, 4 << 20), stream)) {
        commons.iota.launch(new CudaGrid(1, 256, stream), scratch, first, count);
        event.record(stream);
        second.waitFor(event);
        result.copyFromAsync(scratch.slice(0, 4L * count), second);
      }
      second.synchronize();
      assertThat(intsOf(result)).isEqualTo(sequence(first, count));
    }
  }

  private void replayGraph() throws CudaException {
    int first = random.nextInt();
    int replays = random.nextInt(4);
    boolean newShape = random.nextBoolean();
    try (CudaStream stream = newStream();
        CudaBuffer buffer = new CudaBuffer(device, 4 * 32);
        CudaGraph graph =
            CudaGraph.capture(
                device,
                queue -> commons.iota.launch(new CudaGrid(1, 32, queue), buffer, first, 32))) {
      graph.launch(stream);
      graph.update(
          queue -> {
            commons.increment.launch(new CudaGrid(1, 32, queue), buffer, 32);
            if (newShape) {
              commons.increment.launch(new CudaGrid(1, 32, queue), buffer, 32);
            }
          });
      for (int replay = 0; replay < replays; replay++) {
        graph.launch(stream);
      }
      stream.synchronize();
      assertThat(intsOf(buffer)).isEqualTo(sequence(first + replays * (newShape ? 2 : 1), 32));
    }
  }

  private void closeInCallback() throws Exception {
    int value = random.nextInt();
    boolean isWrapped = random.nextInt(4) == 0;
    CompletableFuture<Integer> seen = new CompletableFuture<>();
    try (CudaStream stream = newStream();
        CudaStream caller = isWrapped ? CudaStream.wrap(device, stream.getHandle()) : stream;
        CudaHostBuffer host = new CudaHostBuffer(device, 4);
        CudaBuffer buffer = new CudaBuffer(device, 4)) {
      buffer.fillIntAsync(value, 1, stream);
      buffer.copyToAsync(host, stream);
      caller.addCallback(
          () -> {
            try (host;
                buffer) {
              seen.complete(host.asIntBuffer().get(0));
            } catch (CudaException e) {
              throw new AssertionError(e);
            }
          });
      assertThat(seen.get()).isEqualTo(value);
    }
  }

  private void loadModule() throws CudaException {
    int value = random.nextInt(1000);
    try (CudaLinker linker = new CudaLinker(device);
        CudaBuffer out = new CudaBuffer(device, 16)) {
      byte[] image = Fixtures.image("basic.ptx");
      if (random.nextBoolean()) {
        image = linker.add(CudaJitInputType.PTX, image, "basic").complete();
      }
      try (CudaModule module = new CudaModule(device, image)) {
        module.getGlobalBuffer("launches").fillInt(value, 1);
        new CudaKernel(module, "useVariables").launch(new CudaGrid(1, 4), out);
      }
      assertThat(intsOf(out)).containsExactly(value + 10, value + 20, value + 30, value + 40);
    }
  }

  private void wrapHandles() throws CudaException {
    int value = random.nextInt();
    try (CudaHostBuffer host = new CudaHostBuffer(device, 4);
        CudaBuffer buffer = new CudaBuffer(device, 4)) {
      try (CudaStream stream = newStream();
          CudaStream wrappedStream = CudaStream.wrap(device, stream.getHandle());
          CudaBuffer wrapped = CudaBuffer.wrap(device, buffer.getAddress(), 4)) {
        wrapped.fillIntAsync(value, 1, wrappedStream);
        wrapped.copyToAsync(host, wrappedStream);
        stream.synchronize();
      }
      assertThat(host.asIntBuffer().get(0)).isEqualTo(value);
    }
  }

  /** Drops objects while their work is queued. The soak checks that each is reported and freed. */
  private void dropObjects() throws CudaException {
    int value = random.nextInt();
    CudaStream stream = dropped(newStream());
    CudaBuffer buffer =
        dropped(
            random.nextBoolean()
                ? new CudaBuffer(device, 4096)
                : device.getMemoryPool().allocate(4096, stream));
    CudaHostBuffer host = dropped(new CudaHostBuffer(device, 4));
    dropped(CudaGraph.capture(device, queue -> buffer.fillIntAsync(value, 1, queue)))
        .launch(stream);
    buffer.copyToAsync(host, stream);
    CudaEvent event = dropped(new CudaEvent(device));
    event.record(stream);
    IntBuffer view = host.asIntBuffer();
    event.synchronize();
    assertThat(view.get(0)).isEqualTo(value);
  }

  private <T extends AutoCloseable> T dropped(T object) {
    commons.count(SoakCommons.DROPPED);
    return object;
  }

  private void waitAndTrim() throws CudaException {
    try (CudaStream stream = newStream();
        CudaBuffer buffer = device.getMemoryPool().allocate(4, stream);
        CudaEvent event = new CudaEvent(device)) {
      buffer.fillIntAsync(1, 1, stream);
      event.record(stream);
      device.synchronize();
      assertThat(event.query()).isEqualTo(CudaError.Success);
      device.getMemoryPool().trimTo(0);
      assertThat(intsOf(buffer)).containsExactly(1);
    }
  }

  private void checkHealth() throws CudaException {
    assertThat(device.inContext(device::getFault)).isEmpty();
    assertThat(device.getStatus().getFault()).isEmpty();
  }

  /** Leaves no room for a moment, so that other threads meet the limit. */
  private void limitMemory() throws CudaException, InterruptedException {
    long limit = device.getMemoryLimit();
    try {
      device.setMemoryLimit(0);
      assertFails(CudaError.MemoryAllocation, () -> new CudaBuffer(device, 1));
      Thread.sleep(15);
    } finally {
      device.setMemoryLimit(limit);
    }
  }

  /** Takes all the device's memory for a moment, so that other threads meet its end too. */
  private void exhaustMemory() throws CudaException, InterruptedException {
    List<CudaBuffer> hoard = new ArrayList<>();
    try {
      for (long bytes = device.getTotalMemory(); bytes >= SMALLEST_HOARD; bytes /= 2) {
        try {
          hoard.add(new CudaBuffer(device, bytes));
        } catch (CudaException e) {
          requireOutOfMemory(e);
        }
      }
      assertFails(
          CudaError.MemoryAllocation,
          () -> device.getMemoryPool().allocate(device.getTotalMemory() + 1, null));
      Thread.sleep(15);
    } finally {
      for (CudaBuffer buffer : hoard) {
        buffer.close();
      }
    }
  }

  private CudaStream newStream() throws CudaException {
    return new CudaStream(
        device, random.nextBoolean() ? CudaStream.FLAG_NON_BLOCKING : CudaStream.FLAG_DEFAULT, 0);
  }

  private static int[] sequence(int first, int count) {
    return IntStream.range(0, count).map(i -> first + i).toArray();
  }
}
