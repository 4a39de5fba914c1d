//! Device memory, pinned host memory, and the copies and fills between them.

use std::ffi::c_void;
use std::ops::Range;

use cudarc::driver::sys::{CU_MEMHOSTALLOC_PORTABLE, CUdeviceptr, CUpointer_attribute};

use crate::api::output;
use crate::owned::Owned;
use crate::{Device, Error, Result, Status, Stream};

/// Which way a copy between host and device goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the host to the device.
    Upload,
    /// From the device to the host.
    Download,
}

/// An allocation on a device.
pub struct DeviceMemory(Owned<CUdeviceptr>);

impl DeviceMemory {
    /// Allocates `bytes`, which may be 0.
    pub fn new(device: &'static Device, bytes: usize) -> Result<Self> {
        device
            .enter(
                // Signed, so that a negative size from Java reads as one.
                format_args!(
                    "Allocating {} bytes on device {}",
                    bytes.cast_signed(),
                    device.ordinal()
                ),
                |api| {
                    // SAFETY: the one pointer is an output.
                    Owned::create(device, |address| unsafe {
                        device
                            .headroom
                            .allocate(|| api.cuMemAlloc_v2(address, bytes.max(1)))
                    })
                },
            )
            .map(Self)
            .map_err(|error| device.with_free_memory(error))
    }

    /// The device address of the first byte.
    pub fn address(&self) -> u64 {
        self.0.raw
    }

    /// Frees the memory, after waiting for the device's queued work.
    pub fn close(self) -> Result<()> {
        self.0.close()
    }
}

/// Page-locked host memory, which every device can reach directly.
pub struct HostMemory {
    memory: Owned<*mut c_void>,
    bytes: usize,
}

impl HostMemory {
    /// Allocates `bytes`, which may be 0, in the context of `device`.
    pub fn new(device: &'static Device, bytes: usize) -> Result<Self> {
        let memory = device.enter(
            format_args!("Pinning {bytes} bytes of host memory"),
            |api| {
                // SAFETY: the one pointer is an output.
                Owned::create(device, |address| unsafe {
                    api.cuMemHostAlloc(address, bytes.max(1), CU_MEMHOSTALLOC_PORTABLE)
                })
            },
        )?;
        Ok(Self { memory, bytes })
    }

    /// The address of a part of the memory.
    ///
    /// # Panics
    /// If the part is out of bounds.
    pub fn part(&self, range: &Range<usize>) -> *mut u8 {
        assert!(
            range.start <= range.end && range.end <= self.bytes,
            "{range:?} is out of bounds"
        );
        self.memory.raw.cast::<u8>().wrapping_add(range.start)
    }

    /// Writes `bytes`, which lie outside this memory, at `offset` and past the CPU's caches.
    ///
    /// # Panics
    /// If they don't fit.
    pub fn write_uncached(&self, offset: usize, bytes: &[u8]) {
        // SAFETY: `part` checked the range, and no Rust reference into pinned memory ever exists.
        unsafe { crate::uncached::write(self.part(&(offset..offset + bytes.len())), bytes) }
    }

    /// Copies between a part of this memory and a device address, on the default stream, and waits.
    pub fn copy(
        &self,
        direction: Direction,
        range: Range<usize>,
        address: u64,
        device: &Device,
    ) -> Result<()> {
        // SAFETY: `part` checked the range, and this memory outlives the call.
        unsafe { device.copy_raw(direction, self.part(&range), range.len(), address) }
    }

    /// Queues a copy between a part of this memory and a device address.
    pub fn copy_async(
        &self,
        direction: Direction,
        range: Range<usize>,
        address: u64,
        stream: &Stream,
    ) -> Result<()> {
        let (host, bytes) = (self.part(&range).cast(), range.len());
        // SAFETY: `part` checked the host range, and the driver checks the device range.
        stream
            .device()
            .enter(Copying(direction, bytes), |api| unsafe {
                match direction {
                    Direction::Upload => {
                        api.cuMemcpyHtoDAsync_v2(address, host, bytes, stream.raw())
                    }
                    Direction::Download => {
                        api.cuMemcpyDtoHAsync_v2(host, address, bytes, stream.raw())
                    }
                }
            })
    }

