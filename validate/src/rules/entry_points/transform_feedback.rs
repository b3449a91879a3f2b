//! The outputs that transform feedback captures.

use super::variable::Variable;
use crate::rules::prelude::*;

rules! {
    TYPE = "transform-feedback/type", "Vulkan: Standalone SPIR-V Validation", "Transform feedback captures only 32-bit and 64-bit numbers.", "VUID-StandaloneSpirv-Offset-04692";
    ALIGNMENT = "transform-feedback/alignment", "Vulkan: Standalone SPIR-V Validation", "A captured output starts at a multiple of 4 bytes, or of 8 if it or its block holds 64-bit numbers.",
        "VUID-StandaloneSpirv-Offset-04687", "VUID-StandaloneSpirv-Offset-04690", "VUID-StandaloneSpirv-Offset-04691";
    BUFFER = "transform-feedback/buffer", "Vulkan: Standalone SPIR-V Validation", "What is captured names its buffer and stride; a block is captured in one buffer, and a buffer has one stride and one stream.",
        "VUID-StandaloneSpirv-Offset-04716", "VUID-StandaloneSpirv-XfbBuffer-04693", "VUID-StandaloneSpirv-Stream-04694", "VUID-StandaloneSpirv-XfbBuffer-04697";
    OVERLAP = "transform-feedback/overlap", "Vulkan: Standalone SPIR-V Validation", "No two outputs are captured in the same bytes of a buffer.", "VUID-StandaloneSpirv-XfbBuffer-04696";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

const WIDE: Contents = Contents::INT64.or(Contents::FLOAT64);
const NARROW: Contents =
    Contents::INT8.or(Contents::INT16).or(Contents::FLOAT8).or(Contents::FLOAT16).or(Contents::BFLOAT16);

/// A variable or a member, with the decorations that it has or inherits.
#[derive(Clone, Copy)]
struct Capture<'m> {
    variable: IdRef<'m>,
    ty: Type<'m>,
    offset: Option<DecorationRef<'m>>,
    buffer: Option<DecorationRef<'m>>,
    stride: Option<DecorationRef<'m>>,
    stream: Option<DecorationRef<'m>>,
}

impl<'m> Capture<'m> {
    fn with(mut self, decorations: impl Iterator<Item = DecorationRef<'m>>) -> Self {
        for decoration in decorations {
            match decoration.kind {
                Decoration::Offset => self.offset = Some(decoration),
                Decoration::XfbBuffer => self.buffer = Some(decoration),
                Decoration::XfbStride => self.stride = Some(decoration),
                Decoration::Stream => self.stream = Some(decoration),
                _ => {}
            }
        }
        self
    }

    fn name(&self) -> String {
        match self.offset.and_then(|offset| offset.member) {
            Some(member) => format!("member {member} of {}", self.variable),
            None => self.variable.to_string(),
        }
    }

    fn start(&self) -> u64 {
        self.offset.map_or(0, DecorationRef::value).into()
    }

    /// The bytes that it takes at least. Of a structure, which SPIR-V gives no size here, only the first four count.
    fn size(&self) -> u64 {
        let (mut ty, mut count) = (self.ty, 1u64);
        while !ty.is_scalar() && !ty.is_struct() && ty.element().exists() {
            (ty, count) = (ty.element(), count.saturating_mul(ty.count().max(1).into()));
        }
        count.saturating_mul(u64::from(ty.width() / 8).max(4))
    }

