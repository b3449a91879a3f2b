//! Atomic instructions.

use super::{pointers, semantics};
use crate::rules::prelude::*;
use crate::rules::signature::{ANY, BOOL, FLOAT, INT, NUMBER, RESULT, Signature, Want};

rules! {
    TYPES = "atomic/types", "Atomic Instructions", "An atomic instruction's result, values and pointee are one scalar type that its opcode works on.";
    CAPABILITY = "atomic/capability", "Atomic Instructions", "64-bit integer atomics, and arithmetic on each width of float, need their capabilities.";
    STORAGE = "atomic/storage-class", "Universal Validation Rules", "An atomic instruction points into a storage class that its environment has atomics for.", "VUID-StandaloneSpirv-None-04686";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        AtomicLoad => |cx, inst| with_result(cx, inst, NUMBER),
        AtomicExchange => |cx, inst| with_result(cx, inst, or_half_vector(cx, inst, NUMBER)),
        AtomicIIncrement | AtomicIDecrement | AtomicIAdd | AtomicISub | AtomicSMin | AtomicUMin | AtomicSMax | AtomicUMax
            | AtomicAnd | AtomicOr | AtomicXor => |cx, inst| with_result(cx, inst, INT),
        AtomicCompareExchange | AtomicCompareExchangeWeak => compare_exchange,
        AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => float_arithmetic,
        AtomicStore => store,
        AtomicFlagTestAndSet => set_flag,
        AtomicFlagClear => clear_flag,
    },
    ..Family::EMPTY
};

fn or_half_vector<'m>(cx: &Context<'m>, inst: InstRef<'m>, scalar: Want) -> Want {
    let is_vector = inst.ty().is_vector() && cx.has(Capability::AtomicFloat16VectorNV);
    if is_vector { FLOAT.vector().bits(&[16]).counts(&[2, 4]) } else { scalar }
}

fn with_result<'m>(cx: &Context<'m>, inst: InstRef<'m>, result: Want) -> Check {
    let atomic = view::AtomicLoad(inst);
    let values: &[Want] = match inst.opcode() {
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => &[ANY, ANY, ANY, ANY, RESULT, RESULT],
        _ => &[ANY, ANY, ANY, RESULT],
    };
    Signature::new(result, values).check(inst, &TYPES)?;
    target(cx, inst, atomic.pointer(), inst.ty())?;
    semantics::ordering(cx, inst, atomic.memory(), atomic.semantics())
}

fn compare_exchange<'m>(cx: &Context<'m>, exchange: view::AtomicCompareExchange<'m>) -> Check {
    with_result(cx, *exchange, INT)?;
    semantics::unequal(cx, exchange)
}

fn float_arithmetic<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    with_result(cx, inst, or_half_vector(cx, inst, FLOAT))?;
    let ty = inst.ty();
    let (add, compare) = match ty.width() {
        _ if ty.is_vector() => return Ok(()),
        16 => (Capability::AtomicFloat16AddEXT, Capability::AtomicFloat16MinMaxEXT),
        32 => (Capability::AtomicFloat32AddEXT, Capability::AtomicFloat32MinMaxEXT),
        64 => (Capability::AtomicFloat64AddEXT, Capability::AtomicFloat64MinMaxEXT),
        _ => return Ok(()),
    };
    needs(cx, inst, ty, if inst.opcode() == Op::AtomicFAddEXT { add } else { compare })
}

fn store<'m>(cx: &Context<'m>, store: view::AtomicStore<'m>) -> Check {
    NUMBER.check(*store, store.value(), &TYPES)?;
    target(cx, *store, store.pointer(), store.value().ty())?;
    semantics::ordering(cx, *store, store.memory(), store.semantics())
}

fn set_flag<'m>(cx: &Context<'m>, set: view::AtomicFlagTestAndSet<'m>) -> Check {
    Signature::new(BOOL, &[]).check(*set, &TYPES)?;
    flag(cx, *set, set.pointer())?;
    semantics::ordering(cx, *set, set.memory(), set.semantics())
}

fn clear_flag<'m>(cx: &Context<'m>, clear: view::AtomicFlagClear<'m>) -> Check {
    flag(cx, *clear, clear.pointer())?;
    semantics::ordering(cx, *clear, clear.memory(), clear.semantics())
}

fn flag<'m>(cx: &Context<'m>, inst: InstRef<'m>, pointer: IdRef<'m>) -> Check {
    pointers::typed_operand(inst, pointer)?;
    let pointee = pointer.ty().pointee();
    ensure!(
        pointee.is_int32(),
        TYPES, pointer, "a flag is a 32-bit integer, but {pointer} points to {pointee}"; .related(pointer.def(), "the pointer")
    );
    target(cx, inst, pointer, pointee)
}

fn needs<'m>(cx: &Context<'m>, inst: InstRef<'m>, ty: Type<'m>, capability: Capability) -> Check {
    ensure!(
        cx.has(capability),
        CAPABILITY, inst, "{} on {ty} needs the {capability} capability", inst.title();
        .help(format!("declare `OpCapability {capability}`"))
    );
    Ok(())
}

/// Checks the pointer of an instruction that works on `ty`.
fn target<'m>(cx: &Context<'m>, inst: InstRef<'m>, pointer: IdRef<'m>, ty: Type<'m>) -> Check {
    let (class, pointee) = (pointers::operand(inst, pointer)?, pointer.ty().pointee());
    ensure!(
        has_atomics(cx, class),
        STORAGE, pointer, "{} cannot work on {class} storage, which {pointer} points into", inst.title();
        .related(pointer.def(), "the pointer").help(classes_with_atomics(cx))
    );
    ensure!(
        pointee == ty || !pointee.exists(),
        TYPES, pointer, "{} works on {ty}, but {pointer} points to {pointee}", inst.title(); .related(pointer.def(), "the pointer")
    );
    if ty.contains(Contents::INT64) { needs(cx, inst, ty, Capability::Int64Atomics) } else { Ok(()) }
}

fn has_atomics(cx: &Context<'_>, class: StorageClass) -> bool {
    match class {
        StorageClass::Workgroup => true,
        StorageClass::StorageBuffer
        | StorageClass::PhysicalStorageBuffer
        | StorageClass::Uniform
        | StorageClass::Image
        | StorageClass::TaskPayloadWorkgroupEXT => !cx.env.is_opencl(),
        StorageClass::CrossWorkgroup | StorageClass::Generic => !cx.vulkan,
        StorageClass::AtomicCounter => !cx.vulkan && !cx.env.is_opencl(),
        StorageClass::Function => !cx.has(Capability::Shader),
        _ => false,
    }
}

fn classes_with_atomics(cx: &Context<'_>) -> String {
    let classes = OperandKind::StorageClass.enumerants().iter().map(|row| StorageClass(row.value));
    format!("atomics are for {} storage", one_of(classes.filter(|&class| has_atomics(cx, class))))
}
