//! Which tasks are certain to have ended before another begins, whatever the schedule.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::handle::Handle;
use crate::scheduler::Ticket;

/// How many submissions apart two tasks may be and still be compared. It bounds the memory and time
/// of the checks between streams in a program that never waits.
pub const WINDOW: u64 = 4096;

/// A task's stream, and its number among the submissions to all streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub stream: Handle,
    pub serial: u64,
}

/// A vector clock: for each stream, the last task that is known to have ended.
#[derive(Clone, Default)]
pub struct Clock(HashMap<Handle, u64>);

impl Clock {
    pub fn covers(&self, task: Position) -> bool {
        self.0
            .get(&task.stream)
            .is_some_and(|&last| last >= task.serial)
    }
}

/// A task, and all that has ended once it has.
#[derive(Clone)]
pub struct Point {
    pub position: Position,
    pub clock: Arc<Clock>,
}

#[derive(Default)]
pub struct Timeline {
    submitted: u64,
    /// The recent tasks that the host has not waited for.
    points: BTreeMap<Ticket, Point>,
}

impl Timeline {
    pub fn now(&self) -> u64 {
        self.submitted
    }

    /// Tasks before this one are compared with none that is still to be submitted.
    pub fn horizon(&self) -> u64 {
        self.submitted.saturating_sub(WINDOW)
    }

    /// The point of the next task.
    pub fn advance(&mut self, stream: Handle, after: &[Ticket]) -> Point {
        self.submitted += 1;
        let serial = self.submitted;
        let mut clock = self.clock_of(after);
        clock.0.insert(stream, serial);
        Point {
            position: Position { stream, serial },
            clock: Arc::new(clock),
        }
    }

    pub fn name(&mut self, ticket: Ticket, point: Point) {
        self.points.insert(ticket, point);
        if self.points.len() as u64 > 2 * WINDOW {
            let horizon = self.horizon();
            self.points
                .retain(|_, point| point.position.serial >= horizon);
        }
    }

    pub fn clock_of(&self, tickets: &[Ticket]) -> Clock {
        self.join(tickets.iter().filter_map(|ticket| self.points.get(ticket)))
    }

    pub fn clock_of_device(&self, device: usize) -> Clock {
        let points = self.points.iter();
        self.join(points.filter_map(|(ticket, point)| (ticket.device() == device).then_some(point)))
    }

    /// The tasks among `serials` that the host has not waited for.
    pub fn tickets(&self, serials: RangeInclusive<u64>) -> Vec<Ticket> {
        let points = self.points.iter();
        let within = points.filter(|(_, point)| serials.contains(&point.position.serial));
        within.map(|(&ticket, _)| ticket).collect()
    }

    /// Drops the tasks that the host has waited for: they precede whatever it submits from now on.
    pub fn forget(&mut self, ended: &Clock) {
        self.points.retain(|_, point| !ended.covers(point.position));
    }

    fn join<'a>(&self, points: impl Iterator<Item = &'a Point>) -> Clock {
        let mut joined = Clock::default();
        for (&stream, &serial) in points.flat_map(|point| &point.clock.0) {
            if serial >= self.horizon() {
                let last = joined.0.entry(stream).or_default();
                *last = serial.max(*last);
            }
        }
        joined
    }
}
