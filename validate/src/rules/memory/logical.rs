//! What logical pointers may do, with and without variable pointers.

use super::{find_part, is_block_array, pointers, users_of};
use crate::rules::is_variant_condition;
use crate::rules::prelude::*;
use spirea_ir::analysis::provenance::{AccessChain, Found, Reach, Tracer, data_type, is_logical};

rules! {
    ORIGIN = "pointer/origin", "Universal Validation Rules", "A logical pointer comes from a variable, a parameter, an access chain or a copy, unless it is a variable pointer.";
    USE = "pointer/use", "Universal Validation Rules", "A logical pointer is an operand only of instructions that access memory or derive pointers.";
    TARGET = "pointer/variable-target", "Universal Validation Rules", "A variable pointer does not point to an array of blocks, or to a matrix, a part of one or anything that holds one.";
    LENGTH = "pointer/variable-array-length", "Universal Validation Rules", "OpArrayLength does not take a variable pointer.";
    ONE_BUFFER = "pointer/variable-buffers", "Universal Validation Rules", "Without VariablePointers, a choice among pointers stays within one variable.";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

/// When an instruction may give, or take, a logical pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Allowed {
    Always,
    IfVariable,
    Never,
}

#[inline]
fn as_result(opcode: Op) -> Allowed {
    match opcode {
        Op::Variable
        | Op::UntypedVariableKHR
        | Op::AccessChain
        | Op::InBoundsAccessChain
        | Op::UntypedAccessChainKHR
        | Op::UntypedInBoundsAccessChainKHR
        | Op::RawAccessChainNV
        | Op::FunctionParameter
        | Op::CopyObject
        | Op::ImageTexelPointer
        | Op::UntypedImageTexelPointerEXT
        | Op::BufferPointerEXT
        | Op::AllocateNodePayloadsAMDX => Allowed::Always,
        Op::Select
        | Op::Phi
        | Op::Function
        | Op::FunctionCall
        | Op::PtrAccessChain
        | Op::UntypedPtrAccessChainKHR
        | Op::Load
        | Op::ConstantNull => Allowed::IfVariable,
        _ => Allowed::Never,
    }
}

fn as_operand(operand: Operand<'_>) -> Allowed {
    /// The families whose instructions all work through pointers.
    const FAMILIES: &[&str] = &["OpAtomic", "OpRayQuery", "OpHitObject", "OpCooperativeVector", "OpTrace"];
    let opcode = operand.inst().opcode();
    match opcode {
        Op::Load
        | Op::Store
        | Op::CopyMemory
        | Op::CopyMemorySized
        | Op::FunctionCall
        | Op::ArrayLength
        | Op::UntypedArrayLengthKHR
        | Op::ExtInst
        | Op::ExtInstWithForwardRefsKHR
        | Op::PredicatedLoadINTEL
        | Op::PredicatedStoreINTEL
        | Op::CooperativeMatrixLoadKHR
        | Op::CooperativeMatrixStoreKHR
        | Op::CooperativeMatrixLoadNV
        | Op::CooperativeMatrixStoreNV
        | Op::CooperativeMatrixLoadTensorNV
        | Op::CooperativeMatrixStoreTensorNV
        | Op::ExecuteCallableKHR
        | Op::ReorderThreadWithHitObjectNV
        | Op::ReorderThreadWithHitObjectEXT
        | Op::EmitMeshTasksEXT
        | Op::EnqueueNodePayloadsAMDX
        | Op::FinishWritingNodePayloadAMDX
        | Op::NodePayloadArrayLengthAMDX
        | Op::IsNodePayloadValidAMDX
        | Op::GraphEntryPointARM => Allowed::Always,
        Op::Select
        | Op::Phi
        | Op::ReturnValue
        | Op::PtrAccessChain
        | Op::UntypedPtrAccessChainKHR
        | Op::PtrEqual
        | Op::PtrNotEqual
        | Op::PtrDiff => Allowed::IfVariable,
        Op::TraceNV | Op::AllocateNodePayloadsAMDX | Op::MemberDecorate | Op::MemberDecorateString => Allowed::Never,
        _ if is_variant_condition(operand) => Allowed::Never,
        _ if as_result(opcode) == Allowed::Always || opcode.section() < Section::Globals => Allowed::Always,
        _ if opcode.info().is_some_and(|info| FAMILIES.iter().any(|it| info.name.starts_with(it))) => Allowed::Always,
        _ => Allowed::Never,
    }
}

/// Whether the capabilities allow variable pointers into `class`.
pub(super) fn may_vary(cx: &Context<'_>, class: StorageClass) -> bool {
    match class {
        StorageClass::StorageBuffer => cx.has(Capability::VariablePointersStorageBuffer),
        StorageClass::Workgroup => cx.has(Capability::VariablePointers),
        _ => false,
    }
}

