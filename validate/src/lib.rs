//! Checks a [`Module`](spirea_ir::Module) against the SPIR-V specification and a target environment.
//!
//! ```
//! use spirea_ir::{Module, spec::Version};
//! use spirea_validate::{Options, validate};
//!
//! let report = validate(&Module::new(Version::V1_0), &Options::default());
//! for error in report.errors() {
//!     println!("{}: {}", error.rule.name, error.message);
//! }
//! ```

#[macro_use]
mod macros;

mod diagnostic;
mod engine;
mod options;
mod rule;
mod rules;

pub use diagnostic::{Diagnostic, Label, Location, Report, Severity};
pub use engine::validate;
pub use options::{DescriptorLayout, Limits, Options};
pub use rule::Rule;
