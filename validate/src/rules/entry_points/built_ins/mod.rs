//! Built-ins: what holds for every declaration of one, and for the lists of them in an interface.

mod accesses;
mod holders;
mod mesh;
mod table;
mod uses;

pub(in crate::rules) use accesses::views_are_constant;
pub(super) use holders::Holders;
pub(super) use {
    accesses::FAMILY as ACCESSES_FAMILY, accesses::check as accesses, mesh::FAMILY as MESH_FAMILY,
    uses::FAMILY as USES_FAMILY,
};

use super::title;
use super::variable::{Marks, Variable, member_built_ins};
use crate::Rule;
use crate::rules::prelude::*;
use spirea_ir::analysis::provenance::data_type;
use std::fmt;
use table::{Cited, Row, Shape};

rules! {
    UNSUPPORTED = "built-in/unsupported", "Vulkan: Standalone SPIR-V Validation", "A module has only the built-ins that Vulkan lists.", "VUID-StandaloneSpirv-BuiltIn-04668";
    MEMBER = "built-in/member", "Vulkan: Built-In Variables", "Subgroup and heap built-ins decorate whole variables, and WorkgroupSize a constant.", "VUID-WorkgroupSize-WorkgroupSize-04426";
    PATCH = "built-in/patch", "Vulkan: Standalone SPIR-V Validation", "The tessellation levels are decorated with Patch.", "VUID-StandaloneSpirv-TessLevelInner-10880";
    BLOCK = "built-in/block", "Universal Validation Rules", "A structure with built-ins is a block of nothing else, stands in no other structure, and is an entry point's only such input or output.", "VUID-StandaloneSpirv-Location-04919";
    RELATIVE = "built-in/viewport-relative", "Vulkan: Standalone SPIR-V Validation", "ViewportRelativeNV decorates the Layer output of a vertex, tessellation evaluation or geometry shader that also chooses a viewport.",
        "VUID-StandaloneSpirv-ViewportRelativeNV-04672", "VUID-StandaloneSpirv-ViewportRelativeNV-04673";
    DUPLICATE = "built-in/duplicate", "Vulkan: Standalone SPIR-V Validation", "An entry point has each built-in once among its inputs, and once among its outputs.",
        "VUID-StandaloneSpirv-OpEntryPoint-09658", "VUID-StandaloneSpirv-OpEntryPoint-09659", "VUID-CullPrimitiveEXT-CullPrimitiveEXT-10591";
}

pub(super) const FAMILY: Family =
    Family { rules: RULES, on_module: &[(Phase::EntryPoints, structures)], ..Family::EMPTY };

pub(super) const TABLE_FAMILY: Family =
    Family { rules: &[&table::TYPE, &table::STAGE, &table::STORAGE, &table::VENDOR], ..Family::EMPTY };

/// One `BuiltIn` decoration.
#[derive(Clone, Copy)]
struct Declared<'m> {
    built_in: BuiltIn,
    decoration: DecorationRef<'m>,
    /// The variable, the constant, or the structure that has the member.
    target: IdRef<'m>,
    /// The type of the value or of the member.
    ty: Type<'m>,
}

impl<'m> Declared<'m> {
    fn new(decoration: DecorationRef<'m>, target: IdRef<'m>, ty: Type<'m>) -> Self {
        Self { built_in: BuiltIn(decoration.value()), decoration, target, ty }
    }

    fn on_member(decoration: DecorationRef<'m>, structure: Type<'m>) -> Self {
        Self::new(decoration, structure.as_id(), structure.member(decoration.member.unwrap_or_default()))
    }

    fn all_of(variable: &Variable<'m>) -> impl Iterator<Item = Self> {
        variable.built_ins().map(|decoration| match decoration.member {
            Some(_) => Self::on_member(decoration, variable.block),
            None => Self::new(decoration, variable.id, variable.ty),
        })
    }

    fn is_member(self) -> bool {
        self.decoration.member.is_some()
    }

    /// Fails with an error that cites `vuid`, and whose message follows the built-in's name.
    #[cold]
    fn fail(self, rule: &'static Rule, vuid: Option<&str>, message: fmt::Arguments<'_>) -> Check {
        fail!(*rule, self.target, "{} {message}", self.built_in; .vuid(vuid).related(self.decoration, "decorated here"))
    }

    fn has_shape(self, rule: &'static Rule, (shape, vuid): Cited<Shape>, may_be_arrayed: bool) -> Check {
        let (ty, wanted) = (self.ty, shape.description);
        if (shape.accepts)(ty) || may_be_arrayed && ty.is_array() && (shape.accepts)(ty.element()) {
            return Ok(());
        }
        let or_array = if may_be_arrayed { " or an array of that" } else { "" };
        self.fail(rule, vuid, format_args!("must be {wanted}{or_array}, not {ty}"))
    }

