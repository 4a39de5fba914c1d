//! Calls, returns and the stack.

use super::step::Machine;
use super::warp::Strand;
use super::{Step, Trap};
use crate::FaultKind;
use crate::code::{
    Call, Control, Extent, Function, Op, Register, Slot, Source, StackAction, window,
};

impl<'a> Machine<'a> {
    pub fn call(&mut self, strand: Strand, call: &Call) -> Step {
        let targets = *self.read(strand, call.target);
        let base = strand.base + self.program.functions[call.caller as usize].registers;
        for (address, lanes) in strand.lanes.group_by(|lane| targets[lane]) {
            let callee = self.callee(address, call, lanes.first())?;
            let (outer, inner) = (
                strand.with(lanes),
                Strand {
                    pc: callee.entry,
                    base,
                    lanes,
                },
            );
            self.warp
                .registers
                .reserve(self.grid, inner, callee.registers)?;
            for lane in lanes {
                self.push_frame(outer, inner, lane, callee)?;
            }
            self.pass((outer, &call.arguments), (inner, &callee.parameters));
            self.warp.repeat(inner);
        }
        Ok(())
    }

    fn callee(&self, address: u64, call: &Call, lane: usize) -> Step<&'a Function> {
        let index = usize::try_from(address.wrapping_sub(window::FUNCTION)).ok();
        let detail = match index.and_then(|index| self.program.functions.get(index)) {
            None => format!("it calls {address:#x}, which is no function of this module"),
            Some(callee) if callee.is_kernel => "it calls a kernel".into(),
            Some(callee) if callee.parameters.len() == call.arguments.len() => return Ok(callee),
            Some(callee) => format!(
                "it passes {} arguments to a function of {}",
                call.arguments.len(),
                callee.parameters.len()
            ),
        };
        Err(Trap::new(FaultKind::InvalidProgramCounter, lane, detail))
    }

    fn push_frame(&mut self, outer: Strand, inner: Strand, lane: usize, callee: &Function) -> Step {
        let used =
            self.warp.registers.get(outer, Register::STACK_USED)[lane] + callee.stack_bytes();
        let limit = self.grid.launch.limits.stack_bytes;
        if used > limit.saturating_add(self.grid.plan.stack_bytes) {
            let detail = format!(
                "stack overflow: its calls need more than the stack size limit of {limit} bytes"
            );
            return Err(Trap::new(FaultKind::StackOverflow, lane, detail));
        }
        let top = self.warp.stacks.top(lane);
        let frame = self.warp.stacks.push(self.grid, lane, callee.frame)?;
        for (register, value) in [
            (Register::FRAME, frame),
            (Register::CALL_SITE, outer.pc.into()),
            (Register::CALLER_TOP, top),
            (Register::STACK_USED, used),
        ] {
            self.warp.registers.get_mut(inner, register)[lane] = value;
        }
        Ok(())
    }

    /// Returns from `function`. Lanes may have come to it from different calls.
    pub fn leave(&mut self, strand: Strand, function: u32) {
        let program = self.program;
        let sites = *self.warp.registers.get(strand, Register::CALL_SITE);
        for (site, lanes) in strand.lanes.group_by(|lane| sites[lane] as u32) {
            let Op::Control(Control::Call(call)) = &program.instructions[site as usize].op else {
                unreachable!("only a call writes a call site");
            };
            let base = strand.base - program.functions[call.caller as usize].registers;
            let outer = Strand {
                pc: site + 1,
                base,
                lanes,
            };
            self.pass(
                (
                    strand.with(lanes),
                    &program.functions[function as usize].results,
                ),
                (outer, &call.results),
            );
            for lane in lanes {
                self.warp.stacks.set_top(
                    lane,
                    self.warp.registers.get(strand, Register::CALLER_TOP)[lane],
                );
            }
            self.warp.resume(outer);
        }
    }

    /// Copies arguments or results from one call's slots to another's, for the same lanes.
    fn pass(&mut self, (giver, given): (Strand, &[Slot]), (taker, taken): (Strand, &[Slot])) {
        let (registers, stacks) = (&mut self.warp.registers, &self.warp.stacks);
        for (&from, &to) in given.iter().zip(taken) {
            for lane in giver.lanes {
                let position = |strand, offset| {
                    stacks.position(lane, registers.get(strand, Register::FRAME)[lane] + offset)
                };
                let mut value = [0; 8];
                match (from, to) {
                    (
                        Slot::Frame { offset: from, size },
                        Slot::Frame {
                            offset: to,
                            size: room,
                        },
                    ) => {
                        let len = size.min(room) as usize;
                        stacks.bytes.copy(
                            position(taker, to),
                            &stacks.bytes,
                            position(giver, from),
                            len,
                        );
                        continue;
                    }
                    (Slot::Frame { offset, size }, _) => stacks
                        .bytes
                        .read(position(giver, offset), &mut value[..size.min(8) as usize]),
                    (Slot::Register(register), _) => {
                        value = registers.get(giver, register)[lane].to_le_bytes()
                    }
                }
                match to {
                    Slot::Frame { offset, size } => stacks
                        .bytes
                        .write(position(taker, offset), &value[..size.min(8) as usize]),
                    Slot::Register(register) => {
                        registers.get_mut(taker, register)[lane] = u64::from_le_bytes(value)
                    }
                }
            }
        }
    }

    pub fn adjust_stack(
        &mut self,
        strand: Strand,
        action: StackAction,
        result: Register,
        input: Source,
    ) -> Step {
        let mut values = *self.read(strand, input);
        let stacks = &mut self.warp.stacks;
        for lane in strand.lanes {
            let value = u64::from(values[lane] as u32);
            match action {
                StackAction::Allocate { alignment } => {
                    values[lane] = stacks.push(
                        self.grid,
                        lane,
                        Extent {
                            size: value,
                            alignment,
                        },
                    )?;
                }
                StackAction::Save => values[lane] = stacks.top(lane),
                StackAction::Restore if value <= stacks.top(lane) => stacks.set_top(lane, value),
                StackAction::Restore => {
                    let detail =
                        format!("it restores the stack to {value:#x}, which is above its top");
                    return Err(Trap::new(FaultKind::IllegalAddress, lane, detail));
                }
            }
        }
        self.warp.registers.write(strand, result, &values);
        Ok(())
    }
}
