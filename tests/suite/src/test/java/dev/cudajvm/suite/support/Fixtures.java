package dev.cudajvm.suite.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The files of tests/kernels and tests/facts, read from the class path. */
public final class Fixtures {
  private Fixtures() {}

  /** Returns a file of tests/kernels, such as {@code basic.ptx}. */
  public static byte[] image(String file) {
    return read("/kernels/" + file);
  }

  /** Returns a file of tests/kernels as text. */
  public static String text(String file) {
    return new String(image(file), UTF_8);
  }

  /** Returns the rows of a table in tests/facts, each as a map from heading to cell. */
  public static List<Map<String, String>> table(String file) {
    List<String> lines = new String(read("/facts/" + file), UTF_8).lines().toList();
    String[] headings = lines.get(0).split("\t");
    return lines.stream().skip(1).map(line -> row(headings, line.split("\t"))).toList();
  }

  private static Map<String, String> row(String[] headings, String[] cells) {
    Map<String, String> row = new HashMap<>();
    for (int i = 0; i < headings.length; i++) {
      row.put(headings[i], i < cells.length ? cells[i] : "");
    }
    return row;
  }

  private static byte[] read(String resource) {
    try (InputStream in = Fixtures.class.getResourceAsStream(resource)) {
      return Objects.requireNonNull(in, resource + " is not on the class path").readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
