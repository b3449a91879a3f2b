//! Pointers to texels, for atomic operations.

use super::{COORDINATE, Image, OBJECT, TYPES};
use crate::rules::prelude::*;
use crate::rules::signature::INT;

rules! {
    RESULT = "image/texel-pointer-type", "OpImageTexelPointer", "A texel pointer is in the Image storage class, and points to the image's Sampled Type.";
    SAMPLE = "image/texel-pointer-sample", "OpImageTexelPointer", "The Sample of a texel pointer is the constant 0 unless the image is multisampled.";
    FORMAT = "image/atomic-format", "Vulkan: Standalone SPIR-V Validation", "In Vulkan, a texel pointer points into an image of format R32f, R32i, R32ui, R64i or R64ui.", "VUID-StandaloneSpirv-OpImageTexelPointer-04658", "VUID-StandaloneSpirv-OpUntypedImageTexelPointerEXT-11416";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        ImageTexelPointer => typed,
        UntypedImageTexelPointerEXT => untyped,
    },
    ..Family::EMPTY
};

const ATOMIC_FORMATS: [ImageFormat; 5] =
    [ImageFormat::R32f, ImageFormat::R32i, ImageFormat::R32ui, ImageFormat::R64i, ImageFormat::R64ui];

fn typed<'m>(cx: &Context<'m>, inst: view::ImageTexelPointer<'m>) -> Check {
    let (pointer, ty) = (inst.image(), inst.image().ty());
    ensure!(
        ty.pointee().opcode() == Op::TypeImage,
        OBJECT, pointer, "OpImageTexelPointer takes a pointer to an image, but {pointer} has the type {ty}";
        .related(pointer.def(), "defined here")
    );
    let image = Image::new(*inst, pointer, ty.pointee(), Op::TypeImage)?;
    texel_pointer(cx, &image, inst.coordinate(), inst.sample(), "04658")
}

fn untyped<'m>(cx: &Context<'m>, inst: view::UntypedImageTexelPointerEXT<'m>) -> Check {
    let (pointer, ty) = (inst.image(), inst.image_type().as_type());

    ensure!(
        pointer.ty().is_untyped_pointer(),
        OBJECT, pointer, "{} takes an untyped pointer, but {pointer} has the type {}", inst.title(), pointer.ty();
        .related(pointer.def(), "defined here")
    );
    ensure!(
        ty.opcode() == Op::TypeImage,
        OBJECT,
        inst.image_type(),
        "{} takes an image type, which {} is not",
        inst.title(),
        inst.image_type()
    );
    texel_pointer(cx, &Image::new(*inst, pointer, ty, Op::TypeImage)?, inst.coordinate(), inst.sample(), "11416")
}

fn texel_pointer<'m>(
    cx: &Context<'m>,
    image: &Image<'m>,
    coordinate: IdRef<'m>,
    sample: IdRef<'m>,
    vuid: &str,
) -> Check {
    let (inst, ty, format) = (image.inst, image.inst.ty(), image.format);
    ensure!(
        ty.storage_class() == Some(StorageClass::Image),
        RESULT,
        inst.result_type(),
        "{} gives a pointer in the Image storage class, but its result type is {ty}",
        inst.title()
    );
    let packed = packed_halves(cx, image, ty.pointee());
    ensure!(
        ty.is_untyped_pointer() || ty.pointee() == image.sampled_type || packed,
        RESULT, inst.result_type(), "the result type is {ty}, but the image's components are {}", image.sampled_type;
        .related(image.ty, "the image type")
    );
    image.require(
        !matches!(image.dim, Dim::SubpassData | Dim::TileImageDataEXT),
        "an image that is not an attachment",
    )?;
    if image.arrayed {
        image.require(
            matches!(image.dim, Dim::Dim1D | Dim::Dim2D | Dim::Cube),
            "an image with layers to be 1D, 2D or Cube",
        )?;
    }
    INT.or_vector().bits(&[32]).check(inst, coordinate, &COORDINATE)?;
    let count = image.axes() + u32::from(image.arrayed && image.dim != Dim::Cube);
    ensure!(
        coordinate.ty().count() == count,
        COORDINATE, coordinate, "a texel of {} has {count} coordinates, but {coordinate} is {}", image.ty, coordinate.ty();
        .related(image.ty, "the image type")
    );
    INT.check(inst, sample, &TYPES)?;
    ensure!(
        image.multisampled || sample.const_u64() == Some(0),
        SAMPLE, sample, "{} is not multisampled, so the Sample must be the constant 0, which {sample} is not", image.ty;
        .related(sample.def(), "defined here")
    );
    ensure!(
        !cx.vulkan || ATOMIC_FORMATS.contains(&format) || packed,
        FORMAT, image.value, "in Vulkan, atomics on an image need the format {}, but {} has {format}", one_of(ATOMIC_FORMATS), image.value;
        .vuid(vuid).related(image.ty, "the image type")
    );
    Ok(())
}

/// `SPV_NV_shader_atomic_fp16_vector` points at a whole texel of halves.
fn packed_halves<'m>(cx: &Context<'m>, image: &Image<'m>, pointee: Type<'m>) -> bool {
    cx.has(Capability::AtomicFloat16VectorNV)
        && pointee.is_vector()
        && pointee.contains(Contents::FLOAT16)
        && image.sampled_type.is_float()
        && matches!((pointee.count(), image.format), (2, ImageFormat::Rg16f) | (4, ImageFormat::Rgba16f))
}
