//! A quick way past the instructions whose requirements a module is known to meet.

use super::{is_gated, of_literals};
use crate::spec::{Availability, Capability, Category, Enumerant, Op, OpcodeTable, OperandKind, Version};
use crate::{InstRef, Module};

/// For each kind of operand, a bit for each value below 63 that needs nothing more. Bit 63 stands for all others.
type Values = [u64; OperandKind::ALL.len() + 1];

/// Tells in a load or two that an opcode or an operand needs no look at its [`Requirement`](super::Requirement)s.
///
/// It starts with what every shader or kernel may use, and learns the rest.
pub struct Screen {
    values: Values,
    opcodes: [u64; Op::SLOTS.div_ceil(64)],
}

impl Screen {
    /// A screen for one module.
    #[inline]
    pub fn new(module: &Module) -> Self {
        static FREE: [Values; 3] =
            [free_with(Capability::Shader), free_with(Capability::Kernel), free_with(Capability(u32::MAX))];
        let base = [Capability::Shader, Capability::Kernel].iter().position(|&base| module.has_capability(base));
        Self { values: FREE[base.unwrap_or(2)], opcodes: [0; _] }
    }

    /// Whether an operand's word needs nothing more. Ids and literals never do.
    #[inline]
    pub fn passes_word(&self, kind: OperandKind, word: u32) -> bool {
        self.values[kind as usize] >> word.min(63) & 1 != 0
    }

    /// Whether the instruction needs nothing more, its enumerants and what an extended instruction asks for aside.
    #[inline]
    pub fn passes_opcode(&self, inst: InstRef<'_>) -> bool {
        static GATED: OpcodeTable<bool> = crate::opcode_table!(is_gated);
        !*GATED.get(inst.opcode()) || self.has_learnt(inst)
    }

    #[inline(never)]
    fn has_learnt(&self, inst: InstRef<'_>) -> bool {
        // These need something for some widths and counts alone.
        let is_number = matches!(inst.opcode(), Op::TypeInt | Op::TypeFloat | Op::TypeVector);
        let slot = inst.opcode().slot();
        (is_number || self.opcodes[slot / 64] >> (slot % 64) & 1 != 0) && of_literals(inst).is_none()
    }

    /// Whether the instruction's enumerants and masks need nothing more.
    #[inline(always)]
    pub fn passes_enumerants(&self, inst: InstRef<'_>) -> bool {
        for operand in inst.enumerants() {
            if !self.passes_word(operand.kind(), operand.word()) {
                return false;
            }
        }
        true
    }

    /// Keeps an enumerant from passing until it is learnt, for a caller that has a requirement of its own on it.
    #[inline]
    pub fn stop<E: Enumerant>(&mut self, enumerant: E) {
        self.values[E::KIND as usize] &= !(1 << enumerant.word().min(63));
    }

    /// Whether the whole instruction needs nothing more.
    #[inline]
    pub fn passes(&self, inst: InstRef<'_>) -> bool {
        !inst.opcode().is_ext_inst() && self.passes_opcode(inst) && self.passes_enumerants(inst)
    }

    /// Lets the instruction's opcode and enumerants pass from now on: their needs are met, or have been noted.
    pub fn learn(&mut self, inst: InstRef<'_>) {
        let slot = inst.opcode().slot();
        self.opcodes[slot / 64] |= 1 << (slot % 64);
        for operand in inst.enumerants().filter(|operand| operand.word() < 63) {
            self.values[operand.kind() as usize] |= 1 << operand.word();
        }
    }
}

const fn free_with(base: Capability) -> Values {
    let (mut values, mut at) = ([u64::MAX; _], 0);
    while at < OperandKind::ALL.len() {
        let kind = OperandKind::ALL[at];
        if !kind.enumerants().is_empty() {
            values[kind as usize] = free_values(kind, base);
        }
        at += 1;
    }
    values
}

const fn free_values(kind: OperandKind, base: Capability) -> u64 {
    let (mut free, mut bits, mut rows) = (0, 0, kind.enumerants());
    while let [row, rest @ ..] = rows {
        let enabled = match row.availability.capabilities {
            // A capability's own list is what it implies.
            _ if matches!(kind, OperandKind::Capability) => true,
            [first, ..] => first.0 == base.0,
            [] => true,
        };
        let always =
            matches!(row.availability, Availability { since: Some(Version { minor: 0, .. }), until: None, .. });
        if enabled && always && row.value < 63 {
            (free, bits) = (free | 1 << row.value, bits | row.value);
        }
        rows = rest;
    }
    let mut mask = 0;
    while mask < 63 && matches!(kind.category(), Category::BitEnum) {
        free |= ((mask & !bits == 0) as u64) << mask;
        mask += 1;
    }
    free
}
