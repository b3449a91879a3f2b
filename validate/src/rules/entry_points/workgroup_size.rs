//! The size of a workgroup, whether an execution mode or the `WorkgroupSize` built-in gives it.

use super::{distinct_entry_points, title};
use crate::rules::prelude::*;

rules! {
    MISSING = "workgroup-size/missing", "Vulkan: Standalone SPIR-V Validation", "A compute, task or mesh entry point has a workgroup size.", "VUID-StandaloneSpirv-None-10685";
    ZERO = "workgroup-size/zero", "Universal Validation Rules", "A workgroup has at least one invocation.";
    BY_ID = "workgroup-size/local-size-id", "Vulkan: Runtime SPIR-V Validation", "LocalSizeId needs Vulkan 1.3 or the maintenance4 feature.";
    DERIVATIVES = "workgroup-size/derivative-groups", "SPV_KHR_compute_shader_derivatives", "A workgroup divides evenly into its derivative groups.",
        "VUID-StandaloneSpirv-DerivativeGroupQuadsKHR-10151", "VUID-StandaloneSpirv-DerivativeGroupLinearKHR-10152",
        "VUID-StandaloneSpirv-DerivativeGroupQuadsNV-04684", "VUID-StandaloneSpirv-DerivativeGroupLinearNV-04778";
    TILE_RATE = "workgroup-size/tile-shading-rate", "Vulkan: Standalone SPIR-V Validation", "An entry point with TileShadingRateQCOM declares no workgroup size of its own.", "VUID-StandaloneSpirv-TileShadingRateQCOM-10692";
    MATRIX = "workgroup-size/cooperative-matrix", "SPV_NV_cooperative_matrix2", "A cooperative matrix with Workgroup scope comes after the local size of every entry point.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_module: &[(Phase::EntryPoints, check)],
    on_instruction: checks! { TypeCooperativeMatrixKHR | TypeCooperativeMatrixNV => note_matrix },
    ..Family::EMPTY
};

/// The shader stages that run in workgroups.
pub(super) const STAGES: Stages = Stages::any(&[Stages::COMPUTE, Stages::TASK, Stages::MESH]);

fn note_matrix<'m>(cx: &Context<'m>, matrix: view::TypeCooperativeMatrixKHR<'m>) -> Check {
    let first = &cx.state.entry_points.workgroup_matrix;
    if first.get().is_none() && matrix.scope().const_u32() == Some(Scope::Workgroup.0) {
        first.set(Some(*matrix));
    }
    Ok(())
}

fn check(cx: &Context<'_>) {
    if !cx.stages.intersects(STAGES.or(Stages::KERNEL))
        && cx.state.entry_points.workgroup_size.get().is_none()
        && cx.state.entry_points.workgroup_matrix.get().is_none()
    {
        return;
    }
    // The built-in overrides the execution modes of all entry points.
    let built_in = cx.state.entry_points.workgroup_size.get();
    let overriding = built_in.and_then(Size::of_constant);
    cx.report(overriding.as_ref().map_or(Ok(()), Size::is_not_empty));
    for &entry in distinct_entry_points(cx).iter().filter(|entry| entry.function().is_some()) {
        let is_size = |mode| matches!(mode, ExecutionMode::LocalSize | ExecutionMode::LocalSizeId);
        let sizes = entry.modes().filter(|declared| is_size(declared.mode().value));
        let first = sizes.clone().next();
        if cx.vulkan {
            cx.report(vulkan_declaration(cx, entry, first));
        }
        cx.report(precedes_matrices(cx, entry, sizes.clone()));
        cx.report(match built_in {
            Some(_) => overriding.as_ref().map_or(Ok(()), |size| size.suits_derivatives(entry)),
            // There are two such modes, and repeating one is an error of its own.
            None => sizes
                .take(2)
                .filter_map(Size::of_mode)
                .try_for_each(|size| size.is_not_empty().and(size.suits_derivatives(entry))),
        });
    }
}

