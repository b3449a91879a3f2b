//! Loads, stores and copies.

use super::operands::{self, Access};
use super::{descriptor_type, find_part, heaps, logical, pointers, small_types};
use crate::rules::innermost;
use crate::rules::prelude::*;
use crate::rules::signature::{ANY, BOOL, INT, NUMBER, RESULT, Signature};
use spirea_ir::analysis::provenance::data_type;

rules! {
    LOAD_TYPE = "memory/load-type", "OpLoad", "A load's result has the type that its pointer points to, which has a fixed size.";
    STORE_TYPE = "memory/store-type", "OpStore", "A stored object has the type that the pointer points to.";
    READ_ONLY = "memory/read-only", "Storage Class", "Nothing is stored to a read-only storage class.";
    UNIFORM_BLOCK = "memory/uniform-block-store", "Vulkan: Standalone SPIR-V Validation", "Nothing is stored to a uniform buffer.", "VUID-StandaloneSpirv-Uniform-06925";
    HANDLE = "memory/handle-store", "Vulkan: Standalone SPIR-V Validation", "Images, samplers and acceleration structures are not stored.", "VUID-StandaloneSpirv-OpTypeImage-06924";
    HIT_ATTRIBUTE = "memory/hit-attribute-store", "SPV_KHR_ray_tracing", "Only an intersection shader writes hit attributes.", "VUID-StandaloneSpirv-HitAttributeKHR-04703";
    MESH_OUTPUT = "memory/mesh-output-load", "SPV_EXT_mesh_shader", "A mesh shader does not read its outputs.", "VUID-StandaloneSpirv-MeshEXT-07107";
    COPY_TYPE = "memory/copy-type", "OpCopyMemory", "The source and the target of a copy point to one type, which is not void.";
    COPY_SIZE = "memory/copy-size", "OpCopyMemorySized", "The size of a copy is a positive integer, in units that both storage classes can address.", "VUID-RuntimeSpirv-Size-11165";
    PREDICATED = "memory/predicated", "SPV_INTEL_predicated_io", "A predicated access moves a numeric scalar or vector under a Boolean, and is not volatile.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        Load => |cx, inst| if is_plain_load(cx, inst) { Ok(()) } else { load(cx, inst) },
        Store => |cx, inst| if is_plain_store(cx, inst) { Ok(()) } else { store(cx, inst) },
        CopyMemory => copy,
        CopyMemorySized => sized_copy,
        PredicatedLoadINTEL => predicated_load,
        PredicatedStoreINTEL => predicated_store,
    },
    ..Family::EMPTY
};

const HANDLES: Contents =
    Contents::IMAGE.or(Contents::SAMPLER).or(Contents::SAMPLED_IMAGE).or(Contents::ACCELERATION_STRUCTURE);

/// Whether the load is of the frequent kind that [`load`] accepts at a glance.
#[cfg_attr(not(debug_assertions), inline(always))]
fn is_plain_load(cx: &Context<'_>, load: view::Load<'_>) -> bool {
    let (pointer, ty) = (load.pointer(), load.ty());
    let from = pointer.ty();
    from.is_typed_pointer()
        && from.pointee() == ty
        && !matches!(from.storage_class(), Some(StorageClass::Output | StorageClass::PhysicalStorageBuffer))
        && !ty.contains(Contents::RUNTIME_ARRAY)
        && (!small_types::any(cx) || ty.class().intersects(Class::SCALAR_OR_VECTOR))
        && logical::has_plain_origin(cx, pointer)
        && operands::are_plain(load.memory_access())
}

/// As [`is_plain_load`], for [`store`].
#[cfg_attr(not(debug_assertions), inline(always))]
fn is_plain_store(cx: &Context<'_>, store: view::Store<'_>) -> bool {
    use StorageClass as S;
    let (pointer, ty) = (store.pointer(), store.object().ty());
    let to = pointer.ty();
    ty.exists()
        && to.pointee() == ty
        && matches!(
            to.storage_class(),
            Some(
                S::Function | S::Private | S::Output | S::Workgroup | S::CrossWorkgroup | S::Generic | S::StorageBuffer
            )
        )
        && !ty.contains(HANDLES.or(Contents::VOID))
        && !(ty.contains(Contents::OTHER_POINTER) && cx.vulkan)
        && logical::has_plain_origin(cx, pointer)
        && operands::are_plain(store.memory_access())
}

#[inline(never)]
fn load<'m>(cx: &Context<'m>, load: view::Load<'m>) -> Check {
    static OUTPUT: Limit = Limit::new(&MESH_OUTPUT, "from Output storage", Stages::ALL.without(Stages::MESH_EXT));
    let (pointer, ty) = (load.pointer(), load.ty());
    let class = loaded_type(cx, *load, pointer, ty)?;
    ensure!(
        !ty.contains(Contents::RUNTIME_ARRAY) || cx.options.before_hlsl_legalization,
        LOAD_TYPE, pointer, "{ty} cannot be loaded, since a runtime array has no fixed size";
        .help("load its elements through an access chain")
    );
    small_types::loaded(cx, load)?;
    heaps::load(cx, load)?;
    if class == StorageClass::Output {
        cx.limit(*load, &OUTPUT);
    }
    Access::read(*load, pointer, ty).check(cx, class, load.memory_access())
}

