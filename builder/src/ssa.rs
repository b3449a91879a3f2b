//! Finds the value that each read of a variable gets, and makes the phis that this takes.
//!
//! Joins are planned on the iterated dominance frontier of a variable's assignments, and one walk down the dominator
//! tree finds what reaches them and the reads. So a block that merely lies between an assignment and a read costs
//! nothing. A join becomes a phi only if a read depends on it, and different values meet in it.

use crate::replacements::Replacements;
use crate::state::State;
use crate::variables::{Touch, Variables};
use spirea_ir::analysis::loops::Frontiers;
use spirea_ir::analysis::{Cfg, Dominators, NodeIndex};
use spirea_ir::spec::Op;
use spirea_ir::{At, FunctionRef, Id};
use std::ops::Range;

#[derive(Clone, Copy)]
enum Source {
    Undefined,
    Value(Id),
    Join(usize),
}

/// Something about a variable in a block.
#[derive(Clone, Copy)]
struct Placed<T> {
    node: NodeIndex,
    variable: usize,
    what: T,
}

/// What comes to a join from one predecessor.
struct Input {
    join: usize,
    from: NodeIndex,
    source: Source,
}

/// A join that a read depends on.
struct Phi {
    id: Id,
    ty: Id,
    join: usize,
    /// Each value with its predecessor.
    incoming: Vec<(Id, NodeIndex)>,
}

/// The places in a list, which is sorted by block, of what is in one block.
fn at<T>(list: &[Placed<T>], node: NodeIndex) -> Range<usize> {
    let start = list.partition_point(|placed| placed.node < node);
    start..start + list[start..].iter().take_while(|placed| placed.node == node).count()
}

/// What each variable holds at the point that a walk has reached.
struct Scope {
    current: Vec<Source>,
    /// What to go back to on leaving each block's subtree.
    undo: Vec<Placed<Source>>,
}

impl Scope {
    fn assign(&mut self, node: NodeIndex, variable: usize, source: Source) {
        self.undo.push(Placed { node, variable, what: std::mem::replace(&mut self.current[variable], source) });
    }

    fn apply(&mut self, touch: &Placed<Touch>) {
        if let Some(value) = touch.what.set {
            self.assign(touch.node, touch.variable, Source::Value(value));
        }
    }
}

/// Works on one function at a time, and keeps its memory for the next.
#[derive(Default)]
pub(crate) struct Resolver {
    cfg: Cfg,
    dominators: Dominators,
    touches: Vec<Placed<Touch>>,
    /// Each has an id once a read depends on it.
    joins: Vec<Placed<Option<Id>>>,
    /// Sorted by join.
    inputs: Vec<Input>,
    /// The empty phis that are not at a join, each with its variable and what reaches it.
    reads: Vec<(Id, usize, Source)>,
    /// The joins that have an id.
    wanted: Vec<usize>,
}

impl Resolver {
    /// Gives a function's empty phis their operands, or enters into `same` what they stand for.
    pub fn complete(&mut self, state: &mut State, body: usize, same: &mut Replacements) {
        let variables = std::mem::take(&mut state.bodies[body].variables);
        let function = state.bodies[body].function.and_then(|function| state.module.get_function(function));
        let has_reads = variables.touches.values().any(|touch| touch.read.is_some());
        let Some(function) = function.filter(|_| has_reads && state.error.is_none()) else { return };
        self.plan_joins(function, &variables);
        self.walk(variables.types.len());
        let phis = self.wanted_phis(state, &variables.types, same);
        self.make_phis(state, phis, same);
    }

    fn plan_joins(&mut self, function: FunctionRef<'_>, variables: &Variables) {
        self.cfg.rebuild(function, Default::default());
        self.dominators.rebuild(&self.cfg);
        self.touches.clear();
        self.touches.extend(variables.touches.iter().filter_map(|(&(variable, block), &what)| {
            let node = self.cfg.node(function.module().get_block(block)?)?;
            Some(Placed { node, variable: variable as usize, what })
        }));
        self.touches.sort_by_key(|touch| touch.variable);
        self.joins.clear();
        let mut frontiers = Frontiers::new(&self.cfg, &self.dominators);
        for touches in self.touches.chunk_by(|one, other| one.variable == other.variable) {
            let Placed { node: first, variable, what } = touches[0];
            let is_within = |node| self.dominators.dominates(first, node);
            // Where the declaration dominates all, no read is reached from around it.
            let is_scoped = what.read.is_none() && touches.iter().all(|touch| is_within(touch.node));
            let assigned = touches.iter().filter(|touch| touch.what.set.is_some()).map(|touch| touch.node);
            frontiers.iterate(assigned, |node| {
                let may_be_read = !is_scoped || node != first && is_within(node);
                self.joins.extend(may_be_read.then_some(Placed { node, variable, what: None }));
                may_be_read
            });
        }
        self.touches.sort_unstable_by_key(|touch| (touch.node, touch.variable));
        self.joins.sort_unstable_by_key(|join| (join.node, join.variable));
    }

