//! `spirea as`.

use crate::{Status, files};
use anyhow::Result;
use spirea::TargetEnv;
use spirea::io::AssembleOptions;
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
    /// The environment that gives the module its version [default: that of a `; Version:` header, or spv1.6]
    #[arg(long, value_name = "ENV")]
    target_env: Option<TargetEnv>,
    /// Make %12 id 12, and let named ids fill the gaps
    #[arg(long)]
    preserve_numeric_ids: bool,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let options = AssembleOptions { env: arguments.target_env, preserve_numeric_ids: arguments.preserve_numeric_ids };
    match spirea::io::assemble(&files::read(&arguments.input)?, &options) {
        Ok(words) => {
            let bytes: Vec<_> = words.into_iter().map(u32::to_le_bytes).collect();
            files::write(&arguments.output, bytes.as_flattened())?;
            Ok(Status::Success)
        }
        Err(errors) => {
            files::complain(&errors.render(&arguments.input.to_string_lossy(), true))?;
            Ok(Status::Invalid)
        }
    }
}
