//! Instructions and control flow that nothing with an effect depends on.

use super::unreachable::{remove_unreachable, restore_order};
use crate::effects::{Effect, Effects, Space, is_chain, variable_of};
use crate::rewrite::{self, is_plain_variable};
use crate::{Context, Result};
use spirea_ir::analysis::NodeIndex;
use spirea_ir::analysis::structure::{Construct, ConstructId, ConstructKind, Structure};
use spirea_ir::spec::{Op, ShaderDebug};
use spirea_ir::view::shader_debug::DebugValue;
use spirea_ir::{BlockRef, Function, Id, IdMap, IdRef, Inst, InstRef, Module, view};

/// Removes unused results, stores to variables that are never read, and selections and loops that do nothing.
#[derive(Clone, Copy, Debug)]
pub struct DeadCode;

pass!(DeadCode = "dead-code", |self, module, cx| {
    let mut marks = None;
    cx.for_each_function(module, "dead-code", |module, cx, function| {
        let marks = marks.get_or_insert_with(|| IdMap::for_module(module));
        run(module, cx, function, marks)
    })
});

#[derive(Clone, Copy, PartialEq, Default)]
enum Mark {
    #[default]
    Unseen,
    /// The walk found it unused, and has gone on without marking what it uses.
    Passed,
    Live,
}

fn run(module: &mut Module, cx: &mut Context, function: Function, marks: &mut IdMap<Mark>) -> Result {
    let mut changed = remove_unreachable(module, cx, function)?;
    let (effects, structure) = (cx.effects(module), cx.structure(module.function(function)));
    let mut marker = Marker {
        module,
        effects: &effects,
        structure: &structure,
        marks,
        live_blocks: vec![false; structure.cfg().len()],
        has_live_phi: vec![false; structure.cfg().len()],
        needed: vec![false; structure.constructs().len()],
        last_branch: vec![None; structure.constructs().len()],
        branches: Vec::new(),
        values: Vec::new(),
        blocks: Vec::new(),
        exits: Vec::new(),
    };
    let candidates = marker.mark_all();
    let needed = marker.needed;

    let is_outermost_dead = |construct: &&Construct| {
        let is_needed = |construct: &Construct| needed[owner(construct).index()];
        is_whole(construct)
            && !is_needed(construct)
            && construct.parent.is_none_or(|parent| is_needed(&structure[parent]))
    };
    let graph = structure.cfg().graph();
    let mut is_cut = false;
    for construct in structure.constructs().iter().filter(is_outermost_dead) {
        rewrite::branch_to(module, graph[construct.header], module.block(graph[construct.merge]).id().id())?;
        is_cut = true;
    }
    for inst in candidates {
        changed |= sweep(module, inst, marks, &effects)?;
    }
    drop(structure);
    if is_cut {
        remove_unreachable(module, cx, function)?;
        restore_order(module, cx, function)?;
    }
    Ok(changed || is_cut)
}

/// Cases and continue constructs stay or go with their switch or loop.
fn is_whole(construct: &Construct) -> bool {
    !matches!(construct.kind, ConstructKind::Case | ConstructKind::Continue)
}

fn owner(construct: &Construct) -> ConstructId {
    construct.parent.filter(|_| !is_whole(construct)).unwrap_or(construct.id)
}

