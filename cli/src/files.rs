//! Reading and writing the files that the command line names. `-` is standard input or output.

use anyhow::{Context, Result, ensure};
use spirea::io::binary::MAX_BYTES;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

/// These name files that the caller holds open, and would not see replaced.
const OPEN_DESCRIPTORS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let bounded = || -> Result<Vec<u8>> {
        let (input, size): (Box<dyn Read>, u64) = if is_standard(path) {
            (Box::new(io::stdin()), 0)
        } else {
            let file = File::open(path)?;
            let size = file.metadata()?.len();
            (Box::new(file), size)
        };
        let mut bytes = Vec::new();
        if size <= MAX_BYTES as u64 {
            bytes.try_reserve_exact(size as usize)?;
            input.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        }
        ensure!(size.max(bytes.len() as u64) <= MAX_BYTES as u64, "it is above the limit of {} MiB", MAX_BYTES >> 20);
        Ok(bytes)
    };
    bounded().with_context(|| format!("cannot read {}", path.display()))
}

/// Writes all of `bytes` or, for a regular file, nothing: it is replaced only once its successor is complete.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if is_standard(path) {
        let mut out = io::stdout().lock();
        let outcome = out.write_all(bytes).and_then(|()| out.flush());
        return outcome.or_else(forgive_closed_pipe).context("cannot write to standard output");
    }
    replace(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Opening it first makes a read-only file refuse, which renaming over it would not.
    let existing = match File::options().write(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        opened => Some(opened?),
    };
    let permissions = match existing {
        Some(mut device) if !device.metadata()?.is_file() => return device.write_all(bytes),
        Some(_) if OPEN_DESCRIPTORS.iter().any(|name| path.starts_with(name)) => return fs::write(path, bytes),
        Some(file) => Some(file.metadata()?.permissions()),
        None => None,
    };
    // Through links, it is the linked file that gets replaced or made. A cycle of links failed to open.
    let mut target = std::path::absolute(path)?;
    while let Ok(link) = fs::read_link(&target) {
        target = target.with_file_name(link);
    }
    let folder = target.parent().unwrap_or(&target);
    let mut successor = tempfile::Builder::new().prefix(".spirea").make_in(folder, |path| File::create_new(path))?;
    successor.as_file_mut().write_all(bytes)?;
    if let Some(permissions) = permissions {
        successor.as_file().set_permissions(permissions)?;
    }
    successor.persist(&target).map(drop).map_err(|failure| failure.error)
}

/// Writes to standard error. Colours are dropped unless it is a terminal and `NO_COLOR` is unset.
pub fn complain(text: &str) -> Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    let outcome = anstream::stderr().lock().write_all(text.as_bytes());
    outcome.or_else(forgive_closed_pipe).context("cannot write to standard error")
}

/// A reader that has seen all that it wanted, as `head` has, does not change the exit status.
pub fn forgive_closed_pipe(error: io::Error) -> io::Result<()> {
    if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) }
}
