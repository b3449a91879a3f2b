//! The operands of single decorations, and what they ask of their targets.

use super::{Applied, descriptor_type};
use crate::rules::is_handle;
use crate::rules::memory::{find_part, uniform_scope};
use crate::rules::prelude::*;
use crate::rules::signature::INT;
use spirea_ir::analysis::provenance::data_type;

rules! {
    GLSL_LAYOUT = "decoration/glsl-layout", "Vulkan Environment for SPIR-V", "Vulkan has no GLSLShared or GLSLPacked layouts.", "VUID-StandaloneSpirv-GLSLShared-04669";
    FAST_MATH = "decoration/fast-math", "FP Fast Math Mode", "AllowTransform comes with AllowContract and AllowReassoc.";
    ROUNDING = "decoration/rounding-mode", "Validation Rules for Shader Capabilities", "In a shader, FPRoundingMode is on an OpFConvert whose result is only stored, as 16-bit floats, to a buffer or an interface.";
    KERNEL_ROUNDING = "decoration/kernel-rounding-mode", "Decoration", "In a kernel, FPRoundingMode is on a conversion to or from floats or, with a capability, on a division or a square root.";
    ROUNDING_DIRECTION = "decoration/rounding-direction", "Vulkan Environment for SPIR-V", "Vulkan rounds to nearest even or towards zero.", "VUID-StandaloneSpirv-FPRoundingMode-04675";
    ACCESS = "decoration/access", "Decoration", "NonWritable and NonReadable are on storage images, tensors and buffers; from SPIR-V 1.4, NonWritable also on Private and Function variables.";
    MEMORY_MODEL = "decoration/memory-model", "Decoration", "The Vulkan memory model has no Coherent or Volatile decorations.";
    DESCRIPTOR = "decoration/descriptor-layout", "SPV_EXT_descriptor_heap", "ArrayStrideIdEXT and OffsetIdEXT lay out types that hold descriptors, by 32-bit integers, and a stride is not 0.";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

/// Checks what holds of a decoration whatever its target.
#[inline(always)]
pub(super) fn operands<'m>(cx: &Context<'m>, applied: Applied<'m>) -> Check {
    let Applied { kind, inst, .. } = applied;
    match kind {
        Decoration::GLSLShared | Decoration::GLSLPacked => ensure!(
            !cx.vulkan,
            GLSL_LAYOUT, inst, "Vulkan has no {kind} layout"; .help("give each member an Offset instead")
        ),
        Decoration::FPFastMathMode => {
            let mode = FPFastMathMode(applied.value());
            ensure!(
                !mode.contains(FPFastMathMode::AllowTransform)
                    || mode.contains(FPFastMathMode::AllowContract | FPFastMathMode::AllowReassoc),
                FAST_MATH,
                applied.parameters().next(),
                "AllowTransform needs both AllowContract and AllowReassoc, but the mode is {mode}"
            );
        }
        Decoration::ArrayStrideIdEXT | Decoration::OffsetIdEXT => {
            let Some(bytes) = applied.parameters().next().map(Operand::id) else { return Ok(()) };
            INT.bits(&[32]).check(inst, bytes, &DESCRIPTOR)?;
            ensure!(
                kind == Decoration::OffsetIdEXT || bytes.const_u64() != Some(0),
                DESCRIPTOR, bytes, "a stride must be positive, but {bytes} is 0"; .related(bytes.def(), "defined here")
            );
        }
        _ => {}
    }
    Ok(())
}

/// Checks what a decoration asks of its target, which is of the right kind.
#[inline(always)]
pub(super) fn check<'m>(cx: &Context<'m>, applied: Applied<'m>) -> Check {
    match applied.kind {
        Decoration::FPRoundingMode if cx.has(Capability::Shader) => rounding_mode(cx, applied),
        Decoration::FPRoundingMode if cx.has(Capability::Kernel) => kernel_rounding_mode(cx, applied.target),
        Decoration::NonWritable | Decoration::NonReadable => access(cx, applied),
        Decoration::UniformId => applied.parameters().try_for_each(|scope| {
            uniform_scope(cx, applied.inst, applied.target, scope.id())
                .map_err(|error| error.related(applied.target.def(), "the target"))
        }),
        _ => memory_model(cx, applied),
    }
}

#[inline(always)]
pub(super) fn memory_model<'m>(cx: &Context<'m>, Applied { kind, inst, target }: Applied<'m>) -> Check {
    let replacement = match kind {
        Decoration::Coherent => "the MakePointerAvailable and MakePointerVisible operands",
        Decoration::Volatile => "the Volatile operand",
        _ => return Ok(()),
    };
    ensure!(
        cx.module.memory_model() != MemoryModel::Vulkan,
        MEMORY_MODEL, inst, "the Vulkan memory model has no {kind} decoration";
        .related(target.def(), "the target").help(format!("use {replacement} on each access instead"))
    );
    Ok(())
}

