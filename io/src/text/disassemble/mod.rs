//! The disassembler.

mod blocks;
mod format;
mod listing;
mod names;
mod printer;

pub use printer::{PrintedInstruction, Printer};

use super::meaning::{Meaning, Meanings};
use crate::binary::{RawInstruction, ReadError, ReadErrorKind, Stream};
use format::{Padded, Scope};
use listing::Listing;
use names::Names;
use spirea_ir::decode::Tag;
use spirea_ir::spec::{Decoration, HEADER_WORDS, MAGIC, Op, OperandKind};
use spirea_ir::{Fault, Id};
use std::borrow::Cow;
use std::convert::Infallible;
use std::{fmt, io};

/// How ids are shown.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum IdStyle {
    /// By names made from `OpName`, built-ins, types and values: `%color`, `%v4float`, `%uint_3`.
    #[default]
    Friendly,
    /// By number.
    Raw,
    /// As the assembly that the module was parsed from wrote them, and otherwise by number. This is for people to
    /// read: after edits, a new id's number may be what another id was written as.
    Spelled,
}

/// How a module is shown. The default is that of `spirea dis`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct DisassembleOptions {
    /// How ids are shown.
    pub ids: IdStyle,
    /// Whether the header leads, as comments.
    pub header: bool,
    /// Whether opcodes are aligned in one column.
    pub indent: bool,
    /// Whether blocks are indented by their depth in structured control flow.
    pub nested_indent: bool,
    /// Whether blocks are put in the order of structured control flow.
    pub reorder_blocks: bool,
    /// Whether each line ends with the instruction's offset in bytes.
    pub offsets: bool,
    /// Whether sections get headings, and definitions list their decorations.
    pub comments: bool,
    /// Whether ANSI colours are used.
    pub color: bool,
    /// Whether an unknown opcode, extended instruction or enumerant gives `OpUnknown` instead of an error.
    pub unknown_opcodes: bool,
}

impl Default for DisassembleOptions {
    fn default() -> Self {
        Self {
            ids: IdStyle::Friendly,
            header: true,
            indent: true,
            nested_indent: false,
            reorder_blocks: false,
            offsets: false,
            comments: false,
            color: false,
            unknown_opcodes: false,
        }
    }
}

/// Assembly text. Strings keep their bytes, so it need not be UTF-8; its `Display` replaces what is not.
#[derive(Clone, PartialEq, Eq, Default)]
pub struct Disassembly(Vec<u8>);

impl Disassembly {
    /// The exact text.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The exact text.
    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }
}

impl fmt::Display for Disassembly {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.0))
    }
}

impl fmt::Debug for Disassembly {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A binary could not be decoded to its end.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct DisassembleError {
    /// The text of all that came before the fault.
    pub partial: Disassembly,
    /// The fault.
    pub cause: ReadError,
}

impl fmt::Display for DisassembleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.fmt(f)
    }
}

impl std::error::Error for DisassembleError {}

/// What one walk over a module's instructions, without decoding them, finds out about its ids.
struct Survey {
    meanings: Meanings,
    names: Option<Names>,
}

impl Survey {
    fn new<'w>(instructions: impl Iterator<Item = (Op, &'w [u32])>, dense_ids: usize, friendly: bool) -> Self {
        let mut meanings = Meanings::with_dense_len(dense_ids);
        let mut names = friendly.then(|| Names::new(dense_ids));
        for (opcode, words) in instructions {
            let Some(info) = opcode.info() else { continue };
            let (id, may_have_name) = match *words {
                [ty, id, ..] if info.has_result_type() => {
                    // A switch's cases are spelt as constants of its selector's type are.
                    meanings[Id(id)] = meanings[Id(ty)];
                    (id, matches!(opcode, Op::Constant | Op::ConstantTrue | Op::ConstantFalse))
                }
                [id, ..] if info.has_result() => {
                    meanings[Id(id)] = Meaning::of_declaration(opcode, words);
                    (id, opcode != Op::Label)
                }
                [target, ..] if opcode == Op::Name => (target, true),
                [target, decoration, ..] if (opcode, Decoration(decoration)) == (Op::Decorate, Decoration::BuiltIn) => {
                    (target, true)
                }
                _ => continue,
            };
            match &mut names {
                Some(names) if may_have_name => names.name(Id(id), opcode, words, &meanings),
                Some(names) => names.keep_number(Id(id)),
                None => {}
            }
        }
        Self { meanings, names: names.map(Names::padded) }
    }
}

impl Scope for Survey {
    #[inline]
    fn meaning(&self, id: Id) -> Meaning {
        self.meanings[id]
    }

    #[inline]
    fn name(&self, id: Id) -> Option<Padded<'_>> {
        self.names.as_ref()?.get(id)
    }
}

