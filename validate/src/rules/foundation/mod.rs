//! Decoding, layout, ids, capabilities, types, constants and functions.

mod capabilities;
mod decoding;
mod ids;
mod layout;
mod opcodes;
mod walk;

use super::prelude::*;
use std::cell::RefCell;

pub(super) const FAMILIES: &[Family] =
    &[decoding::FAMILY, walk::FAMILY, layout::FAMILY, ids::FAMILY, capabilities::FAMILY];

#[derive(Default)]
pub(super) struct State<'m> {
    crossings: RefCell<ids::Crossings<'m>>,
}
