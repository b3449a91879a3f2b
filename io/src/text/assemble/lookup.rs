//! Finds the grammar's rows by name. Nothing is built at run time.

use spirea_ir::spec::{EnumerantInfo, ExtSet, InstructionInfo, Op, OperandKind};

const SLOT_BITS: u32 = 12;
const SLOTS: usize = 1 << SLOT_BITS;
const EMPTY: u16 = u16::MAX;

/// Open addressing from each opcode's name and aliases, without their `Op`, to its row.
static OPCODES: [u16; SLOTS] = {
    let (mut slots, mut row) = ([EMPTY; SLOTS], 0);
    while row < Op::COUNT {
        let (info, mut alias) = (&Op::all()[row], 0);
        while alias <= info.aliases.len() {
            let name = if alias == 0 { info.name } else { info.aliases[alias - 1] };
            let mut slot = first_slot(name.as_bytes().split_at(2).1);
            while slots[slot] != EMPTY {
                slot = (slot + 1) % SLOTS;
            }
            slots[slot] = row as u16;
            alias += 1;
        }
        row += 1;
    }
    slots
};

#[inline]
const fn first_slot(name: &[u8]) -> usize {
    let (Some(head), Some(tail)) = (name.first_chunk(), name.last_chunk()) else { return name.len() * 16 };
    let ends = (u32::from_le_bytes(*head) as u64) << 32 | u32::from_le_bytes(*tail) as u64;
    let key = ends.wrapping_add((name.len() as u64 * 256 + name[name.len() / 2] as u64) << 20);
    (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - SLOT_BITS)) as usize
}

/// The core instruction with this name, given without its `Op`.
#[inline]
pub fn opcode(name: &[u8]) -> Option<&'static InstructionInfo> {
    let is_it = |candidate: &&str| candidate.as_bytes().get(2..) == Some(name);
    let mut slot = first_slot(name);
    loop {
        let info = Op::all().get(usize::from(OPCODES[slot]))?;
        if is_it(&info.name) || info.aliases.iter().any(is_it) {
            return Some(info);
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
