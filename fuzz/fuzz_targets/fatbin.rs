//! Bytes that start like a fatbin.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|bytes: &[u8]| -> Corpus {
    if !bytes.starts_with(b"\x50\xED\x55\xBA") {
        return Corpus::Reject;
    }
    cudajvm_fuzz::check_image(bytes);
    Corpus::Keep
});
