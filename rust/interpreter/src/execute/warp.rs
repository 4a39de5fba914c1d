//! A warp's registers, and which of its lanes run next.
//!
//! Lanes that are at the same instruction in the same frame form a strand. The strand that is
//! deepest in calls and then furthest behind runs first, so diverged lanes meet again where their
//! paths do. A strand that spins is set aside until the others have run, so that a lane which holds
//! a lock gets to release it.

use std::cmp::Reverse;
use std::mem;
use std::time::{Duration, Instant};

use super::block::BARRIERS;
use super::grid::Grid;
use super::stack::Stacks;
use super::{Step, Trap};
use crate::FaultKind;
use crate::code::{Barrier, BarrierKind, Control, Op, Program, Register, Source};
use crate::lanes::{Lanes, Row, WARP_SIZE};

/// How many loop iterations and calls make one turn.
const TURN: u32 = 4096;
/// What an iteration counts for if it looked at something that only others can change.
const POLLING_COST: u32 = TURN / 16;
/// A strand is set aside after this many turns even if it does not seem to spin.
const TURNS_BEFORE_DEFERRING: u32 = 64;
const LONGEST_SLEEP: Duration = Duration::from_millis(1);

#[derive(Debug, Clone, Copy)]
pub(super) struct Strand {
    pub pc: u32,
    /// The first row of its call's registers. Lanes are separate columns, so calls may overlap.
    pub base: u32,
    pub lanes: Lanes,
}

impl Strand {
    pub fn next(self) -> Self {
        Self {
            pc: self.pc + 1,
            ..self
        }
    }

    pub fn with(self, lanes: Lanes) -> Self {
        Self { lanes, ..self }
    }
}

/// Why a warp's turn ended.
pub(super) enum Pause {
    Preempted,
    Asleep(Instant),
    Arrived(Arrival),
    Exited,
}

/// A whole warp has reached a barrier.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub id: usize,
    pub threads: Option<u32>,
    pub waits: bool,
    pub tally: Tally,
}

/// The threads at a barrier, and those among them whose predicate is true.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub threads: u32,
    pub in_favour: u32,
}

/// The registers of all the calls in progress.
#[derive(Default)]
pub(super) struct Registers(Vec<Row>);

impl Registers {
    #[inline]
    pub fn get(&self, strand: Strand, register: Register) -> &Row {
        &self.0[(strand.base + register.0) as usize]
    }

    #[inline]
    pub fn get_mut(&mut self, strand: Strand, register: Register) -> &mut Row {
        &mut self.0[(strand.base + register.0) as usize]
    }

    #[inline]
    pub fn read<'a>(&'a self, program: &'a Program, strand: Strand, source: Source) -> &'a Row {
        match source {
            Source::Register(register) => self.get(strand, register),
            Source::Constant(index) => &program.constants[index as usize],
        }
    }

    /// Sets the strand's lanes of `register`.
    #[inline]
    pub fn write(&mut self, strand: Strand, register: Register, values: &Row) {
        strand.lanes.copy(values, self.get_mut(strand, register));
    }

    /// Makes room for `count` registers of the strand's call.
    pub fn reserve(&mut self, grid: &Grid<'_>, strand: Strand, count: u32) -> Step {
        let rows = strand.base as usize + count as usize;
        if rows > self.0.len() {
            grid.claim(
                ((rows - self.0.len()) * size_of::<Row>()) as u64,
                strand.lanes.first(),
            )?;
            self.0.resize(rows, [0; WARP_SIZE]);
        }
        Ok(())
    }
}

/// How long the warp has been looping.
#[derive(Default)]
struct Clock {
    spent: u32,
    turns: u32,
    polled_in_iteration: bool,
    polled_in_turn: bool,
    is_preempted: bool,
    has_waited: bool,
    wakes_at: Option<Instant>,
}

#[derive(Default)]
pub(super) struct Warp {
    pub number: usize,
    pub live: Lanes,
    pub registers: Registers,
    pub stacks: Stacks,
    ready: Vec<Strand>,
    /// Strands that spin or sleep. They run again when no other can.
    deferred: Vec<Strand>,
    /// Strands at a barrier or an exchange, which wait for other lanes.
    pub parked: Vec<Strand>,
    clock: Clock,
}

impl Warp {
    /// Makes this new or exited warp into warp `number` of a block, at the kernel's entry.
    pub fn start(mut self, grid: &Grid<'_>, number: usize) -> Step<Self> {
        self.number = number;
        self.live = Lanes::below(grid.threads - number * WARP_SIZE);
        self.clock = Clock::default();
        let strand = Strand {
            pc: grid.kernel.entry,
            base: 0,
            lanes: self.live,
        };
        // The kernel's frame and use of the stack are zero, and nothing writes those two registers.
        self.registers
            .reserve(grid, strand, grid.kernel.registers)?;
        self.stacks.reset(grid, grid.kernel.frame.size)?;
        self.ready.push(strand);
        Ok(self)
    }

    pub fn resume(&mut self, strand: Strand) {
        if !strand.lanes.is_empty() {
            self.ready.push(strand);
        }
    }

    /// Resumes a strand that has jumped back or called, and so may go on for ever.
    pub fn repeat(&mut self, strand: Strand) {
        let clock = &mut self.clock;
        let polled = mem::take(&mut clock.polled_in_iteration);
        clock.polled_in_turn |= polled;
        clock.spent += if polled { POLLING_COST } else { 1 };
        if clock.spent < TURN {
            return self.ready.push(strand);
        }
        clock.spent = 0;
        clock.turns = (clock.turns + 1) % TURNS_BEFORE_DEFERRING;
        let spins = mem::take(&mut clock.polled_in_turn);
        clock.has_waited |= spins;
        if spins || clock.turns == 0 {
            self.deferred.push(strand);
        } else {
            clock.is_preempted = true;
            self.ready.push(strand);
        }
    }

