//! Sampling, gathering, fetching, reading and writing texels.

use super::operands::{self, Operands};
use super::{Image, TYPES};
use crate::rules::prelude::*;
use crate::rules::signature::{BOOL, FLOAT, INT, Signature};
use crate::rules::values::{WITH_DERIVATIVES, has_neighbors};

rules! {
    TEXEL = "image/texel-type", "Image Instructions", "A texel has the shape that the instruction gives or takes, and components of the image's Sampled Type.", "VUID-StandaloneSpirv-Result-04780";
    SPARSE_RESULT = "image/sparse-result", "Image Instructions", "A sparse image instruction gives a structure of an integer residency code and a texel.";
    IMPLICIT_LOD = "image/implicit-lod-stage", "Image Instructions", "An implicit level of detail needs derivatives: a fragment shader, or a compute, mesh or task shader with a derivative group.";
    DEPTH_COMPARISON = "image/depth-comparison-dim", "Vulkan: Standalone SPIR-V Validation", "In Vulkan, a depth comparison does not take a 3D image.", "VUID-StandaloneSpirv-OpImage-04777";
    GATHER_COMPONENT = "image/gather-component", "Vulkan: Standalone SPIR-V Validation", "In Vulkan, the component to gather is a constant.", "VUID-StandaloneSpirv-OpImageGather-04664";
    GATHER_MODE = "image/gather-mode", "SPV_QCOM_image_processing3", "The Mode of OpImageGatherQCOM is a gather mode whose capability is declared.";
    CAPABILITY = "image/storage-capability", "Capability", "Reading or writing some kinds of storage image, and in Vulkan one without a format, needs a capability.";
    SUBPASS_STAGE = "image/subpass-stage", "OpImageRead", "Only fragment shaders read subpass inputs.";
    SUBPASS_COORDINATE = "image/subpass-coordinate", "Vulkan: Standalone SPIR-V Validation", "A subpass input is read at the constant coordinate (0, 0).", "VUID-StandaloneSpirv-SubpassData-04660";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        ImageSampleImplicitLod | ImageSampleExplicitLod | ImageSampleProjImplicitLod | ImageSampleProjExplicitLod
            | ImageSparseSampleImplicitLod | ImageSparseSampleExplicitLod => sample,
        ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod | ImageSampleProjDrefImplicitLod
            | ImageSampleProjDrefExplicitLod | ImageSparseSampleDrefImplicitLod | ImageSparseSampleDrefExplicitLod
            | ImageDrefGather | ImageSparseDrefGather => compare,
        ImageGather | ImageSparseGather => |cx, inst: view::ImageGather| gather(cx, inst, inst.image_operands()),
        ImageGatherQCOM => gather_with_mode,
        ImageFetch | ImageSparseFetch => fetch,
        ImageRead | ImageSparseRead => read,
        ImageWrite => write,
        ImageSparseTexelsResident => |_, inst| TEXELS_RESIDENT.check(inst, &TYPES),
    },
    ..Family::EMPTY
};

const TEXELS_RESIDENT: Signature = Signature::new(BOOL, &[INT]);

pub(super) static DERIVATIVES: Limit = Limit::new(&IMPLICIT_LOD, "", WITH_DERIVATIVES)
    .needs(has_neighbors, "a DerivativeGroupQuadsKHR or DerivativeGroupLinearKHR execution mode");
static SUBPASS: Limit = Limit::new(&SUBPASS_STAGE, "of a subpass input", Stages::FRAGMENT);

/// How an instruction gets at texels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    ImplicitLod,
    ExplicitLod,
    Gather,
    Fetch,
    Read,
    Write,
    None,
}

