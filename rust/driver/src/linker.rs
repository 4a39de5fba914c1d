//! Linking several images into one cubin.

use std::ffi::CString;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{ptr, slice};

use cudajvm_ptx::check_link_input;
use cudarc::driver::sys::{CUjitInputType, CUlinkState};

use crate::api::output;
use crate::jit::{JitArrays, Prepared, unknown_target, unreadable};
use crate::owned::Owned;
use crate::{Device, Error, JitReport, JitSetting, Result, Status};

/// A link in progress. The driver does not lock one, so this does.
pub struct Linker(Mutex<Link>);

struct Link {
    // Declared first, so that it is dropped before the arrays that it writes to.
    state: Owned<CUlinkState>,
    arrays: JitArrays,
    /// The options of single inputs, whose addresses the driver may keep too.
    input_arrays: Vec<JitArrays>,
    /// The result, once there is one. The driver completes a link only once.
    cubin: Option<Vec<u8>>,
}

impl Linker {
    /// Starts a link.
    pub fn new(device: &'static Device, settings: &[JitSetting]) -> Result<Self> {
        let arrays = JitArrays::new(settings);
        let created = device.enter("Creating a linker", |api| {
            let (count, options, values) = arrays.raw();
            // SAFETY: the arrays are kept beside the state, and outlive it.
            Owned::create(device, |state| unsafe {
                api.cuLinkCreate_v2(count, options, values, state)
            })
        });
        let state = created.map_err(|error| with_target(error, device, &arrays))?;
        Ok(Self(Mutex::new(Link {
            state,
            arrays,
            input_arrays: Vec::new(),
            cubin: None,
        })))
    }

    /// Adds an input of the given `CUjitInputType`. With `settings`, `report` gets its outputs.
    pub fn add(
        &self,
        kind: i32,
        bytes: Vec<u8>,
        name: &str,
        settings: Option<&[JitSetting]>,
        report: &mut JitReport,
    ) -> Result<()> {
        let link = &mut *self.lock();
        let device = link.state.device;
        let operation = format!("Adding {name:?} to a link");
        if link.cubin.is_some() {
            return Err(Error::new(
                Status::INVALID_VALUE,
                format_args!("{operation} failed: the link is complete"),
            ));
        }
        let is_host_code = kind >= CUjitInputType::CU_JIT_INPUT_OBJECT as i32;
        let (host_code, prepared) = if is_host_code {
            check_link_input(&bytes).map_err(unreadable)?;
            (bytes, None)
        } else {
            (Vec::new(), Some(Prepared::new(device.driver(), bytes)?))
        };
        if let Some(prepared) = &prepared {
            require_format(prepared, kind)?;
        }
        let data = prepared
            .as_ref()
            .map_or(&host_code[..], |prepared| prepared.image.driver_bytes());
        let label = CString::new(name.replace('\0', " ")).unwrap_or_default();

        link.input_arrays.extend(settings.map(JitArrays::new));
        let own = settings.and(link.input_arrays.last());
        let (count, options, values) =
            own.map_or((0, ptr::null_mut(), ptr::null_mut()), JitArrays::raw);
        // SAFETY: the input is whole and of the stated type, and the arrays outlive the state.
        let added = device.enter(operation, |api| unsafe {
            let (state, label) = (link.state.raw, label.as_ptr());
            api.cuLinkAddData_v2(
                state,
                kind,
                data.as_ptr().cast(),
                data.len(),
                label,
                count,
                options,
                values,
            )
        });

        // Which of the two logs the driver writes to is its choice.
        let shared = link.arrays.report();
        *report = own.map(JitArrays::report).unwrap_or_default();
        for (log, fallback) in [
            (&mut report.errors, shared.errors),
            (&mut report.information, shared.information),
        ] {
            if log.is_empty() {
                *log = fallback;
            }
        }
        added.map_err(|mut error| {
            let arrays = own
                .filter(|own| own.target().is_some())
                .unwrap_or(&link.arrays);
            error = with_target(error, device, arrays);
            if let Some(prepared) = prepared {
                let runs_on = arrays.target().map(|target| target.capability);
                error =
                    prepared.explain(error, device.driver(), runs_on.or(device.capability().ok()));
            }
            error.with_log(&report.errors)
        })
    }

    /// Finishes the link, and gives the cubin.
    pub fn complete(&self) -> Result<Vec<u8>> {
        let link = &mut *self.lock();
        if let Some(cubin) = &link.cubin {
            return Ok(cubin.clone());
        }
        let mut bytes = 0;
        // SAFETY: the state is live and locked, and it owns `bytes` bytes at `start` until it ends.
        let completed = link.state.device.enter("Linking", |api| unsafe {
            let start = output(|start| api.cuLinkComplete(link.state.raw, start, &raw mut bytes))?;
            Ok(if start.is_null() {
                Vec::new()
            } else {
                slice::from_raw_parts(start, bytes).to_vec()
            })
        });
        let cubin = completed.map_err(|error| {
            let own = link
                .input_arrays
                .last()
                .map(|arrays| arrays.report().errors);
            with_target(error, link.state.device, &link.arrays)
                .with_log(&link.arrays.report().errors)
                .with_log(&own.unwrap_or_default())
        })?;
        Ok(link.cubin.insert(cubin).clone())
    }

    /// The outputs of the options that the link was started with.
    pub fn report(&self) -> JitReport {
        self.lock().arrays.report()
    }

    /// Ends the link.
    pub fn close(self) -> Result<()> {
        self.0
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
            .state
            .close()
    }

    fn lock(&self) -> MutexGuard<'_, Link> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn with_target(error: Error, device: &Device, arrays: &JitArrays) -> Error {
    error.and_maybe(
        arrays
            .target()
            .and_then(|target| unknown_target(device.driver(), target)),
    )
}

/// The driver trusts the stated type, and the image was checked as what it really is.
fn require_format(prepared: &Prepared, kind: i32) -> Result<()> {
    use cudajvm_ptx::Format;
    let (actual, name) = match prepared.image.format() {
        Format::Ptx => (CUjitInputType::CU_JIT_INPUT_PTX, "PTX"),
        Format::Cubin => (CUjitInputType::CU_JIT_INPUT_CUBIN, "CUBIN"),
        Format::Fatbin => (CUjitInputType::CU_JIT_INPUT_FATBINARY, "FATBINARY"),
    };
    if actual as i32 == kind {
        return Ok(());
    }
    Err(unreadable(format_args!(
        "it was added as another type than it has: use CudaJitInputType.{name}"
    )))
}
