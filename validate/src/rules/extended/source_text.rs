//! The lines and columns that debug instructions give, checked against the source text in the module.

use super::origin::is_u32;
use crate::rules::prelude::*;
use std::cell::RefCell;
use std::rc::Rc;
use view::shader_debug;

rules! {
    RANGE = "debug-info/line-range", "NonSemantic.Shader.DebugInfo", "A DebugLine starts at line 1 or later, and does not end before it starts.";
    POSITION = "debug-info/source-position", "NonSemantic.Shader.DebugInfo", "Lines and columns lie within the text of their DebugSource, where it has one.";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

/// The texts that have been measured.
#[derive(Default)]
pub(super) struct Sources {
    /// For an `OpString`, the length of each line. Many sources can share one.
    strings: RefCell<IdMap<Option<Rc<[u32]>>>>,
    /// For a `DebugSource`, its text.
    texts: RefCell<IdMap<Option<Box<SourceText>>>>,
}

#[derive(Clone)]
struct SourceText {
    pieces: Vec<Piece>,
    /// How many lines it has; 0 where nothing is checked against it.
    lines: u64,
}

/// One string of a text. Its first line continues the last line of the string before it.
#[derive(Clone)]
struct Piece {
    /// Counted from 1.
    first_line: u64,
    /// How much of that line earlier strings hold.
    carried: u64,
    lengths: Rc<[u32]>,
}

impl Piece {
    fn last_line(&self) -> u64 {
        self.first_line + self.lengths.len() as u64 - 1
    }

    fn length(&self, line: u64) -> u64 {
        let carried = if line == self.first_line { self.carried } else { 0 };
        carried + self.lengths.get((line - self.first_line) as usize).map_or(0, |&length| length.into())
    }
}

impl Sources {
    fn line_lengths(&self, string: view::String<'_>) -> Rc<[u32]> {
        self.strings.borrow_mut()[string.id()].get_or_insert_with(|| measure(&string.string().bytes())).clone()
    }

    #[cold]
    fn text(&self, source: IdRef<'_>) -> Box<SourceText> {
        let following = std::iter::successors(source.def().and_then(InstRef::next), |inst| inst.next());
        let continued = following.map_while(InstRef::cast).map(shader_debug::DebugSourceContinued::text);
        let first = source.def().and_then(|def| shader_debug::DebugSource(def).text());
        let (mut first_line, mut carried) = (1, 0);
        let strings = first.into_iter().chain(continued).filter_map(IdRef::cast);
        let pieces = strings.map(|string| {
            let piece = Piece { first_line, carried, lengths: self.line_lengths(string) };
            (first_line, carried) = (piece.last_line(), piece.length(piece.last_line()));
            piece
        });
        let pieces = pieces.collect();
        Box::new(SourceText { pieces, lines: first_line - u64::from(carried == 0) })
    }

    #[inline]
    fn check<'m>(&self, source: IdRef<'m>, positions: &[(Number<'m>, Number<'m>)]) -> Check {
        let mut texts = self.texts.borrow_mut();
        let text = texts[source.id()].get_or_insert_with(|| self.text(source));
        for &(line, column) in positions {
            // Column 1 is on every line.
            if text.lines != 0 && (line.1 > text.lines || column.1 > 1) {
                // The text may be what is wrong, so it is held against one instruction only.
                within(source, text, line, column).inspect_err(|_| text.lines = 0)?;
            }
        }
        Ok(())
    }
}

/// A line ends at CR, LF or CR LF. The last length is that of the unfinished line, and may be 0.
fn measure(text: &[u8]) -> Rc<[u32]> {
    // The LF that belongs to a final CR may start the next string.
    let mut text = text.strip_suffix(b"\r").unwrap_or(text);
    let mut lengths = Vec::with_capacity(text.len() / 16);
    while let Some(end) = line_end(text) {
        lengths.push(end as u32);
        text = text[end..].strip_prefix(b"\r\n").unwrap_or(&text[end + 1..]);
    }
    lengths.push(text.len() as u32);
    lengths.into()
}

