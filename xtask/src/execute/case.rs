//! What is run, and how each run is judged.

use super::compare::{Likeness, compare};
use super::driver::{Binding, Buffers, Driver, Job};
use super::passes::Passes;
use super::reflect::{self, Content};
use super::{examples, programs};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use spirea::io::{AssembleOptions, write_bytes, write_words};
use spirea::ir::{At, InstRef};
use spirea::opt::Pipeline;
use spirea::spec::{Decoration, Op, OpClass};
use spirea::{Module, Options, TargetEnv};
use std::fmt;
use std::path::{Path, PathBuf};

const ENVIRONMENTS: [TargetEnv; 4] =
    [TargetEnv::VULKAN_1_0, TargetEnv::VULKAN_1_1, TargetEnv::VULKAN_1_2, TargetEnv::VULKAN_1_3];

#[derive(Clone, Serialize, Deserialize)]
pub enum Case {
    Saxpy,
    Compiler,
    Program(u64),
    /// One of the project's shaders, compiled. Its results are exact.
    Shader(PathBuf),
    /// Any module. It need not be fit to run, and its floats may round.
    Corpus(PathBuf),
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Saxpy => f.write_str("saxpy"),
            Self::Compiler => f.write_str("compiler"),
            Self::Program(seed) => write!(f, "seed {seed}"),
            Self::Shader(path) => path.file_stem().unwrap_or_default().display().fmt(f),
            Self::Corpus(path) => path.display().fmt(f),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Verdict {
    Identical,
    Close,
    /// Identical once the driver may neither fuse nor reorder float operations.
    Contracted,
    Skipped(String),
    Failed(String),
}

/// What cases are judged with.
pub struct Judge<'a> {
    pub driver: &'a Driver,
    pub passes: Passes,
    /// Where the modules of failed cases go.
    pub output: &'a Path,
    /// Is told the verdict that holds if the process dies or hangs from now on.
    pub if_lost: &'a dyn Fn(Verdict),
}

/// A valid module, and the buffers that it leaves.
struct Baseline {
    module: Module,
    options: Options,
    job: Job,
    buffers: Buffers,
    /// Empty where every bit counts.
    contents: Vec<Vec<Content>>,
}

