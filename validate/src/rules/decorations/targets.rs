//! What each decoration may be applied to.

use super::{Applied, Kinds, Pass, Variable};
use crate::rules::prelude::*;
use Decoration as D;
use StorageClass as S;

rules! {
    TARGET = "decoration/target", "Decoration", "A decoration is applied to the kind of id that it is for.", "VUID-WorkgroupSize-WorkgroupSize-04426";
    MEMBER = "decoration/member", "Decoration", "Members of structures take only the decorations that are for members.";
    STORAGE = "decoration/storage-class", "Vulkan Environment for SPIR-V", "Interface and resource decorations are on variables of the storage classes that they are for.",
        "VUID-StandaloneSpirv-Location-06672", "VUID-StandaloneSpirv-DescriptorSet-06491", "VUID-StandaloneSpirv-InputAttachmentIndex-06678",
        "VUID-StandaloneSpirv-Flat-04670", "VUID-StandaloneSpirv-PerVertexKHR-06777", "VUID-StandaloneSpirv-Invariant-04677";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

/// The ids that a decoration is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Target {
    Any,
    /// No id at all, but only members.
    Member,
    NonType,
    Struct,
    Array,
    ArrayOrPointer,
    Bytes,
    SpecConstant,
    Constant,
    Variable,
    /// A variable or a pointer parameter.
    Declaration,
    /// Those, and what extensions treat like them.
    MemoryObject,
    Value,
    Wrapping,
    MatrixConversion,
}

#[inline]
fn target_of(kind: Decoration) -> Target {
    match kind {
        D::RowMajor | D::ColMajor | D::MatrixStride | D::OffsetIdEXT => Target::Member,
        D::RelaxedPrecision => Target::NonType,
        D::Block | D::BufferBlock | D::GLSLShared | D::GLSLPacked | D::CPacked => Target::Struct,
        D::ArrayStrideIdEXT => Target::Array,
        D::ArrayStride => Target::ArrayOrPointer,
        D::UTFEncodedKHR => Target::Bytes,
        D::SpecId => Target::SpecConstant,
        D::BuiltIn | D::Invariant | D::Constant | D::Location | D::Index => Target::Variable,
        D::Binding | D::DescriptorSet | D::InputAttachmentIndex => Target::Variable,
        D::NoPerspective | D::Flat | D::Patch | D::Centroid | D::Sample | D::PerPrimitiveEXT => Target::MemoryObject,
        D::Component => Target::Declaration,
        D::Stream | D::XfbBuffer | D::XfbStride => Target::MemoryObject,
        D::Restrict | D::Aliased | D::RestrictPointer | D::AliasedPointer => Target::MemoryObject,
        D::Volatile | D::Coherent | D::NonWritable | D::NonReadable => Target::MemoryObject,
        D::Uniform | D::UniformId => Target::Value,
        D::NoSignedWrap | D::NoUnsignedWrap => Target::Wrapping,
        D::CooperativeMatrixTransposeEXT => Target::MatrixConversion,
        _ => Target::Any,
    }
}

#[inline]
#[allow(clippy::match_like_matches_macro, reason = "it reads as a table")]
fn is_for_members(kind: Decoration) -> bool {
    match kind {
        D::SpecId | D::Block | D::BufferBlock | D::GLSLShared | D::GLSLPacked | D::CPacked => false,
        D::ArrayStride | D::ArrayStrideIdEXT | D::Aliased | D::RestrictPointer | D::AliasedPointer => false,
        D::Constant | D::Uniform | D::UniformId | D::NonUniform | D::FuncParamAttr | D::LinkageAttributes => false,
        D::Index | D::Binding | D::DescriptorSet | D::InputAttachmentIndex | D::CounterBuffer => false,
        D::SaturatedConversion | D::FPRoundingMode | D::FPFastMathMode | D::NoContraction => false,
        D::NoSignedWrap | D::NoUnsignedWrap => false,
        D::Alignment | D::AlignmentId | D::MaxByteOffset | D::MaxByteOffsetId => false,
        _ => true,
    }
}

