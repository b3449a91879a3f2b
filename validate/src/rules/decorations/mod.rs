//! Annotations, decorations and explicit layout.

mod annotations;
mod blocks;
mod layout;
mod linkage;
mod offsets;
mod search;
mod summary;
mod targets;
mod values;

pub(crate) use summary::Summary;
pub(super) use summary::{Kinds, Pass};

use super::descriptor_type;
use super::prelude::*;
use spirea_ir::analysis::provenance::data_type;
use std::cell::{Cell, OnceCell, RefCell};

pub(super) const FAMILIES: &[Family] = &[
    Family { on_instruction: checks! { Variable | UntypedVariableKHR => variable }, ..Family::EMPTY },
    annotations::FAMILY,
    targets::FAMILY,
    values::FAMILY,
    linkage::FAMILY,
    blocks::FAMILY,
    layout::FAMILY,
    offsets::FAMILY,
];

#[derive(Default)]
pub(super) struct State<'m> {
    /// The targets that have an error for a repeated or contradictory decoration.
    clashing: RefCell<foldhash::HashSet<Id>>,
    groups: RefCell<foldhash::HashMap<Id, Vec<DecorationRef<'m>>>>,
    /// The ids and members that a group has been applied to.
    grouped: RefCell<foldhash::HashSet<(Id, Option<u32>)>>,
    offsets: RefCell<offsets::Memo<'m>>,
    /// A descriptor in each type that has been searched for one.
    descriptors: super::memory::Parts<'m>,
    /// Whether some `Workgroup` variable is a block or untyped.
    shares_blocks: Cell<bool>,
    /// The global variables that some entry point uses.
    used: OnceCell<foldhash::HashSet<Id>>,
}

/// A variable, as the rules on decorations see it.
#[derive(Clone, Copy)]
struct Variable<'m> {
    /// As a place, this is the declaration.
    id: IdRef<'m>,
    class: StorageClass,
    /// The type that it holds.
    ty: Type<'m>,
}

fn variable<'m>(cx: &Context<'m>, inst: view::Variable<'m>) -> Check {
    let (id, class) = (cx.module.id(inst.id()), inst.storage_class());
    if matches!(class, StorageClass::Input | StorageClass::Output) || !cx.vulkan && class != StorageClass::Workgroup {
        return Ok(());
    }
    let held = inst.ty().pointee();
    // A number that nothing decorates has no layout and no members.
    if class == StorageClass::Function
        && held.class().intersects(Class::SCALAR_OR_VECTOR)
        && held.as_id().decorations().next().is_none()
    {
        return Ok(());
    }
    let variable = Variable { id, class, ty: data_type(id) };
    if cx.vulkan {
        targets::invariant_members(cx, variable)?;
    }
    // These faults do not change what the variable's uses mean, so it is not left faulty.
    if class != StorageClass::Function {
        blocks::variable(cx, variable);
    }
    if cx.vulkan {
        layout::variable(cx, *inst, variable);
    }
    Ok(())
}

/// One decoration on its way to one id, directly or through a group.
#[derive(Clone, Copy)]
struct Applied<'m> {
    kind: Decoration,
    /// The instruction that states the decoration.
    inst: InstRef<'m>,
    /// The operand that names what is decorated.
    target: IdRef<'m>,
}

impl<'m> Applied<'m> {
    fn parameters(self) -> impl Iterator<Item = Operand<'m>> {
        self.inst.operands().filter(|operand| operand.is_parameter())
    }

    /// The word of the first extra operand.
    fn value(self) -> u32 {
        let by_member =
            matches!(self.inst.opcode(), Op::MemberDecorate | Op::MemberDecorateIdEXT | Op::MemberDecorateString);
        self.inst.word(if by_member { 3 } else { 2 })
    }
}

/// Whether a structure is a `Block` or a `BufferBlock`, once all annotations have been checked.
#[inline]
fn is_block(cx: &Context<'_>, ty: Type<'_>) -> bool {
    const BLOCKS: Kinds = Kinds::any(&[Decoration::Block, Decoration::BufferBlock]);
    ty.is_struct() && (cx.kinds(ty.id()).intersects(BLOCKS) || ty.is_block())
}
