//! Start-up, devices and contexts.

use std::ffi::{CStr, c_char};
use std::ptr;

use super::pointers::{Out, offer_both, write_text};
use super::{DRIVER, call};
use crate::error::{Code, Result, require};
use crate::handle::Handle;

/// A code without texts gives a null pointer as well as an error.
fn give_text(mut out: Out<*const c_char>, text: Option<&'static CStr>) -> Result<()> {
    out.offer(ptr::null());
    out.fill(|| Ok(text.ok_or(Code::INVALID_VALUE)?.as_ptr()))
}

/// # Safety
/// Unless it is null, `buffer` must have room for `capacity` bytes.
unsafe fn give_string(buffer: *mut c_char, capacity: i32, text: &str) -> Result<()> {
    require(!buffer.is_null() && capacity > 0)?;
    // SAFETY: the capacity is the caller's, and is positive.
    unsafe { write_text(buffer, capacity as usize, text) };
    Ok(())
}

exports! {
    fn cuInit(flags: u32) {
        DRIVER.init(flags)
    }

    fn cuDriverGetVersion(version: Out<u32>) {
        version.fill(|| Ok(DRIVER.version()))
    }

    fn cuGetErrorName(code: Code, name: Out<*const c_char>) {
        give_text(name, code.texts().map(|(name, _)| name))
    }

    fn cuGetErrorString(code: Code, description: Out<*const c_char>) {
        give_text(description, code.texts().map(|(_, description)| description))
    }

    fn cuDeviceGetCount(count: Out<i32>) {
        count.fill(|| Ok(call()?.device_count()))
    }

    fn cuDeviceGet(device: Out<i32>, ordinal: i32) {
        device.fill(|| call()?.device(ordinal))
    }

    fn cuDeviceGetName(buffer: *mut c_char, capacity: i32, device: i32) {
        let name = call()?.device_name(device)?;
        // SAFETY: the caller's buffer for the name holds `capacity` bytes.
        unsafe { give_string(buffer, capacity, &name) }
    }

    fn cuDeviceGetUuid_v2(uuid: Out<[u8; 16]>, device: i32) {
        uuid.fill(|| call()?.device_uuid(device))
    }

    fn cuDeviceGetPCIBusId(buffer: *mut c_char, capacity: i32, device: i32) {
        let address = call()?.pci_bus_id(device)?;
        // SAFETY: the caller's buffer for the address holds `capacity` bytes.
        unsafe { give_string(buffer, capacity, &address) }
    }

    fn cuDeviceTotalMem_v2(bytes: Out<u64>, device: i32) {
        bytes.fill(|| call()?.total_memory(device))
    }

    fn cuDeviceGetAttribute(value: Out<i32>, attribute: i32, device: i32) {
        value.fill(|| call()?.device_attribute(attribute, device))
    }

    fn cuDeviceCanAccessPeer(answer: Out<i32>, device: i32, peer: i32) {
        answer.fill(|| call()?.can_access_peer(device, peer).map(i32::from))
    }

    fn cuDevicePrimaryCtxRetain(context: Out<Handle>, device: i32) {
        context.fill(|| call()?.retain_context(device))
    }

    fn cuDevicePrimaryCtxRelease_v2(device: i32) {
        call()?.release_context(device)
    }

    fn cuDevicePrimaryCtxGetState(device: i32, flags: Out<u32>, active: Out<i32>) {
        active.fill(|| call()?.context_is_active(device).map(i32::from))?;
        flags.fill(|| Ok(0))
    }

    fn cuCtxGetCurrent(context: Out<Handle>) {
        context.fill(|| Ok(call()?.current_context()))
    }

    fn cuCtxSetCurrent(context: Handle) {
        call()?.set_current_context(context)
    }

    fn cuCtxSynchronize() {
        call()?.synchronize_context()
    }

    fn cuCtxGetLimit(value: Out<u64>, limit: u32) {
        value.fill(|| call()?.limit(limit))
    }

    fn cuCtxSetLimit(limit: u32, value: u64) {
        call()?.set_limit(limit, value)
    }

    fn cuCtxGetCacheConfig(config: Out<u32>) {
        config.fill(|| call()?.cache_config())
    }

    fn cuCtxSetCacheConfig(config: u32) {
        call()?.set_cache_config(config)
    }

    fn cuCtxGetSharedMemConfig(config: Out<u32>) {
        config.fill(|| call()?.bank_config())
    }

    fn cuCtxSetSharedMemConfig(config: u32) {
        call()?.set_bank_config(config)
    }

    fn cuCtxGetStreamPriorityRange(least: Out<i32>, greatest: Out<i32>) {
        offer_both(least, greatest, call()?.stream_priority_range())
    }

    fn cuCtxEnablePeerAccess(peer: Handle, flags: u32) {
        require(flags == 0)?;
        call()?.set_peer_access(peer, true)
    }

    fn cuCtxDisablePeerAccess(peer: Handle) {
        call()?.set_peer_access(peer, false)
    }
}
