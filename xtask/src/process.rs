//! Runs whole processes, and measures them.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use wait4::Wait4;

#[derive(Clone, Copy)]
pub struct Cost {
    pub wall: Duration,
    /// In user mode and in the kernel.
    pub cpu: Duration,
    pub succeeded: bool,
}

/// Runs the command with its output discarded.
pub fn measure(command: &mut Command) -> Result<Cost> {
    let start = Instant::now();
    let spawned = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    let ended = spawned.with_context(|| format!("cannot run {command:?}"))?.wait4()?;
    Ok(Cost { wall: start.elapsed(), cpu: ended.rusage.utime + ended.rusage.stime, succeeded: ended.status.success() })
}

/// The most memory that the command holds, in bytes.
///
/// A child starts with its parent's peak, so this goes through GNU time, which is small.
pub fn peak_memory(command: &Command) -> Result<u64> {
    let mut timed = Command::new("time");
    timed.args(["--quiet", "--format", "\n%M"]).arg(command.get_program()).args(command.get_args());
    let output = timed.stdin(Stdio::null()).stdout(Stdio::null()).output().context("cannot run GNU time")?;
    let kilobytes: u64 = String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or_default().parse()?;
    Ok(kilobytes * 1024)
}

/// Builds the `spirea` command for release, and gives its path.
pub fn release_binary() -> Result<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let built = Command::new(env!("CARGO")).args(["build", "--quiet", "--release"]).current_dir(&root).status()?;
    ensure!(built.success(), "cannot build spirea");
    Ok(std::env::var_os("CARGO_TARGET_DIR").map_or(root.join("target"), PathBuf::from).join("release/spirea"))
}
