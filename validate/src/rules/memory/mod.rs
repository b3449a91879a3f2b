//! Variables, pointers, memory accesses, atomics and barriers.

use super::prelude::*;

pub(super) const FAMILIES: &[Family] = &[];

#[derive(Default)]
pub(super) struct State<'m>(std::marker::PhantomData<&'m ()>);
