//! Spells one instruction.

use crate::binary::RawInstruction;
use crate::text::integer;
use crate::text::meaning::{Meaning, NumberType};
use spirea_ir::decode::{Role, Tag};
use spirea_ir::spec::{Category, ExtSet, Op, OperandKind};
use spirea_ir::{Id, Text};
use std::ops::Range;

/// What the rest of the module says about ids.
pub trait Scope {
    fn meaning(&self, id: Id) -> Meaning;
    /// The name to show, without `%`; none for the number.
    fn name(&self, id: Id) -> Option<Padded<'_>>;
}

/// The first `length` of some bytes. Where enough others follow, they can be copied in one piece of a fixed size.
#[derive(Clone, Copy)]
pub struct Padded<'a> {
    pub bytes: &'a [u8],
    pub length: usize,
}

pub const PIECE: usize = 32;

/// The names of opcodes that fit in one piece, by row.
static OPCODE_PIECES: [[u8; PIECE]; Op::COUNT] = {
    let (mut pieces, mut row) = ([[0; _]; _], 0);
    while row < Op::COUNT {
        let name = Op::all()[row].name.as_bytes();
        if name.len() <= PIECE {
            pieces[row].split_at_mut(name.len()).0.copy_from_slice(name);
        }
        row += 1;
    }
    pieces
};

pub const RESET: &[u8] = b"\x1b[0m";
pub const GREY: &[u8] = b"\x1b[1;30m";
const RED: &[u8] = b"\x1b[31m";
const GREEN: &[u8] = b"\x1b[32m";
const YELLOW: &[u8] = b"\x1b[33m";
const BLUE: &[u8] = b"\x1b[34m";

/// The column of opcodes in indented text.
pub const INDENT: usize = 15;

pub struct Formatter<'s, S> {
    pub scope: &'s S,
    pub out: Vec<u8>,
    pub color: bool,
    /// How many of the bytes written are colour codes.
    pub invisible: usize,
}

/// Whether the instruction can only be shown as `OpUnknown`.
#[inline]
pub fn is_unknown(inst: RawInstruction<'_>) -> bool {
    inst.opcode.row().is_none() || inst.tags.first().is_some_and(|tag| tag.kind == OperandKind::Opaque)
}

/// Where the instruction's result is among its words.
#[inline]
pub fn result_position(inst: RawInstruction<'_>) -> Option<usize> {
    inst.tags.iter().take(2).position(|tag| tag.kind == OperandKind::IdResult)
}

impl<'s, S: Scope> Formatter<'s, S> {
    pub fn new(scope: &'s S, color: bool) -> Self {
        Self { scope, out: Vec::new(), color, invisible: 0 }
    }

    #[inline(always)]
    pub fn put(&mut self, bytes: &[u8]) {
        self.out.extend_from_slice(bytes);
    }

    #[inline(always)]
    pub fn spaces(&mut self, count: usize) {
        // A copy of a fixed size needs no call.
        let end = self.out.len() + count;
        self.out.extend_from_slice(&[b' '; 16]);
        if count <= 16 { self.out.truncate(end) } else { self.out.resize(end, b' ') }
    }

    #[inline]
    pub fn paint(&mut self, code: &[u8]) {
        if self.color {
            self.put(code);
            self.invisible += code.len();
        }
    }

    /// Writes `%result = OpName operands`, with `margin` columns before the opcode and `nesting` more.
    ///
    /// `mark` is told the positions of each operand's words, and the bytes that spell it.
    #[inline(always)]
    pub fn instruction(
        &mut self,
        inst: RawInstruction<'_>,
        margin: usize,
        nesting: usize,
        mut mark: impl FnMut(Range<usize>, Range<usize>),
    ) {
        let Some(row) = inst.opcode.row().filter(|_| !is_unknown(inst)) else {
            self.spaces(margin);
            return self.unknown(inst, mark);
        };
        let result = result_position(inst);
        if let Some(position) = result {
            let id = Id(inst.words[position]);
            let name = self.scope.name(id);
            let length = name.map_or_else(|| 1 + id.0.checked_ilog10().unwrap_or(0) as usize, |name| name.length);
            self.paint(BLUE);
            self.spaces(margin.saturating_sub(length + "% = ".len()));
            let start = self.out.len();
            self.out.push(b'%');
            self.name_or_number(name, id);
            mark(position..position + 1, start..self.out.len());
            self.paint(RESET);
            self.put(b" = ");
        } else {
            self.spaces(margin);
        }
        if nesting != 0 {
            self.spaces(nesting);
        }
        let name = Op::all()[row].name.as_bytes();
        self.put_padded(Padded {
            bytes: if name.len() <= PIECE { &OPCODE_PIECES[row] } else { name },
            length: name.len(),
        });
        let first = match (result, inst.words) {
            (Some(1), &[ty, ..]) if !self.color => {
                self.plain_id(ty, 0, &mut mark);
                2
            }
            _ => usize::from(result == Some(0)),
        };
        self.operands(inst, first, mark);
    }

    #[inline(always)]
    fn plain_id(&mut self, word: u32, position: usize, mut mark: impl FnMut(Range<usize>, Range<usize>)) {
        let start = self.out.len() + 1;
        self.put(b" %");
        self.name(Id(word));
        mark(position..position + 1, start..self.out.len());
    }

    #[cold]
    fn unknown(&mut self, inst: RawInstruction<'_>, mut mark: impl FnMut(Range<usize>, Range<usize>)) {
        self.put(format!("OpUnknown({}, {})", inst.opcode.0, inst.words.len() + 1).as_bytes());
        for (position, &word) in inst.words.iter().enumerate() {
            self.out.push(b' ');
            let start = self.out.len();
            integer::write(&mut self.out, word);
            mark(position..position + 1, start..self.out.len());
        }
    }

