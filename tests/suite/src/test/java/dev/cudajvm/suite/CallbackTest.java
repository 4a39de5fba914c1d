package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.afterCollection;
import static dev.cudajvm.suite.support.Checks.assertClosed;
import static dev.cudajvm.suite.support.Checks.bytesOf;
import static dev.cudajvm.suite.support.Checks.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaError;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaStream;
import dev.cudajvm.suite.support.ChildJvm;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.Gate;
import dev.cudajvm.suite.support.LogCapture;
import java.io.File;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Java code that a stream calls. */
class CallbackTest extends DeviceTest {
  @Test
  void callbacksRunOnceEachInOrder() throws CudaException {
    List<Integer> ran = new CopyOnWriteArrayList<>();
    CudaStream stream = stream();
    for (int i = 0; i < 100; i++) {
      int number = i;
      if (i % 3 == 0) {
        DEVICE.addCallback(() -> ran.add(number));
      } else {
        stream.addCallback(() -> ran.add(number));
      }
    }
    DEVICE.synchronize();
    assertThat(ran).isEqualTo(IntStream.range(0, 100).boxed().toList());
  }

  @Test
  void aCallbackRunsOnADaemonThreadOfTheDrivers() throws Exception {
    CompletableFuture<Thread> ranOn = new CompletableFuture<>();
    DEVICE.addCallback(() -> ranOn.complete(Thread.currentThread()));
    assertThat(ranOn.get()).isNotSameAs(Thread.currentThread()).matches(Thread::isDaemon);
    assertThat(ranOn.get().getName()).isEqualTo("cuda4j-callback");
  }

  @Test
  void aCallbackIsHeldUntilItHasRunAndNoLonger() throws Exception {
    AtomicInteger runs = new AtomicInteger();
    CudaStream stream = stream();
    Gate gate = hold(stream);
    WeakReference<Runnable> callback = addCounting(stream, runs);
    System.gc();
    assertThat(runs).hasValue(0);
    gate.open();
    stream.synchronize();
    assertThat(runs).hasValue(1);
    afterCollection("the callback is let go", () -> callback.get() == null);
  }

  private static WeakReference<Runnable> addCounting(CudaStream stream, AtomicInteger runs)
      throws CudaException {
    Runnable callback = runs::incrementAndGet;
    stream.addCallback(callback);
    return new WeakReference<>(callback);
  }

  @Test
  void whatACallbackThrowsIsLoggedAndTheStreamGoesOn() throws CudaException {
    LogCapture log = own(new LogCapture());
    AtomicBoolean ranOn = new AtomicBoolean();
    CudaStream stream = stream();
    stream.addCallback(
        () -> {
          throw new StackOverflowError("thrown on purpose");
        });
    stream.addCallback(() -> ranOn.set(true));
    stream.synchronize();
    assertThat(ranOn).isTrue();
    assertThat(log.containing("StackOverflowError: thrown on purpose")).hasSize(1);
  }

  @Test
  void cudaCallsInACallbackAreNotPermitted() throws Exception {
    CudaKernel nothing = kernel("basic.ptx", "nothing");
    CudaBuffer buffer = buffer(12 << 20);
    CudaStream stream = stream();
    List<ThrowingCallable> calls =
        List.of(
            stream::synchronize,
            DEVICE::synchronize,
            () -> new CudaBuffer(DEVICE, 4),
            () -> new CudaStream(DEVICE),
            () -> buffer.copyTo(new byte[4]),
            () -> bytesOf(buffer),
            () -> nothing.launch(ONE_THREAD),
            () -> stream.addCallback(() -> {}));
    for (ThrowingCallable call : calls) {
      CompletableFuture<Throwable> thrown = new CompletableFuture<>();
      stream.addCallback(() -> thrown.complete(catchThrowable(call)));
      assertThat(thrown.get())
          .as("call %d", calls.indexOf(call))
          .isInstanceOfSatisfying(
              CudaException.class, e -> assertThat(e.code).isEqualTo(CudaError.NotPermitted));
    }
  }

  @Test
  void aCallbackMayCloseThingsEvenItsOwnStream() throws Exception {
    CudaStream stream = stream();
    CudaBuffer buffer = buffer(64);
    List<AutoCloseable> resources = List.of(buffer, event(), module("tiny.ptx"), stream);
    long count = DEVICE.getAllocationCount();
    CompletableFuture<Throwable> thrown = new CompletableFuture<>();
    stream.addCallback(
        () ->
            thrown.complete(
                catchThrowable(
                    () -> {
                      for (AutoCloseable resource : resources) {
                        resource.close();
                      }
                    })));
    assertThat(thrown.get()).isNull();
    assertClosed(stream::query);
    eventually("the buffer is freed", () -> DEVICE.getAllocationCount() == count - 1);
  }

  @Test
  void nullIsRefusedBeforeAClosedStreamIs() throws CudaException {
    CudaStream stream = stream();
    stream.close();
    assertThatNullPointerException().isThrownBy(() -> stream.addCallback(null));
    assertThatNullPointerException().isThrownBy(() -> DEVICE.addCallback(null));
  }

  @Test
  void callbacksWorkUnderAnotherClassLoaderAndNeverKeepTheJvmAlive() throws Exception {
    new ChildJvm().run(getClass(), "callBackUnderAChildLoader", "leaveACallbackRunning");
  }

  static void callBackUnderAChildLoader() throws Exception {
    List<URL> path = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      path.add(Path.of(entry).toUri().toURL());
    }
    ClassLoader loader =
        new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    Class<?> type = loader.loadClass(CudaDevice.class.getName());
    assertThat(type).isNotEqualTo(CudaDevice.class);

    CountDownLatch ran = new CountDownLatch(1);
    Object device = type.getConstructor(int.class).newInstance(0);
    type.getMethod("addCallback", Runnable.class).invoke(device, (Runnable) ran::countDown);
    ran.await();
  }

  static void leaveACallbackRunning() throws Exception {
    CountDownLatch started = new CountDownLatch(1);
    DEVICE.addCallback(
        () -> {
          started.countDown();
          new CompletableFuture<Void>().join();
        });
    started.await();
  }
}
