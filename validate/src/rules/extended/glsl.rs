//! `GLSL.std.450`.

use crate::rules::prelude::*;
use crate::rules::signature::Subject::{Operand, Result};
use crate::rules::signature::{ANY, FLOAT, INT, RESULT, Signature, Want};

rules! {
    TYPES = "glsl/types", "GLSL.std.450", "A GLSL.std.450 instruction's result and operands have the types that it works on.";
    RESERVED = "glsl/reserved", "GLSL.std.450", "IMix is reserved, and is not used.";
    INTERPOLANT = "glsl/interpolant", "GLSL.std.450", "What is interpolated is given by a pointer to an Input of the result type.";
    CAPABILITY = "glsl/interpolation-capability", "GLSL.std.450", "The InterpolateAt instructions need the InterpolationFunction capability.";
    STAGE = "glsl/interpolation-stage", "GLSL.std.450", "Only fragment shaders interpolate.";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

static FRAGMENT: Limit = Limit::new(&STAGE, "", Stages::FRAGMENT);

const FLOATS: Want = FLOAT.or_vector();
const INT32: Want = INT.bits(&[32]);
const LIKE_RESULT: Want = INT.or_vector().count_of(Result).width_of(Result);
const VEC2: Want = FLOAT.vector().bits(&[32]).counts(&[2]);
const VEC4: Want = FLOAT.vector().bits(&[32]).counts(&[4]);
const IVEC2: Want = INT32.vector().counts(&[2]);
const DOUBLE: Want = FLOAT.bits(&[64]);

const SQUARE: Want = Want::custom("a square matrix", |ty, _| is_square(ty));
const SQUARE_OF_RESULT: Want = SQUARE.scalar_of(Result);
const TO_RESULT: Want = Want::custom("a pointer to the result type", |ty, inst| ty.pointee() == inst.ty());
const TO_EXPONENT: Want =
    Want::custom("a pointer to as many 32-bit integers as the result has components", |ty, inst| {
        is_exponent(ty.pointee(), inst.ty())
    });
const TWO_PARTS: Want = Want::custom("a structure of two float scalars or vectors of one type", |ty, _| {
    is_float_and_other(ty) && ty.member(1) == ty.member(0)
});
const WITH_EXPONENT: Want =
    Want::custom("a structure of a float scalar or vector and as many 32-bit integers", |ty, _| {
        is_float_and_other(ty) && is_exponent(ty.member(1), ty.member(0))
    });
const FIRST_MEMBER: Want =
    Want::custom("of the type of the result's first member", |ty, inst| ty == inst.ty().member(0));
const INTERPOLATED: Want = Want::custom("a 32-bit float scalar or vector", |ty, _| can_interpolate(ty));
const OFFSET: Want = Want::custom("a vector of two 32-bit floats", |ty, _| can_interpolate(ty) && ty.count() == 2);

fn can_interpolate(ty: Type<'_>) -> bool {
    let narrow = ty.width() == 16 && ty.module().has_extension(Extension::SPV_AMD_gpu_shader_half_float);
    ty.is(Class::SCALAR_OR_VECTOR, Class::FLOAT) && (ty.width() == 32 || narrow)
}

fn is_square(ty: Type<'_>) -> bool {
    ty.is_matrix() && ty.count() == ty.element().count()
}

fn is_float_and_other(ty: Type<'_>) -> bool {
    ty.is_struct() && ty.count() == 2 && ty.member(0).is(Class::SCALAR_OR_VECTOR, Class::FLOAT)
}

fn is_exponent(ty: Type<'_>, of: Type<'_>) -> bool {
    let narrow = ty.width() == 16 && ty.module().has_extension(Extension::SPV_AMD_gpu_shader_int16);
    ty.is(Class::SCALAR_OR_VECTOR, Class::INT) && (ty.width() == 32 || narrow) && ty.count() == of.count()
}

types! { Glsl;
    Round | RoundEven | Trunc | FAbs | FSign | Floor | Ceil | Fract | Sqrt | InverseSqrt | FMin | FMax | FClamp | FMix
        | Step | SmoothStep | Fma | Normalize | FaceForward | Reflect | NMin | NMax | NClamp => FLOATS, [RESULT; 3];
    Radians | Degrees | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh | Atan2 | Pow
        | Exp | Log | Exp2 | Log2 => FLOATS.bits(&[16, 32]), [RESULT; 2];
    SAbs | SSign | UMin | SMin | UMax | SMax | UClamp | SClamp | FindILsb => INT.or_vector(), [LIKE_RESULT; 3];
    FindSMsb | FindUMsb => INT32.or_vector(), [LIKE_RESULT];
    Determinant => FLOAT, [SQUARE_OF_RESULT];
    MatrixInverse => SQUARE, [RESULT];
    Modf => FLOATS, [RESULT, TO_RESULT];
    ModfStruct => TWO_PARTS, [FIRST_MEMBER];
    Frexp => FLOATS, [RESULT, TO_EXPONENT];
    FrexpStruct => WITH_EXPONENT, [FIRST_MEMBER];
    Ldexp => FLOATS, [RESULT, INT.or_vector().count_of(Result)];
    PackSnorm4x8 | PackUnorm4x8 => INT32, [VEC4];
    PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 => INT32, [VEC2];
    PackDouble2x32 => DOUBLE, [IVEC2];
    UnpackSnorm4x8 | UnpackUnorm4x8 => VEC4, [INT32];
    UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16 => VEC2, [INT32];
    UnpackDouble2x32 => IVEC2, [DOUBLE];
    Length | Distance => FLOAT, [FLOATS.scalar_of(Result), FLOATS.scalar_of(Operand(0)).count_of(Operand(0))];
    Cross => FLOAT.vector().counts(&[3]), [RESULT; 2];
    Refract => FLOATS, [RESULT, RESULT, FLOAT];
    InterpolateAtCentroid | InterpolateAtSample => INTERPOLATED, [ANY, INT32];
    InterpolateAtOffset => INTERPOLATED, [ANY, OFFSET];
}

#[inline(never)]
pub(super) fn check<'m>(cx: &Context<'m>, inst: view::ExtInst<'m>, op: Glsl) -> Check {
    check_types(inst, op).unwrap_or_else(|| reserved(inst, op))?;
    if matches!(op, Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset) {
        interpolate(cx, view::glsl::InterpolateAtCentroid(*inst))?;
    }
    Ok(())
}

#[cold]
fn reserved(inst: view::ExtInst<'_>, op: Glsl) -> Check {
    fail!(RESERVED, *inst, "{op} is reserved, and has no meaning"; .help("use `OpSelect`"))
}

#[inline(never)]
fn interpolate<'m>(cx: &Context<'m>, inst: view::glsl::InterpolateAtCentroid<'m>) -> Check {
    ensure!(
        cx.has(Capability::InterpolationFunction),
        CAPABILITY, *inst, "{} needs the InterpolationFunction capability", inst.title();
        .help("declare `OpCapability InterpolationFunction`")
    );
    cx.limit(*inst, &FRAGMENT);
    let operand = inst.interpolant();
    // HLSL passes the value, and legalization replaces it with the pointer that it was loaded from.
    let load = operand.cast::<view::Load>().filter(|_| cx.options.before_hlsl_legalization);
    let ty = load.map_or(operand, view::Load::pointer).ty();
    ensure!(
        ty.storage_class() == Some(StorageClass::Input) && ty.pointee() == inst.ty(),
        INTERPOLANT, operand, "the interpolant of {} must be ptr<Input, {}>, but {operand} is {ty}", inst.title(), inst.ty();
        .related(operand.def(), "defined here")
    );
    Ok(())
}
