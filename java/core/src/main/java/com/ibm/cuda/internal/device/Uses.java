package com.ibm.cuda.internal.device;

import com.ibm.cuda.CudaException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The streams that a resource has had work on, each with the position of the last such work. */
public final class Uses {
  private static final int FEWEST_TO_PRUNE = 16;

  /** One stream's use. */
  public static final class Use {
    private final Stream stream;
    private final AtomicLong position = new AtomicLong();
    private volatile @Nullable Mark followed;

    /** The emulator's number for the work at that position, if its checks are on. */
    private volatile long task;

    /** For the resource to note what it has made the stream wait for. */
    public volatile long orderedAfter = -1;

    private Use(Stream stream) {
      this.stream = stream;
    }

    void extendTo(long later) {
      position.accumulateAndGet(later, Math::max);
      EmulatorChecks checks = stream.context.checks;
      if (checks.areOn) {
        synchronized (this) {
          task = Math.max(task, checks.lastTask());
        }
      }
    }

    void follow(Mark mark) throws CudaException {
      if (mark != followed) {
        stream.follow(mark);
        followed = mark;
      }
    }

    private boolean isKnownDone() {
      return stream.progress.isKnownToHaveReached(position.get());
    }
  }

  /** Most resources meet one stream only. */
  private volatile @Nullable Use first;

  private volatile @Nullable Map<Stream, Use> others;
  private int pruneAt = FEWEST_TO_PRUNE;

  /** The last tasks of the uses that were pruned, if the emulator's checks are on. */
  private @Nullable List<Long> prunedTasks;

  Uses() {}

  Use on(Stream stream) {
    Use use = first;
    if (use != null && use.stream == stream) {
      return use;
    }
    Map<Stream, Use> map = others;
    use = map == null ? null : map.get(stream);
    return use != null ? use : add(stream);
  }

  private synchronized Use add(Stream stream) {
    Use use = first;
    if (use == null) {
      use = new Use(stream);
      first = use;
    }
    if (use.stream == stream) {
      return use;
    }
    Map<Stream, Use> map = others == null ? new ConcurrentHashMap<>() : others;
    others = map;
    if (map.size() >= pruneAt) {
      // Pruning only when the map has doubled keeps n streams from costing n squared.
      prune(map);
      pruneAt = Math.max(FEWEST_TO_PRUNE, 2 * map.size());
    }
    return map.computeIfAbsent(stream, Use::new);
  }

  private void prune(Map<Stream, Use> map) {
    for (Use old : List.copyOf(map.values())) {
      if (old.stream.isClosed() && !old.stream.isBorrowed() && old.isKnownDone()) {
        map.remove(old.stream);
        if (old.stream.context.checks.areOn) {
          prunedTasks = prunedTasks == null ? new ArrayList<>() : prunedTasks;
          prunedTasks.add(old.task);
        }
      }
    }
  }

  /** Adds a mark for each stream whose work with the resource is not done. */
  public void markAll(List<Mark> work) {
    for (Use use : all()) {
      mark(use, work);
    }
  }

  private static void mark(Use use, List<Mark> work) {
    if (!use.isKnownDone()) {
      Resource.addUnlessReached(work, use.stream.progress.mark(use.position.get()));
    }
  }

  /** Tells the emulator's checks that the program has waited for all work with the resource. */
  void noteAwaited(EmulatorChecks checks) {
    if (checks.areOn) {
      synchronized (this) {
        all().forEach(use -> checks.noteAwaited(use.task));
        if (prunedTasks != null) {
          prunedTasks.forEach(checks::noteAwaited);
        }
      }
    }
  }

  /** Marks the work that is not done, on every stream but one. */
  public List<Mark> markAllBut(Stream stream) {
    List<Mark> work = new ArrayList<>();
    for (Use use : all()) {
      if (use.stream != stream) {
        mark(use, work);
      }
    }
    return work;
  }

  /** Lets the driver see the stream-ordered frees of those streams that are idle. */
  public void showFrees() {
    for (Use use : all()) {
      try {
        use.stream.progress.showFrees();
      } catch (CudaException leftToTheNextTrim) {
        // Only that stream's memory stays in the pool.
      }
    }
  }

  /** Whether earlier polls have found all work with the resource done. This makes no call. */
  public boolean areDone() {
    for (Use use : all()) {
      if (!use.isKnownDone()) {
        return false;
      }
    }
    return true;
  }

  private List<Use> all() {
    Use use = first;
    Map<Stream, Use> map = others;
    if (use == null || map == null) {
      return use == null ? List.of() : List.of(use);
    }
    List<Use> all = new ArrayList<>(map.values());
    all.add(use);
    return all;
  }
}
