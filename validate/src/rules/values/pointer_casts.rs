//! Conversions between pointers and integers, and to and from the `Generic` storage class.

use super::prelude::*;

rules! {
    ADDRESS_TYPES = "pointer-cast/address-types", "Conversion Instructions", "OpConvertPtrToU and OpConvertUToPtr convert between a pointer and an integer, or with MaskedGatherScatterINTEL between vectors of them.";
    PHYSICAL = "pointer-cast/physical", "Conversion Instructions", "Only a physical pointer converts to or from an integer.";
    ADDRESS_WIDTH = "pointer-cast/vulkan-width", "Vulkan: Standalone SPIR-V Validation", "In Vulkan, a buffer pointer converts to and from 64-bit integers only.", "VUID-StandaloneSpirv-PhysicalStorageBuffer64-04710";
    GENERIC = "pointer-cast/generic", "Conversion Instructions", "A cast to or from Generic keeps the pointee, and its other side is in Workgroup, CrossWorkgroup or Function.";
}

const GENERIC_POINTER: Want =
    Want::custom("a pointer into Generic", |ty, _| ty.storage_class() == Some(StorageClass::Generic));
const SPECIFIC_POINTER: Want =
    Want::custom("a pointer into Workgroup, CrossWorkgroup, Function or CodeSectionINTEL", |ty, _| {
        use StorageClass as S;
        matches!(ty.storage_class(), Some(S::Workgroup | S::CrossWorkgroup | S::Function | S::CodeSectionINTEL))
    });

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: signatures! {
        check(GENERIC);
        ConvertPtrToU | ConvertUToPtr => address;
        PtrCastToGeneric: (SPECIFIC_POINTER) -> GENERIC_POINTER => same_pointee;
        GenericCastToPtr: (GENERIC_POINTER) -> SPECIFIC_POINTER => same_pointee;
        GenericCastToPtrExplicit: (GENERIC_POINTER) -> SPECIFIC_POINTER => same_pointee => named_storage;
    },
    ..Family::EMPTY
};

fn address(cx: &Context<'_>, inst: InstRef<'_>) -> Check {
    let value = first_operand(inst);
    let (result, operand) = ((inst.result_type(), inst.ty()), (Some(value), value.ty()));
    let to_integer = inst.opcode() == Op::ConvertPtrToU;
    let ((pointer_place, pointers), (integer_place, integers)) =
        if to_integer { (operand, result) } else { (result, operand) };

    let vectors = pointers.is_vector() && cx.has(Capability::MaskedGatherScatterINTEL);
    let pointer = if vectors { pointers.element() } else { pointers };
    must_be!(pointer.is_pointer(), ADDRESS_TYPES, pointer_place, "a pointer");
    let (components, kind) = if to_integer { (Class::UNSIGNED, "unsigned integer") } else { (Class::INT, "integer") };
    if vectors {
        must_be!(
            integers.is(Class::VECTOR, components) && integers.count() == pointers.count(),
            ADDRESS_TYPES,
            integer_place,
            "a vector of {} {kind}s",
            pointers.count()
        );
    } else {
        must_be!(integers.is(Class::SCALAR, components), ADDRESS_TYPES, integer_place, "an {kind} scalar");
    }

    match cx.module.addressing_model() {
        AddressingModel::Logical => fail!(
            PHYSICAL, inst, "{} needs physical pointers, but the addressing model is Logical", inst.title();
            .help("shaders have such pointers under the PhysicalStorageBuffer64 addressing model")
        ),
        AddressingModel::PhysicalStorageBuffer64 => {
            must_be!(
                pointer.storage_class() == Some(StorageClass::PhysicalStorageBuffer),
                PHYSICAL,
                pointer_place,
                "a pointer into PhysicalStorageBuffer"
            );
            must_be!(!cx.vulkan || integers.width() == 64, ADDRESS_WIDTH, integer_place, "a 64-bit integer in Vulkan");
        }
        _ => {}
    }
    Ok(())
}

fn same_pointee(_: &Context<'_>, cast: view::GenericCastToPtr<'_>) -> Check {
    let (pointer, ty) = (cast.pointer(), cast.ty());
    must_be!(
        pointer.ty().pointee() == ty.pointee(),
        GENERIC,
        pointer,
        "a pointer to the same type as the result ({ty})"
    );
    Ok(())
}

fn named_storage(_: &Context<'_>, cast: view::GenericCastToPtrExplicit<'_>) -> Check {
    must_be!(
        cast.ty().storage_class() == Some(cast.storage()),
        GENERIC,
        cast.result_type(),
        "a pointer into {}, which its Storage operand names",
        cast.storage()
    );
    Ok(())
}
