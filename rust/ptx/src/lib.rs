//! Compute classes and their rules, and readers for PTX, cubin and fatbin images.
//!
//! Nothing here needs a driver or a GPU, and no input makes it panic.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod isa;
pub mod syntax;
mod target;

pub use isa::Isa;
pub use target::{Capability, ParseTargetError, Target, Variant};

/// The size of the largest image, and of all that a fatbin may expand to.
pub const MAX_IMAGE_BYTES: usize = 1 << 30;

/// The start of a piece of the user's input, short enough for a message.
fn excerpt(text: &str) -> String {
    const MAX_CHARS: usize = 60;
    match text.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
