//! Modules and linkers.

use std::ffi::CStr;

use cudajvm_ptx::MAX_IMAGE_BYTES;

use super::call;
use super::jit_options::{Slot, parse};
use super::pointers::{Out, Text, array, array_mut, offer_both};
use crate::driver::{Input, Reference};
use crate::error::{Result, require};
use crate::handle::Handle;
use crate::jit::{FATBIN_MAGIC, Report};

/// The start of a fatbin.
#[repr(C)]
struct FatbinHeader {
    magic: u32,
    version: u16,
    header_bytes: u16,
    body_bytes: u64,
}

/// An image, which comes without its length. Of a cubin it gives just enough to recognise it.
///
/// # Safety
/// `start` must be null or lead to zero-terminated text, a cubin or a whole fatbin.
unsafe fn image<'a>(start: *const u8) -> Result<&'a [u8]> {
    require(!start.is_null())?;
    // SAFETY: text ends with a zero, and both binary formats have one in their header.
    let text = unsafe { CStr::from_ptr(start.cast()) }.to_bytes();
    if !text.starts_with(FATBIN_MAGIC) {
        return Ok(text);
    }
    // SAFETY: a fatbin starts with its header.
    let header = unsafe { start.cast::<FatbinHeader>().read_unaligned() };
    let len = header.body_bytes.saturating_add(header.header_bytes.into());
    require(len <= MAX_IMAGE_BYTES as u64)?;
    // SAFETY: the fatbin is whole, so it is as long as its header says.
    unsafe { array(start, len as usize) }
}

exports! {
    fn cuModuleLoadDataEx(
        module: Out<Handle>, data: *const u8, count: u32, keys: *const u32, values: *mut Slot,
    ) {
        // SAFETY: the image and the options are the caller's until this returns.
        let (data, (options, outputs)) = unsafe { (image(data)?, parse(count, keys, values)?) };
        let mut report = Report::default();
        let result = module.fill(|| call()?.load_module(data, options, &mut report));
        outputs.write(&report);
        result
    }

    fn cuModuleUnload(module: Handle) {
        call()?.unload_module(module)
    }

    fn cuModuleGetFunction(function: Out<Handle>, module: Handle, name: Text) {
        function.fill(|| call()?.function(module, &name.get()?))
    }

    fn cuModuleGetGlobal_v2(address: Out<u64>, size: Out<u64>, module: Handle, name: Text) {
        offer_both(address, size, call()?.global(module, &name.get()?))
    }

    fn cuModuleGetTexRef(texture: Out<Handle>, module: Handle, name: Text) {
        texture.fill(|| call()?.reference(module, Reference::Texture, &name.get()?))
    }

    fn cuModuleGetSurfRef(surface: Out<Handle>, module: Handle, name: Text) {
        surface.fill(|| call()?.reference(module, Reference::Surface, &name.get()?))
    }

    fn cuModuleGetFunctionCount(count: Out<u32>, module: Handle) {
        count.fill(|| Ok(call()?.functions(module)?.len() as u32))
    }

    fn cuModuleEnumerateFunctions(functions: *mut Handle, capacity: u32, module: Handle) {
        let all = call()?.functions(module)?;
        let len = all.len().min(capacity as usize);
        // SAFETY: the caller's array has room for `capacity` handles.
        unsafe { array_mut(functions, len) }?.copy_from_slice(&all[..len]);
        Ok(())
    }

    fn cuLinkCreate_v2(count: u32, keys: *const u32, values: *mut Slot, link: Out<Handle>) {
        // SAFETY: a linker's output options must stay valid until it is destroyed.
        let (options, outputs) = unsafe { parse(count, keys, values) }?;
        link.fill(|| call()?.create_link(options, Box::new(move |report| outputs.write(report))))
    }

    fn cuLinkAddData_v2(
        link: Handle, kind: u32, data: *const u8, len: usize, name: Text,
        count: u32, keys: *const u32, values: *mut Slot,
    ) {
        // SAFETY: the `len` bytes of data and the options are the caller's until this returns.
        let (data, (options, outputs)) =
            unsafe { (array(data, len)?, parse(count, keys, values)?) };
        let mut report = Report::default();
        let input = Input { kind, data, name: &name.or("input") };
        let call = call()?;
        // Only the link as a whole has logs.
        crate::error::require(!outputs.has_log())?;
        let result = call.add_to_link(link, input, options, &mut report);
        outputs.write(&report);
        result
    }

    fn cuLinkComplete(link: Handle, image: Out<*const u8>, size: Out<usize>) {
        let joined = call()?.complete_link(link);
        offer_both(image, size, joined.map(|bytes| (bytes.cast(), bytes.len())))
    }

    fn cuLinkDestroy(link: Handle) {
        call()?.destroy_link(link)
    }
}
