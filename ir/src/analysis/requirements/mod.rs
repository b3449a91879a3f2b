//! What instructions ask of their module: capabilities, extensions and a version.
//!
//! ```
//! use spirea_ir::analysis::requirements;
//! use spirea_ir::spec::{Capability, Op, Version};
//! use spirea_ir::Module;
//!
//! let mut module = Module::new(Version::V1_3);
//! module.intern_type(Op::TypeInt, &[64, 0])?;
//!
//! let missing = requirements::unmet(&module);
//! assert_eq!(missing[0].need.capabilities(), [Capability::Int64]);
//! assert_eq!(missing[0].to_string(), "a 64-bit integer type needs the Int64 capability");
//! # Ok::<(), spirea_ir::Fault>(())
//! ```

mod screen;

pub use screen::Screen;

use crate::spec::{
    Availability, BuiltIn, Capability as C, ExtSet, Extension as E, GroupOperation, Op, OperandKind, Version,
};
use crate::{InstRef, Module, Operand, view};
use std::fmt;

/// One thing that one instruction asks of its module.
#[derive(Clone, Copy, Debug)]
pub struct Requirement<'m> {
    /// The instruction.
    pub inst: InstRef<'m>,
    /// The operand that asks, unless the instruction as a whole does.
    pub operand: Option<Operand<'m>>,
    /// What is used.
    pub feature: Feature,
    /// What the module must have.
    pub need: Need,
}

/// Something that not every module may use.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Feature {
    /// A core or extended instruction, by name.
    Instruction(&'static str),
    /// One value of an enumeration, or one bit of a mask.
    Enumerant(OperandKind, u32),
    /// An integer type of this width.
    Integer(u32),
    /// An IEEE 754 type of this width.
    Float(u32),
    /// A vector type with this many components.
    Vector(u32),
    /// This operation in `OpSpecConstantOp`.
    SpecOperation(Op),
    /// An extension.
    Extension(E),
    /// A `NonSemantic.` instruction set.
    NonSemanticSet,
}

/// A condition on a module.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Need {
    /// Any one of these is enough. If there is none, the feature is reserved.
    Any {
        /// Capabilities, declared or implied. The first is the one to add.
        capabilities: &'static [C],
        /// Extensions.
        extensions: &'static [E],
        /// This version or a later one.
        since: Option<Version>,
    },
    /// This version or an earlier one.
    Until(Version),
}

impl Need {
    const RESERVED: Self = Self::capability(&[]);

    const fn capability(capabilities: &'static [C]) -> Self {
        Self::Any { capabilities, extensions: &[], since: None }
    }

    const fn since(version: Version) -> Self {
        Self::Any { capabilities: &[], extensions: &[], since: Some(version) }
    }

    /// Whether the module meets it.
    #[inline]
    pub fn is_met(self, module: &Module) -> bool {
        match self {
            Self::Any { capabilities, .. } => {
                capabilities.iter().any(|&capability| module.has_capability(capability))
                    || self.is_met_without_capabilities(module)
            }
            Self::Until(last) => module.version() <= last,
        }
    }

    #[inline]
    fn is_met_without_capabilities(self, module: &Module) -> bool {
        let Self::Any { extensions, since, .. } = self else { return false };
        since.is_some_and(|first| module.version() >= first)
            || extensions.iter().any(|&extension| module.has_extension(extension))
    }

    /// The capabilities of which any would meet it.
    pub fn capabilities(self) -> &'static [C] {
        if let Self::Any { capabilities, .. } = self { capabilities } else { &[] }
    }

    /// The extensions of which any would meet it.
    pub fn extensions(self) -> &'static [E] {
        if let Self::Any { extensions, .. } = self { extensions } else { &[] }
    }

    /// The first version that meets it.
    pub fn first_version(self) -> Option<Version> {
        if let Self::Any { since, .. } = self { since } else { None }
    }
}

