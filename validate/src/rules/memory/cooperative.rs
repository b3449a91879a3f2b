//! Loads and stores of cooperative matrices and vectors.

use super::operands::Access;
use super::{logical, pointers};
use crate::rules::prelude::*;
use crate::rules::signature::{ANY, INT, RESULT, Signature, Want};
use spirea_ir::WithParameters;

rules! {
    TYPES = "cooperative-access/types", "SPV_KHR_cooperative_matrix", "A cooperative load or store moves the kind of matrix or vector that its opcode is for, with operands of the right types.";
    STORAGE = "cooperative-access/storage-class", "SPV_KHR_cooperative_matrix", "Cooperative loads and stores work on Workgroup, StorageBuffer and PhysicalStorageBuffer storage.", "VUID-StandaloneSpirv-Pointer-08973";
    POINTEE = "cooperative-access/pointee", "SPV_KHR_cooperative_matrix", "A matrix is read at a numeric scalar or vector, and a vector from an array of those.";
    LAYOUT = "cooperative-access/layout", "SPV_KHR_cooperative_matrix", "A matrix's layout is a constant, and comes with the stride that it needs.";
    BLOCKED = "cooperative-access/blocked-layout", "SPV_ARM_cooperative_matrix_layouts", "A blocked layout has its capability, a constant stride of 1, 2 or 4, and whole blocks in the matrix.";
    DECODE = "cooperative-access/decode-function", "SPV_NV_cooperative_matrix2", "A load's decode function takes a buffer pointer and two coordinates, and returns components of the matrix.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        CooperativeMatrixLoadKHR => load_khr,
        CooperativeMatrixStoreKHR => store_khr,
        CooperativeMatrixLoadNV => load_nv,
        CooperativeMatrixStoreNV => store_nv,
        CooperativeMatrixLoadTensorNV => load_tensor,
        CooperativeMatrixStoreTensorNV => store_tensor,
        CooperativeVectorLoadNV => load_vector,
        CooperativeVectorStoreNV => store_vector,
    },
    ..Family::EMPTY
};

const MATRIX: Want = Want::custom("a KHR cooperative matrix", |ty, _| ty.opcode() == Op::TypeCooperativeMatrixKHR);
const MATRIX_NV: Want = Want::custom("an NV cooperative matrix", |ty, _| ty.opcode() == Op::TypeCooperativeMatrixNV);
const VECTOR: Want = Want::custom("a cooperative vector", |ty, _| ty.opcode() == Op::TypeVectorIdEXT);
const TENSOR_LAYOUT: Want = Want::custom("a tensor layout", |ty, _| ty.opcode() == Op::TypeTensorLayoutNV);
const TENSOR_VIEW: Want = Want::custom("a tensor view", |ty, _| ty.opcode() == Op::TypeTensorViewNV);
const OFFSET: Want = INT.bits(&[32, 64]);

/// Unlike other accesses, these may leave out the memory operands of a physical pointer.
fn operands<'m>(
    cx: &Context<'m>,
    access: Access<'m>,
    class: StorageClass,
    mask: Option<WithParameters<'m, MemoryAccess>>,
) -> Check {
    if mask.is_some() { access.check(cx, class, mask) } else { Ok(()) }
}

fn load_khr<'m>(cx: &Context<'m>, load: view::CooperativeMatrixLoadKHR<'m>) -> Check {
    const SIGNATURE: Signature = Signature::new(MATRIX, &[ANY, INT, INT]);
    SIGNATURE.check(*load, &TYPES)?;
    let class = matrix_pointer(cx, *load, load.pointer())?;
    layout(cx, load.ty(), load.memory_layout(), load.stride())?;
    operands(cx, Access::read(*load, load.pointer(), load.ty()), class, load.memory_operand())
}

fn store_khr<'m>(cx: &Context<'m>, store: view::CooperativeMatrixStoreKHR<'m>) -> Check {
    const SIGNATURE: Signature = Signature::new(ANY, &[ANY, MATRIX, INT, INT]);
    SIGNATURE.check(*store, &TYPES)?;
    let (class, ty) = (matrix_pointer(cx, *store, store.pointer())?, store.object().ty());
    layout(cx, ty, store.memory_layout(), store.stride())?;
    operands(cx, Access::write(*store, store.pointer()), class, store.memory_operand())
}

fn load_nv<'m>(cx: &Context<'m>, load: view::CooperativeMatrixLoadNV<'m>) -> Check {
    const SIGNATURE: Signature = Signature::new(MATRIX_NV, &[ANY, INT]);
    SIGNATURE.check(*load, &TYPES)?;
    let class = matrix_pointer(cx, *load, load.pointer())?;
    column_major(load.column_major())?;
    operands(cx, Access::read(*load, load.pointer(), load.ty()), class, load.memory_access())
}

