//! The `OpImageQuery` instructions.

use super::access::DERIVATIVES;
use super::{Image, TYPES, WITH_LEVELS};
use crate::rules::prelude::*;
use crate::rules::signature::{ANY, FLOAT, INT, Signature};

rules! {
    SAMPLED = "image/query-levels-sampled", "Vulkan: Standalone SPIR-V Validation", "In Vulkan, queries about levels of detail take an image whose Sampled operand is 1.", "VUID-StandaloneSpirv-OpImageQuerySizeLod-04659";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        ImageQuerySizeLod => size_of_level,
        ImageQuerySize => size,
        ImageQueryLod => level_of_detail,
        ImageQueryLevels => |cx, inst| has_levels(cx, &integer_query(inst)?),
        ImageQuerySamples => samples,
        ImageQueryFormat | ImageQueryOrder => format_or_order,
    },
    ..Family::EMPTY
};

const INTEGER: Signature = Signature::new(INT, &[]);
const SIZE: Signature = Signature::new(INT.or_vector(), &[ANY, INT.bits(&[32])]);
const LEVEL_OF_DETAIL: Signature = Signature::new(FLOAT.vector().counts(&[2]), &[]);

fn integer_query(inst: view::ImageQueryLevels<'_>) -> Check<Image<'_>> {
    INTEGER.check(*inst, &TYPES)?;
    Image::plain(*inst, inst.image())
}

fn size_query(inst: view::ImageQuerySize<'_>) -> Check<Image<'_>> {
    SIZE.check(*inst, &TYPES)?;
    let image = Image::plain(*inst, inst.image())?;
    // The faces of a cube are squares.
    let count = if image.dim == Dim::Cube { 2 } else { image.axes() } + u32::from(image.arrayed);
    ensure!(
        inst.ty().count() == count,
        TYPES, inst.result_type(), "the size of {} has {count} components, but the result type is {}", image.ty, inst.ty();
        .related(image.ty, "the image type")
    );
    Ok(image)
}

fn has_levels<'m>(cx: &Context<'m>, image: &Image<'m>) -> Check {
    image.require_dim(WITH_LEVELS)?;
    ensure!(
        !cx.vulkan || image.sampled == 1,
        SAMPLED, image.value, "in Vulkan, {} needs an image whose Sampled operand is 1, but {} is {}",
        image.inst.title(), image.value, image.ty;
        .related(image.ty, "the image type")
    );
    Ok(())
}

fn size_of_level<'m>(cx: &Context<'m>, inst: view::ImageQuerySize<'m>) -> Check {
    let image = size_query(inst)?;
    image.require_single_sample()?;
    has_levels(cx, &image)
}

fn size<'m>(_: &Context<'m>, inst: view::ImageQuerySize<'m>) -> Check {
    let image = size_query(inst)?;
    image.require_dim(&[Dim::Dim1D, Dim::Dim2D, Dim::Dim3D, Dim::Cube, Dim::Rect, Dim::Buffer])?;
    let has_levels = WITH_LEVELS.contains(&image.dim) && !image.multisampled && image.sampled == 1;
    let checked = image.require(!has_levels, "an image without levels of detail");
    checked.map_err(|error| error.help("use `OpImageQuerySizeLod`"))
}

fn level_of_detail<'m>(cx: &Context<'m>, inst: view::ImageQueryLod<'m>) -> Check {
    cx.limit(*inst, &DERIVATIVES);
    LEVEL_OF_DETAIL.check(*inst, &TYPES)?;
    let image = Image::sampled(*inst, inst.sampled_image())?;
    has_levels(cx, &image)?;

    image.check_coordinate(inst.coordinate(), Class::FLOAT, image.axes())
}

fn samples<'m>(_: &Context<'m>, inst: view::ImageQueryLevels<'m>) -> Check {
    let image = integer_query(inst)?;
    image.require(image.dim == Dim::Dim2D && image.multisampled, "a multisampled 2D image")
}

fn format_or_order<'m>(_: &Context<'m>, inst: view::ImageQueryLevels<'m>) -> Check {
    let image = integer_query(inst)?;
    image.require(image.dim != Dim::TileImageDataEXT, "an image that is not a tile image")
}