/// What would let a pointer of this type be a variable pointer.
pub(super) fn advice(pointer: Type<'_>) -> &'static str {
    match pointer.storage_class() {
        Some(StorageClass::StorageBuffer) => "declare `OpCapability VariablePointersStorageBuffer`",
        Some(StorageClass::Workgroup) => "declare `OpCapability VariablePointers`",
        _ => "only pointers into StorageBuffer and Workgroup storage can be variable pointers",
    }
}

/// A logical pointer type in `ty` that cannot be a variable pointer.
pub(super) fn forbidden_pointer_in<'m>(cx: &Context<'m>, ty: Type<'m>) -> Option<Type<'m>> {
    let is_forbidden =
        |part: Type<'_>| is_logical(part) && !part.storage_class().is_some_and(|class| may_vary(cx, class));
    find_part(&cx.state.memory.memos().forbidden_pointers, ty, is_forbidden)
}

/// The storage class of a pointer that `inst` reads or writes through.
#[inline]
pub(super) fn dereferenced<'m>(cx: &Context<'m>, inst: InstRef<'m>, pointer: IdRef<'m>) -> Check<StorageClass> {
    let class = pointers::operand(inst, pointer)?;
    let allowed = as_result(pointer.opcode());
    if allowed != Allowed::Always && cx.module.addressing_model() == AddressingModel::Logical {
        let is_variable = allowed == Allowed::IfVariable && cx.has(Capability::VariablePointersStorageBuffer);
        // Where the pointer should not exist at all, that is reported at its definition.
        let is_reported =
            !cx.options.relaxes_logical_pointers() && is_logical(pointer.ty()) && !is_exempt(pointer.opcode());
        ensure!(
            is_variable || is_reported,
            ORIGIN, pointer, "under logical addressing, {} cannot go through {pointer}, which comes from {}", inst.title(), pointer.opcode();
            .related(pointer.def(), "defined here")
        );
    }
    Ok(class)
}

/// Whether [`dereferenced`] has nothing against the origin of a pointer outside `PhysicalStorageBuffer`.
#[inline]
pub(super) fn has_plain_origin(cx: &Context<'_>, pointer: IdRef<'_>) -> bool {
    !is_exempt(pointer.opcode()) && !cx.options.relaxes_logical_pointers()
}

/// These have a pointer as their result type without making one that can be followed.
fn is_exempt(opcode: Op) -> bool {
    matches!(opcode, Op::Undef | Op::ConstantFunctionPointerINTEL)
}

/// Checks what gives, and what takes, each value of a pointer type.
pub(super) fn values<'m>(cx: &Context<'m>, ty: Type<'m>, class: StorageClass) -> Check {
    if !is_logical(ty) || cx.options.relaxes_logical_pointers() {
        return Ok(());
    }
    let (pointers, may_vary) = (ty.as_id().uses().filter_map(Operand::typed_result), may_vary(cx, class));
    let mut variable_pointers = may_vary.then(|| cx.state.memory.memos().variable_pointers.borrow_mut());
    let mut check = |inst| {
        result_and_uses(cx, inst, may_vary)?;
        variable_pointers
            .as_mut()
            .filter(|_| inst.opcode() != Op::Function)
            .map_or(Ok(()), |rules| rules.check(cx, inst))
    };
    // The errors among one type's values mostly have one cause, so the first stands for all.
    let mut suspects = pointers.filter(|&pointer| may_vary || !is_plain(pointer)).filter_map(IdRef::def);
    suspects.try_for_each(|inst| check(inst).or_else(|error| unless_faulty(cx, inst, error)))
}

/// Whether the pointer has one of the frequent origins, and only the frequent uses, that are always allowed.
#[cfg_attr(not(debug_assertions), inline(always))]
fn is_plain(pointer: IdRef<'_>) -> bool {
    let is_plain_use = |used: Operand<'_>| {
        matches!(
            used.opcode(),
            Op::Load | Op::Store | Op::AccessChain | Op::FunctionCall | Op::ExtInst | Op::Name | Op::EntryPoint
        ) || used.opcode() == Op::Decorate
    };
    matches!(pointer.opcode(), Op::Variable | Op::AccessChain | Op::FunctionParameter)
        && pointer.uses().all(is_plain_use)
}

#[cold]
fn unless_faulty<'m>(cx: &Context<'m>, inst: InstRef<'m>, error: Box<crate::Diagnostic>) -> Check {
    let user = error.location.map_or(inst, |location| cx.module.inst(location.inst));
    let call_is_faulty = inst.opcode() == Op::Function && users_of(inst).any(|call| cx.is_faulty(call.id()));
    if call_is_faulty || cx.is_faulty(inst.id()) || cx.is_faulty(user.id()) { Ok(()) } else { Err(error) }
}

