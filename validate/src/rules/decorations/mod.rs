//! Annotations, decorations and explicit layout.

mod annotations;
mod blocks;
mod layout;
mod linkage;
mod offsets;
mod search;
mod targets;
mod values;

use super::prelude::*;
use std::cell::{Cell, RefCell};

pub(super) const FAMILIES: &[Family] = &[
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
    /// For blocks inside blocks.
    nested: RefCell<search::Search<'m>>,
    /// For layout decorations where none may be.
    laid_out: RefCell<search::Search<'m>>,
    offsets: RefCell<offsets::Memo<'m>>,
    /// The structures that have been searched for `Invariant` members.
    variant: RefCell<foldhash::HashSet<Id>>,
    /// Whether some `Workgroup` variable is a block or untyped.
    shares_blocks: Cell<bool>,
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
        self.parameters().next().map_or(0, Operand::word)
    }
}

/// The `Block` or `BufferBlock` decoration of a structure.
fn block_decoration(ty: Type<'_>) -> Option<DecorationRef<'_>> {
    let is_block = |found: &DecorationRef<'_>| matches!(found.kind, Decoration::Block | Decoration::BufferBlock);
    ty.as_id().decorations().find(is_block).filter(|_| ty.is_struct())
}

/// The type of one descriptor of a variable that may be an array of them.
fn descriptor_type(ty: Type<'_>) -> Type<'_> {
    if ty.is_array() { ty.element() } else { ty }
}
