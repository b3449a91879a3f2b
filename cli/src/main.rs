//! The `spirea` command.

mod assemble;
mod cfg;
mod completions;
mod disassemble;
mod explain;
mod files;
mod flags;
mod input;
mod inspect;
mod optimize;
mod val;

use clap::{ArgMatches, Args, Command, FromArgMatches};
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::Path;
use std::process::ExitCode;

struct Subcommand {
    name: &'static str,
    define: fn(Command) -> Command,
    run: fn(&ArgMatches) -> anyhow::Result<Status>,
}

macro_rules! subcommands {
    ($($name:literal => $module:ident,)*) => {
        &[$(Subcommand {
            name: $name,
            define: $module::Arguments::augment_args,
            run: |matches| $module::run(&$module::Arguments::from_arg_matches(matches)?),
        }),*]
    };
}

const SUBCOMMANDS: &[Subcommand] = subcommands! {
    "val" => val,
    "as" => assemble,
    "dis" => disassemble,
    "opt" => optimize,
    "inspect" => inspect,
    "cfg" => cfg,
    "explain" => explain,
    "completions" => completions,
};

/// The exit status. Of several, the highest wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Success = 0,
    /// Some input is invalid.
    Invalid = 1,
    /// A wrong call or an I/O failure.
    Failure = 2,
}

fn main() -> ExitCode {
    let arguments = arguments();
    // Defining every subcommand's flags takes longer than validating a small module.
    let called = SUBCOMMANDS.iter().find(|known| arguments.get(1).is_some_and(|name| name == known.name));
    let matches = command(called.map_or(SUBCOMMANDS, std::slice::from_ref)).get_matches_from(arguments);
    let outcome = match (called, matches.subcommand()) {
        (Some(called), Some((_, matches))) => (called.run)(matches),
        _ => Err(anyhow::anyhow!("the subcommand must come first")),
    };
    let status = outcome.unwrap_or_else(|error| match error.downcast_ref::<std::io::Error>() {
        // Output that is written as it is made ends here when its reader leaves.
        Some(error) if error.kind() == ErrorKind::BrokenPipe => Status::Success,
        _ => {
            _ = files::complain(&input::render_failure(&error));
            Status::Failure
        }
    });
    ExitCode::from(status as u8)
}

/// Called as `spirv-val`, `spirv-as`, `spirv-dis` or `spirv-opt`, the command is that tool.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    let tool = arguments.first().and_then(|program| Path::new(program).file_stem()?.to_str()?.strip_prefix("spirv-"));
    if let Some(tool) = tool.filter(|tool| ["val", "as", "dis", "opt"].contains(tool)).map(OsString::from) {
        arguments.splice(..1, ["spirea".into(), tool]);
    }
    arguments
}

fn command(subcommands: &[Subcommand]) -> Command {
    Command::new("spirea")
        .about("Validate, assemble, disassemble, optimize and inspect SPIR-V")
        .version(env!("CARGO_PKG_VERSION"))
        .propagate_version(true)
        .args_override_self(true)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands(subcommands.iter().map(|subcommand| (subcommand.define)(Command::new(subcommand.name))))
}