pub(super) fn holds_descriptors<'m>(cx: &Context<'m>, Applied { kind, target, .. }: Applied<'m>) -> Check {
    let ty = target.as_type();
    let is_descriptor = |part: Type<'m>| is_handle(part) || part.opcode() == Op::TypeBufferEXT;
    ensure!(
        find_part(&cx.state.decorations.descriptors, ty, is_descriptor).is_some(),
        DESCRIPTOR, target, "{kind} is for types that hold descriptors, but {ty} holds none";
        .related(ty, "the type").help("use Offset and ArrayStride, with literals")
    );
    Ok(())
}

fn kernel_rounding_mode<'m>(cx: &Context<'m>, target: IdRef<'m>) -> Check {
    let is_root = target.def().and_then(InstRef::ext) == Some((ExtSet::OpenCl, OpenCl::sqrt.0));
    let title = target.def().map_or("", InstRef::title);
    match target.opcode() {
        Op::ConvertFToU | Op::ConvertFToS | Op::ConvertSToF | Op::ConvertUToF | Op::FConvert => {}
        opcode if opcode == Op::FDiv || is_root => ensure!(
            cx.has(Capability::RoundedDivideSqrtINTEL),
            KERNEL_ROUNDING, target, "{target} comes from {title}, which takes a rounding mode only with a capability";
            .related(target.def(), "defined here").help("declare `OpCapability RoundedDivideSqrtINTEL`")
        ),
        _ => fail!(
            KERNEL_ROUNDING, target, "FPRoundingMode is for conversions to or from floats, but {target} comes from {title}";
            .related(target.def(), "defined here")
        ),
    }
    Ok(())
}

fn rounding_mode<'m>(cx: &Context<'m>, applied: Applied<'m>) -> Check {
    use StorageClass as S;
    const STORAGE: [StorageClass; 6] =
        [S::StorageBuffer, S::PhysicalStorageBuffer, S::Uniform, S::PushConstant, S::Input, S::Output];
    let (target, mode) = (applied.target, FPRoundingMode(applied.value()));
    ensure!(
        target.opcode() == Op::FConvert,
        ROUNDING, target, "in a shader, FPRoundingMode is for OpFConvert, but {target} is an {}", target.opcode();
        .related(target.def(), "defined here")
    );
    ensure!(
        !cx.vulkan || matches!(mode, FPRoundingMode::RTE | FPRoundingMode::RTZ),
        ROUNDING_DIRECTION, applied.parameters().next(), "Vulkan rounds with RTE or RTZ, not with {mode}";
        .related(target.def(), "the conversion")
    );
    for user in target.users() {
        if user.is_global() || user.opcode() == Op::FConvert || user.is_non_semantic() || user.is_debug_info() {
            continue;
        }
        let pointer = user.cast::<view::Store>().map(|store| store.pointer().ty());
        let is_half = target.ty().is(Class::SCALAR_OR_VECTOR, Class::FLOAT) && target.ty().width() == 16;
        ensure!(
            is_half && pointer.and_then(Type::storage_class).is_some_and(|class| STORAGE.contains(&class)),
            ROUNDING, user, "{target} has a rounding mode, so it can only be stored, as 16-bit floats, to {} storage", one_of(STORAGE);
            .related(target.def(), "the conversion").related(applied.inst, "its rounding mode")
        );
    }
    Ok(())
}

fn access<'m>(cx: &Context<'m>, Applied { kind, target, .. }: Applied<'m>) -> Check {
    let (held, is_read_only) = (descriptor_type(data_type(target)), kind == Decoration::NonWritable);
    let is_local = matches!(target.ty().storage_class(), Some(StorageClass::Private | StorageClass::Function));
    let may_be_local = is_read_only && is_local && target.opcode().is_variable();
    let is_allowed = match (target.opcode(), target.ty().storage_class()) {
        (Op::RawAccessChainNV, _) => true,
        (Op::BufferPointerEXT, class) => !is_read_only || class != Some(StorageClass::Uniform),
        (Op::FunctionParameter, Some(StorageClass::StorageBuffer | StorageClass::Uniform))
            if !has_variable(target.ty()) =>
        {
            false
        }
        (_, Some(StorageClass::StorageBuffer)) => !held.exists() || held.as_id().has_decoration(Decoration::Block),
        (_, Some(StorageClass::Uniform)) => !held.exists() || held.is_block(),
        (_, Some(StorageClass::UniformConstant | StorageClass::TileAttachmentQCOM)) => {
            let is_storage_image = held.cast::<view::TypeImage>().is_some_and(|image| image.sampled() == 2);
            !held.exists() || is_storage_image || held.opcode() == Op::TypeTensorARM
        }
        _ => may_be_local && cx.version >= Version::V1_4,
    };
    if is_allowed {
        return Ok(());
    }
    let error = error!(
        ACCESS,
        target,
        "{kind} is for storage images, tensors and buffer blocks, but {target} is {}",
        target.ty()
    );
    let error = error.related(target.def(), "defined here");
    Err(if may_be_local {
        error.help("from SPIR-V 1.4, Private and Function variables can be NonWritable")
    } else if target.opcode() == Op::FunctionParameter && held.is_block() {
        error.help("a parameter points to a buffer only if some variable has the same pointer type")
    } else {
        error
    })
}

fn has_variable(pointer: Type<'_>) -> bool {
    pointer.as_id().users().take_while(|user| user.is_global()).any(|user| user.opcode().is_variable())
}
