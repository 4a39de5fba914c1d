//! Loaded modules and their kernels.

use std::sync::Arc;

use crate::{Launch, LoadError, Memory, Outcome, Region};

/// The device that a module is loaded on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Device {
    /// Its number in [`Memory`].
    pub ordinal: u32,
    /// The count that `%nsmid` reports. It also bounds how many blocks can wait for each other.
    pub multiprocessors: u32,
}

/// Where one argument lies in [`Launch::parameters`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ParameterSlot {
    /// Bytes from the start.
    pub offset: u32,
    /// Its length in bytes.
    pub size: u32,
}

/// What the driver reports about a kernel.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct KernelInfo {
    /// The entry's name.
    pub name: String,
    /// Its parameters, in order.
    pub parameters: Vec<ParameterSlot>,
    /// The end of the last parameter.
    pub parameter_bytes: u32,
    /// Static shared memory, that of the functions it calls included.
    pub shared_bytes: u32,
    /// Local memory for each thread.
    pub local_bytes: u32,
    /// The module's constant memory.
    pub const_bytes: u32,
    /// An estimate of the registers that each thread would take on hardware, 255 at most.
    pub registers: u32,
    /// The `.maxntid` directive.
    pub max_threads: Option<[u32; 3]>,
    /// The `.reqntid` directive.
    pub required_threads: Option<[u32; 3]>,
}

/// Decoded PTX with its variables, which are freed once the module and its kernels are dropped.
#[derive(Debug)]
pub struct Module {
    kernels: Vec<Kernel>,
}

impl Module {
    /// Decodes `ptx`, and allocates and initialises its variables on `device`.
    ///
    /// The caller checks `.version` and `.target` against its driver and device.
    pub fn load(ptx: &str, memory: &Arc<Memory>, device: Device) -> Result<Self, LoadError> {
        let _ = (ptx, memory, device);
        Err(LoadError::Invalid("can't decode PTX yet".into()))
    }

    /// The kernels, in the order of the text.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The position in [`kernels`](Self::kernels) of the one with this name, in constant time.
    pub fn kernel_index(&self, name: &str) -> Option<usize> {
        self.kernels
            .iter()
            .position(|kernel| kernel.info.name == name)
    }

    /// The memory of a `.global` or `.const` variable.
    pub fn global(&self, _name: &str) -> Option<Region> {
        None
    }

    /// The names of the `.texref` variables.
    pub fn textures(&self) -> &[String] {
        &[]
    }

    /// The names of the `.surfref` variables.
    pub fn surfaces(&self) -> &[String] {
        &[]
    }
}

/// An entry of a module. Clones are cheap, and keep the module's code and variables alive.
#[derive(Debug, Clone)]
pub struct Kernel {
    info: Arc<KernelInfo>,
}

impl Kernel {
    /// Its name, parameters and needs.
    pub fn info(&self) -> &KernelInfo {
        &self.info
    }

    /// Runs the grid to its end on this thread, which others join if the work lasts.
    ///
    /// Any number of launches may run at once.
    pub fn launch(&self, _launch: &Launch<'_>) -> Outcome {
        Outcome::default()
    }
}
