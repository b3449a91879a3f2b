//! Reads a binary one instruction at a time, and builds no IR.

use super::{ReadError, ReadErrorKind};
use spirea_ir::decode::{self, Context, SPARE_TAGS, Tag};
use spirea_ir::spec::{ExtSet, HEADER_WORDS, Op, OperandKind};
use spirea_ir::{Header, Id, IdMap, Text};
use std::borrow::Cow;

/// Why no instruction starts with `first`, which is at `offset` and one of `left` words.
#[cold]
pub(super) fn misframed(first: u32, left: usize, offset: usize) -> ReadError {
    let (opcode, claimed) = (Op(first as u16), (first >> 16) as usize);
    let truncated = ReadErrorKind::Truncated { opcode, claimed, left };
    ReadError::new(offset, if claimed == 0 { ReadErrorKind::ZeroWordCount(opcode) } else { truncated })
}

/// A binary's instructions, each with its operand kinds.
///
/// ```
/// use spirea_io::binary::Stream;
/// use spirea_ir::spec::{MAGIC, Op};
///
/// let words = [MAGIC, 0x0001_0000, 0, 1, 0, 2 << 16 | 17, 1];
/// let mut stream = Stream::new(&words)?;
/// while let Some(inst) = stream.next_instruction()? {
///     assert_eq!((inst.opcode, inst.words), (Op::Capability, &[1][..]));
/// }
/// # Ok::<(), spirea_io::ReadError>(())
/// ```
pub struct Stream<'a> {
    header: Header,
    body: Cow<'a, [u32]>,
    at: usize,
    tags: Vec<Tag>,
    known: Known,
}

/// One instruction of a [`Stream`].
#[derive(Clone, Copy, Debug)]
pub struct RawInstruction<'a> {
    /// Its place in the binary, in words.
    pub offset: usize,
    /// Its opcode.
    pub opcode: Op,
    /// Its words after the first.
    pub words: &'a [u32],
    /// What each of those is.
    pub tags: &'a [Tag],
}

#[derive(Clone, Copy, Default)]
enum Meaning {
    #[default]
    Other,
    IntType(u32),
    FloatType(u32),
    Int(u32),
    Set(ExtSet),
}

struct Known(IdMap<Meaning>);

impl Context for Known {
    fn number_width(&self, ty: Id) -> Option<u32> {
        if let Meaning::IntType(width) | Meaning::FloatType(width) = self.0[ty] { Some(width) } else { None }
    }

    fn integer_width_of(&self, value: Id) -> Option<u32> {
        if let Meaning::Int(width) = self.0[value] { Some(width) } else { None }
    }

    fn ext_set(&self, import: Id) -> Option<ExtSet> {
        if let Meaning::Set(set) = self.0[import] { Some(set) } else { None }
    }
}

impl Known {
    #[inline]
    fn learn(&mut self, inst: RawInstruction<'_>) {
        let (id, meaning) = match (inst.opcode, inst.words) {
            (Op::TypeInt, &[id, width, ..]) => (id, Meaning::IntType(width)),
            (Op::TypeFloat, &[id, width, ..]) => (id, Meaning::FloatType(width)),
            (Op::ExtInstImport, [id, name @ ..]) => (*id, Meaning::Set(ExtSet::from_import(&Text::new(name).bytes()))),
            (_, &[ty, id, ..]) if inst.tags[0].kind == OperandKind::IdResultType => match self.0[Id(ty)] {
                Meaning::IntType(width) => (id, Meaning::Int(width)),
                _ => return,
            },
            _ => return,
        };
        self.0[Id(id)] = meaning;
    }
}

impl<'a> Stream<'a> {
    /// Starts on words in either byte order.
    pub fn new(words: &'a [u32]) -> Result<Self, ReadError> {
        let (header, body) = super::split_header(words)?;
        let known = Known(IdMap::with_dense_len(words.len().min(header.bound as usize)));
        Ok(Self { header, body, at: 0, tags: Vec::new(), known })
    }

    /// The header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The next instruction, or `None` at the end. After [`ReadErrorKind::Malformed`] the stream can go on.
    #[inline]
    pub fn next_instruction(&mut self) -> Result<Option<RawInstruction<'_>>, ReadError> {
        let rest @ [first, ..] = &self.body[self.at..] else { return Ok(None) };
        let (offset, opcode) = (HEADER_WORDS + self.at, Op(*first as u16));
        let words = rest.get(1..(first >> 16) as usize).ok_or_else(|| misframed(*first, rest.len(), offset))?;
        self.at += 1 + words.len();
        if self.tags.len() < words.len() + SPARE_TAGS {
            self.tags.resize((words.len() + SPARE_TAGS).next_power_of_two().max(64), Tag::OPAQUE);
        }
        decode::decode(opcode, words, &mut self.tags, &self.known)
            .map_err(|fault| ReadError::new(offset, ReadErrorKind::Malformed(opcode, fault)))?;
        let inst = RawInstruction { offset, opcode, words, tags: &self.tags[..words.len()] };
        self.known.learn(inst);
        Ok(Some(inst))
    }
}