    /// Finds what reaches each read and each join.
    fn walk(&mut self, variables: usize) {
        let mut scope = Scope { current: vec![Source::Undefined; variables], undo: Vec::new() };
        self.inputs.clear();
        for place in 0..self.dominators.tree_order().len() {
            let node = self.dominators.tree_order()[place];
            while let Some(old) = scope.undo.pop_if(|old| !self.dominators.dominates(old.node, node)) {
                scope.current[old.variable] = old.what;
            }
            self.visit(node, &mut scope);
        }
        // An unreachable block may use any value above it, while pointers and images have no `OpUndef`.
        if self.dominators.tree_order().len() < self.cfg.len() {
            scope.current.fill(Source::Undefined);
            for node in self.cfg.graph().node_indices() {
                if self.dominators.is_reachable(node) {
                    self.touches[at(&self.touches, node)].iter().for_each(|touch| scope.apply(touch));
                } else {
                    self.visit(node, &mut scope);
                }
            }
        }
        self.inputs.sort_unstable_by_key(|input| (input.join, input.from));
    }

    fn visit(&mut self, node: NodeIndex, scope: &mut Scope) {
        let Self { cfg, touches, joins, inputs, reads, wanted, .. } = self;
        at(joins, node).for_each(|join| scope.assign(node, joins[join].variable, Source::Join(join)));
        for touch in &touches[at(touches, node)] {
            match (touch.what.read, scope.current[touch.variable]) {
                (Some(phi), Source::Join(join)) if joins[join].node == node => {
                    joins[join].what = Some(phi);
                    wanted.push(join);
                }
                (Some(phi), source) => reads.push((phi, touch.variable, source)),
                (None, _) => {}
            }
            scope.apply(touch);
        }
        for join in cfg.successors(node).flat_map(|next| at(joins, next)) {
            inputs.push(Input { join, from: node, source: scope.current[joins[join].variable] });
        }
    }

    /// The joins that some read depends on, in the order of the blocks.
    fn wanted_phis(&mut self, state: &mut State, types: &[Id], same: &mut Replacements) -> Vec<Phi> {
        let mut phis = Vec::new();
        while let Some((read, variable, source)) = self.reads.pop() {
            let value = self.value_of(state, source, types[variable]);
            give_way(state, same, read, Some(value), types[variable]);
        }
        while let Some(join) = self.wanted.pop() {
            let Placed { node, variable, what: Some(id) } = self.joins[join] else { continue };
            let (ty, first) = (types[variable], self.inputs.partition_point(|input| input.join < join));
            let incoming = (first..first + self.cfg.predecessors(node).count())
                .map(|input| (self.value_of(state, self.inputs[input].source, ty), self.inputs[input].from));
            phis.push(Phi { id, ty, join, incoming: incoming.collect() });
        }
        phis.sort_unstable_by_key(|phi| phi.join);
        phis
    }

    fn value_of(&mut self, state: &mut State, source: Source, ty: Id) -> Id {
        match source {
            Source::Undefined => state.intern(Op::Undef, ty, &[]),
            Source::Value(id) => id,
            Source::Join(join) => *self.joins[join].what.get_or_insert_with(|| {
                self.wanted.push(join);
                state.module.fresh_id()
            }),
        }
    }

    fn make_phis(&self, state: &mut State, mut phis: Vec<Phi>, same: &mut Replacements) {
        // A phi that gives way may leave an earlier or a later one with one value, so the passes alternate.
        let mut changed = true;
        while std::mem::take(&mut changed) {
            phis.retain(|phi| {
                let taken = phi.incoming.iter().filter(|&&(_, from)| self.dominators.is_reachable(from));
                let mut others = taken.map(|&(value, _)| same.find(value)).filter(|&value| value != phi.id);
                let first = others.next();
                let is_needed = others.any(|value| Some(value) != first);
                if !is_needed {
                    give_way(state, same, phi.id, first, phi.ty);
                    changed = true;
                }
                is_needed
            });
            phis.reverse();
        }
        phis.sort_unstable_by_key(|phi| phi.join);
        let mut words = Vec::new();
        for phi in phis {
            words.clear();
            let label = |node| self.cfg.block(&state.module, node).id().id().0;
            words.extend(phi.incoming.iter().flat_map(|&(value, from)| [same.find(value).0, label(from)]));
            if let Some(empty) = state.module.id(phi.id).def().map(|inst| inst.handle()) {
                let outcome = state.module.replace_inputs(empty, Op::Phi, &words);
                state.check(Op::Phi, outcome);
            } else {
                let block = self.cfg.graph()[self.joins[phi.join].node];
                state.insert(At::Start(block), Op::Phi, &[phi.ty.0, phi.id.0], &words);
            }
        }
    }
}

/// Makes a phi stand for a value, or for no value if there is none but itself.
fn give_way(state: &mut State, same: &mut Replacements, phi: Id, value: Option<Id>, ty: Id) {
    let value = value.filter(|&value| same.find(value) != phi);
    same.add(phi, value.unwrap_or_else(|| state.intern(Op::Undef, ty, &[])));
}
