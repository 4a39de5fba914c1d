//! How many threads and blocks of a kernel fit the hardware whose limits the emulator reports.

use crate::attributes::LIMITS;

/// Registers are handed out in these units for each warp, within each quarter of a multiprocessor.
const REGISTER_UNIT: u64 = 256;
const PARTITIONS: u64 = 4;
const SHARED_UNIT: u64 = 128;

/// The warps that a file of `available` registers holds.
fn warps_that_fit(registers_per_thread: u64, available: u64) -> u64 {
    let per_warp = (registers_per_thread.max(1) * LIMITS.warp_size).next_multiple_of(REGISTER_UNIT);
    available / PARTITIONS / per_warp * PARTITIONS
}

/// The largest block whose threads can each have that many registers.
pub fn max_threads(registers_per_thread: u64) -> u64 {
    let warps = warps_that_fit(registers_per_thread, LIMITS.registers_per_block);
    (warps * LIMITS.warp_size).min(LIMITS.threads_per_block)
}

/// The most registers that the assembler would use, up to `wanted`, to leave room for `threads`.
pub fn registers_for_block(wanted: u64, threads: u64) -> u64 {
    let threads = threads.min(LIMITS.threads_per_block);
    (1..=wanted)
        .rev()
        .find(|&registers| max_threads(registers) >= threads)
        .unwrap_or(wanted)
}

/// The blocks that one multiprocessor runs at once. There must be at least one thread.
pub fn resident_blocks(threads: u64, registers_per_thread: u64, shared_bytes: u64) -> u64 {
    let warps = threads.div_ceil(LIMITS.warp_size);
    let shared = (shared_bytes + LIMITS.reserved_shared_per_block).next_multiple_of(SHARED_UNIT);
    LIMITS
        .blocks_per_multiprocessor
        .min(LIMITS.threads_per_multiprocessor / LIMITS.warp_size / warps)
        .min(warps_that_fit(registers_per_thread, LIMITS.registers_per_multiprocessor) / warps)
        .min(LIMITS.shared_per_multiprocessor / shared)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn registers_bound_the_block() {
        assert_eq!(
            [16, 64, 65, 128, 168, 255].map(max_threads),
            [1024, 1024, 896, 512, 384, 256]
        );
        assert_eq!(
            [256, 512, 1024].map(|n| registers_for_block(200, n)),
            [200, 128, 64]
        );
    }

    #[test]
    fn the_scarcest_resource_bounds_the_blocks() {
        assert_eq!(resident_blocks(32, 16, 0), 32);
        assert_eq!(resident_blocks(256, 16, 0), 8);
        assert_eq!(resident_blocks(256, 64, 0), 4);
        assert_eq!(resident_blocks(256, 16, 100 << 10), 2);
    }
}
