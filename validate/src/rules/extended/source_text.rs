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

    #[inline]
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

    /// `operands` gives the line and the column of the position at an index, for an error.
    #[inline(always)]
    fn check<'m>(
        &self,
        source: IdRef<'m>,
        positions: &[Position],
        operands: impl Fn(usize) -> [IdRef<'m>; 2],
    ) -> Check {
        let mut texts = self.texts.borrow_mut();
        let text = texts[source.id()].get_or_insert_with(|| self.text(source));
        let Some(index) = positions.iter().position(|&position| !text.holds(position)) else { return Ok(()) };
        let error = outside(source, text, positions[index], operands(index));
        // The text may be what is wrong, so it is held against one instruction only.
        text.lines = 0;
        Err(error)
    }
}

/// A line and a column. Line 0 stands for no position.
type Position = (u32, u32);

impl SourceText {
    #[inline(always)]
    fn holds(&self, (line, column): Position) -> bool {
        self.lines == 0 || line == 0 || u64::from(line) <= self.lines && u64::from(column) <= self.end_of(line.into())
    }

    /// The column after a line's last character.
    #[inline(always)]
    fn end_of(&self, line: u64) -> u64 {
        self.pieces[self.pieces.partition_point(|piece| piece.first_line <= line) - 1].length(line) + 1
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
    let is_end = |byte: u8| (byte == b'\r') | (byte == b'\n');
    let (chunks, rest) = text.as_chunks::<16>();
    for (number, chunk) in chunks.iter().enumerate() {
        // Testing a whole chunk, without stopping early, compiles to vector comparisons.
        let ends = u128::from_le_bytes(chunk.map(|byte| u8::from(is_end(byte)).wrapping_neg()));
        if ends != 0 {
            return Some(16 * number + ends.trailing_zeros() as usize / 8);
        }
    }
    rest.iter().position(|&byte| is_end(byte)).map(|at| text.len() - rest.len() + at)
}

#[cold]
fn outside<'m>(
    source: IdRef<'m>,
    text: &SourceText,
    (line, column): Position,
    operands: [IdRef<'m>; 2],
) -> Box<crate::Diagnostic> {
    let error = if u64::from(line) > text.lines {
        error!(
            POSITION,
            operands[0], "line {line} is past the end of the source text, whose last line is {}", text.lines
        )
    } else {
        let end = text.end_of(line.into());
        error!(POSITION, operands[1], "column {column} is past the end of line {line}, which ends at column {end}")
    };
    error.related(source.def(), "the source")
}

/// The value of an `OpConstant` of type u32.
#[cfg_attr(not(debug_assertions), inline(always))]
fn constant(id: IdRef<'_>) -> Option<u32> {
    id.cast::<view::Constant>().filter(|constant| is_u32(constant.ty()))?.value().first().copied()
}

/// Checks the Source, Line and Column of a declaration, of which the last two may be literals.
pub(super) fn check_position<'m>(cx: &Context<'m>, [source, line, column]: [IdRef<'m>; 3]) -> Check {
    let read = |id: IdRef<'m>| if id.operand()?.kind().is_id_use() { constant(id) } else { Some(id.id().0) };
    let Some(position) = read(line).zip(read(column)) else { return Ok(()) };
    cx.state.extended.sources.check(source, &[position], |_| [line, column])
}

/// The lines and columns of a `DebugLine`.
pub(super) struct Range {
    start: Position,
    end: Position,
}

impl Range {
    /// The range, unless an operand is not a number.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of(inst: shader_debug::DebugLine<'_>) -> Option<Self> {
        let line = constant(inst.line_start())?;
        let end_line = if inst.line_end() == inst.line_start() { line } else { constant(inst.line_end())? };
        Some(Self { start: (line, constant(inst.column_start())?), end: (end_line, constant(inst.column_end())?) })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn check<'m>(self, cx: &Context<'m>, inst: shader_debug::DebugLine<'m>) -> Check {
        let Self { start: start @ (first, from), end: end @ (last, to) } = self;
        ensure!(first > 0, RANGE, inst.line_start(), "DebugLine starts at line 0, but lines count from 1"; .help("use `DebugNoLine`"));
        ensure!(start <= end, RANGE, *inst, "DebugLine ends at {last}:{to}, before it starts at {first}:{from}");
        let operands = |index| [[inst.line_start(), inst.column_start()], [inst.line_end(), inst.column_end()]][index];
        cx.state.extended.sources.check(inst.source(), &[start, end], operands)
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
