//! A variable, with the decorations that matter to an interface.

use crate::rules::prelude::*;
use spirea_ir::analysis::provenance::data_type;

/// What one pass over some decorations finds. Of several of one kind, the last is kept.
#[derive(Clone, Copy, Default)]
pub(super) struct Marks<'m> {
    pub built_in: Option<DecorationRef<'m>>,
    pub location: Option<DecorationRef<'m>>,
    pub component: Option<DecorationRef<'m>>,
    /// `Flat`, `NoPerspective`, `Sample` or `Centroid`.
    pub interpolation: Option<DecorationRef<'m>>,
    pub index: Option<u32>,
    pub stream: u32,
    pub flat: bool,
    pub patch: bool,
    pub offset: bool,
    pub per_vertex: bool,
    pub per_primitive: bool,
    pub per_view: bool,
}

impl<'m> Marks<'m> {
    pub fn of(decorations: impl Iterator<Item = DecorationRef<'m>>) -> Self {
        let mut marks = Self::default();
        decorations.for_each(|decoration| match decoration.kind {
            Decoration::BuiltIn => marks.built_in = Some(decoration),
            Decoration::Location => marks.location = Some(decoration),
            Decoration::Component => marks.component = Some(decoration),
            Decoration::Flat => (marks.flat, marks.interpolation) = (true, Some(decoration)),
            Decoration::NoPerspective | Decoration::Sample | Decoration::Centroid => {
                marks.interpolation = Some(decoration);
            }
            Decoration::Index => marks.index = Some(decoration.value()),
            Decoration::Stream => marks.stream = decoration.value(),
            Decoration::Patch => marks.patch = true,
            Decoration::Offset => marks.offset = true,
            Decoration::PerVertexKHR => marks.per_vertex = true,
            Decoration::PerPrimitiveEXT => marks.per_primitive = true,
            Decoration::PerViewNV => marks.per_view = true,
            _ => {}
        });
        marks
    }
}

pub(super) struct Variable<'m> {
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
    pub fn new(id: IdRef<'m>, storage: StorageClass) -> Self {
        let (id, ty) = (id.module().id(id.id()), data_type(id));
        let block = ty.without_arrays();
        let members = Marks::of(block.all_member_decorations());
        Self { id, storage, ty, marks: Marks::of(id.decorations()), block, members }
    }

    /// Whether it is a built-in, or a block of them that is not in an array.
    pub fn is_built_in(&self) -> bool {
        self.marks.built_in.is_some() || self.ty.is_struct() && self.members.built_in.is_some()
    }

    /// Its own `BuiltIn` decoration, and those of the members of its block.
    pub fn built_ins(&self) -> impl Iterator<Item = DecorationRef<'m>> {
        let members = self.members.built_in.map(|_| member_built_ins(self.block));
        self.marks.built_in.into_iter().chain(members.into_iter().flatten())
    }
}

pub(super) fn member_built_ins(structure: Type<'_>) -> impl Iterator<Item = DecorationRef<'_>> {
    (0..structure.members().len() as u32).filter_map(move |at| structure.member_decoration(at, Decoration::BuiltIn))
}

/// The storage class of `id`, if it is a variable.
pub(super) fn storage_of(id: IdRef<'_>) -> Option<StorageClass> {
    id.def().filter(|def| def.opcode().is_variable()).map(|def| view::Variable(def).storage_class())
}

pub(super) fn is_input_or_output(storage: StorageClass) -> bool {
    matches!(storage, StorageClass::Input | StorageClass::Output)
}
