//! The pointers and images that are judged by the instruction that they come from.

use super::{Cure, Exposed};
use crate::effects::{is_chain, is_uniform_block};
use spirea_ir::analysis::provenance::{AccessChain, Found, Reach, Tracer, data_type, is_root};
use spirea_ir::spec::{AddressingModel, BuiltIn, Capability, Decoration, Op, OpClass, Section, StorageClass};
use spirea_ir::{IdRef, InstRef, Module, Operand, Type, view};

#[derive(Clone, Copy, Default)]
pub(super) struct Hiding {
    /// Whether an untyped or a `Uniform` pointer can pass through a call, a variable or a composite.
    pub passes_pointers: bool,
    /// Whether a built-in with an element for each view is reached by more than one access chain, or by a copy.
    copies_views: bool,
}

impl Hiding {
    /// Nothing if the module may hide a mistake for which there is no veil.
    pub fn new(input: &Module) -> Option<Self> {
        let is_traced = |ty: Type<'_>| ty.is_untyped_pointer() || ty.storage_class() == Some(StorageClass::Uniform);
        let is_access = |user: InstRef<'_>| user.is_global() || matches!(user.opcode(), Op::Load | Op::Store);
        let is_direct = |user: InstRef<'_>| {
            is_access(user) || is_chain(user.opcode()) && input.id(user.id()).users().all(is_access)
        };
        let mut hiding = Self::default();
        for inst in input.section(Section::Globals) {
            if inst.opcode().is_type() {
                hiding.passes_pointers |= inst.input_ids().any(|part| is_traced(part.as_type()));
            } else if let Some(variable) = inst.result().filter(|_| inst.opcode().is_variable()) {
                hiding.copies_views |= has_views(variable) && !variable.users().all(is_direct);
                if is_unsteady(variable) && is_passed_on(variable) {
                    return None;
                }
            }
        }
        Some(hiding)
    }

    pub fn judge<'m>(self, module: &Module) -> Judge<'m> {
        Judge {
            hiding: self,
            is_logical: module.addressing_model() == AddressingModel::Logical,
            roots: Tracer::new(Reach::Roots, is_root),
            same_address: Tracer::new(Reach::SameAddress, |pointer| pointer.opcode().is_variable()),
        }
    }
}

fn has_built_in(variable: IdRef<'_>, test: impl Fn(BuiltIn) -> bool) -> bool {
    let members = data_type(variable).without_arrays().all_member_decorations();
    variable.decorations().chain(members).any(|it| it.kind == Decoration::BuiltIn && test(BuiltIn(it.value())))
}

/// Whether the variable has a built-in that only constants may index.
fn has_views(variable: IdRef<'_>) -> bool {
    variable.module().has_capability(Capability::PerViewAttributesNV)
        && has_built_in(variable, |it| matches!(it, BuiltIn::PositionPerViewNV | BuiltIn::ViewportMaskPerViewNV))
}

/// Whether the variable has a built-in that some ray-tracing stages must load as volatile.
fn is_unsteady(variable: IdRef<'_>) -> bool {
    use BuiltIn as B;
    const MASKS: [B; 5] =
        [B::SubgroupEqMask, B::SubgroupGeMask, B::SubgroupGtMask, B::SubgroupLeMask, B::SubgroupLtMask];
    const OTHERS: [B; 5] = [B::SMIDNV, B::WarpIDNV, B::SubgroupSize, B::SubgroupLocalInvocationId, B::RayTmaxKHR];
    [Capability::RayTracingKHR, Capability::RayTracingNV].into_iter().any(|it| variable.module().has_capability(it))
        && has_built_in(variable, |it| MASKS.contains(&it) || OTHERS.contains(&it))
}

/// Whether a pointer into the variable goes into a call, into memory or into another value.
fn is_passed_on(variable: IdRef<'_>) -> bool {
    let mut pointers = vec![variable];
    while let Some(pointer) = pointers.pop() {
        for user in pointer.users().filter(|user| !user.is_non_semantic()) {
            match user.opcode() {
                Op::Load | Op::CopyMemory | Op::ExtInst => {}
                opcode if opcode.section() < Section::Globals => {}
                opcode if opcode == Op::CopyObject || AccessChain::of(user).is_some() => pointers.extend(user.result()),
                _ => return true,
            }
        }
    }
    false
}

pub(super) struct Judge<'m> {
    hiding: Hiding,
    is_logical: bool,
    roots: Tracer<'m>,
    same_address: Tracer<'m>,
}

impl<'m> Judge<'m> {
    #[inline]
    pub fn global(&mut self, inst: InstRef<'m>, exposed: &mut Exposed) {
        match inst.opcode() {
            Op::Variable | Op::UntypedVariableKHR => {
                let variable = inst.module().id(inst.id());
                if self.hiding.copies_views && has_views(variable) {
                    let chains = variable.uses().filter(|used| AccessChain::of(used.inst()).is_some());
                    chains.for_each(|used| exposed.add(used.id(), Cure::Copy));
                }
                processed_image(variable, exposed);
            }
            Op::Constant => {}
            _ if inst.ty().is_pointer() => self.pointer(inst, exposed),
            _ => {}
        }
    }

