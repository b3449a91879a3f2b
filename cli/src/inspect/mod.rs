//! `spirea inspect`.

mod id;
mod pointer;
mod resources;
mod summary;
mod table;
pub mod value;

use crate::flags::Assembly;
use crate::{Status, files, input};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

/// Show a module's entry points, resources and capabilities, or all about one id
#[derive(clap::Args)]
pub struct Arguments {
    /// A binary or assembly
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Show the id with this number or name: its type, value, uses and pointer provenance
    #[arg(long, value_name = "ID")]
    id: Option<String>,
    /// How to print
    #[arg(long, default_value = "table")]
    format: Format,
    #[command(flatten)]
    assembly: Assembly,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    #[value(alias = "human")]
    Table,
    Json,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let Some(document) = input::load(&arguments.input, &arguments.assembly.options())? else {
        return Ok(Status::Invalid);
    };
    let module = &document.module;
    let facts = match &arguments.id {
        Some(name) => {
            let mut found =
                module.instructions().filter_map(|inst| inst.result()).filter(|&id| input::is_called(id, name));
            id::describe(found.next().with_context(|| format!("the module defines no id called {name:?}"))?, found)
        }
        None => summary::describe(module),
    };
    let text = match arguments.format {
        Format::Json => format!("{facts:#}\n"),
        Format::Table => table::render(&facts)?,
    };
    files::write(Path::new("-"), text.as_bytes())?;
    Ok(Status::Success)
}
