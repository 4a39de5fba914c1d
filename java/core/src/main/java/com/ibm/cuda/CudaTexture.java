package com.ibm.cuda;

/** A texture reference of a module. It is opaque, and only shows that the name exists. */
public final class CudaTexture {
  CudaTexture() {}
}