/// The opcode and the operand words of each instruction, for as long as the word counts add up.
fn frames(mut rest: &[u32]) -> impl Iterator<Item = (Op, &[u32])> {
    std::iter::from_fn(move || {
        let first = *rest.first()?;
        let words = rest.get(1..(first >> 16) as usize)?;
        rest = &rest[1 + words.len()..];
        Some((Op(first as u16), words))
    })
}

/// Turns a binary, in either byte order, into assembly. The module need not be valid, and no IR is built.
///
/// ```
/// use spirea_io::{DisassembleOptions, assemble, disassemble};
///
/// let words = assemble(b"%1 = OpTypeFloat 32  %2 = OpConstant %1 -0.5", &Default::default())?;
/// let text = disassemble(&words, &DisassembleOptions { header: false, indent: false, ..Default::default() })?;
/// assert_eq!(text.to_string(), "%float = OpTypeFloat 32\n%float_n0_5 = OpConstant %float -0.5\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn disassemble(words: &[u32], options: &DisassembleOptions) -> Result<Disassembly, DisassembleError> {
    let Ok(outcome) = in_pieces(words, options, usize::MAX, |_| Ok::<_, Infallible>(()));
    outcome
}

/// [`disassemble`], straight into `out`, so that the text is never held whole. `out` needs no buffer.
///
/// # Errors
/// The outer error is that of `out`. The inner one is the binary's, and comes once the text before it is written.
pub fn disassemble_to(
    words: &[u32],
    options: &DisassembleOptions,
    mut out: impl io::Write,
) -> io::Result<Result<(), ReadError>> {
    let (rest, outcome) = match in_pieces(words, options, 1 << 16, |piece| out.write_all(piece))? {
        Ok(rest) => (rest, Ok(())),
        Err(error) => (error.partial, Err(error.cause)),
    };
    out.write_all(rest.as_bytes()).map(|()| outcome)
}

/// Hands the text to `write` whenever `piece` bytes have gathered, and returns what is left at the end.
fn in_pieces<E>(
    words: &[u32],
    options: &DisassembleOptions,
    piece: usize,
    mut write: impl FnMut(&[u8]) -> Result<(), E>,
) -> Result<Result<Disassembly, DisassembleError>, E> {
    let swapped = words.first() == Some(&MAGIC.swap_bytes());
    let words: Cow<_> = if swapped { words.iter().map(|word| word.swap_bytes()).collect() } else { words.into() };
    let mut stream = match Stream::new(&words) {
        Ok(stream) => stream,
        Err(cause) => return Ok(Err(DisassembleError { partial: Disassembly::default(), cause })),
    };
    let dense_ids = words.len().min(stream.header().bound as usize);
    let survey = Survey::new(frames(&words[HEADER_WORDS..]), dense_ids, options.ids == IdStyle::Friendly);
    let mut listing = Listing::new(&survey, *options, piece.min(words.len().saturating_mul(14)));
    listing.header(stream.header());
    loop {
        match stream.next_instruction() {
            Ok(Some(inst)) => listing.push(inst),
            Ok(None) => return Ok(Ok(listing.finish())),
            Err(cause) => {
                let Some((opcode, words, tags)) = salvage(&words, cause, options) else {
                    return Ok(Err(DisassembleError { partial: listing.finish(), cause }));
                };
                listing.push_styled(RawInstruction { offset: cause.offset, opcode, words, tags: &tags });
            }
        }
        if listing.text().len() >= piece {
            write(listing.text())?;
            listing.forget_text();
        }
    }
}

/// The instruction at a fault, if it can be shown anyway.
#[cold]
fn salvage<'w>(binary: &'w [u32], cause: ReadError, options: &DisassembleOptions) -> Option<(Op, &'w [u32], Vec<Tag>)> {
    let (opcode, words) = frames(&binary[cause.offset..]).next()?;
    let kind = match (opcode, words) {
        _ if options.unknown_opcodes && cause.is_newer_than_grammar() => |_| OperandKind::Opaque,
        // A phi whose last value has no block is still all ids, and assembles.
        (Op::Phi, [_, _, ..]) => |position| if position == 1 { OperandKind::IdResult } else { OperandKind::IdRef },
        _ => return None,
    };
    let tag = |position| Tag { kind: kind(position), position, ..Tag::OPAQUE };
    Some((opcode, words, (0..words.len() as u16).map(tag).collect()))
}

impl ReadError {
    /// Whether the cause is an opcode, an enumerant or an extended instruction that a later grammar might have.
    pub fn is_newer_than_grammar(&self) -> bool {
        use Fault::{UnknownEnumerant, UnknownExtInst, UnknownOpcode, UnknownSpecOperation};
        let ReadErrorKind::Malformed(_, fault) = self.kind else { return false };
        matches!(fault, UnknownOpcode(_) | UnknownEnumerant(..) | UnknownExtInst(..) | UnknownSpecOperation(_))
    }
}