    fn is_in(self, rule: &'static Rule, row: &Row, storage: StorageClass) -> Check {
        let (allowed, vuid) = row.storage;
        if allowed.is_empty() || allowed.contains(&storage) {
            return Ok(());
        }
        self.fail(rule, vuid, format_args!("must be in the {} storage class, not in {storage}", one_of(allowed)))
    }

    /// What Vulkan asks whether or not the built-in is used. `holders` are the variable or the pointer types.
    fn check(self, holders: &[(StorageClass, InstRef<'m>)], is_patch: impl Fn() -> bool) -> Check {
        use BuiltIn as B;
        match self.built_in {
            B::VertexId => {
                self.fail(&UNSUPPORTED, Some("04668"), format_args!("is not in Vulkan, which has VertexIndex"))?
            }
            B::WorkgroupSize if self.is_member() => {
                self.fail(
                    &MEMBER,
                    Some("04426"),
                    format_args!("must decorate a constant, not a member of a structure"),
                )?;
            }
            B::SubgroupSize
            | B::SubgroupId
            | B::SubgroupLocalInvocationId
            | B::NumSubgroups
            | B::SubgroupEqMask
            | B::SubgroupGeMask
            | B::SubgroupGtMask
            | B::SubgroupLeMask
            | B::SubgroupLtMask
            | B::SamplerHeapEXT
            | B::ResourceHeapEXT
                if self.is_member() =>
            {
                self.fail(&MEMBER, None, format_args!("must decorate a variable, not a member of a structure"))?;
            }
            _ => {}
        }
        let Some(row) = table::row(self.target.module(), self.built_in).filter(|row| !row.is_vendor) else {
            return Ok(());
        };
        if row.shape.0.arrayed.is_none() {
            self.has_shape(&table::TYPE, row.shape, false)?;
        }
        for &(storage, holder) in holders {
            self.is_in(&table::STORAGE, row, storage).map_err(|error| match self.is_member() {
                true => error.related(holder, format!("this puts the structure in {storage}")),
                false => error,
            })?;
        }
        if matches!(self.built_in, B::TessLevelOuter | B::TessLevelInner) && !is_patch() {
            return self.fail(&PATCH, Some("10880"), format_args!("must also be decorated with Patch"));
        }
        Ok(())
    }
}

/// Checks a variable of a Vulkan module.
pub(super) fn variable<'m>(cx: &Context<'m>, variable: view::Variable<'m>) -> Check {
    let id = cx.module.id(variable.id());
    let Some(decoration) = id.decoration(Decoration::BuiltIn) else { return Ok(()) };
    let declared = Declared::new(decoration, id, data_type(id));
    declared.check(&[(variable.storage_class(), *variable)], || id.has_decoration(Decoration::Patch))
}

/// Checks a decoration that declares the `WorkgroupSize` built-in.
pub(in crate::rules) fn workgroup_size<'m>(cx: &Context<'m>, decorate: view::Decorate<'m>) -> Check {
    let id = cx.module.id(decorate.target().id());
    cx.state.entry_points.workgroup_size.set(Some(id));
    match id.decoration(Decoration::BuiltIn) {
        Some(decoration) if cx.vulkan && id.is_constant() && decoration.inst() == *decorate => {
            uses::limit_workgroup_size(cx, id);
            Declared::new(decoration, id, id.ty()).check(&[], || false)
        }
        _ => Ok(()),
    }
}

fn structures(cx: &Context<'_>) {
    for &ty in cx.state.entry_points.structures.borrow().iter() {
        cx.report(structure(cx, ty));
    }
}

fn structure<'m>(cx: &Context<'m>, ty: Type<'m>) -> Check {
    let marks = Marks::of_members(ty);
    let Some(example) = marks.built_in else { return Ok(()) };
    if let Some(plain) = (0..ty.count()).find(|&at| ty.member_decoration(at, Decoration::BuiltIn).is_none()) {
        fail!(
            BLOCK, ty, "{ty} has built-ins, so all its members must be, but member {plain} is not";
            .vuid(None).related(example, "this member is a built-in").help("move the other members to a block of their own")
        );
    }
    if let Some(outer) = holders::enclosing_structure(ty) {
        fail!(
            BLOCK, outer, "{ty} has built-ins, so it cannot be inside another structure";
            .vuid(None).related(example, "this member is a built-in")
        );
    }
    if !ty.as_id().has_decoration(Decoration::Block) {
        // Inputs and outputs are checked with their interface.
        let is_other = |id: &IdRef<'_>| {
            id.opcode().is_variable()
                && !matches!(id.ty().storage_class(), Some(StorageClass::Input | StorageClass::Output))
        };
        let pointers = ty.as_id().users().filter(|user| user.opcode() == Op::TypePointer).filter_map(InstRef::result);
        let mut variables = pointers.flat_map(IdRef::uses).filter_map(Operand::typed_result).filter(is_other);
        variables
            .find(|id| id.users().any(|user| user.opcode() == Op::EntryPoint))
            .map_or(Ok(()), |id| holds_block(id, ty))?;
    }
    if !cx.vulkan {
        return Ok(());
    }
    let pointers = holders::pointers_to(cx, ty);
    member_built_ins(ty, ty.count())
        .try_for_each(|decoration| Declared::on_member(decoration, ty).check(&pointers, || marks.patch))
}

