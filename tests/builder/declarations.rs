//! What follows from the things that were built: capabilities, extensions, imports and interfaces.

use crate::{compute, vulkan};
use pretty_assertions::assert_eq;
use spirea::Module;
use spirea::prelude::*;

/// The declared capabilities, extensions and imports, each sorted.
fn declared(b: Builder) -> String {
    let module = b.finish().unwrap();
    let of_section = |section| {
        let name = |inst: spirea::ir::InstRef<'_>| match inst.opcode() {
            Op::Capability => Capability(inst.input_words()[0]).to_string(),
            _ => inst.operands().last().unwrap().text().to_str().into_owned(),
        };
        let mut names: Vec<_> = module.section(section).map(name).collect();
        names.sort();
        names
    };
    [Section::Capabilities, Section::Extensions, Section::Imports].map(of_section).concat().join(" ")
}

fn shader(env: TargetEnv, body: impl Fn(FunctionBuilder<'_>)) -> String {
    let b = Builder::new(env);
    body(compute(&b));
    declared(b)
}

#[test]
fn an_empty_shader_needs_only_its_capability() {
    assert_eq!(shader(TargetEnv::VULKAN_1_0, |_| ()), "Shader");
}

#[test]
fn an_extension_is_declared_until_the_version_has_it() {
    let buffer = |f: FunctionBuilder<'_>| _ = f.storage_buffer("data", 0, 0, &[("item", f.scalar::<u32>())]);
    assert_eq!(shader(TargetEnv::VULKAN_1_0, buffer), "Shader SPV_KHR_storage_buffer_storage_class");
    assert_eq!(shader(TargetEnv::VULKAN_1_1, buffer), "Shader");

    let bytes = |f: FunctionBuilder<'_>| _ = f.storage_buffer("data", 0, 0, &[("item", f.scalar::<u8>())]);
    assert_eq!(shader(TargetEnv::VULKAN_1_1, bytes), "Shader StorageBuffer8BitAccess SPV_KHR_8bit_storage");
    assert_eq!(shader(TargetEnv::VULKAN_1_2, bytes), "Shader StorageBuffer8BitAccess");
}

#[test]
fn types_bring_their_capabilities() {
    let wide = |f: FunctionBuilder<'_>| _ = f.convert_s_to_f(f.scalar::<f64>(), 1i64);
    assert_eq!(shader(TargetEnv::VULKAN_1_1, wide), "Float64 Int64 Shader");

    let atomic = |f: FunctionBuilder<'_>| {
        let counter = f.access_chain(f.storage_buffer("data", 0, 0, &[("counter", f.scalar::<u64>())]), [0]);
        f.atomic_i_add(counter, Scope::Device, MemorySemantics::Relaxed, 1u64);
    };
    assert_eq!(shader(TargetEnv::VULKAN_1_2, atomic), "Int64Atomics Shader");
}

#[test]
fn small_types_need_more_for_arithmetic_than_for_storage() {
    let with_item = |ty: fn(&Builder) -> Ty, body: fn(FunctionBuilder<'_>, Value)| {
        shader(TargetEnv::VULKAN_1_2, |f| {
            body(f, f.load(f.access_chain(f.storage_buffer("data", 0, 0, &[("item", ty(&f))]), [0])))
        })
    };
    let (byte, short, half) = (Builder::scalar::<u8>, Builder::scalar::<i16>, |b: &Builder| b.type_float(16));
    assert_eq!(with_item(byte, |f, x| _ = f.u_convert(f.scalar::<u32>(), x)), "Shader StorageBuffer8BitAccess");
    assert_eq!(with_item(byte, |f, x| _ = f.i_add(x, x)), "Int8 Shader StorageBuffer8BitAccess");
    assert_eq!(with_item(short, |f, x| _ = f.i_equal(x, x)), "Int16 Shader StorageBuffer16BitAccess");
    assert_eq!(with_item(short, |f, _| _ = f.constant(1i16)), "Int16 Shader StorageBuffer16BitAccess");
    assert_eq!(with_item(half, |f, x| _ = f.local(f.type_of(x))), "Float16 Shader StorageBuffer16BitAccess");
}

