//! `OpenCL.std`.

use crate::rules::prelude::*;
use crate::rules::signature::Subject::Result;
use crate::rules::signature::{ANY, FLOAT, INT, NUMBER, RESULT, Signature, Want};

rules! {
    TYPES = "opencl/types", "OpenCL.std", "An OpenCL.std instruction's result and operands have the types that it works on.";
    STORAGE_CLASS = "opencl/pointer-storage-class", "OpenCL.std", "A pointer operand is in a storage class that the instruction can read or write.";
    ADDRESSING = "opencl/physical-addressing", "OpenCL.std", "Vector loads, vector stores and prefetch need physical addressing, which gives size_t its width.";
    COUNT = "opencl/load-count", "OpenCL.std", "The literal n of a vector load is the number of components of its result.";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

const FLOATS: Want = FLOAT.or_vector();
const INTEGERS: Want = INT.or_vector();
const INT32S: Want = INTEGERS.bits(&[32]);
const NUMBERS: Want = NUMBER.or_vector();
const GEOMETRIC: Want = FLOATS.counts(&[1, 2, 3, 4]);
const LIKE_RESULT: Want = INTEGERS.count_of(Result).width_of(Result);
const SHUFFLED: Want = NUMBER.vector().counts(&[2, 4, 8, 16]);
const FIRST: Want = ANY.type_of_operand(0);

const VOID: Want = Want::custom("void", |ty, _| ty.is_void());
const HALF_AS_WIDE: Want = Want::custom("as many integers as the result has, of half their width", |ty, inst| {
    ty.is(Class::SCALAR_OR_VECTOR, Class::INT) && ty.count() == inst.ty().count() && ty.width() == inst.ty().width() / 2
});
const SIZE: Want = Want::custom("a size_t (32 bits with Physical32 addressing, and otherwise 64)", |ty, _| {
    ty.is_int() && ty.width() == if ty.module().addressing_model() == AddressingModel::Physical32 { 32 } else { 64 }
});

/// An untyped pointer may point to anything.
macro_rules! pointer_to {
    ($what:literal, |$pointee:ident, $inst:pat_param| $test:expr) => {
        Want::custom(concat!("a pointer to ", $what), |ty, $inst| {
            let $pointee = ty.pointee();
            ty.is_untyped_pointer() || $test
        })
    };
}

const TO_RESULT: Want = pointer_to!("the result type", |ty, inst| ty == inst.ty());
const TO_INT32S: Want = pointer_to!("as many 32-bit integers as the result has components", |ty, inst| {
    ty.is(Class::SCALAR_OR_VECTOR, Class::INT) && ty.width() == 32 && ty.count() == inst.ty().count()
});
const TO_COMPONENT: Want =
    Want::custom("a typed pointer to the result's component type", |ty, inst| ty.pointee() == inst.ty().scalar());
const TO_STORED: Want = Want::custom("a typed pointer to the data's component type", |ty, inst| {
    ty.pointee() == view::opencl::Vstoren(inst).data().ty().scalar()
});
const TO_HALF: Want = pointer_to!("f16", |ty, _| ty.is_float() && ty.width() == 16);
const TO_NUMBERS: Want = Want::custom("a typed pointer to an integer or float scalar or vector", |ty, _| {
    ty.pointee().is(Class::SCALAR_OR_VECTOR, Class::NUMBER)
});
const TO_CHARACTERS: Want = pointer_to!("an 8-bit integer, or to an array of them", |ty, _| {
    let character = if ty.is_sized_array() { ty.element() } else { ty };
    character.is_int() && character.width() == 8
});

types! { OpenCl;
    acos | acosh | acospi | asin | asinh | asinpi | atan | atan2 | atanh | atanpi | atan2pi | cbrt | ceil | copysign
        | cos | cosh | cospi | erfc | erf | exp | exp2 | exp10 | expm1 | fabs | fdim | floor | fma | fmax | fmin | fmod
        | hypot | lgamma | log | log2 | log10 | log1p | logb | mad | maxmag | minmag | nextafter | pow | powr
        | remainder | rint | round | rsqrt | sin | sinh | sinpi | sqrt | tan | tanh | tanpi | tgamma | trunc
        | half_cos | half_divide | half_exp | half_exp2 | half_exp10 | half_log | half_log2 | half_log10 | half_powr
        | half_recip | half_rsqrt | half_sin | half_sqrt | half_tan
        | native_cos | native_divide | native_exp | native_exp2 | native_exp10 | native_log | native_log2
        | native_log10 | native_powr | native_recip | native_rsqrt | native_sin | native_sqrt | native_tan
        | fclamp | degrees | fmax_common | fmin_common | mix | radians | step | smoothstep | sign => FLOATS, [RESULT; 3];
    fract | modf | sincos => FLOATS, [RESULT, TO_RESULT];
    frexp | lgamma_r => FLOATS, [RESULT, TO_INT32S];
    remquo => FLOATS, [RESULT, RESULT, TO_INT32S];
    ilogb => INT32S, [FLOATS.count_of(Result)];
    ldexp | pown | rootn => FLOATS, [RESULT, INT32S.count_of(Result)];
    nan => FLOATS, [LIKE_RESULT];
    s_abs | u_abs | s_abs_diff | u_abs_diff | s_add_sat | u_add_sat | s_hadd | u_hadd | s_rhadd | u_rhadd | s_clamp
        | u_clamp | clz | ctz | s_mad_hi | u_mad_hi | s_mad_sat | u_mad_sat | s_max | u_max | s_min | u_min | s_mul_hi
        | u_mul_hi | rotate | s_sub_sat | u_sub_sat | popcount => INTEGERS, [RESULT; 3];
    s_upsample | u_upsample => INTEGERS.bits(&[16, 32, 64]), [HALF_AS_WIDE, FIRST];
    s_mad24 | u_mad24 | s_mul24 | u_mul24 => INT32S, [RESULT; 3];
    cross => FLOAT.vector().counts(&[3, 4]), [RESULT; 2];
    distance | fast_distance | length | fast_length => FLOAT, [GEOMETRIC.scalar_of(Result), FIRST];
    normalize | fast_normalize => GEOMETRIC, [RESULT];
    bitselect => NUMBERS, [RESULT; 3];
    select => NUMBERS, [RESULT, RESULT, LIKE_RESULT];
    vloadn => NUMBER.vector(), [SIZE, TO_COMPONENT];
    vload_half => FLOAT, [SIZE, TO_HALF];
    vload_halfn | vloada_halfn => FLOAT.vector(), [SIZE, TO_HALF];
    vstoren => VOID, [NUMBER.vector(), SIZE, TO_STORED];
    vstore_half | vstore_half_r => VOID, [FLOAT.bits(&[32, 64]), SIZE, TO_HALF];
    vstore_halfn | vstore_halfn_r | vstorea_halfn | vstorea_halfn_r => VOID, [FLOAT.vector().bits(&[32, 64]), SIZE, TO_HALF];
    shuffle => SHUFFLED, [SHUFFLED.scalar_of(Result), LIKE_RESULT];
    shuffle2 => SHUFFLED, [SHUFFLED.scalar_of(Result), FIRST, LIKE_RESULT];
    printf => INT.bits(&[32]), [TO_CHARACTERS];
    prefetch => VOID, [TO_NUMBERS, SIZE];
}

const READABLE: &[StorageClass] = &[
    StorageClass::UniformConstant,
    StorageClass::Generic,
    StorageClass::CrossWorkgroup,
    StorageClass::Workgroup,
    StorageClass::Function,
];
const CONSTANT: &[StorageClass] = READABLE.split_at(1).0;
const WRITABLE: &[StorageClass] = READABLE.split_at(1).1;

#[inline(never)]
pub(super) fn check<'m>(cx: &Context<'m>, inst: view::ExtInst<'m>, op: OpenCl) -> Check {
    let is_load = matches!(op, OpenCl::vloadn | OpenCl::vload_half | OpenCl::vload_halfn | OpenCl::vloada_halfn);
    let takes_size = (OpenCl::vloadn..=OpenCl::vstorea_halfn_r).contains(&op) || op == OpenCl::prefetch;
    ensure!(
        !takes_size || cx.module.addressing_model() != AddressingModel::Logical,
        ADDRESSING, *inst, "{op} takes a size_t, which Logical addressing does not have";
        .help("use the Physical32 or Physical64 addressing model")
    );
    check_types(inst, op).unwrap_or(Ok(()))?;
    if is_load && op != OpenCl::vload_half {
        let (n, ty) = (view::opencl::Vloadn(*inst).n(), inst.ty());
        ensure!(
            n == ty.count(),
            COUNT,
            *inst,
            "{op} loads {n} components, but its result type {ty} has {}",
            ty.count()
        );
    }
    let classes = match op {
        OpenCl::printf if relaxes_printf(cx) => READABLE,
        OpenCl::printf => CONSTANT,
        OpenCl::prefetch => &[StorageClass::CrossWorkgroup],
        OpenCl::fract | OpenCl::modf | OpenCl::sincos | OpenCl::frexp | OpenCl::lgamma_r | OpenCl::remquo => WRITABLE,
        _ if is_load => READABLE,
        _ if takes_size => WRITABLE,
        _ => return Ok(()),
    };
    let Some((pointer, class)) = inst.operands().find_map(|id| Some((id, id.ty().storage_class()?))) else {
        return Ok(());
    };
    ensure!(
        classes.contains(&class),
        STORAGE_CLASS, pointer, "{op} needs a pointer into {}, but {pointer} is {}", one_of(classes), pointer.ty();
        .related(pointer.def(), "defined here")
    );
    Ok(())
}

/// The extension adds nothing to the grammar, so it is known by name alone.
fn relaxes_printf(cx: &Context<'_>) -> bool {
    let mut extensions = cx.module.section(Section::Extensions).filter_map(InstRef::cast::<view::Extension>);
    extensions.any(|extension| extension.name() == "SPV_EXT_relaxed_printf_string_address_space")
}
