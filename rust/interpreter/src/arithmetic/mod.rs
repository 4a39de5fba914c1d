//! What each instruction that only computes does to its operands' bits.
//!
//! Modifiers are read once, here, and become a closure over whole rows. Widths and modes are
//! captured values instead of type parameters, which keeps the number of compiled loops small.

mod atomic;
mod bits;
mod compare;
mod convert;
mod float;
mod format;
mod integer;
mod rounded;
mod video;

use std::sync::Arc;

use cudajvm_ptx::syntax::Type;

use crate::lanes::{Lanes, Row, WARP_SIZE};
use crate::modifiers::{Modifiers, Refusal};
pub(crate) use atomic::{AtomicUpdate, atomic_update};
pub(crate) use format::{Format, Round};
pub(crate) use integer::Integer;
pub(crate) use video::{video, video_family};

/// Computes the given lanes of a result from up to four inputs. It may write the other lanes too.
pub(crate) type Lanewise = Arc<dyn Fn([&Row; 4], Lanes, &mut Row) + Send + Sync>;

/// For a function so cheap that a vectorised loop over all lanes beats picking the active ones.
pub(crate) fn cheap(
    function: impl Fn(u64, u64, u64) -> u64 + Send + Sync + Copy + 'static,
) -> Lanewise {
    Arc::new(move |[a, b, c, _], _, result| all_lanes(function, [a, b, c], result))
}

#[inline(always)]
fn all_lanes(function: impl Fn(u64, u64, u64) -> u64, [a, b, c]: [&Row; 3], result: &mut Row) {
    for lane in 0..WARP_SIZE {
        result[lane] = function(a[lane], b[lane], c[lane]);
    }
}

/// For any other function.
pub(crate) fn costly(function: impl Fn([u64; 4]) -> u64 + Send + Sync + 'static) -> Lanewise {
    Arc::new(move |[a, b, c, d], lanes, result| {
        for lane in lanes {
            result[lane] = function([a[lane], b[lane], c[lane], d[lane]]);
        }
    })
}

/// An instruction's meaning, and the types of its operands.
pub(crate) struct Operation {
    pub function: Lanewise,
    pub result: Type,
    pub inputs: Vec<Type>,
    /// The `q` of a result written `p|q`.
    pub second: Option<Lanewise>,
    /// Whether the carry flag follows the written inputs.
    pub reads_carry: bool,
    /// The new carry flag.
    pub carry: Option<Lanewise>,
}

impl Operation {
    fn new(result: Type, inputs: &[Type], function: Lanewise) -> Self {
        let inputs = inputs.to_vec();
        Self {
            function,
            result,
            inputs,
            second: None,
            reads_carry: false,
            carry: None,
        }
    }

    /// With `count` inputs of the result's type.
    fn uniform(ty: Type, count: usize, function: Lanewise) -> Self {
        Self::new(ty, &[ty; 4][..count], function)
    }
}

/// The meaning of `opcode` when it is written with `inputs` operands after its result.
pub(crate) fn select(
    opcode: &str,
    modifiers: &mut Modifiers<'_>,
    inputs: usize,
) -> Result<Operation, Refusal> {
    let is_float = modifiers.peek_type().and_then(Format::of).is_some();
    match opcode {
        "cvt" => convert::select(modifiers),
        "setp" | "set" | "selp" | "slct" | "testp" => compare::select(opcode, modifiers),
        "and" | "or" | "xor" | "not" | "cnot" | "lop3" | "shl" | "shr" | "shf" | "popc" | "clz"
        | "bfind" | "brev" | "bfe" | "bfi" | "prmt" | "fns" | "bmsk" | "szext" => {
            bits::select(opcode, modifiers)
        }
        _ if is_float => float::select(opcode, modifiers, inputs),
        _ => integer::select(opcode, modifiers),
    }
}

fn unknown_instruction() -> Refusal {
    "the instruction is unknown, or not emulated".into()
}
