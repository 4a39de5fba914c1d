//! The decoded form of a module: what `decode` makes and `execute` runs.
//!
//! Names, types and modifiers are all resolved here. One PTX instruction may become several.

use cudajvm_ptx::syntax::SourcePosition;

use crate::arithmetic::{AtomicUpdate, Integer, Lanewise};
use crate::lanes::Row;

/// Where the other state spaces appear among generic addresses: above the host's, and below the
/// device's. Global and constant addresses are generic as they are.
pub(crate) mod window {
    pub const SIZE: u64 = 1 << 32;
    pub const SHARED: u64 = 0x8100 << 32;
    pub const LOCAL: u64 = 0x8200 << 32;
    pub const PARAMETER: u64 = 0x8300 << 32;
    /// A function's address is this plus its index.
    pub const FUNCTION: u64 = 0x8400 << 32;
}

/// A kernel's shared variables start here, as on hardware, which keeps the rest for itself.
pub(crate) const RESERVED_SHARED_BYTES: u64 = 1024;
/// The most local memory that a thread can have.
pub(crate) const MAX_LOCAL_BYTES: u64 = 512 << 10;

#[derive(Default)]
pub(crate) struct Program {
    /// The code of all functions, one after the other.
    pub instructions: Vec<Instruction>,
    /// Each distinct immediate, repeated in every lane. The first is zero.
    pub constants: Vec<Row>,
    pub functions: Vec<Function>,
    pub shared_variables: Vec<SharedVariable>,
}

#[derive(Default)]
pub(crate) struct Function {
    pub is_kernel: bool,
    /// Its first instruction.
    pub entry: u32,
    /// The rows that a call of it takes.
    pub registers: u32,
    /// The local memory that a call of it takes, with the parameters of the calls that it makes.
    pub frame: Extent,
    /// Its `.local` variables alone.
    pub local_bytes: u64,
    /// The most 32-bit values that it holds at once.
    pub pressure: u32,
    pub parameters: Vec<Slot>,
    pub results: Vec<Slot>,
    pub uses: Uses,
}

impl Function {
    /// What a call would take of the hardware's stack, at the least.
    pub fn stack_bytes(&self) -> u64 {
        const LINKAGE_BYTES: u64 = 8;
        self.local_bytes + LINKAGE_BYTES
    }
}

/// What a function refers to, from which follows what a kernel needs.
#[derive(Default)]
pub(crate) struct Uses {
    pub functions: Vec<u32>,
    pub shared_variables: Vec<u32>,
    pub function_pointers: bool,
    pub reserved_shared: bool,
    pub heap: bool,
    pub printf: bool,
}

/// The size and alignment of a stretch of memory, which grows as variables are placed in it.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Extent {
    pub size: u64,
    pub alignment: u64,
}

impl Extent {
    /// Appends `part` and gives its offset.
    pub fn place(&mut self, part: Extent) -> u64 {
        let offset = self.size.next_multiple_of(part.alignment.max(1));
        // The cap is far past every limit, and keeps sums of hostile sizes from overflowing.
        self.size = (offset + part.size).min(1 << 48);
        self.alignment = self.alignment.max(part.alignment);
        offset
    }
}

pub(crate) struct SharedVariable {
    pub extent: Extent,
    /// An `.extern` array, which stands for the launch's dynamic shared memory.
    pub is_dynamic: bool,
}

/// A row of the current call's registers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Register(pub u32);

impl Register {
    /// Takes results that are thrown away.
    pub const SINK: Self = Self(0);
    /// The local address of the call's frame.
    pub const FRAME: Self = Self(1);
    /// The instruction that made the call.
    pub const CALL_SITE: Self = Self(2);
    /// The top of the stack before the call.
    pub const CALLER_TOP: Self = Self(3);
    /// How much of the stack limit this call and those below it have taken.
    pub const STACK_USED: Self = Self(4);
    /// The flag of `add.cc` and its kin.
    pub const CARRY: Self = Self(5);
    /// How many registers have a fixed role.
    pub const FIXED: u32 = 6;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Register(Register),
    /// An index into [`Program::constants`].
    Constant(u32),
}

impl Source {
    pub const ZERO: Self = Self::Constant(0);
}

/// Where an argument or result of a call is kept.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Slot {
    Register(Register),
    Frame { offset: u64, size: u64 },
}

