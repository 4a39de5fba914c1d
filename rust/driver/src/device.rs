//! A device: what it tells without a context, and the binding of its context around a call.

use std::cell::Cell;
use std::fmt::Display;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, OnceLock};

use cudajvm_ptx::Capability;
use cudarc::driver::sys::{CUcontext, CUctx_st, CUdevice, CUdevice_attribute};

use crate::api::{Api, Call, Failure, output, text_output};
use crate::callback::CalledBack;
use crate::headroom::Headroom;
use crate::{Driver, Error, Result, Status};

thread_local! {
    /// Set while a stream callback runs. The driver may deadlock if it is called from one.
    pub(crate) static IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

/// One GPU.
pub struct Device {
    driver: &'static Driver,
    ordinal: usize,
    handle: CUdevice,
    /// The primary context, retained on first need and kept until the process ends.
    context: AtomicPtr<CUctx_st>,
    first_fault: OnceLock<Error>,
    pub(crate) headroom: Headroom,
    pub(crate) called_back: Mutex<CalledBack>,
}

impl Device {
    pub(crate) fn new(driver: &'static Driver, ordinal: usize, handle: CUdevice) -> Self {
        Self {
            driver,
            ordinal,
            handle,
            context: AtomicPtr::default(),
            first_fault: OnceLock::new(),
            headroom: Headroom::default(),
            called_back: Mutex::default(),
        }
    }

    /// The driver that runs this device.
    pub fn driver(&self) -> &'static Driver {
        self.driver
    }

    /// The device's number.
    pub fn ordinal(&self) -> usize {
        self.ordinal
    }

    /// The product name.
    pub fn name(&self) -> Result<String> {
        self.query("Reading the device's name", |api| {
            // SAFETY: the buffer's length is passed with it.
            text_output::<256>(|name, length| unsafe {
                api.cuDeviceGetName(name, length, self.handle)
            })
        })
    }

    /// The identity that NVML and `nvidia-smi` also know.
    pub fn uuid(&self) -> Result<[u8; 16]> {
        // SAFETY: the one pointer is an output of the right size.
        self.query("Reading the device's UUID", |api| unsafe {
            output(|uuid| api.cuDeviceGetUuid_v2(uuid, self.handle))
        })
    }

    /// The PCI address, as `domain:bus:device.function`.
    pub fn pci_bus_id(&self) -> Result<String> {
        self.query("Reading the device's PCI bus id", |api| {
            // SAFETY: the buffer's length is passed with it.
            text_output::<32>(|id, length| unsafe {
                api.cuDeviceGetPCIBusId(id, length, self.handle)
            })
        })
    }

    /// The size of the device's memory in bytes.
    pub fn total_memory(&self) -> Result<usize> {
        // SAFETY: the one pointer is an output.
        self.query("Reading the device's memory size", |api| unsafe {
            output(|bytes| api.cuDeviceTotalMem_v2(bytes, self.handle))
        })
    }

    /// The attribute with this number, or `None` if the driver doesn't know the number.
    pub fn find_attribute(&self, number: i32) -> Result<Option<i32>> {
        self.query(format_args!("Reading device attribute {number}"), |api| {
            // SAFETY: the one pointer is an output.
            match output(|value| unsafe { api.cuDeviceGetAttribute(value, number, self.handle) }) {
                Err(Failure {
                    status: Status::INVALID_VALUE,
                    ..
                }) => Ok(None),
                answer => answer.map(Some),
            }
        })
    }

    pub(crate) fn attribute(&self, attribute: CUdevice_attribute) -> Result<i32> {
        Ok(self.find_attribute(attribute as i32)?.unwrap_or(0))
    }

    /// The compute capability.
    pub fn capability(&self) -> Result<Capability> {
        use CUdevice_attribute::{
            CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR as MAJOR,
            CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR as MINOR,
        };
        Ok(Capability {
            major: self.attribute(MAJOR)? as u32,
            minor: self.attribute(MINOR)? as u32,
        })
    }

    /// Whether this device can be given access to the memory of `peer`.
    pub fn can_access_peer(&self, peer: &Self) -> Result<bool> {
        // SAFETY: the one pointer is an output.
        self.query("Asking about peer access", |api| unsafe {
            Ok(output(|can| api.cuDeviceCanAccessPeer(can, self.handle, peer.handle))? != 0)
        })
    }

    /// Whether this or another library in the process has made the device's primary context.
    pub fn has_context(&self) -> Result<bool> {
        // SAFETY: both pointers are outputs.
        self.query("Reading the context's state", |api| unsafe {
            Ok(output(|active| api.cuDevicePrimaryCtxGetState(self.handle, &mut 0, active))? != 0)
        })
    }

    /// Makes driver calls that need no context.
    #[inline]
    fn query<T>(&self, operation: impl Display, call: impl FnOnce(&Api) -> Call<T>) -> Result<T> {
        refuse_in_callback(&operation)?;
        call(&self.driver.api).map_err(|failure| self.describe(&operation, failure))
    }

    /// Makes driver calls in the primary context, and restores the thread's own afterwards.
    ///
    /// A new driver object should get its owner inside `call`, so that it is freed if restoring fails.
    #[inline]
    pub(crate) fn enter<T>(
        &self,
        operation: impl Display,
        call: impl FnOnce(&Api) -> Call<T>,
    ) -> Result<T> {
        refuse_in_callback(&operation)?;
        let api = &self.driver.api;
        let describe = |failure| self.describe(&operation, failure);
        let ours = self.context().map_err(describe)?;
        // SAFETY: the one pointer is an output.
        let theirs = output(|context| unsafe { api.cuCtxGetCurrent(context) }).map_err(describe)?;
        if theirs == ours {
            return call(api).map_err(describe);
        }
        // SAFETY: our context is retained, and theirs was current on this thread a moment ago.
        let bind = |context| unsafe { api.cuCtxSetCurrent(context) }.map_err(describe);
        bind(ours)?;
        let outcome = call(api).map_err(describe);
        let restored = bind(theirs);
        outcome.and_then(|value| restored.map(|()| value))
    }

    /// As `enter`, for a hot call on an event, or on a stream other than the default one.
    ///
    /// Such an object names its context, so none need be bound. Binding takes a lock of the context,
    /// which costs eight launching threads a tenth of their speed.
    #[inline]
    pub(crate) fn enter_unbound<T>(
        &self,
        operation: impl Display,
        mut call: impl FnMut(&Api) -> Call<T>,
    ) -> Result<T> {
        refuse_in_callback(&operation)?;
        call(&self.driver.api).or_else(|failure| self.enter_after(failure, &operation, &mut call))
    }

    #[cold]
    fn enter_after<T>(
        &self,
        failure: Failure,
        operation: &dyn Display,
        call: &mut dyn FnMut(&Api) -> Call<T>,
    ) -> Result<T> {
        // SAFETY: the one pointer is an output.
        let current = || output(|context| unsafe { self.driver.api.cuCtxGetCurrent(context) });
        let is_foreign =
            |it: CUcontext| !it.is_null() && it != self.context.load(Ordering::Acquire);
        match failure.status {
            // Nothing was queued: this driver may want the context after all, or mind another's.
            Status::INVALID_CONTEXT => self.enter(operation, call),
            Status::INVALID_HANDLE if current().is_ok_and(is_foreign) => {
                self.enter(operation, call)
            }
            _ => Err(self.describe(operation, failure)),
        }
    }

    #[inline]
    pub(crate) fn context(&self) -> Call<CUcontext> {
        let mut context = self.context.load(Ordering::Acquire);
        if context.is_null() {
            // Threads that race here get the same context, and it is never released.
            // SAFETY: the one pointer is an output.
            unsafe {
                self.driver
                    .api
                    .cuDevicePrimaryCtxRetain(&raw mut context, self.handle)
            }?;
            self.context.store(context, Ordering::Release);
        }
        Ok(context)
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }

    /// Refuses an object of `other` in an operation on this device.
    #[inline]
    pub(crate) fn require_same(&self, ours: &str, other: &Self, theirs: &str) -> Result<()> {
        if self.is(other) {
            return Ok(());
        }
        let (here, there) = (self.ordinal, other.ordinal);
        Err(Error::new(
            Status::INVALID_HANDLE,
            format_args!("the {ours} is on device {here}, but the {theirs} is on device {there}"),
        ))
    }

    #[cold]
    pub(crate) fn describe(&self, operation: &dyn Display, failure: Failure) -> Error {
        let error = self.driver.describe(operation, failure);
        if !failure.status.is_fatal() {
            return error;
        }
        let is_first = self.first_fault.set(error.clone()).is_ok();
        let first = self.first_fault.get().filter(|_| !is_first);
        self.as_fatal(error)
            .and_maybe(first.map(|first| format!("the first fault was: {first}")))
    }

    /// The first fatal error that any call has met. This makes no call.
    pub fn fault(&self) -> Option<Error> {
        Some(self.as_fatal(self.first_fault.get()?.clone()))
    }

    fn as_fatal(&self, error: Error) -> Error {
        error.and(format_args!(
            "this is fatal: device {} can't be used again until the process restarts",
            self.ordinal
        ))
    }

    /// Runs `work` with the primary context current, for another library's calls.
    pub fn with_context<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        self.enter("Making the context current", |_| Ok(work()))
    }
}

/// Whether this thread is running a stream callback.
pub fn is_in_callback() -> bool {
    IN_CALLBACK.get()
}

#[inline]
pub(crate) fn refuse_in_callback(operation: &dyn Display) -> Result<()> {
    if IN_CALLBACK.get() {
        Err(forbidden_in_callback(operation))
    } else {
        Ok(())
    }
}

#[cold]
fn forbidden_in_callback(operation: &dyn Display) -> Error {
    Error::new(
        Status::NOT_PERMITTED,
        format_args!("{operation} is not permitted in a stream callback"),
    )
    .and("use the stream's completion() instead, whose continuations may call CUDA")
}
