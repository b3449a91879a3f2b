//! The `spirea` command.

mod assemble;
mod disassemble;
mod files;
mod flags;
mod input;
mod optimize;
mod val;

use clap::Parser;
use std::io::ErrorKind;
use std::process::ExitCode;

/// Validate, assemble, disassemble, optimize and inspect SPIR-V
#[derive(Parser)]
#[command(name = "spirea", version, args_override_self = true)]
enum Command {
    Val(val::Arguments),
    As(assemble::Arguments),
    Dis(disassemble::Arguments),
    Opt(optimize::Arguments),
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
    let outcome = match Command::parse() {
        Command::Val(arguments) => val::run(&arguments),
        Command::As(arguments) => assemble::run(&arguments),
        Command::Dis(arguments) => disassemble::run(&arguments),
        Command::Opt(arguments) => optimize::run(&arguments),
    };
    let status = outcome.unwrap_or_else(|error| match error.downcast_ref::<std::io::Error>() {
        // The reader has seen all that it wanted, as `head` has.
        Some(error) if error.kind() == ErrorKind::BrokenPipe => Status::Success,
        _ => {
            eprintln!("error: {error:#}");
            Status::Failure
        }
    });
    ExitCode::from(status as u8)
}
