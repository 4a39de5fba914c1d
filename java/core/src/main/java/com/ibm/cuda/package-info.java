/**
 * Queries NVIDIA GPUs, and loads and runs code on them. Start at {@link com.ibm.cuda.Cuda}.
 *
 * <p>These rules hold for the whole package:
 *
 * <ul>
 *   <li>Any thread may use any object. There is no current device or context to set.
 *   <li>The <em>default stream</em> is CUDA's legacy one: its work is ordered against that of every
 *       blocking stream of the device.
 *   <li>Whoever makes an {@link java.lang.AutoCloseable} object closes it, in any order. Closing
 *       again does nothing, and any other use afterwards throws {@link
 *       java.lang.IllegalStateException}. An object that is dropped without being closed is
 *       reported to the {@link java.lang.System.Logger} named {@code com.ibm.cuda}, and freed.
 *   <li>A failure in the driver or on the GPU is a {@link com.ibm.cuda.CudaException}. A mistake in
 *       the arguments is one of Java's standard exceptions.
 * </ul>
 */
@NullMarked
package com.ibm.cuda;

import org.jspecify.annotations.NullMarked;
