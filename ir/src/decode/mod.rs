//! Gives each word of an instruction its operand kind. Reading, streaming and editing all decode through here.

mod outline;
mod template;

pub use template::SPARE_TAGS;
pub(crate) use {
    outline::{Outline, Positions, is_enumerant},
    template::Template,
};

use crate::Id;
use crate::spec::{Category, ExtSet, InstructionInfo, Op, OperandInfo, OperandKind, Quantity};
use std::fmt;

/// What one word of an instruction is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(align(4))]
pub struct Tag {
    /// The kind of the operand that the word belongs to. Pairs are split into their halves, and a switch's case
    /// value is a `LiteralContextDependentNumber`.
    pub kind: OperandKind,
    /// The word's part in that operand.
    pub role: Role,
    /// The word's position among the operand words.
    pub position: u16,
}

impl Tag {
    /// The tag of a word that has not been decoded.
    pub const OPAQUE: Self = Self { kind: OperandKind::Opaque, role: Role::First, position: 0 };

    /// What a module has for the words of an operand after its first [`Tag::LONG_OPERAND`].
    ///
    /// It is all zeros, so the tags for the source text in a module take memory that is never touched.
    pub const BLANK: Self = Self { role: Role::Continuation, ..Self::OPAQUE };

    /// How many words of one operand are sure to have a kind and a position in their tags.
    pub const LONG_OPERAND: usize = 1024;
}

/// A word's part in its operand.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    /// It starts an operand that the instruction lists.
    First = 1,
    /// It starts an operand that an earlier enumerant or mask brought.
    Parameter,
    /// It is a later word of a string or a wide number.
    Continuation = 0,
}

/// The facts from earlier instructions that decide how a later one is decoded.
pub trait Context {
    /// The bits in the type `ty`, if it is an integer or a floating-point type.
    fn number_width(&self, ty: Id) -> Option<u32>;
    /// The bits in the type of `value`, if that is an integer type.
    fn integer_width_of(&self, value: Id) -> Option<u32>;
    /// The set that `import` names, if it is the result of `OpExtInstImport`.
    fn ext_set(&self, import: Id) -> Option<ExtSet>;
}

/// Why an instruction is malformed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Fault {
    /// The grammar has no such opcode.
    UnknownOpcode(Op),
    /// The grammar has no such value, or mask bit, for the kind.
    UnknownEnumerant(OperandKind, u32),
    /// The instruction ends before the operand with this name does.
    MissingOperand(&'static str),
    /// This many words follow the last operand.
    ExtraWords(usize),
    /// A string has no terminating null.
    UnterminatedString,
    /// The type of a literal number is not a declared integer or floating-point type.
    NotANumberType(Id),
    /// A switch's selector is not an integer that was defined before it.
    NotAnIntegerSelector(Id),
    /// The set of an extended instruction is not an import.
    NotAnImport(Id),
    /// The extended set has no instruction with this number, or has no grammar.
    UnknownExtInst(ExtSet, u32),
    /// `OpSpecConstantOp` names an opcode that is unknown or has no value.
    UnknownSpecOperation(u32),
    /// The result is id 0.
    ZeroResult,
    /// The result already has a definition.
    Redefinition(Id),
    /// An edit would make an instruction of this many words.
    TooLong(usize),
    /// An edit would put this opcode where it breaks the structure of blocks and functions.
    Misplaced(Op),
}

impl Fault {
    /// Why an instruction cannot define `id`.
    pub(crate) fn bad_result(id: Id) -> Self {
        if id.0 == 0 { Self::ZeroResult } else { Self::Redefinition(id) }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::UnknownOpcode(op) => write!(f, "{op} is unknown: it is invalid, or newer than Spirea's grammar"),
            Self::UnknownEnumerant(kind, value) if kind.category() == Category::BitEnum => {
                write!(f, "{} has no bit {value:#x}", kind.name())
            }
            Self::UnknownEnumerant(kind, value) => write!(f, "{value} is not a known {}", kind.name()),
            Self::MissingOperand(name) => write!(f, "the instruction ends before its {name} operand"),
            Self::ExtraWords(1) => f.write_str("one word follows the instruction's last operand"),
            Self::ExtraWords(count) => write!(f, "{count} words follow the instruction's last operand"),
            Self::UnterminatedString => f.write_str("a string has no terminating null"),
            Self::NotANumberType(ty) => {
                write!(f, "a literal needs an integer or floating-point type declared before it, which {ty} is not")
            }
            Self::NotAnIntegerSelector(id) => {
                write!(f, "the selector must be an integer scalar defined before the switch, which {id} is not")
            }
            Self::NotAnImport(id) => write!(f, "the set {id} is not the result of an earlier OpExtInstImport"),
            Self::UnknownExtInst(ExtSet::Unknown, _) => f.write_str("the extended instruction set is unknown"),
            Self::UnknownExtInst(set, number) => write!(f, "{} has no instruction {number}", set.import_pattern()),
            Self::UnknownSpecOperation(opcode) => write!(f, "opcode {opcode} is not an operation on constants"),
            Self::ZeroResult => f.write_str("the result is id 0, but ids start at 1"),
            Self::Redefinition(id) => write!(f, "{id} is already defined"),
            Self::TooLong(words) => write!(f, "an instruction has at most 65535 words, but this one needs {words}"),
            Self::Misplaced(op) => write!(f, "{op} cannot be put there"),
        }
    }
}

