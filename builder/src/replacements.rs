//! Values that turn out to stand for others: forward values, and phis that are not needed.

use crate::state::State;
use spirea_ir::spec::Op;
use spirea_ir::{Fault, Id, InstRef};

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
            let new = same.find(old);
            let outcome = self.hand_on_decorations(old, new).and_then(|()| self.module.replace_all_uses(old, new));
            self.check(Op::Phi, outcome);
            if let Some(inst) = self.module.id(old).def().map(|inst| inst.handle()) {
                self.module.remove(inst);
            }
        }
    }

    /// A decoration such as `NonUniform` was meant for the value. Constants need none, and are shared.
    fn hand_on_decorations(&mut self, old: Id, new: Id) -> Result<(), Fault> {
        let value = self.module.id(new);
        if !self.module.id(old).is_annotated() || value.def().is_none_or(InstRef::is_global) {
            return Ok(());
        }
        let has: Vec<_> = value.decorations().map(|decoration| decoration.kind).collect();
        self.module.copy_decorations(old, new, |kind| !has.contains(&kind))
    }
}
