//! The operands that may be computed, and whose values are judged when they are constants.

use super::{Cure, Exposed};
use spirea_ir::analysis::provenance::{AccessChain, is_logical};
use spirea_ir::spec::{
    Capability, Enumerant, ExecutionMode, GatherModes, Op, OpClass, OperandKind, RayFlags, Scope, Section,
};
use spirea_ir::{IdRef, InstRef, Module, Operand, view};
use spirea_validate::{Options, validate};

pub(super) struct Hiding {
    /// Whether some scope or memory semantics is computed, as only a kernel's may be.
    computes_orderings: bool,
}

impl Hiding {
    pub fn new(input: &Module) -> Self {
        let mut operands = input.section(Section::Functions).flat_map(orderings);
        Self { computes_orderings: !input.has_capability(Capability::Shader) && operands.any(|id| !id.is_constant()) }
    }

    pub fn judge(&self, module: &Module) -> Judge {
        // Their rules are many and depend on each other, so the validator is asked. Vulkan, which has no kernels, has more.
        let is_right = || module.has_capability(Capability::Kernel) && validate(module, &Options::default()).is_valid();
        let doubts_orderings = self.computes_orderings && !is_right();
        Judge { doubts_orderings, doubts_clocks: self.computes_orderings, mesh_limits: None }
    }
}

fn orderings(inst: InstRef<'_>) -> impl Iterator<Item = IdRef<'_>> {
    let is_ordering = |at: &Operand<'_>| matches!(at.kind(), OperandKind::IdScope | OperandKind::IdMemorySemantics);
    inst.operands().filter(is_ordering).map(Operand::id)
}

pub(super) struct Judge {
    pub doubts_orderings: bool,
    /// Only OpenCL restricts the scopes of a kernel's clock.
    doubts_clocks: bool,
    /// The fewest vertices and primitives that any entry point may put out.
    mesh_limits: Option<[u32; 2]>,
}

impl Judge {
    #[inline]
    pub fn local(&mut self, inst: InstRef<'_>, exposed: &mut Exposed) {
        let has = |capability| inst.module().has_capability(capability);
        let mut judge = |operand: IdRef<'_>, is_refused: &dyn Fn(u64) -> bool| {
            if operand.const_u64().is_some_and(is_refused) {
                exposed.add(operand, Cure::Copy);
            }
        };
        let forces_micromap = |flags: u64| {
            RayFlags(flags as u32).contains(RayFlags::ForceOpacityMicromap2StateKHR)
                && !has(Capability::RayTracingOpacityMicromapKHR)
        };
        if self.doubts_orderings {
            orderings(inst).for_each(|operand| judge(operand, &|_| true));
        }
        match inst.opcode() {
            Op::TraceRayKHR => judge(view::TraceRayKHR(inst).ray_flags(), &forces_micromap),
            Op::RayQueryInitializeKHR => judge(view::RayQueryInitializeKHR(inst).ray_flags(), &forces_micromap),
            Op::ImageGatherQCOM => judge(view::ImageGatherQCOM(inst).mode(), &|mode| match GatherModes(mode as u32) {
                GatherModes::Gather4x1QCOM => !has(Capability::ImageGatherLinearQCOM),
                mode => mode.info().is_none() || !has(Capability::ImageGatherExtendedModesQCOM),
            }),
            Op::ReadClockKHR if self.doubts_clocks && !self.doubts_orderings => {
                let is_known =
                    |scope| matches!(Scope(scope as u32), Scope::Subgroup | Scope::Workgroup | Scope::Device);
                judge(view::ReadClockKHR(inst).scope(), &|scope| !is_known(scope));
            }
            Op::SetMeshOutputsEXT => {
                let outputs = view::SetMeshOutputsEXT(inst);
                let [vertices, primitives] = *self.mesh_limits.get_or_insert_with(|| mesh_limits(inst.module()));
                judge(outputs.vertex_count(), &|count| count > vertices.into());
                judge(outputs.primitive_count(), &|count| count > primitives.into());
            }
            Op::CopyMemorySized => {
                // Whether a shader may copy less than whole words depends on its storage classes.
                let size = view::CopyMemorySized(inst).size();
                let is_odd = |bytes| bytes % 4 != 0 && has(Capability::Shader) && !has(Capability::Int8);
                judge(size, &|bytes| bytes == 0 || is_negative(size) || is_odd(bytes));
            }
            Op::PtrAccessChain | Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => {
                let Some(chain @ AccessChain { element: Some(element), .. }) = AccessChain::of(inst) else { return };
                judge(element, &|step| step != 0 && chain.start().is_block());
            }
            _ => {}
        }
    }
}

#[inline]
fn is_negative(id: IdRef<'_>) -> bool {
    !id.ty().is_unsigned() && id.const_i64().is_some_and(|value| value < 0)
}

/// Finds where a global instruction is a negative index.
#[inline]
pub(super) fn negative_indexes(inst: InstRef<'_>, exposed: &mut Exposed) {
    let Some(constant) = inst.result().filter(|&id| inst.opcode() == Op::Constant && is_negative(id)) else { return };
    for used in constant.uses().filter(|used| used.opcode().class() == OpClass::Memory) {
        if used.name() == "Indexes" && is_logical(used.inst().ty()) {
            exposed.add(used.id(), Cure::Copy);
        }
    }
}

fn mesh_limits(module: &Module) -> [u32; 2] {
    [ExecutionMode::OutputVertices, ExecutionMode::OutputPrimitivesEXT].map(|wanted| {
        let modes = module.section(Section::ExecutionModes).map(|inst| view::ExecutionMode(inst).mode());
        let limits = modes.filter(|mode| mode.value == wanted).filter_map(|mode| mode.parameters().next());
        limits.map(Operand::word).min().unwrap_or(u32::MAX)
    })
}
