//! Conversions between numbers, and casts of their bits.

use super::cooperative_matrices::converted_layout;
use super::encodings::{has_encodings, is_microscaling};
use super::prelude::*;
use super::ray_tracing::ACCELERATION_STRUCTURE;
use super::shapes::{same_kind, same_shape};

rules! {
    TYPES = "conversion/types", "Conversion Instructions", "A conversion takes and gives the kinds of numbers that its opcode names, with the same number of components.";
    NO_CHANGE = "conversion/no-change", "Conversion Instructions", "OpUConvert and OpSConvert change the width, and OpFConvert the width or the encoding.";
    MICROSCALING = "conversion/vulkan-microscaling", "Vulkan: Standalone SPIR-V Validation", "In Vulkan, microscaling floats come only from bit casts, and convert only to other floats.", "VUID-StandaloneSpirv-OpConvertFToU-12465", "VUID-StandaloneSpirv-OpFConvert-12466", "VUID-StandaloneSpirv-OpFConvert-12467";
    BITCAST_TYPES = "bitcast/types", "OpBitcast", "OpBitcast casts between numbers, between pointers, or between a pointer and integers.";
    BITCAST_SIZE = "bitcast/size", "OpBitcast", "A bit cast keeps the total number of bits, and OpBitcastExtractEXT takes fewer than its base has.";
    EXTRACT_VULKAN = "bitcast/vulkan-extract", "Vulkan: Standalone SPIR-V Validation", "In Vulkan, OpBitcastExtractEXT makes 4-bit and 6-bit floats out of integers.", "VUID-StandaloneSpirv-Result-12468", "VUID-StandaloneSpirv-Base-12469";
}

const ANY_FLOATS: Want = FLOATS.or_shapes(Class::COOPERATIVE_MATRIX);
const ANY_INTS: Want = INTS.or_shapes(Class::COOPERATIVE_MATRIX);
const ANY_UNSIGNEDS: Want = UNSIGNEDS.or_shapes(Class::COOPERATIVE_MATRIX);
const NUMBERS: Want = NUMBER.or_vector();

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: signatures! {
        check_inline(TYPES);
        ConvertFToU: (ANY_FLOATS) -> ANY_UNSIGNEDS => shape => between_floats_and_integers;
        ConvertFToS: (ANY_FLOATS) -> ANY_INTS => shape => between_floats_and_integers;
        ConvertSToF | ConvertUToF: (ANY_INTS) -> ANY_FLOATS => shape => between_floats_and_integers;
        UConvert: (ANY_INTS) -> ANY_UNSIGNEDS => shape => between_integers;
        SConvert: (ANY_INTS) -> ANY_INTS => shape => between_integers;
        FConvert: (ANY_FLOATS) -> ANY_FLOATS => shape => between_floats;
        SatConvertSToU | SatConvertUToS: (INTS.count_of(Subject::Result)) -> INTS;
        QuantizeToF16: (RESULT) -> FLOATS.bits(&[32]);
        ConvertUToAccelerationStructureKHR: (UINT64_OR_PAIR) -> ACCELERATION_STRUCTURE;
        Bitcast => bitcast;
        BitcastExtractEXT => vulkan_extract;
        BitcastExtractEXT: (NUMBERS.count_of(Subject::Result), INT) -> NUMBERS => bitcast_extract;
    },
    ..Family::EMPTY
};

#[inline]
fn shape(cx: &Context<'_>, inst: InstRef<'_>) -> Check {
    let (value, ty) = (first_operand(inst), inst.ty());
    if ty.count() == value.ty().count() && !(ty.class() | value.ty().class()).intersects(SIZED_BY_ID) {
        return Ok(());
    }
    same_kind(ty, value, &TYPES)?;
    if ty.is_cooperative_matrix() { converted_layout(cx, inst) } else { Ok(()) }
}

#[inline]
fn between_floats_and_integers(cx: &Context<'_>, inst: InstRef<'_>) -> Check {
    if !has_encodings(cx) {
        return Ok(());
    }
    let value = first_operand(inst);
    let floats = if inst.ty().class().intersects(Class::FLOAT) { inst.ty() } else { value.ty() };
    ensure!(
        !cx.vulkan || !is_microscaling(floats),
        MICROSCALING, inst, "Vulkan has no conversion between integers and the microscaling type {floats}";
        .vuid("12465").help("`OpFConvert` converts from it, and `OpBitcast` makes it")
    );
    Ok(())
}

