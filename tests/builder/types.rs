//! Inference, interning and layout.

use crate::{compute, vulkan};
use pretty_assertions::{assert_eq, assert_ne};
use spirea::prelude::*;

#[test]
fn operands_decide_result_types() {
    let b = vulkan();
    let (float, uint, boolean) = (b.scalar::<f32>(), b.scalar::<u32>(), b.scalar::<bool>());
    let vec = |count| b.vector::<f32>(count);
    let matrix = |columns, rows| b.type_matrix(vec(rows), columns);
    let record = b.structure("Record", &[("id", uint), ("frames", b.type_array(matrix(2, 3), 4u32))]);
    let callee = b.function("callee", vec(2), &[]);
    callee.return_value(b.constant_vector([1.0f32, 2.0]));

    let f = compute(&b);
    let (v2, v3, m23, whole) = (f.undef(vec(2)), f.undef(vec(3)), f.undef(matrix(2, 3)), f.local(record));
    let (index, local) = (f.undef(uint), |ty| b.type_pointer(StorageClass::Function, ty));
    let cases = [
        (f.i_add(1i32, 2u32), b.scalar::<i32>()),
        (f.shift_left_logical(1u64, 2u32), b.scalar::<u64>()),
        (f.select(true, 1.0, 2.0), float),
        (f.u_less_than(index, 3u32), boolean),
        (f.f_ord_equal(v3, v3), b.vector::<bool>(3)),
        (f.any(f.is_nan(v2)), boolean),
        (f.dot(v3, v3), float),
        (f.vector_shuffle(v2, v3, [4, 0, 1, 2]), vec(4)),
        (f.vector_extract_dynamic(v3, index), float),
        (f.transpose(m23), matrix(3, 2)),
        (f.matrix_times_vector(m23, v2), vec(3)),
        (f.vector_times_matrix(v3, m23), vec(2)),
        (f.matrix_times_matrix(m23, f.undef(matrix(4, 2))), matrix(4, 3)),
        (f.outer_product(v3, v2), matrix(2, 3)),
        (f.i_add_carry(index, index), b.type_struct([uint, uint])),
        (f.load(whole), record),
        (f.access_chain(whole, (1, index)), local(matrix(2, 3))),
        (f.access_chain(whole, (1, index, 1, 2)), local(float)),
        (f.composite_extract(f.load(whole), [1, 3, 0]), vec(3)),
        (f.composite_insert(v3, m23, [1]), matrix(2, 3)),
        (f.function_call(callee.func(), ()), vec(2)),
        (f.glsl().length(v3), float),
        (f.glsl().step(v2, v2), vec(2)),
        (f.glsl().determinant(f.undef(matrix(3, 3))), float),
        (f.glsl().pack_half2x16(v2), uint),
        (f.glsl().unpack_unorm4x8(index), vec(4)),
    ];
    for (number, (value, expected)) in cases.into_iter().enumerate() {
        assert_eq!(b.type_of(value), expected, "case {number}");
    }
    b.finish().unwrap();
}

#[test]
fn images_decide_texel_types() {
    let b = vulkan();
    let image = b.type_image(b.scalar::<i32>(), Dim::Dim2D, 0, 0, 0, 1, ImageFormat::Unknown);
    let f = compute(&b);
    let texture = f.load(b.resource("texture", 0, 0, StorageClass::UniformConstant, image));
    let sampler = f.load(b.resource("sampler", 0, 1, StorageClass::UniformConstant, b.type_sampler()));
    let sampled = f.sampled_image(texture, sampler);
    let texel = f.image_sample_explicit_lod(sampled, b.constant_vector([0.5f32, 0.5]), (ImageOperands::Lod, 0.0));
    assert_eq!(b.type_of(sampled), b.type_sampled_image(image));
    assert_eq!(b.type_of(f.image(sampled)), image);
    assert_eq!(b.type_of(texel), b.vector::<i32>(4));
    b.finish().unwrap();
}

#[test]
fn types_and_constants_are_declared_once() {
    let b = vulkan();
    let declare = || {
        let array = b.type_array(b.vector::<f32>(3), 4u32);
        let types = [b.type_struct([array, array]), b.type_pointer(StorageClass::Private, array)];
        (types, [b.constant(7u32), b.constant(true), b.constant_vector([1i32, -1]), b.constant_null(array)])
    };
    let (first, size) = (declare(), b.module().len());
    assert_eq!(declare(), first);
    assert_eq!(b.module().len(), size);
    assert_eq!(b.scalar::<u32>(), b.type_int(32, 0));
    assert_eq!(b.constant(-1i16), b.constant_bits(b.scalar::<i16>(), 0xffff));
}

