//! Blocks, and the bindings of resources.

use super::{Applied, Kinds, Pass, Variable, descriptor_type, search};
use crate::rules::prelude::*;
use spirea_ir::analysis::globals::GlobalUses;
use spirea_ir::analysis::provenance::data_type;

rules! {
    NESTED = "block/nested", "Validation Rules for Shader Capabilities", "A Block or BufferBlock is not inside another.";
    STRIDE = "block/array-stride", "Explicit Layout", "An array of blocks has no stride.";
    MISSING = "block/missing", "Vulkan Environment for SPIR-V", "Buffers and push constants are blocks.",
        "VUID-StandaloneSpirv-PushConstant-06675", "VUID-StandaloneSpirv-Uniform-06676";
    BINDING = "block/binding", "Vulkan Environment for SPIR-V", "A resource has a descriptor set and a binding, unless it is a descriptor heap.",
        "VUID-StandaloneSpirv-UniformConstant-06677";
    WORKGROUP = "block/workgroup", "SPV_KHR_workgroup_memory_explicit_layout", "Workgroup blocks need a capability; an entry point's Workgroup variables are all blocks or none, and several blocks are Aliased.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_module: &[(Phase::EntryPoints, |cx| {
        if cx.state.decorations.shares_blocks.get() && cx.version >= Version::V1_4 {
            cx.report(cx.module.entry_points().try_for_each(|entry| workgroup_blocks(cx, entry)));
        }
    })],
    ..Family::EMPTY
};

/// Checks a `Block` or `BufferBlock` decoration.
pub(super) fn is_outermost<'m>(cx: &Context<'m>, Applied { kind, target, .. }: Applied<'m>) -> Check {
    let outer = target.as_type();
    for member in outer.members().filter(|member| member.contains(Contents::STRUCT)) {
        let found =
            search::find(cx, member, Pass::NestedBlocks, Type::is_struct, |ty| Some((ty, ty.block_decoration()?)));
        if let Some((inner, decoration)) = found {
            fail!(
                NESTED, outer, "the {kind} {outer} holds {inner}, which is a {} itself", decoration.kind;
                .related(decoration, "the inner block's decoration").related(target, "the outer block's").help("make the inner one a plain structure")
            );
        }
    }
    Ok(())
}

/// Checks a stride decoration.
pub(super) fn holds_no_blocks<'m>(cx: &Context<'m>, Applied { kind, target, .. }: Applied<'m>) -> Check {
    let array = target.as_type();
    let block = array.element().block_decoration().filter(|_| cx.has(Capability::Shader));
    ensure!(
        block.is_none(),
        STRIDE, target, "the elements of {array} are separate blocks, so it cannot have an {kind}";
        .related(array, "the array").related(block, "its element is a block").help("remove the stride")
    );
    Ok(())
}

#[inline]
pub(super) fn variable<'m>(cx: &Context<'m>, variable: Variable<'m>) {
    let Variable { id, class, ty } = variable;
    if class == StorageClass::Workgroup && (id.ty().is_untyped_pointer() || ty.is_block()) {
        cx.state.decorations.shares_blocks.set(true);
    }
    if cx.vulkan {
        cx.report(is_block(cx, variable).and_then(|()| is_bound(cx, variable)));
    }
}

#[inline]
fn is_block<'m>(cx: &Context<'m>, Variable { id, class, ty }: Variable<'m>) -> Check {
    let (wanted, vuid) = match class {
        StorageClass::Uniform => ("Block or BufferBlock", "06676"),
        StorageClass::StorageBuffer | StorageClass::PushConstant => ("Block", "06675"),
        StorageClass::Workgroup if id.ty().is_untyped_pointer() => {
            return if descriptor_type(ty).is_block() { Ok(()) } else { Err(untyped_without_block(id)) };
        }
        _ => return Ok(()),
    };
    let ty = descriptor_type(ty);
    if cx.kinds(ty.id()).surely_has(Kinds::of(Decoration::Block)) {
        return Ok(());
    }
    let block = ty.block_decoration();
    ensure!(
        !ty.is_struct() || block.is_some_and(|block| block.kind == Decoration::Block || class == StorageClass::Uniform),
        MISSING, id, "{id} is in {class} storage, so its type {ty} must be decorated {wanted}";
        .related(ty, "the structure").related(block, "this is only for Uniform storage").vuid(vuid)
    );
    Ok(())
}