impl Access {
    pub fn of(opcode: Op) -> Self {
        match opcode {
            Op::ImageSampleImplicitLod
            | Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleProjImplicitLod
            | Op::ImageSampleProjDrefImplicitLod
            | Op::ImageSparseSampleImplicitLod
            | Op::ImageSparseSampleDrefImplicitLod => Self::ImplicitLod,
            Op::ImageSampleExplicitLod
            | Op::ImageSampleDrefExplicitLod
            | Op::ImageSampleProjExplicitLod
            | Op::ImageSampleProjDrefExplicitLod
            | Op::ImageSparseSampleExplicitLod
            | Op::ImageSparseSampleDrefExplicitLod => Self::ExplicitLod,
            Op::ImageGather
            | Op::ImageDrefGather
            | Op::ImageSparseGather
            | Op::ImageSparseDrefGather
            | Op::ImageGatherQCOM => Self::Gather,
            Op::ImageFetch | Op::ImageSparseFetch => Self::Fetch,
            Op::ImageRead | Op::ImageSparseRead => Self::Read,
            Op::ImageWrite => Self::Write,
            _ => Self::None,
        }
    }

    pub fn uses_sampler(self) -> bool {
        matches!(self, Self::ImplicitLod | Self::ExplicitLod | Self::Gather)
    }
}

fn is_sparse(opcode: Op) -> bool {
    (Op::ImageSparseSampleImplicitLod..=Op::ImageSparseDrefGather).contains(&opcode) || opcode == Op::ImageSparseRead
}

fn is_projective(opcode: Op) -> bool {
    (Op::ImageSampleProjImplicitLod..=Op::ImageSampleProjDrefExplicitLod).contains(&opcode)
}

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Scalar,
    Four,
    Any,
}

/// Checks the texel that an instruction gives, and returns its type.
pub(super) fn result_texel<'m>(image: &Image<'m>, shape: Shape) -> Check<Type<'m>> {
    let (inst, mut ty) = (image.inst, image.inst.ty());
    if is_sparse(inst.opcode()) {
        ensure!(
            ty.is_struct() && ty.count() == 2 && ty.member(0).is_int(),
            SPARSE_RESULT, inst.result_type(),
            "{} gives a structure of two members, an integer residency code and a texel, but its result type is {ty}", inst.title();
            .related(ty, "the result type")
        );
        ty = ty.member(1);
    }
    check_texel(image, inst.result_type(), ty, shape)?;
    Ok(ty)
}

fn check_texel<'m>(image: &Image<'m>, place: Option<IdRef<'m>>, ty: Type<'m>, shape: Shape) -> Check {
    let (fits, wanted) = match shape {
        Shape::Scalar => (ty.is(Class::SCALAR, Class::NUMBER), "an integer or float scalar"),
        Shape::Four => (ty.is(Class::VECTOR, Class::NUMBER) && ty.count() == 4, "a vector of 4 integers or floats"),
        Shape::Any => (ty.is(Class::SCALAR_OR_VECTOR, Class::NUMBER), "an integer or float scalar or vector"),
    };
    ensure!(fits, TEXEL, place, "the texel of {} must be {wanted}, but is {ty}", image.inst.title(); .vuid(None));
    ensure!(
        ty.scalar() == image.sampled_type || image.sampled_type.is_void(),
        TEXEL, place, "the texel of {} is {ty}, but the image's components are {}", image.inst.title(), image.sampled_type;
        .vuid(None).related(image.ty, "the image type")
    );
    Ok(())
}

/// What all instructions that use a sampler have in common.
fn through_sampler<'m>(
    cx: &Context<'m>,
    inst: view::ImageSampleImplicitLod<'m>,
    shape: Shape,
    operands: Operands<'m>,
) -> Check<Image<'m>> {
    let (opcode, image) = (inst.opcode(), Image::sampled(*inst, inst.sampled_image())?);
    let texel = result_texel(&image, shape)?;
    image.require_single_sample()?;
    if is_projective(opcode) {
        image.require_dim(&[Dim::Dim1D, Dim::Dim2D, Dim::Dim3D, Dim::Rect])?;
        image.require(!image.arrayed, "an image without layers")?;
    }
    match Access::of(opcode) {
        Access::ImplicitLod => cx.limit(*inst, &DERIVATIVES),

        Access::Gather => {
            image.require_dim(&[Dim::Dim2D, Dim::Cube, Dim::Rect]).map_err(|error| error.vuid("04777"))?;
        }
        _ => {}
    }
    let unnormalized = matches!(opcode, Op::ImageSampleExplicitLod | Op::ImageSparseSampleExplicitLod);
    let components = if unnormalized { Class::NUMBER } else { Class::FLOAT };
    let needed = image.axes() + u32::from(image.arrayed) + u32::from(is_projective(opcode));
    image.check_coordinate(inst.coordinate(), components, needed)?;
    operands::check(cx, &image, texel, operands)?;
    Ok(image)
}

