//! Diagnostics as a compiler shows them.

mod shader;

use crate::Document;
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Snippet};
use spirea_io::{DisassembleOptions, Excerpt, IdStyle, Printer, SourceMap, printable};
use spirea_ir::analysis::source::SourceLine;
use spirea_ir::{InstRef, Module};
use spirea_validate::{Diagnostic, Location, Report, Severity};
use std::ops::Range;

/// Shows diagnostics with the instructions, the assembly or the shader source that they are about.
///
/// ```
/// let text = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n%long = OpTypeInt 64 0";
/// let document = spirea::load(text.as_bytes(), &Default::default())?;
/// let report = spirea::validate(&document.module, &Default::default());
///
/// let shown = spirea::Renderer::for_document(&document, "long.spvasm").report(&report);
/// assert!(shown.contains("long.spvasm:4"));
/// # Ok::<(), spirea::Error>(())
/// ```
pub struct Renderer<'a> {
    module: &'a Module,
    source: Option<&'a SourceMap>,
    path: String,
    color: bool,
}

/// One line of text with its marks.
struct Marked<'d> {
    index: usize,
    line: usize,
    text: String,
    marks: Vec<Annotation<'d>>,
}

const RELATED_SHOWN: usize = 9;

impl<'a> Renderer<'a> {
    /// The most diagnostics that [`Renderer::report`] shows.
    pub const SHOWN: usize = 20;

    /// Shows the instructions of the module that was validated. `path` is what the messages call it.
    pub fn new(module: &'a Module, path: &str) -> Self {
        Self { module, source: None, path: printable(path), color: false }
    }

    /// Shows the document's own lines, if it came from assembly.
    pub fn for_document(document: &'a Document, path: &str) -> Self {
        Self { source: document.source.as_ref(), ..Self::new(&document.module, path) }
    }

    /// Whether to use ANSI colours.
    #[must_use]
    pub fn color(self, color: bool) -> Self {
        Self { color, ..self }
    }

    /// The first diagnostics, and a count of the rest.
    pub fn report(&self, report: &Report) -> String {
        let mut text: String =
            report.diagnostics.iter().take(Self::SHOWN).map(|found| self.diagnostic(found) + "\n").collect();
        let rest = report.diagnostics.len().saturating_sub(Self::SHOWN) + report.omitted;
        if rest > 0 {
            text += &format!(
                "{}: {rest} more {} not shown\n",
                self.path,
                if rest == 1 { "error is" } else { "errors are" }
            );
        }
        text
    }

    /// One diagnostic.
    pub fn diagnostic(&self, diagnostic: &Diagnostic) -> String {
        let level = if diagnostic.severity == Severity::Warning { Level::WARNING } else { Level::ERROR };
        let mut group = Group::with_title(level.clone().primary_title(&diagnostic.message).id(diagnostic.rule.name));
        if let Some((line, remark)) = shader::find(self.module, places(diagnostic)) {
            group = show_shader_line(group, line, remark);
        }
        let excerpts = self.excerpts(diagnostic);
        let inst = diagnostic.location.and_then(|at| self.module.get(at.inst));
        let position = match (diagnostic.location, self.source) {
            (Some(at), Some(_)) => self.line_and_column(at).map(|(line, column)| format!(":{line}:{column}")),
            (Some(at), None) => Some(format!(", instruction {}", at.index)),
            (None, _) => None,
        };
        let place =
            format!("{}{}{}", self.path, position.unwrap_or_default(), inst.map(surroundings).unwrap_or_default());
        // Within one group, each snippet would be introduced as a file of its own.
        let mut groups = vec![group.element(Origin::path(place))];
        groups.extend(excerpts.into_iter().map(|Marked { line, text, marks, .. }| {
            Group::with_level(level.clone()).element(Snippet::source(text).line_start(line).annotations(marks))
        }));
        let vuid = diagnostic.vuid.map(|vuid| Level::NOTE.message(vuid));
        let help = diagnostic.help.as_ref().map(|help| Level::HELP.message(printable(help)));
        let last = groups.pop().map(|last| last.elements(vuid).elements(help));
        groups.extend(last);
        let renderer =
            if self.color { annotate_snippets::Renderer::styled() } else { annotate_snippets::Renderer::plain() };
        let shown = renderer.render(&groups);
        // The first group ends with the empty line that the second starts with.
        let mut lines: Vec<_> = shown.lines().collect();
        lines.dedup();
        lines.join("\n") + "\n"
    }

