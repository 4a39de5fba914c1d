//! Streams.

use std::fmt::Display;
use std::ptr;
use std::sync::{Arc, Mutex};

use cudarc::driver::sys::CUstream;

use crate::api::{Api, Call, Failure, output};
use crate::callback::Relay;
use crate::owned::Owned;
use crate::{Device, Error, Event, Result, Status};

/// The driver's other name for the legacy default stream.
const LEGACY: usize = 1;

/// A queue of work on a device.
pub struct Stream {
    device: &'static Device,
    handle: usize,
    /// Shared with the stream's callbacks.
    pub(crate) owner: Option<Arc<Owned<CUstream>>>,
    /// Made for the first callback, if the stream is another library's.
    pub(crate) relay: Mutex<Option<Box<Relay>>>,
}

impl Stream {
    /// Creates a stream.
    pub fn new(device: &'static Device, flags: u32, priority: i32) -> Result<Self> {
        let owner = device.enter_with_room("Creating a stream", |api| {
            // SAFETY: the one pointer is an output.
            Owned::create(device, |stream| unsafe {
                api.cuStreamCreateWithPriority(stream, flags, priority)
            })
        })?;
        Ok(Self {
            device,
            handle: owner.raw.expose_provenance(),
            owner: Some(Arc::new(owner)),
            relay: Mutex::default(),
        })
    }

    /// The device's legacy default stream.
    pub fn legacy(device: &'static Device) -> Self {
        Self {
            device,
            handle: 0,
            owner: None,
            relay: Mutex::default(),
        }
    }

    /// Uses a stream that another library made in the device's primary context, and still owns.
    ///
    /// # Safety
    /// `handle` must be a stream that outlives the result. The driver can't check that.
    pub unsafe fn foreign(device: &'static Device, handle: usize) -> Result<Self> {
        let stream = Self {
            handle,
            ..Self::legacy(device)
        };
        // SAFETY: the stream is live by the caller's word.
        let is_ours = device.enter("Looking up a stream", |api| unsafe {
            Ok(stream.is_legacy()
                || output(|context| api.cuStreamGetCtx(stream.raw(), context))?
                    == device.context()?)
        })?;
        let ordinal = device.ordinal();
        is_ours.then_some(stream).ok_or_else(|| {
            Error::new(
                Status::INVALID_HANDLE,
                format_args!(
                    "stream {handle:#x} is not in the primary context of device {ordinal}"
                ),
            )
        })
    }

    /// The device that runs the stream's work.
    pub fn device(&self) -> &'static Device {
        self.device
    }

    /// Makes a hot call on this stream, binding the context only if it has to be.
    #[inline]
    pub(crate) fn enqueue<T>(
        &self,
        operation: impl Display,
        call: impl FnMut(&Api) -> Call<T>,
    ) -> Result<T> {
        if self.is_legacy() {
            self.device.enter(operation, call)
        } else {
            self.device.enter_unbound(operation, call)
        }
    }

    fn is_legacy(&self) -> bool {
        self.handle <= LEGACY
    }

    pub(crate) fn is_foreign(&self) -> bool {
        self.owner.is_none() && !self.is_legacy()
    }

    /// The driver's handle.
    pub fn raw(&self) -> CUstream {
        ptr::with_exposed_provenance_mut(self.handle)
    }

    /// The flags that the stream was created with.
    pub fn flags(&self) -> Result<u32> {
        // SAFETY: the stream is live, and the pointer is an output.
        self.device.enter("Reading a stream's flags", |api| unsafe {
            output(|flags| api.cuStreamGetFlags(self.raw(), flags))
        })
    }

    /// The priority, clamped to the device's range.
    pub fn priority(&self) -> Result<i32> {
        // SAFETY: the stream is live, and the pointer is an output.
        self.device
            .enter("Reading a stream's priority", |api| unsafe {
                output(|priority| api.cuStreamGetPriority(self.raw(), priority))
            })
    }

    /// Whether all work so far is done.
    pub fn is_done(&self) -> Result<bool> {
        // SAFETY: the stream is live.
        self.enqueue("Querying a stream", |api| unsafe {
            readiness(api.cuStreamQuery(self.raw()))
        })
    }

    /// Waits for all work so far.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is live.
        self.enqueue("Waiting for a stream", |api| unsafe {
            api.cuStreamSynchronize(self.raw())
        })
    }

    /// Delays later work until `event` has happened.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        // SAFETY: both handles are live.
        self.device
            .enter("Making a stream wait for an event", |api| unsafe {
                api.cuStreamWaitEvent(self.raw(), event.raw(), 0)
            })
    }
}

/// Turns the result of a query into whether the work is done.
pub(crate) fn readiness(query: Call) -> Call<bool> {
    match query {
        Err(Failure {
            status: Status::NOT_READY,
            ..
        }) => Ok(false),
        result => result.map(|()| true),
    }
}
