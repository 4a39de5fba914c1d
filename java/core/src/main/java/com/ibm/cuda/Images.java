package com.ibm.cuda;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads the bytes of an image, up to the limit that the native library also sets. */
final class Images {
  private static final int MAX_BYTES = 1 << 30;

  private Images() {}

  static byte[] checked(byte[] image) throws CudaException {
    checkSize(image.length);
    return image;
  }

  /** Closes the stream, also when reading fails. */
  static byte[] read(InputStream stream) throws CudaException, IOException {
    try (stream) {
      return checked(stream.readNBytes(MAX_BYTES + 1));
    }
  }

  static byte[] read(Path file) throws CudaException, IOException {
    checkSize(Files.size(file));
    return read(Files.newInputStream(file));
  }

  private static void checkSize(long bytes) throws CudaException {
    if (bytes > MAX_BYTES) {
      throw new CudaException(
          Results.INVALID_IMAGE,
          "The image can't be loaded (CUDA_ERROR_INVALID_IMAGE): it is larger than the limit of 1"
              + " GiB.");
    }
  }
}
