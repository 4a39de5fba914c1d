//! Streams, and the order that they give to work.
//!
//! Work follows the earlier work of its stream. Work on the legacy default stream also follows that
//! of the context's blocking streams, and theirs follows it.

use std::cell::Cell;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::capture::Position;
use super::operation::Operation;
use super::task::Batch;
use super::{Call, Driver, IN_CALLBACK, State};
use crate::checks::Task;
use crate::error::{Code, Result, not_emulated, require};
use crate::handle::Handle;
use crate::scheduler::{Ticket, Work};

pub const PRIORITIES: RangeInclusive<i32> = -5..=0;

const NON_BLOCKING: u32 = 1;
const LEGACY_STREAM: Handle = Handle(1);
const PER_THREAD_STREAM: Handle = Handle(2);

thread_local! {
    /// On a callback thread, the claim of its latest callback.
    static LAST_CLAIM: Cell<Option<Arc<()>>> = const { Cell::new(None) };
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Legacy,
    Blocking,
    NonBlocking,
}

pub struct Stream {
    pub device: usize,
    kind: Kind,
    priority: i32,
    /// Its last task.
    tail: Option<Ticket>,
    pub capture: Option<Position>,
    /// Shared with each of its callbacks, until the next callback of any stream starts.
    callback_claim: Arc<()>,
    /// Whether the application has closed it, and it is kept only for its work or its callbacks.
    pub is_retired: bool,
}

impl Stream {
    fn new(device: usize, kind: Kind, priority: i32) -> Stream {
        Stream {
            device,
            kind,
            priority,
            tail: None,
            capture: None,
            callback_claim: Arc::default(),
            is_retired: false,
        }
    }

    pub fn legacy(device: usize) -> Stream {
        Stream::new(device, Kind::Legacy, 0)
    }

    pub fn is_legacy(&self) -> bool {
        self.kind == Kind::Legacy
    }

    pub fn is_blocking(&self) -> bool {
        self.kind == Kind::Blocking
    }
}

/// A stream that was found to be live, in a context that is usable.
#[derive(Clone, Copy)]
pub struct Queue {
    pub handle: Handle,
    pub device: usize,
}

impl State {
    /// Looks up a stream in order to ask about it.
    pub(super) fn find_stream(&mut self, stream: Handle) -> Result<Queue> {
        let (handle, device) = match stream {
            Handle::NULL | LEGACY_STREAM => {
                let device = self.current()?;
                (self.context(device)?.legacy_stream, device)
            }
            PER_THREAD_STREAM => return Err(not_emulated("the per-thread default stream")),
            _ => (stream, self.streams.get(stream)?.device),
        };
        self.context(device)?;
        Ok(Queue { handle, device })
    }

    /// Looks up a stream in order to add to its work, or wait for it.
    pub(super) fn queue(&mut self, stream: Handle) -> Result<Queue> {
        let queue = self.find_stream(stream)?;
        if self.streams.get(queue.handle)?.is_legacy() {
            self.refuse_legacy_stream_in_capture(queue.device)?;
        }
        Ok(queue)
    }

    /// The tasks that must finish for the stream to be idle.
    fn outstanding(&mut self, queue: Queue) -> Result<Vec<Ticket>> {
        self.refuse_in_capture(queue, "waiting for a stream, or querying it,")?;
        self.refuse_in_strict_capture()?;
        let stream = self.streams.get(queue.handle)?;
        let mut tickets = Vec::from_iter(stream.tail);
        if stream.is_legacy() {
            tickets.extend(self.context(queue.device)?.blocking_tails.values());
        }
        Ok(tickets)
    }
}

impl Call {
    pub fn create_stream(mut self, flags: u32, priority: i32) -> Result<Handle> {
        let device = self.state.current()?;
        require(flags & !NON_BLOCKING == 0)?;
        let kind = if flags == NON_BLOCKING {
            Kind::NonBlocking
        } else {
            Kind::Blocking
        };
        let priority = priority.clamp(*PRIORITIES.start(), *PRIORITIES.end());
        Ok(self
            .state
            .streams
            .insert(Stream::new(device, kind, priority)))
    }

    /// Does not wait: the stream's work still runs, and the legacy stream still follows it.
    ///
    /// A GPU's driver locks a stream just after each of its callbacks, and crashes if the stream has
    /// been freed by then. Here that is an error, whatever the timing.
    pub fn destroy_stream(mut self, stream: Handle) -> Result<()> {
        let found = self.state.streams.get(stream)?;
        let (device, is_claimed) = (found.device, Arc::strong_count(&found.callback_claim) > 1);
        let tails = &mut self.state.context(device)?.blocking_tails;
        if is_claimed {
            return Err(Code::ILLEGAL_STATE.because(
                "a GPU's driver may use this stream until another stream's callback has started \
                 after its last one",
            ));
        }
        if let Some(tail) = tails.remove(&stream) {
            let mut after = vec![tail];
            after.extend(tails.get(&Handle::NULL));
            let queue = Queue {
                handle: stream,
                device,
            };
            let joined = self.schedule(queue, &after, |_, _| Work::Join);
            self.state
                .context(device)?
                .blocking_tails
                .insert(Handle::NULL, joined);
        }
        self.state.leave_capture(stream);
        self.state.streams.remove(stream).map(drop)
    }

    pub fn stream_flags(mut self, stream: Handle) -> Result<u32> {
        let kind = self.stream(stream)?.kind;
        Ok(if kind == Kind::NonBlocking {
            NON_BLOCKING
        } else {
            0
        })
    }

