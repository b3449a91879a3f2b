//! `OpTypeImage` and `OpTypeSampledImage`.

use crate::rules::prelude::*;

rules! {
    OPERAND_RANGE = "image/type-operand-range", "OpTypeImage", "Depth and Sampled are 0, 1 or 2, and Arrayed and MS are 0 or 1.";
    SAMPLED_TYPE = "image/sampled-type", "OpTypeImage", "The Sampled Type is void or a numerical scalar; in Vulkan, a 32-bit float or a 32-bit or 64-bit integer.", "VUID-StandaloneSpirv-OpTypeImage-04656";
    CAPABILITY = "image/multisampled-storage", "Capability", "A multisampled storage image needs the StorageImageMultisample capability.";
    ATTACHMENT = "image/attachment-type", "OpTypeImage", "Subpass inputs and tile images have Sampled 2 and the Unknown format. Tile images, and subpass inputs in Vulkan, have no layers.", "VUID-StandaloneSpirv-OpTypeImage-06214";
    VULKAN = "image/vulkan-type", "Vulkan: Standalone SPIR-V Validation", "In Vulkan, an image is declared as sampled or as storage, and its Dim is not Rect.", "VUID-StandaloneSpirv-OpTypeImage-04657", "VUID-StandaloneSpirv-OpTypeImage-10694", "VUID-StandaloneSpirv-OpTypeImage-09638";
    OPENCL = "image/opencl-type", "OpenCL: Validation Rules", "In OpenCL, an image has a void Sampled Type, MS 0, Sampled 0 and an access qualifier, and only 1D and 2D images have layers.";
    SAMPLED_IMAGE = "image/sampled-image-type", "OpTypeSampledImage", "A sampled image holds an image that is not a storage image or, from SPIR-V 1.6 on, a buffer.", "VUID-StandaloneSpirv-OpTypeImage-04657", "VUID-StandaloneSpirv-OpTypeSampledImage-06671", "VUID-StandaloneSpirv-Offset-04865";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        TypeImage => image,
        TypeSampledImage => sampled_image,
    },
    ..Family::EMPTY
};

fn image<'m>(cx: &Context<'m>, image: view::TypeImage<'m>) -> Check {
    sampled_type(cx, image.sampled_type())?;
    let flags = [
        ("Depth", image.depth(), 2),
        ("Arrayed", image.arrayed(), 1),
        ("MS", image.ms(), 1),
        ("Sampled", image.sampled(), 2),
    ];
    for (name, value, most) in flags {
        ensure!(value <= most, OPERAND_RANGE, *image, "an image's {name} operand is {}, not {value}", one_of(0..=most));
    }
    if matches!(image.dim(), Dim::SubpassData | Dim::TileImageDataEXT) {
        attachment(cx, image)?;
    } else {
        ensure!(
            image.ms() == 0 || image.sampled() != 2 || cx.has(Capability::StorageImageMultisample),
            CAPABILITY, *image, "a storage image cannot be multisampled without a capability";
            .help("declare `OpCapability StorageImageMultisample`")
        );
    }
    if cx.env.is_opencl() {
        opencl(image)?;
    }
    if cx.vulkan {
        ensure!(
            image.sampled() != 0,
            VULKAN, *image, "Vulkan must know how an image is used, but its Sampled operand is 0";
            .vuid("04657").help("use 1 for a sampled image, or 2 for a storage image")
        );
        ensure!(image.dim() != Dim::Rect, VULKAN, *image, "Vulkan has no Rect images"; .vuid("09638"));
        super::formats::check_type(image)?;
    }
    Ok(())
}

fn sampled_type<'m>(cx: &Context<'m>, operand: IdRef<'m>) -> Check {
    let ty = operand.as_type();
    let is_int64 = ty.is_int() && ty.width() == 64;

    let (allowed, wanted) = if cx.vulkan {
        (ty.is_float32() || ty.is_int32() || is_int64, "f32 or a 32-bit or 64-bit integer in Vulkan")
    } else {
        (ty.is_void() || ty.is_int() || ty.is_float(), "void, an integer or a float")
    };
    ensure!(allowed, SAMPLED_TYPE, operand, "an image's Sampled Type must be {wanted}, but is {ty}");
    Ok(())
}

fn attachment<'m>(cx: &Context<'m>, image: view::TypeImage<'m>) -> Check {
    let dim = image.dim();
    let (tile, vuid) = (dim == Dim::TileImageDataEXT, (dim == Dim::SubpassData).then_some("06214"));
    let demands = [
        (image.sampled() == 2, "Sampled 2", vuid),
        (image.image_format() == ImageFormat::Unknown, "the Unknown format", None),
        (image.arrayed() == 0 || !(tile || cx.vulkan), "Arrayed 0", vuid),
        (image.depth() == 0 || !tile, "Depth 0", None),
        (!image.sampled_type().as_type().is_void() || !tile, "a Sampled Type other than void", None),
    ];
    for (holds, needed, vuid) in demands {
        ensure!(holds, ATTACHMENT, *image, "a {dim} image must have {needed}"; .vuid(vuid));
    }
    Ok(())
}

fn opencl(image: view::TypeImage<'_>) -> Check {
    let demands = [
        (image.sampled_type().as_type().is_void(), "a void Sampled Type"),
        (image.arrayed() == 0 || matches!(image.dim(), Dim::Dim1D | Dim::Dim2D), "Arrayed 0 unless it is 1D or 2D"),
        (image.ms() == 0, "MS 0"),
        (image.sampled() == 0, "Sampled 0"),
        (image.access_qualifier().is_some(), "an access qualifier"),
    ];
    for (holds, needed) in demands {
        ensure!(holds, OPENCL, *image, "in OpenCL, an image type must have {needed}");
    }
    Ok(())
}

fn sampled_image<'m>(cx: &Context<'m>, sampled: view::TypeSampledImage<'m>) -> Check {
    let (operand, ty) = (sampled.image_type(), sampled.image_type().as_type());
    let TypeKind::Image(image) = ty.kind() else {
        fail!(SAMPLED_IMAGE, operand, "a sampled image must hold an image type, but {operand} is {ty}")
    };
    ensure!(
        image.sampled != 2,
        SAMPLED_IMAGE, operand, "{ty} cannot be sampled, because its Sampled operand is 2";
        .vuid("04657").related(ty, "the image type")
    );
    ensure!(
        image.dim != Dim::Buffer || cx.version < Version::V1_6,
        SAMPLED_IMAGE, operand, "from SPIR-V 1.6 on, a Buffer image cannot be part of a sampled image";
        .related(ty, "the image type").help("use the image type itself, with `OpImageFetch`")
    );
    Ok(())
}
