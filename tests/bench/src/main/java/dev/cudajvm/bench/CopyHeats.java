package dev.cudajvm.bench;

import static dev.cudajvm.bench.Contender.BOUND;
import static dev.cudajvm.bench.Contender.NATIVE;
import static dev.cudajvm.bench.Contender.OWN;
import static dev.cudajvm.bench.Contender.PINNED;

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
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The rows that time a copy. Their names are a kind of memory and {@code Up} or {@code Down}. */
final class CopyHeats {
  /** Long enough for cudajvm's helper threads to fall asleep. */
  private static final long PAUSE_MILLIS = 2;

  private static final CudaDevice DEVICE = new CudaDevice(0);

  private final Heat heat = new Heat(1);
  private final boolean isUpload;
  private final int bytes;

  private CopyHeats(boolean isUpload, int bytes) {
    this.isUpload = isUpload;
    this.bytes = bytes;
  }

  static Heat open(String name, int bytes) throws Exception {
    CopyHeats copies = new CopyHeats(name.endsWith("Up"), bytes);
    switch (name.replaceFirst("(Up|Down)$", "")) {
      case "array" -> copies.arrays(() -> {});
      case "paused" -> copies.arrays(() -> Thread.sleep(PAUSE_MILLIS));
      case "pinned" -> copies.pinned();
      case "async" -> copies.async();
      case "direct" -> copies.unpinned(ByteBuffer.allocateDirect(bytes));
      case "mapped" -> copies.unpinned(mappedFile(bytes));
      default -> copies.job();
    }
    return copies.heat;
  }

  private void arrays(Heat.Step settle) throws Exception {
    float[] values = new float[bytes / Float.BYTES];
    Arrays.fill(values, 1f);
    List<Contender> contenders = new ArrayList<>(Contender.BINDINGS);
    if (bytes < Rows.MIB) {
      contenders.add(BOUND);
    }
    addBare(PINNED, buffer(), hostBuffer().asByteBuffer(), settle);
    for (Contender contender : contenders) {
      Binding.Memory memory = allocate(contender);
      memory.upload(values);
      heat.add(
          contender,
          isUpload ? sink -> memory.upload(values) : sink -> memory.download(values),
          settle);
    }
  }

  /** Also checks that every binding gets the right answer. */
  private void job() throws Exception {
    float[] values = new float[bytes / Float.BYTES];
    for (Contender contender : Contender.BINDINGS) {
      Binding.Memory memory = allocate(contender);
      Arrays.fill(values, 1f);
      memory.job(values);
      for (float value : values) {
        if (value != 2f && contender != NATIVE) {
          throw new IllegalStateException(contender + " got " + value + ", not 2");
        }
      }
      heat.add(contender, () -> memory.job(values));
    }
  }

  private void pinned() throws CudaException {
    CudaBuffer buffer = buffer();
    ByteBuffer view = hostBuffer().asByteBuffer();
    addBare(NATIVE, buffer, view, () -> {});
    addOwn(buffer, view);
  }

  private void unpinned(ByteBuffer host) throws CudaException {
    CudaBuffer buffer = buffer();
    addBare(PINNED, buffer, hostBuffer().asByteBuffer(), () -> {});
    addOwn(buffer, host);
  }

  private void async() throws CudaException {
    CudaBuffer buffer = buffer();
    CudaHostBuffer pinned = hostBuffer();
    CudaStream stream = new CudaStream(DEVICE, CudaStream.FLAG_NON_BLOCKING, 0);
    heat.onClose(stream::close);
    long handle = stream.getHandle();
    long host = Baseline.addressOf(pinned.asByteBuffer());
    long address = buffer.getAddress();
    heat.add(NATIVE, () -> Baseline.copyOn(handle, isUpload, host, address, bytes));
    heat.add(
        OWN,
        () -> {
          if (isUpload) {
            buffer.copyFromAsync(pinned, stream);
          } else {
            buffer.copyToAsync(pinned, stream);
          }
          stream.synchronize();
        });
  }

  private void addBare(Contender contender, CudaBuffer buffer, ByteBuffer view, Heat.Step settle) {
    long host = Baseline.addressOf(view);
    long address = buffer.getAddress();
    heat.add(contender, sink -> Baseline.copy(isUpload, host, address, bytes), settle);
  }

  private void addOwn(CudaBuffer buffer, ByteBuffer host) {
    heat.add(
        OWN, isUpload ? () -> buffer.copyFrom(host.clear()) : () -> buffer.copyTo(host.clear()));
  }

  private Binding.Memory allocate(Contender contender) throws Exception {
    Binding.Memory memory = contender.enter().allocate(bytes);
    heat.onClose(memory::free);
    return memory;
  }

  private CudaBuffer buffer() throws CudaException {
    CudaBuffer buffer = new CudaBuffer(DEVICE, bytes);
    heat.onClose(buffer::close);
    return buffer;
  }

  private CudaHostBuffer hostBuffer() throws CudaException {
    CudaHostBuffer buffer = new CudaHostBuffer(DEVICE, bytes);
    heat.onClose(buffer::close);
    return buffer;
  }

  private static ByteBuffer mappedFile(int bytes) throws IOException {
    try (FileChannel file =
        FileChannel.open(
            Files.createTempFile("cudajvm-bench", null),
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE)) {
      return file.map(FileChannel.MapMode.READ_WRITE, 0, bytes).put(new byte[bytes]);
    }
  }
}
