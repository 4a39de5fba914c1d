//! A block: its shared memory, its barriers, and the turns of its warps.

use std::mem;
use std::time::Instant;

use super::grid::{Grid, coordinates};
use super::step::Machine;
use super::warp::{Arrival, Pause, Tally, Warp};
use super::worker::Reused;
use super::{Step, Trap};
use crate::FaultKind;
use crate::lanes::WARP_SIZE;
use crate::memory::Bytes;

pub(super) const BARRIERS: usize = 16;

/// The state of a block after each of its warps has had a turn, from the most urgent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Round {
    Busy,
    Asleep(Instant),
    Finished,
}

/// What a block's warps see of it.
pub(super) struct Common {
    pub number: u64,
    pub index: [u32; 3],
    pub shared: Bytes,
}

/// A warp has registers only from its first turn to its end, so warps that never wait share one set.
enum Seat {
    Unstarted,
    Running(Warp),
    AtBarrier(Warp, usize),
    Exited,
}

#[derive(Clone, Copy, Default)]
struct BarrierState {
    warps: usize,
    /// How many threads it waits for, if not all.
    threads: Option<u32>,
    tally: Tally,
}

pub(super) struct Block {
    common: Common,
    seats: Vec<Seat>,
    unfinished: usize,
    barriers: [BarrierState; BARRIERS],
    /// Set when a warp sleeps or spins.
    pub is_waiting: bool,
}

impl Block {
    /// `None` after a fault.
    pub fn new(grid: &Grid<'_>, number: u64) -> Option<Self> {
        let index = coordinates(number, grid.launch.grid);
        let Some(shared) = Bytes::zeroed(grid.shared_end - grid.plan.shared_start) else {
            grid.fail(
                index,
                0,
                &Trap::new(
                    FaultKind::OutOfResources,
                    0,
                    "the host has no room for its shared memory",
                ),
            );
            return None;
        };
        let warps = grid.threads.div_ceil(WARP_SIZE);
        Some(Self {
            common: Common {
                number,
                index,
                shared,
            },
            seats: (0..warps).map(|_| Seat::Unstarted).collect(),
            unfinished: warps,
            barriers: Default::default(),
            is_waiting: false,
        })
    }

    pub fn run_round(&mut self, grid: &Grid<'_>, reused: &mut Reused) -> Round {
        let mut round = Round::Finished;
        for number in 0..self.seats.len() {
            match self.take_turn(grid, reused, number) {
                Ok(outcome) => round = round.min(outcome),
                Err(trap) => {
                    grid.fail(self.common.index, number, &trap);
                    return Round::Finished;
                }
            }
        }
        if round == Round::Finished {
            self.report_deadlock(grid);
        }
        round
    }

    /// Gives `Finished` if the warp could not run.
    fn take_turn(&mut self, grid: &Grid<'_>, reused: &mut Reused, number: usize) -> Step<Round> {
        if matches!(self.seats[number], Seat::AtBarrier(..) | Seat::Exited) {
            return Ok(Round::Finished);
        }
        let mut warp = match mem::replace(&mut self.seats[number], Seat::Exited) {
            Seat::Running(warp) => warp,
            _ => reused.warps.pop().unwrap_or_default().start(grid, number)?,
        };
        let pause = Machine::new(grid, &self.common, &mut warp, &mut reused.allocations).run()?;
        self.is_waiting |= warp.take_has_waited();
        match pause {
            Pause::Preempted => self.seats[number] = Seat::Running(warp),
            Pause::Asleep(until) => {
                self.seats[number] = Seat::Running(warp);
                return Ok(Round::Asleep(until));
            }
            Pause::Arrived(arrival) => self.arrive(grid, warp, arrival),
            Pause::Exited => {
                reused.warps.push(warp);
                self.unfinished -= 1;
                if self.unfinished == 0 {
                    return Ok(Round::Finished);
                }
                (0..BARRIERS).for_each(|id| self.release_if_complete(grid, id));
            }
        }
        Ok(Round::Busy)
    }

    fn arrive(&mut self, grid: &Grid<'_>, mut warp: Warp, arrival: Arrival) {
        let barrier = &mut self.barriers[arrival.id];
        barrier.warps += 1;
        barrier.threads = arrival.threads;
        barrier.tally.threads += arrival.tally.threads;
        barrier.tally.in_favour += arrival.tally.in_favour;
        let seat = &mut self.seats[warp.number];
        if arrival.waits {
            *seat = Seat::AtBarrier(warp, arrival.id);
        } else {
            warp.leave_barrier(grid.program, arrival.tally);
            *seat = Seat::Running(warp);
        }
        self.release_if_complete(grid, arrival.id);
    }

    /// Hardware counts whole warps, and a barrier for all threads does not wait for exited ones.
    fn awaited_warps(&self, id: usize) -> usize {
        self.barriers[id]
            .threads
            .map_or(self.unfinished, |threads| {
                (threads as usize).div_ceil(WARP_SIZE)
            })
    }

    fn release_if_complete(&mut self, grid: &Grid<'_>, id: usize) {
        let arrived = self.barriers[id].warps;
        if arrived == 0 || arrived < self.awaited_warps(id) {
            return;
        }
        let tally = mem::take(&mut self.barriers[id]).tally;
        for seat in &mut self.seats {
            *seat = match mem::replace(seat, Seat::Exited) {
                Seat::AtBarrier(mut warp, at) if at == id => {
                    warp.leave_barrier(grid.program, tally);
                    Seat::Running(warp)
                }
                other => other,
            };
        }
    }

    /// When no warp can run, any that remains is stuck.
    fn report_deadlock(&self, grid: &Grid<'_>) {
        let mut stuck = self.seats.iter().filter_map(|seat| match seat {
            Seat::AtBarrier(warp, id) => Some((warp, *id)),
            _ => None,
        });
        let Some((warp, id)) = stuck.next() else {
            return;
        };
        let others = match stuck.find(|&(_, other)| other != id) {
            Some((warp, other)) => {
                let line = grid.program.instructions[warp.first_parked().pc as usize].line;
                format!(
                    "warp {} waits at barrier {other} on PTX line {line}",
                    warp.number
                )
            }
            None => "no other can come".into(),
        };
        let (arrived, awaited) = (self.barriers[id].warps, self.awaited_warps(id));
        let detail = format!(
            "deadlock: barrier {id} can never complete: {arrived} of its {awaited} warps have arrived, and {others}"
        );
        let strand = warp.first_parked();
        let trap = Trap::new(FaultKind::Deadlock, strand.lanes.first(), detail).blame(strand.pc);
        grid.fail(self.common.index, warp.number, &trap);
    }
}
