//! One input, from a path to a module.

use crate::files;
use crate::flags::Validation;
use anyhow::Result;
use spirea::Module;
use std::path::Path;

/// The module in a binary or an assembly file. If there is none, or it is invalid, this prints why.
pub fn load_valid(path: &Path, validation: &Validation) -> Result<Option<Module>> {
    let module = spirea::io::read_bytes(&files::read(path)?)?;
    let report = spirea::validate::validate(&module, &validation.options());
    Ok(report.into_result().inspect_err(|report| eprintln!("{report}")).ok().map(|()| module))
}