#[test]
fn constants_that_only_look_alike_stay_apart() {
    let b = vulkan();
    assert_ne!(b.constant(1u32), b.constant(1i32));
    assert_ne!(b.constant(0.0f32), b.constant(-0.0f32));
    assert_ne!(b.spec_constant(0, 5u32), b.spec_constant(1, 5u32));
    assert_ne!(b.spec_constant(2, 5u32), b.constant(5u32));
}

#[test]
fn narrow_and_wide_constants_have_their_words() {
    let b = vulkan();
    let words = |value: Value| b.module().id(value.id()).def().unwrap().input_words().to_vec();
    assert_eq!(words(b.constant(-2i8)), [0xffff_fffe]);
    assert_eq!(words(b.constant(0xfeu8)), [0xfe]);
    assert_eq!(words(b.constant(0x1_0000_0002u64)), [2, 1]);
    assert_eq!(words(b.constant(-2.0f64)), [0, 0xc000_0000]);
}

#[test]
fn named_structures_are_nominal() {
    let b = vulkan();
    let float = b.scalar::<f32>();
    let (meters, feet) = (b.structure("Length", &[("value", float)]), b.structure("Length", &[("value", float)]));
    let plain = b.type_struct([float]);
    assert_ne!(meters, feet);
    assert_ne!(plain, meters);
    assert_ne!(plain, feet);
    let module = b.module();
    assert_eq!(module.id(feet.id()).name().unwrap().to_str(), "Length");
    assert_eq!(module.id(feet.id()).as_type().member_name(0).unwrap().to_str(), "value");
}

/// The offsets of a block's members, the strides of its two arrays, and the stride of its matrix.
fn layout(rules: LayoutRules) -> (Vec<u32>, [u32; 2], u32) {
    let b = vulkan();
    let (float, vec2, vec3) = (b.scalar::<f32>(), b.vector::<f32>(2), b.vector::<f32>(3));
    let inner = b.structure("Inner", &[("direction", vec2), ("weight", float)]);
    let members = [
        ("a", float),
        ("b", vec3),
        ("c", float),
        ("floats", b.type_array(float, 3u32)),
        ("matrix", b.type_matrix(vec2, 3)),
        ("inner", inner),
        ("d", float),
        ("e", b.scalar::<f64>()),
        ("inners", b.type_runtime_array(inner)),
    ];
    let block = b.block("Block", rules, &members);
    b.resource("buffer", 0, 0, StorageClass::StorageBuffer, block);
    compute(&b);
    let mut options = spirea::Options::new(b.env());
    options.scalar_block_layout = rules == LayoutRules::Scalar;
    let module = b.finish_with(&options).unwrap();

    let block = module.id(block.id()).as_type();
    let of_member = |member, decoration| block.member_decoration(member, decoration).unwrap().value();
    let stride = |member| block.member(member).as_id().decoration(Decoration::ArrayStride).unwrap().value();
    let offsets = (0..block.count()).map(|member| of_member(member, Decoration::Offset)).collect();
    (offsets, [3, 8].map(stride), of_member(4, Decoration::MatrixStride))
}

#[test]
fn blocks_get_offsets_and_strides() {
    assert_eq!(layout(LayoutRules::Std140), (vec![0, 16, 28, 32, 80, 128, 144, 152, 160], [16, 16], 16));
    assert_eq!(layout(LayoutRules::Std430), (vec![0, 16, 28, 32, 48, 72, 88, 96, 104], [4, 16], 8));
    assert_eq!(layout(LayoutRules::Scalar), (vec![0, 4, 16, 20, 32, 56, 68, 72, 80], [4, 12], 8));
}

#[test]
fn a_layout_makes_a_twin_and_leaves_the_type_bare() {
    let b = vulkan();
    let (float, array) = (b.scalar::<f32>(), b.type_array(b.scalar::<f32>(), 2u32));
    let [std140, std430] = [LayoutRules::Std140, LayoutRules::Std430].map(|rules| b.laid_out(array, rules));
    assert_ne!(std140, std430);
    assert_eq!(b.laid_out(array, LayoutRules::Std140), std140);
    assert_eq!(b.laid_out(std140, LayoutRules::Std140), std140);
    assert_eq!(b.laid_out(float, LayoutRules::Std140), float);
    assert_eq!(b.type_array(float, 2u32), array);
    assert!(!b.module().id(array.id()).is_annotated());
}

#[test]
fn an_access_chain_does_not_take_a_pointer_type_that_was_decorated_since() {
    let b = vulkan();
    let data = b.global("", StorageClass::Private, b.type_array(b.scalar::<f32>(), 2));
    let f = compute(&b);
    let [first, second] = [0u32, 1].map(|index| b.type_of(f.access_chain(data, [index])));
    assert_eq!(first, second);
    b.decorate(first, (Decoration::ArrayStride, 4));
    assert_ne!(b.type_of(f.access_chain(data, [0u32])), first);
}
