//! `spirea opt`.

use crate::flags::Validation;
use crate::{Status, files, input};
use anyhow::Result;
use std::path::PathBuf;

/// Optimize a module
#[derive(clap::Args)]
pub struct Arguments {
    /// A binary or assembly
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where the binary goes
    #[arg(short, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    validation: Validation,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let Some(module) = input::load_valid(&arguments.input, &arguments.validation)? else { return Ok(Status::Invalid) };
    files::write(&arguments.output, &spirea::io::write_bytes(&module))?;
    Ok(Status::Success)
}
