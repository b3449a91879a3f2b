//! Why a module could not be optimized.

use spirea_ir::Fault;
use spirea_validate::Report;
use std::fmt;

/// Why a pass or a pipeline failed. The module may be half changed.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The module has words that the grammar cannot explain, or an edit was refused.
    Fault(Fault),
    /// The module was invalid after a pass.
    Broken {
        /// The pass's name.
        pass: String,
        /// What the validator found.
        report: Report,
    },
    /// The module has more ids than the limit allows, even without gaps between them.
    OutOfIds {
        /// The highest bound allowed.
        limit: u32,
    },
    /// A pass cannot do what it was asked, for the reason given.
    Refused(String),
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fault(fault) => write!(f, "the module cannot be optimized: {fault}"),
            Self::Broken { pass, report } => write!(f, "the module is invalid after the pass {pass}\n{report}"),
            Self::OutOfIds { limit } => write!(f, "the module needs an id bound above the limit of {limit}"),
            Self::Refused(reason) => f.write_str(reason),
        }
    }
}

impl std::error::Error for Error {}

/// The outcome of a pass: by default, whether it changed anything.
pub type Result<T = bool> = std::result::Result<T, Error>;
