//! Compiling CUDA C++ with NVRTC.
