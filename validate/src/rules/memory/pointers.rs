//! Pointer operands, comparisons of pointers, and the lengths of runtime arrays.

use super::accesses::{twin_note, uniform_buffer};
use super::{logical, storage};
use crate::rules::prelude::*;
use crate::rules::signature::{BOOL, INT, Signature, UNSIGNED};

rules! {
    OPERAND = "pointer/operand", "Memory Instructions", "An operand that addresses memory is a pointer, and a typed one unless the instruction takes either kind.";
    COMPARISON = "pointer/comparison-types", "OpPtrEqual", "Compared pointers have one type, and give a Boolean, or an integer for a difference.";
    COMPARABLE = "pointer/comparison-storage-class", "Universal Validation Rules", "PhysicalStorageBuffer pointers are not compared, and logical ones only with a variable pointers capability.";
    ARRAY_LENGTH = "pointer/array-length", "OpArrayLength", "OpArrayLength gives an unsigned integer for the runtime array at the end of a structure.";
    UNIFORM_LENGTH = "pointer/uniform-array-length", "Vulkan: Standalone SPIR-V Validation", "The length of a runtime array in a uniform buffer is not asked for.", "VUID-StandaloneSpirv-OpArrayLength-11805";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        PtrEqual | PtrNotEqual | PtrDiff => comparison,
        ArrayLength => typed_length,
        UntypedArrayLengthKHR => untyped_length,
    },
    on_module: &[(Phase::Instructions, by_type)],
    ..Family::EMPTY
};

/// These rules hold for any opcode, so they find their instructions through the pointer types. None is about kernels
/// with physical addressing.
fn by_type(cx: &Context<'_>) {
    let is_physical = matches!(cx.module.addressing_model(), AddressingModel::Physical32 | AddressingModel::Physical64);
    if is_physical && !cx.vulkan && !cx.has(Capability::Shader) {
        return;
    }
    let globals = cx.module.section(Section::Globals);
    for inst in globals.filter(|inst| matches!(inst.opcode(), Op::TypePointer | Op::TypeUntypedPointerKHR)) {
        let (ty, class) = (cx.module.id(inst.id()).as_type(), view::TypePointer(inst).storage_class());
        cx.report(storage::environment(cx, ty, class));
        storage::limit_stages(cx, ty, class);
        cx.report(logical::values(cx, ty, class));
    }
}

/// The storage class of an operand that must be a pointer.
#[inline]
pub(super) fn operand<'m>(inst: InstRef<'m>, pointer: IdRef<'m>) -> Check<StorageClass> {
    pointer.ty().storage_class().ok_or_else(|| mismatch(inst, pointer, "a pointer"))
}

/// The storage class of an operand that must be a typed pointer.
#[inline]
pub(super) fn typed_operand<'m>(inst: InstRef<'m>, pointer: IdRef<'m>) -> Check<StorageClass> {
    let ty = pointer.ty();
    ty.storage_class().filter(|_| ty.is_typed_pointer()).ok_or_else(|| mismatch(inst, pointer, "a typed pointer"))
}

#[cold]
fn mismatch<'m>(inst: InstRef<'m>, value: IdRef<'m>, wanted: &str) -> Box<crate::Diagnostic> {
    let name = value.operand().map_or("operand", Operand::name);
    error!(OPERAND, value, "the {name} of {} must be {wanted}, but {value} is {}", inst.title(), value.ty())
        .related(value.def(), "defined here")
}

fn comparison<'m>(cx: &Context<'m>, compare: view::PtrEqual<'m>) -> Check {
    let (inst, a, b) = (*compare, compare.operand_1(), compare.operand_2());
    let is_difference = inst.opcode() == Op::PtrDiff;
    Signature::new(if is_difference { INT } else { BOOL }, &[]).check(inst, &COMPARISON)?;
    let (class, other_class) = (operand(inst, a)?, operand(inst, b)?);
    let (ty, other) = (a.ty(), b.ty());
    let either_is_untyped = ty.is_untyped_pointer() || other.is_untyped_pointer();
    ensure!(
        ty == other || either_is_untyped && !is_difference && class == other_class,
        COMPARISON, b, "{} needs pointers of one type, but {a} is {ty} and {b} is {other}{}", inst.title(), twin_note(ty, other);
        .related(a.def(), "the first").related(b.def(), "the second")
    );
    ensure!(
        class != StorageClass::PhysicalStorageBuffer,
        COMPARABLE, a, "{} cannot take PhysicalStorageBuffer pointers", inst.title();
        .help("convert them to integers with OpConvertPtrToU")
    );
    let is_allowed = match cx.module.addressing_model() {
        AddressingModel::Logical => logical::may_vary(cx, class),
        AddressingModel::PhysicalStorageBuffer64 => cx.has(Capability::VariablePointersStorageBuffer),
        _ => true,
    };
    ensure!(is_allowed, COMPARABLE, a, "{} cannot take logical pointers into {class} storage", inst.title(); .help(logical::advice(ty)));
    Ok(())
}

fn typed_length<'m>(cx: &Context<'m>, length: view::ArrayLength<'m>) -> Check {
    let pointer = length.structure();
    typed_operand(*length, pointer)?;
    array_length(cx, *length, pointer, pointer.ty().pointee(), length.array_member())
}

fn untyped_length<'m>(cx: &Context<'m>, length: view::UntypedArrayLengthKHR<'m>) -> Check {
    let pointer = length.pointer();
    if !pointer.ty().is_untyped_pointer() {
        return Err(mismatch(*length, pointer, "an untyped pointer"));
    }
    array_length(cx, *length, pointer, length.structure().as_type(), length.array_member())
}

fn array_length<'m>(cx: &Context<'m>, inst: InstRef<'m>, pointer: IdRef<'m>, ty: Type<'m>, member: u32) -> Check {
    const TYPES: Signature = Signature::new(UNSIGNED.bits(&[32, 64]), &[]);
    TYPES.check(inst, &ARRAY_LENGTH)?;
    ensure!(
        ty.is_struct() && ty.members().next_back().is_some_and(Type::is_runtime_array),
        ARRAY_LENGTH, pointer, "{} needs a structure that ends in a runtime array, but has {ty}", inst.title();
        .related(ty, "the type")
    );
    ensure!(
        member == ty.count() - 1,
        ARRAY_LENGTH, inst, "the runtime array is member {} of {ty}, not member {member}", ty.count() - 1; .related(ty, "the structure")
    );
    ensure!(
        !cx.vulkan || pointer.ty().storage_class() != Some(StorageClass::Uniform) || !ty.as_id().has_decoration(Decoration::Block),
        UNIFORM_LENGTH, pointer, "in Vulkan, a runtime array in a uniform buffer has no length to ask for";
        .related(uniform_buffer(cx, pointer).and_then(IdRef::def), "the buffer").help("declare the buffer in StorageBuffer storage")
    );
    Ok(())
}