impl Target {
    #[inline]
    fn accepts(self, id: IdRef<'_>) -> bool {
        let opcode = id.opcode();
        match self {
            Self::Any => true,
            Self::Member => false,
            Self::NonType => !id.is_type(),
            Self::Struct => opcode == Op::TypeStruct,
            Self::Array => id.as_type().is_array(),
            Self::ArrayOrPointer => id.as_type().is_array() || id.as_type().is_pointer(),
            Self::Bytes => {
                id.as_type().is_array() && id.as_type().element().is_int() && id.as_type().element().width() == 8
            }
            Self::SpecConstant => {
                matches!(
                    opcode,
                    Op::SpecConstantTrue | Op::SpecConstantFalse | Op::SpecConstant | Op::SpecConstantDataKHR
                )
            }
            Self::Constant => opcode.is_constant(),
            Self::Variable => opcode.is_variable(),
            Self::Declaration => opcode.is_variable() || opcode == Op::FunctionParameter && id.ty().is_pointer(),
            Self::MemoryObject => {
                let declares = matches!(opcode, Op::FunctionParameter | Op::RawAccessChainNV | Op::BufferPointerEXT);
                opcode.is_variable() || declares && id.ty().is_pointer()
            }
            Self::Value => id.ty().exists() && !id.ty().is_void(),
            Self::Wrapping => {
                matches!(opcode, Op::IAdd | Op::ISub | Op::IMul | Op::ShiftLeftLogical | Op::SNegate)
                    || opcode.is_ext_inst()
            }
            Self::MatrixConversion => {
                id.ty().opcode() == Op::TypeCooperativeMatrixKHR
                    && ((Op::ConvertFToU..=Op::FConvert).contains(&opcode) || opcode == Op::CooperativeMatrixConvertNV)
            }
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Any => "any id",
            Self::Member => "members of structures, through OpMemberDecorate",
            Self::NonType => "values, variables, functions and members",
            Self::Struct => "structure types",
            Self::Array => "array types",
            Self::ArrayOrPointer => "array and pointer types",
            Self::Bytes => "array types of 8-bit integers",
            Self::SpecConstant => "specialization constants that have a literal default",
            Self::Constant => "constants",
            Self::Variable => "variables",
            Self::Declaration | Self::MemoryObject => "variables and pointer parameters",
            Self::Value => "values that are not void",
            Self::Wrapping => "OpIAdd, OpISub, OpIMul, OpShiftLeftLogical, OpSNegate and extended instructions",
            Self::MatrixConversion => "numerical conversions of KHR cooperative matrices",
        }
    }

    #[inline(always)]
    fn check(self, applied: Applied<'_>) -> Check {
        if self.accepts(applied.target) { Ok(()) } else { Err(self.mismatch(applied)) }
    }

    #[cold]
    fn mismatch(self, Applied { kind, inst, target }: Applied<'_>) -> Box<crate::Diagnostic> {
        let what = match kind {
            D::BuiltIn => format!("the built-in {}", BuiltIn(Applied { kind, inst, target }.value())),
            _ => kind.to_string(),
        };
        let members = if matches!(self, Self::Variable | Self::Declaration | Self::MemoryObject) && is_for_members(kind)
        {
            " and for members of structures"
        } else {
            ""
        };
        let found = match (target.as_type(), target.ty()) {
            (ty, _) if ty.exists() => format!("the type {ty}"),
            (_, ty) if ty.exists() => format!("an {} of {ty}", target.opcode()),
            _ => format!("an {}", target.opcode()),
        };
        error!(TARGET, target, "{what} is for {}{members}, but {target} is {found}", self.description())
            .vuid((self == Self::Constant).then_some("04426"))
            .related(target.def(), "defined here")
    }
}

/// Checks a decoration that is applied to an id directly.
#[inline(always)]
pub(super) fn check<'m>(cx: &Context<'m>, applied: Applied<'m>) -> Check {
    let is_size = applied.kind == D::BuiltIn && applied.value() == BuiltIn::WorkgroupSize.0;
    let wanted =
        if is_size && (cx.vulkan || cx.has(Capability::Shader)) { Target::Constant } else { target_of(applied.kind) };
    wanted.check(applied)?;
    if cx.vulkan { storage_class(applied) } else { Ok(()) }
}

