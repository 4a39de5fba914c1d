//! The driver's objects and rules, in safe Rust.
//!
//! One lock guards all bookkeeping, and a [`Call`] holds it. Whatever takes time (waiting, copying,
//! compiling, running a kernel) happens without it.

mod capture;
mod cluster;
mod context;
mod device;
mod event;
mod function;
mod graph;
mod inspect;
mod launch;
mod link;
mod memory;
mod module;
mod operation;
mod pinned;
mod pool;
mod stream;
mod task;
#[cfg(test)]
pub mod tests;
mod texture;
mod transfer;

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use cudajvm_interpreter::{Memory, Texels};

pub use graph::UpdateResult;
pub use launch::Configuration;
pub use link::Input;
pub use memory::Pointer;
pub use module::Reference;
pub use transfer::Rows;

use crate::checks::Checker;
use crate::control::Settings;
use crate::error::{Code, Result, require};
use crate::handle::Table;
use crate::lock;
use crate::monitor::Monitor;
use crate::scheduler::Scheduler;
use crate::workers::Workers;

/// As many kernels as an H100 runs at once.
const MAX_WORKERS: usize = 128;
const WORKER_LINGER: Duration = Duration::from_millis(100);

thread_local! {
    /// The device whose context is current.
    static CURRENT: Cell<Option<usize>> = const { Cell::new(None) };
    static IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

pub struct Driver {
    pub monitor: Mutex<Monitor>,
    pub checker: Checker,
    /// Held while a free waits for the device. Every call passes through it, as on a GPU.
    holdup: Mutex<()>,
    state: Mutex<State>,
    memory: Arc<Memory>,
    pub scheduler: Scheduler,
    workers: Arc<Workers>,
}

#[derive(Default)]
struct State {
    settings: Settings,
    /// Empty until `cuInit` has succeeded.
    devices: Vec<device::Device>,
    streams: Table<stream::Stream>,
    events: Table<event::Event>,
    captures: Table<capture::Capture>,
    graphs: Table<graph::Graph>,
    executables: Table<graph::Executable>,
    modules: Table<module::LoadedModule>,
    functions: Table<function::Function>,
    links: Table<link::Link>,
    pools: Table<pool::Pool>,
    arrays: Table<Texels>,
    /// By address.
    buffers: HashMap<u64, memory::Buffer>,
    pinned: BTreeMap<usize, pinned::Pinned>,
}

/// One call of the driver, which has the bookkeeping to itself.
pub struct Call {
    driver: &'static Driver,
    state: MutexGuard<'static, State>,
}

impl Driver {
    /// A driver lives as long as the process, since its threads may.
    pub fn new() -> &'static Driver {
        Box::leak(Box::new(Driver {
            monitor: Mutex::default(),
            checker: Checker::default(),
            holdup: Mutex::default(),
            state: Mutex::default(),
            memory: Arc::default(),
            scheduler: Scheduler::default(),
            workers: Workers::new("emulator-worker", MAX_WORKERS, WORKER_LINGER),
        }))
    }

    pub fn init(&'static self, flags: u32) -> Result<()> {
        require(flags == 0)?;
        let state = &mut *lock(&self.state);
        if state.settings.devices.is_empty() {
            return Err(Code::NO_DEVICE.because("cudajvm.emulator.devices lists no device"));
        }
        if state.devices.is_empty() {
            state.devices = state
                .settings
                .devices
                .iter()
                .copied()
                .map(device::Device::new)
                .collect();
        }
        Ok(())
    }

    pub fn version(&self) -> u32 {
        lock(&self.state).settings.driver_version
    }

    /// Begins a call that needs an initialised driver.
    pub fn call(&'static self) -> Result<Call> {
        if IN_CALLBACK.get() {
            return Err(Code::NOT_PERMITTED.because("a stream callback may not call CUDA"));
        }
        drop(lock(&self.holdup));
        let call = self.inspect();
        if call.state.devices.is_empty() {
            return Err(Code::NOT_INITIALIZED.into());
        }
        Ok(call)
    }

    /// Access for the emulator's own use, which is allowed at any time and on any thread.
    pub fn inspect(&'static self) -> Call {
        Call {
            driver: self,
            state: lock(&self.state),
        }
    }
}

impl Call {
    /// Lets other calls proceed during `work`. Whatever was looked up before may be gone after it.
    fn unlocked<T>(self, work: impl FnOnce(&'static Driver) -> T) -> (Call, T) {
        let driver = self.driver;
        drop(self);
        let result = work(driver);
        (driver.inspect(), result)
    }
}
