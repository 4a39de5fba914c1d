//! The host memory behind an allocation, which many threads read and write at once.
//!
//! Kernels race on device memory by design, so no plain reference to these bytes is made. Kernels
//! go through atomics; bulk copies go through raw pointers, like a DMA engine, and one that races
//! with a kernel sees an arbitrary mix of old and new bytes.

use std::alloc::{self, Layout};
use std::ptr::{self, NonNull};
use std::slice;
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use crate::lanes::{Lanes, Row};

/// Enough for every atomic, and little enough that the allocator uses `calloc`, whose large
/// blocks are committed only when touched.
const ALIGNMENT: usize = 8;

/// Zero-initialised bytes. Every method checks its range, and panics if it is outside.
#[derive(Debug)]
pub(crate) struct Bytes {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: the block is owned, and tied to no thread.
unsafe impl Send for Bytes {}
// SAFETY: shared access is through atomics and raw copies only, never through plain references.
unsafe impl Sync for Bytes {}

/// Evaluates `$body` with `$int` as the integer of `$size` bytes, and `$cell` as a function from an
/// offset to the atomic of that size there.
macro_rules! with_cells {
    ($bytes:expr, $size:expr, |$cell:ident, $int:ident| $body:expr) => {
        match $size {
            1 => with_cells!(@ AtomicU8, u8, $bytes, $cell, $int, $body),
            2 => with_cells!(@ AtomicU16, u16, $bytes, $cell, $int, $body),
            4 => with_cells!(@ AtomicU32, u32, $bytes, $cell, $int, $body),
            _ => with_cells!(@ AtomicU64, u64, $bytes, $cell, $int, $body),
        }
    };
    (@ $atomic:ty, $raw:ty, $bytes:expr, $cell:ident, $int:ident, $body:expr) => {{
        type $int = $raw;
        let count = $bytes.layout.size() / size_of::<$raw>();
        // SAFETY: the cells lie within the block, whose start is aligned for every atomic, and the
        // slice does not outlive the borrow of the block.
        let cells = unsafe { slice::from_raw_parts($bytes.start.as_ptr().cast::<$atomic>(), count) };
        let $cell = |offset: usize| &cells[offset / size_of::<$raw>()];
        $body
    }};
}

impl Bytes {
    /// `None` if the host refuses.
    pub fn zeroed(len: u64) -> Option<Self> {
        if len == 0 {
            return Some(Self::default());
        }
        let layout = Layout::from_size_align(len.try_into().ok()?, ALIGNMENT).ok()?;
        // SAFETY: the layout's size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?;
        Some(Self { start, layout })
    }

    #[inline]
    fn at(&self, offset: usize, len: usize) -> *mut u8 {
        assert!(offset <= self.layout.size() && len <= self.layout.size() - offset);
        self.start.as_ptr().wrapping_add(offset)
    }

    /// The aligned integer of 1, 2, 4 or 8 bytes at `offset`.
    pub fn load(&self, offset: usize, size: usize) -> u64 {
        with_cells!(
            self,
            size,
            |cell, Int| Int::from_le(cell(offset).load(Acquire)) as _
        )
    }

    /// Loads for each lane the integer that is `skip` bytes past its offset.
    pub fn gather(&self, size: usize, skip: usize, lanes: Lanes, offsets: &Row, values: &mut Row) {
        with_cells!(self, size, |cell, Int| lanes.for_each(|lane| {
            values[lane] = Int::from_le(cell(offsets[lane] as usize + skip).load(Acquire)) as _;
        }));
    }

    /// Stores the low `size` bytes of each lane's value, `skip` bytes past its offset.
    pub fn scatter(&self, size: usize, skip: usize, lanes: Lanes, offsets: &Row, values: &Row) {
        with_cells!(self, size, |cell, Int| lanes.for_each(|lane| {
            cell(offsets[lane] as usize + skip).store(values[lane] as Int, Release);
        }));
    }

    /// Atomically replaces an integer by `change` of it, and gives the old one.
    pub fn update(&self, offset: usize, size: usize, change: impl Fn(u64) -> u64) -> u64 {
        with_cells!(self, size, |cell, Int| {
            let (Ok(old) | Err(old)) =
                cell(offset).fetch_update(SeqCst, SeqCst, |old| Some(change(old as _) as Int));
            old as _
        })
    }

    pub fn read(&self, offset: usize, into: &mut [u8]) {
        let from = self.at(offset, into.len());
        // SAFETY: the source is in range, and no slice can overlap this block.
        unsafe { ptr::copy_nonoverlapping(from, into.as_mut_ptr(), into.len()) }
    }

    pub fn write(&self, offset: usize, from: &[u8]) {
        let into = self.at(offset, from.len());
        // SAFETY: the destination is in range, and no slice can overlap this block.
        unsafe { ptr::copy_nonoverlapping(from.as_ptr(), into, from.len()) }
    }

    pub fn copy(&self, offset: usize, source: &Self, source_offset: usize, len: usize) {
        let (from, into) = (source.at(source_offset, len), self.at(offset, len));
        // SAFETY: both ranges were checked, and `copy` allows them to overlap.
        unsafe { ptr::copy(from, into, len) }
    }
}

impl Default for Bytes {
    /// No bytes, and no allocation.
    fn default() -> Self {
        Self {
            start: NonNull::<AtomicU64>::dangling().cast(),
            layout: Layout::new::<()>(),
        }
    }
}

impl Drop for Bytes {
    fn drop(&mut self) {
        if self.layout.size() > 0 {
            // SAFETY: a block that is not empty comes from `zeroed`, which allocated it with this layout.
            unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) }
        }
    }
}
