//! A warp's 32 lanes: one value for each, and sets of them.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub, SubAssign};

pub(crate) const WARP_SIZE: usize = 32;

/// One register in every lane.
///
/// The bits above a value's own width are arbitrary, so whoever reads one truncates it. A
/// predicate is bit 0.
pub(crate) type Row = [u64; WARP_SIZE];

/// A set of lanes, which iterates from the lowest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Lanes(pub u32);

impl Lanes {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u32::MAX);

    pub fn only(lane: usize) -> Self {
        Self(1 << lane)
    }

    /// The first `count` lanes, or all.
    pub fn below(count: usize) -> Self {
        Self(((1u64 << count.min(WARP_SIZE)) - 1) as u32)
    }

    /// The lanes in which `predicate` is true.
    #[inline]
    pub fn set_in(predicate: &Row) -> Self {
        let bits = predicate.iter().enumerate();
        Self(bits.fold(0, |set, (lane, &value)| set | (value as u32 & 1) << lane))
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    pub fn has(self, lane: usize) -> bool {
        self.0 >> lane & 1 != 0
    }

    /// The lowest lane, or lane 0 if there is none.
    #[inline]
    pub fn first(self) -> usize {
        self.0.trailing_zeros() as usize % WARP_SIZE
    }

    /// Like iterating, but a whole warp gets a loop that the compiler can unroll.
    #[inline(always)]
    pub fn for_each(self, visit: impl FnMut(usize)) {
        if self == Self::ALL {
            (0..WARP_SIZE).for_each(visit)
        } else {
            self.into_iter().for_each(visit)
        }
    }

    /// Those for which `test` holds.
    pub fn such_that(self, test: impl Fn(usize) -> bool) -> Self {
        let kept = self.into_iter().filter(|&lane| test(lane));
        kept.fold(Self::NONE, |set, lane| set | Self::only(lane))
    }

    /// Splits the set into groups that share a `key`.
    pub fn group_by<K: PartialEq>(
        mut self,
        key: impl Fn(usize) -> K,
    ) -> impl Iterator<Item = (K, Self)> {
        std::iter::from_fn(move || {
            let shared = key(self.into_iter().next()?);
            let group = self.such_that(|lane| key(lane) == shared);
            self -= group;
            Some((shared, group))
        })
    }

    /// Copies these lanes of `from` into `into`.
    #[inline]
    pub fn copy(self, from: &Row, into: &mut Row) {
        self.for_each(|lane| into[lane] = from[lane]);
    }
}

/// The lanes of a set, in ascending order.
pub(crate) struct LaneIter(Lanes);

impl Iterator for LaneIter {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let lanes = self.0;
        self.0.0 &= lanes.0.wrapping_sub(1);
        (!lanes.is_empty()).then(|| lanes.first())
    }
}

impl IntoIterator for Lanes {
    type Item = usize;
    type IntoIter = LaneIter;

    fn into_iter(self) -> LaneIter {
        LaneIter(self)
    }
}

impl BitAnd for Lanes {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Lanes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Lanes {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl Sub for Lanes {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl SubAssign for Lanes {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
