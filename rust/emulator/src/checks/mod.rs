//! The checks that `cudajvm.emulator.check` turns on: those between streams, which are made here,
//! and the settings and findings of those within a kernel, which the interpreter makes.
//!
//! No driver function returns a finding, since its caller may be a poll or a release that has nobody
//! to tell. They wait here until they are asked for.
//!
//! The lock here is taken after the driver's, and nothing waits while it is held.

mod findings;
mod footprint;
mod order;
mod pinned;
mod settings;
mod streams;

use std::cell::Cell;
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use cudajvm_interpreter::{self as interpreter, Checks, FindingKind, Memory};

pub use footprint::{Footprint, copied};
pub use order::Clock;
pub use pinned::Use;
pub use settings::{Kind, Selection, Suppression, parse_time_limit};
pub use streams::{Step, Title};

use findings::Finding;

use crate::handle::Handle;
use crate::lock;
use crate::scheduler::Ticket;

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(60);

thread_local! {
    /// Whether this thread polls on the library's behalf. What it learns depends on timing, and the
    /// program doesn't know it, so it must not hide a race.
    static IN_BACKGROUND: Cell<bool> = const { Cell::new(false) };

    static LAST_TASK: Cell<u64> = const { Cell::new(0) };
}

/// The serial of the last task that this thread submitted, or 0.
pub fn last_task() -> u64 {
    LAST_TASK.get()
}

pub fn set_background(is_background: bool) {
    IN_BACKGROUND.set(is_background);
}

#[derive(Default)]
pub struct Checker {
    /// Outside the lock, so that calls pay nothing while the checks are off.
    selection: AtomicU8,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    time_limit: Option<Duration>,
    findings: findings::Findings,
    timeline: order::Timeline,
    history: streams::History,
    watches: pinned::Watches,
}

impl State {
    fn report(&mut self, findings: impl IntoIterator<Item = Finding>) {
        findings.into_iter().for_each(|it| self.findings.add(it));
    }
}

impl Checker {
    pub fn selection(&self) -> Selection {
        Selection(self.selection.load(Ordering::Relaxed))
    }

    pub fn select(&self, selection: Selection) {
        self.selection.store(selection.0, Ordering::Relaxed);
    }

    pub fn set_time_limit(&self, limit: Duration) {
        lock(&self.state).time_limit = Some(limit);
    }

    /// What the interpreter is to look for. A kernel whose timeout is suppressed is not stopped.
    pub fn in_kernel(&self, device: usize, kernel: &str) -> Checks {
        let selection = self.selection();
        let time_limit = selection.has(Kind::Timeout).then(|| lock(&self.state));
        Checks {
            races: selection.has(Kind::Race),
            same_value_races: selection.has(Kind::SameValue),
            uninitialised: selection.has(Kind::Uninitialized),
            overruns: selection.has(Kind::Overrun),
            time_limit: time_limit
                .filter(|state| !state.findings.is_suppressed(device, kernel, Kind::Timeout))
                .map(|state| state.time_limit.unwrap_or(DEFAULT_TIME_LIMIT)),
            footprint: selection.has(Kind::Stream),
        }
    }

    /// Replaces the suppressions of one device, or those of all.
    pub fn suppress(&self, device: Option<usize>, suppressions: Vec<Suppression>) {
        let findings = &mut lock(&self.state).findings;
        match device {
            Some(device) => findings.suppress_on(device, suppressions),
            None => findings.suppressions = suppressions,
        }
    }

    pub fn report(&self, device: usize, finding: interpreter::Finding) {
        let kind = match finding.kind {
            FindingKind::Race => Kind::Race,
            FindingKind::Uninitialised => Kind::Uninitialized,
            FindingKind::Overrun => Kind::Overrun,
            FindingKind::TimeLimit => Kind::Timeout,
        };
        lock(&self.state).findings.add(Finding {
            device,
            kind,
            kernels: vec![finding.kernel],
            message: finding.message,
        });
    }

    pub fn take_findings(&self, device: usize) -> String {
        lock(&self.state).findings.take(device)
    }

