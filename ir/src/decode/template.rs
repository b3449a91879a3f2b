//! The tags of common instructions, worked out at compile time so that decoding one is a check and a copy.

use super::{Role, Tag};
use crate::spec::{Category, Op, OperandInfo, OperandKind, Quantity};

/// How many tags a template has, and so how much room past an instruction's end lets it be copied whole.
pub const SPARE_TAGS: usize = 12;

/// The original opcodes end below this, and extensions start far above.
const OPCODES: usize = 416;
/// Enumerants from here on are left to the grammar.
const VALUES: u32 = 63;

/// An opcode's operands, for as long as each has one word and at most one is an enumerant.
#[derive(Clone, Copy)]
pub(crate) struct Template {
    pub tags: [Tag; SPARE_TAGS],
    /// A bit for each value of the enumerant that brings no parameter.
    bare: u64,
    /// A bit for each value that brings one literal, where nothing can be mistaken for it.
    with_literal: u64,
    /// A bit for each number of words at which the operands are complete.
    lengths: u16,
    enumerant_at: u8,
    /// Where a last operand that is a string starts.
    pub text_at: u8,
    /// How many words the result type and the result take.
    pub results: u8,
}

const NOWHERE: u8 = u8::MAX;

static TEMPLATES: [Template; OPCODES] = {
    let mut templates = [Template::NONE; OPCODES];
    let mut row = 0;
    while Op::all()[row].opcode < OPCODES as u32 {
        templates[Op::all()[row].opcode as usize] = Template::of(Op::all()[row].operands);
        row += 1;
    }
    templates
};

impl Template {
    const NONE: Self = Self {
        tags: [Tag::OPAQUE; SPARE_TAGS],
        bare: 0,
        with_literal: 0,
        lengths: 0,
        enumerant_at: NOWHERE,
        text_at: NOWHERE,
        results: 0,
    };

    /// Opcode 9 is unassigned, so its template fits nothing.
    #[inline]
    pub fn for_opcode(opcode: Op) -> &'static Self {
        &TEMPLATES[if usize::from(opcode.0) < OPCODES { opcode.0.into() } else { 9 }]
    }

    /// Whether the tags are right for these words.
    #[inline]
    pub fn fits(&self, words: &[u32]) -> bool {
        self.fits_after(0, words)
    }

    /// As [`Template::fits`], for the words that follow `results` words of result type and result.
    #[inline]
    pub fn fits_after(&self, results: usize, words: &[u32]) -> bool {
        let (length, at) = (results + words.len(), usize::from(self.enumerant_at));
        if length > SPARE_TAGS {
            return false;
        }
        let complete = self.lengths >> length & 1 != 0;
        let Some(&value) = words.get(at.wrapping_sub(results)) else { return complete };
        let with_literal = if length == at + 2 { self.with_literal } else { 0 };
        value < VALUES && (with_literal | if complete { self.bare } else { 0 }) >> value & 1 != 0
    }

    const fn of(operands: &[OperandInfo]) -> Self {
        let mut template = Self::NONE;
        let (mut at, mut index) = (0, 0);
        while index < operands.len() {
            let OperandInfo { kind, quantity, .. } = operands[index];
            if !matches!(quantity, Quantity::One) {
                template.lengths |= 1 << at;
            }
            let (kind, words) = match (kind, kind.category()) {
                (OperandKind::PairIdRefIdRef, _) => (OperandKind::IdRef, 2),
                (OperandKind::LiteralInteger, _) | (_, Category::Id) => (kind, 1),
                (_, Category::BitEnum | Category::ValueEnum) if template.enumerant_at == NOWHERE => (kind, 1),
                (OperandKind::LiteralString, _) if index + 1 == operands.len() && template.enumerant_at == NOWHERE => {
                    template.text_at = at as u8;
                    return template;
                }
                _ => return template,
            };
            if at + words > SPARE_TAGS {
                return template;
            }
            template.tags[at] = Tag { kind, role: Role::First, position: at as u16 };
            template.tags[at + words - 1] = Tag { kind, role: Role::First, position: (at + words - 1) as u16 };
            if !kind.enumerants().is_empty() {
                template.note_enumerant(kind, at, index + 1 == operands.len());
            }
            template.results += matches!(kind, OperandKind::IdResultType | OperandKind::IdResult) as u8;
            at += words;
            index += !matches!(quantity, Quantity::Many) as usize;
        }
        template.lengths |= 1 << at;
        template
    }

    const fn note_enumerant(&mut self, kind: OperandKind, at: usize, is_last: bool) {
        self.enumerant_at = at as u8;
        let (rows, mut row) = (kind.enumerants(), 0);
        while row < rows.len() && rows[row].value < VALUES {
            match rows[row].parameters {
                [] => self.bare |= 1 << rows[row].value,
                [OperandInfo { kind: OperandKind::LiteralInteger, quantity: Quantity::One, .. }]
                    if is_last && at + 1 < SPARE_TAGS =>
                {
                    self.with_literal |= 1 << rows[row].value;
                    self.tags[at + 1] =
                        Tag { kind: OperandKind::LiteralInteger, role: Role::Parameter, position: at as u16 + 1 };
                }
                _ => {}
            }
            row += 1;
        }
    }
}
