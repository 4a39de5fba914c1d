//! Stream callbacks, and keeping a stream alive for as long as they make the driver use it.
//!
//! After a callback, driver 580 lets the stream go on, and only then takes the stream's lock once
//! more. If the stream is destroyed by then, any allocation that fails frees that lock, and the
//! process can abort. No wait covers the gap. It has surely ended only when the same thread of the
//! driver starts its next callback, so each callback shares in owning its stream until then.

use std::collections::HashMap;
use std::ffi::{c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::{mem, ptr};

use cudarc::driver::sys::{CUevent_flags, CUstream, CUstream_flags};

use crate::device::IN_CALLBACK;
use crate::owned::Owned;
use crate::{Device, Event, Result, Stream, lock};

/// A share in a stream of ours. The default stream is never destroyed, and needs none.
type Claim = Option<Arc<Owned<CUstream>>>;

/// The streams that a device's callbacks have run on.
#[derive(Default)]
pub(crate) struct CalledBack {
    /// The latest one for each of the driver's threads.
    latest: HashMap<usize, Claim>,
    /// Closed ones that the driver has finished with. Its own thread may not destroy them.
    retired: Vec<Owned<CUstream>>,
}

impl Device {
    /// Destroys the closed streams that were kept for their callbacks, and no longer need to be.
    pub fn destroy_retired_streams(&self) {
        let retired = mem::take(&mut lock(&self.called_back).retired);
        drop(retired);
    }

    fn start_callback(&self, claim: Claim) {
        // `thread::current` would leave a destructor of ours on the driver's thread.
        let thread = IN_CALLBACK.with(|flag| ptr::from_ref(flag).addr());
        let mut streams = lock(&self.called_back);
        let previous = streams.latest.insert(thread, claim).flatten();
        streams.retired.extend(previous.and_then(Arc::into_inner));
    }
}

/// A stream of ours that runs the callbacks of another library's, which we can't keep alive.
pub(crate) struct Relay {
    stream: Stream,
    baton: Event,
}

impl Relay {
    fn new(device: &'static Device) -> Result<Self> {
        Ok(Self {
            stream: Stream::new(device, CUstream_flags::CU_STREAM_NON_BLOCKING as u32, 0)?,
            baton: Event::new(device, CUevent_flags::CU_EVENT_DISABLE_TIMING as u32)?,
        })
    }

    fn add_callback(
        &self,
        theirs: &Stream,
        callback: impl FnOnce() + Send + 'static,
    ) -> Result<()> {
        self.baton.record(theirs)?;
        self.stream.wait_for(&self.baton)?;
        self.stream.add_own_callback(callback)?;
        self.baton.record(&self.stream)?;
        theirs.wait_for(&self.baton)
    }
}

impl Stream {
    /// Runs `callback` on a thread of the driver once the work so far has ended, well or badly.
    pub fn add_callback(&self, callback: impl FnOnce() + Send + 'static) -> Result<()> {
        // The driver refuses a callback in a capture, and a relay would first join that capture.
        if !self.is_foreign() || self.is_capturing()? {
            return self.add_own_callback(callback);
        }
        let mut relay = lock(&self.relay);
        let relay = match &mut *relay {
            Some(relay) => relay,
            none => none.insert(Box::new(Relay::new(self.device())?)),
        };
        relay.add_callback(self, callback)
    }

    fn add_own_callback<F: FnOnce() + Send + 'static>(&self, callback: F) -> Result<()> {
        type Data<F> = (&'static Device, Claim, F);

        unsafe extern "C" fn run<F: FnOnce()>(_: CUstream, _: c_int, data: *mut c_void) {
            // SAFETY: `data` is the box made below, and the driver calls back exactly once.
            let (device, claim, callback) = *unsafe { Box::from_raw(data.cast::<Data<F>>()) };
            device.start_callback(claim);
            IN_CALLBACK.set(true);
            // The panic hook has reported it, and it must not unwind into the driver.
            drop(catch_unwind(AssertUnwindSafe(callback)));
            IN_CALLBACK.set(false);
        }

        self.device().enter("Adding a callback", |api| {
            let data: Data<F> = (self.device(), self.owner.clone(), callback);
            let data = Box::into_raw(Box::new(data));
            // SAFETY: the stream is live, and the driver owns `data` only if the call succeeds.
            unsafe {
                api.cuStreamAddCallback(self.raw(), run::<F>, data.cast(), 0)
                    .inspect_err(|_| drop(Box::from_raw(data)))
            }
        })
    }

    /// Destroys the stream, if it is ours. Its queued work still runs. One that its callbacks keep
    /// alive is left to [`Device::destroy_retired_streams`].
    pub fn close(self) -> Result<()> {
        if let Some(relay) = lock(&self.relay).take() {
            relay.stream.close()?;
            relay.baton.close()?;
        }
        let (driver, handle) = (self.device().driver(), self.raw().addr());
        match self.owner.map(Arc::into_inner) {
            Some(Some(last_owner)) => last_owner.close(),
            Some(None) if driver.is_emulator() => {
                // A test that counts what is live must not take it for a leak.
                drop(driver.control("retired", &handle.to_string()));
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
