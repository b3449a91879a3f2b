//! Local variables, turned into SSA values.
//!
//! Phis are planned on the iterated dominance frontiers of the stores, but only those that a load depends on are made.

use crate::effects::{Effect, Effects, is_chain};
use crate::rewrite::{self, is_plain_variable, real_uses};
use crate::{Context, Flow, Result};
use spirea_ir::analysis::NodeIndex;
use spirea_ir::analysis::loops::Frontiers;
use spirea_ir::spec::{Decoration, Op, ShaderDebug};
use spirea_ir::view::shader_debug::DebugDeclare;
use spirea_ir::{At, Function, Id, IdMap, IdRef, Inst, InstRef, Module, view};
use std::ops::Range;

/// The most indexes from a variable to a part of it.
const MAX_PATH: usize = 16;
/// The most inputs of a phi, which its word count limits.
const MAX_PHI_INPUTS: usize = 32_000;
/// The phi inputs that a function may have for each of its other instructions.
const PHI_BUDGET: usize = 4;
/// The phi inputs beyond those budgets, which all functions share.
const SPARE_PHI_INPUTS: usize = 100_000;

/// Replaces the loads and stores of local variables by values and phis, also where constants select a part.
#[derive(Clone, Copy, Debug)]
pub struct PromoteVariables;

pass!(PromoteVariables = "promote-variables", |self, module, cx| {
    let mut promoter = Promoter { spare: SPARE_PHI_INPUTS, ..Promoter::default() };
    cx.for_each_function(module, "promote-variables", |module, cx, function| {
        promoter.run(module, cx, function, |_| true)
    })
});

/// Promotes the variables in a sorted list.
pub(super) fn promote(module: &mut Module, cx: &mut Context, function: Function, variables: &[Id]) -> Result {
    // The table is sparse, since this may be done for each function.
    let mut promoter =
        Promoter { pointer_numbers: Some(IdMap::default()), spare: SPARE_PHI_INPUTS, ..Promoter::default() };
    promoter.run(module, cx, function, |variable| variables.binary_search(&variable).is_ok())
}

#[derive(Clone, Copy, Default)]
enum Value {
    #[default]
    Undefined,
    Known(Id),
    /// A planned phi.
    Phi(u32),
}

/// What holds for a variable at the point that the walk has reached.
#[derive(Clone, Copy, Default)]
struct State {
    value: Value,
    /// The `DebugDeclare` that stores are reported to.
    declaration: Option<Inst>,
}

struct Variable {
    id: Id,
    ty: Id,
    state: State,
    /// The block of the store that comes before all other accesses, if there is one.
    first_store: Option<NodeIndex>,
    is_accessed: bool,
    is_promoted: bool,
}

/// A variable, or an access chain into it.
struct Pointer {
    inst: Inst,
    variable: usize,
    path: Range<usize>,
}

struct Access {
    inst: Inst,
    node: NodeIndex,
    pointer: usize,
}

struct Phi {
    variable: usize,
    node: NodeIndex,
    /// Given once something reads it.
    id: Option<Id>,
    /// What it has so far in the list of all inputs, where there is room for the rest.
    inputs: Range<u32>,
}

#[derive(Default)]
struct Promoter {
    /// One more than the place in `pointers`. Ids belong to one function, so this is never cleared.
    pointer_numbers: Option<IdMap<u32>>,
    /// What is left of [`SPARE_PHI_INPUTS`].
    spare: usize,
    variables: Vec<Variable>,
    pointers: Vec<Pointer>,
    paths: Vec<u32>,
    words: Vec<u32>,
    /// In the order of the walk.
    accesses: Vec<Access>,
    /// Sorted by block.
    phis: Vec<Phi>,
    /// By node, where its phis start.
    phi_starts: Vec<u32>,
    phi_inputs: Vec<(Value, NodeIndex)>,
    /// The phis that were read but not made yet.
    wanted: Vec<usize>,
    /// The states to go back to on leaving each block's subtree.
    undo: Vec<(NodeIndex, usize, State)>,
}

