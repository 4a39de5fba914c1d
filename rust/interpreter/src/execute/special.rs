//! The values of the special registers.

use std::array;
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use super::grid::coordinates;
use super::step::Machine;
use super::warp::Strand;
use crate::code::{RESERVED_SHARED_BYTES, Special};
use crate::lanes::{Lanes, Row, WARP_SIZE};

/// The rate of `%clock`, which is an H100's.
const CYCLES_PER_MICROSECOND: u128 = 1980;

/// When a kernel first asked the time. Counting from here keeps the timers from going back.
static EPOCH: LazyLock<(Instant, Duration)> = LazyLock::new(|| {
    (
        Instant::now(),
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
    )
});

impl Machine<'_> {
    pub fn special(&mut self, register: Special, strand: Strand) -> Row {
        let (grid, launch) = (self.grid, self.grid.launch);
        let multiprocessors = u64::from(grid.module.device.multiprocessors.max(1));
        let uniform = match register {
            Special::ThreadIndex(axis) => {
                return thread_indexes(self.warp.number * WARP_SIZE, launch.block, axis);
            }
            Special::Lane => return array::from_fn(|lane| lane as u64),
            Special::LaneMask(parts) => {
                return array::from_fn(|lane| lane_mask(lane, parts).0.into());
            }
            Special::BlockSize(axis) => launch.block[axis].into(),
            Special::BlockIndex(axis) => self.block.index[axis].into(),
            Special::GridSize(axis) => launch.grid[axis].into(),
            Special::ActiveMask => strand.lanes.0.into(),
            Special::Warp => self.warp.number as u64,
            Special::Multiprocessor => self.block.number % multiprocessors,
            Special::Multiprocessors => multiprocessors,
            Special::GridId => grid.id,
            Special::Clock(shift) => {
                (self.uptime().as_nanos() * CYCLES_PER_MICROSECOND / 1000) as u64 >> shift
            }
            Special::GlobalTimer(shift) => (EPOCH.1 + self.uptime()).as_nanos() as u64 >> shift,
            Special::GridWorkspace(shift) => grid.workspace >> shift,
            Special::DynamicSharedBytes => launch.dynamic_shared_bytes.into(),
            Special::TotalSharedBytes => grid.shared_end - RESERVED_SHARED_BYTES,
            Special::SharedAddress(variable) => grid.plan.shared_address(variable),
        };
        [uniform; WARP_SIZE]
    }

    fn uptime(&mut self) -> Duration {
        self.warp.note_polling();
        EPOCH.0.elapsed()
    }
}

/// One coordinate of each thread from the `first`.
fn thread_indexes(first: usize, block: [u32; 3], axis: usize) -> Row {
    if axis == 0 && block[1..] == [1, 1] {
        return array::from_fn(|lane| (first + lane) as u64);
    }
    let mut thread = coordinates(first as u64, block);
    array::from_fn(|_| {
        let value = thread[axis];
        for (coordinate, size) in thread.iter_mut().zip(block) {
            *coordinate += 1;
            if *coordinate < size {
                break;
            }
            *coordinate = 0;
        }
        value.into()
    })
}

fn lane_mask(lane: usize, [below, own, above]: [bool; 3]) -> Lanes {
    let part = |wanted, lanes| if wanted { lanes } else { Lanes::NONE };
    part(below, Lanes::below(lane))
        | part(own, Lanes::only(lane))
        | part(above, Lanes::ALL - Lanes::below(lane + 1))
}
