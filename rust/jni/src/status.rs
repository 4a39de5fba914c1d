//! Entry points for live device status.

pub fn natives() -> Vec<crate::entry::Native> {
    Vec::new()
}
