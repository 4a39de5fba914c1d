//! The PTX parser and its syntax tree.

mod ast;
mod types;

pub use ast::*;
pub use types::Type;

/// How deep blocks, initialisers, operands and expressions may nest.
pub const MAX_NESTING: usize = 64;

/// The largest `n` in `%r<n>`.
pub const MAX_REGISTERS: u32 = 1 << 24;

/// The size of the largest variable.
pub const MAX_VARIABLE_BYTES: u64 = 1 << 40;
