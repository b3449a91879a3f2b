//! Finds the grammar's rows by name. Nothing is built at run time.

use super::name::Name;
use spirea_ir::spec::{EnumerantInfo, ExtSet, InstructionInfo, Op, OperandKind};

const SLOT_BITS: u32 = 13;
const SLOTS: usize = 1 << SLOT_BITS;

/// One table of the grammar, within which names are distinct.
#[derive(Clone, Copy)]
enum Table {
    /// Opcodes are listed without their `Op`.
    Opcodes,
    Enumerants(OperandKind),
    Extended(ExtSet),
}

impl Table {
    #[inline(always)]
    const fn number(self) -> u16 {
        match self {
            Self::Opcodes => 1,
            Self::Enumerants(kind) => 0x100 | kind as u16,
            Self::Extended(set) => 0x200 | set as u16,
        }
    }

    /// A row's name if `index` is 0, and its aliases from there on.
    #[inline]
    const fn spelling(self, row: usize, index: usize) -> Option<&'static [u8]> {
        let (name, aliases) = match self {
            Self::Opcodes if row < Op::COUNT => (Op::all()[row].name, Op::all()[row].aliases),
            Self::Enumerants(kind) if row < kind.enumerants().len() => {
                (kind.enumerants()[row].name, kind.enumerants()[row].aliases)
            }
            Self::Extended(set) if row < set.instructions().len() => {
                (set.instructions()[row].name, set.instructions()[row].aliases)
            }
            _ => return None,
        };
        if index > aliases.len() {
            return None;
        }
        let spelling = if index == 0 { name } else { aliases[index - 1] };
        Some(spelling.as_bytes().split_at(if matches!(self, Self::Opcodes) { 2 } else { 0 }).1)
    }

    const fn enter(self, slots: &mut [Slot; SLOTS]) {
        let (mut row, mut index) = (0, 0);
        loop {
            match self.spelling(row, index) {
                None if index == 0 => return,
                None => (row, index) = (row + 1, 0),
                Some(spelling) => {
                    let name = Name::new(spelling);
                    let mut slot = self.first_slot(name);
                    while slots[slot].table != 0 {
                        slot = (slot + 1) % SLOTS;
                    }
                    let (head, table) = (name.head.to_le_bytes(), self.number());
                    slots[slot] =
                        Slot { head, table, length: spelling.len() as u8, index: index as u8, row: row as u16 };
                    index += 1;
                }
            }
        }
    }

    #[inline(always)]
    const fn first_slot(self, name: Name<'_>) -> usize {
        let key = name.head as u64 ^ (name.head >> 61) as u64 ^ (name.bytes.len() as u64 + 64 * self.number() as u64);
        (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - SLOT_BITS)) as usize
    }

    #[inline(always)]
    fn row(self, name: Name<'_>) -> Option<usize> {
        let mut at = self.first_slot(name);
        while let slot @ Slot { table: 1.., .. } = &NAMES[at] {
            let (row, length) = (usize::from(slot.row), name.bytes.len());
            if (u128::from_le_bytes(slot.head), slot.table, usize::from(slot.length))
                == (name.head, self.number(), length)
                && (length <= Name::HEAD || self.spelling(row, slot.index.into()) == Some(name.bytes))
            {
                return Some(row);
            }
            at = (at + 1) % SLOTS;
        }
        None
    }
}

/// One name or alias. The table of a free slot is 0.
#[derive(Clone, Copy)]
struct Slot {
    head: [u8; Name::HEAD],
    table: u16,
    length: u8,
    index: u8,
    row: u16,
}

/// Every name of the grammars, by open addressing. The oldest opcodes, which are the most used, get the first pick.
static NAMES: [Slot; SLOTS] = {
    let mut slots = [Slot { head: [0; _], table: 0, length: 0, index: 0, row: 0 }; _];
    Table::Opcodes.enter(&mut slots);
    let (mut kinds, mut sets) = (OperandKind::ALL, ExtSet::ALL);
    while let [kind, rest @ ..] = kinds {
        Table::Enumerants(*kind).enter(&mut slots);
        kinds = rest;
    }
    while let [set, rest @ ..] = sets {
        Table::Extended(*set).enter(&mut slots);
        sets = rest;
    }
    slots
};

/// The core instruction with this name, given without its `Op`.
#[inline(always)]
pub fn opcode(name: Name<'_>) -> Option<&'static InstructionInfo> {
    Op::all().get(Table::Opcodes.row(name)?)
}

#[inline(always)]
pub fn enumerant(kind: OperandKind, name: Name<'_>) -> Option<&'static EnumerantInfo> {
    kind.enumerants().get(Table::Enumerants(kind).row(name)?)
}

#[inline]
pub fn extended(set: ExtSet, name: Name<'_>) -> Option<&'static InstructionInfo> {
    set.instructions().get(Table::Extended(set).row(name)?)
}

/// The candidate that `name` is most likely a misspelling of.
pub fn nearest<'c>(name: &[u8], candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    let name = str::from_utf8(name).ok().filter(|name| name.len() <= 100)?.to_lowercase();
    let distance = |candidate: &str| strsim::osa_distance(&name, &candidate.to_lowercase());
    let limit = name.len().div_ceil(3);
    let plausible = candidates.into_iter().filter(|candidate| candidate.len().abs_diff(name.len()) <= limit);
    let best = plausible.map(|candidate| (distance(candidate), candidate)).min_by_key(|&(distance, _)| distance);
    best.filter(|&(distance, _)| distance <= limit).map(|(_, candidate)| candidate)
}

/// Whether `OpSpecConstantOp` can name the opcode.
pub fn is_spec_operation(opcode: Op) -> bool {
    macro_rules! one_of {
        ($($name:ident)*) => { matches!(opcode, $(Op::$name)|*) };
    }
    one_of! {
        AccessChain InBoundsAccessChain PtrAccessChain InBoundsPtrAccessChain UntypedAccessChainKHR
        UntypedInBoundsAccessChainKHR UntypedPtrAccessChainKHR UntypedInBoundsPtrAccessChainKHR
        VectorShuffle CompositeExtract CompositeInsert CooperativeMatrixLengthKHR CooperativeMatrixLengthNV
        ConvertFToU ConvertFToS ConvertSToF ConvertUToF UConvert SConvert FConvert QuantizeToF16 ConvertPtrToU
        ConvertUToPtr PtrCastToGeneric GenericCastToPtr Bitcast
        SNegate FNegate IAdd FAdd ISub FSub IMul FMul UDiv SDiv FDiv UMod SRem SMod FRem FMod
        LogicalEqual LogicalNotEqual LogicalOr LogicalAnd LogicalNot Select IEqual INotEqual UGreaterThan SGreaterThan
        UGreaterThanEqual SGreaterThanEqual ULessThan SLessThan ULessThanEqual SLessThanEqual
        ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical BitwiseOr BitwiseXor BitwiseAnd Not
    }
}
