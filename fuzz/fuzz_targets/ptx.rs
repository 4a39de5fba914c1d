//! Text, through the parser and through the image reader.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    cudajvm_fuzz::check_syntax(bytes);
    cudajvm_fuzz::check_image(bytes);
});
