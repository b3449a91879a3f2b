//! 8-bit and 16-bit types in shaders whose capabilities allow them only in storage.

use super::values_of;
use crate::rules::prelude::*;

rules! {
    STORAGE = "small-type/storage", "SPV_KHR_16bit_storage", "An 8-bit or 16-bit type is stored only in the storage classes that a capability allows it in.";
    ACCESS = "small-type/access", "Universal Validation Rules", "Storage-only types are loaded one scalar, vector or matrix at a time, and are not copied.";
    USE = "small-type/use", "Universal Validation Rules", "A value of a storage-only type is only stored, copied or converted to another width.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! { TypeInt | TypeFloat => note },
    on_module: &[(Phase::Instructions, uses)],
    ..Family::EMPTY
};

pub(super) const SMALL: Contents = Contents::INT8.or(Contents::INT16).or(Contents::FLOAT16);

/// Each small type, with the capability for its general use.
const GENERAL: [(Contents, Capability); 3] = [
    (Contents::INT8, Capability::Int8),
    (Contents::INT16, Capability::Int16),
    (Contents::FLOAT16, Capability::Float16),
];

/// What leads to a type without holding it.
pub(super) const INDIRECT: Contents = Contents::POINTER.or(Contents::IMAGE).or(Contents::SAMPLED_IMAGE);

/// For each type, the small types that it holds or that its pointers and images lead to.
pub(super) type Reached = foldhash::HashMap<Id, Contents>;

/// A pointer that is declared forward may close a cycle, and is not followed.
fn reached(cx: &Context<'_>) -> Reached {
    let mut reached = Reached::default();
    for inst in cx.module.section(Section::Globals) {
        if let Some(forward) = inst.cast::<view::TypeForwardPointer>() {
            reached.insert(forward.pointer_type().id(), Contents::default());
        } else if inst.opcode().is_type() {
            let ty = cx.module.id(inst.id()).as_type();
            let held = GENERAL.into_iter().map(|(small, _)| small).filter(|&small| ty.contains(small));
            let parts =
                ty.members().chain([ty.element(), ty.pointee()]).chain(ty.image().map(|image| image.sampled_type));
            let all = parts.filter_map(|part| reached.get(&part.id()).copied()).chain(held);
            let all = all.fold(Contents::default(), Contents::or);
            reached.entry(ty.id()).or_insert(all);
        }
    }
    reached
}

fn note(cx: &Context<'_>, inst: view::TypeInt<'_>) -> Check {
    if inst.width() < 32 && cx.has(Capability::Shader) {
        let ty = cx.module.id(inst.id()).as_type();
        let lacking = GENERAL.into_iter().filter(|&(small, general)| ty.contains(small) && !cx.has(general));
        cx.state.memory.storage_only.update(|known| lacking.fold(known, |known, (small, _)| known | small));
    }
    Ok(())
}

/// Whether some type of the module is only for storage.
#[inline]
pub(super) fn any(cx: &Context<'_>) -> bool {
    !cx.state.memory.storage_only.get().is_empty()
}

/// The capabilities that `ty` lacks for general use. What its pointers point to, or its images hold, counts as a part of it.
fn lacking(cx: &Context<'_>, ty: Type<'_>) -> impl Iterator<Item = Capability> {
    let state = &cx.state.memory;
    let reached = (any(cx) && ty.contains(INDIRECT))
        .then(|| state.memos().small_types.get_or_init(|| reached(cx)).get(&ty.id()).copied());
    let (reached, storage_only) = (reached.flatten().unwrap_or_default(), state.storage_only.get());
    let held = GENERAL.into_iter().filter(move |&(small, _)| ty.contains(small) || reached.intersects(small));
    held.filter(move |&(small, _)| storage_only.intersects(small)).map(|(_, capability)| capability)
}

/// Whether anything but the capabilities for general use lets the module declare a small type.
fn is_enabled(cx: &Context<'_>) -> bool {
    const CAPABILITIES: [Capability; 7] = [
        Capability::StorageBuffer8BitAccess,
        Capability::StoragePushConstant8,
        Capability::StorageBuffer16BitAccess,
        Capability::StoragePushConstant16,
        Capability::StorageInputOutput16,
        Capability::WorkgroupMemoryExplicitLayoutKHR,
        Capability::Float16Buffer,
    ];
    const EXTENSIONS: [Extension; 2] = [Extension::SPV_AMD_gpu_shader_half_float, Extension::SPV_AMD_gpu_shader_int16];
    CAPABILITIES.iter().any(|&it| cx.has(it)) || EXTENSIONS.iter().any(|&it| cx.has_extension(it))
}

fn advice(capability: Capability) -> String {
    format!("declare `OpCapability {capability}`")
}