    pub fn stream_priority(mut self, stream: Handle) -> Result<i32> {
        Ok(self.stream(stream)?.priority)
    }

    pub fn stream_context(mut self, stream: Handle) -> Result<Handle> {
        let device = self.stream(stream)?.device;
        Ok(self.state.devices[device].context_handle)
    }

    fn stream(&mut self, stream: Handle) -> Result<&Stream> {
        let queue = self.state.find_stream(stream)?;
        self.state.streams.get(queue.handle)
    }

    pub fn synchronize_stream(mut self, stream: Handle) -> Result<()> {
        let queue = self.state.queue(stream)?;
        let tickets = self.state.outstanding(queue)?;
        self.wait_for(queue.device, Some(queue.handle), &tickets)
    }

    pub fn query_stream(mut self, stream: Handle) -> Result<()> {
        let queue = self.state.queue(stream)?;
        let tickets = self.state.outstanding(queue)?;
        self.query(queue.device, &tickets)
    }

    /// The tasks are the last of a stream, or with `None` of the whole device.
    pub(super) fn wait_for(
        self,
        device: usize,
        stream: Option<Handle>,
        tickets: &[Ticket],
    ) -> Result<()> {
        let (mut call, ()) = self.unlocked(|driver| {
            tickets
                .iter()
                .for_each(|&ticket| driver.scheduler.wait(ticket));
            driver
                .checker
                .note_awaited(driver.checker.clock_of(tickets));
        });
        if let Some(&last) = tickets.iter().max() {
            call.state.see_frees(stream, last);
        }
        call.finish_wait(device)
    }

    pub(super) fn query(&self, device: usize, tickets: &[Ticket]) -> Result<()> {
        let finished = tickets
            .iter()
            .all(|&ticket| self.driver.scheduler.is_finished(ticket));
        // In this order, work that has just faulted is never reported as a success.
        self.state.devices[device].health.check()?;
        if finished {
            let checker = &self.driver.checker;
            checker.note_awaited(checker.clock_of(tickets));
            Ok(())
        } else {
            Err(Code::NOT_READY.into())
        }
    }

    /// The callback gets the device's status, and runs even if earlier work has faulted.
    pub fn add_callback(
        mut self,
        stream: Handle,
        callback: impl FnOnce(Code) + Send + 'static,
    ) -> Result<()> {
        let queue = self.state.queue(stream)?;
        self.state.refuse_in_capture(queue, "adding a callback")?;
        let claim = Arc::clone(&self.state.streams.get(queue.handle)?.callback_claim);
        let work = |call: &Call, task: Option<Task>| {
            let device = &call.state.devices[queue.device];
            let health = Arc::clone(&device.health);
            task.iter().for_each(Task::will_call_back);
            let job = Box::new(move || {
                IN_CALLBACK.set(true);
                LAST_CLAIM.set(Some(claim));
                task.iter().for_each(Task::tell_host);
                callback(
                    health
                        .check()
                        .map_or_else(|fault| fault.code, |()| Code::SUCCESS),
                );
            });
            Work::Job(Arc::clone(&device.callbacks), job)
        };
        self.submit_with(queue, None, work).map(drop)
    }

    /// Queues an operation, or records it if the stream is capturing.
    pub(super) fn enqueue(&mut self, queue: Queue, operation: Operation) -> Result<()> {
        if self.state.is_capturing(queue) {
            return self.state.capture_operation(queue, operation);
        }
        let batch = Arc::new(Batch::of(operation));
        self.submit_batch(queue, None, batch).map(drop)
    }

    /// Appends a task to the stream. It also follows `after`.
    pub(super) fn submit(
        &mut self,
        queue: Queue,
        after: Option<Ticket>,
        work: Work,
    ) -> Result<Ticket> {
        self.submit_with(queue, after, |_, _| work)
    }

    /// As [`submit`](Self::submit), for work that tells the checks what it does, if they are on.
    pub(super) fn submit_with(
        &mut self,
        queue: Queue,
        after: Option<Ticket>,
        work: impl FnOnce(&Call, Option<Task>) -> Work,
    ) -> Result<Ticket> {
        let State {
            devices, streams, ..
        } = &mut *self.state;
        let context = devices[queue.device]
            .context
            .as_mut()
            .ok_or(Code::CONTEXT_IS_DESTROYED)?;
        let stream = streams.get(queue.handle)?;
        let mut predecessors: Vec<_> = after.into_iter().chain(stream.tail).collect();
        match stream.kind {
            Kind::Legacy => {
                predecessors.extend(context.blocking_tails.drain().map(|(_, tail)| tail))
            }
            Kind::Blocking => predecessors.extend(streams.get(context.legacy_stream)?.tail),
            Kind::NonBlocking => {}
        }
        let ticket = self.schedule(queue, &predecessors, work);
        let stream = self.state.streams.get_mut(queue.handle)?;
        stream.tail = Some(ticket);
        if let (true, Some(context)) = (
            stream.is_blocking(),
            &mut self.state.devices[queue.device].context,
        ) {
            context.blocking_tails.insert(queue.handle, ticket);
        }
        Ok(ticket)
    }

    fn schedule(
        &self,
        queue: Queue,
        after: &[Ticket],
        work: impl FnOnce(&Call, Option<Task>) -> Work,
    ) -> Ticket {
        let Driver {
            checker, scheduler, ..
        } = self.driver;
        checker.submit(queue.handle, after, |task| {
            scheduler.submit(queue.device, after, work(self, task))
        })
    }
}
