//! Reading and writing the files that the command line names. `-` is standard input or output.

use anyhow::{Context, Result, ensure};
use spirea::io::binary::MAX_BYTES;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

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
        return out.write_all(bytes).and_then(|()| out.flush()).context("cannot write to standard output");
    }
    replace(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|file| !file.is_file()) {
        return fs::write(path, bytes);
    }
    // Through a link, it is the linked file that gets replaced.
    let target = if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
    let folder = target.parent().unwrap_or(&target);
    let mut successor = tempfile::Builder::new().prefix(".spirea").make_in(folder, |path| File::create_new(path))?;
    successor.as_file_mut().write_all(bytes)?;
    if let Some(existing) = existing {
        successor.as_file().set_permissions(existing.permissions())?;
    }
    successor.persist(&target).map(drop).map_err(|failure| failure.error)
}

/// Writes to standard error. Colours are dropped unless it is a terminal and `NO_COLOR` is unset.
pub fn complain(text: &str) -> Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    anstream::stderr().lock().write_all(text.as_bytes()).context("cannot write to standard error")
}
