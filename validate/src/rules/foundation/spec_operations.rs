//! The operations of `OpSpecConstantOp`.
//!
//! They have rows of their own, and not those of the instructions: the operands lie one word further on, the checks run
//! before the state of the value rules is complete, and cooperative matrices are allowed in other operations.

use super::counted;
use super::ids::describe;
use crate::rules::prelude::*;
use crate::rules::signature::{ANY, BOOL, FLOAT, INT, RESULT, Signature, Subject, UNSIGNED, Want};
use crate::rules::values::{Layout, same_kind, same_shape};

rules! {
    OPERATION = "constant/spec-operation", "OpSpecConstantOp", "A specialization constant is computed by one of the listed operations.";
    TYPES = "constant/spec-operation-types", "OpSpecConstantOp", "The result and the operands of a specialization constant's operation have the types that the operation works on.";
}

pub(super) const FAMILY: Family =
    Family { rules: RULES, on_instruction: checks! { SpecConstantOp => check }, ..Family::EMPTY };

/// The operation's opcode is the instruction's first input.
const OPCODE: Want = ANY;
const FIRST: Subject = Subject::Operand(1);
const MANY: Class = Class::SCALAR_OR_VECTOR.or(Class::COOPERATIVE_MATRIX);
const POINTER: Want = Want::custom("a pointer", |ty, _| ty.is_pointer());
const BITS: Want =
    Want::custom("a number, a vector of numbers or a pointer", |ty, _| ty.is_pointer() || ty.is(MANY, Class::NUMBER));

/// A signature whose inputs follow the opcode.
macro_rules! signature {
    ($result:expr $(, $input:expr)*) => {
        const { Signature::new($result, const { &[OPCODE $(, $input)*] }) }
    };
}

const fn all(components: Want) -> Want {
    components.shapes(MANY)
}

const fn as_many(components: Want) -> Want {
    all(components).count_of(Subject::Result)
}

fn signature(operation: Op) -> Option<Signature> {
    const INTEGERS: Want = as_many(INT).width_of(Subject::Result);
    const PATTERN: Want = INTEGERS.shapes(Class::SCALAR_OR_VECTOR);
    Some(match operation {
        Op::SNegate | Op::IAdd | Op::ISub | Op::IMul | Op::SDiv | Op::SRem | Op::SMod => {
            signature!(all(INT), INTEGERS, INTEGERS)
        }
        Op::Not | Op::BitwiseOr | Op::BitwiseXor | Op::BitwiseAnd => signature!(INT.or_vector(), PATTERN, PATTERN),
        Op::ShiftRightLogical | Op::ShiftRightArithmetic | Op::ShiftLeftLogical => {
            signature!(INT.or_vector(), PATTERN, INT.or_vector().count_of(Subject::Result))
        }
        Op::UDiv | Op::UMod => signature!(UNSIGNED.or_vector(), RESULT, RESULT),
        Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod => {
            signature!(all(FLOAT), RESULT, RESULT)
        }
        Op::QuantizeToF16 => signature!(FLOAT.or_vector().bits(&[32]), RESULT),
        Op::LogicalOr | Op::LogicalAnd | Op::LogicalNot | Op::LogicalEqual | Op::LogicalNotEqual => {
            signature!(BOOL.or_vector(), RESULT, RESULT)
        }
        _ if (Op::IEqual..=Op::SLessThanEqual).contains(&operation) => {
            signature!(BOOL.or_vector(), as_many(INT), all(INT).count_of(FIRST).width_of(FIRST))
        }
        Op::Select => signature!(ANY, BOOL.or_vector(), RESULT, RESULT),
        Op::SConvert => signature!(all(INT), as_many(INT)),
        Op::UConvert => signature!(all(UNSIGNED), as_many(INT)),
        Op::FConvert => signature!(all(FLOAT), as_many(FLOAT)),
        Op::ConvertFToS => signature!(all(INT), as_many(FLOAT)),
        Op::ConvertFToU => signature!(all(UNSIGNED), as_many(FLOAT)),
        Op::ConvertSToF | Op::ConvertUToF => signature!(all(FLOAT), as_many(INT)),
        Op::ConvertPtrToU => signature!(UNSIGNED, POINTER),
        Op::ConvertUToPtr => signature!(POINTER, INT),
        Op::GenericCastToPtr | Op::PtrCastToGeneric => signature!(POINTER, POINTER),
        Op::Bitcast => signature!(BITS, BITS),
        Op::VectorShuffle => {
            const VECTOR: Want = Want::scalar(Class::ANY_COMPONENT).vector();
            signature!(VECTOR, VECTOR.scalar_of(Subject::Result), VECTOR.scalar_of(Subject::Result))
        }
        Op::CompositeInsert => signature!(ANY, ANY, RESULT),
        Op::CooperativeMatrixLengthKHR | Op::CooperativeMatrixLengthNV => signature!(UNSIGNED.bits(&[32])),
        _ if operation == Op::CompositeExtract || operation.is_access_chain() => signature!(ANY),
        _ => return None,
    })
}