fn line_end(text: &[u8]) -> Option<usize> {
    let is_end = |byte: &u8| (*byte == b'\r') | (*byte == b'\n');
    // Testing a whole chunk, without stopping early, compiles to vector comparisons.
    let has_end = |chunk: &[u8; 16]| chunk.iter().fold(false, |found, byte| found | is_end(byte));
    let start = 16 * text.as_chunks().0.iter().take_while(|chunk| !has_end(chunk)).count();
    text[start..].iter().position(is_end).map(|at| start + at)
}

/// Line 0 stands for no position.
fn within<'m>(
    source: IdRef<'m>,
    &SourceText { ref pieces, lines }: &SourceText,
    (line_operand, line): Number<'m>,
    (column_operand, column): Number<'m>,
) -> Check {
    if line == 0 {
        return Ok(());
    }
    ensure!(
        line <= lines,
        POSITION, line_operand, "line {line} is past the end of the source text, whose last line is {lines}";
        .related(source.def(), "the source")
    );
    let end = pieces[pieces.partition_point(|piece| piece.first_line <= line) - 1].length(line) + 1;
    ensure!(
        column <= end,
        POSITION, column_operand, "column {column} is past the end of line {line}, which ends at column {end}";
        .related(source.def(), "the source")
    );
    Ok(())
}

/// An operand and its value.
type Number<'m> = (IdRef<'m>, u64);

/// A literal, or an `OpConstant` of type u32.
#[cfg_attr(not(debug_assertions), inline(always))]
fn read(operand: IdRef<'_>) -> Option<Number<'_>> {
    if !operand.operand()?.kind().is_id_use() {
        return Some((operand, operand.id().0.into()));
    }
    if operand.opcode() != Op::Constant || !is_u32(operand.ty()) {
        return None;
    }
    Some((operand, (*view::Constant(operand.def()?).value().first()?).into()))
}

/// Checks the Source, Line and Column of a declaration.
pub(super) fn check_position<'m>(cx: &Context<'m>, [source, line, column]: [IdRef<'m>; 3]) -> Check {
    let (Some(line), Some(column)) = (read(line), read(column)) else { return Ok(()) };
    cx.state.extended.sources.check(source, &[(line, column)])
}

/// The lines and columns of a `DebugLine`.
pub(super) struct Range<'m> {
    start: (Number<'m>, Number<'m>),
    end: (Number<'m>, Number<'m>),
}

impl<'m> Range<'m> {
    /// The range, unless an operand is not a number.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of(inst: shader_debug::DebugLine<'m>) -> Option<Self> {
        let (line, column) = (read(inst.line_start())?, read(inst.column_start())?);
        let (end_line, end_column) = (inst.line_end(), inst.column_end());
        let end_line = if end_line == line.0 { (end_line, line.1) } else { read(end_line)? };
        let end_column = if end_column == column.0 { (end_column, column.1) } else { read(end_column)? };
        Some(Self { start: (line, column), end: (end_line, end_column) })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn check(self, cx: &Context<'m>, inst: shader_debug::DebugLine<'m>) -> Check {
        let Self { start: ((place, first), (_, from)), end: ((_, last), (_, to)) } = self;
        ensure!(first > 0, RANGE, place, "DebugLine starts at line 0, but lines count from 1"; .help("use `DebugNoLine`"));
        ensure!(
            (first, from) <= (last, to),
            RANGE,
            *inst,
            "DebugLine ends at {last}:{to}, before it starts at {first}:{from}"
        );
        cx.state.extended.sources.check(inst.source(), &[self.start, self.end])
    }
}

#[cfg(test)]
mod tests {
    use pretty_assertions::assert_eq;

    #[test]
    fn every_line_ending_counts_once() {
        assert_eq!(*super::measure(b"a\nbb\r\nccc\r\rd"), [1, 2, 3, 0, 1]);
        assert_eq!(*super::measure(b"a\r\n"), [1, 0]);
        assert_eq!(*super::measure(b"a\r"), [1]);
        assert_eq!(*super::measure(format!("{:15}\r\n{:16}\n{:33}\n", "", "", "").as_bytes()), [15, 16, 33, 0]);
    }
}