    /// The state, if any check needs to know the order of tasks.
    fn ordering(&self) -> Option<MutexGuard<'_, State>> {
        let selection = self.selection();
        (selection.has(Kind::Stream) || selection.has(Kind::Pinned)).then(|| lock(&self.state))
    }

    /// Notes a task, which `submit` hands to the scheduler. The driver's lock must be held, so that
    /// nobody waits for the ticket before it is known here.
    pub fn submit(
        &'static self,
        stream: Handle,
        after: &[Ticket],
        submit: impl FnOnce(Option<Task>) -> Ticket,
    ) -> Ticket {
        let Some(mut state) = self.ordering() else {
            return submit(None);
        };
        let point = state.timeline.advance(stream, after);
        let horizon = state.timeline.horizon();
        state.watches.forget_before(horizon);
        state.history.unfinished.insert(point.position.serial);
        drop(state);
        LAST_TASK.set(point.position.serial);
        let ticket = submit(Some(Task {
            checker: self,
            point: point.clone(),
        }));
        lock(&self.state).timeline.name(ticket, point);
        ticket
    }

    /// What has ended once these tasks have.
    pub fn clock_of(&self, tickets: &[Ticket]) -> Option<Clock> {
        Some(self.ordering()?.timeline.clock_of(tickets))
    }

    /// What has ended once the device's tasks so far have.
    pub fn clock_of_device(&self, device: usize) -> Option<Clock> {
        Some(self.ordering()?.timeline.clock_of_device(device))
    }

    /// The host has waited for these tasks, so they precede what it submits next. Which of its
    /// threads waited makes no difference, as we can't see how those order each other.
    pub fn note_awaited(&self, ended: Option<Clock>) {
        self.note_ended(ended.as_ref(), !IN_BACKGROUND.get());
    }

    /// The serial of the last task of any thread.
    pub fn task_count(&self) -> u64 {
        lock(&self.state).timeline.now()
    }

    /// The library has waited for these tasks on the program's behalf. It may have made no call for
    /// that, since a poll in the background had seen them end.
    pub fn note_awaited_tasks(
        &self,
        serials: RangeInclusive<u64>,
        is_meant: impl Fn(Ticket) -> bool,
    ) {
        let mut tickets = lock(&self.state).timeline.tickets(serials);
        tickets.retain(|&ticket| is_meant(ticket));
        if !tickets.is_empty() {
            self.note_ended(self.clock_of(&tickets).as_ref(), true);
        }
    }

    /// A call such as a free has waited for these tasks, which a program should not rely on.
    pub fn note_drained(&self, ended: Option<Clock>) {
        self.note_ended(ended.as_ref(), false);
    }

    fn note_ended(&self, ended: Option<&Clock>, is_awaited: bool) {
        let Some(ended) = ended else { return };
        let state = &mut *lock(&self.state);
        let findings = state.watches.note_ended(ended);
        state.report(findings);
        state
            .history
            .note_ended(ended, state.timeline.now(), is_awaited);
        if is_awaited {
            state.timeline.forget(ended);
        }
    }
}

/// A task that has been submitted. Dropping it says that the task has ended.
pub struct Task {
    checker: &'static Checker,
    pub point: order::Point,
}

impl Task {
    /// Says, while the task is being queued, what one of its operations will do with host memory.
    pub fn will_use(&self, device: usize, node: usize, used: Use) {
        if self.checker.selection().has(Kind::Pinned) {
            let mut state = lock(&self.checker.state);
            let findings = state.watches.queue(device, &self.point, node, used);
            state.report(findings);
        }
    }

    pub fn will_call_back(&self) {
        lock(&self.checker.state)
            .watches
            .add_callback(self.point.position);
    }

    /// A callback, or a copy on the caller's thread, tells the host that all before it has ended.
    pub fn tell_host(&self) {
        self.checker.note_ended(Some(&self.point.clock), true);
    }

    pub fn begin(&self, node: usize) {
        let mut state = lock(&self.checker.state);
        let finding = state.watches.begin((self.point.position, node));
        state.report(finding);
    }

    /// `ancestors` marks the task's earlier operations that this one follows.
    pub fn end(&self, step: Step, ancestors: &[bool], memory: &Memory) {
        let mut state = lock(&self.checker.state);
        state.watches.end((self.point.position, step.node));
        if self.checker.selection().has(Kind::Stream) {
            let findings = state.history.add(step, ancestors, memory);
            state.report(findings);
        }
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        let mut state = lock(&self.checker.state);
        state.history.unfinished.remove(&self.point.position.serial);
        state.watches.end_task(self.point.position);
    }
}
