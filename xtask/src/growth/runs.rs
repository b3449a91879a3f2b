//! Runs the subcommands on generated modules.

use super::shader::FOCUS;
use crate::process::{measure, peak_memory};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The environment that every shape is valid for.
pub const ENV: &str = "vulkan1.2";
/// Keeps a run that explodes from taking the machine with it.
const ADDRESS_SPACE_KILOBYTES: u32 = 4_000_000;
/// How many times the usual rounds are run before a figure is taken to be too high.
const PATIENCE: u32 = 5;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Tool {
    Val,
    Dis,
    As,
    Opt,
    Inspect,
    /// inspect --id, on the id that is hardest to describe
    Id,
    Cfg,
}

impl Tool {
    pub fn title(self) -> &'static str {
        match self {
            Self::Val => "val",
            Self::Dis => "dis",
            Self::As => "as",
            Self::Opt => "opt -O",
            Self::Inspect => "inspect",
            Self::Id => "inspect --id",
            Self::Cfg => "cfg",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Usage {
    /// Of CPU time.
    pub milliseconds: f64,
    /// At the peak.
    pub megabytes: f64,
}

impl Usage {
    /// What is used on top of `base`. Less than a tenth of that cannot be told from noise.
    pub fn beyond(self, base: Self) -> Self {
        let beyond = |total: f64, base: f64| (total - base).max(base / 10.0);
        Self {
            milliseconds: beyond(self.milliseconds, base.milliseconds),
            megabytes: beyond(self.megabytes, base.megabytes),
        }
    }
}

/// What `as` makes a binary from.
pub fn assembly(binary: &Path) -> PathBuf {
    binary.with_extension("spvasm")
}

/// Where `opt` writes.
pub fn optimized(binary: &Path) -> PathBuf {
    binary.with_extension("opt.spv")
}

pub struct Runner {
    pub spirea: PathBuf,
    pub rounds: u32,
    pub time_limit: u32,
}

impl Runner {
    /// The best time and the memory for each binary, unless a run fails. They take turns, so that they share the noise.
    ///
    /// Noise only adds time, so more rounds are run while the figures are not `plausible`.
    pub fn measure<const N: usize>(
        &self,
        tool: Tool,
        binaries: [&Path; N],
        plausible: impl Fn([Usage; N]) -> bool,
    ) -> Result<Option<[Usage; N]>> {
        let mut usages = [Usage { milliseconds: f64::MAX, megabytes: 0.0 }; N];
        for round in 1..=self.rounds.saturating_mul(PATIENCE) {
            for (binary, usage) in binaries.iter().zip(&mut usages) {
                let Some(milliseconds) = self.measure_once(tool, binary)? else { return Ok(None) };
                usage.milliseconds = usage.milliseconds.min(milliseconds);
                if round == 1 {
                    usage.megabytes = peak_memory(&self.command(tool, binary))? as f64 / 1e6;
                }
            }
            if round >= self.rounds && plausible(usages) {
                break;
            }
        }
        Ok(Some(usages))
    }

    /// The milliseconds of CPU time, unless the run fails.
    pub fn measure_once(&self, tool: Tool, binary: &Path) -> Result<Option<f64>> {
        let cost = measure(&mut self.command(tool, binary))?;
        Ok(cost.succeeded.then_some(cost.cpu.as_secs_f64() * 1e3))
    }

    fn command(&self, tool: Tool, binary: &Path) -> Command {
        let limits = format!("ulimit -c 0; ulimit -t {}; ulimit -v {ADDRESS_SPACE_KILOBYTES}", self.time_limit);
        let mut command = Command::new("sh");
        command.arg("-c").arg(limits + r#"; exec "$0" "$@""#).arg(&self.spirea).args(tool.title().split(' '));
        match tool {
            Tool::Val => command.arg(binary).args(["--target-env", ENV]),
            Tool::As => command.arg(assembly(binary)).args(["--target-env", ENV, "-o"]).arg(binary),
            Tool::Opt => command.arg(binary).args(["--target-env", ENV, "-o"]).arg(optimized(binary)),
            Tool::Id => command.arg(FOCUS).arg(binary),
            Tool::Dis | Tool::Inspect | Tool::Cfg => command.arg(binary),
        };
        command
    }
}