impl std::error::Error for Fault {}

/// Fills the start of `tags` for the words after an instruction's first.
///
/// On a fault the words from there on are [`OperandKind::Opaque`].
///
/// # Panics
/// Unless `tags` has [`SPARE_TAGS`] more than there are words. Those are overwritten with nothing of meaning.
#[inline(always)]
pub fn decode(opcode: Op, words: &[u32], tags: &mut [Tag], context: &impl Context) -> Result<(), Fault> {
    let template = Template::for_opcode(opcode);
    tags[..SPARE_TAGS].copy_from_slice(&template.tags);
    if template.fit(words, context).is_some() {
        Ok(())
    } else {
        by_grammar(opcode, words, tags, usize::MAX, context).map(drop)
    }
}

/// As [`decode`], for any instruction, and with no need for spare tags. Of each operand, at most `most_tagged`
/// words have their tags written.
#[inline(never)]
pub(crate) fn by_grammar(
    opcode: Op,
    words: &[u32],
    tags: &mut [Tag],
    most_tagged: usize,
    context: &impl Context,
) -> Result<Outline, Fault> {
    let mut decoder = Decoder { words, tags, at: 0, outline: Outline::EMPTY, most_tagged, context };
    let outcome = match opcode.info() {
        Some(info) => decoder.instruction(info),
        None => Err(Fault::UnknownOpcode(opcode)),
    };
    if outcome.is_err() {
        decoder.rest(OperandKind::Opaque);
    }
    outcome.map(|()| decoder.outline)
}

#[inline]
fn ends_text(word: &u32) -> bool {
    word.wrapping_sub(0x0101_0101) & !word & 0x8080_8080 != 0
}

/// The place of the first word that has a null. A string may be a whole source file, so words are tested in bulk.
pub(crate) fn last_of_text(words: &[u32]) -> Option<usize> {
    const BULK: usize = 32;
    let has_no_null = |chunk: &&[u32; BULK]| !chunk.iter().fold(false, |found, word| found | ends_text(word));
    let skipped = words.as_chunks().0.iter().take_while(has_no_null).count() * BULK;
    words[skipped..].iter().position(ends_text).map(|last| skipped + last)
}

struct Decoder<'a, C> {
    words: &'a [u32],
    tags: &'a mut [Tag],
    at: usize,
    /// Of the words before `at`.
    outline: Outline,
    most_tagged: usize,
    context: &'a C,
}

