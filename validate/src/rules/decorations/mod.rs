//! Annotations, decorations and explicit layout.

use super::prelude::*;

pub(super) const FAMILIES: &[Family] = &[];

#[derive(Default)]
pub(super) struct State<'m>(std::marker::PhantomData<&'m ()>);
