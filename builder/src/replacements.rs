//! Values that turn out to stand for others: forward values, and phis that are not needed.

use crate::state::State;
use spirea_ir::Id;
use spirea_ir::spec::Op;

/// Values that stand for others, as a forest with path compression.
#[derive(Default)]
pub(crate) struct Replacements(indexmap::IndexMap<Id, Id, foldhash::fast::RandomState>);

impl Replacements {
    /// Ignores what would close a cycle.
    pub fn add(&mut self, old: Id, new: Id) {
        if self.find(new) != old {
            self.0.insert(old, new);
        }
    }

    pub fn find(&mut self, mut id: Id) -> Id {
        let root = std::iter::successors(Some(id), |id| self.0.get(id).copied()).last().unwrap_or(id);
        while let Some(next) = self.0.get_mut(&id) {
            id = std::mem::replace(next, root);
        }
        root
    }
}

impl State {
    /// Replaces each value by what it stands for, and removes its definition.
    pub fn substitute(&mut self, mut same: Replacements) {
        for at in 0..same.0.len() {
            let old = *same.0.get_index(at).expect("no entry is removed").0;
            let outcome = self.module.replace_all_uses(old, same.find(old));
            self.check(Op::Phi, outcome);
            if let Some(inst) = self.module.id(old).def().map(|inst| inst.handle()) {
                self.module.remove(inst);
            }
        }
    }
}
