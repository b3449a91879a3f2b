//! Products and sums of cooperative vectors with matrices in memory.

use super::prelude::*;
use crate::rules::memory::cooperative_vector_pointer;

rules! {
    TYPES = "cooperative-vector/types", "SPV_NV_cooperative_vector", "A cooperative vector instruction's result and operands have the types that its opcode works on, and a multiply's sizes and formats are constants.";
    DIMENSIONS = "cooperative-vector/dimensions", "SPV_NV_cooperative_vector", "A multiply by an M x K matrix takes K components, unless they are packed, and gives M.";
}

const VECTOR: Want = Want::custom("a cooperative vector", |ty, _| ty.opcode() == Op::TypeVectorIdEXT);
const PRODUCT: Want =
    Want::custom("a cooperative vector of 32-bit integers, or of 16-bit or 32-bit floats", |ty, _| {
        let float = ty.scalar().is_float();
        ty.opcode() == Op::TypeVectorIdEXT && (ty.width() == 32 || (float && ty.width() == 16))
    });
/// `cooperative_vector_pointer` checks this operand.
const MEMORY: Want = ANY;
const OFFSET: Want = INT.bits(&[32, 64]);
const SETTING: Want = INT32.constant();
const TRANSPOSE: Want = BOOL.constant();

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: signatures! {
        check(TYPES);
        CooperativeVectorMatrixMulNV:
            (VECTOR, SETTING, MEMORY, OFFSET, SETTING, SETTING, SETTING, SETTING, TRANSPOSE) -> PRODUCT => multiply;
        CooperativeVectorMatrixMulAddNV:
            (VECTOR, SETTING, MEMORY, OFFSET, SETTING, MEMORY, OFFSET, SETTING, SETTING, SETTING, SETTING, TRANSPOSE)
            -> PRODUCT => multiply;
        CooperativeVectorOuterProductAccumulateNV:
            (MEMORY, OFFSET, VECTOR, VECTOR.scalar_of(Subject::Operand(2)), INT32, INT32, INT32) => accumulate;
        CooperativeVectorReduceSumAccumulateNV: (MEMORY, OFFSET, VECTOR) => accumulate;
    },
    ..Family::EMPTY
};

fn accumulate<'m>(cx: &Context<'m>, inst: view::CooperativeVectorReduceSumAccumulateNV<'m>) -> Check {
    cooperative_vector_pointer(cx, *inst, inst.pointer())
}

fn multiply<'m>(cx: &Context<'m>, inst: view::CooperativeVectorMatrixMulNV<'m>) -> Check {
    cooperative_vector_pointer(cx, *inst, inst.matrix())?;
    // A bias comes between the matrix and its size.
    let (m, k) = match inst.cast::<view::CooperativeVectorMatrixMulAddNV>() {
        Some(biased) => {
            cooperative_vector_pointer(cx, *inst, biased.bias())?;
            (biased.m(), biased.k())
        }
        None => (inst.m(), inst.k()),
    };
    must_be!(
        may_equal(fixed_count(inst.ty()), m.const_u64()),
        DIMENSIONS,
        inst.result_type(),
        "a vector of M = {} components",
        m.const_u64().unwrap_or(0)
    );
    let interpretation = inst.input_interpretation().const_u32().map(ComponentType);
    let may_be_packed =
        matches!(interpretation, None | Some(ComponentType::SignedInt8PackedNV | ComponentType::UnsignedInt8PackedNV));
    must_be!(
        may_be_packed || may_equal(fixed_count(inst.input().ty()), k.const_u64()),
        DIMENSIONS,
        inst.input(),
        "a vector of K = {} components",
        k.const_u64().unwrap_or(0)
    );
    Ok(())
}
