//! Images and samplers.

mod access;
mod attachments;
mod formats;
mod operands;
mod processing;
mod queries;
mod sampled;
mod texel_pointer;
mod types;

use super::prelude::*;
use spirea_ir::ImageType;

rules! {
    OBJECT = "image/object-type", "Image Instructions", "An image instruction is given an image, or a sampled image, as its opcode asks.";
    UNSUITABLE = "image/unsuitable", "Image Instructions", "An image has a Dim and the Arrayed, MS and Sampled operands that the instruction works on.", "VUID-StandaloneSpirv-OpImage-04777";
    COORDINATE = "image/coordinate", "Image Instructions", "A coordinate has the component type that the instruction takes, and a component for each axis of the image.";
    TYPES = "image/types", "Image Instructions", "The result and the other operands of an image instruction have the types that its opcode works on.";
}

pub(super) const FAMILIES: &[Family] = &[
    Family { rules: RULES, ..Family::EMPTY },
    types::FAMILY,
    formats::FAMILY,
    sampled::FAMILY,
    access::FAMILY,
    operands::FAMILY,
    queries::FAMILY,
    texel_pointer::FAMILY,
    attachments::FAMILY,
    processing::FAMILY,
];

#[derive(Default)]
pub(super) struct State<'m> {
    /// The capabilities whose absence has been reported.
    missed: std::cell::RefCell<foldhash::HashSet<Capability>>,
    module: std::marker::PhantomData<&'m ()>,
}

const WITH_LEVELS: &[Dim] = &[Dim::Dim1D, Dim::Dim2D, Dim::Dim3D, Dim::Cube];

/// The image that an instruction works on.
#[derive(Clone, Copy)]
struct Image<'m> {
    inst: InstRef<'m>,
    /// The operand that gives it.
    value: IdRef<'m>,
    /// Its `OpTypeImage`.
    ty: Type<'m>,
    traits: ImageType<'m>,
}

impl<'m> std::ops::Deref for Image<'m> {
    type Target = ImageType<'m>;

    fn deref(&self) -> &ImageType<'m> {
        &self.traits
    }
}

impl<'m> Image<'m> {
    /// An operand that must be an image without a sampler.
    #[inline]
    fn plain(inst: InstRef<'m>, value: IdRef<'m>) -> Check<Self> {
        Self::new(inst, value, value.ty(), Op::TypeImage)
    }

    /// An operand that must be a sampled image.
    #[inline]
    fn sampled(inst: InstRef<'m>, value: IdRef<'m>) -> Check<Self> {
        Self::new(inst, value, value.ty(), Op::TypeSampledImage)
    }

    #[inline]
    fn new(inst: InstRef<'m>, value: IdRef<'m>, ty: Type<'m>, wanted: Op) -> Check<Self> {
        match ty.image() {
            Some(traits) if ty.opcode() == wanted => Ok(Self { inst, value, ty: ty.image_type(), traits }),
            _ => Err(not_an_image(inst, value, wanted)),
        }
    }

    /// How many coordinates address a texel within one layer. A cube takes a direction.
    fn axes(&self) -> u32 {
        match self.dim {
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim3D | Dim::Cube => 3,
            _ => 2,
        }
    }

    /// `needed` follows "needs".
    #[inline]
    fn require(&self, holds: bool, needed: impl std::fmt::Display) -> Check {
        ensure!(
            holds,
            UNSUITABLE, self.value, "{} needs {needed}, but {} is {}", self.inst.title(), self.value, self.ty;
            .vuid(None).related(self.ty, "the image type")
        );
        Ok(())
    }

    #[inline]
    fn require_dim(&self, dims: &[Dim]) -> Check {
        self.require(dims.contains(&self.dim), std::fmt::from_fn(|f| write!(f, "a {} image", one_of(dims))))
    }

    #[inline]
    fn require_single_sample(&self) -> Check {
        self.require(!self.multisampled, "an image that is not multisampled")
    }

    /// Unused components may follow the `needed` ones.
    #[inline]
    fn check_coordinate(&self, coordinate: IdRef<'m>, components: Class, needed: u32) -> Check {
        super::signature::Want::scalar(components).or_vector().bits(&[32]).check(self.inst, coordinate, &COORDINATE)?;
        let ty = coordinate.ty();
        ensure!(
            ty.count() >= needed,
            COORDINATE, coordinate, "{} on {} needs a coordinate of at least {needed} components, but {coordinate} is {ty}",
            self.inst.title(), self.ty;
            .related(self.ty, "the image type")
        );
        Ok(())
    }
}

#[cold]
fn not_an_image<'m>(inst: InstRef<'m>, value: IdRef<'m>, wanted: Op) -> Box<crate::Diagnostic> {
    let (title, ty) = (inst.title(), value.ty());
    let wanted = if wanted == Op::TypeImage { "an image" } else { "a sampled image" };
    let error = error!(OBJECT, value, "{title} takes {wanted} here, but {value} has the type {ty}");
    let error = error.related(value.def(), "defined here");
    match ty.opcode() {
        Op::TypeImage => error.help("combine the image with a sampler, using `OpSampledImage`"),
        Op::TypeSampledImage => error.help("extract the image, using `OpImage`"),
        _ if ty.pointee().image().is_some() => error.help("load it first, using `OpLoad`"),
        _ => error,
    }
}