#[inline]
fn loaded_type<'m>(cx: &Context<'m>, inst: InstRef<'m>, pointer: IdRef<'m>, ty: Type<'m>) -> Check<StorageClass> {
    let class = logical::dereferenced(cx, inst, pointer)?;
    let pointee = pointer.ty().pointee();
    ensure!(
        pointee == ty || !pointee.exists(),
        LOAD_TYPE, inst.result_type(), "{} gives {ty}, but {pointer} points to {pointee}{}", inst.title(), twin_note(ty, pointee);
        .related(pointer.def(), "the pointer")
    );
    Ok(class)
}

/// Explains a mismatch of two types that read the same.
#[cold]
pub(super) fn twin_note(a: Type<'_>, b: Type<'_>) -> String {
    let alike = a.to_string() == b.to_string();
    if alike { format!(" ({} and {} are separate declarations)", a.as_id(), b.as_id()) } else { String::new() }
}

#[inline(never)]
fn store<'m>(cx: &Context<'m>, store: view::Store<'m>) -> Check {
    let (pointer, object) = (store.pointer(), store.object());
    let (class, ty) = (logical::dereferenced(cx, *store, pointer)?, object.ty());
    writable(cx, *store, pointer, class)?;
    stored_type(cx, pointer, object)?;
    ensure!(
        !cx.vulkan || cx.options.before_hlsl_legalization || !leads_to_handle(cx, ty),
        HANDLE, object, "in Vulkan, {ty} cannot be stored"; .help("load the handle from its own variable where it is used")
    );
    Access::write(*store, pointer).check(cx, class, store.memory_access())
}

/// Whether the type holds a handle, or a logical pointer that leads to one.
fn leads_to_handle<'m>(cx: &Context<'m>, ty: Type<'m>) -> bool {
    let points_to_handle = |part: Type<'m>| innermost(cx, part).contains(HANDLES);
    ty.contains(HANDLES)
        || ty.contains(Contents::OTHER_POINTER)
            && find_part(&cx.state.memory.memos().handle_pointers, ty, points_to_handle).is_some()
}

fn writable<'m>(cx: &Context<'m>, inst: InstRef<'m>, pointer: IdRef<'m>, class: StorageClass) -> Check {
    // Other stages have no hit attributes at all, which is another rule.
    const WRITERS: Stages = Stages::ALL.without(Stages::ANY_HIT).without(Stages::CLOSEST_HIT);
    static ATTRIBUTE: Limit = Limit::new(&HIT_ATTRIBUTE, "to HitAttributeKHR storage", WRITERS);
    match class {
        StorageClass::UniformConstant
        | StorageClass::Input
        | StorageClass::PushConstant
        | StorageClass::ShaderRecordBufferKHR => fail!(
            READ_ONLY, pointer, "{pointer} points into {class} storage, which is read-only";
            .related(pointer.def(), "the pointer").help("copy the value into a Function variable, and change that")
        ),
        StorageClass::HitAttributeKHR => cx.limit(inst, &ATTRIBUTE),
        StorageClass::Uniform if cx.vulkan && pointer.ty().is_typed_pointer() => {
            if let Some(buffer) = uniform_buffer(cx, pointer) {
                fail!(
                    UNIFORM_BLOCK, pointer, "{pointer} points into the uniform buffer {buffer}, which is read-only";
                    .related(buffer.def(), "declared here").help("declare the buffer in StorageBuffer storage")
                );
            }
        }
        _ => {}
    }
    Ok(())
}

/// The `Block` variable that a `Uniform` pointer points into. A `BufferBlock` is a storage buffer.
pub(super) fn uniform_buffer<'m>(cx: &Context<'m>, pointer: IdRef<'m>) -> Option<IdRef<'m>> {
    let mut variables = cx.state.memory.roots(pointer).iter().filter(|root| root.opcode().is_variable());
    variables.find(|&variable| descriptor_type(data_type(variable)).as_id().has_decoration(Decoration::Block))
}

#[inline]
fn stored_type<'m>(cx: &Context<'m>, pointer: IdRef<'m>, object: IdRef<'m>) -> Check {
    let (pointee, ty) = (pointer.ty().pointee(), object.ty());
    ensure!(ty.exists() && !ty.is_void(), STORE_TYPE, object, "{object} has no value to store"; .related(object.def(), "defined here"));
    if pointee == ty || !pointee.exists() {
        return Ok(());
    }
    ensure!(
        cx.options.relax_struct_store && pointee.is_struct() && ty.is_struct(),
        STORE_TYPE, object, "{pointer} points to {pointee}, but {object} is {ty}{}", twin_note(pointee, ty);
        .related(object.def(), "the object").related(pointer.def(), "the pointer")
    );
    if let Some((expected, found)) = layout_conflict(cx, pointee, ty) {
        fail!(
            STORE_TYPE, object, "{object} cannot be stored through {pointer}: it has {found} where memory has {expected}, which differs in its types or offsets{}", twin_note(found, expected);
            .related(expected, "the type in memory").related(found, "the object's type")
        );
    }
    Ok(())
}

