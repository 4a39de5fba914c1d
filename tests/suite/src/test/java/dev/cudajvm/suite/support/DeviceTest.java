package dev.cudajvm.suite.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.ibm.cuda.Cuda;
import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaEvent;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaModule;
import com.ibm.cuda.CudaStream;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;

/**
 * The base of tests that use device 0, whether that is a GPU or the emulator. It fails when there
 * is no device, closes what a test {@linkplain #own owns}, and fails a test that leaves a buffer
 * open.
 */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
public abstract class DeviceTest {
  protected static final CudaDevice DEVICE = new CudaDevice(0);
  protected static final CudaGrid ONE_THREAD = new CudaGrid(1, 1);

  private static final Map<String, CudaModule> SHARED_MODULES = new HashMap<>();

  private final Deque<AutoCloseable> owned = new ConcurrentLinkedDeque<>();
  private long buffersBefore;

  protected DeviceTest() {}

  @BeforeEach
  final void requireDevice() throws CudaException {
    assertThat(Cuda.getUnavailableReason()).as("why there is no device").isEmpty();
    buffersBefore = DEVICE.getAllocationCount();
  }

  @AfterEach
  final void closeWhatWasOwned() throws Exception {
    List<Executable> steps = new ArrayList<>();
    // Gates go first, since closing anything else may wait for them.
    owned.stream().filter(Gate.class::isInstance).forEach(gate -> steps.add(gate::close));
    owned.forEach(resource -> steps.add(resource::close));
    Assertions.assertAll(steps);
    DEVICE.synchronize();
    Checks.eventually(
        "the test's buffers are freed", () -> DEVICE.getAllocationCount() <= buffersBefore);
  }

  /** Has something closed when the test ends, newest first. Closing it earlier does no harm. */
  protected final <T extends AutoCloseable> T own(T resource) {
    owned.push(resource);
    return resource;
  }

  /** Allocates a buffer of zeros. */
  protected final CudaBuffer buffer(long bytes) throws CudaException {
    CudaBuffer buffer = own(new CudaBuffer(DEVICE, bytes));
    buffer.fillByte((byte) 0, bytes);
    // A fill is asynchronous, and a non-blocking stream would not wait for it.
    DEVICE.synchronize();
    return buffer;
  }

  /** Allocates a buffer that holds some ints. */
  protected final CudaBuffer bufferOf(int... values) throws CudaException {
    CudaBuffer buffer = own(new CudaBuffer(DEVICE, (long) values.length * Integer.BYTES));
    buffer.copyFrom(values);
    DEVICE.synchronize();
    return buffer;
  }

  /** Creates a blocking stream. */
  protected final CudaStream stream() throws CudaException {
    return own(new CudaStream(DEVICE));
  }

  /** Creates a stream that is not ordered against the default stream. */
  protected final CudaStream nonBlockingStream() throws CudaException {
    return own(new CudaStream(DEVICE, CudaStream.FLAG_NON_BLOCKING, 0));
  }

  protected final CudaEvent event() throws CudaException {
    return own(new CudaEvent(DEVICE));
  }

  /** Holds a stream until the gate is opened or the test ends. */
  protected final Gate hold(CudaStream stream) throws CudaException {
    return own(Gate.on(stream));
  }

  /** Loads a file of tests/kernels, such as {@code basic.ptx}, as this test's own module. */
  protected final CudaModule module(String file) throws CudaException {
    return own(new CudaModule(DEVICE, Fixtures.image(file)));
  }

  /**
   * Returns a kernel from a module that is loaded once for all tests. To change a kernel's settings
   * or its module's variables, take it from {@link #module} instead.
   */
  protected static synchronized CudaKernel kernel(String file, String name) throws CudaException {
    if (!SHARED_MODULES.containsKey(file)) {
      SHARED_MODULES.put(file, new CudaModule(DEVICE, Fixtures.image(file)));
    }
    return new CudaKernel(SHARED_MODULES.get(file), name);
  }

  /** Returns a grid with a thread for each element, on a stream or, for null, the default one. */
  protected static CudaGrid gridOver(int elements, CudaStream stream) {
    return new CudaGrid((elements + 255) / 256, 256, stream);
  }
}