/// The variable that a store alone does not keep alive.
fn stored_variable(store: InstRef<'_>) -> Option<IdRef<'_>> {
    variable_of(view::Store(store).pointer()).filter(|&variable| is_plain_variable(variable))
}

fn sweep(module: &mut Module, handle: Inst, marks: &IdMap<Mark>, effects: &Effects) -> Result {
    let inst = module.inst(handle);
    let is_dead = |id: IdRef<'_>| marks[id.id()] != Mark::Live && id.def().is_none_or(|def| def.block().is_some());
    let goes = match (inst.opcode(), inst.debug_op()) {
        (Op::Store, _) => stored_variable(inst).is_none_or(is_dead),
        (_, Some(_)) => is_dead(DebugValue(inst).value()),
        _ => marks[inst.id()] != Mark::Live,
    };
    if !goes {
        return Ok(false);
    }
    // A debugger would otherwise go on showing the variable's previous value.
    let value = DebugValue(inst).value();
    if inst.debug_op() == Some(ShaderDebug::DebugValue) && effects.is_plain_data(value.ty()) {
        let (position, ty) = (value.operand().map_or(0, |at| at.position()), value.ty().id());
        let undefined = rewrite::undef(module, ty)?;
        module.set_operand(handle, position, undefined.0)?;
    } else {
        module.remove(handle);
    }
    Ok(true)
}

struct Marker<'a, 'm> {
    module: &'m Module,
    effects: &'a Effects,
    structure: &'a Structure,
    marks: &'a mut IdMap<Mark>,
    live_blocks: Vec<bool>,
    has_live_phi: Vec<bool>,
    needed: Vec<bool>,
    /// The conditional branches that each construct keeps, its header's among them, as a list through `branches`.
    last_branch: Vec<Option<u32>>,
    branches: Vec<(Inst, Option<u32>)>,
    values: Vec<InstRef<'m>>,
    blocks: Vec<NodeIndex>,
    /// Blocks whose terminators matter.
    exits: Vec<NodeIndex>,
}

impl<'a, 'm> Marker<'a, 'm> {
    /// Marks all that is live. Gives the instructions that go unless they, or what they refer to, are marked:
    /// first those that refer to others.
    fn mark_all(&mut self) -> Vec<Inst> {
        let cfg = self.structure.cfg();
        for node in cfg.graph().node_indices() {
            self.defer_branch(self.module.block(cfg.graph()[node]).last(), node);
        }
        for construct in self.structure.constructs() {
            let never_ends = cfg.predecessors(construct.merge).nth(1).is_none();
            // Without structured control flow, a merge instruction is a hint that says nothing about the exits.
            if !rewrite::is_structured(self.module) || never_ends {
                self.need(Some(construct));
            }
        }
        let (mut referring, mut results) = (Vec::new(), Vec::new());
        for node in cfg.graph().node_indices().rev() {
            self.propagate();
            self.walk_backward(node, &mut referring, &mut results);
        }
        self.propagate();
        referring.reverse();
        for &inst in &referring {
            let indexes = self.module.inst(inst).cast::<DebugValue>().into_iter().flat_map(DebugValue::indexes);
            indexes.for_each(|index| self.mark(index.id()));
        }
        self.propagate();
        referring.extend(results);
        referring
    }

    /// Users mostly come after what they use, so this finds nearly all that is live without following a use.
    fn walk_backward(&mut self, node: NodeIndex, referring: &mut Vec<Inst>, results: &mut Vec<Inst>) {
        let last = self.module.block(self.structure.cfg().graph()[node]).last();
        let mut is_live = !last.opcode().is_branch() && last.opcode() != Op::Unreachable;
        if is_live {
            self.mark_inputs(last, node);
        }
        let mut next = last.previous();
        while let Some(inst) = next.filter(|inst| inst.opcode() != Op::Label) {
            next = inst.previous();
            match self.effects.of(inst) {
                Effect::None | Effect::Observes | Effect::Polls | Effect::Load(_) => {
                    let mark = &mut self.marks[Id(inst.words().get(1).map_or(0, |&id| id))];
                    if *mark != Mark::Live {
                        *mark = Mark::Passed;
                        results.push(inst.handle());
                        continue;
                    }
                }
                Effect::Store(Space::Function)
                    if stored_variable(inst).is_some_and(|variable| self.marks[variable.id()] != Mark::Live) =>
                {
                    referring.push(inst.handle());
                    continue;
                }
                Effect::Describes => match inst.debug_op() {
                    Some(ShaderDebug::DebugDeclare | ShaderDebug::DebugValue) => {
                        referring.push(inst.handle());
                        continue;
                    }
                    Some(_) if inst.marker().is_none() => {}
                    _ => continue,
                },
                Effect::Store(_) | Effect::Any => {}
            }
            is_live = true;
            self.mark_inputs(inst, node);
        }
        self.blocks.extend(is_live.then_some(node));
    }

    fn defer_branch(&mut self, last: InstRef<'m>, node: NodeIndex) {
        match self.structure.innermost(node) {
            _ if last.opcode() == Op::Branch || !last.opcode().is_branch() => {}
            Some(construct) => {
                let before = self.last_branch[owner(construct).index()].replace(self.branches.len() as u32);
                self.branches.push((last.handle(), before));
            }
            None => self.values.push(last),
        }
    }

    fn propagate(&mut self) {
        loop {
            if let Some(inst) = self.values.pop() {
                self.visit(inst);
            } else if let Some(node) = self.blocks.pop() {
                if !std::mem::replace(&mut self.live_blocks[node.index()], true) {
                    self.need(self.around(node));
                }
            } else if let Some(node) = self.exits.pop() {
                self.need(self.structure.innermost(node));
            } else {
                return;
            }
        }
    }

    /// The construct that decides whether, or how often, a block runs. A selection's header runs regardless of it.
    fn around(&self, node: NodeIndex) -> Option<&'a Construct> {
        let inner = self.structure.innermost(node)?;
        match inner.kind {
            ConstructKind::Selection | ConstructKind::Switch if inner.header == node => {
                Some(&self.structure[inner.parent?])
            }
            _ => Some(inner),
        }
    }

    fn visit(&mut self, inst: InstRef<'m>) {
        if let Some(node) = inst.block().and_then(|block| self.node(block)) {
            self.blocks.push(node);
            self.mark_inputs(inst, node);
        }
    }

    #[inline(always)]
    fn mark_inputs(&mut self, inst: InstRef<'m>, node: NodeIndex) {
        for (&word, tag) in inst.words().iter().zip(inst.tags()) {
            if tag.kind.is_id_use() {
                self.mark(Id(word));
            }
        }
        match inst.opcode() {
            // Which way the block was entered matters, so every branch on those ways does.
            Op::Phi if !std::mem::replace(&mut self.has_live_phi[node.index()], true) => {
                for (_, parent) in view::Phi(inst).variables() {
                    self.exits.extend(parent.as_block().and_then(|parent| self.node(parent)));
                }
            }
            Op::Variable => self.mark_stores(inst.id()),
            _ => {}
        }
    }

    fn mark_stores(&mut self, variable: Id) {
        let mut pointers = vec![self.module.id(variable)];
        while let Some(pointer) = pointers.pop() {
            for user in pointer.users() {
                match user.opcode() {
                    Op::Store => self.values.push(user),
                    opcode if is_chain(opcode) || opcode == Op::CopyObject => pointers.extend(user.result()),
                    _ => {}
                }
            }
        }
    }

    #[inline(always)]
    fn mark(&mut self, id: Id) {
        if std::mem::replace(&mut self.marks[id], Mark::Live) == Mark::Passed {
            self.values.extend(self.module.id(id).def());
        }
    }

    fn node(&self, block: BlockRef<'_>) -> Option<NodeIndex> {
        self.structure.cfg().node(block)
    }

    /// Keeps a construct and those around it, with every way out of them.
    fn need(&mut self, construct: Option<&Construct>) {
        let structure = self.structure;
        let mut next = construct.map(|construct| construct.id);
        while let Some(id) = next.filter(|id| !std::mem::replace(&mut self.needed[id.index()], true)) {
            let construct = &structure[id];
            next = construct.parent;
            let mut kept = self.last_branch[id.index()];
            while let Some((branch, before)) = kept.map(|at| self.branches[at as usize]) {
                self.values.push(self.module.inst(branch));
                kept = before;
            }
            for target in
                std::iter::once(construct.merge).chain(construct.continue_target).filter(|_| is_whole(construct))
            {
                self.exits.extend(structure.cfg().predecessors(target));
            }
        }
    }
}