/// Everything that the instruction asks for, whether the module has it or not.
///
/// These are the needs that the opcode and the literal operands decide. Those that depend on values or on their types
/// (64-bit atomics, variable pointers, scopes) are the validator's to find.
pub fn of(inst: InstRef<'_>) -> Vec<Requirement<'_>> {
    let mut all = Vec::new();
    visit(inst, |requirement| all.push(requirement));
    all
}

/// The requirements that the module does not meet, in order.
pub fn unmet(module: &Module) -> Vec<Requirement<'_>> {
    let mut unmet = Vec::new();
    for inst in module.instructions() {
        visit(inst, |requirement| unmet.extend((!requirement.need.is_met(module)).then_some(requirement)));
    }
    unmet
}

/// Whether an instruction with this opcode can ask for something even if none of its operands is an enumerant.
/// What an extended instruction asks for is left out.
pub const fn is_gated(opcode: Op) -> bool {
    let Some(row) = opcode.row() else { return false };
    let listed = &Op::all()[row].availability;
    !matches!(listed, Availability { since: Some(Version { minor: 0, .. }), until: None, capabilities: [], .. })
        || matches!(
            opcode,
            Op::TypeInt | Op::TypeFloat | Op::TypeVector | Op::SpecConstantOp | Op::Extension | Op::ExtInstImport
        )
}

/// As [`of`], without allocating.
#[inline]
pub fn visit<'m>(inst: InstRef<'m>, mut visitor: impl FnMut(Requirement<'m>)) {
    let mut ask = |operand, feature, need| visitor(Requirement { inst, operand, feature, need });
    if let Some(info) = inst.opcode().info() {
        of_opcode(inst.opcode(), &info.availability, |need| ask(None, Feature::Instruction(info.name), need));
    }
    if let Some((feature, need)) = of_literals(inst) {
        ask(None, feature, need);
    }
    for operand in inst.enumerants() {
        let kind = operand.kind();
        for value in kind.values_in(operand.word()) {
            of_enumerant(kind, value, |need| ask(Some(operand), Feature::Enumerant(kind, value), need));
        }
    }
}

#[inline]
fn of_opcode(opcode: Op, listed: &Availability, mut ask: impl FnMut(Need)) {
    let &Availability { since, until, capabilities, extensions } = listed;
    if let Some(last) = until {
        ask(Need::Until(last));
    }
    match opcode {
        Op::ImageSparseSampleProjImplicitLod
        | Op::ImageSparseSampleProjExplicitLod
        | Op::ImageSparseSampleProjDrefImplicitLod
        | Op::ImageSparseSampleProjDrefExplicitLod => return ask(Need::RESERVED),
        _ if extensions == [E::SPV_AMD_shader_ballot] => return ask(Need::Any { capabilities, extensions, since }),
        _ if !capabilities.is_empty() => ask(Need::capability(capabilities)),
        _ => {}
    }
    // A capability brings the version or the extension with it, unless it is older than the instruction.
    if (capabilities.is_empty() || opcode == Op::TerminateInvocation) && since != Some(Version::V1_0) {
        ask(Need::Any { capabilities: &[], extensions, since });
    }
}

#[inline]
fn of_enumerant(kind: OperandKind, value: u32, mut ask: impl FnMut(Need)) {
    let Some(info) = kind.enumerant(value) else { return };
    let Availability { since, until, capabilities, extensions } = info.availability;
    match kind {
        _ if capabilities.is_empty() => {}
        // A capability's own list is what it implies.
        OperandKind::Capability => {}
        // Compilers declare these members of `gl_PerVertex` whether the shader uses them or not.
        OperandKind::BuiltIn
            if matches!(BuiltIn(value), BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance) => {}
        OperandKind::GroupOperation if GroupOperation(value) <= GroupOperation::ExclusiveScan => {
            ask(Need::Any { capabilities, extensions: &[E::SPV_AMD_shader_ballot], since: None });
        }
        _ => ask(Need::capability(capabilities)),
    }
    if let Some(last) = until {
        ask(Need::Until(last));
    }
    if since != Some(Version::V1_0) && (since.is_some() || !extensions.is_empty()) {
        ask(Need::Any { capabilities: &[], extensions, since });
    }
}