fn check<'m>(cx: &Context<'m>, inst: view::SpecConstantOp<'m>) -> Check {
    let operation = Op(inst.opcode() as u16);
    let Some(signature) = signature(operation) else {
        fail!(OPERATION, *inst, "a specialization constant cannot be computed by {operation}"; .help("compute the value in a function instead"));
    };
    signature.check(*inst, &TYPES)?;
    let (ty, mut ids) = (inst.ty(), inst.input_ids());
    if matches!(operation, Op::ConvertPtrToU | Op::ConvertUToPtr) {
        let pointer = if ty.is_pointer() { ty } else { ids.clone().next().map_or(ty, IdRef::ty) };
        let is_physical = match cx.module.addressing_model() {
            AddressingModel::Logical => false,
            AddressingModel::PhysicalStorageBuffer64 => {
                pointer.storage_class() == Some(StorageClass::PhysicalStorageBuffer)
            }
            _ => true,
        };
        ensure!(is_physical, TYPES, *inst, "{operation} needs a physical pointer, but {pointer} is a logical one");
    }
    if ty.is_cooperative_matrix() || ids.clone().any(|id| id.ty().is_cooperative_matrix()) {
        ids.clone().try_for_each(|operand| matrix_operand(operation, ty, operand))?;
    }
    let mut next = || ids.next().unwrap_or(cx.module.id(Id(0)));
    let (first, second) = (next(), next());
    let literals = inst.operands().filter(|operand| operand.kind() == OperandKind::LiteralInteger);
    match operation {
        Op::SConvert | Op::UConvert | Op::FConvert => ensure!(
            (ty.width(), ty.encoding()) != (first.ty().width(), first.ty().encoding()),
            TYPES,
            first,
            "{operation} must change the width, but converts {} to {ty}",
            first.ty()
        ),
        Op::Bitcast => bitcast(first, ty)?,
        Op::Select => select(cx, *inst, first)?,
        Op::GenericCastToPtr => generic_cast(*inst, first.ty(), ty)?,
        Op::PtrCastToGeneric => generic_cast(*inst, ty, first.ty())?,
        Op::VectorShuffle => shuffle(*inst, [first.ty(), second.ty()], literals)?,
        Op::CompositeExtract => indexed(*inst, first.ty(), ty, literals)?,
        Op::CompositeInsert => indexed(*inst, ty, first.ty(), literals)?,
        Op::CooperativeMatrixLengthKHR | Op::CooperativeMatrixLengthNV => {
            let khr = operation == Op::CooperativeMatrixLengthKHR;
            let wanted = if khr { Op::TypeCooperativeMatrixKHR } else { Op::TypeCooperativeMatrixNV };
            ensure!(
                first.opcode() == wanted,
                TYPES,
                first,
                "{operation} takes an {wanted}, but {first} is {}",
                describe(first)
            );
        }
        _ => {}
    }
    super::constants::full_use(cx, *inst)
}

