//! Explicit layout.

use pretty_assertions::assert_eq;
use spirea_io::{AssembleOptions, parse};
use spirea_ir::analysis::layout::LayoutRules::{Scalar, Std140, Std430};
use spirea_ir::analysis::layout::{Layout, Layouts, MatrixLayout, improperly_straddles};
use spirea_ir::spec::Op;
use spirea_ir::{InstRef, Module, Type};
use std::fmt::Write;

const TYPES: &str = "
    %u32 = OpTypeInt 32 0
    %f32 = OpTypeFloat 32
    %f64 = OpTypeFloat 64
    %vec2 = OpTypeVector %f32 2
    %vec3 = OpTypeVector %f32 3
    %mat2x3 = OpTypeMatrix %vec3 2
    %three = OpConstant %u32 3
";

fn module(decorations: &str, types: &str) -> Module {
    parse(format!("{decorations} {TYPES} {types}").as_bytes(), &AssembleOptions::default()).unwrap().module
}

fn named<'m>(module: &'m Module, name: &str) -> Type<'m> {
    module.instructions().filter_map(InstRef::result).find(|id| id.spelling() == Some(name)).unwrap().as_type()
}

fn measure(mut layouts: Layouts, ty: Type<'_>) -> (u64, u64) {
    let Layout { alignment, size } = layouts.of(ty, MatrixLayout::default());
    (alignment, size)
}

#[test]
fn members_are_packed_by_each_set_of_rules() {
    let module = module(
        "OpMemberDecorate %inner 0 Offset 0 OpMemberDecorate %inner 1 Offset 8",
        "%inner = OpTypeStruct %f64 %f32",
    );
    let members = ["f32", "vec2", "vec3", "f32", "mat2x3", "inner", "f32"].map(|name| named(&module, name));
    let offsets = |mut layouts: Layouts| -> Vec<u64> {
        layouts.place_members(members).iter().map(|member| member.offset).collect()
    };
    assert_eq!(offsets(Layouts::new(Std140)), [0, 8, 16, 28, 32, 64, 80]);
    assert_eq!(offsets(Layouts::new(Std430)), [0, 8, 16, 28, 32, 64, 80]);
    assert_eq!(offsets(Layouts::new(Std430).relaxed()), [0, 4, 16, 28, 32, 64, 80]);
    assert_eq!(offsets(Layouts::new(Scalar)), [0, 4, 12, 24, 28, 56, 68]);
}

#[test]
fn strides_follow_the_rules() {
    let module = module("", "");
    let strides = |rules| {
        let mut layouts = Layouts::new(rules);
        let arrays = ["f32", "vec2", "vec3", "mat2x3"].map(|name| layouts.array_stride(named(&module, name)));
        (arrays, [false, true].map(|row_major| layouts.matrix_stride(named(&module, "mat2x3"), row_major)))
    };
    assert_eq!(strides(Std140), ([16, 16, 16, 32], [16, 16]));
    assert_eq!(strides(Std430), ([4, 8, 16, 32], [16, 8]));
    assert_eq!(strides(Scalar), ([4, 8, 12, 24], [12, 8]));
}

#[test]
fn one_array_of_matrices_is_measured_for_each_member() {
    let module = module(
        "OpDecorate %matrices ArrayStride 64
         OpMemberDecorate %both 0 Offset 256 OpMemberDecorate %both 0 ColMajor OpMemberDecorate %both 0 MatrixStride 16
         OpMemberDecorate %both 1 Offset 0 OpMemberDecorate %both 1 RowMajor OpMemberDecorate %both 1 MatrixStride 8",
        "%matrices = OpTypeArray %mat2x3 %three %both = OpTypeStruct %matrices %matrices",
    );
    let (mut layouts, both) = (Layouts::new(Std430), named(&module, "both"));
    assert_eq!(layouts.of_member(both, 0), Layout { alignment: 16, size: 160 });
    assert_eq!(layouts.of_member(both, 1), Layout { alignment: 8, size: 152 });
    assert_eq!(measure(layouts, both), (16, 416));
}

#[test]
fn an_array_without_a_fixed_length_has_no_size() {
    let module = module(
        "OpDecorate %open ArrayStride 8 OpDecorate %special ArrayStride 8",
        "%length = OpSpecConstant %u32 4 %open = OpTypeRuntimeArray %vec2 %special = OpTypeArray %vec2 %length",
    );
    assert_eq!(["open", "special"].map(|name| measure(Layouts::new(Std430), named(&module, name))), [(8, 0); 2]);
}

#[test]
fn an_array_of_such_arrays_reaches_to_where_the_last_starts() {
    let module = module(
        "OpDecorate %inner ArrayStride 8 OpDecorate %outer ArrayStride 64",
        "%length = OpSpecConstant %u32 4 %inner = OpTypeArray %vec2 %length %outer = OpTypeArray %inner %three",
    );
    assert_eq!(measure(Layouts::new(Std430), named(&module, "outer")), (8, 128));
}

#[test]
fn descriptors_have_the_layout_that_they_are_given() {
    let module = module(
        "OpDecorateId %samplers ArrayStrideIdEXT %size",
        "%sampler = OpTypeSampler %size = OpConstantSizeOfEXT %u32 %sampler %samplers = OpTypeArray %sampler %three",
    );
    let layouts = Layouts::new(Std430).with_opaque(Op::TypeSampler, Layout { alignment: 8, size: 12 });
    assert_eq!(measure(layouts, named(&module, "samplers")), (8, 44));
}

#[test]
fn types_that_double_at_each_level_are_measured_once_and_saturate() {
    const DEPTH: usize = 5_000;
    let (mut decorations, mut types) =
        (String::new(), String::from("%most = OpConstant %u32 4294967295 %t0 = OpTypeStruct %f64"));
    for level in 1..=DEPTH {
        let inner = level - 1;
        _ = write!(decorations, " OpDecorate %a{level} ArrayStride 4294967288 OpMemberDecorate %t{level} 1 Offset 8");
        _ = write!(types, " %a{level} = OpTypeArray %t{inner} %most %t{level} = OpTypeStruct %t{inner} %a{level}");
    }
    let module = module(&decorations, &types);
    assert_eq!(measure(Layouts::new(Std430), named(&module, &format!("t{DEPTH}"))), (8, u64::MAX));
}

#[test]
fn a_vector_straddles_where_it_could_have_fitted() {
    let placements = [(4, 12), (8, 12), (28, 8), (16, 24), (8, 24)];
    assert_eq!(placements.map(|(offset, size)| improperly_straddles(offset, size)), [false, true, true, false, true]);
}
