//! Bytes that start like a cubin.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|bytes: &[u8]| -> Corpus {
    if !bytes.starts_with(b"\x7fELF") {
        return Corpus::Reject;
    }
    cudajvm_fuzz::check_image(bytes);
    Corpus::Keep
});
