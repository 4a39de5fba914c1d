/** Micrometer metrics for GPUs: see {@link dev.cudajvm.micrometer.CudaMetrics}. */
@NullMarked
package dev.cudajvm.micrometer;

import org.jspecify.annotations.NullMarked;
