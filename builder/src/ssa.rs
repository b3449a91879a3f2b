//! Mutable variables as SSA values.
//!
//! Reading a variable in a block that has not set it makes an empty phi. When the module is finished and all edges
//! are known, the phis get their operands, and those that merge only one value give way to it.

use crate::arg::Arg;
use crate::state::State;
use crate::{FunctionBuilder, Value, Var};
use spirea_ir::spec::Op;
use spirea_ir::{At, Block, Id};

#[derive(Default)]
pub(crate) struct Variables {
    count: u32,
    /// A variable's latest value in each block that has touched it.
    values: foldhash::HashMap<(Var, Block), Id>,
    phis: Vec<Phi>,
}

struct Phi {
    id: Id,
    var: Var,
    block: Block,
    /// Pairs of a value and a label.
    incoming: Vec<[Id; 2]>,
}

impl FunctionBuilder<'_> {
    /// A mutable variable with this first value. It becomes SSA values, with phis where paths meet.
    #[track_caller]
    pub fn var(&self, initial: impl Arg<Value>) -> Var {
        let initial = self.value(initial);
        let (ty, function) = (self.type_of(initial), self.func());
        let number = {
            let count = &mut self.state.borrow_mut().bodies[self.body].variables.count;
            std::mem::replace(count, *count + 1)
        };
        let var = Var { number, ty, function };
        self.set(var, initial);
        var
    }

    /// The variable's value here.
    #[track_caller]
    pub fn get(&self, var: Var) -> Value {
        let mut state = self.enter();
        Value(state.block_for(self.body, var).map_or(Id(0), |block| state.value_in(self.body, var, block)))
    }

    /// Gives the variable a new value from here on.
    #[track_caller]
    pub fn set(&self, var: Var, value: impl Arg<Value>) {
        let value = self.value(value);
        let mut state = self.enter();
        let (wanted, found) = (state.module.id(var.ty.0).as_type(), state.module.id(value.0).ty());
        if wanted != found {
            let message = format!("the variable is {wanted}, but was set to {found}");
            state.fail(message);
        } else if let Some(block) = state.block_for(self.body, var) {
            state.bodies[self.body].variables.values.insert((var, block), value.0);
        }
    }
}

impl State {
    fn block_for(&mut self, body: usize, var: Var) -> Option<Block> {
        let block = self.current_block(body).filter(|_| self.error.is_none());
        if var.function.0 != self.bodies[body].id {
            self.fail("the variable belongs to another function");
        } else if block.is_none() {
            self.fail("a variable is used after the terminator of the block");
        }
        block
    }

    fn value_in(&mut self, body: usize, var: Var, block: Block) -> Id {
        if let Some(&value) = self.bodies[body].variables.values.get(&(var, block)) {
            return value;
        }
        let id = self.define(At::Start(block), Op::Phi, var.ty.0, &[]);
        let variables = &mut self.bodies[body].variables;
        variables.values.insert((var, block), id);
        variables.phis.push(Phi { id, var, block, incoming: Vec::new() });
        id
    }

    pub fn complete_phis(&mut self, body: usize, same: &mut Replacements) {
        let mut phis = Vec::new();
        while let Some(mut phi) = self.bodies[body].variables.phis.pop() {
            let mut predecessors: Vec<_> =
                self.module.block(phi.block).predecessors().map(|from| (from.handle(), from.id().id())).collect();
            predecessors.dedup();
            phi.incoming =
                predecessors.into_iter().map(|(from, label)| [self.value_in(body, phi.var, from), label]).collect();
            phis.push(phi);
        }
        phis.sort_by_key(|phi| self.module.block(phi.block).number());

        let mut changed = true;
        while std::mem::take(&mut changed) {
            phis.retain(|phi| {
                let mut others =
                    phi.incoming.iter().map(|&[value, _]| same.find(value)).filter(|&value| value != phi.id);
                let first = others.next();
                let needed = others.any(|value| Some(value) != first);
                if !needed {
                    same.add(phi.id, first.unwrap_or_else(|| self.intern(Op::Undef, phi.var.ty.0, &[])));
                    changed = true;
                }
                needed
            });
        }
        for phi in phis {
            let incoming = phi.incoming.iter().flat_map(|&[value, label]| [same.find(value).0, label.0]);
            let words: Vec<u32> = [phi.var.ty.0.0, phi.id.0].into_iter().chain(incoming).collect();
            if let Some(inst) = self.module.id(phi.id).def().map(|inst| inst.handle()) {
                let outcome = self.module.replace(inst, Op::Phi, &words);
                self.check(Op::Phi, outcome);
            }
        }
    }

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