impl Promoter {
    fn run(
        &mut self,
        module: &mut Module,
        cx: &mut Context,
        function: Function,
        is_chosen: impl Fn(Id) -> bool,
    ) -> Result {
        let effects = cx.effects(module);
        self.variables.clear();
        self.pointers.clear();
        self.paths.clear();
        rewrite::variables(module, function)
            .filter(|variable| is_chosen(variable.id()))
            .for_each(|variable| self.consider(variable, &effects));
        if self.variables.is_empty() {
            return Ok(false);
        }
        let flow = cx.flow(module.function(function));
        let unreachable = flow.cfg.graph().node_indices().filter(|&node| !flow.dominators.is_reachable(node));
        let order: Vec<NodeIndex> = flow.dominators.tree_order().iter().copied().chain(unreachable).collect();
        let (stores, budget) = self.find_accesses(module, &flow, &order);
        self.plan_phis(module, &flow, &effects, stores, budget);
        self.rename(module, &flow, &order)?;
        self.make_phis(module, &flow)?;

        let is_promoted = |pointer: usize| self.variables[self.pointers[pointer].variable].is_promoted;
        let leftovers = self.accesses.iter().filter(|access| is_promoted(access.pointer)).map(|access| access.inst);
        for inst in leftovers {
            if module.get(inst).is_some_and(|inst| inst.debug_op() == Some(ShaderDebug::DebugDeclare)) {
                module.remove(inst);
            }
        }
        (0..self.pointers.len()).filter(|&at| is_promoted(at)).for_each(|at| module.remove(self.pointers[at].inst));
        let promoted = || self.variables.iter().filter(|variable| variable.is_promoted);
        if promoted().any(|variable| module.id(variable.ty).opcode() == Op::TypeSampledImage) {
            rewrite::localize_sampled_images(module, function)?;
        }
        Ok(promoted().next().is_some())
    }

    /// Takes up a variable if it is only loaded and stored, as a whole or in parts that constants select.
    fn consider(&mut self, inst: InstRef<'_>, effects: &Effects) {
        let (module, first) = (inst.module(), self.pointers.len());
        self.pointers.push(Pointer { inst: inst.handle(), variable: self.variables.len(), path: 0..0 });
        let mut next = first;
        let mut is_simple = is_plain_variable(module.id(inst.id()));
        while is_simple && next < self.pointers.len() {
            is_simple = self.follow(module, next, effects).is_some();
            next += 1;
        }
        if !is_simple {
            return self.pointers.truncate(first);
        }
        let numbers = self.pointer_numbers.get_or_insert_with(|| IdMap::for_module(module));
        for (pointer, number) in self.pointers[first..].iter().zip(first as u32 + 1..) {
            numbers[module.inst(pointer.inst).id()] = number;
        }
        let value = view::Variable(inst).initializer().map_or(Value::Undefined, |value| Value::Known(value.id()));
        let (id, ty, state) = (inst.id(), inst.ty().pointee().id(), State { value, declaration: None });
        self.variables.push(Variable { id, ty, state, first_store: None, is_accessed: false, is_promoted: true });
    }

    fn follow(&mut self, module: &Module, number: usize, effects: &Effects) -> Option<()> {
        let Pointer { inst, variable, ref path } = self.pointers[number];
        let (pointer, path) = (module.inst(inst).result()?, path.clone());
        for at in real_uses(pointer) {
            let user = at.inst();
            match effects.of(user) {
                Effect::Load(_) => {}
                Effect::Store(_) if at.position() == 0 && view::Store(user).object().ty() == pointer.ty().pointee() => {
                }
                _ if is_lifetime(user.opcode()) => {}
                _ if user.debug_op() == Some(ShaderDebug::DebugDeclare) && pointer.opcode() == Op::Variable => {}
                _ if is_chain(user.opcode()) => {
                    let (start, mut ty) = (self.paths.len(), pointer.ty().pointee());
                    self.paths.extend_from_within(path.clone());
                    for index in view::AccessChain(user).indexes() {
                        let index = index.const_u32().filter(|&index| index < ty.count())?;
                        self.paths.push(index);
                        ty = ty.part(index);
                    }
                    let path = Some(start..self.paths.len()).filter(|path| path.len() <= MAX_PATH)?;
                    self.pointers.push(Pointer { inst: user.handle(), variable, path });
                }
                _ => return None,
            }
        }
        Some(())
    }

