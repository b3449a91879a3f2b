//! The rows of the grammar tables, and look-ups in them.

use super::{Capability, ExtSet, Extension, OpClass, OperandKind, Version};
use std::fmt;

/// One core or extended instruction.
#[derive(Debug)]
pub struct InstructionInfo {
    /// The name in assembly, such as `OpLoad` or `Sin`.
    pub name: &'static str,
    /// Other names for the same opcode.
    pub aliases: &'static [&'static str],
    /// The opcode, or the number in its extended set.
    pub opcode: u32,
    /// The heading in the specification.
    pub class: OpClass,
    /// The operands. A core instruction lists its result type and result; an extended one does not.
    pub operands: &'static [OperandInfo],
    /// What enables it.
    pub availability: Availability,
    pub(crate) shape: Shape,
}

/// One value of an enumeration, or one bit of a mask.
#[derive(Debug)]
pub struct EnumerantInfo {
    /// The name in assembly.
    pub name: &'static str,
    /// Other names for the same value.
    pub aliases: &'static [&'static str],
    /// The word.
    pub value: u32,
    /// The operands that it brings with it.
    pub parameters: &'static [OperandInfo],
    /// What enables it. For a capability, `capabilities` are those that it implies.
    pub availability: Availability,
}

/// One operand in the grammar.
#[derive(Clone, Copy, Debug)]
pub struct OperandInfo {
    /// What its words mean.
    pub kind: OperandKind,
    /// How often it occurs.
    pub quantity: Quantity,
    /// Its name in the specification.
    pub name: &'static str,
}

/// How often an operand occurs.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Quantity {
    /// Exactly once.
    One,
    /// At most once.
    Optional,
    /// Any number of times, up to the end of the instruction.
    Many,
}

/// The broad class of an [`OperandKind`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Category {
    /// A mask.
    BitEnum,
    /// One value of an enumeration.
    ValueEnum,
    /// An id.
    Id,
    /// A number or a string.
    Literal,
    /// A pair of other kinds.
    Composite,
}

/// The versions, capabilities and extensions that enable an instruction or an enumerant.
#[derive(Debug)]
pub struct Availability {
    /// The first version that has it in core, if any does.
    pub since: Option<Version>,
    /// The last version that has it, if it was removed.
    pub until: Option<Version>,
    /// Any one of these must be declared, unless there are none.
    pub capabilities: &'static [Capability],
    /// Any one of these enables it outside its core versions.
    pub extensions: &'static [Extension],
}

/// What decoding needs to know about a list of operands without walking it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    /// 0 without a result, 1 with a result alone, 2 with a result type too.
    pub results: u8,
    /// How many operands, from the first on, are mandatory plain ids (results included).
    pub leading_ids: u8,
    /// Whether the next operand is the last, and is any number of plain ids.
    pub trailing_ids: bool,
    /// Whether all operands after the leading ids may be absent.
    pub rest_optional: bool,
}

impl Shape {
    /// Whether `count` words are a complete list of operands, all of them plain ids.
    #[inline]
    pub(crate) fn is_all_ids(self, count: usize) -> bool {
        let leading = usize::from(self.leading_ids);
        self.rest_optional && (count == leading || self.trailing_ids && count > leading)
    }

    pub(crate) const fn of(operands: &[OperandInfo]) -> Self {
        let (mut results, mut ids) = (0, 0);
        while ids < operands.len() && matches!(operands[ids].quantity, Quantity::One) {
            match operands[ids].kind {
                OperandKind::IdResultType | OperandKind::IdResult => results += 1,
                OperandKind::IdRef => {}
                _ => break,
            }
            ids += 1;
        }
        let rest = operands.split_at(ids).1;
        Self {
            results,
            leading_ids: ids as u8,
            trailing_ids: matches!(rest, [OperandInfo { kind: OperandKind::IdRef, quantity: Quantity::Many, .. }]),
            rest_optional: !matches!(rest, [OperandInfo { quantity: Quantity::One, .. }, ..]),
        }
    }
}

impl InstructionInfo {
    /// Whether it defines an id.
    #[inline]
    pub const fn has_result(&self) -> bool {
        self.shape.results > 0
    }

    /// Whether its result has a type.
    #[inline]
    pub const fn has_result_type(&self) -> bool {
        self.shape.results > 1
    }

    /// The operands after the result type and the result.
    #[inline]
    pub fn inputs(&self) -> &'static [OperandInfo] {
        &self.operands[self.shape.results as usize..]
    }
}

/// An enumeration or a mask of the grammar.
pub trait Enumerant: Copy {
    /// The operand kind whose values this type holds.
    const KIND: OperandKind;

    /// Wraps any word, named or not.
    fn from_word(word: u32) -> Self;

    /// The word in a binary.
    fn word(self) -> u32;

    /// The grammar's row for this value or single bit.
    fn info(self) -> Option<&'static EnumerantInfo> {
        Self::KIND.enumerant(self.word())
    }
}

/// An opcode of one extended instruction set.
pub trait ExtOp: Copy {
    /// The set.
    const SET: ExtSet;

    /// Wraps any number, named or not.
    fn from_number(number: u32) -> Self;

    /// The number in `OpExtInst`.
    fn number(self) -> u32;

    /// The grammar's row for this instruction.
    fn info(self) -> Option<&'static InstructionInfo> {
        Self::SET.instruction(self.number())
    }
}

