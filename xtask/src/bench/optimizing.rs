//! `-O`, with the validation of its input, in CPU time.

use super::commands::{Tools, title};
use super::reference::Reference;
use super::row;
use super::samples::{LARGE, Sample};
use crate::process::measure;
use anyhow::{Result, ensure};
use cpu_time::ThreadTime;
use std::hint::black_box;
use std::path::Path;
use std::time::Duration;

const ONE_BY_ONE: usize = 200_000;

pub fn run(samples: &[Sample], reference: &Reference, prefix: &Path, rounds: u32) -> Result<()> {
    let tools = Tools::new(prefix)?;
    let (mut calls, mut commands) = (Vec::new(), Vec::new());
    for sample in samples.iter().filter(|sample| sample.bytes() > LARGE) {
        let env = format!("--target-env={}", sample.env);
        let [mut ours, mut theirs] = tools.pair("opt", &tools.save("one.spv", sample)?, &["-O", &env, "-o", "-"]);
        let costs = [measure(&mut ours)?, measure(&mut theirs)?];
        ensure!(costs[0].succeeded, "cannot optimize {}", sample.path.display());
        // What the reference's command fails on could end this process too.
        if !costs[1].succeeded {
            continue;
        }
        let mut best = costs.map(|cost| cost.cpu);
        for _ in 1..rounds {
            best = [best[0].min(measure(&mut ours)?.cpu), best[1].min(measure(&mut theirs)?.cpu)];
        }
        commands.push((sample, best));
        let start = ThreadTime::now();
        let mut module = spirea::validate_words(&sample.words, &sample.env.into())?;
        spirea::opt::optimize(&mut module)?;
        drop((black_box(spirea::io::write_words(&module)), module));
        let (ours, start) = (start.elapsed(), ThreadTime::now());
        ensure!(
            reference.optimize(&sample.words, sample.env)?,
            "the reference cannot optimize {}",
            sample.path.display()
        );
        calls.push((sample, [ours, start.elapsed()]));
    }
    summarize("Optimize", "SPIRV-Tools", &calls);
    summarize("`opt -O`", "spirv-opt", &commands);
    Ok(())
}

fn summarize(work: &str, peer: &str, results: &[(&Sample, [Duration; 2])]) {
    let in_ms = |times: [Duration; 2]| times.map(|time| time.as_secs_f64() * 1e3);
    let total = [0, 1].map(|side| results.iter().map(|result| result.1[side]).sum());
    row(work, &format!("{} large", results.len()), peer, in_ms(total), "ms of CPU");
    let ratio = |[ours, theirs]: [Duration; 2]| theirs.div_duration_f64(ours);
    let largest = results.iter().filter(|result| result.0.bytes() > ONE_BY_ONE);
    if let Some(&(sample, times)) = largest.min_by(|one, other| ratio(one.1).total_cmp(&ratio(other.1))) {
        row(work, &format!("the worst above 200 kB: {}", title(sample)), peer, in_ms(times), "ms of CPU");
    }
}
