//! The `Component` decoration, wherever it stands.

use super::variable::is_input_or_output;
use crate::rules::decorations::Kinds;
use crate::rules::prelude::*;
use spirea_ir::analysis::provenance::data_type;

rules! {
    STORAGE = "component/storage-class", "Decoration", "Component decorates only inputs and outputs.", "VUID-StandaloneSpirv-TileAttachmentQCOM-10696";
    TYPE = "component/type", "Vulkan: Standalone SPIR-V Validation", "Component decorates only scalars and vectors that fit one location, and arrays of them.",
        "VUID-StandaloneSpirv-Component-10583", "VUID-StandaloneSpirv-Component-07703";
    RANGE = "component/range", "Vulkan: Standalone SPIR-V Validation", "A value placed by Component ends within its location, and a 64-bit one starts at 0 or 2.",
        "VUID-StandaloneSpirv-Component-04920", "VUID-StandaloneSpirv-Component-04921",
        "VUID-StandaloneSpirv-Component-04922", "VUID-StandaloneSpirv-Component-04923";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_module: &[(Phase::EntryPoints, members)],
    on_instruction: checks! { FunctionParameter => object },
    ..Family::EMPTY
};

/// The 32-bit components in one location.
pub(super) const PER_LOCATION: u64 = 4;

/// The components that a scalar or a vector takes. A vector whose size can be specialized counts with its default.
#[inline]
pub(super) fn components_of(ty: Type<'_>) -> u64 {
    let count = match (ty.opcode() == Op::TypeVectorIdEXT).then(|| ty.cast::<view::TypeVectorIdEXT>()).flatten() {
        Some(vector) => vector.component_count().literal_bits().unwrap_or(1),
        None => ty.count().into(),
    };
    count.saturating_mul(if ty.width() == 64 { 2 } else { 1 })
}

pub(super) fn object<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let id = cx.module.id(inst.id());
    let is_suspect = cx.kinds(id.id()).may_have(Kinds::of(Decoration::Component));
    let Some(decoration) = is_suspect.then(|| id.decoration(Decoration::Component)).flatten() else { return Ok(()) };
    if let Some(storage) = inst.ty().storage_class().filter(|_| inst.opcode() != Op::FunctionParameter) {
        ensure!(
            is_input_or_output(storage),
            STORAGE, inst, "only Input and Output variables have a Component, but {id} is in {storage}";
            .vuid((storage == StorageClass::TileAttachmentQCOM).then_some("10696")).related(decoration, "decorated here")
        );
    }
    fits(cx, decoration, id, data_type(id))
}

fn members(cx: &Context<'_>) {
    for &structure in cx.state.entry_points.structures.borrow().iter() {
        for (member, ty) in (0..).zip(structure.members()) {
            if let Some(decoration) = structure.member_decoration(member, Decoration::Component) {
                cx.report(fits(cx, decoration, structure.as_id(), ty));
            }
        }
    }
}

fn fits<'m>(cx: &Context<'m>, decoration: DecorationRef<'m>, target: IdRef<'m>, whole: Type<'m>) -> Check {
    if !cx.vulkan {
        return Ok(());
    }
    let (ty, first) = (whole.without_arrays(), u64::from(decoration.value()));
    let (count, is_wide) = (components_of(ty), ty.width() == 64);
    let error = if !ty.is(Class::SCALAR_OR_VECTOR, Class::NUMBER) || whole.contains(Contents::RUNTIME_ARRAY) {
        error!(TYPE, decoration, "Component is for numbers, vectors and sized arrays of them, not for {whole}")
            .vuid("10583")
    } else if first >= PER_LOCATION {
        error!(RANGE, decoration, "a location has the components 0 to 3, not {first}").vuid("04920")
    } else if is_wide && count > PER_LOCATION {
        error!(TYPE, decoration, "{ty} takes two locations, so it cannot have a Component").vuid("07703")
    } else if is_wide && first % 2 != 0 {
        error!(RANGE, decoration, "{ty} must start at component 0 or 2, not at {first}").vuid("04923")
    } else if count > PER_LOCATION - first {
        error!(RANGE, decoration, "{ty} takes {count} of a location's 4 components, so it cannot start at {first}")
            .vuid(if is_wide { "04922" } else { "04921" })
    } else {
        return Ok(());
    };
    Err(error.related(target, "the decorated declaration"))
}
