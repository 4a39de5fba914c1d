//! Input values: the edges of each type, and seeded random ones.
//!
//! Any change to what this module yields makes the recordings stale.

use crate::kind::{Format, Kind, mask, power_of_two};

/// How many edge values to take, so that crossing all operands stays near a thousand rows.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Depth {
    Few,
    Some,
    All,
}

/// The edge values of `kind`.
pub fn edges(kind: Kind, depth: Depth) -> Vec<u64> {
    let mut values = match kind {
        Kind::Predicate => vec![0, 1],
        Kind::Integer { bits } => integer_edges(bits, depth),
        Kind::Float { format, lanes: 1 } => float_edges(format, depth),
        Kind::Float { format, .. } => {
            let low = float_edges(format, depth);
            let high = low.iter().cycle().skip(5);
            low.iter()
                .zip(high)
                .map(|(low, high)| low | high << format.bits())
                .collect()
        }
    };
    values.sort_unstable();
    values.dedup();
    values
}

fn integer_edges(bits: u32, depth: Depth) -> Vec<u64> {
    let top = 1_u64 << (bits - 1);
    let middle = 1_u64 << (bits / 2);
    let minus = u64::wrapping_neg;
    let mut values = vec![0, 1, 2, minus(1), top, top - 1, middle - 1];
    values.extend([0x0123_4567_89ab_cdef, 0xfedc_ba98_7654_3210]);
    if depth >= Depth::Some {
        values.extend([
            3,
            7,
            minus(2),
            minus(7),
            top + 1,
            middle,
            middle / 2,
            minus(middle),
        ]);
        values.extend([
            0x80_0000,
            0xff_ffff,
            0x8080_8080_8080_8080,
            0x7f7f_7f7f_7f7f_7f7f,
        ]);
    }
    if depth == Depth::All {
        for place in [7, 8, 11, 15, 16, 24, 31, 32, 53, 62, 63] {
            let power = 1_u64 << place;
            let mut points = vec![power];
            // Halfway between two floats of each precision, below an even and an odd one.
            for precision in [8, 11, 24, 53].into_iter().filter(|&p| p <= place) {
                let half = power >> precision;
                points.extend([power + half, power + 3 * half]);
            }
            for point in points {
                values.extend([point - 1, point, point + 1, minus(point), minus(point + 1)]);
            }
        }
        values.extend([65504, 65519, 65520]);
    }
    values.into_iter().map(|value| value & mask(bits)).collect()
}

fn float_edges(format: Format, depth: Depth) -> Vec<u64> {
    let (minus, infinity) = (format.sign(), format.infinity());
    let normal = 1 << format.fraction_bits;
    let quiet = infinity | normal >> 1;
    let one = format.truncate(1.0);
    let half_step = format.truncate(format.spacing(one) / 2.0);
    let mut values = vec![
        0,
        minus,
        infinity,
        minus | infinity,
        minus | quiet | 5,
        infinity | 3,
    ];
    values.extend([1, normal, infinity - 1, one - 1, one + 1, minus | one]);
    if depth >= Depth::Some {
        values.extend([
            quiet,
            minus | 1,
            normal - 1,
            minus | (normal - 1),
            normal + 1,
        ]);
        values.extend([minus | normal, minus | (infinity - 1), infinity - normal]);
        values.extend([one, half_step, minus | half_step, half_step + 1]);
        values.extend([0.5, 2.0, 3.0, 1.0 / 3.0].map(|value| format.truncate(value)));
        values.push(minus | format.truncate(1.5));
    }
    if depth == Depth::All {
        for point in rounding_points(format) {
            let bits = format.truncate(point).clamp(1, infinity - 1);
            values.extend([bits - 1, bits, bits + 1, minus | bits, minus | (bits + 1)]);
        }
        values.push(quiet | normal >> 2 | 1);
    }
    values
}

/// Where a conversion from `source` to an integer or a narrower float ties, overflows or vanishes.
fn rounding_points(source: Format) -> Vec<f64> {
    let mut points = vec![0.5, 1.5, 2.5, 127.5, 255.5, 448.0, 464.0, 32767.5, 65535.5];
    points.extend([7, 8, 15, 16, 23, 31, 32, 52, 63, 64].map(power_of_two));
    points.extend([2_147_483_647.5, 4_294_967_295.5]);
    for target in [
        Format::E4M3,
        Format::E5M2,
        Format::BF16,
        Format::F16,
        Format::F32,
    ] {
        if target.bits() < source.bits() {
            let one = target.truncate(1.0);
            let largest_subnormal = mask(target.fraction_bits);
            for below in [0, 1, largest_subnormal, one, one + 1, target.infinity() - 1] {
                points.push(target.decode(below) + target.spacing(below) / 2.0);
            }
        }
    }
    points
}

/// SplitMix64. A library's generator could change its sequence between releases.
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// Any integer, or a float of either sign with a magnitude from 1/16 to 16.
    pub fn typical(&mut self, kind: Kind) -> u64 {
        match kind {
            Kind::Predicate => self.bits() & 1,
            Kind::Integer { bits } => self.bits() & mask(bits),
            Kind::Float { format, lanes } => (0..lanes).fold(0, |packed, _| {
                let exponent = format.bias() as u64 - 4 + self.bits() % 8;
                let rest = self.bits() & (format.sign() | mask(format.fraction_bits));
                packed << (format.bits() * (lanes - 1)) | exponent << format.fraction_bits | rest
            }),
        }
    }

    /// A value of any magnitude.
    pub fn wide(&mut self, kind: Kind) -> u64 {
        match kind {
            Kind::Predicate => self.typical(kind),
            Kind::Integer { bits } => {
                let signed = self.bits() as i64;
                let kept = self.bits() % u64::from(bits);
                (signed >> (63 - kept)) as u64 & mask(bits)
            }
            Kind::Float { format, lanes } => self.bits() & mask(format.bits() * lanes),
        }
    }
}
