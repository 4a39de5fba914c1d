package com.ibm.cuda;

/**
 * The class of a GPU, such as 9.0 for an H100.
 *
 * <p>Unlike {@link CudaJitTarget} it is open-ended, so it also stands for GPUs newer than this
 * library. Capabilities order numerically: 10.0 comes after 9.0.
 *
 * @param major the number before the dot
 * @param minor the number after the dot
 */
public record ComputeCapability(int major, int minor) implements Comparable<ComputeCapability> {

  /**
   * Makes the capability {@code major.minor}.
   *
   * @param major the number before the dot
   * @param minor the number after the dot
   * @throws IllegalArgumentException if either is negative
   */
  public ComputeCapability {
    if (major < 0 || minor < 0) {
      throw new IllegalArgumentException(
          "A compute capability cannot be negative: major " + major + ", minor " + minor);
    }
  }

  /**
   * Reads any spelling that {@link CudaJitTarget#parse} takes, for known and future classes alike.
   * A final {@code a} or {@code f} is dropped, since it describes code and not a GPU.
   *
   * @param text a name such as {@code sm_90} or {@code 12.1}
   * @return the capability
   * @throws IllegalArgumentException if the text has another form
   * @throws IllegalStateException if the jar's native library cannot be loaded
   */
  public static ComputeCapability parse(String text) {
    int[] parts = CudaJitTarget.parseParts(text);
    return new ComputeCapability(parts[0], parts[1]);
  }

  @Override
  public int compareTo(ComputeCapability other) {
    return major != other.major
        ? Integer.compare(major, other.major)
        : Integer.compare(minor, other.minor);
  }

  /**
   * {@return the name that {@code nvcc -arch} takes, such as {@code sm_90}} No such name has a
   * minor number above 9, so that prints as in {@code 9.10}.
   */
  @Override
  public String toString() {
    return minor > 9 ? major + "." + minor : "sm_" + major + minor;
  }
}