fn sample<'m>(cx: &Context<'m>, inst: view::ImageSampleImplicitLod<'m>) -> Check {
    through_sampler(cx, inst, Shape::Four, inst.image_operands()).map(drop)
}

fn compare<'m>(cx: &Context<'m>, inst: view::ImageDrefGather<'m>) -> Check {
    let shape = if Access::of(inst.opcode()) == Access::Gather { Shape::Four } else { Shape::Scalar };
    let image = through_sampler(cx, view::ImageSampleImplicitLod(*inst), shape, inst.image_operands())?;
    image.require(!image.sampled_type.is_void(), "an image whose Sampled Type is not void")?;
    FLOAT.bits(&[32]).check(*inst, inst.dref(), &TYPES)?;
    ensure!(
        !cx.vulkan || image.dim != Dim::Dim3D,
        DEPTH_COMPARISON, image.value, "Vulkan cannot compare depths in a 3D image, but {} is {}", image.value, image.ty;
        .related(image.ty, "the image type")
    );
    Ok(())
}

fn gather<'m>(cx: &Context<'m>, inst: view::ImageGather<'m>, operands: Operands<'m>) -> Check {
    through_sampler(cx, view::ImageSampleImplicitLod(*inst), Shape::Four, operands)?;
    let component = inst.component();
    INT.bits(&[32]).check(*inst, component, &TYPES)?;
    ensure!(
        !cx.vulkan || component.is_constant(),
        GATHER_COMPONENT, component, "in Vulkan, the component to gather must be a constant, but {component} comes from {}", component.opcode();
        .related(component.def(), "defined here")
    );
    Ok(())
}

fn gather_with_mode<'m>(cx: &Context<'m>, inst: view::ImageGatherQCOM<'m>) -> Check {
    gather(cx, view::ImageGather(*inst), inst.image_operands())?;
    let operand = inst.mode();
    INT.bits(&[32]).check(*inst, operand, &TYPES)?;
    let Some(mode) = operand.const_u32().map(GatherModes) else { return Ok(()) };
    if mode.info().is_none() {
        let modes = OperandKind::GatherModes.enumerants().iter().map(|row| format!("{} ({})", row.value, row.name));
        fail!(GATHER_MODE, operand, "the gather mode must be {}, but is {mode}", one_of(modes));
    }
    let is_linear = mode == GatherModes::Gather4x1QCOM;
    let capability =
        if is_linear { Capability::ImageGatherLinearQCOM } else { Capability::ImageGatherExtendedModesQCOM };
    ensure!(
        cx.has(capability),
        GATHER_MODE, operand, "the gather mode {mode} needs a capability";
        .help(format!("declare `OpCapability {capability}`"))
    );
    Ok(())
}

fn fetch<'m>(cx: &Context<'m>, inst: view::ImageFetch<'m>) -> Check {
    let image = Image::plain(*inst, inst.image())?;
    let texel = result_texel(&image, Shape::Four)?;
    image.require(image.dim != Dim::Cube, "an image that is not a cube")?;
    image.require(image.sampled == 1, "an image whose Sampled operand is 1")?;
    image.check_coordinate(inst.coordinate(), Class::INT, image.axes() + u32::from(image.arrayed))?;
    operands::check(cx, &image, texel, inst.image_operands())
}

