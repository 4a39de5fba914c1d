//! Joins several PTX texts into one.

use crate::LoadError;

/// Joins `inputs` into one PTX text that [`Module::load`](crate::Module::load) takes.
pub fn link(inputs: &[&str]) -> Result<String, LoadError> {
    Err(LoadError::Invalid(format!(
        "can't link {} inputs yet",
        inputs.len()
    )))
}
