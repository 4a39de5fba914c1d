//! A value that is made, used and dropped on one thread of its own, whichever threads ask.

use std::sync::mpsc::{Sender, channel};
use std::thread::{Builder, JoinHandle};

use crate::{Error, Result, Status};

/// The driver compiles on this thread. The room is a precaution, and costs only address space.
const STACK_BYTES: usize = 16 << 20;

type Job<T> = Box<dyn FnOnce(&mut Option<T>) + Send>;

pub(crate) struct Confined<T> {
    jobs: Sender<Job<T>>,
    thread: JoinHandle<()>,
}

impl<T: 'static> Confined<T> {
    pub fn new(name: &str, make: impl FnOnce() -> Result<T> + Send + 'static) -> Result<Self> {
        let (jobs, inbox) = channel::<Job<T>>();
        let serve = move || {
            let mut value = None;
            inbox.into_iter().for_each(|job| job(&mut value));
        };
        let thread = Builder::new()
            .name(name.to_owned())
            .stack_size(STACK_BYTES)
            .spawn(serve);
        let thread = thread.map_err(|cause| {
            Error::new(
                Status::OUT_OF_MEMORY,
                format_args!("Starting a thread failed: {cause}"),
            )
        })?;
        let confined = Self { jobs, thread };
        confined.run(|value| make().map(|made| *value = Some(made)))?;
        Ok(confined)
    }

    /// Runs `work` on the value's thread, after earlier calls, and waits for it.
    pub fn with<R: Send + 'static>(&self, work: impl FnOnce(&mut T) -> R + Send + 'static) -> R {
        self.run(|value| work(value.as_mut().expect("the value lives until `end`")))
    }

    /// Gives the value to `work` on its thread, and ends the thread.
    pub fn end<R: Send + 'static>(self, work: impl FnOnce(T) -> R + Send + 'static) -> R {
        let result = self.run(|value| work(value.take().expect("the value lives until `end`")));
        drop(self.jobs);
        self.thread
            .join()
            .expect("the thread has answered its last job");
        result
    }

    fn run<R: Send + 'static>(&self, work: impl FnOnce(&mut Option<T>) -> R + Send + 'static) -> R {
        let (answer, answered) = channel();
        // Neither end is gone unless a job has panicked, which the wait below passes on.
        drop(
            self.jobs
                .send(Box::new(move |value| drop(answer.send(work(value))))),
        );
        answered
            .recv()
            .expect("a job panicked on the value's thread")
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    #[test]
    fn every_use_is_on_the_thread_that_made_the_value() {
        let confined = Confined::new("test", || Ok(thread::current().id())).unwrap();
        let is_home = |home: &mut thread::ThreadId| *home == thread::current().id();
        assert!(thread::scope(|scope| scope
            .spawn(|| confined.with(is_home))
            .join()
            .unwrap()));
        assert!(confined.end(move |mut home| is_home(&mut home)));
    }
}
