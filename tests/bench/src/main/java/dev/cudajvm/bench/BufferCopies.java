package dev.cudajvm.bench;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaHostBuffer;
import com.ibm.cuda.CudaStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** Copies of memory outside the heap, which are measured against native code alone. */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH runs the set-up methods.
public class BufferCopies {
  @Param("4096")
  public int bytes;

  private CudaBuffer memory;
  private CudaHostBuffer pinned;
  private ByteBuffer view;
  private CudaStream stream;

  /** Memory that is not pinned. */
  @State(Scope.Thread)
  public static class Unpinned {
    ByteBuffer direct;
    ByteBuffer mapped;

    @Setup
    public void open(BufferCopies copies) throws IOException {
      direct = ByteBuffer.allocateDirect(copies.bytes);
      try (FileChannel file =
          FileChannel.open(
              Files.createTempFile("cudajvm-bench", null),
              StandardOpenOption.READ,
              StandardOpenOption.WRITE,
              StandardOpenOption.DELETE_ON_CLOSE)) {
        mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, copies.bytes).put(direct);
      }
    }
  }

  @Setup
  public void open() throws CudaException {
    CudaDevice device = new CudaDevice(0);
    memory = new CudaBuffer(device, bytes);
    pinned = new CudaHostBuffer(device, bytes);
    view = pinned.asByteBuffer();
    stream = new CudaStream(device, CudaStream.FLAG_NON_BLOCKING, 0);
  }

  @TearDown
  public void close() throws CudaException {
    stream.close();
    pinned.close();
    memory.close();
  }

  @Benchmark
  public void pinnedUpload() throws CudaException {
    memory.copyFrom(view.clear());
  }

  @Benchmark
  public void pinnedDownload() throws CudaException {
    memory.copyTo(view.clear());
  }

  @Benchmark
  public void asyncUpload() throws CudaException {
    memory.copyFromAsync(pinned, stream);
    stream.synchronize();
  }

  @Benchmark
  public void asyncDownload() throws CudaException {
    memory.copyToAsync(pinned, stream);
    stream.synchronize();
  }

  @Benchmark
  public void directUpload(Unpinned unpinned) throws CudaException {
    memory.copyFrom(unpinned.direct.clear());
  }

  @Benchmark
  public void directDownload(Unpinned unpinned) throws CudaException {
    memory.copyTo(unpinned.direct.clear());
  }

  @Benchmark
  public void mappedUpload(Unpinned unpinned) throws CudaException {
    memory.copyFrom(unpinned.mapped.clear());
  }
}
