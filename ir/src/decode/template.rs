//! The tags of common instructions, worked out at compile time so that decoding one is a check and a copy.

use super::{Context, Outline, Role, Tag, ends_text};
use crate::Id;
use crate::spec::{Category, Op, OpcodeTable, OperandInfo, OperandKind, Quantity};

/// How many tags a template has, and so how much room past an instruction's end lets it be copied whole.
pub const SPARE_TAGS: usize = 12;

/// Enumerants from here on are left to the grammar.
const VALUES: u32 = 64;

/// An opcode's operands, for as long as each has one word and at most one needs a look at its value.
#[derive(Clone, Copy)]
pub(crate) struct Template {
    pub tags: [Tag; SPARE_TAGS],
    /// By the number of words.
    outlines: [Outline; SPARE_TAGS + 1],
    conditions: [Condition; SPARE_TAGS + 1],
    /// The position of the operand that the conditions are about.
    at: u8,
    /// How many words the result type and the result take.
    pub results: u8,
    /// A bit for each value of the enumerant that brings no parameter.
    bare: u64,
    /// A bit for each value that brings one literal, where nothing can be mistaken for it.
    with_literal: u64,
}

/// What it takes for the tags to be right.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Condition {
    Always,
    Never,
    Bare,
    WithLiteral,
    /// A string ends in the last word.
    Text,
    /// The result type is a number of one word.
    Number,
    /// The extended instruction takes these many ids.
    Extended,
}

static TEMPLATES: OpcodeTable<Template> = crate::opcode_table!(Template::of);

impl Template {
    const NONE: Self = Self {
        tags: [Tag::OPAQUE; SPARE_TAGS],
        outlines: [Outline::EMPTY; _],
        conditions: [Condition::Never; _],
        at: 0,
        results: 0,
        bare: 0,
        with_literal: 0,
    };

    #[inline(always)]
    pub fn for_opcode(opcode: Op) -> &'static Self {
        TEMPLATES.get(opcode)
    }

    /// The outline of these words, if the tags are right for them.
    #[inline(always)]
    pub fn fit(&self, words: &[u32], context: &impl Context) -> Option<Outline> {
        let condition = *self.conditions.get(words.len())?;
        (condition == Condition::Always || self.holds(condition, words, context)).then(|| self.outlines[words.len()])
    }

    #[inline(always)]
    fn holds(&self, condition: Condition, words: &[u32], context: &impl Context) -> bool {
        let is_among =
            |values: u64| words.get(usize::from(self.at)).is_some_and(|&it| it < VALUES && values >> it & 1 != 0);
        match (condition, words) {
            (Condition::Bare, _) => is_among(self.bare),
            (Condition::WithLiteral, _) => is_among(self.with_literal),
            (Condition::Text, [whole @ .., last]) => {
                ends_text(last) && !whole.iter().skip(self.at.into()).any(ends_text)
            }
            (Condition::Number, &[ty, ..]) => context.number_width(Id(ty)).is_some_and(|width| width <= 32),
            (Condition::Extended, [_, _, import, number, operands @ ..]) => {
                let info = context.ext_set(Id(*import)).and_then(|set| set.instruction(*number));
                info.is_some_and(|info| info.shape.is_all_ids(operands.len()))
            }
            _ => false,
        }
    }

    const fn of(opcode: Op) -> Self {
        let mut template = Self::NONE;
        let Some(row) = opcode.row() else { return template };
        template.follow(Op::all()[row].operands);
        template.results = Op::all()[row].shape.results;
        let mut length = 0;
        while length <= SPARE_TAGS {
            if !matches!(template.conditions[length], Condition::Never) {
                template.outlines[length] = Outline::of(template.tags.split_at(length).0);
            }
            length += 1;
        }
        template
    }

    const fn follow(&mut self, operands: &[OperandInfo]) {
        use OperandKind as K;
        let (mut at, mut index, mut condition) = (0, 0, Condition::Always);
        while index < operands.len() {
            let OperandInfo { kind, quantity, .. } = operands[index];
            let (is_last, is_unconditional) = (index + 1 == operands.len(), matches!(condition, Condition::Always));
            if !matches!(quantity, Quantity::One) {
                self.conditions[at] = condition;
            }
            let words = if matches!(kind, K::PairIdRefIdRef) { 2 } else { 1 };
            if at + words > SPARE_TAGS {
                return;
            }
            match (kind, kind.category()) {
                (K::PairIdRefIdRef, _) => self.tag(at + 1, K::IdRef, Role::First),
                (K::LiteralInteger, _) | (_, Category::Id) => {}
                _ if !is_unconditional => return,
                (_, Category::BitEnum | Category::ValueEnum) => {
                    self.note_enumerant(kind, at, is_last && !matches!(quantity, Quantity::Many));
                    condition = Condition::Bare;
                }
                (K::LiteralString, _) if is_last => return self.note_text(at),
                (K::LiteralContextDependentNumber, _) => condition = Condition::Number,
                (K::LiteralExtInstInteger, _) => condition = Condition::Extended,
                _ => return,
            }
            self.tag(at, if words == 2 { K::IdRef } else { kind }, Role::First);
            at += words;
            index += !matches!(quantity, Quantity::Many) as usize;
        }
        self.conditions[at] = condition;
    }

    const fn tag(&mut self, at: usize, kind: OperandKind, role: Role) {
        self.tags[at] = Tag { kind, role, position: at as u16 };
    }

    const fn note_text(&mut self, start: usize) {
        self.at = start as u8;
        let mut at = start;
        while at < SPARE_TAGS {
            self.tag(at, OperandKind::LiteralString, if at == start { Role::First } else { Role::Continuation });
            at += 1;
            self.conditions[at] = Condition::Text;
        }
    }

    const fn note_enumerant(&mut self, kind: OperandKind, at: usize, is_last: bool) {
        self.at = at as u8;
        let (rows, mut row) = (kind.enumerants(), 0);
        while row < rows.len() && rows[row].value < VALUES {
            match rows[row].parameters {
                [] => self.bare |= 1 << rows[row].value,
                [OperandInfo { kind: OperandKind::LiteralInteger, quantity: Quantity::One, .. }]
                    if is_last && at + 1 < SPARE_TAGS =>
                {
                    self.with_literal |= 1 << rows[row].value;
                    self.tag(at + 1, OperandKind::LiteralInteger, Role::Parameter);
                    self.conditions[at + 2] = Condition::WithLiteral;
                }
                _ => {}
            }
            row += 1;
        }
    }
}
