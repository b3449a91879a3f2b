//! Sparse conditional constant propagation.
//!
//! Values are taken to be constant, and edges to be dead, until shown otherwise. That finds the constants that go
//! round loops, and follows any number of decided branches in one run.

use crate::effects::{Effect, Effects};
use crate::rewrite;
use crate::{Context, Result};
use spirea_ir::analysis::evaluate::Numbers;
use spirea_ir::spec::Op;
use spirea_ir::{BlockRef, Function, Id, IdMap, IdRef, Inst, InstRef, Module, Operand, view};

/// Replaces values that are the same constant on every path that can run. [`DeadBranches`](super::DeadBranches)
/// then removes the other paths.
#[derive(Clone, Copy, Debug)]
pub struct PropagateConstants;

pass!(PropagateConstants = "propagate-constants", |self, module, cx| {
    let mut states = IdMap::for_module(module);
    cx.for_each_function(module, "propagate-constants", |module, cx, function| {
        propagate(module, cx, function, &mut states)
    })
});

#[derive(Clone, Copy, PartialEq, Default)]
pub(super) enum State {
    /// Its instruction has not been found to run.
    #[default]
    Unseen,
    /// By its place in the list of constants.
    Constant(u32),
    Varying,
}

pub(super) fn propagate(
    module: &mut Module,
    cx: &mut Context,
    function: Function,
    states: &mut IdMap<State>,
) -> Result {
    let effects = cx.effects(module);
    let mut solver = Solver {
        effects: &effects,
        states,
        constants: Vec::new(),
        edges: Default::default(),
        blocks: module.function(function).entry().into_iter().collect(),
        reached: vec![false; module.function(function).block_bound()],
        lowered: Vec::new(),
    };
    solver.solve();
    let constants = solver.constants;
    let mut changed = false;
    for (inst, numbers) in constants {
        let (id, ty) = (module.inst(inst).id(), module.inst(inst).ty().id());
        if states[id] != State::Varying {
            let constant = module.intern_numbers(ty, &numbers)?;
            changed |= rewrite::replace_value(module, inst, constant)?;
        }
    }
    Ok(changed)
}

struct Solver<'a, 'm> {
    effects: &'a Effects,
    states: &'a mut IdMap<State>,
    constants: Vec<(Inst, Numbers)>,
    /// The edges that can be taken to blocks with phis, by their labels.
    edges: foldhash::HashSet<(Id, Id)>,
    blocks: Vec<BlockRef<'m>>,
    reached: Vec<bool>,
    /// Values that were constant and now vary.
    lowered: Vec<IdRef<'m>>,
}

impl<'m> Solver<'_, 'm> {
    fn solve(&mut self) {
        loop {
            if let Some(value) = self.lowered.pop() {
                value.uses().for_each(|operand| self.revisit(operand));
            } else if let Some(block) = self.blocks.pop() {
                if !std::mem::replace(&mut self.reached[block.number()], true) {
                    block.instructions().for_each(|inst| self.visit(inst));
                }
            } else {
                return;
            }
        }
    }

    fn value(&self, id: IdRef<'_>) -> Option<Numbers> {
        match self.states[id.id()] {
            State::Constant(index) => Some(self.constants[index as usize].1),
            State::Varying => None,
            State::Unseen => Numbers::of(id),
        }
    }

    fn is_constant(&self, id: IdRef<'_>) -> bool {
        matches!(self.states[id.id()], State::Constant(_)) || id.is_constant() || id.as_ext_set().is_some()
    }

    fn visit(&mut self, inst: InstRef<'m>) {
        if inst.opcode().is_branch() {
            return self.visit_branch(inst);
        }
        if inst.opcode() != Op::Phi && inst.ty().exists() && self.states[inst.id()] != State::Varying {
            let is_foldable = inst.input_ids().all(|id| self.is_constant(id)) && self.effects.of(inst) == Effect::None;
            self.meet(inst, is_foldable.then(|| self.effects.fold(inst, |id| self.value(id))).flatten());
        }
    }

    fn revisit(&mut self, operand: Operand<'m>) {
        let user = operand.inst();
        match user.block() {
            Some(block) if user.opcode() == Op::Phi => {
                let parent = Id(user.word(operand.position() + 1));
                if self.edges.contains(&(parent, block.id().id())) {
                    self.meet(user, None);
                }
            }
            Some(block) if self.reached.get(block.number()) == Some(&true) => self.visit(user),
            _ => {}
        }
    }

    fn visit_branch(&mut self, branch: InstRef<'m>) {
        let Some(block) = branch.block() else { return };
        let decided = || {
            let bits = self.value(branch.input_ids().next()?)?.splat()?;
            Some(match branch.cast::<view::BranchConditional>() {
                Some(branch) if bits != 0 => branch.true_label(),
                Some(branch) => branch.false_label(),
                None => rewrite::switch_target(branch.cast()?, bits),
            })
        };
        let (decided, mut is_new) = (decided(), false);
        for next in block.successors().filter(|next| decided.is_none_or(|only| only == next.id())) {
            is_new |= next.phis().next().is_some() && self.edges.insert((block.id().id(), next.id().id()));
            self.blocks.push(next);
        }
        // The label's uses lead straight to the inputs for these edges, however many others the phis have.
        for parent in block.id().uses().filter(|at| is_new && at.inst().opcode() == Op::Phi) {
            let phi = parent.inst();
            if phi.block().is_some_and(|next| self.edges.contains(&(block.id().id(), next.id().id()))) {
                let is_plain = self.effects.is_plain_data(phi.ty());
                self.meet(phi, self.value(phi.id_at(parent.position() - 1)).filter(|_| is_plain));
            }
        }
    }

    /// Adds to the values that a result can have; nothing stands for any.
    fn meet(&mut self, inst: InstRef<'m>, value: Option<Numbers>) {
        let Some(id) = inst.result() else { return };
        self.states[id.id()] = match (self.states[id.id()], value) {
            (State::Unseen, Some(value)) => {
                self.constants.push((inst.handle(), value));
                State::Constant(self.constants.len() as u32 - 1)
            }
            (State::Constant(index), Some(value)) if self.constants[index as usize].1 == value => return,
            (State::Constant(_), _) => {
                self.lowered.push(id);
                State::Varying
            }
            _ => State::Varying,
        };
    }
}
