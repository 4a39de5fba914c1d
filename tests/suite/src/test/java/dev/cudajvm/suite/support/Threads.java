package dev.cudajvm.suite.support;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** Runs test code on other threads and brings their failures back. */
public final class Threads {
  private Threads() {}

  /** One thread's share of some work. */
  @FunctionalInterface
  public interface Share {
    /** Does the share of the thread with this number. */
    void run(int thread) throws Exception;
  }

  /** Starts work on a new daemon thread. */
  public static <T> Future<T> start(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    Thread thread = new Thread(task, "suite-worker");
    thread.setDaemon(true);
    thread.start();
    return task;
  }

  /** Runs work on several threads that set off at the same moment, and waits for all of them. */
  public static void together(int threads, Share share) throws InterruptedException {
    CyclicBarrier ready = new CyclicBarrier(threads);
    List<Future<?>> running = new ArrayList<>();
    for (int i = 0; i < threads; i++) {
      int thread = i;
      running.add(
          start(
              () -> {
                ready.await();
                share.run(thread);
                return null;
              }));
    }
    Throwable firstFailure = null;
    for (Future<?> future : running) {
      try {
        future.get();
      } catch (ExecutionException e) {
        firstFailure = firstFailure == null ? e.getCause() : firstFailure;
      }
    }
    if (firstFailure != null) {
      throw new AssertionError("A thread failed: " + firstFailure, firstFailure);
    }
  }
}
