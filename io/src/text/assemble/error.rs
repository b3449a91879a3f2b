//! Assembly errors, located and rendered.

use super::mistake::Mistake;
use crate::{Excerpt, printable};
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use std::fmt;
use std::ops::Range;

/// One mistake in assembly.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct AssembleError {
    /// The bytes at fault, in the text after its byte-order mark was decoded. Empty where something is missing.
    pub span: Range<usize>,
    /// The line, from 1.
    pub line: usize,
    /// The column, in characters from 1.
    pub column: usize,
    /// What is wrong.
    pub message: String,
    /// What would put it right.
    pub help: Option<String>,
}

/// The mistakes in one text, in order. There is at least one.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct AssembleErrors {
    errors: Vec<AssembleError>,
    excerpts: Vec<Option<Excerpt>>,
    truncated: bool,
}

impl AssembleErrors {
    /// The most errors that one run reports.
    pub const LIMIT: usize = 20;

    #[cold]
    pub(super) fn new(text: &[u8], mistakes: Vec<(Range<usize>, Mistake)>) -> Self {
        let truncated = mistakes.len() > Self::LIMIT;
        let locate = |(span, mistake): (Range<usize>, Mistake)| {
            let (before, found) = (&text[..span.start], &text[span.clone()]);
            let line_start = memchr::memrchr(b'\n', before).map_or(0, |end| end + 1);
            let line = 1 + memchr::memchr_iter(b'\n', before).count();
            let column = 1 + String::from_utf8_lossy(&before[line_start..]).chars().count();
            let excerpt = (!matches!(mistake, Mistake::Input(..))).then(|| Excerpt::new(text, span.clone()));
            (AssembleError { span, line, column, message: mistake.message(found), help: mistake.help(found) }, excerpt)
        };
        let (errors, excerpts) = mistakes.into_iter().take(Self::LIMIT).map(locate).unzip();
        Self { errors, excerpts, truncated }
    }

    /// The errors.
    pub fn errors(&self) -> &[AssembleError] {
        &self.errors
    }

    /// Whether there are more mistakes than [`Self::LIMIT`].
    pub fn is_truncated(&self) -> bool {
        self.truncated
    }

    /// Each error with its line, a caret and its help, for a terminal. The text ends with a line break.
    pub fn render(&self, path: &str, color: bool) -> String {
        let path = &printable(path);
        let renderer = if color { Renderer::styled() } else { Renderer::plain() };
        let render = |(error, excerpt): (&AssembleError, &Option<Excerpt>)| {
            let title = Level::ERROR.primary_title(&error.message);
            let group = match excerpt {
                Some(Excerpt { text, marked }) => {
                    let line = Snippet::source(text).path(path).line_start(error.line);
                    title.element(line.annotation(AnnotationKind::Primary.span(marked.clone())))
                }
                None => title.element(annotate_snippets::Origin::path(path)),
            };
            renderer.render(&[group.elements(error.help.iter().map(|help| Level::HELP.message(help)))]) + "\n"
        };
        let more = self.truncated.then(|| format!("stopped after {} errors\n", Self::LIMIT));
        self.errors.iter().zip(&self.excerpts).map(render).chain(more).collect::<Vec<_>>().join("\n")
    }
}

impl std::ops::Deref for AssembleErrors {
    type Target = [AssembleError];

    fn deref(&self) -> &[AssembleError] {
        &self.errors
    }
}

impl fmt::Display for AssembleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.line, self.column, self.message)?;
        self.help.iter().try_for_each(|help| write!(f, " ({help})"))
    }
}

/// One line for each error.
impl fmt::Display for AssembleErrors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.errors.iter().map(AssembleError::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for AssembleError {}
impl std::error::Error for AssembleErrors {}