impl<C: Context> Decoder<'_, C> {
    #[inline]
    fn instruction(&mut self, info: &InstructionInfo) -> Result<(), Fault> {
        // Leading ids need no walk over the grammar.
        let (shape, length) = (info.shape, self.words.len());
        let leading = usize::from(shape.leading_ids).min(length);
        let ids = if shape.trailing_ids { length } else { leading };
        let results: &[OperandKind] = match shape.results {
            2 if length >= 2 => &[OperandKind::IdResultType, OperandKind::IdResult],
            1 if length >= 1 => &[OperandKind::IdResult],
            _ => &[],
        };
        results.iter().for_each(|&kind| self.tag(kind, Role::First));
        (results.len()..ids).for_each(|_| self.tag(OperandKind::IdRef, Role::First));
        if shape.is_all_ids(length) {
            return Ok(());
        }
        self.operands(&info.operands[leading..], Role::First)?;
        match length - self.at {
            0 => Ok(()),
            extra => Err(Fault::ExtraWords(extra)),
        }
    }

    #[inline(always)]
    fn tag(&mut self, kind: OperandKind, role: Role) {
        self.tags[self.at] = Tag { kind, role, position: self.at as u16 };
        self.outline.note(kind, self.at);
        self.at += 1;
    }

    fn operands(&mut self, operands: &[OperandInfo], role: Role) -> Result<(), Fault> {
        for operand in operands {
            if self.at == self.words.len() && operand.quantity != Quantity::One {
                continue;
            }
            self.operand(operand.kind, operand.name, role)?;
            while operand.quantity == Quantity::Many && self.at < self.words.len() {
                self.operand(operand.kind, operand.name, role)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn operand(&mut self, kind: OperandKind, name: &'static str, role: Role) -> Result<(), Fault> {
        match kind.category() {
            Category::Id => self.take(kind, name, role).map(drop),
            _ if kind == OperandKind::LiteralInteger => self.take(kind, name, role).map(drop),
            Category::ValueEnum | Category::BitEnum => self.enumerant(kind, name, role),
            Category::Literal | Category::Composite => self.irregular(kind, name, role),
        }
    }

    fn enumerant(&mut self, kind: OperandKind, name: &'static str, role: Role) -> Result<(), Fault> {
        for value in kind.values_in(self.take(kind, name, role)?) {
            let Some(enumerant) = kind.enumerant(value) else { return Err(Fault::UnknownEnumerant(kind, value)) };
            if !enumerant.parameters.is_empty() {
                self.operands(enumerant.parameters, Role::Parameter)?;
            }
        }
        Ok(())
    }

    fn irregular(&mut self, kind: OperandKind, name: &'static str, role: Role) -> Result<(), Fault> {
        use OperandKind as K;
        let first = Id(self.words.first().copied().unwrap_or(0));
        match kind {
            K::LiteralString => match last_of_text(&self.words[self.at..]) {
                Some(last) => self.take_many(kind, name, role, last + 1),
                None if self.at == self.words.len() => Err(Fault::MissingOperand(name)),
                None => Err(Fault::UnterminatedString),
            },
            K::LiteralContextDependentNumber => {
                self.number(self.context.number_width(first).ok_or(Fault::NotANumberType(first))?, name)
            }
            K::PairLiteralIntegerIdRef => {
                self.number(self.context.integer_width_of(first).ok_or(Fault::NotAnIntegerSelector(first))?, name)?;
                self.take(K::IdRef, name, role).map(drop)
            }
            K::PairIdRefIdRef | K::PairIdRefLiteralInteger => {
                self.take(K::IdRef, name, role)?;
                self.take(if kind == K::PairIdRefIdRef { K::IdRef } else { K::LiteralInteger }, name, role).map(drop)
            }
            K::LiteralExtInstInteger => {
                let number = self.take(kind, name, role)?;
                self.extended(Id(self.words[self.at - 2]), number)
            }
            K::LiteralSpecConstantOpInteger => {
                let opcode = self.take(kind, name, role)?;
                let info = u16::try_from(opcode).ok().map(Op).filter(|&op| op != Op::SpecConstantOp).and_then(Op::info);
                let info = info.filter(|info| info.has_result_type()).ok_or(Fault::UnknownSpecOperation(opcode))?;
                self.operands(info.inputs(), role)
            }
            _ => self.take(kind, name, role).map(drop),
        }
    }

    fn extended(&mut self, import: Id, number: u32) -> Result<(), Fault> {
        let set = self.context.ext_set(import).ok_or(Fault::NotAnImport(import))?;
        match set.instruction(number) {
            Some(info) if info.shape.is_all_ids(self.words.len() - self.at) => self.rest(OperandKind::IdRef),
            Some(info) => self.operands(info.operands, Role::First)?,
            None if set.is_non_semantic() => {}
            None => return Err(Fault::UnknownExtInst(set, number)),
        }
        // A later version of a non-semantic set may add instructions and operands, and they can only be ids.
        if set.is_non_semantic() {
            self.rest(OperandKind::IdRef);
        }
        match self.words.len() - self.at {
            0 => Ok(()),
            extra => Err(Fault::ExtraWords(extra)),
        }
    }

    fn number(&mut self, width: u32, name: &'static str) -> Result<(), Fault> {
        let words = width.div_ceil(32).max(1) as usize;
        self.take_many(OperandKind::LiteralContextDependentNumber, name, Role::First, words)
    }

    #[inline(always)]
    fn take(&mut self, kind: OperandKind, name: &'static str, role: Role) -> Result<u32, Fault> {
        let Some(&word) = self.words.get(self.at) else { return Err(Fault::MissingOperand(name)) };
        self.tag(kind, role);
        Ok(word)
    }

    fn take_many(&mut self, kind: OperandKind, name: &'static str, role: Role, count: usize) -> Result<(), Fault> {
        if count > self.words.len() - self.at {
            return Err(Fault::MissingOperand(name));
        }
        for (position, tag) in (self.at..).zip(&mut self.tags[self.at..][..count.min(self.most_tagged)]) {
            *tag = Tag { kind, role: Role::Continuation, position: position as u16 };
        }
        self.tags[self.at].role = role;
        self.at += count;
        Ok(())
    }

    fn rest(&mut self, kind: OperandKind) {
        (self.at..self.words.len()).for_each(|_| self.tag(kind, Role::First));
    }
}
