//! Entry points for compiling CUDA C++.

pub fn natives() -> Vec<crate::entry::Native> {
    Vec::new()
}
