//! Barrier objects in shared memory, as atomics on their 64 bits.
//!
//! The top bit is the phase. The high word counts the arrivals that a phase takes, and the low word
//! those still to come.

use std::sync::Arc;

use cudajvm_ptx::syntax::{Operand, Type};

use super::access::without_hints;
use super::function::FunctionDecoder;
use crate::arithmetic::cheap;
use crate::code::{Access, Atomic, Op, Register, Source};
use crate::modifiers::{Modifiers, Refusal};

const PHASE: u64 = 1 << 63;
const COUNT: u64 = (1 << 20) - 1;

fn after_arrival(state: u64, arrivals: u64, leaves: bool) -> u64 {
    let expected = (state >> 32).wrapping_sub(if leaves { arrivals } else { 0 }) & COUNT;
    match state.wrapping_sub(arrivals) & COUNT {
        0 => !state & PHASE | expected << 32 | expected,
        pending => state & PHASE | expected << 32 | pending,
    }
}

impl<'a> FunctionDecoder<'_, 'a> {
    pub fn mbarrier(
        &mut self,
        modifiers: &mut Modifiers<'a>,
        operands: &'a [Operand<'a>],
    ) -> Result<(), Refusal> {
        let operands = without_hints(modifiers, operands);
        modifiers.ty_among(&[Type::B64])?;
        let actions = [
            "init",
            "inval",
            "arrive",
            "arrive_drop",
            "test_wait",
            "try_wait",
            "pending_count",
        ];
        let action = modifiers.require(&actions.map(|action| (action, action)))?;
        match (action, operands) {
            ("init", [address, count]) => {
                let (access, count) = (
                    self.object(modifiers, address)?,
                    self.source(count, Type::U32)?,
                );
                let state = self.computed(
                    cheap(|count, _, _| (count & COUNT) << 32 | count & COUNT),
                    &[count],
                );
                self.emit(Op::Store {
                    access,
                    values: [state].into(),
                });
            }
            ("inval", [address]) => {
                let access = self.object(modifiers, address)?;
                self.emit(Op::Store {
                    access,
                    values: [Source::ZERO].into(),
                });
            }
            ("arrive" | "arrive_drop", [state, address, count @ ..]) => {
                modifiers.take("noComplete");
                let access = self.object(modifiers, address)?;
                let count = count
                    .first()
                    .map(|count| self.source(count, Type::U32))
                    .transpose()?;
                let state = self.result(state, Type::B64)?;
                self.arrive(access, state, count, action == "arrive_drop");
            }
            ("test_wait" | "try_wait", [result, address, awaited, ..]) => {
                let (ty, shift) = if modifiers.take("parity") {
                    (Type::B32, 0)
                } else {
                    (Type::B64, 63)
                };
                let (access, awaited) =
                    (self.object(modifiers, address)?, self.source(awaited, ty)?);
                let state = self.temporary();
                self.emit(Op::Load {
                    access,
                    results: [state].into(),
                    is_volatile: true,
                });
                let has_passed = cheap(move |state, awaited, _| state >> 63 ^ awaited >> shift);
                let result = self.result(result, Type::Pred)?;
                self.emit(Op::compute(
                    has_passed,
                    result,
                    &[Source::Register(state), awaited],
                ));
            }
            ("pending_count", [result, state]) => {
                let (result, state) = (
                    self.result(result, Type::B32)?,
                    self.source(state, Type::B64)?,
                );
                self.emit(Op::compute(
                    cheap(|state, _, _| state & COUNT),
                    result,
                    &[state],
                ));
            }
            _ => return Err("it has the wrong number of operands".into()),
        }
        Ok(())
    }

    /// `cp.async.mbarrier.arrive`. The copies are done already, so without `.noinc` the arrival
    /// would only take back its own increment.
    pub fn arrive_after_copies(
        &mut self,
        modifiers: &mut Modifiers<'a>,
        address: &'a Operand<'a>,
    ) -> Result<(), Refusal> {
        modifiers.require(&[("arrive", ())])?;
        modifiers.ty_among(&[Type::B64])?;
        let access = self.object(modifiers, address)?;
        if modifiers.take("noinc") {
            self.arrive(access, Register::SINK, None, false);
        }
        Ok(())
    }

    fn object(
        &mut self,
        modifiers: &mut Modifiers<'a>,
        address: &'a Operand<'a>,
    ) -> Result<Access, Refusal> {
        self.access(self.space(modifiers), address, Type::B64)
    }

    fn arrive(&mut self, access: Access, result: Register, count: Option<Source>, leaves: bool) {
        let inputs = [
            count.unwrap_or_else(|| self.module.constant(1)),
            Source::ZERO,
        ];
        let update =
            Arc::new(move |state, [count, _]: [u64; 2], _| after_arrival(state, count, leaves));
        self.emit(Op::Atomic(Box::new(Atomic {
            access,
            update,
            result,
            inputs,
        })));
    }
}
