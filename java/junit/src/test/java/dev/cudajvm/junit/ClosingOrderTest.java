package dev.cudajvm.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.ibm.cuda.CudaArray;
import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.CudaJob;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaModule;
import com.ibm.cuda.CudaStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * A {@code close} that waits orders its work for the checks, even if the work ended long before.
 */
@CudaTest
@Tag("emulator")
class ClosingOrderTest {
  private CudaDevice device;
  private CudaModule module;
  private CudaStream stream;
  private CudaArray.OfInt shared;

  @BeforeEach
  void open(CudaDevice testsDevice) throws Exception {
    device = testsDevice;
    module = Specimens.load(device, "basic");
    stream = new CudaStream(device, CudaStream.FLAG_NON_BLOCKING, 0);
    shared = CudaArray.OfInt.allocate(device, 1);
  }

  @AfterEach
  void close() throws CudaException {
    shared.close();
    stream.close();
    module.close();
  }

  @Test
  void aBufferOrdersTheWorkUpToItsLastUse(CudaJob job) throws Exception {
    try (var buffer = new CudaBuffer(device, 4)) {
      write(shared);
      write(buffer);
      letAPollSeeTheEnd();
    }
    assertNoRace(job);
  }

  @Test
  void soItDoesOnAStreamThatWasClosedFirst(CudaJob job) throws Exception {
    try (var buffer = new CudaBuffer(device, 4)) {
      write(shared);
      write(buffer);
      stream.close();
      letAPollSeeTheEnd();
    }
    assertNoRace(job);
  }

  @Test
  void soItDoesOnOneOfManyClosedStreams(CudaJob job) throws Exception {
    try (var buffer = new CudaBuffer(device, 4 * 40)) {
      for (int i = 0; i < 40; i++) {
        if (i == 1) {
          write(shared);
        }
        write(buffer.atOffset(4L * i));
        stream.close();
        stream = new CudaStream(device, CudaStream.FLAG_NON_BLOCKING, 0);
        if (i == 1) {
          letAPollSeeTheEnd();
        }
      }
    }
    assertNoRace(job);
  }

  @Test
  void aBufferDoesNotOrderLaterWork(CudaJob job) throws Exception {
    try (var buffer = new CudaBuffer(device, 4)) {
      write(buffer);
      write(shared);
    }
    job.fill(shared, 2);
    assertThatThrownBy(device::synchronize).hasMessageContaining("A race between streams");
  }

  @Test
  void aBufferWhoseAddressWasGivenOutOrdersAllWork(CudaJob job) throws Exception {
    try (var buffer = new CudaBuffer(device, 4)) {
      write(buffer.getAddress());
      write(shared);
    }
    assertNoRace(job);
  }

  @Test
  void aModuleOrdersItsLaunches(CudaJob job) throws Exception {
    write(shared);
    letAPollSeeTheEnd();
    module.close();
    assertNoRace(job);
  }

  private void write(Object target) throws CudaException {
    new CudaKernel(module, "iota").launch(new CudaGrid(1, 1, stream), target, 1, 1);
  }

  /** Asking for a fault polls every stream. The tests hold as well if the work takes longer. */
  private void letAPollSeeTheEnd() throws Exception {
    Thread.sleep(100);
    assertThat(device.getFault()).isEmpty();
  }

  private void assertNoRace(CudaJob job) throws CudaException {
    job.fill(shared, 2);
    assertThat(job.download(shared)).containsExactly(2);
  }
}
