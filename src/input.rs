//! From bytes or words to a module and its verdict.

use spirea_io::{AssembleErrors, AssembleOptions, ReadError, SourceMap};
use spirea_ir::Module;
use spirea_validate::{Options, Report};
use std::fmt;

/// A module, with its text if it came from assembly.
pub struct Document {
    /// The module.
    pub module: Module,
    /// Where each instruction stands in the assembly.
    pub source: Option<SourceMap>,
}

/// Why an input is not a valid module.
#[derive(Debug)]
pub enum Error {
    /// The words do not form instructions.
    Read(ReadError),
    /// The text does not assemble.
    Assemble(AssembleErrors),
    /// The module breaks rules.
    Invalid(Report),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read(error) => error.fmt(f),
            Self::Assemble(errors) => errors.fmt(f),
            Self::Invalid(report) => report.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

/// Lifts a file's contents: a binary if they start with the magic number, and assembly otherwise.
pub fn load(bytes: &[u8], options: &AssembleOptions) -> Result<Document, Error> {
    if spirea_io::is_binary(bytes) || bytes.is_empty() {
        return Ok(Document { module: spirea_io::read_bytes(bytes).map_err(Error::Read)?, source: None });
    }
    let parsed = spirea_io::parse(bytes, options).map_err(Error::Assemble)?;
    Ok(Document { module: parsed.module, source: Some(parsed.source) })
}

/// Reads a binary and validates it. The module is given back, to be asked about or dropped.
pub fn validate_words(words: &[u32], options: &Options) -> Result<Module, Error> {
    let module = spirea_io::read_words(words).map_err(Error::Read)?;
    spirea_validate::validate(&module, options).into_result().map_err(Error::Invalid)?;
    Ok(module)
}