fn store_nv<'m>(cx: &Context<'m>, store: view::CooperativeMatrixStoreNV<'m>) -> Check {
    const SIGNATURE: Signature = Signature::new(ANY, &[ANY, MATRIX_NV, INT]);
    SIGNATURE.check(*store, &TYPES)?;
    let class = matrix_pointer(cx, *store, store.pointer())?;
    column_major(store.column_major())?;
    operands(cx, Access::write(*store, store.pointer()), class, store.memory_access())
}

fn load_tensor<'m>(cx: &Context<'m>, load: view::CooperativeMatrixLoadTensorNV<'m>) -> Check {
    const SIGNATURE: Signature = Signature::new(MATRIX, &[ANY, RESULT, TENSOR_LAYOUT]);
    SIGNATURE.check(*load, &TYPES)?;
    let (class, addressing) = (shared_pointer(cx, *load, load.pointer())?, load.tensor_addressing_operands());
    tensor_view(*load, addressing)?;
    let scalar = addressing.parameter(TensorAddressingOperands::DecodeFunc);
    if let Some(function) = scalar {
        decode_function(load, function.id(), false)?;
    }
    if let Some(function) = addressing.parameter(TensorAddressingOperands::DecodeVectorFunc) {
        ensure!(scalar.is_some(), DECODE, function, "DecodeVectorFunc needs a DecodeFunc to fall back on");
        decode_function(load, function.id(), true)?;
    }
    Access::read(*load, load.pointer(), load.ty()).check(cx, class, Some(load.memory_operand()))
}

fn store_tensor<'m>(cx: &Context<'m>, store: view::CooperativeMatrixStoreTensorNV<'m>) -> Check {
    const SIGNATURE: Signature = Signature::new(ANY, &[ANY, MATRIX, TENSOR_LAYOUT]);
    SIGNATURE.check(*store, &TYPES)?;
    let (class, addressing) = (shared_pointer(cx, *store, store.pointer())?, store.tensor_addressing_operands());
    tensor_view(*store, addressing)?;
    let decoders = addressing.value.without(TensorAddressingOperands::TensorView);
    ensure!(decoders.is_empty(), DECODE, addressing.operand(), "{decoders} is only for loads");
    Access::write(*store, store.pointer()).check(cx, class, Some(store.memory_operand()))
}

fn load_vector<'m>(cx: &Context<'m>, load: view::CooperativeVectorLoadNV<'m>) -> Check {
    const SIGNATURE: Signature = Signature::new(VECTOR, &[ANY, OFFSET]);
    SIGNATURE.check(*load, &TYPES)?;
    let class = vector_pointer(cx, *load, load.pointer())?;
    operands(cx, Access::read(*load, load.pointer(), load.ty()), class, load.memory_access())
}

fn store_vector<'m>(cx: &Context<'m>, store: view::CooperativeVectorStoreNV<'m>) -> Check {
    const SIGNATURE: Signature = Signature::new(ANY, &[ANY, OFFSET, VECTOR]);
    SIGNATURE.check(*store, &TYPES)?;
    let class = vector_pointer(cx, *store, store.pointer())?;
    operands(cx, Access::write(*store, store.pointer()), class, store.memory_access())
}

/// Checks a pointer that arithmetic on cooperative vectors reads or writes through.
pub(in crate::rules) fn cooperative_vector_pointer<'m>(
    cx: &Context<'m>,
    inst: InstRef<'m>,
    pointer: IdRef<'m>,
) -> Check {
    vector_pointer(cx, inst, pointer).map(drop)
}

/// The KHR instructions take untyped pointers too, and leave the storage class to the environment.
fn shared_pointer<'m>(cx: &Context<'m>, inst: InstRef<'m>, pointer: IdRef<'m>) -> Check<StorageClass> {
    let is_khr = matches!(inst.opcode(), Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR);
    if !is_khr {
        pointers::typed_operand(inst, pointer)?;
    }
    let class = logical::dereferenced(cx, inst, pointer)?;
    ensure!(
        matches!(class, StorageClass::Workgroup | StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer)
            || is_khr && !cx.vulkan,
        STORAGE, pointer,
        "{} works on Workgroup, StorageBuffer or PhysicalStorageBuffer storage, but {pointer} points into {class}", inst.title();
        .related(pointer.def(), "the pointer")
    );
    Ok(class)
}

fn matrix_pointer<'m>(cx: &Context<'m>, inst: InstRef<'m>, pointer: IdRef<'m>) -> Check<StorageClass> {
    let (class, pointee) = (shared_pointer(cx, inst, pointer)?, pointer.ty().pointee());
    ensure!(
        !pointee.exists() || pointee.is(Class::SCALAR_OR_VECTOR, Class::NUMBER),
        POINTEE, pointer, "{pointer} must point to a numeric scalar or vector, but points to {pointee}";
        .related(pointer.def(), "the pointer")
    );
    Ok(class)
}

