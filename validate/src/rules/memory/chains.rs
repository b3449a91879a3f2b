//! Access chains.

use super::accesses::twin_note;
use super::{is_block_array, logical, pointers, values_of};
use crate::rules::prelude::*;
use crate::rules::signature::{ANY, INT, Signature};
use spirea_ir::analysis::layout::stride_decoration;
use spirea_ir::analysis::provenance::{AccessChain, Found, data_type, is_logical};

rules! {
    RESULT = "access-chain/result-type", "OpAccessChain", "An access chain gives a pointer, in its base's storage class, to the type that its indexes reach.";
    BASE_TYPE = "access-chain/base-type", "SPV_KHR_untyped_pointers", "An untyped chain's base type is not a pointer, and is an array of blocks exactly when its base is that array.";
    INDEX = "access-chain/index", "OpAccessChain", "Each index is an integer that goes into a composite; into a structure, it is a constant that names a member.";
    NEGATIVE = "access-chain/negative-index", "Universal Validation Rules", "A constant index from a logical pointer is not negative.";
    COUNT = "access-chain/index-count", "Universal Limits", "An access chain has no more indexes than the limit allows.";
    ELEMENT = "access-chain/element", "OpPtrAccessChain", "The Element operand is an integer, and does not step from one block to another.";
    STRIDE = "access-chain/stride", "OpPtrAccessChain", "In an explicit layout, the base of OpPtrAccessChain has a type with an ArrayStride.";
    POINTER_BASE = "access-chain/pointer-base", "Vulkan: Standalone SPIR-V Validation", "OpPtrAccessChain is for physical pointers, and for the logical ones that a variable pointers capability covers.", "VUID-StandaloneSpirv-Base-07650", "VUID-StandaloneSpirv-Base-07651", "VUID-StandaloneSpirv-Base-07652";
    ROW_MAJOR = "access-chain/row-major", "Vulkan: Standalone SPIR-V Validation", "With PhysicalStorageBuffer64 addressing, a chain into a RowMajor matrix is only loaded from and stored to.", "VUID-StandaloneSpirv-PhysicalStorageBuffer64-04709";
    RAW = "access-chain/raw", "SPV_NV_raw_access_chains", "A raw chain points to a scalar or a vector in a buffer, from a constant stride and a 32-bit index and offset.";
    ROBUSTNESS = "access-chain/raw-robustness", "SPV_NV_raw_access_chains", "A raw chain has at most one kind of robustness, for a bound buffer; that for elements needs a stride.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        AccessChain | InBoundsAccessChain => |cx, inst: view::AccessChain<'_>| if is_plain(cx, inst, inst.indexes()) { Ok(()) } else { chain(cx, *inst) },
        InBoundsPtrAccessChain => |cx, inst| if is_plain_step(cx, inst) { Ok(()) } else { chain(cx, *inst) },
        PtrAccessChain | UntypedAccessChainKHR
            | UntypedInBoundsAccessChainKHR | UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR => chain,
        RawAccessChainNV => raw_chain,
    },
    on_module: &[(Phase::Instructions, row_major_chains)],
    ..Family::EMPTY
};

/// Whether a typed chain is of the frequent kind that [`chain`] accepts at a glance.
#[cfg_attr(not(debug_assertions), inline(always))]
fn is_plain<'m>(cx: &Context<'m>, chain: view::AccessChain<'m>, indexes: spirea_ir::Ids<'m>) -> bool {
    let (base, result) = (chain.base().ty(), chain.ty());
    if !result.is_typed_pointer()
        || result.storage_class() != base.storage_class()
        || indexes.len() > cx.options.limits.access_chain_indexes as usize
    {
        return false;
    }
    let mut reached = base.pointee();
    for index in indexes {
        let (ty, is_struct) = (index.ty(), reached.is_struct());
        if !ty.is_int32() {
            return false;
        }
        let is_read = index.opcode() == Op::Constant && (is_struct || !ty.is_unsigned());
        let value = is_read.then(|| view::Constant(index.def()?).value().first().copied()).flatten();
        reached = match value {
            Some(value) if value.cast_signed() >= 0 => reached.part(value),
            None if !is_struct => reached.element(),
            _ => return false,
        };
        if !reached.exists() {
            return false;
        }
    }
    reached.exists() && reached == result.pointee() && !base.pointee().contains(Contents::TENSOR)
}

/// As [`is_plain`], for a chain that first steps to another element.
#[inline]
fn is_plain_step<'m>(cx: &Context<'m>, chain: view::InBoundsPtrAccessChain<'m>) -> bool {
    chain.element().ty().is_int() && is_plain(cx, view::AccessChain(*chain), chain.indexes())
}

