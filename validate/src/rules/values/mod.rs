//! Instructions that compute values.

mod arithmetic;

use super::prelude::*;

pub(super) const FAMILIES: &[Family] = &[arithmetic::FAMILY];

#[derive(Default)]
pub(super) struct State<'m>(std::marker::PhantomData<&'m ()>);
