//! Which types Vulkan wants laid out explicitly, and which it wants left alone.

use super::offsets::{self, Placed};
use super::summary::LAYOUT;
use super::{Kinds, Pass, Variable, descriptor_type, is_block, search};
use crate::rules::prelude::*;
use spirea_ir::analysis::layout::LayoutRules;
use spirea_ir::analysis::provenance::AccessChain;

rules! {
    UNWANTED = "explicit-layout/unwanted", "Shader Interfaces", "Types have no offsets, strides or block decorations in storage that the implementation lays out.", "VUID-StandaloneSpirv-None-10684";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! { UntypedArrayLengthKHR => array_length, AbortKHR => abort_message },
    on_module: &[(Phase::Instructions, pointers)],
    ..Family::EMPTY
};

#[inline]
pub(super) fn variable<'m>(cx: &Context<'m>, by: InstRef<'m>, Variable { id, class, ty }: Variable<'m>) {
    let is_explicit = match class {
        StorageClass::Function | StorageClass::Private if cx.version <= Version::V1_4 => return,
        StorageClass::Function | StorageClass::Private => false,
        StorageClass::Workgroup => id.ty().is_untyped_pointer() || ty.as_id().has_decoration(Decoration::Block),
        StorageClass::UniformConstant => id.ty().is_untyped_pointer(),
        // What is missing its block decoration has been reported, and is unlikely to have offsets.
        StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant
            if is_block(cx, descriptor_type(ty)) =>
        {
            true
        }
        _ => return,
    };
    if is_explicit {
        offsets::check(cx, Placed { ty, class, by });
    } else {
        cx.report(is_left_alone(cx, by, ty, class));
    }
}

fn is_left_alone<'m>(cx: &Context<'m>, variable: InstRef<'m>, ty: Type<'m>, class: StorageClass) -> Check {
    let is_suspect = |part: Type<'m>| cx.kinds(part.id()).may_have(Kinds::LAYOUT.or(Kinds::LAYOUT_ON_MEMBER));
    let lays_out = |decoration: &DecorationRef<'m>| LAYOUT.contains(&decoration.kind);
    // The stride of a pointer is that of the memory that it points to.
    let may_have_stride = |part: Type<'m>| match part.storage_class() {
        Some(StorageClass::Function | StorageClass::Private | StorageClass::UniformConstant) => {
            part.is_untyped_pointer()
        }
        class => class.is_some(),
    };
    let laid_out = |part: Type<'m>| {
        let own = part.as_id().decorations().find(lays_out).filter(|_| !may_have_stride(part));
        Some((part, own.or_else(|| part.all_member_decorations().find(lays_out))?))
    };
    let Some((part, decoration)) = search::find(cx, ty, Pass::UnwantedLayout, is_suspect, laid_out) else {
        return Ok(());
    };
    fail!(
        UNWANTED, variable, "{class} storage has no explicit layout, but this variable holds {part}, which is laid out with {}", decoration.kind;
        .related(decoration, "the decoration").related(part, "the type")
        .help("declare the type a second time without layout decorations, and convert with OpCopyLogical")
    )
}

/// Checks the types that memory is seen as where no variable declares them.
fn pointers(cx: &Context<'_>) {
    let has_addresses = cx.module.addressing_model() == AddressingModel::PhysicalStorageBuffer64;
    if !cx.vulkan || !(has_addresses || cx.has(Capability::UntypedPointersKHR)) {
        return;
    }
    let declared = cx
        .module
        .section(Section::Globals)
        .filter(|inst| matches!(inst.opcode(), Op::TypePointer | Op::TypeUntypedPointerKHR));
    for pointer in declared.filter_map(InstRef::result) {
        let (Some(class), pointee) = (pointer.as_type().storage_class(), pointer.as_type().pointee()) else { continue };
        let mut values = pointer.uses().filter(|used| used.id().is_result_type()).map(Operand::inst);
        if pointer.as_type().is_untyped_pointer() {
            for by in values.clone() {
                let Some(ty) = AccessChain::of(by).and_then(|chain| chain.base_type) else { continue };
                offsets::check(cx, Placed { ty: ty.as_type(), class, by });
            }
            for by in values.filter_map(InstRef::result).flat_map(IdRef::uses) {
                let Some(ty) = moved_type(by) else { continue };
                offsets::check(cx, Placed { ty, class, by: by.inst() });
            }
        } else if pointee.is_struct() || pointee.is_array() {
            let by = match class {
                StorageClass::PhysicalStorageBuffer => values.next(),
                _ if cx.has(Capability::DescriptorHeapEXT) => {
                    values.find(|value| value.opcode() == Op::BufferPointerEXT)
                }
                _ => None,
            };
            by.into_iter().for_each(|by| offsets::check(cx, Placed { ty: pointee, class, by }));
        }
    }
}

/// The type that a load or a store moves through one of its operands.
fn moved_type(pointer: Operand<'_>) -> Option<Type<'_>> {
    let inst = pointer.inst();
    let (used, ty) = match inst.opcode() {
        Op::Load => (view::Load(inst).pointer(), inst.ty()),
        Op::Store => (view::Store(inst).pointer(), view::Store(inst).object().ty()),
        _ => return None,
    };
    (used == pointer.id()).then_some(ty)
}

fn array_length<'m>(cx: &Context<'m>, length: view::UntypedArrayLengthKHR<'m>) -> Check {
    if let Some(class) = length.pointer().ty().storage_class().filter(|_| cx.vulkan) {
        offsets::check(cx, Placed { ty: length.structure().as_type(), class, by: *length });
    }
    Ok(())
}

fn abort_message<'m>(cx: &Context<'m>, abort: view::AbortKHR<'m>) -> Check {
    if cx.vulkan {
        offsets::check_under(cx, abort.message_type().as_type(), LayoutRules::Scalar, &|error| {
            error.related(*abort, "this passes it to the application, under scalar rules")
        });
    }
    Ok(())
}
