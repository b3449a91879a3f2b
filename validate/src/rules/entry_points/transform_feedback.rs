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

/// The bytes that values take in a buffer: each number follows the last, at a multiple of its own size.
#[derive(Default)]
pub(in crate::rules) struct Sizes(foldhash::HashMap<Id, u64>);

impl Sizes {
    /// The size without padding at the end. An array whose length can be specialized counts as one element.
    pub fn of(&mut self, ty: Type<'_>) -> u64 {
        let mut pending = Vec::from_iter(self.known(ty).is_none().then_some(ty));
        while let Some(&top) = pending.last() {
            if self.known(top).is_some() {
                pending.pop();
                continue;
            }
            let (waiting, mut end) = (pending.len(), 0u64);
            for part in top.members().chain((!top.is_struct()).then(|| top.element())) {
                let align = |bytes: u64| {
                    bytes.checked_next_multiple_of(if part.contains(WIDE) { 8 } else { 4 }).unwrap_or(u64::MAX)
                };
                match self.known(part) {
                    None => pending.push(part),
                    Some(size) if top.is_struct() => end = align(end).saturating_add(size),
                    Some(size) => {
                        end = align(size).saturating_mul(top.count().saturating_sub(1).into()).saturating_add(size)
                    }
                }
            }
            if pending.len() == waiting {
                self.0.insert(top.id(), end);
            }
        }
        self.known(ty).unwrap_or_default()
    }

    fn known(&self, ty: Type<'_>) -> Option<u64> {
        if ty.is_struct() || ty.is_array() || ty.is_matrix() {
            return self.0.get(&ty.id()).copied();
        }
        Some(u64::from(ty.width() / 8).max(4) * u64::from(ty.count().max(1)))
    }

    /// Where the captured members of a block start and end, if one of them holds 64-bit numbers.
    pub fn wide_extent(&mut self, block: Type<'_>) -> Option<(u64, u64)> {
        let offset = |at| block.member_decoration(at, Decoration::Offset).map(|offset| u64::from(offset.value()));
        let captured: Vec<_> = (0..).zip(block.members()).filter_map(|(at, ty)| Some((offset(at)?, ty))).collect();
        let start = captured.iter().map(|&(start, _)| start).min()?;
        let end = captured.iter().map(|&(start, ty)| start.saturating_add(self.of(ty))).max()?;
        captured.iter().any(|(_, ty)| ty.contains(WIDE)).then_some((start, end))
    }
}

#[derive(Default)]
pub(super) struct Captures<'m> {
    /// The captured outputs of one entry point.
    all: Vec<Capture<'m>>,
    sizes: Sizes,
}

impl<'m> Captures<'m> {
    pub fn add(&mut self, variable: &Variable<'m>) -> Check {
        let &Variable { id, ty, block, .. } = variable;
        let whole =
            Capture { variable: id, ty, offset: None, buffer: None, stride: None, stream: None }.with(id.decorations());
        if !variable.members.offset {
            return self.capture(whole);
        }
        let (first, mut buffer) = (self.all.len(), None);
        for (at, ty) in (0..).zip(block.members()) {
            let member = Capture { ty, offset: None, ..whole }.with(block.member_decorations(at));
            agree(&mut buffer, member.buffer, "the members of one block", "04697")?;
            self.capture(member)?;
        }
        let members = &self.all[first..];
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
            self.all.push(capture);
        }
        Ok(())
    }

    /// Compares all that share a buffer, and makes room for the next entry point.
    #[inline]
    pub fn finish(&mut self) -> Check {
        if self.all.is_empty() {
            return Ok(());
        }
        let mut captures = std::mem::take(&mut self.all);
        let buffer = |capture: &Capture<'m>| capture.buffer.map(DecorationRef::value);
        captures.sort_by_key(|capture| (buffer(capture), capture.start()));
        captures
            .chunk_by(|a, b| buffer(a) == buffer(b))
            .try_for_each(|captures| share_buffer(captures, &mut self.sizes))
    }
}

/// Checks the captures of one buffer, which are sorted by their offsets.
fn share_buffer(captures: &[Capture<'_>], sizes: &mut Sizes) -> Check {
    let (mut stride, mut stream) = (None, None);
    for capture in captures {
        agree(&mut stride, capture.stride, "the outputs in one buffer", "04693")?;
        agree(&mut stream, capture.stream, "the outputs in one buffer", "04694")?;
    }
    for (before, capture) in captures.iter().zip(&captures[1..]) {
        let end = before.start().saturating_add(sizes.of(before.ty));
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
