//! Barriers.

use super::{execution_scope, semantics};
use crate::rules::prelude::*;
use crate::rules::signature::{INT, Signature, Want};

rules! {
    STAGE = "barrier/stage", "OpControlBarrier", "Before SPIR-V 1.3, OpControlBarrier is only for stages that have workgroups.";
    SPLIT_STAGE = "barrier/split-stage", "SPV_EXT_split_barrier", "Split barriers are for compute shaders and kernels.", "VUID-StandaloneSpirv-SplitBarrierEXT-13552";
    NAMED = "barrier/named", "OpNamedBarrierInitialize", "A named barrier is an OpTypeNamedBarrier, made from a 32-bit count of subgroups.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        ControlBarrier | ControlBarrierArriveEXT | ControlBarrierWaitEXT => control,
        MemoryBarrier => memory,
        NamedBarrierInitialize => |_, inst| INITIALIZE.check(inst, &NAMED),
        MemoryNamedBarrier => named,
    },
    ..Family::EMPTY
};

const NAMED_BARRIER: Want = Want::custom("a named barrier", |ty, _| ty.opcode() == Op::TypeNamedBarrier);
const INITIALIZE: Signature = Signature::new(NAMED_BARRIER, &[INT.bits(&[32])]);

fn control<'m>(cx: &Context<'m>, barrier: view::ControlBarrier<'m>) -> Check {
    const COMPUTE: Stages = Stages::COMPUTE.or(Stages::KERNEL);
    const GROUPED: Stages = Stages::any(&[COMPUTE, Stages::TESSELLATION_CONTROL, Stages::TASK_NV, Stages::MESH_NV]);
    static EARLY: Limit = Limit::new(&STAGE, "before SPIR-V 1.3", GROUPED);
    static SPLIT: Limit = Limit::new(&SPLIT_STAGE, "", COMPUTE);
    if barrier.opcode() != Op::ControlBarrier {
        cx.limit(*barrier, &SPLIT);
    } else if cx.version < Version::V1_3 {
        cx.limit(*barrier, &EARLY);
    }
    execution_scope(cx, *barrier, barrier.execution())?;
    semantics::ordering(cx, *barrier, barrier.memory(), barrier.semantics())
}

fn memory<'m>(cx: &Context<'m>, barrier: view::MemoryBarrier<'m>) -> Check {
    semantics::ordering(cx, *barrier, barrier.memory(), barrier.semantics())
}

fn named<'m>(cx: &Context<'m>, barrier: view::MemoryNamedBarrier<'m>) -> Check {
    NAMED_BARRIER.check(*barrier, barrier.named_barrier(), &NAMED)?;
    semantics::ordering(cx, *barrier, barrier.memory(), barrier.semantics())
}
