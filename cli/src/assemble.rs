//! `spirea as`.

use crate::Status;
use anyhow::{Result, bail};

/// Assemble a module
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: &Arguments) -> Result<Status> {
    bail!("this command is not available yet")
}
