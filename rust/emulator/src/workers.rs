//! Threads that exist only while there is work for them.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use crate::lock;

/// Callbacks run the application's code, a JVM's included, so they get a main thread's stack.
const STACK_BYTES: usize = 8 << 20;

pub type Job = Box<dyn FnOnce() + Send>;

/// A queue of jobs, served by up to `limit` threads.
pub struct Workers {
    name: &'static str,
    limit: usize,
    linger: Duration,
    queue: Mutex<Queue>,
    job_added: Condvar,
}

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Job>,
    threads: usize,
    idle: usize,
}

impl Workers {
    /// A thread ends when it has had nothing to do for `linger`.
    pub fn new(name: &'static str, limit: usize, linger: Duration) -> Arc<Workers> {
        Arc::new(Workers {
            name,
            limit,
            linger,
            queue: Mutex::default(),
            job_added: Condvar::new(),
        })
    }

    /// Starts the job at once if the limit allows: it may be what the running ones wait for.
    pub fn run(self: &Arc<Self>, job: Job) {
        let mut queue = lock(&self.queue);
        queue.jobs.push_back(job);
        if queue.jobs.len() <= queue.idle {
            self.job_added.notify_one();
        } else if queue.threads < self.limit {
            let workers = Arc::clone(self);
            let builder = thread::Builder::new()
                .name(self.name.into())
                .stack_size(STACK_BYTES);
            match builder.spawn(move || workers.serve()) {
                Ok(_) => queue.threads += 1,
                Err(error) => assert!(queue.threads > 0, "cannot start a thread: {error}"),
            }
        }
    }

    fn serve(&self) {
        while let Some(job) = self.next_job() {
            job();
        }
    }

    fn next_job(&self) -> Option<Job> {
        let mut queue = lock(&self.queue);
        queue.idle += 1;
        (queue, _) = self
            .job_added
            .wait_timeout_while(queue, self.linger, |queue| queue.jobs.is_empty())
            .unwrap_or_else(PoisonError::into_inner);
        queue.idle -= 1;
        let job = queue.jobs.pop_front();
        if job.is_none() {
            queue.threads -= 1;
        }
        job
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Barrier, mpsc};

    use super::*;

    #[test]
    fn jobs_that_wait_for_each_other_finish_and_their_threads_end() {
        let workers = Workers::new("test", 8, Duration::from_millis(1));
        let meeting = Arc::new(Barrier::new(9));
        for _ in 0..8 {
            let meeting = Arc::clone(&meeting);
            workers.run(Box::new(move || _ = meeting.wait()));
        }
        meeting.wait();
        while lock(&workers.queue).threads > 0 {
            thread::sleep(Duration::from_millis(1));
        }

        let (done, finished) = mpsc::channel();
        workers.run(Box::new(move || done.send(7).unwrap()));
        assert_eq!(finished.recv(), Ok(7));
    }
}