    #[inline]
    pub fn local(&mut self, inst: InstRef<'m>, exposed: &mut Exposed) {
        if self.hiding.passes_pointers {
            self.traced_access(inst, exposed);
        }
        match inst.opcode() {
            Op::Variable | Op::AccessChain | Op::InBoundsAccessChain | Op::FunctionParameter | Op::Function => {}
            Op::SampledImage => {
                let is_taken = |user: InstRef<'_>| {
                    user.block() == inst.block()
                        && (user.opcode().class() == OpClass::Image || user.opcode() == Op::CopyObject)
                };
                let refused = inst.module().id(inst.id()).uses().filter(|used| !is_taken(used.inst()));
                refused.for_each(|used| exposed.add(used.id(), Cure::Copy));
            }
            _ if inst.ty().is_pointer() => self.pointer(inst, exposed),
            _ => {}
        }
    }

    /// A pointer that is no variable, parameter or plain access chain.
    fn pointer(&self, inst: InstRef<'_>, exposed: &mut Exposed) {
        let uses = inst.module().id(inst.id()).uses();
        if inst.ty().pointee().opcode() == Op::TypeRayQueryKHR {
            let queries = uses.clone().filter(|used| used.inst().title().starts_with("OpRayQuery"));
            queries.for_each(|used| exposed.add(used.id(), Cure::Chain(None)));
        }
        let may_be_followed = match inst.opcode() {
            _ if !self.is_logical => true,
            Op::CopyObject | Op::UntypedVariableKHR | Op::RawAccessChainNV | Op::BufferPointerEXT => true,
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR | Op::AllocateNodePayloadsAMDX => true,
            Op::ImageTexelPointer | Op::UntypedImageTexelPointerEXT => true,
            Op::Select
            | Op::Phi
            | Op::FunctionCall
            | Op::Load
            | Op::ConstantNull
            | Op::PtrAccessChain
            | Op::UntypedPtrAccessChainKHR => inst.module().has_capability(Capability::VariablePointersStorageBuffer),
            _ => false,
        };
        // Before HLSL is legalized, a load stands for the pointer that it loads from.
        let is_misread = inst.opcode() == Op::Load && inst.ty().storage_class() == Some(StorageClass::Input);
        let is_refused = |used: &Operand<'_>| match used.name() {
            "Pointer" => !may_be_followed,
            name => is_misread && name.eq_ignore_ascii_case("interpolant"),
        };
        if is_misread || !may_be_followed {
            uses.filter(is_refused).for_each(|used| exposed.add(used.id(), Cure::Copy));
        }
    }

    /// An access that is judged by the variable that its pointer leads to.
    fn traced_access(&mut self, inst: InstRef<'m>, exposed: &mut Exposed) {
        let mut remove_if = |pointer: IdRef<'m>, is_refused: &dyn Fn(IdRef<'_>) -> bool| {
            if self.roots.find(pointer).iter().any(|root| root.opcode().is_variable() && is_refused(root)) {
                exposed.add(pointer, Cure::RemoveUser);
            }
        };
        if let Some(store) = inst.cast::<view::Store>() {
            let ty = store.pointer().ty();
            if ty.is_typed_pointer() && ty.storage_class() == Some(StorageClass::Uniform) {
                remove_if(store.pointer(), &is_uniform_block);
            }
        } else if let Some(load) = inst.cast::<view::Load>().filter(|load| load.pointer().ty().is_untyped_pointer()) {
            let heap = match load.ty().opcode() {
                Op::TypeSampler => BuiltIn::SamplerHeapEXT,
                Op::TypeImage | Op::TypeAccelerationStructureKHR => BuiltIn::ResourceHeapEXT,
                _ => return,
            };
            remove_if(load.pointer(), &|root| {
                root.decoration(Decoration::BuiltIn).is_none_or(|built_in| built_in.value() != heap.0)
                    && !root.has_decoration(Decoration::Binding)
            });
        } else if let Some(chain) = AccessChain::of(inst).filter(|chain| chain.base.ty().is_untyped_pointer())
            && let Found::One(variable) = self.same_address.find(chain.base)
        {
            let (declared, read) = (data_type(variable), chain.start());
            let has_blocks = |ty: Type<'_>| ty.is_array() && ty.without_arrays().is_block();
            if declared != read && declared.exists() && (has_blocks(declared) || has_blocks(read)) {
                exposed.add(chain.base, Cure::Chain(Some(declared.id())));
            }
        }
    }
}

/// Only weighted sampling and block matching may use a variable that is decorated for them.
fn processed_image<'m>(variable: IdRef<'m>, exposed: &mut Exposed) {
    if !variable
        .decorations()
        .any(|it| matches!(it.kind, Decoration::WeightTextureQCOM | Decoration::BlockMatchTextureQCOM))
    {
        return;
    }
    let results =
        |id: IdRef<'m>, opcode| id.users().filter(move |user| user.opcode() == opcode).filter_map(InstRef::result);
    let values = results(variable, Op::Load).flat_map(|loaded| results(loaded, Op::SampledImage).chain([loaded]));
    let is_other = |opcode: Op| match opcode {
        Op::SampledImage => false,
        Op::ImageGatherQCOM => true,
        _ => opcode.class() == OpClass::Image && !opcode.info().is_some_and(|info| info.name.ends_with("QCOM")),
    };
    values
        .flat_map(IdRef::uses)
        .filter(|used| is_other(used.opcode()))
        .for_each(|used| exposed.add(used.id(), Cure::Copy));
}
