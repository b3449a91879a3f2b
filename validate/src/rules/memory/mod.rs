//! Variables, pointers, memory accesses, atomics and barriers.

mod scopes;

use super::prelude::*;
pub(super) use scopes::{execution_scope, memory_scope};

pub(super) const FAMILIES: &[Family] = &[scopes::FAMILY];

#[derive(Default)]
pub(super) struct State<'m>(std::marker::PhantomData<&'m ()>);
