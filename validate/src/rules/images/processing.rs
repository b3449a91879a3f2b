//! Weighted sampling and block matching: `SPV_QCOM_image_processing` and its successor.

use crate::rules::prelude::*;

rules! {
    DECORATION = "image/processing-decoration", "SPV_QCOM_image_processing", "Weight images, and the images and samplers of block matching, are loaded from variables that are decorated for it.";
    OTHER_USE = "image/processing-only", "SPV_QCOM_image_processing", "An image that is decorated for weighted sampling or block matching is used by no other image instruction.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        ImageSampleWeightedQCOM => |_, inst: view::ImageSampleWeightedQCOM| decorated(inst.weights(), Decoration::WeightTextureQCOM),
        ImageBlockMatchSSDQCOM | ImageBlockMatchSADQCOM | ImageBlockMatchGatherSSDQCOM | ImageBlockMatchGatherSADQCOM
            | ImageBlockMatchWindowSSDQCOM | ImageBlockMatchWindowSADQCOM => |_, inst| both(inst, Decoration::BlockMatchTextureQCOM),
        ImageBlockMatchWindowSSDQCOM | ImageBlockMatchWindowSADQCOM => |_, inst| both(inst, Decoration::BlockMatchSamplerQCOM),
    },
    on_module: &[(Phase::Instructions, other_uses)],
    ..Family::EMPTY
};

pub(super) const OPCODES: [Op; 8] = [
    Op::ImageSampleWeightedQCOM,
    Op::ImageBoxFilterQCOM,
    Op::ImageBlockMatchSSDQCOM,
    Op::ImageBlockMatchSADQCOM,
    Op::ImageBlockMatchWindowSSDQCOM,
    Op::ImageBlockMatchWindowSADQCOM,
    Op::ImageBlockMatchGatherSSDQCOM,
    Op::ImageBlockMatchGatherSADQCOM,
];
const DECORATIONS: [Decoration; 3] =
    [Decoration::WeightTextureQCOM, Decoration::BlockMatchTextureQCOM, Decoration::BlockMatchSamplerQCOM];
/// Each of the decorations needs one of these.
const EXTENSIONS: [Extension; 2] = [Extension::SPV_QCOM_image_processing, Extension::SPV_QCOM_image_processing2];

fn both(inst: view::ImageBlockMatchSSDQCOM<'_>, decoration: Decoration) -> Check {
    decorated(inst.target(), decoration)?;
    decorated(inst.reference(), decoration)
}

fn decorated(sampled_image: IdRef<'_>, decoration: Decoration) -> Check {
    let part = match sampled_image.cast::<view::SampledImage>() {
        Some(combined) if decoration == Decoration::BlockMatchSamplerQCOM => combined.sampler(),
        Some(combined) => combined.image(),
        None => sampled_image,
    };
    let Some(load) = part.cast::<view::Load>() else {
        fail!(
            DECORATION, sampled_image, "{part} must be loaded from a variable that is decorated {decoration}, but is no load";
            .related(part.def(), "defined here")
        )
    };
    let variable = load.pointer();
    ensure!(
        variable.has_decoration(decoration),
        DECORATION, sampled_image, "{part} comes from {variable}, which must be decorated {decoration} for this use";
        .related(*load, "loaded here").related(sampled_image.def().filter(|_| part != sampled_image), "combined here")
        .help(format!("add `OpDecorate {variable} {decoration}`"))
    );
    Ok(())
}

fn other_uses(cx: &Context<'_>) {
    if !EXTENSIONS.iter().any(|&extension| cx.has_extension(extension)) {
        return;
    }
    for pointer in cx.module.instructions().filter_map(InstRef::result).filter(|id| id.ty().is_pointer()) {
        if let Some(decoration) = pointer.decorations().find(|decoration| DECORATIONS.contains(&decoration.kind)) {
            cx.report(only_processed(pointer, decoration));
        }
    }
}

fn only_processed<'m>(variable: IdRef<'m>, decoration: DecorationRef<'m>) -> Check {
    let results =
        |id: IdRef<'m>, opcode| id.users().filter(move |user| user.opcode() == opcode).filter_map(InstRef::result);
    // A sampler may serve other images too.
    let images = results(variable, Op::Load).filter(|loaded| loaded.ty().opcode() != Op::TypeSampler);
    let values = images.flat_map(|loaded| results(loaded, Op::SampledImage).chain([loaded]));
    for operand in values.flat_map(IdRef::uses) {
        let user = operand.inst();
        ensure!(
            user.opcode().class() != OpClass::Image || user.opcode() == Op::SampledImage || OPCODES.contains(&user.opcode()),
            OTHER_USE, operand, "{variable} is decorated {}, so {} cannot use it", decoration.kind, user.title();
            .related(decoration, "decorated here").help("only image processing instructions use it; bind the image to a second variable")
        );
    }
    Ok(())
}