/// Arrays must be of one declaration, except in the last member of a structure.
fn layout_conflict<'m>(cx: &Context<'m>, a: Type<'m>, b: Type<'m>) -> Option<(Type<'m>, Type<'m>)> {
    let (mut compared, mut pending) = (cx.state.memory.memos().compared.borrow_mut(), vec![(a, b, false)]);
    while let Some((a, b, in_last)) = pending.pop() {
        if a == b || !compared.insert((a.id(), b.id(), in_last)) {
            continue;
        }
        let offset = |ty: Type<'_>, member| ty.member_decoration(member, Decoration::Offset).map(DecorationRef::value);
        let moved = |member| offset(a, member).zip(offset(b, member)).is_some_and(|(a, b)| a != b);
        let count = a.count();
        if count == b.count() && in_last && a.is_sized_array() && b.is_sized_array() {
            pending.push((a.element(), b.element(), true));
        } else if count == b.count() && a.is_struct() && b.is_struct() && !(0..count).any(moved) {
            pending.extend((0..count).map(|at| (a.member(at), b.member(at), in_last || at + 1 == count)));
        } else {
            return Some((a, b));
        }
    }
    None
}

fn copy<'m>(cx: &Context<'m>, copy: view::CopyMemory<'m>) -> Check {
    let (target, source) = (copy.target(), copy.source());
    for pointer in [target, source] {
        pointers::operand(*copy, pointer)?;
        ensure!(
            !pointer.ty().pointee().is_void(),
            COPY_TYPE, pointer, "{pointer} points to void, so the size of the copy is unknown"; .help("use OpCopyMemorySized")
        );
    }
    let (to, from) = (target.ty().pointee(), source.ty().pointee());
    ensure!(
        to.exists() || from.exists(),
        COPY_TYPE, *copy, "{target} and {source} are both untyped, so the size of the copy is unknown"; .help("use OpCopyMemorySized")
    );
    ensure!(
        to == from || !to.exists() || !from.exists(),
        COPY_TYPE, source, "the target {target} points to {to}, but the source {source} points to {from}{}", twin_note(to, from);
        .related(target.def(), "the target").related(source.def(), "the source")
    );
    small_types::copied(cx, target)?;
    Access::check_copy(cx, *copy, target, source, [copy.memory_access(), copy.memory_access_2()])
}

fn sized_copy<'m>(cx: &Context<'m>, copy: view::CopyMemorySized<'m>) -> Check {
    let (target, source, size) = (copy.target(), copy.source(), copy.size());
    let (to, from) = (pointers::operand(*copy, target)?, pointers::operand(*copy, source)?);
    INT.check(*copy, size, &COPY_SIZE).map_err(|error| error.vuid(None))?;
    if let Some(bytes) = size.const_i64() {
        ensure!(
            bytes > 0 || bytes < 0 && size.ty().is_unsigned(),
            COPY_SIZE, size, "the size of a copy must be positive, but {size} is {bytes}"; .vuid(None)
        );
        let unit = small_types::smallest_unit(cx, to).max(small_types::smallest_unit(cx, from));
        ensure!(
            bytes % unit == 0,
            COPY_SIZE, size, "a copy from {from} to {to} storage must be a multiple of {unit} bytes, but {size} is {bytes}";
            .help("smaller units need the 8-bit or 16-bit storage capabilities of both storage classes")
        );
    }
    small_types::copied(cx, target)?;
    Access::check_copy(cx, *copy, target, source, [copy.memory_access(), copy.memory_access_2()])
}

fn predicated_load<'m>(cx: &Context<'m>, load: view::PredicatedLoadINTEL<'m>) -> Check {
    const TYPES: Signature = Signature::new(NUMBER.or_vector(), &[ANY, BOOL, RESULT]);
    TYPES.check(*load, &PREDICATED)?;
    let class = loaded_type(cx, *load, load.pointer(), load.ty())?;
    not_volatile(*load, load.memory_access().map(|mask| mask.value))?;
    Access::read(*load, load.pointer(), load.ty()).check(cx, class, load.memory_access())
}

fn predicated_store<'m>(cx: &Context<'m>, store: view::PredicatedStoreINTEL<'m>) -> Check {
    const TYPES: Signature = Signature::new(ANY, &[ANY, NUMBER.or_vector(), BOOL]);
    let class = logical::dereferenced(cx, *store, store.pointer())?;
    TYPES.check(*store, &PREDICATED)?;
    stored_type(cx, store.pointer(), store.object())?;
    not_volatile(*store, store.memory_access().map(|mask| mask.value))?;
    Access::write(*store, store.pointer()).check(cx, class, store.memory_access())
}

fn not_volatile(inst: InstRef<'_>, mask: Option<MemoryAccess>) -> Check {
    ensure!(
        !mask.is_some_and(|mask| mask.contains(MemoryAccess::Volatile)),
        PREDICATED,
        inst,
        "{} cannot be Volatile",
        inst.title()
    );
    Ok(())
}
