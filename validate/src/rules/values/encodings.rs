//! Floating-point encodings other than IEEE 754, which are for storage and conversion but not for computation.

use super::prelude::*;

rules! {
    COMPUTATION = "float-encoding/computation", "SPV_KHR_bfloat16, SPV_EXT_float8, SPV_EXT_ocp_microscaling_types", "Arithmetic, comparisons, atomics and non-uniform instructions take only IEEE 754 floats.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        TypeFloat => note_encoding,
        AtomicLoad | AtomicExchange | AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => ieee_result,
    },
    ..Family::EMPTY
};

fn note_encoding(cx: &Context<'_>, float: view::TypeFloat<'_>) -> Check {
    cx.state.values.has_encodings.update(|has| has || float.floating_point_encoding().is_some());
    Ok(())
}

/// Whether the module declares a float type that is not IEEE 754.
#[inline]
pub(in crate::rules) fn has_encodings(cx: &Context<'_>) -> bool {
    cx.state.values.has_encodings.get()
}

/// Checks that the floats in `value`, if it has any, are IEEE 754.
#[inline]
pub(super) fn ieee(inst: InstRef<'_>, value: IdRef<'_>) -> Check {
    ensure!(
        value.ty().encoding().is_none(),
        COMPUTATION, value, "{} takes only IEEE 754 floats, but {value} is {}", inst.title(), value.ty();
        .related(value.ty().scalar(), "the component type").help("convert it with `OpFConvert` first")
    );
    Ok(())
}

/// [`ieee`], for instructions whose operands all have the component type of the first.
#[inline]
pub(super) fn ieee_operands(cx: &Context<'_>, inst: InstRef<'_>) -> Check {
    #[cold]
    fn first_is_ieee(inst: InstRef<'_>) -> Check {
        ieee(inst, first_operand(inst))
    }
    if has_encodings(cx) { first_is_ieee(inst) } else { Ok(()) }
}

fn ieee_result(_: &Context<'_>, inst: InstRef<'_>) -> Check {
    inst.result().map_or(Ok(()), |result| ieee(inst, result))
}

/// Whether the components have an encoding of the OCP microscaling formats.
pub(super) fn is_microscaling(ty: Type<'_>) -> bool {
    ty.contains(Contents::TINY_FLOAT)
        || matches!(ty.encoding(), Some(FPEncoding::Float8UnsignedE8M0EXT | FPEncoding::MXInt8EXT))
}
