//! Combining an image with a sampler, and taking it out again.

use super::{Image, TYPES};
use crate::rules::prelude::*;
use crate::rules::signature::Want;
use spirea_ir::ImageType;

rules! {
    CONSUMER = "image/sampled-image-use", "Universal Validation Rules", "The result of OpSampledImage is used only in its own block, by instructions that take a sampled image.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        SampledImage => combine,
        Image => extract,
    },
    ..Family::EMPTY
};

const SAMPLER: Want = Want::custom("a sampler", |ty, _| ty.opcode() == Op::TypeSampler);

fn combine<'m>(cx: &Context<'m>, inst: view::SampledImage<'m>) -> Check {
    let ty = inst.ty();
    ensure!(
        ty.opcode() == Op::TypeSampledImage,
        TYPES,
        inst.result_type(),
        "the result type of OpSampledImage must be a sampled image, but is {ty}"
    );
    let image = Image::plain(*inst, inst.image())?;
    let same_but_for_depth = |held: ImageType<'m>| ImageType { depth: image.depth, ..held } == image.traits;
    ensure!(
        ty.image_type() == image.ty || ty.image().is_some_and(same_but_for_depth),
        TYPES, image.value, "{} is {}, but the result type is {ty}; only their Depth may differ", image.value, image.ty;
        .related(image.ty, "the operand's image type").related(ty.image_type(), "the result's image type")
    );
    SAMPLER.check(*inst, inst.sampler(), &TYPES)?;
    inst.result().into_iter().flat_map(IdRef::uses).try_for_each(|operand| consumer(cx, *inst, operand))
}

fn consumer<'m>(cx: &Context<'m>, inst: InstRef<'m>, operand: Operand<'m>) -> Check {
    let (user, id) = (operand.inst(), operand.id());
    let Some(block) = user.block() else { return Ok(()) };
    ensure!(
        inst.block().is_some_and(|own| own.handle() == block.handle()),
        CONSUMER, operand, "the sampled image {id} is used outside the block that makes it";
        .related(inst, "made here").help("repeat the `OpSampledImage` in this block")
    );
    ensure!(
        takes_sampled_image(cx, user.opcode()),
        CONSUMER, operand, "{} cannot take {id}, the result of an OpSampledImage", user.title();
        .related(inst, "made here").help("pass the image and the sampler apart, and combine them where they are sampled")
    );
    Ok(())
}

fn takes_sampled_image(cx: &Context<'_>, opcode: Op) -> bool {
    match opcode {
        Op::Image | Op::ImageQueryLod | Op::ImageSampleFootprintNV | Op::CopyObject => true,
        Op::Phi => cx.options.before_hlsl_legalization || cx.has(Capability::BindlessTextureNV),
        Op::Store => cx.has(Capability::BindlessTextureNV),
        _ => super::access::Access::of(opcode).uses_sampler() || super::processing::OPCODES.contains(&opcode),
    }
}

fn extract<'m>(_: &Context<'m>, inst: view::Image<'m>) -> Check {
    let image = Image::sampled(*inst, inst.sampled_image())?;
    ensure!(
        inst.ty() == image.ty,
        TYPES, inst.result_type(), "OpImage gives the {} inside {}, but its result type is {}", image.ty, image.value, inst.ty();
        .related(image.ty, "the image type")
    );
    Ok(())
}