    /// Notes that the running strand looked at something that only others, or time, can change.
    pub fn note_polling(&mut self) {
        self.clock.polled_in_iteration = true;
    }

    pub fn take_has_waited(&mut self) -> bool {
        mem::take(&mut self.clock.has_waited)
    }

    pub fn sleep(&mut self, strand: Strand, time: Duration) {
        self.clock.wakes_at = self
            .clock
            .wakes_at
            .max(Some(Instant::now() + time.min(LONGEST_SLEEP)));
        self.clock.has_waited = true;
        self.deferred.push(strand);
    }

    /// Brings back the deferred strands if they are all that can run, and have slept enough.
    pub fn begin_turn(&mut self) {
        self.clock.is_preempted = false;
        if self.ready.is_empty()
            && self
                .clock
                .wakes_at
                .is_none_or(|time| time <= Instant::now())
        {
            self.clock.wakes_at = None;
            mem::swap(&mut self.ready, &mut self.deferred);
        }
    }

    /// The strand to run, and the instruction at which it would catch up with another.
    pub fn take_next(&mut self) -> Option<(Strand, u32)> {
        if self.clock.is_preempted {
            return None;
        }
        let mut next = *self
            .ready
            .iter()
            .min_by_key(|strand| (Reverse(strand.base), strand.pc))?;
        let mut limit = u32::MAX;
        self.ready.retain(|other| {
            let joins = (other.base, other.pc) == (next.base, next.pc);
            if joins {
                next.lanes |= other.lanes;
            } else if other.base == next.base {
                limit = limit.min(other.pc);
            }
            !joins
        });
        Some((next, limit))
    }

    /// Why there is no next strand.
    pub fn pause(&self, program: &Program) -> Step<Pause> {
        Ok(match self.clock.wakes_at {
            _ if !self.ready.is_empty() => Pause::Preempted,
            Some(until) => Pause::Asleep(until),
            None if !self.deferred.is_empty() => Pause::Preempted,
            None if self.live.is_empty() => Pause::Exited,
            None => Pause::Arrived(self.arrival(program)?),
        })
    }

    pub fn first_parked(&self) -> Strand {
        self.parked[0]
    }

    /// All live lanes are parked, so they are either at one barrier or stuck.
    fn arrival(&self, program: &Program) -> Step<Arrival> {
        let mut arrival: Option<Arrival> = None;
        for &strand in &self.parked {
            let barrier =
                barrier_at(program, strand).ok_or_else(|| self.deadlock(program, strand))?;
            let read = |source| self.registers.read(program, strand, source);
            let lane = strand.lanes.first();
            let id = read(barrier.id)[lane] as u32 as usize;
            if id >= BARRIERS {
                let detail = format!("there is no barrier {id}: a block has {BARRIERS}");
                return Err(Trap::new(FaultKind::IllegalInstruction, lane, detail).blame(strand.pc));
            }
            let threads = barrier
                .threads
                .map(|threads| read(threads)[lane] as u32)
                .filter(|&threads| threads > 0);
            let arrival = arrival.get_or_insert(Arrival {
                id,
                threads,
                waits: false,
                tally: Tally::default(),
            });
            if arrival.id != id {
                return Err(self.deadlock(program, strand));
            }
            arrival.waits |= barrier.kind != BarrierKind::Arrive;
            arrival.tally.threads += strand.lanes.len();
            arrival.tally.in_favour +=
                (Lanes::set_in(read(barrier.predicate)) & strand.lanes).len();
        }
        Ok(arrival.expect("a live lane that can't run is parked"))
    }

    fn deadlock(&self, program: &Program, stuck: Strand) -> Box<Trap> {
        let others = self
            .parked
            .iter()
            .filter(|other| other.lanes != stuck.lanes)
            .take(4)
            .map(|other| {
                format!(
                    "lanes {:#010x} wait on PTX line {}",
                    other.lanes.0, program.instructions[other.pc as usize].line
                )
            });
        let others: Vec<_> = others.collect();
        let cause = if others.is_empty() {
            "their masks disagree".into()
        } else {
            others.join(", and ")
        };
        let detail = format!(
            "deadlock: the barrier that lanes {:#010x} wait at can never complete, as {cause}",
            stuck.lanes.0
        );
        Trap::new(FaultKind::Deadlock, stuck.lanes.first(), detail).blame(stuck.pc)
    }

    pub fn leave_barrier(&mut self, program: &Program, tally: Tally) {
        for strand in self.parked.drain(..) {
            self.ready.push(strand.next());
            let Some(barrier) = barrier_at(program, strand) else {
                continue;
            };
            let value = match barrier.kind {
                BarrierKind::Arrive | BarrierKind::Sync => continue,
                BarrierKind::Count => tally.in_favour.into(),
                BarrierKind::All => (tally.in_favour == tally.threads).into(),
                BarrierKind::Any => (tally.in_favour > 0).into(),
            };
            self.registers
                .write(strand, barrier.result, &[value; WARP_SIZE]);
        }
    }
}

fn barrier_at(program: &Program, strand: Strand) -> Option<&Barrier> {
    match &program.instructions[strand.pc as usize].op {
        Op::Control(Control::Barrier(barrier)) => Some(barrier),
        _ => None,
    }
}