#[inline(never)]
fn chain<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let Some(chain) = AccessChain::of(inst) else { return Ok(()) };
    let (base, result, is_untyped) = (chain.base, inst.ty(), chain.base_type.is_some());
    let pointer_type = if is_untyped { Op::TypeUntypedPointerKHR } else { Op::TypePointer };
    ensure!(
        result.opcode() == pointer_type,
        RESULT,
        inst.result_type(),
        "the result type of {} must be an {pointer_type}, but is {result}",
        inst.title()
    );
    let class = if is_untyped { pointers::operand(inst, base)? } else { pointers::typed_operand(inst, base)? };
    ensure!(
        result.storage_class() == Some(class),
        RESULT, inst.result_type(), "the result must point into {class} storage as {base} does, but is {result}";
        .related(base.def(), "the base")
    );
    if let Some(base_type) = chain.base_type {
        untyped_base(cx, base, base_type)?;
    }
    let (count, limit) = (chain.indexes.len(), cx.options.limits.access_chain_indexes);
    ensure!(
        count <= limit as usize,
        COUNT, inst, "{} has {count} indexes, but the limit is {limit}", inst.title();
        .help("`--max-access-chain-indexes` raises the limit")
    );
    let mut reached = chain.start();
    for index in chain.indexes.clone() {
        reached = step(cx, result, reached, index)?;
    }
    let pointee = result.pointee();
    ensure!(
        is_untyped || reached == pointee,
        RESULT, inst.result_type(), "the indexes reach {reached}, but the result points to {pointee}{}", twin_note(reached, pointee);
        .related(base.def(), format!("the base points to {}", chain.start()))
    );
    chain.element.map_or(Ok(()), |by| element(cx, inst, &chain, by, class))
}

#[inline]
fn step<'m>(cx: &Context<'m>, pointer: Type<'m>, ty: Type<'m>, index: IdRef<'m>) -> Check<Type<'m>> {
    ensure!(
        index.ty().is_int(),
        INDEX, index, "an index must be an integer scalar, but {index} is {}", index.ty(); .related(index.def(), "defined here")
    );
    if ty.is_struct() {
        let Some(member) = index.const_u64() else {
            fail!(
                INDEX, index, "an index into {ty} must be an OpConstant, but {index} comes from {}", index.opcode();
                .related(index.def(), "defined here")
            );
        };
        ensure!(
            member < ty.count().into(),
            INDEX, index, "{ty} has no member {member}: it has {}, counted from 0", ty.count(); .related(ty, "the structure")
        );
        return Ok(ty.member(member as u32));
    }
    ensure!(ty.is_composite(), INDEX, index, "{index} is one index too many: {ty} has no parts");
    if !index.ty().is_unsigned()
        && let Some(value @ ..0) = index.const_i64()
    {
        ensure!(
            !is_logical(pointer) || cx.options.relaxes_logical_pointers(),
            NEGATIVE, index, "an index into {ty} cannot be negative, but {index} is {value}"; .related(index.def(), "defined here")
        );
    }
    Ok(ty.element())
}

fn untyped_base<'m>(cx: &Context<'m>, base: IdRef<'m>, base_type: IdRef<'m>) -> Check {
    let ty = base_type.as_type();
    ensure!(
        ty.exists() && !ty.is_pointer(),
        BASE_TYPE,
        base_type,
        "the base type must be a type other than a pointer, but {base_type} comes from {}",
        base_type.opcode()
    );
    let declared = match cx.state.memory.copied_variables(base) {
        Found::One(variable) => data_type(variable),
        _ => base.ty().pointee(),
    };
    ensure!(
        declared == ty || !declared.exists() || !(is_block_array(declared) || ty.without_arrays().is_block() && ty.is_array()),
        BASE_TYPE, base_type,
        "an array of blocks cannot be reinterpreted, but {base} points to {declared} and is read as {ty}{}", twin_note(declared, ty);
        .related(base.def(), "the base")
    );
    Ok(())
}

fn element<'m>(
    cx: &Context<'m>,
    inst: InstRef<'m>,
    chain: &AccessChain<'m>,
    by: IdRef<'m>,
    class: StorageClass,
) -> Check {
    let (base, title) = (chain.base, inst.title());
    INT.check(inst, by, &ELEMENT)?;
    if inst.opcode() == Op::InBoundsPtrAccessChain {
        return Ok(());
    }
    ensure!(
        !chain.start().is_block() || by.const_u64().is_none_or(|by| by == 0),
        ELEMENT,
        by,
        "{base} points to the block {}, which has no neighbours, so {by} must be 0",
        chain.start()
    );
    let is_laid_out = match class {
        StorageClass::Uniform
        | StorageClass::StorageBuffer
        | StorageClass::PhysicalStorageBuffer
        | StorageClass::PushConstant => true,
        StorageClass::Workgroup => cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR),
        _ => false,
    };
    ensure!(
        !is_laid_out || !cx.has(Capability::Shader) || stride_decoration(base.ty()).is_some(),
        STRIDE, base, "{title} steps by the ArrayStride of its base's type, but {} has none", base.ty();
        .related(base.ty(), "the pointer type").help(format!("decorate {} with ArrayStride", base.ty().as_id()))
    );
    let is_covered = !is_logical(base.ty()) || logical::may_vary(cx, class);
    let vuid = match class {
        StorageClass::Workgroup => "07651",
        StorageClass::StorageBuffer => "07652",
        _ => "07650",
    };
    ensure!(
        is_covered || !cx.vulkan,
        POINTER_BASE, base, "{title} cannot step from {base}, a logical pointer into {class} storage";
        .vuid(vuid).help(logical::advice(base.ty()))
    );
    Ok(())
}