    /// Lists the accesses, and gives the variable and the block of each store, and the budget for phi inputs.
    ///
    /// The phis that are there count against the budget, so that running again does not renew it.
    fn find_accesses(&mut self, module: &Module, flow: &Flow, order: &[NodeIndex]) -> (Vec<(usize, NodeIndex)>, usize) {
        let (mut stores, mut budget, mut spent) = (Vec::new(), self.spare, 0);
        self.accesses.clear();
        for &node in order {
            for inst in module.block(flow.block(node)).instructions() {
                match inst.opcode() {
                    Op::Phi => spent += inst.input_words().len() / 2,
                    _ => budget += PHI_BUDGET,
                }
                let number = accessed_pointer(inst)
                    .zip(self.pointer_numbers.as_ref())
                    .map_or(0, |(it, numbers)| numbers[it.id()]);
                let Some(pointer) = (number as usize).checked_sub(1).filter(|&at| at < self.pointers.len()) else {
                    continue;
                };
                self.accesses.push(Access { inst: inst.handle(), node, pointer });
                if !matches!(inst.opcode(), Op::Load | Op::Store) {
                    continue;
                }
                let Pointer { variable: index, ref path, .. } = self.pointers[pointer];
                let (variable, is_store) = (&mut self.variables[index], inst.opcode() == Op::Store);
                variable.first_store = match std::mem::replace(&mut variable.is_accessed, true) {
                    false => (is_store && path.is_empty()).then_some(node),
                    true => variable.first_store.filter(|&first| flow.dominators.dominates(first, node)),
                };
                if is_store {
                    stores.push((index, node));
                }
            }
        }
        stores.sort_unstable();
        stores.dedup();
        (stores, budget.saturating_sub(spent))
    }

    fn plan_phis(
        &mut self,
        module: &Module,
        flow: &Flow,
        effects: &Effects,
        stores: Vec<(usize, NodeIndex)>,
        mut budget: usize,
    ) {
        self.phis.clear();
        let mut room = 0;
        let mut frontiers = None;
        for stores in stores.chunk_by(|one, other| one.0 == other.0) {
            let (index, start, room_before) = (stores[0].0, self.phis.len(), room);
            let variable = &mut self.variables[index];
            if stores.len() == 1 && variable.first_store.is_some() {
                continue;
            }
            let frontiers = frontiers.get_or_insert_with(|| Frontiers::new(&flow.cfg, &flow.dominators));
            let is_data = effects.is_plain_data(module.id(variable.ty).as_type());
            frontiers.iterate(stores.iter().map(|&(_, node)| node), |join| {
                // Nothing reads the variable where its first store does not dominate.
                let is_read = |first| first != join && flow.dominators.dominates(first, join);
                if !variable.is_promoted || !variable.first_store.is_none_or(is_read) {
                    return false;
                }
                let inputs = flow.cfg.predecessors(join).take(budget.min(MAX_PHI_INPUTS) + 1).count();
                variable.is_promoted = is_data && inputs <= budget.min(MAX_PHI_INPUTS);
                budget = budget.saturating_sub(inputs);
                self.phis.push(Phi { variable: index, node: join, id: None, inputs: room..room });
                room += inputs as u32;
                variable.is_promoted
            });
            if !variable.is_promoted {
                self.phis.truncate(start);
                room = room_before;
            }
        }
        self.spare = self.spare.min(budget);
        // Pointers and opaque types have no `OpUndef` to start from.
        for variable in
            self.variables.iter_mut().filter(|variable| variable.is_accessed && variable.first_store.is_none())
        {
            variable.is_promoted &= effects.is_plain_data(module.id(variable.ty).as_type());
        }
        self.phis.retain(|phi| self.variables[phi.variable].is_promoted);
        self.phis.sort_by_key(|phi| phi.node);
        self.phi_inputs.clear();
        self.phi_inputs.resize(room as usize, Default::default());
        self.phi_starts.clear();
        for (phi, place) in self.phis.iter().zip(0..) {
            self.phi_starts.resize(phi.node.index() + 1, place);
        }
        self.phi_starts.resize(flow.cfg.len() + 1, self.phis.len() as u32);
    }

    fn phis_at(&self, node: NodeIndex) -> Range<usize> {
        self.phi_starts[node.index()] as usize..self.phi_starts[node.index() + 1] as usize
    }

    fn rename(&mut self, module: &mut Module, flow: &Flow, order: &[NodeIndex]) -> Result<()> {
        let mut next_access = 0;
        self.undo.clear();
        for &node in order {
            while let Some((_, variable, state)) =
                self.undo.pop_if(|(above, ..)| !flow.dominators.dominates(*above, node))
            {
                self.variables[variable].state = state;
            }
            for phi in self.phis_at(node) {
                self.state_mut(node, self.phis[phi].variable).value = Value::Phi(phi as u32);
            }
            while let Some(&Access { inst, pointer, .. }) = self.accesses.get(next_access).filter(|at| at.node == node)
            {
                next_access += 1;
                if self.variables[self.pointers[pointer].variable].is_promoted {
                    self.rewrite(module, inst, node, pointer)?;
                }
            }
            for next in flow.cfg.successors(node) {
                let planned = self.phis_at(next);
                for phi in &mut self.phis[planned] {
                    self.phi_inputs[phi.inputs.end as usize] = (self.variables[phi.variable].state.value, node);
                    phi.inputs.end += 1;
                }
            }
        }
        Ok(())
    }

