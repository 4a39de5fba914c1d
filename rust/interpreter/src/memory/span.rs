//! The host's access to device memory.

use std::sync::Arc;

use super::Allocation;

/// A checked range of one allocation.
///
/// It keeps the bytes alive, so a free on another thread can't pull them from under a copy.
#[derive(Debug, Clone)]
pub struct Span {
    pub(super) allocation: Arc<Allocation>,
    pub(super) offset: usize,
    pub(super) len: usize,
}

impl Span {
    /// Copies the range into `host`. Panics if their lengths differ.
    pub fn read(&self, host: &mut [u8]) {
        assert_eq!(host.len(), self.len);
        self.allocation.bytes.read(self.offset, host);
    }

    /// Copies `host` into the range. Panics if their lengths differ.
    pub fn write(&self, host: &[u8]) {
        assert_eq!(host.len(), self.len);
        self.allocation.bytes.write(self.offset, host);
    }

    /// Copies `source`, which may overlap, into the range. Panics if their lengths differ.
    pub fn copy_from(&self, source: &Span) {
        assert_eq!(source.len, self.len);
        let bytes = &self.allocation.bytes;
        bytes.copy(
            self.offset,
            &source.allocation.bytes,
            source.offset,
            self.len,
        );
    }

    /// Repeats `pattern` over the range. Panics if it is empty.
    pub fn fill(&self, pattern: &[u8]) {
        const CHUNK_BYTES: usize = 16 << 10;
        let chunk = pattern.repeat(self.len.clamp(1, CHUNK_BYTES).div_ceil(pattern.len()));
        for done in (0..self.len).step_by(chunk.len()) {
            let len = chunk.len().min(self.len - done);
            self.allocation
                .bytes
                .write(self.offset + done, &chunk[..len]);
        }
    }
}