    fn fits(&self) -> Check {
        let (ty, start) = (self.ty, self.start());
        ensure!(
            !ty.contains(NARROW),
            TYPE, self.offset, "transform feedback captures only 32-bit and 64-bit numbers, but {} is {ty}", self.name();
            .related(self.variable, "the output")
        );
        ensure!(
            self.buffer.is_some() && self.stride.is_some(),
            BUFFER, self.offset, "{} has an Offset, so it needs XfbBuffer and XfbStride decorations too", self.name();
            .vuid("04716").related(self.variable, "the output")
        );
        let (alignment, vuid) = if ty.contains(WIDE) { (8, "04687") } else { (4, "04691") };
        ensure!(
            start.is_multiple_of(alignment),
            ALIGNMENT, self.offset, "{} is {ty}, so its offset must be a multiple of {alignment}, but is {start}", self.name();
            .vuid(vuid).related(self.variable, "the output")
        );
        Ok(())
    }
}

/// The captured outputs of one entry point.
#[derive(Default)]
pub(super) struct Captures<'m>(Vec<Capture<'m>>);

impl<'m> Captures<'m> {
    pub fn add(&mut self, variable: &Variable<'m>) -> Check {
        let &Variable { id, ty, block, .. } = variable;
        let whole =
            Capture { variable: id, ty, offset: None, buffer: None, stride: None, stream: None }.with(id.decorations());
        if !variable.members.offset {
            return self.capture(whole);
        }
        let (first, mut buffer) = (self.0.len(), None);
        for (at, ty) in (0..).zip(block.members()) {
            let member = Capture { ty, offset: None, ..whole }.with(block.member_decorations(at));
            agree(&mut buffer, member.buffer, "the members of one block", "04697")?;
            self.capture(member)?;
        }
        let members = &self.0[first..];
        if let (Some(leading), Some(wide)) = (members.first(), members.iter().find(|member| member.ty.contains(WIDE))) {
            ensure!(
                leading.start().is_multiple_of(8),
                ALIGNMENT, leading.offset, "{id} captures 64-bit numbers, so its first offset must be a multiple of 8, but is {}", leading.start();
                .vuid("04690").related(wide.offset, format!("this captures {}", wide.ty))
            );
        }
        Ok(())
    }

    fn capture(&mut self, capture: Capture<'m>) -> Check {
        if capture.offset.is_some() {
            capture.fits()?;
            self.0.push(capture);
        }
        Ok(())
    }

    /// Compares all that share a buffer, and makes room for the next entry point.
    #[inline]
    pub fn finish(&mut self) -> Check {
        if self.0.is_empty() {
            return Ok(());
        }
        let mut captures = std::mem::take(&mut self.0);
        let buffer = |capture: &Capture<'m>| capture.buffer.map(DecorationRef::value);
        captures.sort_by_key(|capture| (buffer(capture), capture.start()));
        captures.chunk_by(|a, b| buffer(a) == buffer(b)).try_for_each(share_buffer)
    }
}

/// Checks the captures of one buffer, which are sorted by their offsets.
fn share_buffer(captures: &[Capture<'_>]) -> Check {
    let (mut stride, mut stream) = (None, None);
    for capture in captures {
        agree(&mut stride, capture.stride, "the outputs in one buffer", "04693")?;
        agree(&mut stream, capture.stream, "the outputs in one buffer", "04694")?;
    }
    for (before, capture) in captures.iter().zip(&captures[1..]) {
        let end = before.start().saturating_add(before.size());
        ensure!(
            capture.start() >= end,
            OVERLAP, capture.offset, "{} is captured at offset {}, but {} takes the bytes up to offset {end}", capture.name(), capture.start(), before.name();
            .related(before.offset, "the other offset").related(capture.variable, "the output")
        );
    }
    Ok(())
}

/// Holds a decoration to the value of the first of its kind.
fn agree<'m>(first: &mut Option<DecorationRef<'m>>, next: Option<DecorationRef<'m>>, whom: &str, vuid: &str) -> Check {
    let Some(next) = next else { return Ok(()) };
    let first = *first.get_or_insert(next);
    ensure!(
        first.value() == next.value(),
        BUFFER, next, "{whom} must have the same {}, but have {} and {}", next.kind, first.value(), next.value();
        .vuid(vuid).related(first, "the other value")
    );
    Ok(())
}