    /// The state, to be changed for the rest of the block and the blocks that it dominates.
    fn state_mut(&mut self, node: NodeIndex, variable: usize) -> &mut State {
        self.undo.push((node, variable, self.variables[variable].state));
        &mut self.variables[variable].state
    }

    fn rewrite(&mut self, module: &mut Module, inst: Inst, node: NodeIndex, pointer: usize) -> Result<()> {
        let (variable, path) = (self.pointers[pointer].variable, self.pointers[pointer].path.clone());
        let Variable { state, ty, .. } = self.variables[variable];
        match module.inst(inst).opcode() {
            Op::Load => {
                let whole = self.read(module, state.value, ty)?;
                if path.is_empty() {
                    rewrite::replace_value(module, inst, whole)?;
                } else {
                    module.replace_inputs(inst, Op::CompositeExtract, self.with_path(&[whole.0], path))?;
                }
            }
            Op::Store => {
                let mut value = view::Store(module.inst(inst)).object().id();
                if !path.is_empty() {
                    let whole = self.read(module, state.value, ty)?;
                    let inputs = self.with_path(&[value.0, whole.0], path);
                    value = module.insert_value(At::Before(inst), Op::CompositeInsert, ty, inputs)?;
                }
                self.state_mut(node, variable).value = Value::Known(value);
                state.declaration.map(|declaration| report(module, declaration, value, inst)).transpose()?;
                module.remove(inst);
            }
            Op::ExtInst => {
                self.state_mut(node, variable).declaration = Some(inst);
                if let Value::Known(value) = state.value {
                    report(module, inst, value, inst)?;
                }
            }
            _ => module.remove(inst),
        }
        Ok(())
    }

    fn with_path(&mut self, head: &[u32], path: Range<usize>) -> &[u32] {
        self.words.clear();
        self.words.extend(head.iter().chain(&self.paths[path]));
        &self.words
    }

    fn read(&mut self, module: &mut Module, value: Value, ty: Id) -> Result<Id> {
        match value {
            Value::Undefined => rewrite::undef(module, ty),
            Value::Known(id) => Ok(id),
            Value::Phi(phi) => Ok(*self.phis[phi as usize].id.get_or_insert_with(|| {
                self.wanted.push(phi as usize);
                module.fresh_id()
            })),
        }
    }

    fn make_phis(&mut self, module: &mut Module, flow: &Flow) -> Result<()> {
        let mut words = Vec::new();
        while let Some(phi) = self.wanted.pop() {
            let Phi { variable, node, id: Some(id), .. } = self.phis[phi] else { continue };
            let Variable { id: variable, ty, .. } = self.variables[variable];
            words.clear();
            for input in self.phis[phi].inputs.clone() {
                let (value, parent) = self.phi_inputs[input as usize];
                words.extend([self.read(module, value, ty)?.0, module.block(flow.block(parent)).id().id().0]);
            }
            module.insert_parts(At::Start(flow.block(node)), Op::Phi, &[ty.0, id.0], &words)?;
            module.copy_decorations(variable, id, |kind| kind == Decoration::RelaxedPrecision)?;
        }
        Ok(())
    }
}

fn is_lifetime(opcode: Op) -> bool {
    matches!(opcode, Op::LifetimeStart | Op::LifetimeStop)
}

fn accessed_pointer(inst: InstRef<'_>) -> Option<IdRef<'_>> {
    match inst.opcode() {
        Op::Load => Some(view::Load(inst).pointer()),
        Op::Store => Some(view::Store(inst).pointer()),
        Op::LifetimeStart | Op::LifetimeStop => Some(view::LifetimeStart(inst).pointer()),
        Op::ExtInst if inst.debug_op() == Some(ShaderDebug::DebugDeclare) => Some(DebugDeclare(inst).variable()),
        _ => None,
    }
}

/// Tells a debugger, before `at`, that the variable of a `DebugDeclare` now has `value`.
fn report(module: &mut Module, declaration: Inst, value: Id, at: Inst) -> Result<()> {
    let (ty, inputs) =
        (module.inst(declaration).ty().id(), rewrite::debug_value_inputs(module.inst(declaration), value));
    module.insert_value(At::Before(at), Op::ExtInst, ty, &inputs)?;
    Ok(())
}