    /// Writes a space before each operand from position `first` on, the result excepted.
    #[inline(always)]
    pub fn operands(
        &mut self,
        inst: RawInstruction<'_>,
        first: usize,
        mut mark: impl FnMut(Range<usize>, Range<usize>),
    ) {
        let (tags, color) = (&inst.tags[..inst.words.len()], self.color);
        for position in first..tags.len() {
            let (tag, word) = (tags[position], inst.words[position]);
            let start = self.out.len() + 1;
            if tag.kind.is_id_use() && !color {
                self.plain_id(word, position, &mut mark);
            } else if tag.kind == OperandKind::LiteralInteger && !color {
                self.out.push(b' ');
                integer::write_word(&mut self.out, word);
                mark(position..position + 1, start..self.out.len());
            } else if tag.kind != OperandKind::IdResult && tag.role != Role::Continuation {
                let end = self.operand(inst.words, tags, position);
                mark(position..end, start..self.out.len());
            }
        }
    }

    /// Writes a space and the operand at `position`, and says where its words end.
    #[inline(never)]
    fn operand(&mut self, words: &[u32], tags: &[Tag], position: usize) -> usize {
        let end = position + 1 + tags[position + 1..].iter().take_while(|tag| tag.role == Role::Continuation).count();
        self.out.push(b' ');
        if tags[position].kind.is_id_use() {
            self.paint(YELLOW);
            self.out.push(b'%');
            self.name(Id(words[position]));
        } else {
            self.literal(tags[position].kind, &words[position..end], &words[..position]);
        }
        self.paint(RESET);
        end
    }

    #[inline(always)]
    pub fn name(&mut self, id: Id) {
        self.name_or_number(self.scope.name(id), id);
    }

    #[inline(always)]
    fn name_or_number(&mut self, name: Option<Padded<'_>>, id: Id) {
        match name {
            Some(name) => self.put_padded(name),
            None => integer::write_word(&mut self.out, id.0),
        }
    }

    #[inline(always)]
    fn put_padded(&mut self, Padded { bytes, length }: Padded<'_>) {
        match bytes.first_chunk::<PIECE>() {
            Some(piece) if length <= PIECE => {
                let end = self.out.len() + length;
                self.out.extend_from_slice(piece);
                self.out.truncate(end);
            }
            _ => self.put(&bytes[..length]),
        }
    }

    /// Writes an operand that is not an id. Words that have no other spelling become immediates.
    fn literal(&mut self, kind: OperandKind, words: &[u32], before: &[u32]) {
        let spelt = match kind {
            OperandKind::LiteralString => return self.string(Text::new(words)),
            OperandKind::LiteralInteger => self.number(NumberType::U32, words),
            OperandKind::LiteralFloat => self.number(NumberType::F32, words),
            OperandKind::LiteralContextDependentNumber => match self.scope.meaning(Id(before[0])) {
                Meaning::NumberType(ty) | Meaning::Number(ty) => self.number(ty, words),
                _ => None,
            },
            OperandKind::LiteralExtInstInteger => self.extended(Id(before[before.len() - 1]), words[0]),
            OperandKind::LiteralSpecConstantOpInteger => {
                self.paint(RED);
                let info = u16::try_from(words[0]).ok().map(Op).and_then(Op::info);
                info.map(|info| self.put(&info.name.as_bytes()[2..]))
            }
            _ => self.enumerant(kind, words[0]),
        };
        if spelt.is_none() {
            for (index, &word) in words.iter().enumerate() {
                self.put(if index == 0 { b"!" } else { b" !" });
                integer::write(&mut self.out, word);
            }
        }
    }

    #[inline]
    fn number(&mut self, ty: NumberType, words: &[u32]) -> Option<()> {
        self.paint(RED);
        ty.write(&mut self.out, words)?;
        self.paint(RESET);
        Some(())
    }

    fn string(&mut self, text: Text<'_>) {
        self.out.push(b'"');
        self.paint(GREEN);
        let (bytes, mut written) = (text.bytes(), 0);
        for special in memchr::memchr2_iter(b'"', b'\\', &bytes) {
            self.put(&bytes[written..special]);
            self.out.push(b'\\');
            written = special;
        }
        self.put(&bytes[written..]);
        self.paint(RESET);
        self.out.push(b'"');
    }

    fn extended(&mut self, import: Id, number: u32) -> Option<()> {
        let Meaning::Set(set) = self.scope.meaning(import) else { return None };
        self.paint(RED);
        // SPIRV-Tools has no names for this set, and could not read them back.
        match set.instruction(number).filter(|_| set != ExtSet::DebugBreak) {
            Some(info) => self.put(info.name.as_bytes()),
            None if set.is_non_semantic() => integer::write(&mut self.out, number),
            None => return None,
        }
        Some(())
    }

    fn enumerant(&mut self, kind: OperandKind, word: u32) -> Option<()> {
        if kind.category() != Category::BitEnum || word == 0 {
            return kind.enumerant(word).map(|row| self.put(row.name.as_bytes()));
        }
        let start = self.out.len();
        for bit in kind.values_in(word) {
            let Some(row) = kind.enumerant(bit) else {
                self.out.truncate(start);
                return None;
            };
            self.put(row.name.as_bytes());
            self.out.push(b'|');
        }
        self.out.pop().map(drop)
    }
}
