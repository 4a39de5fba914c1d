//! Compute classes and their rules, and readers for PTX, cubin and fatbin images.

#![forbid(unsafe_code)]