const SIXTEEN_BIT_FLOAT: Need = Need::Any {
    capabilities: &[
        C::Float16,
        C::Float16Buffer,
        C::StorageBuffer16BitAccess,
        C::StoragePushConstant16,
        C::StorageInputOutput16,
        C::WorkgroupMemoryExplicitLayout16BitAccessKHR,
    ],
    extensions: &[E::SPV_AMD_gpu_shader_half_float, E::SPV_AMD_gpu_shader_half_float_fetch],
    since: None,
};

/// What the grammar does not say.
#[inline]
fn of_literals(inst: InstRef<'_>) -> Option<(Feature, Need)> {
    Some(match inst.opcode() {
        Op::TypeInt => {
            let width = view::TypeInt(inst).width();
            (Feature::Integer(width), Need::capability(integer_capabilities(width)?))
        }
        Op::TypeFloat => match (view::TypeFloat(inst).width(), view::TypeFloat(inst).floating_point_encoding()) {
            (16, None) => (Feature::Float(16), SIXTEEN_BIT_FLOAT),
            (64, None) => (Feature::Float(64), Need::capability(&[C::Float64])),
            _ => return None,
        },
        Op::TypeVector => match view::TypeVector(inst).component_count() {
            0 | 2..=4 => return None,
            count @ (8 | 16) => (Feature::Vector(count), Need::capability(&[C::Vector16, C::LongVectorEXT])),
            count => (Feature::Vector(count), Need::capability(&[C::LongVectorEXT])),
        },
        Op::SpecConstantOp => {
            let operation = Op(view::SpecConstantOp(inst).opcode() as u16);
            (Feature::SpecOperation(operation), of_spec_operation(operation)?)
        }
        Op::Extension => {
            let extension = E::from_name(&view::Extension(inst).name().bytes())?;
            (Feature::Extension(extension), Need::since(first_version(extension)?))
        }
        Op::ExtInstImport if inst.result()?.as_ext_set().is_some_and(ExtSet::is_non_semantic) => {
            let (extensions, since) = (&[E::SPV_KHR_non_semantic_info], Some(Version::V1_6));
            (Feature::NonSemanticSet, Need::Any { capabilities: &[], extensions, since })
        }
        Op::ExtInst => {
            let (set, number) = inst.ext()?;
            let info = set.instruction(number).filter(|info| !info.availability.capabilities.is_empty())?;
            (Feature::Instruction(info.name), Need::capability(info.availability.capabilities))
        }
        _ => return None,
    })
}

fn integer_capabilities(width: u32) -> Option<&'static [C]> {
    Some(match width {
        0 | 32 => return None,
        4 => &[C::Int4TypeINTEL, C::ArbitraryPrecisionIntegersALTERA],
        8 => &[
            C::Int8,
            C::StorageBuffer8BitAccess,
            C::StoragePushConstant8,
            C::WorkgroupMemoryExplicitLayout8BitAccessKHR,
        ],
        16 => &[
            C::Int16,
            C::StorageBuffer16BitAccess,
            C::StoragePushConstant16,
            C::StorageInputOutput16,
            C::WorkgroupMemoryExplicitLayout16BitAccessKHR,
        ],
        64 => &[C::Int64],
        _ => &[C::ArbitraryPrecisionIntegersALTERA],
    })
}