#[test]
fn instructions_bring_their_capabilities() {
    let sum = |f: FunctionBuilder<'_>| _ = f.group_non_uniform_i_add(Scope::Subgroup, GroupOperation::Reduce, 1u32);
    assert_eq!(shader(TargetEnv::VULKAN_1_1, sum), "GroupNonUniformArithmetic Shader");

    let clock = |f: FunctionBuilder<'_>| _ = f.read_clock_khr(f.vector::<u32>(2), Scope::Subgroup);
    assert_eq!(shader(TargetEnv::VULKAN_1_3, clock), "Shader ShaderClockKHR SPV_KHR_shader_clock");
}

#[test]
fn a_set_is_imported_once() {
    let math = |f: FunctionBuilder<'_>| _ = f.glsl().sin(f.glsl().cos(1.0));
    assert_eq!(shader(TargetEnv::VULKAN_1_1, math), "Shader GLSL.std.450");

    let print = |f: FunctionBuilder<'_>| _ = f.debug_printf().debug_printf("%u", [1u32]);
    assert_eq!(shader(TargetEnv::VULKAN_1_1, print), "Shader SPV_KHR_non_semantic_info NonSemantic.DebugPrintf");
    assert_eq!(shader(TargetEnv::VULKAN_1_3, print), "Shader NonSemantic.DebugPrintf");
}

#[test]
fn a_buffer_pointer_changes_the_addressing_model() {
    let b = Builder::new(TargetEnv::VULKAN_1_2);
    let pointer = b.type_pointer(StorageClass::PhysicalStorageBuffer, b.scalar::<u32>());
    let f = compute(&b);
    let target = f.load(f.access_chain(b.push_constants("constants", &[("target", pointer)]), [0]));
    f.store_with(target, 1u32, (MemoryAccess::Aligned, 4));
    let module = b.finish().unwrap();
    assert_eq!(module.addressing_model(), AddressingModel::PhysicalStorageBuffer64);
    assert!(module.has_capability(Capability::PhysicalStorageBufferAddresses));
}

#[test]
fn opencl_gets_a_kernel_with_integers_that_have_no_sign() {
    let b = Builder::new(TargetEnv::OPENCL_1_2);
    assert_eq!(b.scalar::<i32>(), b.scalar::<u32>());
    let f = b.function("main", b.type_void(), &[]);
    f.opencl().sqrt(2.0);
    b.entry_point(ExecutionModel::Kernel, f.func(), "main");
    assert_eq!(declared(b), "Addresses Kernel OpenCL.std");
}

#[test]
fn a_module_without_entry_points_is_a_library() {
    let b = Builder::new(TargetEnv::default());
    let f = b.function("twice", b.scalar::<u32>(), &[]);
    let imported = b.import_function("once", b.scalar::<u32>(), &[]);
    f.return_value(f.i_mul(f.function_call(imported, ()), 2u32));
    assert_eq!(declared(b), "Linkage Shader");
}

fn interfaces(module: &Module) -> Vec<String> {
    let names = |entry: spirea::ir::EntryPoint<'_>| {
        let mut names: Vec<_> = entry.interface().map(|id| id.name().unwrap().to_str()).collect();
        names.sort();
        names.join(" ")
    };
    module.entry_points().map(names).collect()
}

fn two_stages(b: Builder) -> Module {
    let float = b.scalar::<f32>();
    let (scene, scratch) =
        (b.uniform_buffer("scene", 0, 0, &[("gain", float)]), b.global("scratch", StorageClass::Private, float));
    b.input("unused", 5, float);

    let helper = b.function("helper", float, &[]);
    helper.return_value(
        helper.f_mul(helper.load(b.input("depth", 0, float)), helper.load(helper.access_chain(scene, [0]))),
    );
    let vertex = b.function("vertex", b.type_void(), &[]);
    b.entry_point(ExecutionModel::Vertex, vertex.func(), "vertex");
    vertex.store(b.output("fog", 0, float), vertex.function_call(helper.func(), ()));
    compute(&b).store(scratch, 1.0);
    b.finish().unwrap()
}

#[test]
fn an_interface_lists_what_its_entry_point_reaches() {
    assert_eq!(interfaces(&two_stages(vulkan())), ["depth fog", ""]);
    assert_eq!(interfaces(&two_stages(Builder::new(TargetEnv::VULKAN_1_2))), ["depth fog scene", "scratch"]);
}