    /// Frees the memory, after waiting for the queued work of the device that allocated it.
    pub fn close(self) -> Result<()> {
        self.memory.close()
    }
}

struct Copying(Direction, usize);

impl std::fmt::Display for Copying {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let way = if self.0 == Direction::Upload {
            "to"
        } else {
            "from"
        };
        write!(formatter, "Copying {} bytes {way} the device", self.1)
    }
}

impl Device {
    /// Copies between any host memory and the device, on the default stream, and waits.
    pub fn copy(&self, direction: Direction, host: &mut [u8], address: u64) -> Result<()> {
        // SAFETY: the slice outlives the call.
        unsafe { self.copy_raw(direction, host.as_mut_ptr(), host.len(), address) }
    }

    /// # Safety
    /// `host` must be readable and writable for `bytes` until the call returns.
    unsafe fn copy_raw(
        &self,
        direction: Direction,
        host: *mut u8,
        bytes: usize,
        address: u64,
    ) -> Result<()> {
        let host = host.cast();
        // SAFETY: the host range is good by the caller's word, and the driver checks the other.
        self.enter(Copying(direction, bytes), |api| unsafe {
            match direction {
                Direction::Upload => api.cuMemcpyHtoD_v2(address, host, bytes),
                Direction::Download => api.cuMemcpyDtoH_v2(host, address, bytes),
            }
        })
    }

    /// Whether the driver knows `address` as memory that belongs to this device.
    pub fn owns(&self, address: u64) -> Result<bool> {
        let attribute = CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL as i32;
        // SAFETY: this attribute is an `int`, and the address is only looked up.
        let ordinal = self.enter("Looking up an address", |api| unsafe {
            output(|ordinal: *mut i32| {
                api.cuPointerGetAttribute(ordinal.cast(), attribute, address)
            })
        });
        match ordinal {
            Err(error) if error.status() == Status::INVALID_VALUE => Ok(false),
            ordinal => Ok(ordinal? as usize == self.ordinal()),
        }
    }

    /// Says how much memory is free, if `error` is for the lack of it.
    pub(crate) fn with_free_memory(&self, error: Error) -> Error {
        if error.status() != Status::OUT_OF_MEMORY {
            return error;
        }
        let figures = self.free_memory().ok().zip(self.total_memory().ok());
        error.and_maybe(figures.map(|(free, total)| format!("{free} of {total} bytes are free")))
    }
}

impl Stream {
    /// Queues a copy between two device addresses, which may be on different devices.
    pub fn copy(&self, to: (&Device, u64), from: (&Device, u64), bytes: usize) -> Result<()> {
        // SAFETY: the contexts are retained, and the driver checks both ranges.
        self.device().enter(
            format_args!("Copying {bytes} bytes between buffers"),
            |api| unsafe {
                if to.0.is(from.0) {
                    api.cuMemcpyDtoDAsync_v2(to.1, from.1, bytes, self.raw())
                } else {
                    let (to_context, from_context) = (to.0.context()?, from.0.context()?);
                    api.cuMemcpyPeerAsync(to.1, to_context, from.1, from_context, bytes, self.raw())
                }
            },
        )
    }

    /// Queues a fill with `count` copies of the low `width` bytes (1, 2 or 4) of `value`.
    pub fn fill(&self, address: u64, width: u32, value: u32, count: usize) -> Result<()> {
        let aligned = address.is_multiple_of(width.into());
        // SAFETY: the driver checks the range.
        let filled = self
            .device()
            .enter(format_args!("Filling {count} elements"), |api| unsafe {
                match width {
                    1 => api.cuMemsetD8Async(address, value as u8, count, self.raw()),
                    2 => api.cuMemsetD16Async(address, value as u16, count, self.raw()),
                    _ => api.cuMemsetD32Async(address, value, count, self.raw()),
                }
            });
        filled.map_err(|error| {
            error.and_maybe(
                (!aligned).then(|| format!("the buffer must start at a multiple of {width} bytes")),
            )
        })
    }
}
