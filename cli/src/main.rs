//! The `spirea` command.

mod assemble;
mod cfg;
mod disassemble;
mod explain;
mod files;
mod flags;
mod input;
mod inspect;
mod optimize;
mod val;

use clap::{CommandFactory, Parser};
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::Path;
use std::process::ExitCode;

/// Validate, assemble, disassemble, optimize and inspect SPIR-V
#[derive(Parser)]
#[command(name = "spirea", version, propagate_version = true, args_override_self = true)]
enum Command {
    Val(val::Arguments),
    As(assemble::Arguments),
    Dis(disassemble::Arguments),
    Opt(optimize::Arguments),
    Inspect(inspect::Arguments),
    Cfg(cfg::Arguments),
    Explain(explain::Arguments),
    /// Print a shell's completion script
    Completions {
        shell: clap_complete::Shell,
    },
}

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
    let outcome = match Command::parse_from(arguments()) {
        Command::Val(arguments) => val::run(&arguments),
        Command::As(arguments) => assemble::run(&arguments),
        Command::Dis(arguments) => disassemble::run(&arguments),
        Command::Opt(arguments) => optimize::run(&arguments),
        Command::Inspect(arguments) => inspect::run(&arguments),
        Command::Cfg(arguments) => cfg::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Completions { shell } => completions(shell),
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

fn completions(shell: clap_complete::Shell) -> anyhow::Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "spirea", &mut script);
    files::write(Path::new("-"), &script).map(|()| Status::Success)
}