    /// The place in the shader's own source: that of the instruction or of what it decorates, or else of a related one.
    /// Where the module has no line for a variable's declaration, it is that of its first use.
    pub fn shader_line(&self, diagnostic: &Diagnostic) -> Option<SourceLine<'a>> {
        shader::find(self.module, places(diagnostic)).map(|(line, _)| line)
    }

    /// The place in the assembly, both from 1, if the module came from text.
    pub fn line_and_column(&self, location: Location) -> Option<(usize, usize)> {
        let (text, span) = self.span(location)?;
        let before = &text[..span.start];
        let column = String::from_utf8_lossy(&before[line_start(before)..]).chars().count();
        Some((before.iter().filter(|&&byte| byte == b'\n').count() + 1, column + 1))
    }

    fn span(&self, location: Location) -> Option<(&'a [u8], Range<usize>)> {
        let source = self.source?;
        let operand = location.operand.and_then(|position| source.operand(location.index, position));
        Some((source.text(), operand.or_else(|| source.instruction(location.index))?))
    }

    /// One excerpt for each instruction, in the module's order.
    fn excerpts<'d>(&self, diagnostic: &'d Diagnostic) -> Vec<Marked<'d>> {
        let primary = diagnostic.location.map(|at| (at, None));
        let related = diagnostic.related.iter().take(RELATED_SHOWN).map(|label| (label.location, Some(&label.message)));
        let mut excerpts: Vec<Marked<'d>> = Vec::new();
        for (location, label) in primary.into_iter().chain(related) {
            let Some((line, Excerpt { text, marked: span })) = self.excerpt(location) else { continue };
            let mark = label.map_or(AnnotationKind::Primary.span(span.clone()), |label| {
                AnnotationKind::Context.span(span).label(label)
            });
            match excerpts.iter_mut().find(|known| known.line == line && known.text == text) {
                Some(known) => known.marks.push(mark),
                None => excerpts.push(Marked { index: location.index, line, text, marks: vec![mark] }),
            }
        }
        excerpts.sort_by_key(|excerpt| excerpt.index);
        excerpts
    }

    /// A line's number, its text, and the part to mark. A binary's lines are numbered as its instructions are.
    fn excerpt(&self, location: Location) -> Option<(usize, Excerpt)> {
        if let (Some((text, span)), Some((line, _))) = (self.span(location), self.line_and_column(location)) {
            return Some((line, Excerpt::new(text, span)));
        }
        let options = DisassembleOptions { ids: IdStyle::Spelled, indent: false, ..Default::default() };
        let printed = Printer::new(self.module, options).instruction(self.module.get(location.inst)?);
        let span = location.operand.and_then(|position| printed.operand(position)).unwrap_or(0..printed.text.len());
        Some((location.index, Excerpt::new(printed.text.as_bytes(), span)))
    }
}

fn places(diagnostic: &Diagnostic) -> impl Iterator<Item = Location> + Clone {
    diagnostic.location.into_iter().chain(diagnostic.related.iter().take(RELATED_SHOWN).map(|label| label.location))
}

fn show_shader_line<'d>(group: Group<'d>, line: SourceLine<'_>, remark: Option<String>) -> Group<'d> {
    let (file, number) = (printable(&line.file.to_str()), line.line as usize);
    match line.line_text().filter(|text| !text.trim().is_empty()) {
        Some(text) => {
            let Excerpt { text, marked: span } =
                Excerpt::new(text.as_bytes(), text.len() - text.trim_start().len()..text.trim_end().len());
            group.element(
                Snippet::source(text)
                    .path(file)
                    .line_start(number)
                    .annotation(AnnotationKind::Primary.span(span).label(remark)),
            )
        }
        None => group.element(Origin::path(format!("{file}:{number}"))),
    }
}

fn surroundings(inst: InstRef<'_>) -> String {
    match (inst.function(), inst.block()) {
        (Some(function), Some(block)) => format!(", in function {function}, block {block}"),
        (Some(function), None) => format!(", in function {function}"),
        (None, _) => String::new(),
    }
}

fn line_start(before: &[u8]) -> usize {
    before.iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1)
}