pub(crate) struct Instruction {
    pub op: Op,
    pub guard: Option<Guard>,
    pub line: u32,
    pub source: Option<SourcePosition>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Guard {
    pub predicate: Register,
    pub negated: bool,
}

pub(crate) enum Op {
    Compute {
        function: Lanewise,
        result: Register,
        inputs: [Source; 4],
    },
    Copy {
        result: Register,
        input: Source,
    },
    Special {
        register: Special,
        result: Register,
    },
    Load {
        access: Access,
        results: Box<[Register]>,
        is_volatile: bool,
    },
    Store {
        access: Access,
        values: Box<[Source]>,
    },
    Atomic(Box<Atomic>),
    Transfer(Box<Transfer>),
    Fence,
    Stack {
        action: StackAction,
        result: Register,
        input: Source,
    },
    Service(Service),
    Trap,
    Jump(u32),
    /// Changes which lanes run together, or hands the turn to others.
    Control(Control),
}

impl Op {
    /// Inputs that are not given read as zero.
    pub fn compute(function: Lanewise, result: Register, inputs: &[Source]) -> Self {
        let inputs =
            std::array::from_fn(|index| inputs.get(index).copied().unwrap_or(Source::ZERO));
        Self::Compute {
            function,
            result,
            inputs,
        }
    }

    /// Where it may jump to.
    pub fn targets(&mut self) -> &mut [u32] {
        match self {
            Self::Jump(target) => std::slice::from_mut(target),
            Self::Control(Control::JumpTable { targets, .. }) => targets,
            _ => &mut [],
        }
    }
}

pub(crate) enum Control {
    JumpTable {
        index: Source,
        targets: Box<[u32]>,
    },
    Call(Box<Call>),
    /// Leaves the function with this index.
    Return(u32),
    Exit,
    Sleep {
        nanoseconds: Source,
    },
    Collective(Box<Collective>),
    Barrier(Box<Barrier>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Space {
    Generic,
    Global,
    Constant,
    Shared,
    Local,
    /// A kernel's parameters. Those of other functions are local.
    Parameter,
}

/// An address, and the type of each element there.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Access {
    pub space: Space,
    pub base: Source,
    pub offset: i64,
    pub element_bytes: u8,
    pub is_signed: bool,
}

pub(crate) struct Atomic {
    pub access: Access,
    pub update: AtomicUpdate,
    pub result: Register,
    pub inputs: [Source; 2],
}

/// A copy of `bytes`, of which those past `source_bytes` are zeros and are not read.
pub(crate) struct Transfer {
    pub to: Access,
    pub from: Access,
    pub bytes: u64,
    pub source_bytes: Source,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum StackAction {
    Allocate { alignment: u64 },
    Save,
    Restore,
}

/// A function that the driver supplies. Its result and then its arguments are in the registers
/// that follow the fixed ones.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Service {
    Printf,
    Malloc,
    Free,
    AssertFail,
}

impl Service {
    pub const RESULT: Register = Register(Register::FIXED);

    pub fn argument(index: u32) -> Register {
        Register(Self::RESULT.0 + 1 + index)
    }
}

pub(crate) struct Call {
    pub caller: u32,
    /// The callee's address.
    pub target: Source,
    pub arguments: Vec<Slot>,
    pub results: Vec<Slot>,
}

/// A value that the machine supplies. An axis is 0, 1 or 2.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Special {
    ThreadIndex(usize),
    BlockSize(usize),
    BlockIndex(usize),
    GridSize(usize),
    Lane,
    /// Which lanes are in the mask: those below this one, this one, and those above.
    LaneMask([bool; 3]),
    ActiveMask,
    Warp,
    Multiprocessor,
    Multiprocessors,
    GridId,
    /// This and the next two are shifted right by the given number of bits.
    Clock(u32),
    GlobalTimer(u32),
    GridWorkspace(u32),
    DynamicSharedBytes,
    TotalSharedBytes,
    /// Where the running kernel has the shared variable with this index.
    SharedAddress(u32),
}

/// An exchange between the lanes of a warp.
pub(crate) struct Collective {
    pub kind: CollectiveKind,
    /// The lanes to wait for. The forms without `.sync` take those that happen to be there.
    pub members: Option<Source>,
    pub inputs: [Source; 3],
    pub result: Register,
    pub predicate: Register,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum CollectiveKind {
    Sync,
    Shuffle(Shuffle),
    Vote(Vote),
    MatchAny(Integer),
    MatchAll(Integer),
    Reduce(Reduction, Integer),
    Elect,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Vote {
    All,
    Any,
    Uniform,
    Ballot,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reduction {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
}

/// One of a block's 16 barriers.
pub(crate) struct Barrier {
    pub kind: BarrierKind,
    pub id: Source,
    /// How many threads take part, if not all.
    pub threads: Option<Source>,
    pub predicate: Source,
    pub result: Register,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum BarrierKind {
    Arrive,
    Sync,
    Count,
    All,
    Any,
}
