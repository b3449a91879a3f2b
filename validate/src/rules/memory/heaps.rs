//! Descriptors that are read from heaps.

use crate::rules::prelude::*;
use spirea_ir::analysis::provenance::Found;

rules! {
    LOAD = "heap/load", "Vulkan: Standalone SPIR-V Validation", "Samplers come from the sampler heap, and images and acceleration structures from the resource heap.", "VUID-StandaloneSpirv-Result-11336", "VUID-StandaloneSpirv-Result-11337", "VUID-StandaloneSpirv-Result-11339";
    BUFFER = "heap/buffer-pointer", "SPV_EXT_descriptor_heap", "OpBufferPointerEXT turns a pointer into the resource heap into a Uniform or StorageBuffer pointer.";
}

pub(super) const FAMILY: Family =
    Family { rules: RULES, on_instruction: checks! { BufferPointerEXT => buffer_pointer }, ..Family::EMPTY };

/// The heap that a variable is.
pub(super) fn heap_of(variable: IdRef<'_>) -> Option<BuiltIn> {
    let built_in = BuiltIn(variable.decoration(Decoration::BuiltIn)?.value());
    matches!(built_in, BuiltIn::ResourceHeapEXT | BuiltIn::SamplerHeapEXT).then_some(built_in)
}

pub(super) fn load<'m>(cx: &Context<'m>, load: view::Load<'m>) -> Check {
    let (pointer, ty) = (load.pointer(), load.ty());
    let (heap, vuid) = match ty.opcode() {
        _ if !cx.vulkan || !pointer.ty().is_untyped_pointer() => return Ok(()),
        Op::TypeSampler => (BuiltIn::SamplerHeapEXT, "11336"),
        Op::TypeImage => (BuiltIn::ResourceHeapEXT, "11337"),
        Op::TypeAccelerationStructureKHR => (BuiltIn::ResourceHeapEXT, "11339"),
        _ => return Ok(()),
    };
    for root in cx.state.memory.roots(pointer).iter() {
        let source = match root.opcode() {
            Op::BufferPointerEXT => Some(BuiltIn::ResourceHeapEXT),
            opcode if opcode.is_variable() => heap_of(root),
            _ => continue,
        };
        ensure!(
            source == Some(heap) || root.has_decoration(Decoration::Binding),
            LOAD, pointer, "{ty} must come from a variable with a binding or from the {heap}, but comes from {root}, which is neither";
            .vuid(vuid).related(root.def(), "declared here")
        );
    }
    Ok(())
}

fn buffer_pointer<'m>(cx: &Context<'m>, inst: view::BufferPointerEXT<'m>) -> Check {
    let (result, buffer) = (inst.ty(), inst.buffer());
    ensure!(
        matches!(result.storage_class(), Some(StorageClass::Uniform | StorageClass::StorageBuffer)),
        BUFFER,
        inst.result_type(),
        "OpBufferPointerEXT gives a pointer into Uniform or StorageBuffer storage, not {result}"
    );
    let from_heap = matches!(cx.state.memory.chain_bases(buffer), Found::One(root) if heap_of(root) == Some(BuiltIn::ResourceHeapEXT));
    ensure!(
        buffer.ty().is_untyped_pointer() && from_heap,
        BUFFER, buffer, "{buffer} must be the untyped variable that is the ResourceHeapEXT built-in, or come from it by access chains alone";
        .related(buffer.def(), "defined here")
    );
    Ok(())
}
