//! One input, from a path to a module or to the reasons why there is none.

use crate::flags::Validation;
use crate::{Status, files};
use anyhow::Result;
use spirea::io::AssembleOptions;
use spirea::{Document, Module, Renderer};
use std::path::Path;

/// What came of reading a path.
pub enum Loaded {
    Module(Box<Document>),
    Malformed(spirea::Error),
    Unreadable(anyhow::Error),
}

impl Loaded {
    pub fn from(path: &Path, options: &AssembleOptions) -> Self {
        Self::with_room(path, options, |_| 0)
    }

    /// `spare` says how many words a binary of some length may grow by without being copied.
    fn with_room(path: &Path, options: &AssembleOptions, spare: fn(usize) -> usize) -> Self {
        let load = |contents: files::Contents| match contents.into_binary() {
            Ok(mut words) => {
                words.reserve_exact(spare(words.len()));
                spirea::io::read_vec(words).map(|module| Document { module, source: None }).map_err(spirea::Error::Read)
            }
            Err(other) => spirea::load(&other, options),
        };
        match files::read(path).map(load) {
            Ok(Ok(document)) => Self::Module(Box::new(document)),
            Ok(Err(error)) => Self::Malformed(error),
            Err(error) => Self::Unreadable(error),
        }
    }
}

/// What messages call a path.
pub fn display_name(path: &Path) -> String {
    if files::is_standard(path) { "<stdin>".to_owned() } else { path.to_string_lossy().into_owned() }
}

/// Why the input holds no module, in colour.
pub fn render_malformed(path: &Path, error: &spirea::Error) -> String {
    match error {
        spirea::Error::Assemble(errors) => errors.render(&display_name(path), true),
        _ => render_refusal(path, error),
    }
}

/// What is wrong with an input as a whole.
pub fn render_refusal(path: &Path, error: impl std::fmt::Display) -> String {
    format!("error: {}: {error}\n", spirea::printable(&display_name(path)))
}

/// A wrong call or an I/O failure, with its causes.
pub fn render_failure(error: &anyhow::Error) -> String {
    format!("error: {}\n", spirea::printable(&format!("{error:#}")))
}

/// The module in a binary or an assembly file. If there is none, this prints why.
pub fn load(path: &Path, options: &AssembleOptions) -> Result<Option<Box<Document>>> {
    or_complain(path, Loaded::from(path, options))
}

/// As [`load`], with room for edits.
pub fn load_to_edit(path: &Path, options: &AssembleOptions) -> Result<Option<Box<Document>>> {
    // An optimizer about doubles a shader on the way. Room that it does not use is never touched.
    const MOST_SPARE_WORDS: usize = 1 << 20;
    or_complain(path, Loaded::with_room(path, options, |words| (words + 4096).min(MOST_SPARE_WORDS)))
}

fn or_complain(path: &Path, loaded: Loaded) -> Result<Option<Box<Document>>> {
    match loaded {
        Loaded::Module(document) => Ok(Some(document)),
        Loaded::Malformed(error) => files::complain(&render_malformed(path, &error)).map(|()| None),
        Loaded::Unreadable(error) => Err(error),
    }
}

/// As [`load_to_edit`], for a module that must be valid.
pub fn load_valid(path: &Path, validation: &Validation) -> Result<Option<Module>> {
    let Some(document) = load_to_edit(path, &validation.assembly())? else { return Ok(None) };
    let report = spirea::validate(&document.module, &validation.options());
    if report.is_valid() {
        return Ok(Some(document.module));
    }
    files::complain(&Renderer::for_document(&document, &display_name(path)).color(true).report(&report))?;
    Ok(None)
}

impl From<&Loaded> for Status {
    fn from(loaded: &Loaded) -> Self {
        match loaded {
            Loaded::Module(_) => Self::Success,
            Loaded::Malformed(_) => Self::Invalid,
            Loaded::Unreadable(_) => Self::Failure,
        }
    }
}

/// Whether a user who says `name` may mean this id: by its number, its name in assembly or its `OpName`.
pub fn is_called(id: spirea::ir::IdRef<'_>, name: &str) -> bool {
    let bare = name.strip_prefix('%').unwrap_or(name);
    // glslang appends a function's signature to its name.
    let is_named = |text: spirea::ir::Text<'_>| text == bare || text.to_str().split('(').next() == Some(bare);
    id.spelling().map_or_else(|| bare.parse() == Ok(id.id().0), |spelling| spelling == bare)
        || id.name().is_some_and(is_named)
}
