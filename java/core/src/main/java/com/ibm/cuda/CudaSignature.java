package com.ibm.cuda;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A kernel's name and parameters. It is immutable. */
public final class CudaSignature {
  private final String name;
  private final List<String> parameterTypes;

  private CudaSignature(String[] row) {
    this.name = row[0];
    this.parameterTypes = List.of(row).subList(1, row.length);
  }

  /** Reads the native library's rows, each a name followed by types, from row {@code first} on. */
  static List<CudaSignature> ofRows(String[][] rows, int first) {
    return Arrays.stream(rows, first, rows.length).map(CudaSignature::new).toList();
  }

  /** {@return the exact name, which is mangled unless the kernel is {@code extern "C"}} */
  public String getName() {
    return name;
  }

  /**
   * {@return the parameters' types} They are PTX's, such as {@code .u64} or {@code .b8[24]}; a
   * cubin tells only sizes, such as {@code 8 bytes}.
   */
  public List<String> getParameterTypes() {
    return parameterTypes;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof CudaSignature signature
        && name.equals(signature.name)
        && parameterTypes.equals(signature.parameterTypes);
  }

  @Override
  public int hashCode() {
    return 31 * name.hashCode() + parameterTypes.hashCode();
  }

  /** {@return a form such as {@code add(.u64, .u32)}} */
  @Override
  public String toString() {
    return name + "(" + String.join(", ", parameterTypes) + ")";
  }
}
