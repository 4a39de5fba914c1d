//! The CUDA driver, NVRTC, NVML and cuBLAS, loaded at run time, behind types that own what they create.
//!
//! All work happens in a device's primary context. Each call binds it and leaves the calling
//! thread's own context as it was found, so any thread may use any object.
//!
//! A type here frees its driver object when it is dropped. Keeping it alive while queued work
//! still refers to it is the caller's job: getting that wrong faults the GPU, not the host.

mod api;
mod callback;
mod compiler_thread;
mod confined;
mod device;
mod driver;
mod error;
mod event;
mod function;
mod graph;
mod headroom;
mod installed;
mod jit;
mod launch;
mod linker;
mod locale;
mod memory;
#[cfg(all(test, target_os = "linux"))]
mod mock;
mod module;
mod owned;
mod pinned;
mod pool;
#[cfg(test)]
mod prototypes;
mod refusal;
mod search;
mod settings;
mod stream;
mod tensor_map;
mod texture;
mod uncached;

pub mod blas;
pub mod compiler;
pub mod profiler;
pub mod status;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use device::{Device, is_in_callback};
pub use driver::Driver;
pub use error::{Error, Result, Status};
pub use event::Event;
pub use function::Function;
pub use graph::Graph;
pub use jit::{JitReport, JitSetting, read_image};
pub use launch::Shape;
pub use linker::{LinkInput, Linker};
pub use memory::{DeviceMemory, Direction, Rows};
pub use module::Module;
pub use pinned::HostMemory;
pub use pool::Pool;
pub use stream::Stream;
pub use tensor_map::TensorLayout;
pub use texture::{OpaqueTexels, Sampling, TexelLayout, TexelSource, TextureObject};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
