//! The locations and components that an entry point's variables take.

use super::components::{PER_LOCATION, components_of};
use super::variable::{Marks, Variable};
use super::{LARGE_BLOCK, title};
use crate::rules::prelude::*;
use ExecutionModel as Model;

rules! {
    MISSING = "location/missing", "Vulkan: Location and Component Assignment", "Every user-defined input and output has a Location, on the variable or on each member of its block.",
        "VUID-StandaloneSpirv-Location-04916", "VUID-StandaloneSpirv-Location-04917", "VUID-StandaloneSpirv-Location-04919";
    NESTED = "location/nested", "Vulkan: Location and Component Assignment", "Nothing inside a variable or a member with a Location has one of its own.", "VUID-StandaloneSpirv-Location-04918";
    BUILT_IN = "location/built-in", "Vulkan: Standalone SPIR-V Validation", "A built-in has no Location or Component.", "VUID-StandaloneSpirv-Location-04915";
    TYPE = "location/type", "Vulkan: Location and Component Assignment", "What has a Location is made of numbers.";
    INDEX = "location/index", "Vulkan: Fragment Output Interface", "Only fragment outputs have an Index.";
    OVERLAP = "location/overlap", "Vulkan: Location and Component Assignment", "No two inputs, and no two outputs, take the same component of a location.",
        "VUID-StandaloneSpirv-OpEntryPoint-08721", "VUID-StandaloneSpirv-OpEntryPoint-08722",
        "VUID-StandaloneSpirv-Output-10586", "VUID-StandaloneSpirv-Output-10587", "VUID-StandaloneSpirv-Input-10588";
    SHARED = "location/shared-interpolation", "Vulkan: Standalone SPIR-V Validation", "Fragment inputs that share a location are interpolated alike.", "VUID-StandaloneSpirv-Input-10604";
    TILE_IMAGE = "location/tile-image", "Vulkan: Fragment Tile Image Interface", "Each tile image variable has a Location of its own.", "VUID-StandaloneSpirv-TileImageEXT-08723";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

const STAGES: Stages = Stages::any(&[Stages::VERTEX, Stages::TESSELLATION, Stages::GEOMETRY, Stages::FRAGMENT]);

pub(super) fn tile_image(id: IdRef<'_>) -> Check {
    ensure!(
        id.has_decoration(Decoration::Location),
        TILE_IMAGE,
        id,
        "the tile image {id} needs a Location, to say which color attachment it reads"
    );
    Ok(())
}

/// A range of locations that is counted apart from all others.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Space {
    storage: StorageClass,
    is_patch: bool,
    /// The blend source of a fragment output, or the stream of a geometry output.
    layer: u32,
}

/// The locations that a variable or a member takes.
#[derive(Clone, Copy)]
struct Span<'m> {
    space: Space,
    start: u64,
    end: u64,
    /// A bit for each component taken in even locations, and in odd ones. They differ for 64-bit vectors.
    components: [u8; 2],
    variable: IdRef<'m>,
    location: DecorationRef<'m>,
    /// For a fragment input, its [`Marks::sampling`]. That of a member includes the variable's.
    sampling: Option<u32>,
}

impl Span<'_> {
    fn name(&self) -> String {
        match self.location.member {
            Some(member) => format!("member {member} of {}", self.variable),
            None => self.variable.to_string(),
        }
    }
}

#[derive(Default)]
pub(super) struct Locations<'m> {
    spans: Vec<Span<'m>>,
    /// How many locations each structure and array takes.
    sizes: foldhash::HashMap<Id, u64>,
    /// For each large block that has been placed, one span around all its members.
    hulls: foldhash::HashMap<Id, Span<'m>>,
    /// The hulls that stand for blocks of the current entry point.
    outlined: Vec<(Span<'m>, Type<'m>)>,
}

