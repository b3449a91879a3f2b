//! `NonSemantic.ClspvReflection`.

use super::origin::{ANY, FUNCTION, Origin, Origins, STRING, U32};
use super::require_version;
use crate::rules::prelude::*;

rules! {
    OPERANDS = "clspv/operands", "NonSemantic.ClspvReflection", "Each operand of a reflection instruction is the constant, the string, or the instruction of the same import that it asks for.";
    ENTRY_POINT = "clspv/kernel", "NonSemantic.ClspvReflection", "Kernel gives the function and the name of a GLCompute entry point.";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

const KERNEL: Origin = Origin::new("a Kernel of the same import", |id| is_sibling(id, ClspvReflection::Kernel));
const INFO: Origin =
    Origin::new("an ArgumentInfo of the same import", |id| is_sibling(id, ClspvReflection::ArgumentInfo));

/// Whether `id` is an `op` of the import that its user belongs to.
fn is_sibling(id: IdRef<'_>, op: ClspvReflection) -> bool {
    let import = |inst: Option<InstRef<'_>>| inst.map(|inst| view::ExtInst(inst).set().id());
    id.ext_op() == Some(op) && import(id.def()) == import(id.operand().map(Operand::inst))
}

origins! { ClspvReflection;
    Kernel => [FUNCTION, STRING, U32, U32, STRING];
    ArgumentInfo => [STRING, STRING, U32, U32, U32];
    ArgumentStorageBuffer | ArgumentUniform | ArgumentSampledImage | ArgumentStorageImage | ArgumentSampler
        | ArgumentStorageTexelBuffer | ArgumentUniformTexelBuffer | ArgumentWorkgroup | ArgumentPodPushConstant
        | ArgumentPointerPushConstant => [KERNEL, U32, U32, U32, INFO];
    ArgumentPodStorageBuffer | ArgumentPodUniform | ArgumentPointerUniform => [KERNEL, U32, U32, U32, U32, U32, INFO];
    PropertyRequiredWorkgroupSize | ImageArgumentInfoChannelOrderPushConstant | NormalizedSamplerMaskPushConstant
        | ImageArgumentInfoChannelDataTypePushConstant => [KERNEL, U32, U32, U32];
    ImageArgumentInfoChannelOrderUniform | ImageArgumentInfoChannelDataTypeUniform => [KERNEL, U32, U32, U32, U32, U32];
    SpecConstantWorkDim | SpecConstantSubgroupMaxSize => [U32];
    PushConstantGlobalOffset | PushConstantEnqueuedLocalSize | PushConstantGlobalSize | PushConstantRegionOffset
        | PushConstantNumWorkgroups | PushConstantRegionGroupOffset => [U32; 2];
    SpecConstantWorkgroupSize | SpecConstantGlobalOffset | LiteralSampler | ProgramScopeVariablePointerRelocation
        | PrintfBufferStorageBuffer | PrintfBufferPointerPushConstant => [U32; 3];
    ConstantDataStorageBuffer | ConstantDataUniform | ProgramScopeVariablesStorageBuffer
        | ConstantDataPointerPushConstant | ProgramScopeVariablePointerPushConstant => [U32, U32, STRING];
    PrintfInfo => [U32, STRING], many [U32];
    WorkgroupVariableSize => [ANY, U32];
}

/// The first instruction of each version after 1. Later versions only append.
const ADDITIONS: [ClspvReflection; 6] = [
    ClspvReflection::SpecConstantSubgroupMaxSize,
    ClspvReflection::ArgumentPointerPushConstant,
    ClspvReflection::ArgumentStorageTexelBuffer,
    ClspvReflection::ConstantDataPointerPushConstant,
    ClspvReflection::NormalizedSamplerMaskPushConstant,
    ClspvReflection::WorkgroupVariableSize,
];

pub(super) fn check(inst: view::ExtInst<'_>, op: ClspvReflection) -> Check {
    if op >= ADDITIONS[0] && op.info().is_some() {
        require_version(inst, "", 1 + ADDITIONS.partition_point(|&first| first <= op) as u32)?;
    }
    origins(op).check(inst, &OPERANDS)?;
    inst.cast().map_or(Ok(()), kernel)
}

fn kernel(inst: view::clspv_reflection::Kernel<'_>) -> Check {
    if inst.num_arguments().is_some() {
        require_version(view::ExtInst(*inst), "the NumArguments of ", 5)?;
    }
    let (function, name) = (inst.kernel(), inst.name().cast().map(view::String::string));
    let mut entries = function.users().filter(|user| user.opcode() == Op::EntryPoint).map(EntryPoint);
    let Some(first) = entries.clone().next() else {
        fail!(ENTRY_POINT, function, "Kernel must describe an entry point, but {function} is none")
    };
    if let Some(entry) = entries.clone().find(|entry| entry.model() != ExecutionModel::GLCompute) {
        fail!(
            ENTRY_POINT, function, "Kernel is only for GLCompute, but {function} is a {} entry point", entry.model();
            .related(entry, "the entry point")
        );
    }
    ensure!(
        entries.any(|entry| Some(entry.name()) == name),
        ENTRY_POINT, inst.name(), "the Name of Kernel must be that of its entry point, \"{}\"", first.name();
        .related(first, "the entry point")
    );
    Ok(())
}
