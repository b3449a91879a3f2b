//! Finishing a built module with validation.

use spirea_builder::{BuildError, Builder};
use spirea_ir::Module;
use spirea_validate::{Diagnostic, Options};
use std::fmt;
use std::panic::Location;

/// Gives [`Builder`] the way to finish that never returns an invalid module.
pub trait Finish: Sized {
    /// Completes the module, and validates it for the builder's environment.
    fn finish(self) -> Result<Module, FinishError>;

    /// Completes the module, and validates it with these options.
    fn finish_with(self, options: &Options) -> Result<Module, FinishError>;
}

impl Finish for Builder {
    #[track_caller]
    fn finish(self) -> Result<Module, FinishError> {
        let options = Options::new(self.env());
        self.finish_with(&options)
    }

    #[track_caller]
    fn finish_with(self, options: &Options) -> Result<Module, FinishError> {
        let built = self.finish_unvalidated().map_err(FinishError::Misuse)?;
        let Err(report) = spirea_validate::validate(&built.module, options).into_result() else {
            return Ok(built.module);
        };
        let located = |error: Diagnostic| (error.location.and_then(|at| built.origin(at.inst)), error);
        Err(FinishError::Invalid(report.diagnostics.into_iter().map(located).collect()))
    }
}

/// Why a builder gave no module.
#[derive(Clone, PartialEq, Eq)]
pub enum FinishError {
    /// A call could not be carried out.
    Misuse(BuildError),
    /// The module breaks these rules. Each comes with the Rust code that made the instruction, where that is known.
    Invalid(Vec<(Option<&'static Location<'static>>, Diagnostic)>),
}

impl fmt::Display for FinishError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Misuse(error) => error.fmt(f),
            Self::Invalid(errors) => {
                let line = |(origin, error): &(Option<&Location<'_>>, Diagnostic)| {
                    origin.map_or_else(|| error.to_string(), |origin| format!("{origin}: {error}"))
                };
                f.write_str(&errors.iter().map(line).collect::<Vec<_>>().join("\n"))
            }
        }
    }
}

/// The same as `Display`, since `main` and `unwrap` show this form.
impl fmt::Debug for FinishError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for FinishError {}