fn vulkan_declaration<'m>(cx: &Context<'m>, entry: EntryPoint<'m>, size: Option<view::ExecutionMode<'m>>) -> Check {
    let tile_rate =
        cx.has(Capability::TileShadingQCOM).then(|| entry.mode(ExecutionMode::TileShadingRateQCOM)).flatten();
    let Some(size) = size.map(view::ExecutionMode::mode) else {
        ensure!(
            !STAGES.has(entry.model()) || tile_rate.is_some() || cx.state.entry_points.workgroup_size.get().is_some(),
            MISSING, entry, "{} has no workgroup size", title(entry);
            .help("declare the execution mode `LocalSize` or `LocalSizeId`")
        );
        return Ok(());
    };
    if let Some(rate) = tile_rate {
        fail!(
            TILE_RATE, size.operand(), "{} cannot have {}: its tile shading rate sets its size", title(entry), size.value;
            .related(entry, "the entry point").related(*rate, "the rate")
        );
    }
    if cx.env.api_version() < Version::V1_3
        && !cx.options.allow_local_size_id
        && let Some(by_id) = entry.mode(ExecutionMode::LocalSizeId)
    {
        fail!(
            BY_ID, by_id.mode().operand(), "LocalSizeId is not part of {}", cx.env;
            .help("target `vulkan1.3`, or pass `--allow-localsizeid` if the device enables `maintenance4`")
        );
    }
    Ok(())
}

fn precedes_matrices<'m>(
    cx: &Context<'m>,
    entry: EntryPoint<'m>,
    sizes: impl Iterator<Item = view::ExecutionMode<'m>>,
) -> Check {
    let Some(matrix) = cx.state.entry_points.workgroup_matrix.get() else { return Ok(()) };
    let Some(size) = sizes.last() else {
        fail!(
            MATRIX, matrix, "a matrix with Workgroup scope needs a local size, which {} lacks", title(entry);
            .related(entry, "the entry point").help("declare the execution mode `LocalSize` or `LocalSizeId`")
        );
    };
    if let Some(late) = size.used_ids().skip(1).filter_map(IdRef::def).find(|def| def.index() > matrix.index()) {
        fail!(
            MATRIX, matrix, "a matrix with Workgroup scope must be declared after the constants of LocalSizeId";
            .related(late, "this one comes later").related(*size, "the local size")
        );
    }
    Ok(())
}

/// A workgroup size that cannot be specialized.
struct Size<'m> {
    extents: [u64; 3],
    source: InstRef<'m>,
}

impl<'m> Size<'m> {
    fn new(source: InstRef<'m>, mut extents: impl Iterator<Item = Option<u64>>) -> Option<Self> {
        Some(Self { extents: [extents.next()??, extents.next()??, extents.next()??], source })
    }

    fn of_constant(id: IdRef<'m>) -> Option<Self> {
        let composite = id.cast::<view::ConstantComposite>()?;
        Self::new(*composite, composite.constituents().map(IdRef::const_u64))
    }

    fn of_mode(declared: view::ExecutionMode<'m>) -> Option<Self> {
        let by_id = declared.mode().value == ExecutionMode::LocalSizeId;
        let value = |extent: Operand<'m>| if by_id { extent.id().const_u64() } else { Some(extent.word().into()) };
        Self::new(*declared, declared.mode().parameters().map(value))
    }

    fn is_not_empty(&self) -> Check {
        let [x, y, z] = self.extents;
        ensure!(
            !self.extents.contains(&0),
            ZERO,
            self.source,
            "a workgroup of {x} x {y} x {z} has no invocations: each size must be at least 1"
        );
        Ok(())
    }

    fn suits_derivatives(&self, entry: EntryPoint<'m>) -> Check {
        let [x, y, z] = self.extents;
        for declared in entry.modes() {
            let mode = declared.mode().value;
            let (vuid, need) = match mode {
                ExecutionMode::DerivativeGroupQuadsKHR if x % 2 != 0 || y % 2 != 0 => {
                    ("10151", "an even width and height")
                }
                ExecutionMode::DerivativeGroupLinearKHR if x.wrapping_mul(y).wrapping_mul(z) % 4 != 0 => {
                    ("10152", "a multiple of 4 invocations")
                }
                _ => continue,
            };
            fail!(
                DERIVATIVES, self.source, "{mode} needs a workgroup with {need}, but this one is {x} x {y} x {z}";
                .vuid(vuid).related(*declared, "the derivative groups are declared here")
            );
        }
        Ok(())
    }
}