fn vector_pointer<'m>(cx: &Context<'m>, inst: InstRef<'m>, pointer: IdRef<'m>) -> Check<StorageClass> {
    let (class, pointee) = (shared_pointer(cx, inst, pointer)?, pointer.ty().pointee());
    ensure!(
        pointee.is_array() && pointee.element().is(Class::SCALAR_OR_VECTOR, Class::NUMBER),
        POINTEE, pointer, "{pointer} must point to an array of numeric scalars or vectors, but points to {pointee}";
        .related(pointer.def(), "the pointer")
    );
    Ok(class)
}

fn column_major(flag: IdRef<'_>) -> Check {
    ensure!(
        flag.is_constant() && flag.ty().is_bool(),
        LAYOUT,
        flag,
        "Column Major must be a Boolean constant, but {flag} is {} from {}",
        flag.ty(),
        flag.opcode()
    );
    Ok(())
}

fn layout<'m>(cx: &Context<'m>, matrix: Type<'m>, id: IdRef<'m>, stride: Option<IdRef<'m>>) -> Check {
    use CooperativeMatrixLayout as L;
    ensure!(id.is_constant(), LAYOUT, id, "the layout must be a constant, but {id} comes from {}", id.opcode());
    let Some(layout) = id.const_u32().map(L) else { return Ok(()) };
    let is_blocked = matches!(layout, L::RowBlockedInterleavedARM | L::ColumnBlockedInterleavedARM);
    ensure!(
        !is_blocked || cx.has(Capability::CooperativeMatrixLayoutsARM),
        BLOCKED, id, "the {layout} layout needs a capability"; .help("declare `OpCapability CooperativeMatrixLayoutsARM`")
    );
    let is_strided = is_blocked || matches!(layout, L::RowMajorKHR | L::ColumnMajorKHR);
    ensure!(stride.is_some() || !is_strided, LAYOUT, id, "the {layout} layout needs a Stride operand");
    let Some(stride) = stride.filter(|_| is_blocked) else { return Ok(()) };
    ensure!(
        stride.is_constant(),
        BLOCKED,
        stride,
        "the stride of {layout} must be a constant, but {stride} comes from {}",
        stride.opcode()
    );
    let (Some(factor), Some(shape)) = (stride.const_u64(), matrix.cast::<view::TypeCooperativeMatrixKHR>()) else {
        return Ok(());
    };
    ensure!(
        matches!(factor, 1 | 2 | 4),
        BLOCKED,
        stride,
        "the stride of {layout} must be 1, 2 or 4, but {stride} is {factor}"
    );
    // A block is four rows of 16 bytes.
    let (rows, columns) = (4, (128 / u64::from(matrix.width().max(1))).max(1));
    let (rows, columns) =
        if layout == L::RowBlockedInterleavedARM { (rows, columns * factor) } else { (rows * factor, columns) };
    for (size, unit, name) in [(shape.rows(), rows, "rows"), (shape.columns(), columns, "columns")] {
        let Some(count) = size.const_u64() else { continue };
        ensure!(
            count % unit == 0,
            BLOCKED, id, "{layout} with stride {factor} needs a multiple of {unit} {name}, but the matrix has {count}";
            .related(matrix, "the matrix type")
        );
    }
    Ok(())
}

fn tensor_view<'m>(inst: InstRef<'m>, addressing: WithParameters<'m, TensorAddressingOperands>) -> Check {
    let view = addressing.parameter(TensorAddressingOperands::TensorView);
    view.map_or(Ok(()), |view| TENSOR_VIEW.check(inst, view.id(), &TYPES))
}

fn decode_function<'m>(load: view::CooperativeMatrixLoadTensorNV<'m>, id: IdRef<'m>, gives_vector: bool) -> Check {
    let Some(function) = id.as_function() else {
        fail!(DECODE, id, "{id} must be a function, but comes from {}", id.opcode());
    };
    let (ty, component) = (function.function_type(), load.ty().scalar());
    let returned = ty.return_type();
    let is_vector = returned.is_vector() && returned.scalar() == component && matches!(returned.count(), 0 | 2 | 4 | 8);
    ensure!(
        if gives_vector { is_vector } else { returned == component },
        DECODE, id, "{id} must return {}{component}, but returns {returned}", if gives_vector { "a vector of 2, 4 or 8 " } else { "" };
        .related(function, "the function")
    );
    ensure!(
        ty.member(0).storage_class() == Some(StorageClass::PhysicalStorageBuffer),
        DECODE, id, "the first parameter of {id} must be a PhysicalStorageBuffer pointer, but is {}", ty.member(0);
        .related(function, "the function")
    );
    let dimensions =
        load.tensor_layout().ty().cast::<view::TypeTensorLayoutNV>().and_then(|layout| layout.dim().const_u32());
    for (coordinate, place) in [(ty.member(1), "second"), (ty.member(2), "third")] {
        ensure!(
            coordinate.is_sized_array() && (coordinate.count() == 0 || dimensions.is_none_or(|count| count == coordinate.count())),
            DECODE, id, "the {place} parameter of {id} must be an array with an element for each dimension of the tensor, but is {coordinate}";
            .related(function, "the function")
        );
    }
    Ok(())
}
