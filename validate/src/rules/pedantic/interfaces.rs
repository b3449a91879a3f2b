//! Warnings about inputs, outputs and built-ins.

use super::Warning;
use crate::rules::entry_points::{
    CapturedSizes, Variable, is_input_or_output, storage_of, title, views_are_constant, workgroup_size_object,
};
use crate::rules::prelude::*;
use ExecutionModel as Model;
use spirea_ir::analysis::globals::GlobalUses;

rules! {
    UNLISTED = "pedantic/unlisted-built-in", "Vulkan: Standalone SPIR-V Validation", "A module has none of the vendors' built-ins that Vulkan does not list.", "VUID-StandaloneSpirv-BuiltIn-04668";
    COMPONENT = "pedantic/component-array", "Vulkan: Standalone SPIR-V Validation", "Component decorates an array of arrays only as a tessellation control or geometry input, or as a MeshNV output.",
        "VUID-StandaloneSpirv-Execution-10584", "VUID-StandaloneSpirv-Execution-10585";
    VIEWPORT = "pedantic/viewport-use", "Vulkan: Standalone SPIR-V Validation", "An entry point does not use both ViewportIndex and ViewportMaskNV, and uses one of them if its Layer is ViewportRelativeNV.",
        "VUID-StandaloneSpirv-ViewportRelativeNV-04673", "VUID-StandaloneSpirv-ViewportMaskNV-04674";
    VIEW_INDEX = "pedantic/view-index", "Vulkan: Built-In Variables", "In mesh shaders too, per-view positions and viewport masks are indexed by constants.",
        "VUID-PositionPerViewNV-PositionPerViewNV-04326", "VUID-ViewportMaskPerViewNV-ViewportMaskPerViewNV-04417";
    BLOCK_SIZE = "pedantic/captured-block-size", "Vulkan: Standalone SPIR-V Validation", "The captured members of a block with 64-bit numbers span a multiple of 8 bytes.", "VUID-StandaloneSpirv-Offset-04689";
    TILE_SIZE = "pedantic/tile-workgroup-size", "Vulkan: Built-In Variables", "With TileShadingRateQCOM, WorkgroupSize is not a constant.", "VUID-WorkgroupSize-TileShadingRateQCOM-10635";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

pub(super) const WARNINGS: &[Warning] = &[
    unlisted_built_ins,
    component_arrays,
    viewports,
    |_, variables| variables.iter().try_for_each(|variable| views_are_constant(variable, &VIEW_INDEX)),
    captured_blocks,
    tile_workgroup_size,
];

fn unlisted_built_ins<'m>(_: &Context<'m>, variables: &[Variable<'m>]) -> Check {
    use BuiltIn as B;
    for decoration in variables.iter().flat_map(Variable::built_ins) {
        let built_in = BuiltIn(decoration.value());
        ensure!(
            !matches!(
                built_in,
                B::RemainingRecursionLevelsAMDX
                    | B::SecondaryPositionNV
                    | B::SecondaryViewportMaskNV
                    | B::HitMicroTriangleVertexPositionsNV
                    | B::HitMicroTriangleVertexBarycentricsNV
                    | B::HitKindFrontFacingMicroTriangleNV
                    | B::HitKindBackFacingMicroTriangleNV
            ),
            UNLISTED,
            decoration,
            "{built_in} is not among the built-ins that Vulkan lists"
        );
    }
    Ok(())
}

fn component_arrays<'m>(cx: &Context<'m>, _: &[Variable<'m>]) -> Check {
    for entry in cx.module.entry_points() {
        let model = entry.model();
        for variable in entry.interface().filter_map(|id| Some(Variable::new(cx, id, storage_of(id)?))) {
            let Variable { id, storage, ty, marks, .. } = variable;
            let (is_allowed, vuid) = match storage {
                StorageClass::Input => (matches!(model, Model::TessellationControl | Model::Geometry), "10584"),
                _ => (model == Model::MeshNV, "10585"),
            };
            ensure!(
                is_allowed || marks.component.is_none() || !ty.is_array() || !ty.element().is_array(),
                COMPONENT, id, "{id} has an array for each vertex or primitive, so as an {storage} of a {model} shader it cannot have a Component";
                .vuid(vuid).related(marks.component, "decorated here")
            );
        }
    }
    Ok(())
}

fn viewports<'m>(cx: &Context<'m>, _: &[Variable<'m>]) -> Check {
    if !cx.has(Capability::ShaderViewportMaskNV) {
        return Ok(());
    }
    let uses = GlobalUses::filtered(cx.module, cx.call_graph(), |id| storage_of(id).is_some_and(is_input_or_output));
    for (entry, used) in uses.by_entry_points() {
        let ids = used.into_iter().map(|id| cx.module.id(id));
        let used: Vec<_> = ids.filter_map(|id| Some(Variable::new(cx, id, storage_of(id)?))).collect();
        let find = |wanted: BuiltIn| used.iter().flat_map(Variable::built_ins).find(|found| found.value() == wanted.0);
        let relative = used.iter().find(|variable| variable.marks.viewport_relative);
        match (find(BuiltIn::ViewportIndex), find(BuiltIn::ViewportMaskNV), relative) {
            (Some(index), Some(mask), _) => fail!(
                VIEWPORT, entry, "{} uses both ViewportIndex and ViewportMaskNV, but a pipeline may use only one", title(entry);
                .vuid("04674").related(index, "the index").related(mask, "the mask")
            ),
            (None, None, Some(layer)) => fail!(
                VIEWPORT, entry, "{} is relative to the viewport, but {} never writes ViewportIndex or ViewportMaskNV", layer.id, title(entry);
                .vuid("04673").related(layer.id, "the layer")
            ),
            _ => {}
        }
    }
    Ok(())
}

fn captured_blocks<'m>(_: &Context<'m>, variables: &[Variable<'m>]) -> Check {
    let (mut sizes, mut seen) = (CapturedSizes::default(), foldhash::HashSet::default());
    let outputs = variables.iter().filter(|variable| variable.storage == StorageClass::Output);
    for output in outputs.filter(|output| output.members.offset && seen.insert(output.block.id())) {
        let Some((start, end)) = sizes.wide_extent(output.block) else { continue };
        ensure!(
            (end - start).is_multiple_of(8),
            BLOCK_SIZE, output.id, "{} captures 64-bit numbers, so its size must be a multiple of 8, but it spans {} bytes", output.id, end - start;
            .related(output.block, "the block").help("capture one more 32-bit member")
        );
    }
    Ok(())
}

fn tile_workgroup_size<'m>(cx: &Context<'m>, _: &[Variable<'m>]) -> Check {
    let Some(size) = workgroup_size_object(cx) else { return Ok(()) };
    let Some(rate) = cx.module.entry_points().find_map(|entry| entry.mode(ExecutionMode::TileShadingRateQCOM)) else {
        return Ok(());
    };
    fail!(
        TILE_SIZE, size, "{size} fixes WorkgroupSize, but with a tile shading rate the device chooses the size";
        .related(*rate, "the rate")
    )
}
