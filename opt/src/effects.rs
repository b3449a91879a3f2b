//! What an instruction may do besides giving its result.

use spirea_ir::analysis::evaluate::{self, Numbers};
use spirea_ir::analysis::provenance::data_type;
use spirea_ir::spec::{
    BuiltIn, Capability, Decoration, ExtSet, Glsl, MemoryAccess, MemoryModel, Op, OpClass, OpcodeTable, Section,
    StorageClass,
};
use spirea_ir::{Contents, Id, IdRef, InstRef, Module, Type, view};

/// How many access chains are followed to find a pointer's variable.
const MAX_CHAIN: usize = 32;

/// What an instruction may do besides giving its result.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Effect {
    /// Nothing: its result depends on its operands alone.
    None,
    /// It may go if it is unused, but its result depends on where it runs: on images, or on other invocations.
    Observes,
    /// It may go if it is unused, but no other access can stand in for it: a coherent or a generic load.
    Polls,
    /// A plain `OpLoad`.
    Load(Space),
    /// A plain `OpStore`.
    Store(Space),
    /// It describes the source, or the structure of the control flow.
    Describes,
    /// Anything. So may volatile accesses, coherent stores, and every instruction that is not known to do less.
    Any,
}

/// Memory that no access to another space can change.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Space {
    /// Nothing changes it while the invocation runs.
    Constant,
    /// The `Function` storage class.
    Function,
    /// The `Private` storage class.
    Private,
    /// The `Output` storage class.
    Output,
    /// The `Workgroup` storage class.
    Workgroup,
    /// Buffers, images and all else.
    Shared,
}

impl Space {
    pub(crate) const COUNT: usize = Self::Shared as usize + 1;
}

/// What a module's declarations say about the effects of its instructions.
#[derive(Clone, Debug)]
pub struct Effects {
    /// Whether anything is decorated as volatile or coherent.
    has_ordered: bool,
    has_volatile: bool,
    /// The types with such a member at some depth.
    ordered_types: foldhash::HashSet<Id>,
    /// Built-in inputs can change when a ray-tracing invocation is suspended.
    has_unsteady_inputs: bool,
    has_memory_model: bool,
    rounds_to_nearest: bool,
    /// What the module may only load, store and convert.
    storage_only: Contents,
}

fn is_ordered(kind: Decoration) -> bool {
    matches!(kind, Decoration::Volatile | Decoration::Coherent)
}

impl Effects {
    /// Looks at the module's declarations.
    pub fn new(module: &Module) -> Self {
        let (mut has_ordered, mut has_volatile) = (false, false);
        for inst in module.section(Section::Annotations) {
            let kind = match inst.opcode() {
                Op::Decorate => view::Decorate(inst).decoration().value,
                Op::MemberDecorate => view::MemberDecorate(inst).decoration().value,
                _ => continue,
            };
            has_ordered |= is_ordered(kind);
            has_volatile |= kind == Decoration::Volatile;
        }
        let mut ordered_types = foldhash::HashSet::default();
        for inst in module.section(Section::Globals).take_while(|_| has_ordered) {
            let ty = module.id(inst.id()).as_type();
            if ty.is_composite()
                && (ty.as_id().decorations().chain(ty.all_member_decorations()).any(|found| is_ordered(found.kind))
                    || inst.input_ids().any(|part| ordered_types.contains(&part.id())))
            {
                ordered_types.insert(ty.id());
            }
        }
        let mut storage_only = Contents::TINY_FLOAT | Contents::FLOAT8 | Contents::BFLOAT16 | Contents::ODD_INT;
        for (contents, capability) in [
            (Contents::INT8, Capability::Int8),
            (Contents::INT16, Capability::Int16),
            (Contents::FLOAT16, Capability::Float16),
        ] {
            if !module.has_capability(capability) {
                storage_only |= contents;
            }
        }
        Self {
            has_ordered,
            has_volatile,
            ordered_types,
            has_unsteady_inputs: [Capability::RayTracingKHR, Capability::RayTracingNV]
                .into_iter()
                .any(|c| module.has_capability(c)),
            has_memory_model: module.memory_model() == MemoryModel::Vulkan,
            rounds_to_nearest: evaluate::rounds_to_nearest(module),
            storage_only,
        }
    }

    /// The effect of an instruction in a block.
    #[inline]
    pub fn of(&self, inst: InstRef<'_>) -> Effect {
        static FIXED: OpcodeTable<Option<Effect>> = spirea_ir::opcode_table!(by_opcode);
        FIXED.get(inst.opcode()).unwrap_or_else(|| self.by_operands(inst))
    }

