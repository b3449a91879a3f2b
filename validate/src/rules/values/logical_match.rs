//! Whether two types match logically, as `OpCopyLogical` defines it.

use super::prelude::*;

/// Whether the types are the same, or are arrays or structures whose parts match logically.
pub(super) fn logically_match<'m>(cx: &Context<'m>, a: Type<'m>, b: Type<'m>) -> bool {
    let mut known = cx.state.values.matches.borrow_mut();
    // The pairs of aggregates that are being compared, each with the part that comes next.
    let mut path: Vec<(Type<'m>, Type<'m>, u32)> = Vec::new();
    let mut next = Some((a, b));
    loop {
        if let Some((a, b)) = next.filter(|(a, b)| a != b) {
            match known.get(&(a.id(), b.id())) {
                Some(true) => {}
                None if same_outline(a, b) => path.push((a, b, 0)),
                _ => {
                    known.extend(path.iter().map(|(a, b, _)| ((a.id(), b.id()), false)));
                    return false;
                }
            }
        }
        let Some((a, b, part)) = path.last_mut() else { return true };
        let parts = if a.is_struct() { a.count() } else { 1 };
        next = (*part < parts).then(|| (a.part(*part), b.part(*part)));
        *part += 1;
        if next.is_none() {
            known.insert((a.id(), b.id()), true);
            path.pop();
        }
    }
}

fn same_outline(a: Type<'_>, b: Type<'_>) -> bool {
    match (a.length(), b.length()) {
        (Some(a), Some(b)) => a.id() == b.id(),
        _ => a.is_struct() && b.is_struct() && a.count() == b.count(),
    }
}
