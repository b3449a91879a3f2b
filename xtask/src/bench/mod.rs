//! Times Spirea beside its peers, in one run.

mod building;
mod commands;
mod library;
mod optimizing;
mod reference;
mod samples;

use anyhow::Result;
use cpu_time::ThreadTime;
use std::path::PathBuf;
use std::time::Duration;

/// Time Spirea beside SPIRV-Tools and rspirv
#[derive(clap::Args)]
pub struct Arguments {
    /// Modules, or folders of them. Each is validated for the oldest environment that accepts it
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Where SPIRV-Tools is installed, with bin/ and lib/
    #[arg(long, env = "SPIRV_TOOLS_PREFIX")]
    reference: PathBuf,
    /// The work to time
    #[arg(long, value_delimiter = ',', default_value = "validate,reject,read,write,dis,as,build")]
    only: Vec<Work>,
    /// Each figure is the best of this many rounds
    #[arg(long, default_value_t = 5)]
    rounds: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, clap::ValueEnum)]
enum Work {
    Validate,
    /// Validate a module with one mistake near its end, and render the error
    Reject,
    Read,
    Write,
    Dis,
    As,
    Build,
    /// val and dis as whole processes
    Commands,
    /// -O on modules above 20 kB, once each in this process, and as whole processes
    Opt,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let samples = samples::load(&arguments.paths)?;
    let reference = reference::Reference::load(&arguments.reference)?;
    println!("| Work | Modules | Peer | Ours | Peer's | Unit | Ratio |\n|---|---|---|---:|---:|---|---:|");
    for &work in &arguments.only {
        match work {
            Work::Build => building::run(arguments.rounds)?,
            Work::Commands => commands::run(&samples, &arguments.reference, arguments.rounds)?,
            Work::Opt => optimizing::run(&samples, &reference, &arguments.reference, arguments.rounds)?,
            _ => library::run(work, &samples, &reference, arguments.rounds)?,
        }
    }
    Ok(())
}

fn row(work: &str, modules: &str, peer: &str, [ours, theirs]: [f64; 2], unit: &str) {
    println!("| {work} | {modules} | {peer} | {ours:.1} | {theirs:.1} | {unit} | {:.1}x |", theirs / ours);
}

/// The best CPU time of each side, in nanoseconds for each of `instructions`. The sides take turns.
fn race<const N: usize>(rounds: u32, instructions: usize, mut sides: [&mut dyn FnMut(); N]) -> [f64; N] {
    const SHORTEST_ROUND: Duration = Duration::from_millis(20);
    let mut best = [f64::MAX; N];
    for _ in 0..rounds {
        for (side, best) in sides.iter_mut().zip(&mut best) {
            let (start, mut runs) = (ThreadTime::now(), 0);
            while start.elapsed() < SHORTEST_ROUND {
                side();
                runs += 1;
            }
            *best = best.min(start.elapsed().as_nanos() as f64 / (runs * instructions) as f64);
        }
    }
    best
}
