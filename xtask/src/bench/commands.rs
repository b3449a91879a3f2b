//! Whole processes, from start to exit.

use super::row;
use super::samples::{LARGE, Sample};
use crate::process::{self, measure, peak_memory};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

const HUGE: usize = 500_000;

pub struct Tools {
    spirea: PathBuf,
    reference: PathBuf,
    scratch: TempDir,
}

impl Tools {
    pub fn new(reference: &Path) -> Result<Self> {
        Ok(Self { spirea: process::release_binary()?, reference: reference.join("bin"), scratch: TempDir::new()? })
    }

    /// Ours and the reference's, with the same arguments.
    pub fn pair(&self, tool: &str, input: &Path, flags: &[&str]) -> [Command; 2] {
        let mut pair = [Command::new(&self.spirea), Command::new(self.reference.join(format!("spirv-{tool}")))];
        pair[0].arg(tool);
        pair.iter_mut().for_each(|command| _ = command.args(flags).arg(input));
        pair
    }

    pub fn save(&self, name: &str, sample: &Sample) -> Result<PathBuf> {
        let path = self.scratch.path().join(name);
        fs::write(&path, sample.words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())?;
        Ok(path)
    }
}

/// The best wall time of each, in milliseconds.
fn race(rounds: u32, mut commands: [Command; 2]) -> Result<[f64; 2]> {
    let mut best = [f64::MAX; 2];
    for _ in 0..rounds {
        for (command, best) in commands.iter_mut().zip(&mut best) {
            let cost = measure(command)?;
            ensure!(cost.succeeded, "{command:?} failed");
            *best = best.min(cost.wall.as_secs_f64() * 1e3);
        }
    }
    Ok(best)
}

pub fn title(sample: &Sample) -> String {
    format!("{}, {} kB", sample.path.file_name().unwrap_or_default().display(), sample.bytes() / 1000)
}

pub fn run(samples: &[Sample], reference: &Path, rounds: u32) -> Result<()> {
    let tools = Tools::new(reference)?;
    for sample in samples.iter().filter(|sample| sample.bytes() > HUGE) {
        let pair = tools.pair("val", &tools.save("one.spv", sample)?, &["--target-env", sample.env.name()]);
        row("`val`", &title(sample), "spirv-val", race(rounds, pair)?, "ms");
    }
    let largest = samples.iter().max_by_key(|sample| sample.bytes()).context("there is no module")?;
    let path = tools.save("largest.spv", largest)?;
    let [ours, theirs] = tools.pair("val", &path, &["--target-env", largest.env.name()]);
    row(
        "`val`, peak memory",
        &title(largest),
        "spirv-val",
        [peak_memory(&ours)?, peak_memory(&theirs)?].map(|bytes| bytes as f64 / 1e6),
        "MB",
    );
    row("`dis`", &title(largest), "spirv-dis", race(rounds, tools.pair("dis", &path, &[]))?, "ms");
    let [ours, _] = tools.pair("dis", &path, &[]);
    let mut peer = Command::new("rspirv2-dis");
    peer.arg(&path);
    match race(rounds, [ours, peer]) {
        Ok(times) => row("`dis`", &title(largest), "rspirv2-dis", times, "ms"),
        Err(error) => eprintln!("skipping rspirv2-dis, from `cargo install rspirv2-tools`: {error:#}"),
    }

    let mut small: Vec<_> = samples.iter().filter(|sample| sample.bytes() <= LARGE).collect();
    small.sort_by_key(|sample| sample.bytes());
    let Some(median) = small.get(small.len() / 2) else { return Ok(()) };
    let pair = tools.pair("val", &tools.save("one.spv", median)?, &["--target-env", median.env.name()]);
    row(
        "`val`",
        &format!("the median small one, {} bytes", median.bytes()),
        "spirv-val",
        race(rounds * 40, pair)?,
        "ms",
    );

    let folder = tools.scratch.path().join("folder");
    fs::create_dir(&folder)?;
    for (number, sample) in small.iter().enumerate() {
        tools.save(&format!("folder/{number}.spv"), sample)?;
    }
    for jobs in ["1", "2"] {
        let mut pair = tools.pair("val", &folder, &[]);
        pair[0].args(["--jobs", jobs]);
        row(
            &format!("`val --jobs {jobs}`"),
            &format!("a folder of {} small", small.len()),
            "spirv-val",
            race(rounds, pair)?,
            "ms",
        );
    }
    Ok(())
}