fn of_spec_operation(operation: Op) -> Option<Need> {
    Some(match operation {
        Op::QuantizeToF16 => Need::capability(&[C::Shader]),
        Op::UConvert => Need::Any {
            capabilities: &[C::Kernel],
            extensions: &[E::SPV_AMD_gpu_shader_int16],
            since: Some(Version::V1_4),
        },
        Op::ConvertFToS
        | Op::ConvertSToF
        | Op::ConvertFToU
        | Op::ConvertUToF
        | Op::ConvertPtrToU
        | Op::ConvertUToPtr
        | Op::GenericCastToPtr
        | Op::PtrCastToGeneric
        | Op::Bitcast
        | Op::FNegate
        | Op::FAdd
        | Op::FSub
        | Op::FMul
        | Op::FDiv
        | Op::FRem
        | Op::FMod => Need::capability(&[C::Kernel]),
        _ if operation.is_access_chain() => Need::capability(&[C::Kernel]),
        _ => return None,
    })
}

/// The version that an extension is written against, where that is enforced.
fn first_version(extension: E) -> Option<Version> {
    match extension {
        E::SPV_KHR_vulkan_memory_model | E::SPV_QCOM_cooperative_matrix_conversion => Some(Version::V1_3),
        E::SPV_EXT_mesh_shader
        | E::SPV_EXT_shader_invocation_reorder
        | E::SPV_KHR_opacity_micromap
        | E::SPV_KHR_workgroup_memory_explicit_layout
        | E::SPV_NV_cluster_acceleration_structure
        | E::SPV_NV_linear_swept_spheres
        | E::SPV_NV_shader_invocation_reorder
        | E::SPV_QCOM_image_processing
        | E::SPV_QCOM_image_processing2 => Some(Version::V1_4),
        _ => None,
    }
}

/// How the capabilities that a module declares compare with what its instructions ask for.
///
/// ```
/// use spirea_ir::analysis::requirements::CapabilityUse;
/// use spirea_ir::spec::{Capability, Op, Version};
/// use spirea_ir::Module;
///
/// let mut module = Module::new(Version::V1_3);
/// for capability in [Capability::Int64Atomics, Capability::Float64, Capability::VariablePointers] {
///     module.add_capability(capability)?;
/// }
/// module.intern_type(Op::TypeInt, &[64, 0])?;
/// module.intern_type(Op::TypeInt, &[16, 0])?;
///
/// let usage = CapabilityUse::new(&module);
/// assert_eq!(usage.needed[0].0, Capability::Int64Atomics); // It implies Int64.
/// assert_eq!(usage.unused, [Capability::Float64]);
/// assert_eq!(usage.undecided, [Capability::VariablePointers]);
/// assert_eq!(usage.missing[0].need.capabilities()[0], Capability::Int16);
/// # Ok::<(), spirea_ir::Fault>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CapabilityUse<'m> {
    /// The declared capabilities that some instruction relies on, each with the first such requirement.
    pub needed: Vec<(C, Requirement<'m>)>,
    /// The declared capabilities that can go without changing what the module does or making it invalid.
    pub unused: Vec<C>,
    /// The declared capabilities that no [`Requirement`] names, but that allow more than requirements show.
    pub undecided: Vec<C>,
    /// For each set of alternatives of which the module has none, the first requirement.
    pub missing: Vec<Requirement<'m>>,
}

impl<'m> CapabilityUse<'m> {
    /// Walks the module once. Where several declared capabilities would meet a need, all of them count as needed.
    pub fn new(module: &'m Module) -> Self {
        let mut needs = indexmap::IndexMap::<_, _, foldhash::fast::FixedState>::default();
        for inst in module.instructions() {
            visit(inst, |requirement| {
                if !requirement.need.capabilities().is_empty() {
                    needs.entry(requirement.need).or_insert(requirement);
                }
            });
        }
        let missing = needs.values().copied().filter(|requirement| !requirement.need.is_met(module)).collect();
        let mut usage = Self { needed: Vec::new(), unused: Vec::new(), undecided: Vec::new(), missing };
        let declared: indexmap::IndexSet<_, foldhash::fast::FixedState> = module.declared_capabilities().collect();
        let understood = module.faults().next().is_none();
        for &capability in &declared {
            // What it implies is no reason to keep it if the module declares that too.
            let mut brought = vec![capability];
            let mut next = 0;
            while let Some(&last) = brought.get(next) {
                brought.extend(implied_by(last).iter().filter(|&implied| !declared.contains(implied)));
                next += 1;
            }
            match needs.values().find(|asked| asked.need.capabilities().iter().any(|one| brought.contains(one))) {
                Some(&requirement) => usage.needed.push((capability, requirement)),
                None if understood && brought.iter().all(|&one| is_decided(one)) => usage.unused.push(capability),
                None => usage.undecided.push(capability),
            }
        }
        usage
    }
}