/// The parts of a row-major column lie apart, which a pointer that is passed on could not show.
fn row_major_chains(cx: &Context<'_>) {
    if !cx.vulkan || cx.module.addressing_model() != AddressingModel::PhysicalStorageBuffer64 {
        return;
    }
    let declared = cx.module.section(Section::Globals).filter(|inst| inst.opcode() == Op::TypePointer);
    let is_inner = |pointer: &Type<'_>| pointer.pointee().is(Class::SCALAR_OR_VECTOR, Class::FLOAT);
    for pointer in declared.map(|inst| cx.module.id(inst.id()).as_type()).filter(is_inner) {
        cx.report(values_of(pointer).try_for_each(|inst| row_major_uses(cx, inst)));
    }
}

fn row_major_uses(cx: &Context<'_>, inst: InstRef<'_>) -> Check {
    let Some(chain) = AccessChain::of(inst).filter(|chain| chain.start().contains(Contents::MATRIX)) else {
        return Ok(());
    };
    let steps = || chain.types().zip(chain.indexes.clone());
    let member = steps().filter(|(ty, _)| ty.is_struct()).last();
    let row_major = member.and_then(|(ty, index)| ty.member_decoration(index.const_u32()?, Decoration::RowMajor));
    if row_major.is_none() || !steps().any(|(ty, _)| ty.is_matrix()) || cx.is_faulty(inst.id()) {
        return Ok(());
    }
    for used in cx.module.id(inst.id()).uses() {
        let user = used.inst();
        let is_access =
            user.opcode() == Op::Load || user.cast().is_some_and(|store: view::Store<'_>| store.object() != used.id());
        ensure!(
            is_access || user.is_global() || user.is_non_semantic(),
            ROW_MAJOR, used, "{} points into a RowMajor matrix, so only OpLoad and OpStore can take it, not {}", used.id(), user.title();
            .related(inst, "defined here").related(row_major, "decorated here")
            .help("load the value first, or reach the component in one access chain")
        );
    }
    Ok(())
}

fn raw_chain<'m>(_: &Context<'m>, chain: view::RawAccessChainNV<'m>) -> Check {
    const INTEGERS: Signature = Signature::new(ANY, &[ANY, INT, INT.bits(&[32]), INT.bits(&[32])]);
    let (result, stride) = (chain.ty(), chain.byte_stride());
    let (class, pointee) = (result.storage_class().filter(|_| result.is_typed_pointer()), result.pointee());
    ensure!(
        matches!(
            class,
            Some(StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer | StorageClass::Uniform)
        ),
        RAW,
        chain.result_type(),
        "a raw chain gives a typed pointer into StorageBuffer, PhysicalStorageBuffer or Uniform storage, not {result}"
    );
    ensure!(
        !(pointee.is_sized_array() || pointee.is_matrix() || pointee.is_struct()),
        RAW,
        chain.result_type(),
        "a raw chain cannot point to an array, a matrix or a structure, but points to {pointee}"
    );
    INTEGERS.check(*chain, &RAW)?;
    ensure!(
        stride.opcode() == Op::Constant,
        RAW, stride, "the stride must be an OpConstant, but {stride} comes from {}", stride.opcode(); .related(stride.def(), "defined here")
    );
    let robustness = chain.raw_access_chain_operands().unwrap_or_default();
    let per_element = robustness.contains(RawAccessChainOperands::RobustnessPerElementNV);
    ensure!(
        !(per_element && robustness.contains(RawAccessChainOperands::RobustnessPerComponentNV)),
        ROBUSTNESS,
        *chain,
        "a raw chain takes RobustnessPerComponentNV or RobustnessPerElementNV, but has both"
    );
    ensure!(
        !per_element || stride.const_u64() != Some(0),
        ROBUSTNESS,
        stride,
        "RobustnessPerElementNV needs the size of an element, but the stride {stride} is 0"
    );
    ensure!(
        robustness.is_empty() || class != Some(StorageClass::PhysicalStorageBuffer),
        ROBUSTNESS,
        *chain,
        "{robustness} needs a buffer's size, which a PhysicalStorageBuffer pointer lacks"
    );
    Ok(())
}
