//! Live device status through NVML.
