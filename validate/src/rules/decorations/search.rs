//! Looking through the parts of types.

use crate::rules::prelude::*;

/// Looks for one kind of fault in types and their parts, in each aggregate once.
#[derive(Default)]
pub(super) struct Search<'m> {
    seen: foldhash::HashSet<Id>,
    pending: Vec<Type<'m>>,
}

impl<'m> Search<'m> {
    /// What `test` first finds in `root`, its elements and its members. What an earlier search met is skipped, so
    /// that a fault is found once.
    pub fn find<T>(&mut self, root: Type<'m>, test: impl Fn(Type<'m>) -> Option<T>) -> Option<T> {
        self.pending.clear();
        let mut ty = root;
        loop {
            let is_aggregate = ty.is_struct() || ty.is_array();
            if !is_aggregate || self.seen.insert(ty.id()) {
                if let Some(found) = test(ty) {
                    return Some(found);
                }
                self.pending.extend(ty.members().rev());
                self.pending.extend(ty.is_array().then(|| ty.element()));
            }
            ty = self.pending.pop()?;
        }
    }
}
