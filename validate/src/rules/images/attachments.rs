//! Reading attachments as tile images.

use super::{Image, TYPES};
use crate::rules::prelude::*;
use crate::rules::signature::{ANY, FLOAT, INT, NUMBER, Signature, Want};

rules! {
    STAGE = "image/attachment-read-stage", "SPV_EXT_shader_tile_image", "Only fragment shaders read color, depth and stencil attachments.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        ColorAttachmentReadEXT => color,
        DepthAttachmentReadEXT => |cx, inst| read(cx, inst, &DEPTH),
        StencilAttachmentReadEXT => |cx, inst| read(cx, inst, &STENCIL),
    },
    ..Family::EMPTY
};

const SAMPLE: Want = INT.bits(&[32]);
const COLOR: Signature = Signature::new(NUMBER.or_vector(), &[ANY, SAMPLE]);
const DEPTH: Signature = Signature::new(FLOAT.bits(&[32]), &[SAMPLE]);
const STENCIL: Signature = Signature::new(INT.bits(&[32]), &[SAMPLE]);

static FRAGMENT: Limit = Limit::new(&STAGE, "", Stages::FRAGMENT);

fn read<'m>(cx: &Context<'m>, inst: InstRef<'m>, signature: &Signature) -> Check {
    cx.limit(inst, &FRAGMENT);
    signature.check(inst, &TYPES)
}

fn color<'m>(cx: &Context<'m>, inst: view::ColorAttachmentReadEXT<'m>) -> Check {
    read(cx, *inst, &COLOR)?;
    let image = Image::plain(*inst, inst.attachment())?;
    image.require_dim(&[Dim::TileImageDataEXT])?;
    super::access::result_texel(&image, super::access::Shape::Any).map(drop)
}
