//! Looking through the parts of types.

use super::summary::Pass;
use crate::rules::prelude::*;

/// What `test` first finds among the suspects in `root`, its elements and its members. Aggregates that the same pass
/// has met before are skipped, so that a fault is found once.
#[inline]
pub(super) fn find<'m, T>(
    cx: &Context<'m>,
    root: Type<'m>,
    pass: Pass,
    is_suspect: impl Fn(Type<'m>) -> bool,
    test: impl Fn(Type<'m>) -> Option<T>,
) -> Option<T> {
    let is_aggregate = |ty: Type<'m>| ty.is_struct() || ty.is_array();
    let (mut pending, mut ty) = (Vec::new(), root);
    loop {
        if !is_aggregate(ty) || cx.is_first_visit(ty, pass) {
            if let Some(found) = is_suspect(ty).then(|| test(ty)).flatten() {
                return Some(found);
            }
            if ty.is_array() {
                ty = ty.element();
                continue;
            }
            for member in ty.members().rev().filter(|&member| is_aggregate(member) || is_suspect(member)) {
                pending.push(member);
            }
        }
        ty = pending.pop()?;
    }
}
