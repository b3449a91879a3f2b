//! The modules that the examples write. `cargo xtask execute` also runs two of them.

// Each example brings a `main`.
#![allow(dead_code)]

#[path = "../examples/bounds_check.rs"]
mod bounds_check;
#[path = "../examples/compiler.rs"]
mod compiler;
#[path = "../examples/kernel.rs"]
mod kernel;
#[path = "../examples/saxpy.rs"]
mod saxpy;
#[path = "../examples/triangle.rs"]
mod triangle;

use pretty_assertions::assert_eq;
use spirea::io::write_words;
use spirea::ir::IdRef;
use spirea::prelude::*;
use spirea::{Module, view};

/// The entry points of a module that is valid when it is written and read again.
fn entry_points(module: &Module, env: TargetEnv) -> Vec<String> {
    let module = spirea::validate_words(&write_words(module), &env.into()).unwrap();
    module.entry_points().map(|entry| format!("{} {}", entry.model(), entry.name().to_str())).collect()
}

#[test]
fn saxpy_is_a_compute_shader() {
    assert_eq!(entry_points(&saxpy::saxpy().unwrap(), TargetEnv::VULKAN_1_1), ["GLCompute main"]);
}

#[test]
fn triangle_has_two_stages() {
    let found = entry_points(&triangle::triangle().unwrap(), TargetEnv::VULKAN_1_1);
    assert_eq!(found, ["Vertex vertex", "Fragment fragment"]);
}

#[test]
fn kernel_has_physical_addressing() {
    let module = kernel::kernel().unwrap();
    assert_eq!(entry_points(&module, TargetEnv::OPENCL_1_2), ["Kernel row_lengths"]);
    assert_eq!(module.addressing_model(), AddressingModel::Physical64);
}

#[test]
fn compiler_keeps_variables_out_of_memory() {
    let module = compiler::compile(compiler::PROGRAM).unwrap();
    assert_eq!(entry_points(&module, TargetEnv::VULKAN_1_1), ["GLCompute main"]);
    assert!(module.functions().flat_map(|function| function.instructions()).all(|inst| inst.opcode() != Op::Variable));
}

#[test]
fn compiler_reports_mistakes() {
    let error = |source| compiler::compile(source).unwrap_err().to_string();
    assert_eq!(error("(fn main (n) (return m))"), "unknown name m");
    assert_eq!(error("(fn main (n) (while (< 0 n) (set n (half n))) (return n))"), "unknown function half");
    assert_eq!(error("(fn other (n) (return n))"), "the program has no main");
    assert!(error("(fn main (n) (set n 1))").ends_with("ends without a branch or a return"));
}

/// The expression that computes a value, down to names and constants.
fn expression(id: IdRef<'_>) -> String {
    let operation = || {
        let inst = id.def().unwrap();
        let operands: Vec<_> = inst.input_ids().filter(|id| id.as_ext_set().is_none()).map(expression).collect();
        format!("{}({})", inst.title().trim_start_matches("Op"), operands.join(", "))
    };
    let name = id.name().map(|name| name.to_str().into_owned());
    name.or_else(|| id.const_u64().map(|value| value.to_string())).unwrap_or_else(operation)
}

/// The indices of the access chain that `chain` builds from an unknown `i`, after the pass.
fn clamped(chain: impl Fn(FunctionBuilder<'_>, Value) -> Value) -> Vec<String> {
    let b = Builder::new(TargetEnv::VULKAN_1_2);
    let (f, i) = (b.function("main", b.type_void(), &[]), b.spec_constant(0, 0u32));
    b.name(i, "i");
    let pointer = chain(f, i);
    b.entry_point(ExecutionModel::GLCompute, f.func(), "main");
    b.execution_mode(f.func(), (ExecutionMode::LocalSize, (1, 1, 1)));
    let module = bounds_check::clamp_indices(b.finish().unwrap(), TargetEnv::VULKAN_1_2).unwrap();
    view::AccessChain(module.id(pointer.id()).def().unwrap()).indexes().map(expression).collect()
}

/// A buffer of `u32[8]`, and then any number of `u32[4]`.
fn members(b: &Builder) -> [(&'static str, Ty); 2] {
    let words = |length: u32| b.type_array(b.scalar::<u32>(), length);
    [("head", words(8)), ("rows", b.type_runtime_array(words(4)))]
}

fn data(f: FunctionBuilder<'_>) -> Value {
    f.storage_buffer("data", 0, 0, &members(&f))
}

#[test]
fn bounds_check_clamps_to_the_length() {
    assert_eq!(clamped(|f, i| f.access_chain(data(f), (0, i))), ["0", "UMin(i, ISub(8, 1))"]);
    assert_eq!(clamped(|f, _| f.in_bounds_access_chain(data(f), (0, 8u32))), ["0", "UMin(8, ISub(8, 1))"]);
    assert_eq!(
        clamped(|f, i| f.access_chain(data(f), (1, 5u32, i))),
        ["1", "UMin(5, ISub(ArrayLength(data), 1))", "UMin(i, ISub(4, 1))"]
    );
    let uniform = |f: FunctionBuilder<'_>, i| f.access_chain(f.uniform_buffer("data", 0, 0, &members(&f)[..1]), (0, i));
    assert_eq!(clamped(uniform), ["0", "UMin(i, ISub(8, 1))"]);
}

#[test]
fn bounds_check_takes_indices_of_any_type() {
    let converted = |ty: fn(&Builder) -> Ty| clamped(|f, i| f.access_chain(data(f), (0, f.s_convert(ty(&f), i))));
    assert_eq!(converted(Builder::scalar::<i16>)[1], "UMin(UConvert(SConvert(i)), ISub(8, 1))");
    assert_eq!(converted(Builder::scalar::<i64>)[1], "UMin(Bitcast(SConvert(i)), ISub(UConvert(8), 1))");
}

#[test]
fn bounds_check_finds_the_block_in_an_array_of_descriptors() {
    let found = clamped(|f, i| {
        let blocks = f.type_array(f.block("Block", LayoutRules::Std430, &members(&f)), 3u32);
        f.access_chain(f.resource("all", 0, 0, StorageClass::StorageBuffer, blocks), (i, 1, i))
    });
    assert_eq!(found, ["i", "1", "UMin(i, ISub(ArrayLength(AccessChain(all, i)), 1))"]);
}

#[test]
fn bounds_check_finds_the_block_through_an_earlier_chain() {
    let found = clamped(|f, i| f.access_chain(f.access_chain(data(f), [1]), [i]));
    assert_eq!(found, ["UMin(i, ISub(ArrayLength(data), 1))"]);
}

#[test]
fn bounds_check_leaves_safe_indices_and_other_memory() {
    assert_eq!(clamped(|f, _| f.access_chain(data(f), (0, 7))), ["0", "7"]);
    assert_eq!(clamped(|f, i| f.access_chain(f.local(members(&f)[0].1), [i])), ["i"]);
}
