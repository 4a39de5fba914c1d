//! Object files and archives.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = cudajvm_ptx::check_link_input(bytes);
});
