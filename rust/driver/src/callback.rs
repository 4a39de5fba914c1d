//! Stream callbacks, and keeping a stream alive for as long as the driver's thread for them uses it.
//!
//! That thread of driver 580 lets go of a stream, and only then takes the stream's lock once more. If
//! the stream is destroyed by then, any allocation that fails frees that lock, and the process can
//! abort. The thread does so in two cases:
//!
//! - After each callback. No wait covers the gap. It has surely ended only when the same thread
//!   starts its next callback, so each callback shares in owning its stream until then.
//! - When it finishes off any stream that was destroyed before the driver had seen its work end. So
//!   a stream is destroyed only when it is idle, and after a wait that returns at once.

use std::collections::HashMap;
use std::ffi::{c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::{mem, ptr};

use cudarc::driver::sys::{CUevent_flags, CUstream, CUstream_flags, CUstreamCaptureMode};

use crate::device::IN_CALLBACK;
use crate::owned::Owned;
use crate::stream::readiness;
use crate::{Device, Event, Result, Stream, lock};

/// A share in a stream of ours. The default stream is never destroyed, and needs none.
type Claim = Option<Arc<Owned<CUstream>>>;

/// The streams that a device's callbacks have run on.
#[derive(Default)]
pub(crate) struct CalledBack {
    /// The latest one for each of the driver's threads.
    latest: HashMap<usize, Claim>,
    /// Closed streams that no callback keeps alive, and that are still to be destroyed.
    retired: Vec<Owned<CUstream>>,
}

impl Device {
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

    /// Destroys the stream, if it is ours. One that is busy, or that its callbacks keep alive, is left
    /// to a later close of another stream.
    pub fn close(self) -> Result<()> {
        let device = self.device();
        let mut retired = mem::take(&mut lock(&device.called_back).retired);
        retired.retain(|stream| !try_settle(stream));
        lock(&device.called_back).retired.append(&mut retired);

        if let Some(relay) = lock(&self.relay).take() {
            relay.stream.close()?;
            relay.baton.close()?;
        }
        let handle = self.raw().addr();
        match self.owner.map(Arc::into_inner) {
            None => return Ok(()),
            Some(Some(stream)) if try_settle(&stream) => return stream.close(),
            Some(busy) => lock(&device.called_back).retired.extend(busy),
        }
        // A test that counts what is live must not take it for a leak.
        tell_emulator(device, "retired", &handle.to_string());
        Ok(())
    }
}

/// Shows the driver that a stream's work has ended, unless it has not. A stream that can't be asked
/// counts as settled, so that it is not kept for ever.
fn try_settle(stream: &Owned<CUstream>) -> bool {
    let device = stream.device;
    // The program has not asked for this wait, so it must not hide a race from the checks.
    tell_emulator(device, "background", "1");
    let mut mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED as i32;
    // SAFETY: the stream is live, and the pointer is to a mode.
    let is_idle = device.enter("Waiting for a closed stream", |api| unsafe {
        // In any other mode, the query would break another library's capture.
        api.cuThreadExchangeStreamCaptureMode(&raw mut mode)?;
        let waited = api.cuStreamQuery(stream.raw);
        let waited = waited.and_then(|()| api.cuStreamSynchronize(stream.raw));
        api.cuThreadExchangeStreamCaptureMode(&raw mut mode)?;
        readiness(waited)
    });
    tell_emulator(device, "background", "0");
    is_idle.unwrap_or(true)
}

fn tell_emulator(device: &Device, key: &str, value: &str) {
    if device.driver().is_emulator() {
        drop(device.driver().control(key, value));
    }
}
