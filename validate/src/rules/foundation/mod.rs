//! Decoding, layout, ids, capabilities, types, constants and functions.

mod capabilities;
mod constants;
mod debug;
mod decoding;
mod environment;
mod functions;
mod graphs;
mod ids;
mod layout;
mod opcodes;
mod shaped_types;
mod spec_operations;
mod types;
mod walk;

use super::prelude::*;
use foldhash::{HashMap, HashSet};
use std::cell::{Cell, OnceCell, RefCell};

pub(super) const FAMILIES: &[Family] = &[
    decoding::FAMILY,
    walk::FAMILY,
    layout::FAMILY,
    ids::FAMILY,
    capabilities::FAMILY,
    environment::FAMILY,
    debug::FAMILY,
    types::FAMILY,
    shaped_types::FAMILY,
    constants::FAMILY,
    spec_operations::FAMILY,
    functions::FAMILY,
    graphs::FAMILY,
];

#[derive(Default)]
pub(super) struct State<'m> {
    /// Whether the walk has met an `OpDecorationGroup`.
    pub has_groups: Cell<bool>,
    crossings: RefCell<ids::Crossings<'m>>,
    /// How deeply structures nest in each one; made only if some type is deep enough to matter.
    struct_depths: OnceCell<HashMap<Id, u32>>,
    /// The types with opaque parts that are known to have a null value.
    nullable: RefCell<HashSet<Id>>,
    graphs: RefCell<graphs::Names<'m>>,
}

/// `1 member`, `2 members`.
fn counted<N: std::fmt::Display>(count: N, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}
