//! The optional image operands.

use super::access::Access;
use super::{Image, WITH_LEVELS, formats};
use crate::rules::memory::memory_scope;
use crate::rules::prelude::*;
use crate::rules::signature::{FLOAT, INT, Want};
use spirea_ir::WithParameters;

rules! {
    INSTRUCTION = "image/operand-instruction", "Image Operands", "Each image operand is used only with the instructions that it applies to.";
    IMAGE = "image/operand-image", "Image Operands", "Each image operand is used only with images that it applies to, and a multisampled image needs Sample.";
    COMBINATION = "image/operand-combination", "Image Operands", "Image operands that exclude each other are not combined, and those that need another come with it.";
    OPERAND_TYPE = "image/operand-type", "Image Operands", "The value of an image operand has the type, and the number of components, that the operand and the image ask for.";
    CONSTANT = "image/operand-constant", "Image Operands", "ConstOffset and ConstOffsets are constants.";
    EXTENSION = "image/texel-extension", "Image Operands", "SignExtend and ZeroExtend apply to integer texels, and ZeroExtend to unsigned ones.";
    VULKAN_OFFSET = "image/vulkan-offset", "Vulkan: Runtime SPIR-V Validation", "In Vulkan, only gathers take the Offset operand, unless the maintenance8 feature is on.", "VUID-RuntimeSpirv-Offset-10213";
    OPENCL = "image/opencl-operands", "OpenCL: Validation Rules", "In OpenCL, OpImageWrite has no image operands, and reading and sampling have no ConstOffset.";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

pub(super) type Operands<'m> = Option<WithParameters<'m, ImageOperands>>;

const OFFSETS: ImageOperands =
    ImageOperands::ConstOffset.or(ImageOperands::Offset).or(ImageOperands::ConstOffsets).or(ImageOperands::Offsets);
const LEVELS: ImageOperands = ImageOperands::Lod.or(ImageOperands::Grad);
const EXTENSIONS: [(ImageOperands, Class, &str); 2] = [
    (ImageOperands::SignExtend, Class::INT, "integers"),
    (ImageOperands::ZeroExtend, Class::UNSIGNED, "unsigned integers"),
];
const VISIBILITY: ImageOperands = ImageOperands::MakeTexelAvailable.or(ImageOperands::MakeTexelVisible);

const FLOAT32: Want = FLOAT.bits(&[32]);
const INT32: Want = INT.bits(&[32]);
const FOUR_OFFSETS: Want = Want::custom("an array of 4 vectors of two 32-bit integers", |ty, _| {
    let offset = ty.element();
    ty.is_sized_array() && ty.count() == 4 && offset.is_vector() && offset.count() == 2 && offset.scalar().is_int32()
});

#[inline]
pub(super) fn check<'m>(cx: &Context<'m>, image: &Image<'m>, texel: Type<'m>, operands: Operands<'m>) -> Check {
    let mask = operands.map_or(ImageOperands::None, |operands| operands.value);
    ensure!(
        !image.multisampled || mask.contains(ImageOperands::Sample),
        IMAGE, image.inst, "{} on the multisampled image {} needs the Sample image operand", image.inst.title(), image.value;
        .related(image.ty, "the image type")
    );
    if cx.vulkan {
        formats::check_access(image, mask)?;
    }
    operands.map_or(Ok(()), |operands| check_given(cx, image, texel, operands))
}

fn check_given<'m>(
    cx: &Context<'m>,
    image: &Image<'m>,
    texel: Type<'m>,
    operands: WithParameters<'m, ImageOperands>,
) -> Check {
    let (inst, mask, place) = (image.inst, operands.value, operands.operand());
    if cx.env.is_opencl() {
        ensure!(inst.opcode() != Op::ImageWrite, OPENCL, place, "in OpenCL, OpImageWrite takes no image operands");
        let restricted = matches!(inst.opcode(), Op::ImageRead | Op::ImageSampleExplicitLod);
        ensure!(
            !restricted || !mask.contains(ImageOperands::ConstOffset),
            OPENCL,
            place,
            "in OpenCL, {} takes no ConstOffset",
            inst.title()
        );
    }
    for exclusive in [OFFSETS, LEVELS] {
        let given = mask & exclusive;
        ensure!(given.0.count_ones() <= 1, COMBINATION, place, "the image operands {given} exclude each other"; .help("keep one of them"));
    }
    ensure!(
        !mask.intersects(VISIBILITY) || mask.contains(ImageOperands::NonPrivateTexel),
        COMBINATION,
        place,
        "the image operand {} needs NonPrivateTexel too",
        mask & VISIBILITY
    );
    for (bit, components, name) in EXTENSIONS {
        ensure!(
            !mask.contains(bit) || texel.class().intersects(components),
            EXTENSION,
            place,
            "{bit} is for texels of {name}, but this one is {texel}"
        );
    }
    let mut values = operands.parameters().map(Operand::id);
    for bit in OperandKind::ImageOperands.values_in(mask.0).map(ImageOperands) {
        if let Some(instructions) = limited_to(cx, inst.opcode(), bit, mask) {
            fail!(INSTRUCTION, place, "the image operand {bit} is for {instructions}, not for {}", inst.title());
        }
        if let Some(images) = needed_image(image, bit) {
            fail!(
                IMAGE, place, "the image operand {bit} is for {images}, but {} is {}", image.value, image.ty;
                .related(image.ty, "the image type")
            );
        }
        let count = bit.info().map_or(0, |info| info.parameters.len());
        values.by_ref().take(count).try_for_each(|value| check_value(cx, image, bit, value))?;
    }
    Ok(())
}