fn read<'m>(cx: &Context<'m>, inst: view::ImageRead<'m>) -> Check {
    let image = Image::plain(*inst, inst.image())?;
    let texel = result_texel(&image, Shape::Any)?;
    let (fits, wanted, vuid) = match cx.env.api() {
        Api::Vulkan => (texel.count() == 4, "4 components in Vulkan", Some("04780")),
        _ if !cx.env.is_opencl() => (true, "", None),
        _ if image.depth != 0 => (texel.is_float(), "one float for a depth image in OpenCL", None),
        _ => (texel.count() == 4, "4 components in OpenCL", None),
    };
    ensure!(fits, TEXEL, inst.result_type(), "{} gives {wanted}, but its texel is {texel}", inst.title(); .vuid(vuid));
    if image.dim == Dim::SubpassData {
        image.require(!is_sparse(inst.opcode()), "an image that is not a subpass input")?;
        cx.limit(*inst, &SUBPASS);
    }
    storage(cx, &image, inst.coordinate(), Capability::StorageImageReadWithoutFormat)?;
    let coordinate = inst.coordinate();
    ensure!(
        image.dim != Dim::SubpassData || is_origin(coordinate),
        SUBPASS_COORDINATE, coordinate, "a subpass input is read at the constant (0, 0), which {coordinate} is not";
        .related(coordinate.def(), "defined here")
    );
    operands::check(cx, &image, texel, inst.image_operands())
}

fn is_origin(coordinate: IdRef<'_>) -> bool {
    match coordinate.constant() {
        Some(Constant::Null) => true,
        Some(Constant::Composite(parts)) => parts.take(2).all(|part| part.const_u64() == Some(0)),
        Some(Constant::Replicated(part)) => part.const_u64() == Some(0),
        _ => false,
    }
}

fn write<'m>(cx: &Context<'m>, inst: view::ImageWrite<'m>) -> Check {
    let (image, texel) = (Image::plain(*inst, inst.image())?, inst.texel());
    image.require(image.dim != Dim::SubpassData, "an image that is not a subpass input")?;
    storage(cx, &image, inst.coordinate(), Capability::StorageImageWriteWithoutFormat)?;
    check_texel(&image, Some(texel), texel.ty(), Shape::Any)?;
    operands::check(cx, &image, texel.ty(), inst.image_operands())
}

/// What reading and writing have in common.
fn storage<'m>(cx: &Context<'m>, image: &Image<'m>, coordinate: IdRef<'m>, without_format: Capability) -> Check {
    image.require(image.dim != Dim::TileImageDataEXT, "an image that is not a tile image")?;
    image.require(image.sampled != 1, "a storage image, whose Sampled operand is 0 or 2")?;
    let (dim, is_storage) = (image.dim, image.sampled == 2);
    let formatless = cx.vulkan && image.format == ImageFormat::Unknown && dim != Dim::SubpassData;
    let needs = [
        (is_storage && dim == Dim::Dim1D, "a 1D storage image", Capability::Image1D),
        (is_storage && dim == Dim::Rect, "a Rect storage image", Capability::ImageRect),
        (is_storage && dim == Dim::Buffer, "a storage texel buffer", Capability::ImageBuffer),
        (is_storage && dim == Dim::Cube && image.arrayed, "a cube array storage image", Capability::ImageCubeArray),
        (
            is_storage && image.multisampled && image.arrayed,
            "a multisampled storage image with layers",
            Capability::ImageMSArray,
        ),
        (formatless, "an image of Unknown format", without_format),
    ];
    for (applies, what, capability) in needs {
        ensure!(
            !applies || cx.has(capability) || !cx.state.images.missed.borrow_mut().insert(capability),
            CAPABILITY, image.value, "{} on {what} needs a capability", image.inst.title();
            .related(image.ty, "the image type").help(format!("declare `OpCapability {capability}`"))
        );
    }
    // The third coordinate of a cube gives both the face and the layer.
    image.check_coordinate(coordinate, Class::NUMBER, image.axes() + u32::from(image.arrayed && dim != Dim::Cube))
}