#[inline]
fn is_bound<'m>(cx: &Context<'m>, Variable { id, class, .. }: Variable<'m>) -> Check {
    const BOUND: Kinds = Kinds::any(&[Decoration::DescriptorSet, Decoration::Binding]);
    if !matches!(class, StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer)
        || cx.kinds(id.id()).surely_has(BOUND)
        || cx.options.before_hlsl_legalization && !is_used(cx, id)
    {
        return Ok(());
    }
    let missing = match (id.has_decoration(Decoration::DescriptorSet), id.has_decoration(Decoration::Binding)) {
        (true, true) => return Ok(()),
        (true, false) => "a Binding decoration",
        (false, true) => "a DescriptorSet decoration",
        (false, false) => "DescriptorSet and Binding decorations",
    };
    let built_in = id.decoration(Decoration::BuiltIn).map(|built_in| BuiltIn(built_in.value()));
    ensure!(
        id.ty().is_untyped_pointer() && matches!(built_in, Some(BuiltIn::SamplerHeapEXT | BuiltIn::ResourceHeapEXT)),
        BINDING, id, "{id} is a resource in {class} storage, so it needs {missing}";
        .help("in GLSL, `layout(set = S, binding = B)` gives both")
    );
    Ok(())
}

/// Whether some entry point uses the variable. Legalization removes the others, so they need no binding before it.
#[cold]
fn is_used(cx: &Context<'_>, variable: IdRef<'_>) -> bool {
    let gather = || GlobalUses::new(cx.module, cx.call_graph()).by_any_entry_point().into_iter().collect();
    cx.state.decorations.used.get_or_init(gather).contains(&variable.id())
}

#[cold]
fn untyped_without_block(id: IdRef<'_>) -> Box<crate::Diagnostic> {
    error!(
        WORKGROUP,
        id.def(),
        "an untyped Workgroup variable must hold a Block structure, but {id} holds {}",
        data_type(id)
    )
}

fn workgroup_blocks<'m>(cx: &Context<'m>, entry: EntryPoint<'m>) -> Check {
    let is_block = |id: &IdRef<'m>| data_type(*id).as_id().has_decoration(Decoration::Block);
    let shared = entry.interface().filter(|id| id.ty().storage_class() == Some(StorageClass::Workgroup));
    let mut plain = shared.clone().filter(|id| !is_block(id));
    if let Some(untyped) = plain.clone().find(|&id| id.ty().is_untyped_pointer() && data_type(id).exists())
        && cx.has(Capability::Shader)
    {
        return Err(untyped_without_block(untyped));
    }
    let mut blocks = shared.filter(is_block);
    let Some(first) = blocks.clone().next() else { return Ok(()) };
    let in_entry = |error: Box<crate::Diagnostic>| {
        error.related(entry, "the entry point").related(entry.function(), "its function")
    };
    if !cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR) {
        let error =
            error!(WORKGROUP, first.def(), "{first} is a block, which Workgroup storage has only with a capability");
        return Err(in_entry(error).help("declare `OpCapability WorkgroupMemoryExplicitLayoutKHR`"));
    }
    if cx.has(Capability::UntypedPointersKHR) {
        return Ok(());
    }
    if let Some(plain) = plain.next() {
        let error =
            error!(WORKGROUP, plain.def(), "{plain} must be a block, since its entry point has a Workgroup block");
        return Err(in_entry(error.related(first.def(), "that block")));
    }
    match (blocks.clone().nth(1), blocks.find(|id| !id.has_decoration(Decoration::Aliased))) {
        (Some(_), Some(block)) => Err(in_entry(error!(
            WORKGROUP,
            block.def(),
            "{block} shares its memory with the other Workgroup blocks, so it must be decorated Aliased"
        ))),
        _ => Ok(()),
    }
}