/// The instructions that `bit` is for, if `opcode` is not among them.
fn limited_to(cx: &Context<'_>, opcode: Op, bit: ImageOperands, mask: ImageOperands) -> Option<&'static str> {
    let access = Access::of(opcode);
    let amd_gather =
        || matches!(opcode, Op::ImageGather | Op::ImageSparseGather) && cx.has(Capability::ImageGatherBiasLodAMD);
    let amd_storage = || matches!(access, Access::Read | Access::Write) && cx.has(Capability::ImageReadWriteLodAMD);
    let (allowed, instructions) = match bit {
        ImageOperands::Bias => {
            (access == Access::ImplicitLod || amd_gather(), "sampling with an implicit level of detail")
        }
        ImageOperands::Lod => (
            matches!(access, Access::ExplicitLod | Access::Fetch) || amd_gather() || amd_storage(),
            "fetching, and sampling with an explicit level of detail",
        ),
        ImageOperands::Grad => (access == Access::ExplicitLod, "sampling with an explicit level of detail"),
        ImageOperands::MinLod => (
            access == Access::ImplicitLod || mask.contains(ImageOperands::Grad),
            "sampling with an implicit level of detail or with Grad",
        ),
        ImageOperands::ConstOffsets => (access == Access::Gather, "gathering"),
        ImageOperands::Sample => (!access.uses_sampler(), "fetching, reading and writing"),
        ImageOperands::MakeTexelAvailable => (access == Access::Write, "writing"),
        ImageOperands::MakeTexelVisible => (access == Access::Read, "reading"),
        _ => return None,
    };
    (!allowed).then_some(instructions)
}

/// The images that `bit` is for, if this one is not among them.
fn needed_image(image: &Image<'_>, bit: ImageOperands) -> Option<&'static str> {
    let (allowed, images) = match bit {
        ImageOperands::Bias | ImageOperands::Lod | ImageOperands::MinLod => (
            WITH_LEVELS.contains(&image.dim) && !image.multisampled,
            "1D, 2D, 3D and Cube images that are not multisampled",
        ),
        ImageOperands::Sample => (image.multisampled, "multisampled images"),
        ImageOperands::Offset | ImageOperands::ConstOffset | ImageOperands::ConstOffsets => {
            (image.dim != Dim::Cube, "images that are not cubes")
        }
        _ => return None,
    };
    (!allowed).then_some(images)
}

fn check_value<'m>(cx: &Context<'m>, image: &Image<'m>, bit: ImageOperands, value: IdRef<'m>) -> Check {
    let (inst, access) = (image.inst, Access::of(image.inst.opcode()));
    let (want, per_axis) = match bit {
        ImageOperands::Lod if !access.uses_sampler() => (&INT32, false),
        ImageOperands::Bias | ImageOperands::Lod | ImageOperands::MinLod => (&FLOAT32, false),
        ImageOperands::Grad => (&const { FLOAT32.or_vector() }, true),
        ImageOperands::ConstOffset | ImageOperands::Offset => (&const { INT32.or_vector() }, true),
        ImageOperands::ConstOffsets => (&FOUR_OFFSETS, false),
        ImageOperands::Sample => (&INT32, false),
        ImageOperands::MakeTexelAvailable | ImageOperands::MakeTexelVisible => return memory_scope(cx, inst, value),
        _ => return Ok(()),
    };
    want.check(inst, value, &OPERAND_TYPE)?;
    ensure!(
        !per_axis || value.ty().count() == image.axes(),
        OPERAND_TYPE, value, "{bit} has a component for each axis, which makes {} for a {} image, but {value} is {}",
        image.axes(), image.dim, value.ty();
        .related(image.ty, "the image type")
    );
    ensure!(
        !matches!(bit, ImageOperands::ConstOffset | ImageOperands::ConstOffsets) || value.is_constant(),
        CONSTANT, value, "{bit} must be a constant, but {value} comes from {}", value.opcode();
        .related(value.def(), "defined here")
    );
    let relaxed = cx.options.allow_offset_texture_operand || cx.options.before_hlsl_legalization;
    ensure!(
        bit != ImageOperands::Offset || !cx.vulkan || access == Access::Gather || relaxed,
        VULKAN_OFFSET, value, "in Vulkan, only gathers take the Offset image operand, not {}", inst.title();
        .help("use ConstOffset, or pass `--allow-offset-texture-operand` if the device has `maintenance8`")
    );
    Ok(())
}
