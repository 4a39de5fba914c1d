//! Versions of the PTX language, and the drivers that take them.

use std::fmt;

/// A version of the PTX language, as a module's `.version` directive gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Isa {
    /// The 8 of 8.5.
    pub major: u32,
    /// The 5 of 8.5.
    pub minor: u32,
}

/// Since CUDA 11.0, CUDA `x.y` has come with PTX `(x - 4).y`, but for [`IRREGULAR`].
const MAJOR_OFFSET: u32 = 4;

/// The releases that don't follow that rule, in order, each with its newest PTX.
const IRREGULAR: [(u32, Isa); 18] = [
    (4010, Isa::new(3, 0)),
    (5000, Isa::new(3, 1)),
    (5050, Isa::new(3, 2)),
    (6000, Isa::new(4, 0)),
    (6050, Isa::new(4, 1)),
    (7000, Isa::new(4, 2)),
    (7050, Isa::new(4, 3)),
    (8000, Isa::new(5, 0)),
    (9000, Isa::new(6, 0)),
    (9010, Isa::new(6, 1)),
    (9020, Isa::new(6, 2)),
    (10000, Isa::new(6, 3)),
    (10010, Isa::new(6, 4)),
    (10020, Isa::new(6, 5)),
    (12060, Isa::new(8, 5)),
    (12070, Isa::new(8, 6)),
    (12080, Isa::new(8, 7)),
    (12090, Isa::new(8, 8)),
];

impl Isa {
    /// The version `major.minor`.
    pub const fn new(major: u32, minor: u32) -> Isa {
        Isa { major, minor }
    }

    /// The newest version that a driver takes, given `cuDriverGetVersion`'s number (13000 for
    /// CUDA 13.0). Future drivers are assumed to keep to today's numbering.
    pub fn of_driver(driver_version: u32) -> Isa {
        let release = driver_version / 10 * 10;
        match IRREGULAR.iter().find(|(listed, _)| *listed == release) {
            Some(&(_, isa)) => isa,
            None => Isa::new(
                (release / 1000).saturating_sub(MAJOR_OFFSET),
                release % 1000 / 10,
            ),
        }
    }

    /// The oldest driver that takes this version, in `cuDriverGetVersion`'s numbering.
    pub fn first_driver(self) -> u32 {
        let regular = self
            .major
            .saturating_add(MAJOR_OFFSET)
            .saturating_mul(1000)
            .saturating_add(self.minor.saturating_mul(10));
        match IRREGULAR.iter().find(|(_, isa)| *isa == self) {
            // CUDA 12.6 brought no new PTX, so it is listed with a version that it didn't introduce.
            Some(&(listed, _)) if Isa::of_driver(listed - 10) == self && self.major >= 7 => regular,
            Some(&(listed, _)) => listed,
            None => regular,
        }
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}
