//! Runs compute shaders on a Vulkan driver, and compares what they leave in their buffers before and after `-O`.

mod case;
mod compare;
mod driver;
mod examples;
mod passes;
#[path = "../../../tests/support/programs/mod.rs"]
mod programs;
mod reflect;
mod worker;

use anyhow::{Context, Result, ensure};
use case::{Case, Verdict};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use worker::Worker;

/// Run compute shaders on a Vulkan driver, before and after optimization
#[derive(clap::Args)]
pub struct Arguments {
    /// Where the Vulkan loader, lavapipe and glslang are installed, with bin/, lib/ and share/ [default: the system's]
    #[arg(long, env = "SPIREA_VULKAN_PREFIX", value_name = "DIR")]
    vulkan: Option<PathBuf>,
    /// How many random programs to run
    #[arg(long, value_name = "N", default_value_t = 1000, default_value_if("quick", "true", "60"))]
    programs: u64,
    /// The seed of the first
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Also run the compute shaders in this file or folder that need only buffers
    #[arg(long, value_name = "DIR")]
    corpus: Vec<PathBuf>,
    /// Run only these groups
    #[arg(long, value_delimiter = ',', default_value = "examples,programs,shaders,corpus")]
    only: Vec<Group>,
    /// Which passes to run
    #[arg(long, default_value = "performance")]
    passes: passes::Passes,
    /// The share for CI: 60 random programs
    #[arg(long)]
    quick: bool,
    /// Where the modules of failed cases are saved
    #[arg(long, value_name = "DIR", default_value = "target/execute")]
    output: PathBuf,
    /// How many cases run at once
    #[arg(long, default_value = "1")]
    jobs: std::num::NonZeroUsize,
    /// How long to wait for the optimizer, or for a shader to compile and run
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    time_limit: u64,
    /// Print each case's verdict
    #[arg(long)]
    verbose: bool,
    #[arg(long, hide = true)]
    worker: bool,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Group {
    /// saxpy and compiler, which are also compared with Rust
    Examples,
    /// Random programs from the builder
    Programs,
    /// The GLSL in xtask/shaders, compiled without debug info, with -g and with -gVS
    Shaders,
    Corpus,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    if arguments.worker {
        return worker::serve(arguments);
    }
    std::fs::create_dir_all(&arguments.output)?;
    println!("Device: {}", Worker::start(arguments)?.device);
    let (scratch, mut failures) = (tempfile::tempdir()?, 0);
    for &group in &arguments.only {
        let cases = match group {
            Group::Examples => vec![Case::Saxpy, Case::Compiler],
            Group::Programs => (arguments.seed..).take(arguments.programs as usize).map(Case::Program).collect(),
            Group::Shaders => compile_shaders(arguments.vulkan.as_deref(), scratch.path())?,
            Group::Corpus => files(&arguments.corpus, &["spv", "spvasm"])?.into_iter().map(Case::Corpus).collect(),
        };
        if !cases.is_empty() {
            failures += summarize(group, &judge_all(arguments, &cases)?);
        }
    }
    ensure!(failures == 0, "{failures} failed");
    Ok(())
}

fn files(roots: &[PathBuf], extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let entries = roots.iter().flat_map(|root| walkdir::WalkDir::new(root).sort_by_file_name());
    let mut paths = entries.map(|entry| Ok(entry?.into_path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.is_file() && extensions.iter().any(|wanted| path.extension() == Some(wanted.as_ref())));
    Ok(paths)
}

fn compile_shaders(prefix: Option<&Path>, scratch: &Path) -> Result<Vec<Case>> {
    let glslang = prefix.map_or("glslang".into(), |prefix| prefix.join("bin/glslang"));
    let mut cases = Vec::new();
    for source in files(&[Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders")], &["comp"])? {
        for (env, debug) in [("vulkan1.1", None), ("vulkan1.2", Some("-g")), ("vulkan1.3", Some("-gVS"))] {
            let name = source.file_stem().unwrap_or_default().display();
            let binary = scratch.join(format!("{name}{}.spv", debug.unwrap_or_default()));
            let mut command = Command::new(&glslang);
            command.args(["-V", "--quiet", "--target-env", env]).args(debug).arg(&source).arg("-o").arg(&binary);
            let status = command.status().with_context(|| format!("cannot run {}", glslang.display()))?;
            ensure!(status.success(), "cannot compile {}", source.display());
            cases.push(Case::Shader(binary));
        }
    }
    Ok(cases)
}

/// The verdicts, in no order. Failures are printed as they are found.
fn judge_all(arguments: &Arguments, cases: &[Case]) -> Result<Vec<Verdict>> {
    let queue = Mutex::new(cases.iter());
    let work = || {
        let (mut verdicts, mut idle) = (Vec::new(), None);
        for case in std::iter::from_fn(|| queue.lock().ok()?.next()) {
            let (verdict, worker) = idle.map_or_else(|| Worker::start(arguments), Ok)?.judge(case)?;
            match &verdict {
                Verdict::Failed(why) => println!("FAILED {case}: {why}"),
                _ if arguments.verbose => println!("{case}: {}", describe(&verdict)),
                _ => {}
            }
            verdicts.push(verdict);
            idle = worker;
        }
        Ok(verdicts)
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..arguments.jobs.get()).map(|_| scope.spawn(work)).collect();
        let shares = threads.into_iter().map(|thread| thread.join().expect("judging does not panic"));
        Ok(shares.collect::<Result<Vec<_>>>()?.concat())
    })
}

fn describe(verdict: &Verdict) -> String {
    match verdict {
        Verdict::Identical => "identical".into(),
        Verdict::Close => "identical but for the rounding of floats".into(),
        Verdict::Contracted => "identical with NoContraction on both sides".into(),
        Verdict::Skipped(why) => format!("skipped: {why}"),
        Verdict::Failed(_) => "failed".into(),
    }
}

/// Prints how many cases got each verdict, and gives the number of failures.
fn summarize(group: Group, verdicts: &[Verdict]) -> usize {
    let mut counts = BTreeMap::<_, usize>::new();
    verdicts.iter().for_each(|verdict| *counts.entry(describe(verdict)).or_default() += 1);
    println!("{group:?}");
    counts.iter().for_each(|(verdict, count)| println!("{count:>7} {verdict}"));
    verdicts.iter().filter(|verdict| matches!(verdict, Verdict::Failed(_))).count()
}