fn holds_block<'m>(id: IdRef<'m>, ty: Type<'m>) -> Check {
    ensure!(
        ty.as_id().has_decoration(Decoration::Block),
        BLOCK, ty, "{ty} holds the built-ins of {id}, so it must be a block";
        .related(id, "the variable").help("decorate the structure `Block`")
    );
    Ok(())
}

/// The built-ins that one entry point lists.
#[derive(Default)]
pub(super) struct Listed<'m> {
    /// No longer than there are built-ins, as a second of one kind is an error.
    seen: Vec<(StorageClass, BuiltIn, IdRef<'m>)>,
    /// The input block and the output block.
    blocks: [Option<IdRef<'m>>; 2],
    /// The `Layer` that is `ViewportRelativeNV`.
    relative: Option<IdRef<'m>>,
}

impl<'m> Listed<'m> {
    pub fn clear(&mut self) {
        self.seen.clear();
        self.blocks = [None; 2];
    }

    #[inline]
    pub fn add(&mut self, cx: &Context<'m>, entry: EntryPoint<'m>, variable: &Variable<'m>) -> Check {
        if variable.marks.viewport_relative && cx.vulkan {
            const STAGES: Stages = Stages::any(&[Stages::VERTEX, Stages::TESSELLATION_EVALUATION, Stages::GEOMETRY]);
            let id = variable.id;
            ensure!(
                STAGES.has(entry.model()) && variable.marks.built_in.is_some_and(|found| found.value() == BuiltIn::Layer.0),
                RELATIVE, id, "{id} cannot be ViewportRelativeNV: that is for the Layer built-in of a {STAGES} shader";
                .vuid("04672").related(id.decoration(Decoration::ViewportRelativeNV), "decorated here")
            );
            self.relative = Some(id);
        }
        if variable.marks.built_in.is_none() && variable.members.built_in.is_none() {
            return Ok(());
        }
        if cx.vulkan {
            let is_suspect = &cx.state.entry_points.lists_unusable_built_in;
            for declared in Declared::all_of(variable) {
                is_suspect.set(is_suspect.get() || uses::may_use(cx, entry, variable, declared).is_err());
                self.is_new(entry, variable, declared)?;
            }
        }
        let &Variable { id, storage, ty, .. } = variable;
        if ty.is_struct() && variable.members.built_in.is_some() {
            holds_block(id, ty)?;
            if let Some(first) = self.blocks[usize::from(storage == StorageClass::Output)].replace(id) {
                fail!(
                    BLOCK, id, "{} can have one {storage} block of built-ins, but it has {first} and {id}", title(entry);
                    .vuid(None).related(first, "the first").related(entry.function(), "the entry point's function")
                );
            }
        }
        Ok(())
    }

    /// Checks what spans the whole interface.
    pub fn finish(&mut self, entry: EntryPoint<'m>) -> Check {
        let Some(layer) = self.relative.take() else { return Ok(()) };
        ensure!(
            self.seen.iter().any(|seen| matches!(seen.1, BuiltIn::ViewportIndex | BuiltIn::ViewportMaskNV)),
            RELATIVE, layer, "{layer} is relative to the viewport, but {} has neither ViewportIndex nor ViewportMaskNV", title(entry);
            .vuid("04673").related(entry, "the entry point")
        );
        Ok(())
    }

    fn is_new(&mut self, entry: EntryPoint<'m>, variable: &Variable<'m>, declared: Declared<'m>) -> Check {
        let (&Variable { id, storage, .. }, built_in) = (variable, declared.built_in);
        let in_array = declared.is_member() && variable.ty.is_array();
        if in_array && built_in != BuiltIn::CullPrimitiveEXT {
            return Ok(());
        }
        let Some(&(.., first)) = self.seen.iter().find(|seen| (seen.0, seen.1) == (storage, built_in)) else {
            self.seen.push((storage, built_in, id));
            return Ok(());
        };
        let vuid = match storage {
            _ if built_in == BuiltIn::CullPrimitiveEXT && (in_array || !first.has_decoration(Decoration::BuiltIn)) => {
                "10591"
            }
            StorageClass::Input => "09658",
            _ => "09659",
        };
        fail!(
            DUPLICATE, id, "{} has {built_in} twice among its {storage} variables", title(entry);
            .vuid(vuid).related(first, "the first").related(declared.decoration, "the second is decorated here")
            .related(declared.is_member().then_some(declared.target), "in this block").related(entry, "the entry point")
        )
    }
}