/// Checks a decoration that a group brings. `spirv-val` holds only some of these to their kind of id, and modules that
/// it accepts stay valid.
pub(super) fn check_grouped<'m>(cx: &Context<'m>, applied: Applied<'m>) -> Check {
    match applied.kind {
        D::BuiltIn if cx.vulkan => return check(cx, applied),
        D::Invariant | D::PerVertexKHR if cx.vulkan => return storage_class(applied),
        _ => {}
    }
    let wanted = target_of(applied.kind);
    let is_strict = matches!(wanted, Target::NonType | Target::Value | Target::Wrapping)
        || matches!(
            applied.kind,
            D::Block | D::BufferBlock | D::Location | D::Component | D::NonWritable | D::NonReadable
        );
    if is_strict { wanted.check(applied) } else { Ok(()) }
}

/// As [`check_grouped`], for a member.
pub(super) fn check_grouped_member(applied: Applied<'_>) -> Check {
    let is_strict =
        matches!(target_of(applied.kind), Target::Value | Target::Wrapping) || applied.kind == D::FPRoundingMode;
    if is_strict { check_member(applied) } else { Ok(()) }
}

#[inline]
pub(super) fn check_member(Applied { kind, target, .. }: Applied<'_>) -> Check {
    ensure!(
        is_for_members(kind),
        MEMBER, target, "{kind} cannot decorate a member of a structure: it is applied to a whole id, with OpDecorate"; .related(target.def(), "the structure")
    );
    Ok(())
}

const INTERFACE: &[StorageClass] = &[S::Input, S::Output];
const LOCATED: &[StorageClass] = &[
    S::Input,
    S::Output,
    S::RayPayloadKHR,
    S::IncomingRayPayloadKHR,
    S::HitAttributeKHR,
    S::HitObjectAttributeNV,
    S::HitObjectAttributeEXT,
    S::CallableDataKHR,
    S::IncomingCallableDataKHR,
    S::ShaderRecordBufferKHR,
    S::TileImageEXT,
];
const BOUND: &[StorageClass] = &[S::UniformConstant, S::Uniform, S::StorageBuffer, S::TileAttachmentQCOM];

#[inline]
fn storage_class(Applied { kind, target, .. }: Applied<'_>) -> Check {
    let (allowed, vuid): (&[StorageClass], _) = match kind {
        D::Location | D::Component => (LOCATED, Some("06672")),
        D::Index => (&[S::Output], None),
        D::Binding | D::DescriptorSet => (BOUND, Some("06491")),
        D::InputAttachmentIndex => (&[S::UniformConstant], Some("06678")),
        D::Flat | D::NoPerspective | D::Centroid | D::Sample => (INTERFACE, Some("04670")),
        D::PerVertexKHR => (&[S::Input], Some("06777")),
        D::Invariant => (INTERFACE, Some("04677")),
        _ => return Ok(()),
    };
    let class = target.ty().storage_class();
    ensure!(
        class.is_some_and(|class| allowed.contains(&class)),
        STORAGE, target, "{kind} is for variables in {} storage, but {target} is {}",
        one_of(allowed), class.map_or("no variable".to_owned(), |class| format!("in {class}"));
        .related(target.def(), "defined here").vuid(vuid)
    );
    Ok(())
}

/// Checks a variable that is neither an input nor an output.
#[inline]
pub(super) fn invariant_members<'m>(cx: &Context<'m>, Variable { id, class, ty }: Variable<'m>) -> Check {
    let is_suspect = ty.is_struct() && cx.kinds(ty.id()).may_have(Kinds::INVARIANT_ON_MEMBER);
    if !is_suspect || !cx.is_first_visit(ty, Pass::InvariantMembers) {
        return Ok(());
    }
    let invariant = ty.all_member_decorations().find(|decoration| decoration.kind == D::Invariant);
    ensure!(
        invariant.is_none(),
        STORAGE, id, "{ty} has an Invariant member, so it is for Input or Output storage, but {id} is in {class}";
        .related(invariant, "the decoration").vuid("04677")
    );
    Ok(())
}
