//! Non-uniform instructions, which work on the active invocations of a subgroup.

use super::encodings::ieee;
use super::prelude::*;
use crate::rules::memory::execution_scope;

rules! {
    TYPES = "non-uniform/types", "Non-Uniform Instructions", "A non-uniform instruction's result and operands have the types that its opcode works on.";
    CONSTANT_LANE = "non-uniform/constant-lane", "Non-Uniform Instructions", "The direction of a quad swap is a constant, and before SPIR-V 1.5 so is the invocation that a broadcast reads.";
    CLUSTER = "non-uniform/cluster-size", "Non-Uniform Instructions", "A clustered operation has a constant, unsigned cluster size, which for a rotation is a power of two.";
    PARTITION = "non-uniform/partition", "SPV_EXT_shader_subgroup_partitioned", "A partitioned operation has a ballot that says which invocations belong together.";
    BIT_COUNT = "non-uniform/vulkan-bit-count", "Vulkan: Standalone SPIR-V Validation", "In Vulkan, a ballot's bits are counted by Reduce, InclusiveScan or ExclusiveScan.", "VUID-StandaloneSpirv-OpGroupNonUniformBallotBitCount-04685";
}

/// `scope` checks this operand.
const SCOPE: Want = ANY;
const OPERATION: Want = ANY;
const BALLOT: Want = UNSIGNED.vector().counts(&[4]);

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: signatures! {
        check(TYPES);
        GroupNonUniformElect: () -> BOOL => scope;
        GroupNonUniformAll | GroupNonUniformAny: (SCOPE, BOOL) -> BOOL => scope;
        GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR: (BOOL) -> BOOL;
        GroupNonUniformAllEqual: (SCOPE, COMPONENTS) -> BOOL => scope => value;
        GroupNonUniformBroadcastFirst | GroupNonUniformShuffle | GroupNonUniformShuffleXor | GroupNonUniformShuffleUp
        | GroupNonUniformShuffleDown: (SCOPE, RESULT, UNSIGNED) -> COMPONENTS => scope => value;
        GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast
        | GroupNonUniformQuadSwap: (SCOPE, RESULT, UNSIGNED) -> COMPONENTS => scope => value => constant_lane;
        GroupNonUniformRotateKHR: (SCOPE, RESULT, UNSIGNED) -> COMPONENTS => scope => value => rotation_cluster;
        GroupNonUniformBallot: (SCOPE, BOOL) -> BALLOT => scope;
        GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract: (SCOPE, BALLOT, UNSIGNED) -> BOOL => scope;
        GroupNonUniformBallotBitCount: (SCOPE, OPERATION, BALLOT) -> UNSIGNED => scope => bit_count;
        GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB: (SCOPE, BALLOT) -> UNSIGNED => scope;
        GroupNonUniformIAdd | GroupNonUniformIMul | GroupNonUniformSMin | GroupNonUniformSMax | GroupNonUniformBitwiseAnd
        | GroupNonUniformBitwiseOr | GroupNonUniformBitwiseXor: (SCOPE, OPERATION, RESULT) -> INTS => scope => operation;
        GroupNonUniformUMin | GroupNonUniformUMax: (SCOPE, OPERATION, RESULT) -> UNSIGNEDS => scope => operation;
        GroupNonUniformFAdd | GroupNonUniformFMul | GroupNonUniformFMin
        | GroupNonUniformFMax: (SCOPE, OPERATION, RESULT) -> FLOATS => scope => operation;
        GroupNonUniformLogicalAnd | GroupNonUniformLogicalOr
        | GroupNonUniformLogicalXor: (SCOPE, OPERATION, RESULT) -> BOOLS => scope => operation;
    },
    ..Family::EMPTY
};

fn scope<'m>(cx: &Context<'m>, inst: view::GroupNonUniformElect<'m>) -> Check {
    execution_scope(cx, *inst, inst.execution())
}

fn value(_: &Context<'_>, inst: view::GroupNonUniformAllEqual<'_>) -> Check {
    ieee(*inst, inst.value())
}

fn constant_lane(cx: &Context<'_>, inst: view::GroupNonUniformBroadcast<'_>) -> Check {
    let check = || ANY.constant().check(*inst, inst.invocation_id(), &CONSTANT_LANE);
    match inst.opcode() {
        Op::GroupNonUniformQuadSwap => check(),
        _ if cx.version < Version::V1_5 => {
            check().map_err(|error| error.help("from SPIR-V 1.5, it need only be dynamically uniform"))
        }
        _ => Ok(()),
    }
}

fn rotation_cluster(_: &Context<'_>, inst: view::GroupNonUniformRotateKHR<'_>) -> Check {
    let Some(size) = inst.cluster_size() else { return Ok(()) };
    UNSIGNED.constant().check(*inst, size, &CLUSTER)?;
    if let Some(number) = size.const_u64() {
        ensure!(
            number.is_power_of_two(),
            CLUSTER, size, "the ClusterSize of a rotation must be a power of two, but {size} is {number}";
            .related(size.def(), "defined here")
        );
    }
    Ok(())
}

fn bit_count(cx: &Context<'_>, inst: view::GroupNonUniformBallotBitCount<'_>) -> Check {
    use GroupOperation as G;
    ensure!(
        !cx.vulkan || matches!(inst.operation(), G::Reduce | G::InclusiveScan | G::ExclusiveScan),
        BIT_COUNT,
        inst,
        "Vulkan counts a ballot's bits by Reduce, InclusiveScan or ExclusiveScan, not by {}",
        inst.operation()
    );
    Ok(())
}

/// Checks an arithmetic instruction, whose last operand is a cluster size or a ballot, as its operation demands.
fn operation(_: &Context<'_>, inst: view::GroupNonUniformIAdd<'_>) -> Check {
    use GroupOperation as G;
    ieee(*inst, inst.value())?;
    let operation = inst.operation();
    let partitioned =
        matches!(operation, G::PartitionedReduceEXT | G::PartitionedInclusiveScanEXT | G::PartitionedExclusiveScanEXT);
    match inst.cluster_size() {
        Some(ballot) if partitioned => INT.vector().counts(&[4]).check(*inst, ballot, &PARTITION),
        Some(size) => UNSIGNED.constant().check(*inst, size, &CLUSTER),
        None if partitioned => fail!(PARTITION, inst, "{operation} needs a ballot after the value"),
        None if operation == G::ClusteredReduce => {
            fail!(CLUSTER, inst, "{operation} needs a ClusterSize after the value")
        }
        None => Ok(()),
    }
}
