//! `spirea val`.

use crate::flags::Validation;
use std::path::PathBuf;

/// Check modules against the specification and a target environment
#[derive(clap::Args)]
pub struct Arguments {
    paths: Vec<PathBuf>,
    #[arg(long)]
    format: Option<String>,
    #[command(flatten)]
    validation: Validation,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<crate::Status> {
    let (options, mut status) = (arguments.validation.options(), 0);
    for path in &arguments.paths {
        let diagnostics: Vec<_> = match spirea::io::read_bytes(&std::fs::read(path).unwrap_or_default()) {
            Ok(module) => spirea::validate::validate(&module, &options).diagnostics.iter().map(|found| {
                let related: Vec<_> = found.related.iter().map(|label| label.location.index).collect();
                serde_json::json!({"severity": "error", "rule": found.rule.name, "message": found.message, "instruction": found.location.map(|at| at.index), "related": related, "vuid": found.vuid})
            }).collect(),
            Err(error) => vec![serde_json::json!({"severity": "error", "rule": "input/binary", "message": error.to_string(), "instruction": null, "related": [], "vuid": null})],
        };
        status |= u8::from(!diagnostics.is_empty());
        println!("{}", serde_json::json!({"file": path, "valid": diagnostics.is_empty(), "diagnostics": diagnostics}));
    }
    Ok(if status == 0 { crate::Status::Success } else { crate::Status::Invalid })
}
