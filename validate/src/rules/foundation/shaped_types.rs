//! The types of extensions whose shape is given by ids: long vectors, cooperative matrices and tensors.

use super::counted;
use super::ids::describe;
use super::types::length;
use crate::rules::prelude::*;

rules! {
    ID_VECTOR = "type/vector-id", "OpTypeVectorIdEXT", "A vector whose count is an id has scalar components and a 32-bit count.";
    COOPERATIVE_MATRIX = "type/cooperative-matrix", "OpTypeCooperativeMatrixKHR", "A cooperative matrix has numerical components that its capabilities allow, and integer constants for its other operands.";
    COOPERATIVE_SCOPE = "type/cooperative-matrix-scope", "OpTypeCooperativeMatrixKHR", "A cooperative matrix is spread over a subgroup or a workgroup.", "VUID-StandaloneSpirv-Scope-12243";
    TENSOR = "type/tensor", "SPV_ARM_tensors", "A tensor has scalar elements, a constant rank, and a constant shape with a positive size for each dimension.";
    TENSOR_ADDRESSING = "type/tensor-addressing", "SPV_NV_tensor_addressing", "A tensor layout or view has 1 to 5 dimensions, a known clamp mode, and a permutation of its dimensions.";
    BUFFER = "type/buffer", "SPV_EXT_descriptor_heap", "A buffer descriptor is for the Uniform or the StorageBuffer storage class.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        TypeVectorIdEXT => id_vector,
        TypeCooperativeMatrixKHR | TypeCooperativeMatrixNV => cooperative_matrix,
        TypeTensorARM => tensor,
        TypeTensorLayoutNV => tensor_layout,
        TypeTensorViewNV => tensor_view,
        TypeBufferEXT => buffer,
    },
    ..Family::EMPTY
};

fn id_vector<'m>(cx: &Context<'m>, inst: view::TypeVectorIdEXT<'m>) -> Check {
    let (component, count) = (inst.component_type(), inst.component_count());
    let (allowed, what) =
        if cx.has(Capability::LongVectorEXT) { (Class::ANY_COMPONENT, "scalars") } else { (Class::NUMBER, "numbers") };
    ensure!(
        component.as_type().is(Class::SCALAR, allowed),
        ID_VECTOR,
        component,
        "the vector's components must be {what}, but {component} is {}",
        describe(component)
    );
    length(count, "a vector's component count")?;
    ensure!(count.ty().is_int32(), ID_VECTOR, count, "the component count must have 32 bits, but is {}", count.ty());
    Ok(())
}

fn cooperative_matrix<'m>(cx: &Context<'m>, inst: view::TypeCooperativeMatrixKHR<'m>) -> Check {
    let component = inst.component_type();
    let ty = component.as_type();
    ensure!(
        ty.is(Class::SCALAR, Class::NUMBER),
        COOPERATIVE_MATRIX,
        component,
        "the matrix's components must be numbers, but {component} is {}",
        describe(component)
    );
    let needed = match ty.encoding() {
        Some(FPEncoding::BFloat16KHR) => Some(Capability::BFloat16CooperativeMatrixKHR),
        Some(FPEncoding::Float8E4M3EXT | FPEncoding::Float8E5M2EXT) => Some(Capability::Float8CooperativeMatrixEXT),
        _ => None,
    };
    if let Some(needed) = needed.filter(|&needed| !cx.has(needed)) {
        fail!(
            COOPERATIVE_MATRIX, component, "a cooperative matrix of {ty} needs the {needed} capability";
            .help(format!("declare `OpCapability {needed}`"))
        );
    }
    for id in inst.input_ids().skip(1) {
        ensure!(
            id.is_constant() && id.ty().is_int(),
            COOPERATIVE_MATRIX,
            id,
            "the {} must be an integer constant, but {id} is {}",
            role(id),
            describe(id)
        );
    }
    if let Some(scope) = inst.scope().const_u32().map(Scope) {
        ensure!(
            matches!(scope, Scope::Subgroup | Scope::Workgroup),
            COOPERATIVE_SCOPE,
            inst.scope(),
            "a cooperative matrix's scope must be Subgroup or Workgroup, not {scope}"
        );
    }
    Ok(())
}

