//! Warnings about descriptors, and about the types of variables.

use super::Warning;
use crate::rules::entry_points::{Variable, has_vertex_array, storage_of};
use crate::rules::is_handle;
use crate::rules::memory::{Parts, find_part};
use crate::rules::prelude::*;
use foldhash::HashSet;
use spirea_ir::analysis::provenance::{AccessChain, data_type};

rules! {
    INDEXING = "pedantic/dynamic-indexing", "Vulkan: Standalone SPIR-V Validation", "An array of descriptors is indexed by constants, unless the module declares the capability for its kind.",
        "VUID-StandaloneSpirv-UniformBufferArrayDynamicIndexing-10127", "VUID-StandaloneSpirv-SampledImageArrayDynamicIndexing-10128",
        "VUID-StandaloneSpirv-StorageBufferArrayDynamicIndexing-10129", "VUID-StandaloneSpirv-StorageImageArrayDynamicIndexing-10130",
        "VUID-StandaloneSpirv-InputAttachmentArrayDynamicIndexing-10131", "VUID-StandaloneSpirv-UniformTexelBufferArrayDynamicIndexing-10132",
        "VUID-StandaloneSpirv-StorageTexelBufferArrayDynamicIndexing-10133";
    UNDEFINED = "pedantic/undefined-handle", "Vulkan: Standalone SPIR-V Validation", "OpUndef makes no image, sampler, acceleration structure or tensor.", "VUID-StandaloneSpirv-OpUndef-12464";
    SPECIALIZED = "pedantic/specialized-array", "Vulkan: Standalone SPIR-V Validation", "In a resource or an interface, an array of specialized length is the whole variable, not a part of it.", "VUID-StandaloneSpirv-Function-04681";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

pub(super) const WARNINGS: &[Warning] = &[dynamic_indexing, undefined_handles, specialized_arrays];

/// The capability that lets values choose among the descriptors that `array` points to, and its VUID.
fn indexing_capability(array: IdRef<'_>) -> Option<(Capability, &'static str)> {
    use Capability as C;
    let element = Some(data_type(array)).filter(|ty| ty.is_array())?.element();
    let block = element.block_decoration().map(|decoration| decoration.kind);
    let image = element.image_type().image().map(|image| (image.dim, image.sampled == 2));
    Some(match (array.ty().storage_class()?, block, image) {
        (StorageClass::Uniform, Some(Decoration::Block), _) => (C::UniformBufferArrayDynamicIndexing, "10127"),
        (StorageClass::Uniform | StorageClass::StorageBuffer, Some(_), _) => {
            (C::StorageBufferArrayDynamicIndexing, "10129")
        }
        (StorageClass::UniformConstant, _, Some((Dim::SubpassData, _))) => {
            (C::InputAttachmentArrayDynamicIndexing, "10131")
        }
        (StorageClass::UniformConstant, _, Some((Dim::Buffer, false))) => {
            (C::UniformTexelBufferArrayDynamicIndexing, "10132")
        }
        (StorageClass::UniformConstant, _, Some((Dim::Buffer, true))) => {
            (C::StorageTexelBufferArrayDynamicIndexing, "10133")
        }
        (StorageClass::UniformConstant, _, Some((_, true))) => (C::StorageImageArrayDynamicIndexing, "10130"),
        (StorageClass::UniformConstant, ..) if image.is_some() || element.opcode() == Op::TypeSampler => {
            (C::SampledImageArrayDynamicIndexing, "10128")
        }
        _ => return None,
    })
}

fn dynamic_indexing<'m>(cx: &Context<'m>, _: &[Variable<'m>]) -> Check {
    // What is computed from constants alone. Definitions come before their uses, except in phis.
    let mut computed = HashSet::default();
    for inst in cx.module.instructions().filter(|inst| !inst.is_global()) {
        let is_constant =
            |id: IdRef<'m>| id.is_constant() || id.opcode() == Op::ExtInstImport || computed.contains(&id.id());
        if let Some(mut chain) = AccessChain::of(inst)
            && let Some(index) = chain.indexes.next().filter(|&index| !is_constant(index))
            && let Some((capability, vuid)) = indexing_capability(chain.base)
        {
            ensure!(
                cx.has(capability) || cx.module.id(inst.id()).users().all(InstRef::is_global),
                INDEXING, index, "{index} chooses a descriptor of {} at run time, which needs the {capability} capability", chain.base;
                .vuid(vuid).related(chain.base.def(), "the array").help(format!("declare `OpCapability {capability}`"))
            );
        }
        use OpClass::{Arithmetic, Bit, Composite, Conversion, RelationalAndLogical};
        let computes = inst.opcode().is_ext_inst()
            || matches!(inst.opcode().class(), Arithmetic | Bit | Composite | Conversion | RelationalAndLogical);
        if computes && inst.input_ids().all(is_constant) {
            computed.insert(inst.id());
        }
    }
    Ok(())
}

fn undefined_handles<'m>(cx: &Context<'m>, _: &[Variable<'m>]) -> Check {
    for inst in cx.module.instructions().filter(|inst| inst.opcode() == Op::Undef) {
        ensure!(
            !is_handle(inst.ty()),
            UNDEFINED, inst, "Vulkan has no undefined value of type {}", inst.ty();
            .help("load the handle from its variable")
        );
    }
    Ok(())
}

fn specialized_arrays<'m>(cx: &Context<'m>, variables: &[Variable<'m>]) -> Check {
    let mut arrayed = HashSet::default();
    for entry in cx.module.entry_points() {
        for variable in entry.interface().filter_map(|id| Some(Variable::new(cx, id, storage_of(id)?))) {
            let is_mesh_output = Stages::MESH.has(entry.model()) && variable.storage == StorageClass::Output;
            if has_vertex_array(entry.model(), &variable) || is_mesh_output && variable.ty.is_array() {
                arrayed.insert(variable.id.id());
            }
        }
    }
    let is_specialized = |ty: Type<'m>| ty.is_array() && ty.length().is_some_and(|length| length.const_u64().is_none());
    let known = Parts::default();
    for &Variable { id, storage, ty, block, .. } in variables {
        let is_free = storage == StorageClass::Private || storage == StorageClass::Workgroup && !block.is_block();
        let whole = if arrayed.contains(&id.id()) { ty.element() } else { ty };
        // Only an array may itself be specialized, and a structure is searched once however many variables have it.
        let inside = if whole.is_array() { whole.element() } else { whole };
        if let Some(array) = find_part(&known, inside, is_specialized).filter(|_| !is_free) {
            fail!(
                SPECIALIZED, id, "the {storage} variable {id} has {array} inside it, whose length is a specialization constant";
                .related(array, "the array type")
                .help("specialization does not move the offsets or the locations after it; give the array its largest length")
            );
        }
    }
    Ok(())
}