impl<'m> Locations<'m> {
    /// Places a variable of the current entry point.
    pub fn add(&mut self, cx: &Context<'m>, entry: EntryPoint<'m>, variable: &Variable<'m>) -> Check {
        let (&Variable { id, storage, ref marks, .. }, model) = (variable, entry.model());
        let mut space = Space { storage, is_patch: marks.patch, layer: 0 };
        if storage == StorageClass::TileImageEXT {
            self.spans.extend(marks.location.map(|location| {
                let start = location.value().into();
                Span { space, start, end: start + 1, components: [1; 2], variable: id, location, sampling: None }
            }));
            return Ok(());
        }
        built_in_is_unplaced(variable)?;
        let ty = if has_vertex_array(model, variable) { variable.ty.element() } else { variable.ty };
        if !STAGES.has(model) || marks.built_in.is_some() {
            return Ok(());
        }
        match (model, storage, marks.index) {
            (Model::Fragment, StorageClass::Output, index) => space.layer = u32::from(index == Some(1)),
            (_, _, Some(_)) => fail!(
                INDEX, id, "{id} cannot have an Index: that chooses the blend source of a fragment output";
                .related(id.decoration(Decoration::Index), "decorated here")
            ),
            (Model::Geometry, StorageClass::Output, None) if cx.has(Capability::GeometryStreams) => {
                space.layer = marks.stream
            }
            _ => {}
        }
        if ty.is_struct() && variable.members.built_in.is_some() {
            return Ok(());
        }
        let sampling = ((model, storage) == (Model::Fragment, StorageClass::Input)).then_some(marks.sampling);
        if let Some(location) = marks.location {
            let span = self.span(space, id, location, marks.component, ty)?;
            self.spans.push(Span { sampling, ..span });
            return Ok(());
        }
        ensure!(
            ty.is_struct() && ty.as_id().has_decoration(Decoration::Block),
            MISSING, id, "the {storage} variable {id} needs a Location";
            .vuid(if ty.is_struct() { "04917" } else { "04916" }).related(entry, format!("listed by {}", title(entry)))
            .help("decorate it `Location N`, with a free location for N")
        );
        if let Some(&hull) = self.hulls.get(&ty.id()) {
            self.outlined.push((Span { space, variable: id, sampling, ..hull }, ty));
            return Ok(());
        }
        let placed = self.spans.len();
        self.place_members(space, id, sampling, ty)?;
        if ty.count() >= LARGE_BLOCK {
            let around = |hull: Span<'m>, span: Span<'m>| Span {
                start: hull.start.min(span.start),
                end: hull.end.max(span.end),
                ..hull
            };
            self.hulls.extend(self.spans[placed..].iter().copied().reduce(around).map(|hull| (ty.id(), hull)));
        }
        Ok(())
    }

    fn place_members(&mut self, space: Space, id: IdRef<'m>, sampling: Option<u32>, ty: Type<'m>) -> Check {
        for (at, member) in (0..).zip(ty.members()) {
            let marks = Marks::of(ty.member_decorations(at));
            let Some(location) = marks.location else {
                fail!(
                    MISSING, ty, "member {at} of {ty} needs a Location, because {id} has none";
                    .vuid("04919").related(id, "the variable")
                );
            };
            let span = self.span(space, id, location, marks.component, member)?;
            self.spans.push(Span { sampling: sampling.map(|outer| outer | marks.sampling), ..span });
        }
        Ok(())
    }

    #[inline(always)]
    fn span(
        &mut self,
        space: Space,
        variable: IdRef<'m>,
        location: DecorationRef<'m>,
        component: Option<DecorationRef<'m>>,
        ty: Type<'m>,
    ) -> Check<Span<'m>> {
        let size = self.size(ty).map_err(|error| error.related(location, format!("{variable} is placed here")))?;
        let (start, leaf) = (u64::from(location.value()), ty.without_arrays());
        let first = component.map_or(0, |component| u64::from(component.value()));
        let count = if leaf.is(Class::SCALAR_OR_VECTOR, Class::NUMBER) { components_of(leaf) } else { PER_LOCATION };
        let below = |component: u64| (1u8 << component.min(PER_LOCATION)) - 1;
        let head = below(first.saturating_add(count)) & !below(first);
        let tail = if count > PER_LOCATION { below(count - PER_LOCATION) } else { head };
        let components = if start % 2 == 0 { [head, tail] } else { [tail, head] };
        Ok(Span { space, start, end: start.saturating_add(size), components, variable, location, sampling: None })
    }

    /// The locations that a type takes. An array whose length can be specialized counts as one element.
    #[inline(always)]
    fn size(&mut self, ty: Type<'m>) -> Check<u64> {
        self.known_size(ty)?.map_or_else(|| self.measure(ty), Ok)
    }

    fn measure(&mut self, ty: Type<'m>) -> Check<u64> {
        let mut pending = vec![ty];
        while let Some(&top) = pending.last() {
            let (waiting, mut total) = (pending.len(), 0u64);
            if self.sizes.contains_key(&top.id()) {
                pending.pop();
                continue;
            }
            for part in top.members().chain(top.is_array().then(|| top.element())) {
                match self.known_size(part)? {
                    Some(size) => total = total.saturating_add(size),
                    None => pending.push(part),
                }
            }
            if pending.len() == waiting {
                if let Some(inner) = Marks::of_members(top).location {
                    fail!(
                        NESTED, top, "the members of {top} cannot have a Location: they follow from the enclosing one";
                        .related(inner, "a member is placed here")
                    );
                }
                let length = top.length().and_then(IdRef::const_u64).unwrap_or(1);
                self.sizes.insert(top.id(), total.saturating_mul(length));
            }
        }
        Ok(self.sizes[&ty.id()])
    }

    #[inline(always)]
    fn known_size(&self, ty: Type<'m>) -> Check<Option<u64>> {
        let of_vector = |vector| components_of(vector).div_ceil(PER_LOCATION);
        Ok(if ty.is(Class::SCALAR_OR_VECTOR, Class::NUMBER) {
            Some(of_vector(ty))
        } else if ty.is_matrix() {
            Some(of_vector(ty.element()).saturating_mul(ty.count().into()))
        } else if ty.is_struct() || ty.is_array() {
            self.sizes.get(&ty.id()).copied()
        } else {
            fail!(TYPE, ty, "{ty} cannot be given a location: inputs and outputs are made of numbers")
        })
    }

    /// Looks for an overlap among all that was placed, and makes room for the next entry point.
    pub fn finish(&mut self, entry: EntryPoint<'m>) -> Check {
        if self.spans.len() + self.outlined.len() < 2 {
            self.spans.clear();
            self.outlined.clear();
            return Ok(());
        }
        let outcome = self.fill_outlines().and_then(|()| {
            self.spans.sort_by_key(|span| (span.space, span.start));
            self.spans.chunk_by(|a, b| a.space == b.space).try_for_each(|spans| no_overlap(entry, spans))
        });
        self.spans.clear();
        outcome
    }

    /// Places the members of the outlined blocks, unless nothing else comes between them.
    fn fill_outlines(&mut self) -> Check {
        if self.outlined.is_empty() {
            return Ok(());
        }
        let outlined = std::mem::take(&mut self.outlined);
        let mut all: Vec<_> = self.spans.iter().map(|span| (span, false)).collect();
        all.extend(outlined.iter().map(|(hull, _)| (hull, true)));
        all.sort_by_key(|(span, _)| (span.space, span.start));
        let is_crossed = all.chunk_by(|a, b| a.0.space == b.0.space).any(|spans| {
            // The furthest ends so far: of all spans, and of the hulls.
            let (mut end, mut hull_end) = (0, 0);
            spans.iter().any(|&(span, is_hull)| {
                let crosses = span.start < if is_hull { end } else { hull_end };
                (end, hull_end) = (end.max(span.end), if is_hull { span.end } else { hull_end });
                crosses
            })
        });
        let mut crossed = outlined.into_iter().filter(|_| is_crossed);
        crossed.try_for_each(|(hull, ty)| self.place_members(hull.space, hull.variable, hull.sampling, ty))
    }
}

