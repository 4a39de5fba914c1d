//! Writing memory past the CPU's caches.
//!
//! A GPU reads lines that are dirty in a core's own cache at less than half the speed of the bus, so
//! a piece that is small enough to stay there is better written straight to memory.

/// Copies `bytes` to `target`.
///
/// # Safety
/// `target` must be writable for that many bytes, and must not overlap them.
#[cfg(target_arch = "x86_64")]
pub(crate) unsafe fn write(target: *mut u8, bytes: &[u8]) {
    use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_sfence, _mm_stream_si128};

    let aligned = target.cast::<__m128i>().is_aligned();
    let streamed = if aligned { bytes.len() / 16 * 16 } else { 0 };
    // SAFETY: every access is within `bytes` or as far into `target`, streaming stores are
    // aligned, and the fence orders them before anything else can touch the target.
    unsafe {
        for offset in (0..streamed).step_by(16) {
            let value = _mm_loadu_si128(bytes.as_ptr().add(offset).cast());
            _mm_stream_si128(target.add(offset).cast(), value);
        }
        _mm_sfence();
        target
            .add(streamed)
            .copy_from_nonoverlapping(bytes.as_ptr().add(streamed), bytes.len() - streamed);
    }
}

/// Copies `bytes` to `target`, as any copy would: only x86 is known to gain from more.
///
/// # Safety
/// `target` must be writable for that many bytes, and must not overlap them.
#[cfg(not(target_arch = "x86_64"))]
pub(crate) unsafe fn write(target: *mut u8, bytes: &[u8]) {
    // SAFETY: by the caller's word.
    unsafe { target.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn writes_exactly_the_bytes_at_any_alignment_and_length() {
        let source: Vec<u8> = (1..=70).collect();
        for start in 0..17 {
            for length in 0..=source.len() {
                let (mut actual, mut expected) = ([0_u8; 96], [0_u8; 96]);
                expected[start..start + length].copy_from_slice(&source[..length]);
                // SAFETY: the range is within the array.
                unsafe { super::write(actual.as_mut_ptr().add(start), &source[..length]) };
                assert_eq!(actual, expected);
            }
        }
    }
}
