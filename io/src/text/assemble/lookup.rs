//! Finds the grammar's rows by name. Nothing is built at run time.

use super::name::Name;
use spirea_ir::spec::{EnumerantInfo, ExtSet, InstructionInfo, Op, OperandKind};

const SLOT_BITS: u32 = 12;
const SLOTS: usize = 1 << SLOT_BITS;

/// An opcode's name or alias, without its `Op`.
#[derive(Clone, Copy)]
struct Spelling {
    head: u128,
    length: u8,
    row: u16,
}

/// Open addressing. A slot holds a place in `spellings`, or is past their end if it is free.
struct OpcodeTable {
    slots: [u16; SLOTS],
    spellings: [Spelling; SLOTS / 2],
}

static OPCODES: OpcodeTable = {
    let mut table = OpcodeTable { slots: [u16::MAX; _], spellings: [Spelling { head: 0, length: 0, row: 0 }; _] };
    let (mut row, mut count) = (0, 0);
    while row < Op::COUNT {
        let (info, mut alias) = (&Op::all()[row], 0);
        while alias <= info.aliases.len() {
            let name = if alias == 0 { info.name } else { info.aliases[alias - 1] };
            let name = Name::new(name.as_bytes().split_at(2).1);
            let mut slot = first_slot(name);
            while table.slots[slot] != u16::MAX {
                slot = (slot + 1) % SLOTS;
            }
            table.slots[slot] = count as u16;
            table.spellings[count] = Spelling { head: name.head, length: name.bytes.len() as u8, row: row as u16 };
            (alias, count) = (alias + 1, count + 1);
        }
        row += 1;
    }
    table
};

#[inline(always)]
const fn first_slot(name: Name<'_>) -> usize {
    let key = name.head as u64 ^ (name.head >> 61) as u64 ^ name.bytes.len() as u64;
    (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - SLOT_BITS)) as usize
}

/// The core instruction with this name, given without its `Op`.
#[inline(always)]
pub fn opcode(name: Name<'_>) -> Option<&'static InstructionInfo> {
    let is_it = |candidate: &&str| &candidate.as_bytes()[2..] == name.bytes;
    let mut slot = first_slot(name);
    loop {
        let spelling = OPCODES.spellings.get(usize::from(OPCODES.slots[slot]))?;
        if spelling.head == name.head && usize::from(spelling.length) == name.bytes.len() {
            let info = &Op::all()[usize::from(spelling.row)];
            if name.bytes.len() <= Name::HEAD || is_it(&info.name) || info.aliases.iter().any(is_it) {
                return Some(info);
            }
        }
        slot = (slot + 1) % SLOTS;
    }
}

#[inline]
fn find<'r, T>(rows: &'r [T], name: &[u8], names: impl Fn(&T) -> (&str, &[&str])) -> Option<&'r T> {
    let is_it = |candidate: &str| {
        candidate.len() == name.len() && candidate.as_bytes().first() == name.first() && candidate.as_bytes() == name
    };
    let by_alias = || rows.iter().find(|row| names(row).1.iter().any(|alias| is_it(alias)));
    rows.iter().find(|row| is_it(names(row).0)).or_else(by_alias)
}

pub fn enumerant(kind: OperandKind, name: &[u8]) -> Option<&'static EnumerantInfo> {
    find(kind.enumerants(), name, |row| (row.name, row.aliases))
}

pub fn extended(set: ExtSet, name: &[u8]) -> Option<&'static InstructionInfo> {
    find(set.instructions(), name, |row| (row.name, row.aliases))
}

/// The candidate that `name` is most likely a misspelling of.
pub fn nearest<'c>(name: &[u8], candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    let name = str::from_utf8(name).ok().filter(|name| name.len() <= 100)?.to_lowercase();
    let distance = |candidate: &str| strsim::osa_distance(&name, &candidate.to_lowercase());
    let plausible = candidates.into_iter().filter(|candidate| candidate.len().abs_diff(name.len()) <= 8);
    let best = plausible.map(|candidate| (distance(candidate), candidate)).min_by_key(|&(distance, _)| distance);
    best.filter(|&(distance, _)| distance <= name.len().div_ceil(3)).map(|(_, candidate)| candidate)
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