/// Whether the variable's outer array has an element for each vertex, and so takes no locations.
pub(in crate::rules) fn has_vertex_array(model: Model, variable: &Variable<'_>) -> bool {
    variable.ty.is_array()
        && match (model, variable.storage) {
            (Model::TessellationControl, _) | (Model::TessellationEvaluation, StorageClass::Input) => {
                !variable.marks.patch
            }
            (Model::Geometry, StorageClass::Input) => true,
            (Model::Fragment, StorageClass::Input) => variable.marks.per_vertex,
            _ => false,
        }
}

/// Sweeps over spans that are sorted by their start.
fn no_overlap<'m>(entry: EntryPoint<'m>, spans: &[Span<'m>]) -> Check {
    if spans.windows(2).all(|pair| pair[0].end <= pair[1].start) {
        return Ok(());
    }
    // For each parity and component, the span that took it last.
    let mut holders: [[Option<&Span<'m>>; PER_LOCATION as usize]; 2] = Default::default();
    let mut unlike = None;
    for span in spans {
        for location in (span.start..span.end).take(2) {
            let parity = (location % 2) as usize;
            for (component, holder) in holders[parity].iter_mut().enumerate() {
                let is_taken = span.components[parity] >> component & 1 != 0;
                match holder.filter(|holder| holder.end > location) {
                    Some(holder) if is_taken => return overlap(entry, holder, span, location, component),
                    Some(holder) if holder.sampling != span.sampling && holder.variable != span.variable => {
                        unlike = unlike.or(Some((holder, span, location)));
                    }
                    _ if is_taken => *holder = Some(span),
                    _ => {}
                }
            }
        }
    }
    let Some((first, second, location)) = unlike else { return Ok(()) };
    fail!(
        SHARED, second.variable, "{} and {} share location {location}, but are interpolated differently", first.name(), second.name();
        .related(first.variable, "the other input").related(second.location, "placed here")
        .help("give both the same Flat, NoPerspective, Centroid, Sample and PerVertexKHR decorations, or separate locations")
    )
}

#[cold]
fn overlap<'m>(entry: EntryPoint<'m>, first: &Span<'m>, second: &Span<'m>, location: u64, component: usize) -> Check {
    let (a, b, storage) = (first.name(), second.name(), first.space.storage);
    let error = if storage == StorageClass::TileImageEXT {
        error!(TILE_IMAGE, second.location, "the tile images {a} and {b} both have location {location}")
            .related(first.variable, "the first")
            .related(second.variable, "the second")
    } else {
        error!(OVERLAP, second.location, "{a} and {b} both take component {component} of {storage} location {location}")
            .vuid(if storage == StorageClass::Input { "08721" } else { "08722" })
    };
    Err(error
        .related(first.location, format!("{a} starts here"))
        .related(entry, format!("in {}", title(entry)))
        .help("move one of them to a free location"))
}

#[inline]
pub(super) fn built_in_is_unplaced(variable: &Variable<'_>) -> Check {
    let (id, marks) = (variable.id, &variable.marks);
    if let Some(placement) = marks.location.or(marks.component).filter(|_| variable.is_built_in()) {
        fail!(BUILT_IN, id, "{id} is a built-in, so it cannot have a {}", placement.kind; .related(placement, "decorated here"));
    }
    Ok(())
}
