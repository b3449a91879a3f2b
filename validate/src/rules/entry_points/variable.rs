//! A variable, with the decorations that matter to an interface.

use super::LARGE_BLOCK;
use crate::rules::decorations::Kinds;
use crate::rules::prelude::*;
use spirea_ir::analysis::provenance::data_type;

/// What one pass over some decorations finds. Of several of one kind, the last is kept.
#[derive(Clone, Copy, Default)]
pub(in crate::rules) struct Marks<'m> {
    pub built_in: Option<DecorationRef<'m>>,
    pub location: Option<DecorationRef<'m>>,
    pub component: Option<DecorationRef<'m>>,
    /// `Flat`, `NoPerspective`, `Sample` or `Centroid`.
    pub interpolation: Option<DecorationRef<'m>>,
    pub index: Option<u32>,
    pub stream: u32,
    /// A bit for each of `Flat`, `NoPerspective`, `Sample`, `Centroid` and `PerVertexKHR`.
    pub sampling: u32,
    pub flat: bool,
    pub patch: bool,
    pub offset: bool,
    pub per_vertex: bool,
    pub per_primitive: bool,
    pub per_view: bool,
    pub viewport_relative: bool,
}

impl<'m> Marks<'m> {
    pub fn of(decorations: impl Iterator<Item = DecorationRef<'m>>) -> Self {
        let mut marks = Self::default();
        for decoration in decorations {
            marks.add(decoration);
        }
        marks
    }

    /// The decorations of all members of a type together.
    pub fn of_members(ty: Type<'m>) -> Self {
        let mut marks = Self::default();
        for member in 0..ty.members().len() as u32 {
            for decoration in ty.member_decorations(member) {
                marks.add(decoration);
            }
        }
        marks
    }

    #[inline]
    fn add(&mut self, decoration: DecorationRef<'m>) {
        match decoration.kind {
            Decoration::BuiltIn => self.built_in = Some(decoration),
            Decoration::Location => self.location = Some(decoration),
            Decoration::Component => self.component = Some(decoration),
            kind @ (Decoration::Flat | Decoration::NoPerspective | Decoration::Sample | Decoration::Centroid) => {
                self.flat |= kind == Decoration::Flat;
                self.sampling |= 1 << kind.0;
                self.interpolation = Some(decoration);
            }
            Decoration::Index => self.index = Some(decoration.value()),
            Decoration::Stream => self.stream = decoration.value(),
            Decoration::Patch => self.patch = true,
            Decoration::Offset => self.offset = true,
            Decoration::PerVertexKHR => (self.per_vertex, self.sampling) = (true, self.sampling | 1),
            Decoration::PerPrimitiveEXT => self.per_primitive = true,
            Decoration::PerViewNV => self.per_view = true,
            Decoration::ViewportRelativeNV => self.viewport_relative = true,
            _ => {}
        }
    }
}

pub(in crate::rules) struct Variable<'m> {
    /// As a place, this is the declaration.
    pub id: IdRef<'m>,
    pub storage: StorageClass,
    /// The type that it holds.
    pub ty: Type<'m>,
    pub marks: Marks<'m>,
    /// The type inside its arrays: for an interface block, the structure.
    pub block: Type<'m>,
    /// The decorations of all members of `block` together.
    pub members: Marks<'m>,
}

impl<'m> Variable<'m> {
    #[inline]
    pub fn new(cx: &Context<'m>, id: IdRef<'m>, storage: StorageClass) -> Self {
        let (id, ty) = (id.module().id(id.id()), data_type(id));
        let block = ty.without_arrays();
        let members = if !block.is_struct() || !cx.kinds(block.id()).may_have(Kinds::ON_MEMBER) {
            Marks::default()
        } else if block.count() < LARGE_BLOCK {
            Marks::of_members(block)
        } else {
            *cx.state
                .entry_points
                .large_blocks
                .borrow_mut()
                .entry(block.id())
                .or_insert_with(|| Marks::of_members(block))
        };
        Self { id, storage, ty, marks: Marks::of(id.decorations()), block, members }
    }

    /// Whether it is a built-in, or a block of them that is not in an array.
    pub fn is_built_in(&self) -> bool {
        self.marks.built_in.is_some() || self.ty.is_struct() && self.members.built_in.is_some()
    }

    /// Its own `BuiltIn` decoration, and those of the members of its block.
    pub fn built_ins(&self) -> impl Iterator<Item = DecorationRef<'m>> {
        // Any number of variables may share a block, and one with more members than this repeats a built-in.
        let most = OperandKind::BuiltIn.enumerants().len() as u32 + 1;
        let members = self.members.built_in.map(|_| member_built_ins(self.block, most));
        self.marks.built_in.into_iter().chain(members.into_iter().flatten())
    }
}

/// The `BuiltIn` decorations of the first `count` members.
pub(super) fn member_built_ins(structure: Type<'_>, count: u32) -> impl Iterator<Item = DecorationRef<'_>> {
    (0..count.min(structure.members().len() as u32))
        .filter_map(move |at| structure.member_decoration(at, Decoration::BuiltIn))
}

/// The storage class of `id`, if it is a variable.
#[inline]
pub(in crate::rules) fn storage_of(id: IdRef<'_>) -> Option<StorageClass> {
    id.def().filter(|def| def.opcode().is_variable()).map(|def| view::Variable(def).storage_class())
}

pub(in crate::rules) fn is_input_or_output(storage: StorageClass) -> bool {
    matches!(storage, StorageClass::Input | StorageClass::Output)
}