    fn by_operands(&self, inst: InstRef<'_>) -> Effect {
        match inst.opcode() {
            Op::Load => match self.space(view::Load(inst).pointer()).filter(|_| is_plain_access(inst)) {
                Some(space) => Effect::Load(space),
                None if self.may_be_volatile(inst) || access_of(inst).contains(MemoryAccess::MakePointerVisible) => {
                    Effect::Any
                }
                None => Effect::Polls,
            },
            Op::Store if !is_plain_access(inst) => Effect::Any,
            Op::Store => self.space(view::Store(inst).pointer()).map_or(Effect::Any, Effect::Store),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => extended(inst),
            _ if self.has_ordered || self.has_memory_model => Effect::Any,
            _ => Effect::Observes,
        }
    }

    /// Whether a load or a store may be volatile.
    pub(crate) fn may_be_volatile(&self, inst: InstRef<'_>) -> bool {
        let pointer = inst.input_ids().next();
        access_of(inst).contains(MemoryAccess::Volatile)
            || self.has_volatile && pointer.and_then(|it| self.space(it)).is_none()
    }

    /// Where a pointer leads, unless accesses through it must all stay as they are.
    pub fn space(&self, pointer: IdRef<'_>) -> Option<Space> {
        let class = pointer.ty().storage_class()?;
        if self.has_ordered {
            let is_marked = |id: IdRef<'_>| id.decorations().any(|found| is_ordered(found.kind));
            let root = bases(pointer).last().filter(|root| root.opcode() == Op::Variable)?;
            if bases(pointer).any(is_marked) || self.ordered_types.contains(&root.ty().pointee().id()) {
                return None;
            }
        }
        Some(match class {
            StorageClass::Function => Space::Function,
            StorageClass::Private => Space::Private,
            StorageClass::Output => Space::Output,
            StorageClass::Workgroup => Space::Workgroup,
            StorageClass::Generic => return None,
            StorageClass::UniformConstant | StorageClass::PushConstant => Space::Constant,
            StorageClass::Input => match variable_of(pointer).map(|root| root.decoration(Decoration::BuiltIn)) {
                Some(Some(built_in)) if built_in.value() == BuiltIn::HelperInvocation.0 => Space::Shared,
                Some(_) if !self.has_unsteady_inputs => Space::Constant,
                _ => Space::Shared,
            },
            StorageClass::Uniform if variable_of(pointer).is_some_and(is_uniform_block) => Space::Constant,
            _ => Space::Shared,
        })
    }

    /// Whether the module may have constants, `OpUndef` and phis of this type.
    pub(crate) fn is_plain_data(&self, ty: Type<'_>) -> bool {
        let mut excluded = self.storage_only | Contents::OPAQUE | Contents::RUNTIME_ARRAY | Contents::VOID;
        if !ty.module().has_capability(Capability::Addresses) {
            excluded |= Contents::OTHER_POINTER;
        }
        ty.exists() && !ty.contains(excluded)
    }

    /// The result of an instruction without effects, if `operand` knows its operands and folding is exact.
    pub(crate) fn fold<'m>(
        &self,
        inst: InstRef<'m>,
        operand: impl FnMut(IdRef<'m>) -> Option<Numbers>,
    ) -> Option<Numbers> {
        let numbers = evaluate::evaluate(inst, operand)?;
        let may_round = inst.ty().scalar().is_float() && inst.opcode().class() != OpClass::Composite;
        let is_exact = self.rounds_to_nearest || !may_round;
        (is_exact && self.is_plain_data(inst.ty()) && Traits::of(inst.result()?).is_some()).then_some(numbers)
    }
}

pub(crate) fn is_uniform_block(variable: IdRef<'_>) -> bool {
    data_type(variable).without_arrays().as_id().has_decoration(Decoration::Block)
}

fn access_of(inst: InstRef<'_>) -> MemoryAccess {
    let access = match inst.opcode() {
        Op::Load => view::Load(inst).memory_access(),
        _ => view::Store(inst).memory_access(),
    };
    access.map_or(MemoryAccess::None, |access| access.value)
}

/// Whether a load or a store has no memory operands but hints.
fn is_plain_access(inst: InstRef<'_>) -> bool {
    access_of(inst).without(MemoryAccess::Aligned | MemoryAccess::Nontemporal).is_empty()
}

/// Whether the opcode is an access chain that stays within its base.
pub(crate) fn is_chain(opcode: Op) -> bool {
    matches!(opcode, Op::AccessChain | Op::InBoundsAccessChain)
}

