//! Runs a few lines of PTX as a kernel.

use std::sync::Arc;

use cudajvm_interpreter::{Device, Fault, FaultKind, Launch, LoadError, Memory, Module, Outcome};

pub const HEADER: &str = ".version 8.0 .target sm_90 .address_size 64 ";
pub const DEVICE: Device = Device {
    ordinal: 0,
    multiprocessors: 4,
};
/// The length of a [`Rig`]'s buffer.
pub const WORDS: usize = 256;

/// A module with the kernel `test`, in which `body` starts on the line where `declarations` end.
///
/// `out` is the buffer, `own` the thread's word of it, and `tid` and `bid` number the thread and block.
pub fn kernel(declarations: &str, body: &str) -> String {
    let prologue = ".reg .b32 %r<9>, tid, bid; .reg .b64 %rd<9>, out, own; .reg .pred %p<4>; \
        ld.param.u64 out, [buffer]; mov.u32 tid, %tid.x; mov.u32 bid, %ctaid.x; mad.wide.u32 own, tid, 4, out;";
    format!(
        "{HEADER}{declarations} .visible .entry test(.param .u64 buffer) {{ {prologue} {body} }}"
    )
}

pub fn load(ptx: &str) -> Result<Module, LoadError> {
    Module::load(ptx, &Arc::default(), DEVICE)
}

#[track_caller]
pub fn assert_mentions(message: impl ToString, parts: &[&str]) {
    let message = message.to_string();
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in {message:?}");
    }
}

/// A loaded module, and the buffer that its kernel `test` is given.
pub struct Rig {
    pub memory: Arc<Memory>,
    pub module: Module,
    pub buffer: u64,
}

impl Rig {
    pub fn new(declarations: &str, body: &str) -> Self {
        Self::of(&kernel(declarations, body))
    }

    pub fn of(ptx: &str) -> Self {
        let memory = Arc::new(Memory::new());
        let module = Module::load(ptx, &memory, DEVICE).unwrap();
        Self {
            buffer: memory.allocate(0, 4 * WORDS as u64).unwrap(),
            memory,
            module,
        }
    }

    pub fn launch<'a>(
        &self,
        blocks: u32,
        threads: u32,
        adjust: impl FnOnce(&mut Launch<'a>),
    ) -> Outcome {
        let mut launch = Launch::new([blocks, 1, 1], [threads, 1, 1], &[]);
        adjust(&mut launch);
        let kernel = &self.module.kernels()[self.module.kernel_index("test").unwrap()];
        kernel.launch(&Launch {
            parameters: &self.buffer.to_le_bytes(),
            ..launch
        })
    }

    /// The buffer after a launch that must succeed.
    #[track_caller]
    pub fn run(&self, blocks: u32, threads: u32) -> Vec<u32> {
        assert_eq!(self.launch(blocks, threads, |_| {}).fault, None);
        self.words()
    }

    /// The fault of one block, which must be of this kind.
    #[track_caller]
    pub fn fault(&self, threads: u32, kind: FaultKind) -> Fault {
        let fault = self.launch(1, threads, |_| {}).fault.expect("a fault");
        assert_eq!(fault.kind, kind, "{fault}");
        fault
    }

    pub fn words(&self) -> Vec<u32> {
        let mut bytes = [0; 4 * WORDS];
        self.memory
            .span(self.buffer, bytes.len())
            .unwrap()
            .read(&mut bytes);
        bytes
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u32::from_le_bytes)
            .collect()
    }
}