fn between_integers(_: &Context<'_>, inst: InstRef<'_>) -> Check {
    let (value, width) = (first_operand(inst), inst.ty().width());
    ensure!(
        value.ty().width() != width,
        NO_CHANGE, value, "{} must change the width, but {value} has {width} bits already", inst.title();
        .related(value.def(), "defined here").help("`OpBitcast` changes the signedness alone")
    );
    Ok(())
}

fn between_floats(cx: &Context<'_>, inst: view::FConvert<'_>) -> Check {
    let (value, ty) = (inst.float_value(), inst.ty());
    ensure!(
        value.ty().scalar() != ty.scalar(),
        NO_CHANGE, value, "OpFConvert must change the component type, but {value} is {} already", value.ty();
        .related(value.def(), "defined here").help("use the value itself, or `OpCopyObject`")
    );
    must_be!(
        !cx.vulkan || !is_microscaling(ty),
        MICROSCALING, inst.result_type(), "an IEEE 754, bfloat16 or float8 type in Vulkan"; .vuid("12466")
    );
    Ok(())
}

fn bitcast(cx: &Context<'_>, cast: view::Bitcast<'_>) -> Check {
    const SHAPES: Class = Class::SCALAR_OR_VECTOR.or(Class::COOPERATIVE_MATRIX);
    let (value, to) = (cast.operand(), cast.ty());
    let from = value.ty();
    match (from.is_pointer(), to.is_pointer()) {
        (true, true) => return Ok(()),
        (true, false) => return holds_address(cx, cast.result_type(), to),
        (false, true) => return holds_address(cx, Some(value), from),
        (false, false) => {}
    }
    must_be!(
        to.is(SHAPES, Class::NUMBER),
        BITCAST_TYPES,
        cast.result_type(),
        "a pointer, or made of integers or floats"
    );
    must_be!(from.is(SHAPES, Class::NUMBER), BITCAST_TYPES, value, "a pointer, or made of integers or floats");
    if from.is_cooperative_matrix() || to.is_cooperative_matrix() {
        return same_shape(to, value, &BITCAST_TYPES);
    }
    let bits = |ty: Type<'_>| u64::from(ty.width()) * u64::from(ty.count());
    must_be!(bits(from) == bits(to), BITCAST_SIZE, value, "{} bits in all, like the result ({to})", bits(to));
    Ok(())
}

/// Checks the other side of a cast to or from a pointer.
fn holds_address<'m>(cx: &Context<'_>, place: Option<IdRef<'m>>, ty: Type<'m>) -> Check {
    if ty.is_int() {
        return Ok(());
    }
    must_be!(
        ty.is(Class::VECTOR, Class::INT) && ty.width() == 32,
        BITCAST_TYPES,
        place,
        "a pointer, an integer or a vector of 32-bit integers, as the other side is a pointer"
    );
    must_be!(
        cx.version >= Version::V1_5 || cx.has_extension(Extension::SPV_KHR_physical_storage_buffer),
        BITCAST_TYPES, place, "a pointer or an integer scalar in SPIR-V {}, as the other side is a pointer", cx.version;
        .help("vectors are allowed by SPIR-V 1.5 and by `OpExtension \"SPV_KHR_physical_storage_buffer\"`")
    );
    Ok(())
}

fn bitcast_extract(_: &Context<'_>, cast: view::BitcastExtractEXT<'_>) -> Check {
    let (base, ty) = (cast.base(), cast.ty());
    must_be!(base.ty().width() > ty.width(), BITCAST_SIZE, base, "wider than the result ({ty})");
    Ok(())
}

fn vulkan_extract(cx: &Context<'_>, cast: view::BitcastExtractEXT<'_>) -> Check {
    if cx.vulkan {
        must_be!(
            cast.ty().contains(Contents::TINY_FLOAT),
            EXTRACT_VULKAN, cast.result_type(), "made of 4-bit or 6-bit floats in Vulkan"; .vuid("12468")
        );
        INTS.check(*cast, cast.base(), &EXTRACT_VULKAN).map_err(|error| error.vuid("12469"))?;
    }
    Ok(())
}
