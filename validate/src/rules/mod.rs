//! The rules, in groups that follow the chapters of the specification.

mod control_flow;
mod decorations;
mod entry_points;
mod extended;
mod foundation;
mod images;
mod memory;
mod pedantic;
mod signature;
mod values;

pub(crate) use decorations::Summary;

use crate::engine::{Context, Family};
use spirea_ir::spec::Op;
use spirea_ir::{Id, Operand, Type};
use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::fmt;

/// Checks on one opcode run in this order.
pub(crate) const GROUPS: &[&[Family]] = &[
    foundation::FAMILIES,
    memory::FAMILIES,
    values::FAMILIES,
    images::FAMILIES,
    extended::FAMILIES,
    decorations::FAMILIES,
    control_flow::FAMILIES,
    entry_points::FAMILIES,
    pedantic::FAMILIES,
];

/// What each group keeps between its checks.
#[derive(Default)]
pub(crate) struct State<'m> {
    foundation: foundation::State<'m>,
    memory: memory::State<'m>,
    values: values::State<'m>,
    images: images::State<'m>,
    extended: extended::State<'m>,
    decorations: decorations::State<'m>,
    control_flow: control_flow::State<'m>,
    entry_points: entry_points::State<'m>,
    /// What [`innermost`] has found for the types in long chains.
    innermost: RefCell<foldhash::HashMap<Id, Type<'m>>>,
}

/// Lists alternatives: `A`, `A or B`, `A, B or C`.
pub(crate) fn one_of<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} or {last}", items.join(", ")) }
}

/// The type of one descriptor of a variable that may be an array of them.
fn descriptor_type(ty: Type<'_>) -> Type<'_> {
    if ty.is_array() { ty.element() } else { ty }
}

/// The type inside all levels of arrays and typed pointers. Where forward pointers form a cycle, it is one of those.
fn innermost<'m>(cx: &Context<'m>, ty: Type<'m>) -> Type<'m> {
    /// Shorter chains are quicker to follow than to look up.
    const LONG: usize = 4;
    let inward = |ty: &Type<'m>| ty.is_typed_pointer().then(|| ty.pointee()).or(ty.is_array().then(|| ty.element()));
    let chain = std::iter::successors(Some(ty), inward);
    if chain.clone().nth(LONG).is_none() {
        return chain.last().unwrap_or(ty);
    }
    let (mut known, mut passed, mut end) = (cx.state.innermost.borrow_mut(), Vec::new(), ty);
    for link in chain {
        match known.entry(link.id()) {
            Entry::Vacant(unknown) => end = *unknown.insert(link),
            Entry::Occupied(found) => {
                end = *found.get();
                break;
            }
        }
        passed.push(link.id());
    }
    known.extend(passed.into_iter().map(|link| (link, end)));
    end
}

/// Whether it is one of the opaque types that Vulkan binds through descriptors.
fn is_handle(ty: Type<'_>) -> bool {
    matches!(
        ty.opcode(),
        Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage | Op::TypeAccelerationStructureKHR | Op::TypeTensorARM
    )
}

/// Whether the operand decides if a module has a capability, an extension or an entry point.
fn is_variant_condition(operand: Operand<'_>) -> bool {
    let opcode = operand.inst().opcode();
    operand.position() == 0
        && matches!(
            opcode,
            Op::ConditionalCapabilityINTEL | Op::ConditionalExtensionINTEL | Op::ConditionalEntryPointINTEL
        )
}

/// What a file of rules needs.
mod prelude {
    pub(crate) use super::one_of;
    pub(crate) use crate::engine::{Check, Context, Family, Flow, Limit, Phase, Stages};
    pub(crate) use spirea_ir::spec::*;
    pub(crate) use spirea_ir::{
        BlockRef, Class, Constant, Contents, DecorationRef, EntryPoint, FunctionRef, Id, IdMap, IdRef, InstRef,
        Operand, Type, TypeKind, view,
    };
}
