//! Why a module does not load, and why a kernel stopped.

use std::fmt;

/// Why PTX could not be loaded or linked. `Display` gives the log for the user.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum LoadError {
    /// The text is malformed, uses something that is not emulated, or does not link.
    Invalid(String),
    /// The host has no room for the module's variables.
    OutOfMemory(String),
}

impl LoadError {
    /// The driver's result code.
    pub fn code(&self) -> u32 {
        match self {
            Self::Invalid(_) => 218,
            Self::OutOfMemory(_) => 2,
        }
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Invalid(log) | Self::OutOfMemory(log)) = self;
        f.write_str(log)
    }
}

impl std::error::Error for LoadError {}

/// What stopped a kernel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    /// An access outside every buffer, to freed memory, or to a device that is not a peer.
    IllegalAddress,
    /// An access that is not aligned to its size.
    MisalignedAddress,
    /// An operation on a state space that does not have it, such as a local atomic.
    InvalidAddressSpace,
    /// A call through a pointer that is no function, or a jump past the end of a table.
    InvalidProgramCounter,
    /// Operands for which the instruction is undefined, such as a warp mask without the caller.
    IllegalInstruction,
    /// Calls went deeper than [`Limits::stack_bytes`](crate::Limits::stack_bytes) allows.
    StackOverflow,
    /// A device-side `assert` failed.
    Assert,
    /// The kernel executed `trap` or `brkpt`, or freed what `malloc` had not given.
    Trap,
    /// Threads wait at barriers that can never complete.
    Deadlock,
    /// The launch needs more host memory than the emulator gives it, or its shape is impossible.
    OutOfResources,
    /// [`Launch::cancel`](crate::Launch::cancel) was set.
    Cancelled,
}

/// The first error of a launch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    /// What went wrong.
    pub kind: FaultKind,
    /// Names the kernel, block, thread, PTX line, source line and nearest buffer, where they apply.
    pub message: String,
}

impl Fault {
    /// The driver's result code.
    pub fn code(&self) -> u32 {
        match self.kind {
            FaultKind::IllegalAddress | FaultKind::StackOverflow => 700,
            FaultKind::OutOfResources => 701,
            FaultKind::Assert => 710,
            FaultKind::IllegalInstruction => 715,
            FaultKind::MisalignedAddress => 716,
            FaultKind::InvalidAddressSpace => 717,
            FaultKind::InvalidProgramCounter => 718,
            FaultKind::Trap | FaultKind::Deadlock | FaultKind::Cancelled => 719,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}
