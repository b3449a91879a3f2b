//! Branches, phis, the order of blocks, and structured control flow.

mod blocks;
mod branches;
mod cases;
mod phis;
mod structured;

use super::prelude::*;
use std::cell::{Cell, RefCell};
use std::marker::PhantomData;

pub(super) const FAMILIES: &[Family] =
    &[branches::FAMILY, phis::FAMILY, blocks::FAMILY, structured::FAMILY, cases::FAMILY];

#[derive(Default)]
pub(super) struct State<'m> {
    /// Whether the current function's graph is not what its author meant, so that its structure says nothing.
    malformed: Cell<bool>,
    parents: RefCell<phis::Parents>,
    notes: RefCell<Vec<structured::Notes>>,
    module: PhantomData<&'m ()>,
}

/// Passes on a check whose failure leaves the function's graph malformed.
#[inline]
fn shaping(cx: &Context<'_>, check: Check) -> Check {
    check.inspect_err(|_| cx.state.control_flow.malformed.set(true))
}
