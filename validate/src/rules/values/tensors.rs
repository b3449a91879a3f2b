//! Tensors of `SPV_ARM_tensors`, and tensor layouts and views of `SPV_NV_tensor_addressing`.

use super::prelude::*;

rules! {
    TYPES = "tensor/types", "SPV_ARM_tensors", "A tensor instruction takes a tensor that has a rank, and reads or writes its element type or an array of that.";
    RANK = "tensor/rank", "SPV_ARM_tensors", "Coordinates have one integer for each dimension of the tensor, and a queried dimension is one that it has.";
    OPERANDS = "tensor/operands", "SPV_ARM_tensors", "Each Tensor Operand is for reading or for writing, and availability and visibility need NonPrivateElementARM.";
    ADDRESSING = "tensor/addressing", "SPV_NV_tensor_addressing", "An instruction that changes a tensor layout or view keeps its type, and takes 32-bit integers for each dimension.";
}

const TENSOR: Want = Want::custom("a tensor that has a rank", |ty, _| rank(ty).is_some());
const LAYOUT: Want = Want::custom("a tensor layout", |ty, _| ty.opcode() == Op::TypeTensorLayoutNV);
const VIEW: Want = Want::custom("a tensor view", |ty, _| ty.opcode() == Op::TypeTensorViewNV);

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: signatures! {
        check(ADDRESSING);
        TensorReadARM => read;
        TensorWriteARM => write;
        TensorQuerySizeARM => query_size;
        CreateTensorLayoutNV | TensorLayoutSetClampValueNV: (RESULT, INT32) -> LAYOUT;
        TensorLayoutSetDimensionNV | TensorLayoutSetStrideNV | TensorLayoutSetBlockSizeNV
        | TensorLayoutSliceNV: (RESULT) -> LAYOUT => each_dimension;
        CreateTensorViewNV | TensorViewSetClipNV: (RESULT, INT32, INT32, INT32, INT32) -> VIEW;
        TensorViewSetDimensionNV | TensorViewSetStrideNV: (RESULT) -> VIEW => each_dimension;
    },
    ..Family::EMPTY
};

fn rank(tensor: Type<'_>) -> Option<IdRef<'_>> {
    tensor.cast::<view::TypeTensorARM>()?.rank()
}

/// Checks what reads and writes share. `data` is the type that is read or written, and `place` its operand.
fn access<'m>(
    inst: InstRef<'m>,
    tensor: IdRef<'m>,
    coordinates: IdRef<'m>,
    place: Option<IdRef<'m>>,
    data: Type<'m>,
) -> Check {
    TENSOR.check(inst, tensor, &TYPES)?;
    let element = tensor.ty().element();
    must_be!(
        data == element || (data.is_sized_array() && data.element() == element),
        TYPES,
        place,
        "{element}, the tensor's element type, or an array of it"
    );
    let ty = coordinates.ty();
    must_be!(ty.is_sized_array() && ty.element().is_int(), RANK, coordinates, "an array of integers");
    if let Some(rank) = rank(tensor.ty()).and_then(IdRef::const_u64) {
        must_be!(
            may_equal(fixed_count(ty), Some(rank)),
            RANK,
            coordinates,
            "an array of {rank} integers, one for each dimension"
        );
    }
    Ok(())
}

fn tensor_operands(
    inst: InstRef<'_>,
    operands: spirea_ir::WithParameters<'_, TensorOperands>,
    forbidden: TensorOperands,
) -> Check {
    let (given, place) = (operands.value, operands.operand());
    ensure!(!given.intersects(forbidden), OPERANDS, place, "{} cannot have {}", inst.title(), given & forbidden);
    let ordering = given & (TensorOperands::MakeElementAvailableARM | TensorOperands::MakeElementVisibleARM);
    ensure!(
        ordering.is_empty() || given.contains(TensorOperands::NonPrivateElementARM),
        OPERANDS,
        place,
        "{ordering} needs NonPrivateElementARM beside it"
    );
    Ok(())
}

fn read(_: &Context<'_>, inst: view::TensorReadARM<'_>) -> Check {
    access(*inst, inst.tensor(), inst.coordinates(), inst.result_type(), inst.ty())?;
    let Some(operands) = inst.tensor_operands() else { return Ok(()) };
    if let Some(value) = operands.parameter(TensorOperands::OutOfBoundsValueARM).map(Operand::id) {
        let element = inst.tensor().ty().element();
        must_be!(value.ty() == element, TYPES, value, "{element}, the tensor's element type");
    }
    tensor_operands(*inst, operands, TensorOperands::MakeElementAvailableARM)
}

fn write(_: &Context<'_>, inst: view::TensorWriteARM<'_>) -> Check {
    access(*inst, inst.tensor(), inst.coordinates(), Some(inst.object()), inst.object().ty())?;
    let forbidden = TensorOperands::OutOfBoundsValueARM | TensorOperands::MakeElementVisibleARM;
    inst.tensor_operands().map_or(Ok(()), |operands| tensor_operands(*inst, operands, forbidden))
}

fn query_size(_: &Context<'_>, inst: view::TensorQuerySizeARM<'_>) -> Check {
    const { Signature::new(INT, &const { [TENSOR, INT.constant()] }) }.check(*inst, &TYPES)?;
    let (dimension, ty) = (inst.dimension(), inst.tensor().ty());
    if let (Some(number), Some(rank)) = (dimension.const_u64(), rank(ty).and_then(IdRef::const_u64)) {
        ensure!(
            number < rank,
            RANK, dimension, "there is no dimension {number}: the tensor has {rank}, counted from 0";
            .related(ty, "the tensor's type")
        );
    }
    Ok(())
}

fn each_dimension(_: &Context<'_>, inst: view::TensorLayoutSetDimensionNV<'_>) -> Check {
    // A slice has an offset and a span for each dimension. Layouts and views both start with their dimensions.
    let each = if inst.opcode() == Op::TensorLayoutSliceNV { 2 } else { 1 };
    if let Some(dimensions) = inst.ty().def().and_then(|ty| view::TypeTensorLayoutNV(ty).dim().const_u32()) {
        let (wanted, given) = (u64::from(dimensions) * each, inst.dim().len() as u64);
        ensure!(
            given == wanted,
            ADDRESSING, inst, "{} takes {wanted} integers for {dimensions} dimensions, but has {given}", inst.title();
            .related(inst.ty(), "the result type")
        );
    }
    inst.dim().try_for_each(|value| INT32.check(*inst, value, &ADDRESSING))
}
