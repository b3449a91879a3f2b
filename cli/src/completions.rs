//! `spirea completions`.

use crate::{Status, files};
use anyhow::Result;
use std::path::Path;

/// Print a shell's completion script
#[derive(clap::Args)]
pub struct Arguments {
    shell: clap_complete::Shell,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut crate::command(crate::SUBCOMMANDS), "spirea", &mut script);
    files::write(Path::new("-"), &script).map(|()| Status::Success)
}
