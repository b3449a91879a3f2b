//! Checks that every command takes time and memory in proportion to its input, whatever the input's shape.

mod calls;
mod control;
mod debug;
mod pointers;
mod runs;
mod shader;
mod types;

use crate::process;
use anyhow::{Context, Result, ensure};
use runs::{Runner, Tool, Usage};
use shader::{Shader, Shape};
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// How much larger the second input is.
const STEP: u32 = 10;
/// How much more time and memory it may take.
const MOST_GROWTH: f64 = 15.0;
/// The share of a module that must be left after `-O`. With less, the later passes had nothing to work on.
const LEAST_KEPT: f64 = 0.05;

const FAMILIES: [&[Shape]; 5] = [control::SHAPES, calls::SHAPES, types::SHAPES, debug::SHAPES, pointers::SHAPES];

/// Check that ten times the input takes at most 15 times the time and memory, on generated modules of many shapes
#[derive(clap::Args)]
pub struct Arguments {
    /// The shapes to run [default: all]
    shapes: Vec<String>,
    /// The command to measure [default: a release build]
    #[arg(long, value_name = "PATH")]
    spirea: Option<PathBuf>,
    /// The subcommands to measure
    #[arg(long, value_delimiter = ',', default_value = "val,dis,as,opt,inspect,id,cfg")]
    only: Vec<Tool>,
    /// Each time is the best of this many runs, or of up to five times as many while the growth is too high
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// The CPU time after which a run is ended, and fails
    #[arg(long, value_name = "SECONDS", default_value_t = 10)]
    time_limit: u32,
    /// The smaller size, in place of each shape's own
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    size: Option<u32>,
    /// Keep the modules in this folder, as SHAPE-SIZE.spvasm and SHAPE-SIZE.spv
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let shapes = select(&arguments.shapes)?;
    let spirea = arguments.spirea.clone().map_or_else(process::release_binary, Ok)?;
    let runner = Runner { spirea, rounds: arguments.rounds, time_limit: arguments.time_limit };
    let scratch = TempDir::new()?;
    let folder = arguments.keep.as_deref().unwrap_or(scratch.path());
    fs::create_dir_all(folder)?;

    let empty = save(&runner, &folder.join("empty"), &Shader::new().finish(None))?;
    println!("A cell has the growth of CPU time / of peak memory, and the milliseconds at the larger size.");
    println!("What a command takes on an empty shader is left out.\n");
    let titles: String = arguments.only.iter().map(|tool| format!(" `{}` |", tool.title())).collect();
    println!("| Shape | Larger size | MB |{titles}\n|---|---:|---:|{}", "---|".repeat(arguments.only.len()));

    let mut failures = Vec::new();
    for shape in shapes {
        let size = arguments.size.unwrap_or(shape.size);
        let generate = |size| save(&runner, &folder.join(format!("{}-{size}", shape.name)), &shape.generate(size));
        let inputs = [generate(size)?, generate(size * STEP)?];
        let bytes = fs::metadata(&inputs[1])?.len() as f64;
        let copies = if shape.copies > 1 { format!("{} x ", shape.copies) } else { String::new() };
        let mut row = format!("| {} | {copies}{} | {:.1} |", shape.name, size * STEP, bytes / 1e6);
        for &tool in &arguments.only {
            let growth = |[start_up, small, large]: [Usage; 3]| compare([small, large].map(|it| it.beyond(start_up)));
            let usages = runner.measure(tool, [&empty, &inputs[0], &inputs[1]], |usages| growth(usages).1)?;
            let compared = usages.map(growth);
            let (cell, mut holds) = compared.unwrap_or(("failed or hit a limit".to_owned(), false));
            let mut note = String::new();
            if tool == Tool::Opt && usages.is_some() {
                let optimized = runs::optimized(&inputs[1]);
                if runner.measure_once(Tool::Val, &optimized)?.is_none() {
                    (note, holds) = (", invalid result".to_owned(), false);
                } else if (fs::metadata(&optimized)?.len() as f64) < LEAST_KEPT * bytes {
                    (note, holds) = (", shape deleted".to_owned(), false);
                }
            }
            row += &if holds { format!(" {cell} |") } else { format!(" **{cell}{note}** |") };
            failures.extend((!holds).then(|| format!("`{}` on {}", tool.title(), shape.name)));
        }
        println!("{row}");
    }
    ensure!(failures.is_empty(), "growth does not hold for {}", failures.join(", "));
    Ok(())
}

fn select(names: &[String]) -> Result<Vec<&'static Shape>> {
    let all = || FAMILIES.into_iter().flatten();
    let find = |name: &String| {
        all().find(|shape| shape.name == name).with_context(|| {
            let known: Vec<_> = all().map(|shape| shape.name).collect();
            format!("there is no shape {name:?}, only {}", known.join(", "))
        })
    };
    if names.is_empty() { Ok(all().collect()) } else { names.iter().map(find).collect() }
}

/// Writes a module as assembly and as a binary, and gives the binary's path.
fn save(runner: &Runner, stem: &Path, assembly: &str) -> Result<PathBuf> {
    let binary = stem.with_extension("spv");
    fs::write(runs::assembly(&binary), assembly)?;
    runner.measure_once(Tool::As, &binary)?.with_context(|| format!("cannot assemble {}", stem.display()))?;
    Ok(binary)
}

/// A cell of the table, and whether its growth is within the bound.
fn compare([small, large]: [Usage; 2]) -> (String, bool) {
    let (time, memory) = (large.milliseconds / small.milliseconds, large.megabytes / small.megabytes);
    (format!("{time:.1} / {memory:.1} ({:.0})", large.milliseconds), time <= MOST_GROWTH && memory <= MOST_GROWTH)
}

#[cfg(test)]
mod tests {
    use super::*;
    use spirea::TargetEnv;
    use spirea::io::AssembleOptions;

    #[test]
    fn every_shape_is_valid() {
        let env: TargetEnv = runs::ENV.parse().unwrap();
        for shape in FAMILIES.into_iter().flatten() {
            let text = Shape { copies: shape.copies.min(2), ..*shape }.generate(3);
            let options = AssembleOptions { env: Some(env), ..Default::default() };
            let document = spirea::load(text.as_bytes(), &options).unwrap();
            assert!(spirea::validate(&document.module, &env.into()).is_valid(), "{}", shape.name);
        }
    }

    #[test]
    fn either_time_or_memory_can_fail() {
        let usage = |milliseconds, megabytes| Usage { milliseconds, megabytes };
        let holds = |large| compare([usage(2.0, 4.0), large]).1;
        assert!(holds(usage(30.0, 60.0)));
        assert!(!holds(usage(31.0, 40.0)));
        assert!(!holds(usage(20.0, 61.0)));
    }
}
