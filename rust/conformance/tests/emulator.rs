//! The emulator must compute what a GPU was recorded to compute.

use std::path::Path;
use std::process::Command;

#[test]
fn the_emulator_matches_the_recordings() {
    let library = std::env::var_os("CUDAJVM_EMULATOR_LIBRARY").expect(
        "CUDAJVM_EMULATOR_LIBRARY must be the absolute path of the emulator's library, \
         which `cargo build --release -p cudajvm-emulator` puts in target/release",
    );
    let output = Command::new(env!("CARGO_BIN_EXE_cudajvm-conformance"))
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."))
        .arg("compare")
        .arg(library)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
}