/// Compares an operand with the result, where the operation has a cooperative matrix.
fn matrix_operand<'m>(operation: Op, ty: Type<'m>, operand: IdRef<'m>) -> Check {
    match operation.class() {
        OpClass::Arithmetic => same_shape(ty, operand, &TYPES),
        OpClass::Conversion => {
            same_kind(ty, operand, &TYPES)?;
            Layout::of(ty).with_role(None).check(operand, &TYPES)
        }
        _ => Ok(()),
    }
}

fn bitcast<'m>(value: IdRef<'m>, to: Type<'m>) -> Check {
    let from = value.ty();
    let bits = |ty: Type<'_>| u64::from(ty.width()) * u64::from(ty.count());
    let is_address =
        |ty: Type<'_>| ty.is_pointer() || ty.is_int() || ty.is(Class::VECTOR, Class::INT) && ty.width() == 32;
    if from.is_pointer() || to.is_pointer() {
        ensure!(
            is_address(from) && is_address(to),
            TYPES,
            value,
            "a pointer casts only to and from integers, but this casts {from} to {to}"
        );
    } else {
        ensure!(
            bits(from) == bits(to),
            TYPES,
            value,
            "OpBitcast must keep the number of bits, but casts {from} to {to}"
        );
    }
    Ok(())
}

fn select<'m>(cx: &Context<'m>, inst: InstRef<'m>, condition: IdRef<'m>) -> Check {
    let (ty, mask) = (inst.ty(), condition.ty());
    let whole = mask.is_scalar() && (cx.version >= Version::V1_4 || ty.is_scalar() || ty.is_pointer());
    ensure!(
        whole || ty.is_vector() && ty.count() == mask.count(),
        TYPES,
        condition,
        "in SPIR-V {} a condition of type {mask} cannot choose between values of type {ty}",
        cx.version
    );
    Ok(())
}

fn generic_cast<'m>(inst: InstRef<'m>, generic: Type<'m>, specific: Type<'m>) -> Check {
    use StorageClass as S;
    ensure!(
        generic.storage_class() == Some(S::Generic)
            && matches!(specific.storage_class(), Some(S::Workgroup | S::CrossWorkgroup | S::Function))
            && generic.pointee() == specific.pointee(),
        TYPES,
        inst,
        "the cast must join a Generic pointer and a Workgroup, CrossWorkgroup or Function pointer to the \
        same type, but joins {generic} and {specific}"
    );
    Ok(())
}

fn shuffle<'m>(
    inst: InstRef<'m>,
    sources: [Type<'m>; 2],
    components: impl Iterator<Item = Operand<'m>> + Clone,
) -> Check {
    let (ty, given) = (inst.ty(), components.clone().count());
    if [ty, sources[0], sources[1]].iter().any(|ty| ty.contains(Contents::SPECIALIZED_SIZE)) {
        return Ok(());
    }
    ensure!(
        ty.count() as usize == given,
        TYPES,
        inst,
        "the shuffle picks {}, but its result is {ty}",
        counted(given, "component")
    );
    let available: u64 = sources.iter().map(|source| u64::from(source.count())).sum();
    for component in components.filter(|component| component.word() != u32::MAX) {
        let index = component.number();
        ensure!(
            index < available,
            TYPES,
            component,
            "there is no component {index}: the two vectors have {available} together, counted from 0"
        );
    }
    Ok(())
}

/// Checks that the indexes lead from `whole` to `part`.
fn indexed<'m>(
    inst: InstRef<'m>,
    whole: Type<'m>,
    part: Type<'m>,
    indexes: impl Iterator<Item = Operand<'m>>,
) -> Check {
    let mut reached = None;
    for operand in indexes {
        let (ty, index) = (reached.unwrap_or(whole), operand.word());
        let within = index < ty.count() || ty.count() == 0 && !ty.is_struct();
        ensure!(ty.is_composite() && within, TYPES, operand, "{ty} has no part at index {index}");
        reached = Some(ty.part(index));
    }
    let Some(reached) = reached else { fail!(TYPES, inst, "the operation needs at least one index") };
    ensure!(reached == part, TYPES, inst, "the indexes lead to {reached} within {whole}, not to {part}");
    Ok(())
}