fn role(id: IdRef<'_>) -> &'static str {
    id.operand().map_or("Operand", Operand::name)
}

fn tensor<'m>(_: &Context<'m>, inst: view::TypeTensorARM<'m>) -> Check {
    let element = inst.element_type();
    ensure!(
        element.as_type().is_scalar(),
        TENSOR,
        element,
        "a tensor's elements must be scalars, but {element} is {}",
        describe(element)
    );
    let Some(rank) = inst.rank() else { return Ok(()) };
    length(rank, "a tensor's rank")?;
    let Some(shape) = inst.shape() else { return Ok(()) };
    let sizes = shape.ty().length().filter(|_| shape.is_constant() && shape.ty().element().is_int());
    let Some(sizes) = sizes else {
        fail!(
            TENSOR,
            shape,
            "a tensor's shape must be a constant array of integers, but {shape} is {}",
            describe(shape)
        );
    };
    if let (Some(rank), Some(sizes)) = (rank.const_u64(), sizes.const_u64()) {
        ensure!(
            rank == sizes,
            TENSOR,
            shape,
            "the tensor has rank {rank}, but its shape has {}",
            counted(sizes, "size")
        );
    }
    if let Some(dimension) = shape_of(shape).position(|size| size == Some(0)) {
        fail!(TENSOR, shape, "dimension {dimension} of the tensor has size 0, but each must have at least 1"; .related(shape.def(), "the shape"));
    }
    Ok(())
}

/// The sizes that a tensor's shape lists, as far as they are fixed. A replicated shape lists one.
pub(super) fn shape_of(shape: IdRef<'_>) -> impl Iterator<Item = Option<u64>> {
    let listed = shape.def().filter(|def| def.opcode() != Op::SpecConstantOp);
    listed.into_iter().flat_map(InstRef::input_ids).map(IdRef::const_u64)
}

const MOST_DIMENSIONS: u32 = 5;

/// The value of a 32-bit operand, if it is fixed.
fn word(id: IdRef<'_>) -> Check<Option<u32>> {
    ensure!(
        id.ty().is_int32(),
        TENSOR_ADDRESSING,
        id,
        "the {} must be a 32-bit integer, but {id} is {}",
        role(id),
        describe(id)
    );
    Ok(id.const_u32())
}

fn dimensions(id: IdRef<'_>) -> Check<Option<u32>> {
    match word(id)? {
        Some(count) if !(1..=MOST_DIMENSIONS).contains(&count) => {
            fail!(TENSOR_ADDRESSING, id, "there must be 1 to {MOST_DIMENSIONS} dimensions, not {count}")
        }
        count => Ok(count),
    }
}

fn tensor_layout<'m>(_: &Context<'m>, inst: view::TypeTensorLayoutNV<'m>) -> Check {
    dimensions(inst.dim())?;
    if let Some(mode) = word(inst.clamp_mode())?.filter(|&mode| TensorClampMode(mode).info().is_none()) {
        fail!(
            TENSOR_ADDRESSING,
            inst.clamp_mode(),
            "{mode} is not a clamp mode, which is Undefined (0), Constant (1), ClampToEdge (2), Repeat (3) or RepeatMirrored (4)"
        );
    }
    Ok(())
}

fn tensor_view<'m>(_: &Context<'m>, inst: view::TypeTensorViewNV<'m>) -> Check {
    let (count, flag, listed) = (dimensions(inst.dim())?, inst.has_dimensions(), inst.p().len());
    ensure!(
        flag.ty().is_bool(),
        TENSOR_ADDRESSING,
        flag,
        "HasDimensions must be a Boolean, but {flag} is {}",
        describe(flag)
    );
    if let Some(count) = count.filter(|&count| count as usize != listed) {
        fail!(
            TENSOR_ADDRESSING,
            *inst,
            "the view has {}, but its permutation lists {listed}",
            counted(count, "dimension")
        );
    }
    let mut seen = 0_u32;
    for id in inst.p() {
        let Some(dimension) = word(id)? else { continue };
        ensure!(
            (dimension as usize) < listed.min(MOST_DIMENSIONS as usize),
            TENSOR_ADDRESSING,
            id,
            "the view has no dimension {dimension}"
        );
        ensure!(seen >> dimension & 1 == 0, TENSOR_ADDRESSING, id, "the permutation lists dimension {dimension} twice");
        seen |= 1 << dimension;
    }
    Ok(())
}

fn buffer<'m>(_: &Context<'m>, inst: view::TypeBufferEXT<'m>) -> Check {
    let class = inst.storage_class();
    ensure!(
        matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer),
        BUFFER,
        *inst,
        "a buffer descriptor is for Uniform or StorageBuffer, not {class}"
    );
    Ok(())
}
