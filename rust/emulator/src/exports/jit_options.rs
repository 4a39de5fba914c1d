//! The two parallel arrays in which the compiler's options come in and its outputs go out.

use std::ffi::c_char;
use std::ptr;

use cudajvm_ptx::Target;

use super::pointers::{array, write_text};
use crate::attributes::LIMITS;
use crate::error::{Code, Result, not_emulated, require};
use crate::jit::{Options, Report};

const MAX_REGISTERS: u32 = 0;
const THREADS_PER_BLOCK: u32 = 1;
const WALL_TIME: u32 = 2;
const INFO_LOG_BUFFER: u32 = 3;
const INFO_LOG_SIZE: u32 = 4;
const ERROR_LOG_BUFFER: u32 = 5;
const ERROR_LOG_SIZE: u32 = 6;
const OPTIMIZATION_LEVEL: u32 = 7;
const TARGET_FROM_CONTEXT: u32 = 8;
const TARGET: u32 = 9;
const FALLBACK_STRATEGY: u32 = 10;
const GENERATE_DEBUG_INFO: u32 = 11;
const LOG_VERBOSE: u32 = 12;
const GENERATE_LINE_INFO: u32 = 13;
const CACHE_MODE: u32 = 14;
const LAST_OPTION: u32 = 34;

/// One element of the array of values: a pointer, or a number in a pointer's place.
pub type Slot = *mut c_char;

/// The caller's places for a [`Report`]. A null one was not asked for.
pub struct Outputs {
    info_log: Log,
    error_log: Log,
    wall_time: *mut Slot,
    threads_per_block: *mut Slot,
    targeted_threads: usize,
}

// SAFETY: the caller keeps these places for as long as its linker lives, on whichever thread.
unsafe impl Send for Outputs {}

#[derive(Default)]
struct Log {
    buffer: *mut c_char,
    /// Read once, since the slot that gave it is overwritten with the log's length.
    capacity: usize,
    length: *mut Slot,
}

/// # Safety
/// `keys` and `values` must hold `count` options as `cuda.h` describes them. The values, and the
/// log buffers that they name, must stay writable for as long as the outputs are kept.
pub unsafe fn parse(count: u32, keys: *const u32, values: *mut Slot) -> Result<(Options, Outputs)> {
    // SAFETY: both arrays have `count` elements, and nothing is written while they are borrowed.
    let (keys, inputs) = unsafe { (array(keys, count as usize)?, array(values, count as usize)?) };
    let mut options = Options::default();
    let mut outputs = Outputs {
        info_log: Log::default(),
        error_log: Log::default(),
        wall_time: ptr::null_mut(),
        threads_per_block: ptr::null_mut(),
        targeted_threads: 0,
    };
    for (index, (&key, &value)) in keys.iter().zip(inputs).enumerate() {
        let (slot, number) = (values.wrapping_add(index), value.addr() as u32);
        match key {
            MAX_REGISTERS => options.max_registers = Some(number).filter(|&limit| limit > 0),
            THREADS_PER_BLOCK => {
                require(number > 0)?;
                options.threads_per_block = Some(number);
                outputs.threads_per_block = slot;
                outputs.targeted_threads = LIMITS.threads_per_block.min(number.into()) as usize;
            }
            WALL_TIME => outputs.wall_time = slot,
            INFO_LOG_BUFFER => outputs.info_log.buffer = value,
            INFO_LOG_SIZE => outputs.info_log.set_size(number, slot),
            ERROR_LOG_BUFFER => outputs.error_log.buffer = value,
            ERROR_LOG_SIZE => outputs.error_log.set_size(number, slot),
            OPTIMIZATION_LEVEL => require(number <= 4)?,
            TARGET => options.target = Some(Target::from_driver_value(number)),
            FALLBACK_STRATEGY => {
                require(number <= 1)?;
                options.has_fallback_strategy = true;
            }
            LOG_VERBOSE => options.verbose = number != 0,
            CACHE_MODE => require(number <= 2)?,
            TARGET_FROM_CONTEXT | GENERATE_DEBUG_INFO | GENERATE_LINE_INFO => {}
            _ if key <= LAST_OPTION => return Err(not_emulated(&format!("JIT option {key}"))),
            _ => return Err(Code::INVALID_VALUE.into()),
        }
    }
    Ok((options, outputs))
}

impl Outputs {
    pub fn has_log(&self) -> bool {
        !(self.info_log.buffer.is_null() && self.error_log.buffer.is_null())
    }

    pub fn write(&self, report: &Report) {
        let milliseconds = report.wall_time.as_secs_f32() * 1000.0;
        // SAFETY: only `parse` makes outputs, and its caller keeps each of these places writable.
        unsafe {
            self.info_log.write(&report.info_log);
            self.error_log.write(&report.error_log);
            store(self.wall_time, milliseconds.to_bits() as usize);
            store(self.threads_per_block, self.targeted_threads);
        }
    }
}

impl Log {
    fn set_size(&mut self, capacity: u32, slot: *mut Slot) {
        (self.capacity, self.length) = (capacity as usize, slot);
    }

    /// # Safety
    /// The buffer and the slot must still be writable.
    unsafe fn write(&self, text: &str) {
        // SAFETY: the capacity came with the buffer.
        unsafe {
            store(
                self.length,
                write_text(self.buffer, self.capacity, text.trim_end()),
            )
        }
    }
}

/// # Safety
/// `slot` must be null or writable.
unsafe fn store(slot: *mut Slot, number: usize) {
    // SAFETY: a null slot gives `None`, and any other is writable.
    if let Some(slot) = unsafe { slot.as_mut() } {
        *slot = ptr::without_provenance_mut(number);
    }
}
