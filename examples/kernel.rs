//! An OpenCL kernel that writes the length of each row of a matrix: `cargo run --example kernel -- OUT.spv`.

use spirea::prelude::*;

pub(crate) fn kernel() -> Result<spirea::Module, spirea::FinishError> {
    let b = Builder::new(TargetEnv::OPENCL_1_2);
    let floats = b.type_pointer(StorageClass::CrossWorkgroup, b.scalar::<f32>());
    let global_id = b.built_in(BuiltIn::GlobalInvocationId, StorageClass::Input, b.vector::<u64>(3));

    let f = b.function("row_lengths", b.type_void(), &[floats, b.scalar::<u64>(), floats]);
    let (matrix, columns, lengths) = (f.parameter(0), f.parameter(1), f.parameter(2));
    let row = f.composite_extract(f.load(global_id), [0]);
    let first = f.in_bounds_ptr_access_chain(matrix, f.i_mul(row, columns), ());
    let sum = f.var(0.0);
    f.for_range(0u64, columns, |column| {
        let item = f.load_with(f.in_bounds_ptr_access_chain(first, column, ()), (MemoryAccess::Aligned, 4));
        f.set(sum, f.opencl().fma(item, item, f.get(sum)));
    });
    f.store(f.in_bounds_ptr_access_chain(lengths, row, ()), f.opencl().sqrt(f.get(sum)));

    b.entry_point(ExecutionModel::Kernel, f.func(), "row_lengths");
    b.finish()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: kernel OUT.spv")?;
    Ok(std::fs::write(path, spirea::io::write_bytes(&kernel()?))?)
}