/// A pointer, and the bases of the access chains that lead to it.
fn bases(pointer: IdRef<'_>) -> impl Iterator<Item = IdRef<'_>> {
    let base = |pointer: &IdRef<'_>| is_chain(pointer.opcode()) || pointer.opcode() == Op::CopyObject;
    std::iter::successors(Some(pointer), move |pointer| {
        Some(view::AccessChain(Some(*pointer).filter(base)?.def()?).base())
    })
    .take(MAX_CHAIN)
}

/// The variable that a pointer is, or is an access chain into.
pub(crate) fn variable_of(pointer: IdRef<'_>) -> Option<IdRef<'_>> {
    bases(pointer).last().filter(|root| root.opcode() == Op::Variable)
}

fn extended(inst: InstRef<'_>) -> Effect {
    match inst.ext() {
        Some((set, _)) if set.is_debug_info() => Effect::Describes,
        Some((ExtSet::Glsl, number)) => match Glsl(number) {
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => Effect::Observes,
            Glsl::Modf | Glsl::Frexp => Effect::Any,
            _ => Effect::None,
        },
        Some((ExtSet::OpenCl, _)) if !inst.input_ids().any(|id| id.ty().is_pointer()) => Effect::None,
        Some((ExtSet::AmdMinMax, _)) => Effect::None,
        _ => Effect::Any,
    }
}

/// Nothing if the effect depends on more than the opcode.
const fn by_opcode(opcode: Op) -> Option<Effect> {
    let Some(row) = opcode.row() else { return Some(Effect::Any) };
    Some(match opcode {
        Op::Load | Op::Store | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => return None,
        Op::ImageRead | Op::ImageSparseRead => return None,
        Op::Line | Op::NoLine | Op::Label | Op::SelectionMerge | Op::LoopMerge => Effect::Describes,
        Op::Phi
        | Op::Undef
        | Op::Nop
        | Op::Variable
        | Op::AccessChain
        | Op::InBoundsAccessChain
        | Op::PtrAccessChain
        | Op::InBoundsPtrAccessChain
        | Op::UntypedAccessChainKHR
        | Op::UntypedInBoundsAccessChainKHR
        | Op::ArrayLength
        | Op::PtrEqual
        | Op::PtrNotEqual
        | Op::PtrDiff
        | Op::ImageTexelPointer
        | Op::SampledImage
        | Op::Image
        | Op::ImageQuerySize
        | Op::ImageQuerySizeLod
        | Op::ImageQueryLevels
        | Op::ImageQuerySamples
        | Op::ImageSparseTexelsResident
        | Op::CooperativeMatrixLengthKHR
        | Op::CooperativeMatrixLengthNV => Effect::None,
        Op::ImageWrite | Op::CooperativeMatrixMulAddKHR => Effect::Any,
        // Later opcodes in these classes come from extensions, and some of those exchange data between invocations.
        Op::CopyLogical | Op::SDot | Op::UDot | Op::SUDot | Op::FmaKHR | Op::CompositeConstructReplicateEXT => {
            Effect::None
        }
        _ if opcode.0 > Op::PtrDiff.0 => Effect::Any,
        _ => match Op::all()[row].class {
            OpClass::Arithmetic
            | OpClass::Bit
            | OpClass::Composite
            | OpClass::Conversion
            | OpClass::RelationalAndLogical => Effect::None,
            OpClass::Image | OpClass::Derivative => Effect::Observes,
            _ => Effect::Any,
        },
    })
}

/// The decorations of a result that the passes understand.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub(crate) struct Traits {
    pub relaxed: bool,
    pub uncontracted: bool,
    pub non_uniform: bool,
    pub no_signed_wrap: bool,
    pub no_unsigned_wrap: bool,
}

impl Traits {
    /// Nothing if the result has any other decoration, which may change what its instruction means.
    #[inline(always)]
    pub fn of(id: IdRef<'_>) -> Option<Self> {
        if id.decorations().next().is_none() { Some(Self::default()) } else { Self::of_decorated(id) }
    }

    #[inline(never)]
    fn of_decorated(id: IdRef<'_>) -> Option<Self> {
        let mut traits = Self::default();
        for decoration in id.decorations() {
            *match decoration.kind {
                Decoration::RelaxedPrecision => &mut traits.relaxed,
                Decoration::NoContraction => &mut traits.uncontracted,
                Decoration::NonUniform => &mut traits.non_uniform,
                Decoration::NoSignedWrap => &mut traits.no_signed_wrap,
                Decoration::NoUnsignedWrap => &mut traits.no_unsigned_wrap,
                _ => return None,
            } = true;
        }
        Some(traits)
    }
}