/// The capability that allows 8-bit, or else 16-bit, types in a storage class.
fn storage_capability(class: StorageClass, is_byte: bool) -> Option<Capability> {
    use Capability as C;
    let (byte, half) = match class {
        StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer => {
            (Some(C::StorageBuffer8BitAccess), C::StorageBuffer16BitAccess)
        }
        StorageClass::Uniform => (Some(C::UniformAndStorageBuffer8BitAccess), C::UniformAndStorageBuffer16BitAccess),
        StorageClass::PushConstant => (Some(C::StoragePushConstant8), C::StoragePushConstant16),
        StorageClass::Input | StorageClass::Output => (None, C::StorageInputOutput16),
        StorageClass::Workgroup => {
            (Some(C::WorkgroupMemoryExplicitLayout8BitAccessKHR), C::WorkgroupMemoryExplicitLayout16BitAccessKHR)
        }
        _ => return None,
    };
    if is_byte { byte } else { Some(half) }
}

/// The fewest bytes that can be copied to or from a storage class.
pub(super) fn smallest_unit(cx: &Context<'_>, class: StorageClass) -> i64 {
    let stores = |is_byte| storage_capability(class, is_byte).is_some_and(|capability| cx.has(capability));
    if !cx.has(Capability::Shader) || cx.has(Capability::Int8) || stores(true) {
        1
    } else if cx.has(Capability::Int16) || stores(false) {
        2
    } else {
        4
    }
}

/// A variable that holds a pointer is judged by where that points.
pub(super) fn variable<'m>(cx: &Context<'m>, inst: InstRef<'m>, class: StorageClass, ty: Type<'m>) -> Check {
    let (class, ty) = ty.storage_class().map_or((class, ty), |class| (class, ty.pointee()));
    for general in lacking(cx, ty).filter(|_| !ty.is_pointer()) {
        let is_byte = general == Capability::Int8;
        let is_buffer_block = class == StorageClass::Uniform
            && super::descriptor_type(ty).as_id().has_decoration(Decoration::BufferBlock);
        let needed = storage_capability(if is_buffer_block { StorageClass::StorageBuffer } else { class }, is_byte);
        ensure!(
            needed.is_some_and(|needed| cx.has(needed)),
            STORAGE, inst, "{ty} has {}-bit components, which need a capability in {class} storage", if is_byte { 8 } else { 16 };
            .related(ty, "the type").help(advice(needed.unwrap_or(general)))
        );
    }
    Ok(())
}

pub(super) fn loaded<'m>(cx: &Context<'m>, load: view::Load<'m>) -> Check {
    let ty = load.ty();
    if !(ty.is_scalar() || ty.is_vector() || ty.is_matrix() || ty.is_pointer())
        && let Some(general) = lacking(cx, ty).next()
    {
        fail!(
            ACCESS, *load, "{ty} cannot be loaded whole, since it has storage-only components";
            .help(format!("load its scalars, vectors and matrices one by one, or {}", advice(general)))
        );
    }
    Ok(())
}

pub(super) fn copied<'m>(cx: &Context<'m>, target: IdRef<'m>) -> Check {
    let ty = target.ty().pointee();
    if let Some(general) = lacking(cx, if ty.is_pointer() { ty.pointee() } else { ty }).next() {
        fail!(
            ACCESS, target, "{ty} cannot be copied, since it has storage-only components";
            .help(format!("load and store its parts, or {}", advice(general)))
        );
    }
    Ok(())
}

fn uses(cx: &Context<'_>) {
    if !any(cx) || !is_enabled(cx) {
        return;
    }
    for ty in cx.module.section(Section::Globals).filter_map(InstRef::result).map(IdRef::as_type) {
        let Some(general) = lacking(cx, ty).next() else { continue };
        let mut values = values_of(ty).filter(|value| !ty.is_pointer() || value.opcode() == Op::Bitcast);
        let check =
            |value: InstRef<'_>| if cx.is_faulty(value.id()) { Ok(()) } else { value_and_uses(cx, value, general) };
        cx.report(values.try_for_each(check));
    }
}

fn value_and_uses(cx: &Context<'_>, value: InstRef<'_>, general: Capability) -> Check {
    let keeps_value = |opcode| matches!(opcode, Op::CopyObject | Op::FConvert | Op::UConvert | Op::SConvert);
    let (id, ty) = (cx.module.id(value.id()), value.ty());
    let is_made =
        value.opcode() == Op::Undef || matches!(value.opcode().class(), OpClass::Conversion | OpClass::Composite);
    ensure!(
        keeps_value(value.opcode()) || !is_made,
        USE, value, "{} cannot give {ty}, which is only for storage here", value.title();
        .help(format!("compute with 32 bits and convert the width last, or {}", advice(general)))
    );
    for user in id.users() {
        let opcode = user.opcode();
        let remedy = if user.is_global() { "remove this instruction" } else { "convert it to 32 bits first" };
        ensure!(
            matches!(opcode, Op::Store | Op::Decorate | Op::DecorateId) || keeps_value(opcode) || cx.is_faulty(user.id()),
            USE, user, "{} cannot take {id}, since {ty} is only for storage here", user.title();
            .related(value, "defined here").help(format!("{remedy}, or {}", advice(general)))
        );
    }
    Ok(())
}
