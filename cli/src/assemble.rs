//! `spirea as`.

use crate::flags::Assembly;
use crate::{Status, files, input};
use anyhow::Result;
use std::path::PathBuf;

/// Turn assembly into a binary
#[derive(clap::Args)]
pub struct Arguments {
    /// The assembly
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where the binary goes
    #[arg(short, value_name = "FILE", default_value = "out.spv")]
    output: PathBuf,
    #[command(flatten)]
    assembly: Assembly,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    match spirea::io::assemble(&files::read(&arguments.input)?, &arguments.assembly.options()) {
        Ok(words) => {
            let bytes: Vec<_> = words.into_iter().map(u32::to_le_bytes).collect();
            files::write(&arguments.output, bytes.as_flattened())?;
            Ok(Status::Success)
        }
        Err(errors) => {
            files::complain(&errors.render(&input::display_name(&arguments.input), true))?;
            Ok(Status::Invalid)
        }
    }
}
