//! Development tasks, run as `cargo xtask TASK`.

mod bench;
mod execute;
mod generate;
mod growth;
mod process;

use clap::Parser;

#[derive(Parser)]
enum Task {
    Generate(generate::Arguments),
    Bench(bench::Arguments),
    Execute(execute::Arguments),
    Growth(growth::Arguments),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Generate(arguments) => generate::run(&arguments),
        Task::Bench(arguments) => bench::run(&arguments),
        Task::Execute(arguments) => execute::run(&arguments),
        Task::Growth(arguments) => growth::run(&arguments),
    }
}