impl Judge<'_> {
    pub fn judge(&self, case: &Case) -> Verdict {
        // Only a corpus holds modules that cannot be run.
        let unfit = if matches!(case, Case::Corpus(_)) { Verdict::Skipped } else { Verdict::Failed };
        (self.if_lost)(unfit("crashes or does not end, before optimization".into()));
        let baseline = match self.baseline(case) {
            Ok(baseline) => baseline,
            Err(error) => return unfit(format!("{error:#}")),
        };
        // The files are there before the optimizer or the driver can end the process.
        let stem = case.to_string().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let files = ["", ".opt"].map(|suffix| self.output.join(format!("{}{suffix}.spv", stem.trim_matches('-'))));
        let failed = |why: &str| Verdict::Failed(format!("{why}; saved as {}", files[0].display()));
        match self.optimized(&baseline, &files, |why| (self.if_lost)(failed(why))) {
            Ok(verdict) => {
                files.iter().for_each(|file| _ = std::fs::remove_file(file));
                verdict
            }
            Err(error) => failed(&format!("{error:#}")),
        }
    }

    fn baseline(&self, case: &Case) -> Result<Baseline> {
        match case {
            Case::Saxpy => self.example(examples::saxpy()?),
            Case::Compiler => self.example(examples::compiler()?),
            Case::Program(seed) => {
                self.repeatable(programs::program(*seed)?, programs::environment(*seed).into(), program_job(*seed))
            }
            Case::Shader(path) => Ok(Baseline { contents: Vec::new(), ..self.file(path)? }),
            Case::Corpus(path) => self.file(path),
        }
    }

    fn example(&self, (module, job, expected): examples::Example) -> Result<Baseline> {
        let baseline = self.repeatable(module, TargetEnv::VULKAN_1_1.into(), job)?;
        match compare(&expected, &baseline.buffers, &[]) {
            Likeness::Different(how) => anyhow::bail!("differs from Rust: {how}"),
            _ => Ok(baseline),
        }
    }

    fn file(&self, path: &Path) -> Result<Baseline> {
        let bytes = std::fs::read(path)?;
        let load =
            |env| Some(spirea::load(&bytes, &AssembleOptions { env: Some(env), ..Default::default() }).ok()?.module);
        let module = load(TargetEnv::VULKAN_1_3).context("cannot be read")?;
        let (job, contents) = reflect::job(&module, &self.driver.limits).map_err(anyhow::Error::msg)?;
        // Assembly takes its version from the environment.
        let valid = |&env: &TargetEnv| {
            Some((load(env).filter(|module| spirea::validate(module, &env.into()).is_valid())?, env))
        };
        let (module, env) = ENVIRONMENTS.iter().find_map(valid).context("is not valid for Vulkan 1.3 or earlier")?;
        Ok(Baseline { contents, ..self.repeatable(module, env.into(), job)? })
    }

    fn repeatable(&self, module: Module, options: Options, job: Job) -> Result<Baseline> {
        let [buffers, again] = self.driver.run(&write_words(&module), &job)?;
        ensure!(buffers == again, "gives another result the second time");
        Ok(Baseline { module, options, job, buffers, contents: Vec::new() })
    }

    /// With validation, as no pass is made for what an earlier one has broken.
    fn pipeline(&self, baseline: &Baseline) -> Pipeline {
        let seed = write_words(&baseline.module).into_iter().map(u64::from).sum();
        self.passes.pipeline(seed).validate_after_all(baseline.options.clone())
    }

    fn optimized(&self, baseline: &Baseline, files: &[PathBuf; 2], if_lost: impl Fn(&str)) -> Result<Verdict> {
        std::fs::write(&files[0], write_bytes(&baseline.module))?;
        if_lost("the optimizer crashes or does not end");
        let mut module = baseline.module.clone();
        self.pipeline(baseline).run(&mut module)?;
        std::fs::write(&files[1], write_bytes(&module))?;
        if_lost("the optimized module crashes or does not end");
        let fault = match self.against(baseline, &module) {
            Likeness::Identical if baseline.buffers == baseline.job.buffers && !baseline.contents.is_empty() => {
                return Ok(Verdict::Skipped("writes nothing, before or after".into()));
            }
            Likeness::Identical => return Ok(Verdict::Identical),
            Likeness::Close => return Ok(Verdict::Close),
            Likeness::Different(_) if self.only_contraction_differs(baseline, &module)? => {
                return Ok(Verdict::Contracted);
            }
            Likeness::Different(how) => how,
        };
        if_lost(&fault);
        anyhow::bail!("{fault}; {}", self.blame(baseline)?)
    }

    fn against(&self, baseline: &Baseline, module: &Module) -> Likeness {
        let words = write_words(module);
        if let Err(error) = spirea::validate_words(&words, &baseline.options) {
            return Likeness::Different(format!("the output is invalid: {error}"));
        }
        match self.driver.run(&words, &baseline.job) {
            Ok([buffers]) => compare(&baseline.buffers, &buffers, &baseline.contents),
            Err(error) => Likeness::Different(format!("{error:#}")),
        }
    }

    /// A driver may fuse and reorder differently once calls are inlined, and a shader may magnify that without bound.
    /// The decorations come after optimization, so that they hide nothing that a pass did.
    fn only_contraction_differs(&self, baseline: &Baseline, optimized: &Module) -> Result<bool> {
        if baseline.contents.is_empty() || !spirea::validate(optimized, &baseline.options).is_valid() {
            return Ok(false);
        }
        let run = |module| self.driver.run::<1>(&write_words(&without_contraction(module)?), &baseline.job);
        Ok(run(&baseline.module)? == run(optimized)?)
    }

    /// Names a pass before which the module is right, and after which it is not.
    fn blame(&self, baseline: &Baseline) -> Result<String> {
        let mut steps = Vec::new();
        self.pipeline(baseline).run_observed(&mut baseline.module.clone(), |step| {
            steps.push((step.pass.to_owned(), step.module.clone()));
        })?;
        let at = steps.partition_point(|(_, module)| !matches!(self.against(baseline, module), Likeness::Different(_)));
        Ok(steps.get(at).map_or("no pass does it again".into(), |(pass, _)| format!("from step {}, {pass}", at + 1)))
    }
}

fn without_contraction(module: &Module) -> Result<Module> {
    let mut decorated = module.clone();
    let is_arithmetic = |inst: &InstRef<'_>| matches!(inst.opcode().class(), OpClass::Arithmetic | OpClass::Extension);
    for result in module.instructions().filter(is_arithmetic).filter_map(InstRef::result) {
        if result.ty().scalar().is_float() && !result.has_decoration(Decoration::NoContraction) {
            decorated.insert(At::Global, Op::Decorate, &[result.id().0, Decoration::NoContraction.0])?;
        }
    }
    Ok(decorated)
}

fn program_job(seed: u64) -> Job {
    let mut rng = fastrand::Rng::with_seed(!seed);
    let mut word = || match rng.u8(..8) {
        0 => rng.i32(-4..0) as u32,
        1..4 => rng.u32(..8),
        _ => rng.u32(..),
    };
    let per_invocation = [programs::RECORD_WORDS, programs::TRACE_WORDS].map(|words| words * programs::INVOCATIONS);
    let lengths = [programs::INPUT_WORDS].into_iter().chain(per_invocation);
    Job {
        entry_point: "main".into(),
        workgroups: 1,
        buffers: lengths.map(|length| (0..length).map(|_| word()).collect()).collect(),
        bindings: (0..).zip([0, 1, 1, 2]).map(|(binding, buffer)| Binding::storage(binding, buffer)).collect(),
        push_constants: Vec::new(),
    }
}
