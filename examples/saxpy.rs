//! A compute shader for `y = a * x + y`: `cargo run --example saxpy -- OUT.spv`.

use spirea::prelude::*;

pub(crate) fn saxpy() -> Result<spirea::Module, spirea::FinishError> {
    let b = Builder::new(TargetEnv::VULKAN_1_1);
    let floats = b.type_runtime_array(b.scalar::<f32>());
    let x = b.storage_buffer("x", 0, 0, &[("items", floats)]);
    let y = b.storage_buffer("y", 0, 1, &[("items", floats)]);
    let constants = b.push_constants("constants", &[("a", b.scalar::<f32>())]);
    let invocation = b.built_in(BuiltIn::GlobalInvocationId, StorageClass::Input, b.vector::<u32>(3));

    let f = b.function("main", b.type_void(), &[]);
    let i = f.composite_extract(f.load(invocation), [0]);
    f.if_then(f.u_less_than(i, f.array_length(y, 0)), || {
        let a = f.load(f.access_chain(constants, [0]));
        let (x_i, y_i) = (f.access_chain(x, (0, i)), f.access_chain(y, (0, i)));
        f.store(y_i, f.f_add(f.f_mul(a, f.load(x_i)), f.load(y_i)));
    });

    b.entry_point(ExecutionModel::GLCompute, f.func(), "main");
    b.execution_mode(f.func(), (ExecutionMode::LocalSize, (64, 1, 1)));
    b.finish()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: saxpy OUT.spv")?;
    Ok(std::fs::write(path, spirea::io::write_bytes(&saxpy()?))?)
}