fn implied_by(capability: C) -> &'static [C] {
    OperandKind::Capability.enumerant(capability.0).map_or(&[], |info| info.availability.capabilities)
}

/// Whether everything that the capability allows shows as a [`Requirement`].
fn is_decided(capability: C) -> bool {
    const DECIDED: &[C] = &[
        C::ComputeDerivativeGroupLinearKHR,
        C::ComputeDerivativeGroupQuadsKHR,
        C::DemoteToHelperInvocation,
        C::DenormFlushToZero,
        C::DenormPreserve,
        C::DerivativeControl,
        C::DeviceGroup,
        C::DrawParameters,
        C::Float16,
        C::Float64,
        C::FragmentShaderPixelInterlockEXT,
        C::FragmentShaderSampleInterlockEXT,
        C::FragmentShaderShadingRateInterlockEXT,
        C::Geometry,
        C::GroupNonUniform,
        C::GroupNonUniformArithmetic,
        C::GroupNonUniformBallot,
        C::GroupNonUniformClustered,
        C::GroupNonUniformQuad,
        C::GroupNonUniformShuffle,
        C::GroupNonUniformShuffleRelative,
        C::GroupNonUniformVote,
        C::ImageQuery,
        C::InputAttachment,
        C::Int8,
        C::Int16,
        C::Int64,
        C::InterpolationFunction,
        C::MinLod,
        C::RoundingModeRTE,
        C::RoundingModeRTZ,
        C::SampleRateShading,
        C::ShaderClockKHR,
        C::SignedZeroInfNanPreserve,
        C::SparseResidency,
        C::StencilExportEXT,
        C::StorageImageExtendedFormats,
        C::Tessellation,
        C::TransformFeedback,
    ];
    DECIDED.contains(&capability)
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Instruction(name) => f.write_str(name),
            Self::Enumerant(kind, value) => write!(f, "the {} `{}`", kind.name(), kind.display(value)),
            Self::Integer(8) => f.write_str("an 8-bit integer type"),
            Self::Integer(width) => write!(f, "a {width}-bit integer type"),
            Self::Float(width) => write!(f, "a {width}-bit floating-point type"),
            Self::Vector(count) => write!(f, "a vector of length {count}"),
            Self::SpecOperation(operation) => write!(f, "{operation} in a specialization constant"),
            Self::Extension(extension) => write!(f, "the extension {extension}"),
            Self::NonSemanticSet => f.write_str("a non-semantic instruction set"),
        }
    }
}

/// `OpKill needs the Shader capability`.
impl fmt::Display for Requirement<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (feature, need) = (self.feature, self.need);
        if let Need::Until(last) = need {
            return write!(f, "{feature} was removed after SPIR-V {last}");
        }
        let any = |names: Vec<String>, one: &str, many: &str| match &names[..] {
            [] => None,
            [only] => Some(format!("the {only} {one}")),
            all => Some(format!("one of the {many} {}", all.join(", "))),
        };
        let ways = [
            any(need.capabilities().iter().map(C::to_string).collect(), "capability", "capabilities"),
            need.first_version().map(|first| format!("SPIR-V {first} or later")),
            any(need.extensions().iter().map(E::to_string).collect(), "extension", "extensions"),
        ];
        match &ways.into_iter().flatten().collect::<Vec<_>>()[..] {
            [] => write!(f, "{feature} is reserved, and no module may use it"),
            ways => write!(f, "{feature} needs {}", ways.join(", or ")),
        }
    }
}
