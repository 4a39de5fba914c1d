//! The state and settings of a device's context. Settings are named by the driver's numbers.

use cudarc::driver::sys::CUlimit::{CU_LIMIT_MALLOC_HEAP_SIZE, CU_LIMIT_PRINTF_FIFO_SIZE};

use crate::api::output;
use crate::{Device, Result, Status};

impl Device {
    /// Waits for the work of all streams.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the call has no arguments.
        self.enter("Waiting for the device", |api| unsafe {
            api.cuCtxSynchronize()
        })
    }

    /// The bytes of device memory that are free.
    pub fn free_memory(&self) -> Result<usize> {
        // SAFETY: both pointers are outputs.
        self.enter("Reading the free memory", |api| unsafe {
            output(|free| api.cuMemGetInfo_v2(free, &mut 0))
        })
    }

    /// The least and the greatest stream priority.
    pub fn priority_range(&self) -> Result<[i32; 2]> {
        let (mut least, mut greatest) = (0, 0);
        // SAFETY: both pointers are outputs.
        self.enter("Reading the stream priorities", |api| unsafe {
            api.cuCtxGetStreamPriorityRange(&raw mut least, &raw mut greatest)
        })?;
        Ok([least, greatest])
    }

    /// Reads a `CUlimit`.
    pub fn limit(&self, limit: i32) -> Result<usize> {
        // SAFETY: the one pointer is an output.
        self.enter("Reading a limit", |api| unsafe {
            output(|value| api.cuCtxGetLimit(value, limit))
        })
    }

    /// Sets a `CUlimit`.
    pub fn set_limit(&self, limit: i32, value: usize) -> Result<()> {
        // SAFETY: the driver checks both numbers.
        self.enter(format_args!("Setting a limit to {value}"), |api| unsafe {
            api.cuCtxSetLimit(limit, value)
        })
        .map_err(|error| {
            let is_fixed_by_use = [CU_LIMIT_PRINTF_FIFO_SIZE, CU_LIMIT_MALLOC_HEAP_SIZE]
                .iter()
                .any(|&fixed| fixed as i32 == limit);
            let is_late = is_fixed_by_use && error.status() == Status::INVALID_VALUE;
            error.and_maybe(
                is_late
                    .then_some("set this limit before the first launch of a kernel that uses it"),
            )
        })
    }

    /// Reads the preferred `CUfunc_cache`.
    pub fn cache_config(&self) -> Result<i32> {
        // SAFETY: the one pointer is an output.
        self.enter("Reading the cache preference", |api| unsafe {
            output(|config| api.cuCtxGetCacheConfig(config))
        })
    }

    /// Sets the preferred `CUfunc_cache`.
    pub fn set_cache_config(&self, config: i32) -> Result<()> {
        // SAFETY: the driver checks the number.
        self.enter("Setting the cache preference", |api| unsafe {
            api.cuCtxSetCacheConfig(config)
        })
    }

    /// Reads the preferred `CUsharedconfig`.
    pub fn shared_config(&self) -> Result<i32> {
        // SAFETY: the one pointer is an output.
        self.enter("Reading the bank size", |api| unsafe {
            output(|config| api.cuCtxGetSharedMemConfig(config))
        })
    }

    /// Sets the preferred `CUsharedconfig`.
    pub fn set_shared_config(&self, config: i32) -> Result<()> {
        // SAFETY: the driver checks the number.
        self.enter("Setting the bank size", |api| unsafe {
            api.cuCtxSetSharedMemConfig(config)
        })
    }

    /// Gives this device access to the memory of `peer`, or takes it away.
    pub fn set_peer_access(&self, peer: &Self, enabled: bool) -> Result<()> {
        let verb = if enabled { "Enabling" } else { "Disabling" };
        let (from, to) = (self.ordinal(), peer.ordinal());
        self.enter(
            format_args!("{verb} access from device {from} to device {to}"),
            |api| {
                let peer = peer.context()?;
                // SAFETY: the peer's context is retained.
                unsafe {
                    if enabled {
                        api.cuCtxEnablePeerAccess(peer, 0)
                    } else {
                        api.cuCtxDisablePeerAccess(peer)
                    }
                }
            },
        )
    }
}
