//! Misuse of the builder.

use std::fmt;
use std::panic::Location;

/// The first call to a builder that could not be carried out.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct BuildError {
    /// What was wrong.
    pub message: String,
    /// The Rust code that made the call.
    pub origin: &'static Location<'static>,
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.origin, self.message)
    }
}

impl std::error::Error for BuildError {}
