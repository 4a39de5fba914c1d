//! The loop that executes a warp's instructions.

use std::sync::atomic::{Ordering, fence};
use std::time::Duration;

use super::access::{AllocationCache, Spaces};
use super::block::Common;
use super::grid::Grid;
use super::warp::{Pause, Strand, Warp};
use super::{Step, Trap};
use crate::FaultKind;
use crate::code::{Control, Op, Program, Source};
use crate::lanes::{Lanes, Row, WARP_SIZE};

/// A warp during its turn, with all that it can reach.
pub(super) struct Machine<'a> {
    pub grid: &'a Grid<'a>,
    pub program: &'a Program,
    pub block: &'a Common,
    pub warp: &'a mut Warp,
    pub spaces: Spaces<'a>,
    /// Where a result waits, since its register may be one of the inputs.
    scratch: Row,
}

impl<'a> Machine<'a> {
    pub fn new(
        grid: &'a Grid<'a>,
        block: &'a Common,
        warp: &'a mut Warp,
        cache: &'a mut AllocationCache,
    ) -> Self {
        let spaces = Spaces {
            grid,
            shared: &block.shared,
            cache,
        };
        Self {
            grid,
            program: grid.program,
            block,
            warp,
            spaces,
            scratch: [0; WARP_SIZE],
        }
    }

    pub fn run(&mut self) -> Step<Pause> {
        self.warp.begin_turn();
        while let Some((strand, limit)) = self.warp.take_next() {
            self.run_strand(strand, limit)?;
        }
        self.warp.pause(self.program)
    }

    #[inline]
    pub fn read(&self, strand: Strand, source: Source) -> &Row {
        self.warp.registers.read(self.program, strand, source)
    }

    /// Runs `strand` until it reaches `limit` or transfers control.
    fn run_strand(&mut self, mut strand: Strand, limit: u32) -> Step {
        while strand.pc < limit {
            let instruction = &self.program.instructions[strand.pc as usize];
            let active = strand.with(instruction.guard.map_or(strand.lanes, |guard| {
                let set = Lanes::set_in(self.warp.registers.get(strand, guard.predicate));
                if guard.negated {
                    strand.lanes - set
                } else {
                    strand.lanes & set
                }
            }));
            if !active.lanes.is_empty()
                && !self
                    .execute(&instruction.op, active)
                    .map_err(|trap| trap.blame(strand.pc))?
            {
                strand = strand.next().with(strand.lanes - active.lanes);
                break;
            }
            strand = strand.next();
        }
        self.warp.resume(strand);
        Ok(())
    }

    /// Gives whether the strand goes on to the next instruction. If not, it has been seen to.
    #[inline]
    fn execute(&mut self, op: &'a Op, strand: Strand) -> Step<bool> {
        match *op {
            Op::Compute {
                ref function,
                result,
                inputs: [a, b, c, d],
            } => {
                let read = |source| self.warp.registers.read(self.program, strand, source);
                function(
                    [read(a), read(b), read(c), read(d)],
                    strand.lanes,
                    &mut self.scratch,
                );
                self.warp.registers.write(strand, result, &self.scratch);
            }
            Op::Copy { result, input } => {
                let values = *self.read(strand, input);
                self.warp.registers.write(strand, result, &values);
            }
            Op::Special { register, result } => {
                let values = self.special(register, strand);
                self.warp.registers.write(strand, result, &values);
            }
            Op::Load {
                ref access,
                ref results,
                is_volatile,
            } => {
                if is_volatile {
                    self.warp.note_polling();
                }
                self.load(strand, access, results)?;
            }
            Op::Store {
                ref access,
                ref values,
            } => self.store(strand, access, values)?,
            Op::Atomic(ref atomic) => self.atomic(strand, atomic)?,
            Op::Transfer(ref transfer) => self.transfer(strand, transfer)?,
            Op::Fence => fence(Ordering::SeqCst),
            Op::Stack {
                action,
                result,
                input,
            } => self.adjust_stack(strand, action, result, input)?,
            Op::Service(service) => self.serve(strand, service)?,
            Op::Trap => {
                return Err(Trap::new(
                    FaultKind::Trap,
                    strand.lanes.first(),
                    "it executed a trap",
                ));
            }
            Op::Jump(target) => {
                self.jump(strand, target);
                return Ok(false);
            }
            Op::Control(ref control) => return self.control(control, strand).map(|()| false),
        }
        Ok(true)
    }

    fn jump(&mut self, strand: Strand, target: u32) {
        let moved = Strand {
            pc: target,
            ..strand
        };
        if target > strand.pc {
            self.warp.resume(moved)
        } else {
            self.warp.repeat(moved)
        }
    }

    fn control(&mut self, control: &'a Control, strand: Strand) -> Step {
        match *control {
            Control::JumpTable { index, ref targets } => {
                let indexes = *self.read(strand, index);
                for (index, lanes) in strand.lanes.group_by(|lane| indexes[lane] as u32) {
                    let target = targets.get(index as usize).ok_or_else(|| {
                        let detail =
                            format!("it jumps to entry {index} of a table of {}", targets.len());
                        Trap::new(FaultKind::InvalidProgramCounter, lanes.first(), detail)
                    })?;
                    self.jump(strand.with(lanes), *target);
                }
            }
            Control::Call(ref call) => self.call(strand, call)?,
            Control::Return(function) => self.leave(strand, function),
            Control::Exit => {
                self.warp.live -= strand.lanes;
                self.complete_parked();
            }
            Control::Sleep { nanoseconds } => {
                let times = self.read(strand, nanoseconds);
                let longest = strand
                    .lanes
                    .into_iter()
                    .map(|lane| times[lane] as u32)
                    .fold(0, u32::max);
                self.warp
                    .sleep(strand.next(), Duration::from_nanos(longest.into()));
            }
            Control::Collective(ref collective) => self.join(strand, collective)?,
            Control::Barrier(_) => self.warp.parked.push(strand),
        }
        Ok(())
    }
}
