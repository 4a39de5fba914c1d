package com.ibm.cuda;

/** A surface reference of a module. It is opaque, and only shows that the name exists. */
public final class CudaSurface {
  CudaSurface() {}
}