#[inline(never)]
fn result_and_uses<'m>(cx: &Context<'m>, inst: InstRef<'m>, may_vary: bool) -> Check {
    let pointer = cx.module.id(inst.id());
    match as_result(inst.opcode()) {
        Allowed::Always => {}
        Allowed::IfVariable => ensure!(
            may_vary,
            ORIGIN, inst, "{} cannot give {}, since that would be a variable pointer", inst.title(), inst.ty();
            .help(advice(inst.ty())).related(first_return(inst), "returned here")
            .related(pointer.users().find(|user| !user.is_global()), "used here")
        ),
        Allowed::Never => ensure!(
            is_exempt(inst.opcode()),
            ORIGIN, inst, "{} cannot give {}, which is a logical pointer", inst.title(), inst.ty();
            .related(pointer.users().find(|user| !user.is_global()), "used here")
        ),
    }
    for used in pointer.uses().filter(|_| inst.opcode() != Op::Function) {
        let user = used.inst();
        match as_operand(used) {
            Allowed::Always => {}
            Allowed::IfVariable => ensure!(
                may_vary,
                USE, used, "{} cannot take the logical pointer {pointer}, which is {}", user.title(), inst.ty();
                .related(inst, "defined here").help(advice(inst.ty()))
            ),
            Allowed::Never => {
                let error = error!(USE, used, "{} cannot take the logical pointer {pointer}", user.title())
                    .related(inst, "defined here");
                let help = "a logical pointer has no numeric value; load from it with `OpLoad`";
                return Err(if user.is_global() { error } else { error.help(help) });
            }
        }
    }
    Ok(())
}

/// Where a function first returns a value, if `inst` starts a function.
fn first_return(inst: InstRef<'_>) -> Option<InstRef<'_>> {
    let function = inst.function().filter(|_| inst.opcode() == Op::Function)?;
    function.blocks().map(BlockRef::last).find(|last| last.opcode() == Op::ReturnValue)
}

/// What lies behind each pointer, across calls and through the variables that hold pointers.
pub(super) struct VariablePointers<'m> {
    causes: Tracer<'m>,
    matrix_chains: Tracer<'m>,
    variables: Tracer<'m>,
}

impl<'m> VariablePointers<'m> {
    pub fn new() -> Self {
        Self {
            causes: Tracer::new(Reach::Module, |pointer| as_result(pointer.opcode()) == Allowed::IfVariable),
            matrix_chains: Tracer::new(Reach::Module, enters_matrix),
            variables: Tracer::new(Reach::Module, |pointer| pointer.opcode().is_variable()),
        }
    }

    #[inline(never)]
    fn check(&mut self, cx: &Context<'m>, inst: InstRef<'m>) -> Check {
        const CAUSE: &str = "this makes it a variable pointer";
        let pointer = cx.module.id(inst.id());
        let Some(cause) = self.causes.find(pointer).iter().next().map(IdRef::def) else { return Ok(()) };
        let pointee = pointer.ty().pointee();
        let mut targets = cx.state.memory.copied_variables(pointer).iter().map(data_type).chain([pointee]);
        if let Some(array) = targets.find(|&target| is_block_array(target)) {
            fail!(TARGET, inst, "the variable pointer {pointer} cannot point to {array}, an array of blocks";
                .related(array, "the array").help("index the array first, and choose among pointers to its blocks"));
        }
        ensure!(
            !pointee.contains(Contents::MATRIX),
            TARGET,
            inst,
            "the variable pointer {pointer} cannot point to {pointee}, which is or holds a matrix"
        );
        if let Some(chain) = self.matrix_chains.find(pointer).iter().next() {
            fail!(
                TARGET, inst, "the variable pointer {pointer} cannot point into a matrix";
                .related(chain.def(), "this points into the matrix")
            );
        }
        if matches!(inst.opcode(), Op::Select | Op::Phi)
            && !cx.has(Capability::VariablePointers)
            && let Found::Several(first, second) = self.variables.find(pointer)
        {
            fail!(
                ONE_BUFFER, inst, "{pointer} may point into {first} or into {second}, but must stay within one variable";
                .related(first.def(), "one variable").related(second.def(), "another").help("declare `OpCapability VariablePointers`")
            );
        }
        for user in pointer.users() {
            let moved = match user.opcode() {
                Op::ArrayLength | Op::UntypedArrayLengthKHR => {
                    fail!(LENGTH, user, "{} cannot take the variable pointer {pointer}", user.title();
                        .related(cause, CAUSE).help("ask for the length of each buffer, and choose among the lengths"))
                }
                Op::Load => user.ty(),
                Op::Store => view::Store(user).object().ty(),
                _ => continue,
            };
            ensure!(
                !moved.contains(Contents::MATRIX),
                TARGET, user, "{moved} is or holds a matrix, so it cannot move through the variable pointer {pointer}"; .related(cause, CAUSE)
            );
        }
        Ok(())
    }
}

/// An untyped pointer's type cannot show that it points to a matrix, so there reaching one counts.
fn enters_matrix(pointer: IdRef<'_>) -> bool {
    pointer.def().and_then(AccessChain::of).is_some_and(|chain| {
        chain.types().take(chain.indexes.len() + usize::from(chain.base_type.is_some())).any(Type::is_matrix)
    })
}
