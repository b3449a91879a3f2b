//! Reading and writing the files that the command line names. `-` is standard input or output.

use anyhow::{Context, Result};
use spirea::io::binary::MAX_BYTES;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::ops::Deref;
use std::path::Path;

/// These name files that the caller holds open, and would not see replaced.
const OPEN_DESCRIPTORS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];

/// How much more room is made at a time for an input of unknown size.
const PIPE_WORDS: usize = 1 << 14;

const BUFFER_BYTES: usize = 1 << 15;

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// A file's bytes. They are held as words, so that a binary becomes a module without being copied.
pub struct Contents {
    words: Vec<u32>,
    length: usize,
}

impl Contents {
    /// The words, if the file is a binary and ends where a word does.
    pub fn into_binary(mut self) -> Result<Vec<u32>, Self> {
        if !spirea::io::is_binary(&self) || !self.length.is_multiple_of(4) {
            return Err(self);
        }
        self.words.truncate(self.length / 4);
        Ok(self.words)
    }
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.length]
    }
}

pub fn read(path: &Path) -> Result<Contents> {
    let from_file = |file: File| read_all(&file, file.metadata()?.len());
    let outcome = if is_standard(path) { read_all(io::stdin(), 0) } else { File::open(path).and_then(from_file) };
    outcome.with_context(|| format!("cannot read {}", path.display()))
}

/// `size` is what the input is expected to hold.
fn read_all(mut input: impl Read, size: u64) -> io::Result<Contents> {
    let too_large = || io::Error::other(format!("it is above the limit of {} MiB", MAX_BYTES >> 20));
    if size > MAX_BYTES as u64 {
        return Err(too_large());
    }
    let mut words = bytemuck::try_zeroed_vec(size as usize / 4 + 1).map_err(|()| ErrorKind::OutOfMemory)?;
    let mut length = 0;
    while length <= MAX_BYTES {
        if length == 4 * words.len() {
            words.try_reserve(PIPE_WORDS)?;
            words.resize(words.len() + PIPE_WORDS, 0);
        }
        match input.read(&mut bytemuck::cast_slice_mut(&mut words)[length..]) {
            Ok(0) => return Ok(Contents { words, length }),
            Ok(count) => length += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Err(too_large())
}

/// Writes all of `bytes` or, for a regular file, nothing: it is replaced only once its successor is complete.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, |out| out.write_all(bytes))
}

/// As [`write`], with the bytes that `fill` writes.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let fill = |out: &mut dyn Write| {
        let mut buffered = BufWriter::with_capacity(BUFFER_BYTES, out);
        fill(&mut buffered).and_then(|()| buffered.flush())
    };
    if is_standard(path) {
        return fill(&mut io::stdout().lock()).or_else(forgive_closed_pipe).context("cannot write to standard output");
    }
    replace(path, fill).with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    // Opening it first makes a read-only file refuse, which renaming over it would not.
    let existing = match File::options().write(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        opened => Some(opened?),
    };
    let permissions = match existing {
        Some(mut device) if !device.metadata()?.is_file() => return fill(&mut device),
        Some(_) if OPEN_DESCRIPTORS.iter().any(|name| path.starts_with(name)) => return fill(&mut File::create(path)?),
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
    fill(successor.as_file_mut())?;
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
