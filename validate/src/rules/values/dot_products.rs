//! Dot products of floats, of integers, and of mixed precision.

use super::encodings::ieee;
use super::prelude::*;

rules! {
    TYPES = "dot-product/types", "Arithmetic Instructions", "A dot product takes two vectors of the same size, and gives a scalar that is at least as wide as their components.";
    CAPABILITY = "dot-product/input-capability", "Capability", "Each kind of input to a dot product, other than IEEE 754 floats in OpDot, has a capability of its own.";
    PACKED_FORMAT = "dot-product/packed-format", "SPV_KHR_integer_dot_product", "An integer dot product of two scalars says how vectors are packed in them.";
}

const VECTOR: Want = FLOAT.vector().scalar_of(Subject::Result);
const SAME_VECTOR: Want = FLOAT.vector().count_of(Subject::Operand(0)).scalar_of(Subject::Operand(0));
const HALVES: Want = FLOAT.vector().bits(&[16]).counts(&[2]);
const FLOAT8S: Want = Want::custom("a vector of four Float8E4M3EXT or Float8E5M2EXT floats", |ty, _| {
    ty.is_vector()
        && ty.count() == 4
        && matches!(ty.encoding(), Some(FPEncoding::Float8E4M3EXT | FPEncoding::Float8E5M2EXT))
});

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: signatures! {
        check_inline(TYPES);
        Dot: (VECTOR, SAME_VECTOR) -> FLOAT => float_dot;
        SDot | SUDot: (INTS, INTS) -> INT => integer_dot;
        UDot: (INTS, INTS) -> UNSIGNED => integer_dot;
        SDotAccSat | SUDotAccSat: (INTS, INTS, RESULT) -> INT => integer_dot;
        UDotAccSat: (INTS, INTS, RESULT) -> UNSIGNED => integer_dot;
        FDot2MixAcc32VALVE: (HALVES, SAME_VECTOR, RESULT) -> FLOAT32 => mixed_dot;
        FDot2MixAcc16VALVE: (HALVES.scalar_of(Subject::Result), SAME_VECTOR, RESULT) -> FLOAT.bits(&[16]) => mixed_dot;
        FDot4MixAcc32VALVE: (FLOAT8S, FLOAT8S, RESULT) -> FLOAT32;
    },
    ..Family::EMPTY
};

fn input_needs(cx: &Context<'_>, inst: InstRef<'_>, capability: Capability) -> Check {
    let vector = first_operand(inst);
    ensure!(
        cx.has(capability),
        CAPABILITY, vector, "{} needs the {capability} capability to take {}", inst.title(), vector.ty();
        .help(format!("declare `OpCapability {capability}`"))
    );
    Ok(())
}

#[inline]
fn float_dot(cx: &Context<'_>, dot: view::Dot<'_>) -> Check {
    match dot.vector_1().ty().encoding() {
        Some(FPEncoding::BFloat16KHR) => input_needs(cx, *dot, Capability::BFloat16DotProductKHR),
        _ => ieee(*dot, dot.vector_1()),
    }
}

fn mixed_dot(cx: &Context<'_>, dot: view::FDot2MixAcc32VALVE<'_>) -> Check {
    let capability = match (dot.vector_1().ty().encoding(), dot.ty().width()) {
        (Some(_), _) => Capability::DotProductBFloat16AccVALVE,
        (None, 16) => Capability::DotProductFloat16AccFloat16VALVE,
        (None, _) => Capability::DotProductFloat16AccFloat32VALVE,
    };
    input_needs(cx, *dot, capability)
}

fn integer_dot(cx: &Context<'_>, dot: view::SDot<'_>) -> Check {
    let (first, second) = (dot.vector_1(), dot.vector_2());
    let (ty, other) = (first.ty(), second.ty());
    if ty.is_scalar() {
        INT32.check(*dot, first, &TYPES)?;
        INT32.check(*dot, second, &TYPES)?;
        ensure!(
            dot.operands().any(|operand| operand.kind() == OperandKind::PackedVectorFormat),
            PACKED_FORMAT, dot, "{} takes scalars here, so it needs a Packed Vector Format", dot.title();
            .help("add the operand `PackedVectorFormat4x8Bit`")
        );
        return input_needs(cx, *dot, Capability::DotProductInput4x8BitPacked);
    }
    must_be!(
        other.is_vector() && other.width() == ty.width() && may_equal(fixed_count(ty), fixed_count(other)),
        TYPES,
        second,
        "a vector with the component count and bit width of Vector 1 ({ty})"
    );
    must_be!(dot.ty().width() >= ty.width(), TYPES, dot.result_type(), "at least as wide as the components of {ty}");
    if matches!(dot.opcode(), Op::UDot | Op::UDotAccSat) {
        UNSIGNED.vector().check(*dot, first, &TYPES)?;
    }
    if !matches!(dot.opcode(), Op::SDot | Op::SDotAccSat) {
        UNSIGNED.vector().check(*dot, second, &TYPES)?;
    }
    let four_bytes = ty.width() == 8 && may_equal(fixed_count(ty), Some(4)) && !cx.has(Capability::DotProductInputAll);
    input_needs(cx, *dot, if four_bytes { Capability::DotProductInput4x8Bit } else { Capability::DotProductInputAll })
}
