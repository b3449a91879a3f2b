//! A vertex and a textured fragment entry point in one module: `cargo run --example triangle -- OUT.spv`.

use spirea::prelude::*;

pub(crate) fn triangle() -> Result<spirea::Module, spirea::FinishError> {
    let b = Builder::new(TargetEnv::VULKAN_1_1);
    let (vec2, vec3, vec4) = (b.vector::<f32>(2), b.vector::<f32>(3), b.vector::<f32>(4));
    let scene = b.uniform_buffer("scene", 0, 0, &[("transform", b.type_matrix(vec4, 4)), ("tint", vec4)]);

    // Both functions are open at once, and share `scene`.
    let vertex = b.function("vertex", b.type_void(), &[]);
    let fragment = b.function("fragment", b.type_void(), &[]);

    let f = vertex;
    let position = f.composite_construct(vec4, (f.load(b.input("position", 0, vec3)), 1.0));
    let transform = f.load(f.access_chain(scene, [0]));
    f.store(b.built_in(BuiltIn::Position, StorageClass::Output, vec4), f.matrix_times_vector(transform, position));
    f.store(b.output("uv_out", 0, vec2), f.load(b.input("uv", 1, vec2)));

    let f = fragment;
    let image = b.type_image(b.scalar::<f32>(), Dim::Dim2D, 0, 0, 0, 1, ImageFormat::Unknown);
    let texture = b.resource("texture", 0, 1, StorageClass::UniformConstant, b.type_sampled_image(image));
    let uv = f.load(b.input("uv_in", 0, vec2));
    let texel = f.image_sample_implicit_lod_with(f.load(texture), uv, (ImageOperands::Bias, -0.5));
    f.if_then(f.f_ord_less_than(f.composite_extract(texel, [3]), 0.1), || f.kill());
    f.store(b.output("color", 0, vec4), f.f_mul(texel, f.load(f.access_chain(scene, [1]))));

    b.entry_point(ExecutionModel::Vertex, vertex.func(), "vertex");
    b.entry_point(ExecutionModel::Fragment, fragment.func(), "fragment");
    b.execution_mode(fragment.func(), ExecutionMode::OriginUpperLeft);
    b.finish()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: triangle OUT.spv")?;
    Ok(std::fs::write(path, spirea::io::write_bytes(&triangle()?))?)
}
