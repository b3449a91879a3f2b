//! Development tasks, run as `cargo xtask TASK`.

mod generate;

use clap::Parser;

#[derive(Parser)]
enum Task {
    Generate(generate::Arguments),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Generate(arguments) => generate::run(&arguments),
    }
}
