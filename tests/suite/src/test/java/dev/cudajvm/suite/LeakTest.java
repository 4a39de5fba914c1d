package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.afterCollection;
import static dev.cudajvm.suite.support.Checks.eventually;
import static dev.cudajvm.suite.support.Checks.intsOf;
import static org.assertj.core.api.Assertions.assertThat;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaEvent;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaKernel.Parameters;
import com.ibm.cuda.CudaLinker;
import com.ibm.cuda.CudaModule;
import com.ibm.cuda.CudaStream;
import dev.cudajvm.suite.support.ChildJvm;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.Fixtures;
import dev.cudajvm.suite.support.LogCapture;
import java.lang.ref.Reference;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What becomes of objects that are dropped without being closed. */
class LeakTest extends DeviceTest {
  @Test
  void aDroppedBufferIsFreedAndReportedWithAHintAtTracing() throws Exception {
    LogCapture log = own(new LogCapture());
    long count = DEVICE.getAllocationCount();
    leakBuffer(777);
    afterCollection("the buffer is freed", () -> DEVICE.getAllocationCount() == count);
    eventually("the leak is reported", () -> !log.containing("777").isEmpty());
    assertThat(log.containing("777"))
        .singleElement()
        .asString()
        .startsWith("WARNING")
        .contains("CudaBuffer", "cudajvm.leaks.trace")
        .doesNotContain("leakBuffer");
  }

  private static void leakBuffer(int size) throws CudaException {
    new CudaBuffer(DEVICE, size).fillByte((byte) 1, size);
  }

  @Test
  void everyOtherKindIsReportedUnlessItWasClosed() throws Exception {
    LogCapture log = own(new LogCapture());
    List<String> kinds = List.of("CudaStream", "CudaEvent", "CudaModule", "CudaLinker");
    for (AutoCloseable resource : oneOfEachKind()) {
      resource.close();
    }
    oneOfEachKind();
    afterCollection(
        "each leak is reported", () -> kinds.stream().noneMatch(k -> log.containing(k).isEmpty()));
    assertThat(kinds).allSatisfy(kind -> assertThat(log.containing(kind)).hasSize(1));
  }

  private static List<AutoCloseable> oneOfEachKind() throws CudaException {
    return List.of(
        new CudaStream(DEVICE),
        new CudaEvent(DEVICE),
        new CudaModule(DEVICE, Fixtures.image("tiny.ptx")),
        new CudaLinker(DEVICE));
  }

  @Test
  void childrenKeepTheirDroppedParentsAlive() throws Exception {
    LogCapture log = own(new LogCapture());
    long count = DEVICE.getAllocationCount();
    useChildrenOfDroppedParents(log);
    afterCollection(
        "the parents follow their children",
        () -> DEVICE.getAllocationCount() == count && log.containing("WARNING").size() == 5);
  }

  private static void useChildrenOfDroppedParents(LogCapture log) throws Exception {
    CudaKernel kernel =
        new CudaKernel(new CudaModule(DEVICE, Fixtures.image("basic.ptx")), "saxpy");
    CudaGrid grid = new CudaGrid(1, 1, new CudaStream(DEVICE));
    CudaBuffer slice = new CudaBuffer(DEVICE, 8).atOffset(4);
    Parameters parameters = new Parameters(1, 0f, new CudaBuffer(DEVICE, 4), slice);
    leakBuffer(555);
    afterCollection("the cleaner has had its turn", () -> !log.containing("555").isEmpty());

    slice.fillFloat(2, 1);
    kernel.launch(grid, parameters.set(0, 0));
    assertThat(intsOf(slice)).containsExactly(Float.floatToIntBits(2));
    try {
      assertThat(log.containing("WARNING")).hasSize(1);
    } finally {
      Reference.reachabilityFence(List.of(kernel, grid, parameters));
    }
  }

  @Test
  void aPropertyAddsWhereTheLeakWasAllocated() throws Exception {
    new ChildJvm()
        .property("cudajvm.leaks.trace", true)
        .run(getClass(), "theReportHasAStackTrace", "memoryWhoseAddressIsKnownIsOnlyReported");
  }

  static void theReportHasAStackTrace() throws Exception {
    try (LogCapture log = new LogCapture()) {
      leakBuffer(777);
      afterCollection("the leak is traced", () -> !log.containing("leakBuffer").isEmpty());
    }
  }

  /** Another library may still be using it. This leaks for good, and so belongs in the child. */
  static void memoryWhoseAddressIsKnownIsOnlyReported() throws Exception {
    try (LogCapture log = new LogCapture()) {
      long address = new CudaBuffer(DEVICE, 3332).atOffset(4).getAddress();
      afterCollection("the leak is reported", () -> !log.containing("3332").isEmpty());
      eventually("only the earlier leak is freed", () -> DEVICE.getAllocatedBytes() == 3332);
      CudaBuffer foreign = CudaBuffer.wrap(DEVICE, address, 4);
      foreign.fillInt(9, 1);
      assertThat(intsOf(foreign)).containsExactly(9);
    }
  }
}