/// Finds an instruction in a table sorted by opcode. Most are dense at their start and at their end, which spares the search.
#[inline]
fn find(table: &[InstructionInfo], opcode: u32) -> Option<&InstructionInfo> {
    let guess = |row: usize| table.get(row).filter(|row| row.opcode == opcode);
    guess(opcode.wrapping_sub(table.first()?.opcode) as usize)
        .or_else(|| guess((table.len() - 1).wrapping_sub(table.last()?.opcode.wrapping_sub(opcode) as usize)))
        .or_else(|| table.get(table.binary_search_by_key(&opcode, |row| row.opcode).ok()?))
}

const ENUMERANT_SLOTS: usize = 8192;
const VACANT: u16 = u16::MAX;

/// A hash table from each kind and value to the value's row among those of its kind.
static ENUMERANT_ROWS: [u16; ENUMERANT_SLOTS] = {
    let (mut slots, mut kinds) = ([VACANT; _], OperandKind::ALL);
    while let [kind, rest @ ..] = kinds {
        let mut row = 0;
        while row < kind.enumerants().len() {
            let mut slot = kind.first_slot(kind.enumerants()[row].value);
            while slots[slot] != VACANT {
                slot = (slot + 1) % ENUMERANT_SLOTS;
            }
            slots[slot] = row as u16;
            row += 1;
        }
        kinds = rest;
    }
    slots
};

impl OperandKind {
    /// The row for one value, or for one bit of a mask.
    #[inline]
    pub fn enumerant(self, value: u32) -> Option<&'static EnumerantInfo> {
        let (rows, mut slot) = (self.enumerants(), self.first_slot(value));
        while ENUMERANT_ROWS[slot] != VACANT {
            if let Some(row) = rows.get(usize::from(ENUMERANT_ROWS[slot])).filter(|row| row.value == value) {
                return Some(row);
            }
            slot = (slot + 1) % ENUMERANT_SLOTS;
        }
        None
    }

    #[inline]
    const fn first_slot(self, value: u32) -> usize {
        let mixed = value.wrapping_add((self as u32) << 13).wrapping_mul(0x9E37_79B1);
        (mixed >> (u32::BITS - ENUMERANT_SLOTS.ilog2())) as usize
    }

    /// The row with this name or alias.
    pub fn enumerant_named(self, name: &str) -> Option<&'static EnumerantInfo> {
        self.enumerants().iter().find(|row| row.name == name || row.aliases.contains(&name))
    }

    /// The values that `word` stands for: its bits from the lowest for a mask, and itself otherwise.
    #[inline]
    pub fn values_in(self, word: u32) -> impl Iterator<Item = u32> {
        let is_mask = self.category() == Category::BitEnum;
        let mut rest = (!is_mask || word != 0).then_some(word);
        std::iter::from_fn(move || {
            let all = rest?;
            let value = if is_mask { all & all.wrapping_neg() } else { all };
            rest = (all != value).then_some(all ^ value);
            Some(value)
        })
    }

    /// Shows `word` as assembly does: a name, or names joined by `|`. Values without a name are numbers.
    pub fn display(self, word: u32) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let nonzero = self.values_in(word).filter(|&value| value != 0);
            for (position, value) in nonzero.chain((word == 0).then_some(0)).enumerate() {
                f.write_str(if position == 0 { "" } else { "|" })?;
                match self.enumerant(value) {
                    Some(row) => f.write_str(row.name)?,
                    None => write!(f, "{value}")?,
                }
            }
            Ok(())
        })
    }

    /// Whether the operand refers to an id, as opposed to defining one or being a literal.
    #[inline]
    pub const fn is_id_use(self) -> bool {
        matches!(self, Self::IdResultType | Self::IdRef | Self::IdScope | Self::IdMemorySemantics)
    }
}

impl ExtSet {
    /// The set that `OpExtInstImport` imports under this name.
    pub fn from_import(name: &[u8]) -> Self {
        let matches = |set: &Self| match set.import_pattern().strip_suffix('*') {
            Some(prefix) => name.starts_with(prefix.as_bytes()),
            None => name == set.import_pattern().as_bytes(),
        };
        Self::ALL.iter().copied().chain([Self::UnknownNonSemantic]).find(matches).unwrap_or(Self::Unknown)
    }

    /// The row for one instruction.
    #[inline]
    pub fn instruction(self, number: u32) -> Option<&'static InstructionInfo> {
        find(self.instructions(), number)
    }

    /// Whether the set's instructions can be removed without changing what the module does.
    #[inline]
    pub const fn is_non_semantic(self) -> bool {
        const NON_SEMANTIC: u64 = {
            let (mut bits, mut sets) = (1 << ExtSet::UnknownNonSemantic as u32, ExtSet::ALL);
            while let [set, rest @ ..] = sets {
                let is_named_so = matches!(set.import_pattern().as_bytes(), [b'N', b'o', b'n', b'S', b'e', b'm', ..]);
                (bits, sets) = (bits | (is_named_so as u64) << *set as u32, rest);
            }
            bits
        };
        NON_SEMANTIC >> self as u32 & 1 != 0
    }

    /// Whether the set describes a shader's or a kernel's source for debuggers.
    #[inline]
    pub const fn is_debug_info(self) -> bool {
        matches!(self, Self::DebugInfo | Self::OpenClDebug | Self::ShaderDebug)
    }
}

impl Extension {
    /// The extension with this name, if the grammars know it.
    pub fn from_name(name: &[u8]) -> Option<Self> {
        Self::ALL.binary_search_by_key(&name, |extension| extension.name().as_bytes()).ok().map(|at| Self::ALL[at])
    }
}

impl fmt::Display for Extension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
