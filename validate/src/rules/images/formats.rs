//! How an image's format, its sampled type and the signedness of an access fit together.

use super::Image;
use crate::rules::prelude::*;

rules! {
    MISMATCH = "image/format-mismatch", "Vulkan: Image Format and Type Matching", "In Vulkan, an image's format agrees with its Sampled Type, and with the signedness of each access.", "VUID-StandaloneSpirv-Image-04965";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

/// The class and the width of the components that a shader sees.
fn components(format: ImageFormat) -> Option<(Class, u32)> {
    let within = |first, last| (first..=last).contains(&format);
    Some(match format {
        ImageFormat::R64i => (Class::SIGNED, 64),
        ImageFormat::R64ui => (Class::UNSIGNED, 64),
        _ if within(ImageFormat::Rgba32f, ImageFormat::R8Snorm) => (Class::FLOAT, 32),
        _ if within(ImageFormat::Rgba32i, ImageFormat::R8i) => (Class::SIGNED, 32),
        _ if within(ImageFormat::Rgba32ui, ImageFormat::R8ui) => (Class::UNSIGNED, 32),
        _ => return None,
    })
}

pub(super) fn check_type(image: view::TypeImage<'_>) -> Check {
    let (format, sampled) = (image.image_format(), image.sampled_type().as_type());
    let Some((class, width)) = components(format) else { return Ok(()) };
    let kind = if class == Class::FLOAT { "floats" } else { "integers" };
    ensure!(
        sampled.is_float() == (class == Class::FLOAT) && sampled.width() == width,
        MISMATCH,
        image.sampled_type(),
        "the format {format} gives {width}-bit {kind}, but the Sampled Type is {sampled}"
    );
    Ok(())
}

/// `SignExtend` and `ZeroExtend` override the sampled type's signedness.
#[inline]
pub(super) fn check_access(image: &Image<'_>, operands: ImageOperands) -> Check {
    let (format, sampled) = (image.format, image.sampled_type);
    let Some((class, _)) = components(format) else { return Ok(()) };
    let extension = operands & (ImageOperands::SignExtend | ImageOperands::ZeroExtend);
    let signed =
        if extension.is_empty() { !sampled.is_unsigned() } else { extension.contains(ImageOperands::SignExtend) };
    let name = |signed| if signed { "signed" } else { "unsigned" };
    ensure!(
        class == Class::FLOAT || signed == (class == Class::SIGNED),
        MISMATCH, image.value, "the format {format} is {}, but {} makes this access {}", name(!signed),
        if extension.is_empty() { format!("the Sampled Type {sampled}") } else { extension.to_string() }, name(signed);
        .related(image.ty, "the image type")
    );
    Ok(())
}
