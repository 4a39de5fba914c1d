//! Seeded damage to the fixtures.

use std::panic::catch_unwind;

use cudajvm_ptx::check_link_input;
use fastrand::Rng;

use crate::fixture;
use crate::properties::{check_image, check_syntax};

const SEEDS: u64 = 600;

const FRAGMENTS: [&[u8]; 24] = [
    b"{",
    b"}",
    b"(",
    b")",
    b"[",
    b"]",
    b"<",
    b";",
    b",",
    b"\"",
    b"\\",
    b"/*",
    b"//",
    b"\r",
    b"::",
    b"0x",
    b"-1",
    b"99999999999999999999",
    b".entry",
    b".func",
    "é".as_bytes(),
    &[0; 8],
    &[0xFF; 8],
    &[0xFF, 0xFF, 0xFF, 0x7F],
];

fn mangle(original: &[u8], seed: u64) -> Vec<u8> {
    let mut random = Rng::with_seed(seed);
    let mut bytes = original.to_vec();
    for _ in 0..random.usize(1..=4) {
        // Headers are at the start, and deserve more than their share.
        let reach = if random.u8(..4) == 0 {
            bytes.len().min(128)
        } else {
            bytes.len()
        };
        let start = random.usize(..=reach);
        let span = |length: usize| start..bytes.len().min(start + length);
        let fragment = random.choice(FRAGMENTS).unwrap();
        let (range, replacement) = match random.u8(..10) {
            0..=2 => (span(1), vec![random.u8(..)]),
            3..=5 => (span(fragment.len()), fragment.to_vec()),
            6 => (span(0), fragment.to_vec()),
            7 => (span(0), bytes[span(random.usize(..200))].to_vec()),
            8 => (span(random.usize(..200)), Vec::new()),
            _ => (start..bytes.len(), Vec::new()),
        };
        bytes.splice(range, replacement);
    }
    bytes
}

/// `accepts` must not panic, and must see both outcomes, or the damage would be testing little.
fn survive(names: &[&str], accepts: fn(&[u8]) -> bool) {
    for name in names {
        let original = fixture(name);
        let run = |&seed: &u64| {
            catch_unwind(|| accepts(&mangle(&original, seed)))
                .unwrap_or_else(|_| panic!("{name} with seed {seed}"))
        };
        let accepted = (0..SEEDS).filter(run).count() as u64;
        assert!(
            0 < accepted && accepted < SEEDS,
            "{name}: {accepted} accepted"
        );
    }
}

#[test]
fn mangled_ptx() {
    survive(
        &["small.ptx", "handwritten.ptx", "features-lineinfo.ptx"],
        |bytes| {
            check_syntax(bytes);
            check_image(bytes)
        },
    );
}

#[test]
fn mangled_cubins() {
    survive(
        &[
            "cuda12-sm_90a.cubin",
            "cuda13-sm_100f.cubin",
            "unlinked.cubin",
        ],
        check_image,
    );
}

#[test]
fn mangled_fatbins() {
    survive(
        &[
            "cuda12-lz4.fatbin",
            "cuda13-zstd.fatbin",
            "cuda13-plain.fatbin",
        ],
        check_image,
    );
}

#[test]
fn mangled_link_inputs() {
    survive(
        &["host-elf.o", "host-coff.obj", "host-bigobj.obj", "host.a"],
        |bytes| check_link_input(bytes).is_ok(),
    );
}
