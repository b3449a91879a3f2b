//! What a pass is, and the analyses that passes share.

use crate::Result;
use crate::effects::Effects;
use slotmap::SecondaryMap;
use spirea_ir::analysis::structure::Structure;
use spirea_ir::analysis::{Cfg, Dominators, Edges, NodeIndex};
use spirea_ir::spec::FunctionControl;
use spirea_ir::{Block, BlockRef, Function, FunctionRef, Module, view};
use std::rc::Rc;

/// A transformation of a valid module into a valid module that does the same.
pub trait Pass {
    /// What reports call it.
    fn name(&self) -> &str;

    /// Runs it, and says whether that changed anything.
    fn run(&self, module: &mut Module, cx: &mut Context) -> Result;
}

/// A function's control-flow graph and its dominator tree.
#[derive(Clone, Default, Debug)]
pub struct Flow {
    /// The edges that execution can take.
    pub cfg: Cfg,
    /// The dominator tree of `cfg`.
    pub dominators: Dominators,
}

impl Flow {
    /// The block of a node. Unlike [`Cfg::block`], this still answers while a pass edits the control flow.
    #[inline]
    pub fn block(&self, node: NodeIndex) -> Block {
        self.cfg.graph()[node]
    }
}

/// What the passes of one run over one module share: cached analyses, and which functions changed when.
///
/// An analysis of a function is kept until an edit changes that function's control flow.
#[derive(Default)]
pub struct Context {
    flows: SecondaryMap<Function, Rc<Flow>>,
    structures: SecondaryMap<Function, Rc<Structure>>,
    effects: Option<Rc<Effects>>,
    /// Counts the changes.
    clock: u64,
    changed_at: SecondaryMap<Function, u64>,
    /// When each function last had a change that shows nothing new about its values.
    tidied_at: SecondaryMap<Function, u64>,
    all_changed_at: u64,
    finished_at: foldhash::HashMap<&'static str, u64>,
}

impl Context {
    /// The control flow of a function as it is now.
    pub fn flow(&mut self, function: FunctionRef<'_>) -> Rc<Flow> {
        let is_current = |flow: &Flow| flow.cfg.is_current(function.module());
        cached(&mut self.flows, function.handle(), is_current, |flow| {
            flow.cfg.rebuild(function, Edges::Branches);
            flow.dominators.rebuild(&flow.cfg);
        })
    }

    /// The structured constructs of a function as it is now. Its nodes are those of [`Context::flow`].
    pub fn structure(&mut self, function: FunctionRef<'_>) -> Rc<Structure> {
        let is_current = |structure: &Structure| structure.cfg().is_current(function.module());
        cached(&mut self.structures, function.handle(), is_current, |structure| {
            match self.flows.get(function.handle()).filter(|flow| flow.cfg.is_current(function.module())) {
                Some(flow) => structure.rebuild_from(function.module(), &flow.cfg),
                None => structure.rebuild(function),
            }
        })
    }

    /// A function's blocks, in order. They are read from its graph if that is at hand, which is quicker.
    pub(crate) fn blocks(&self, function: FunctionRef<'_>) -> Vec<Block> {
        match self.flows.get(function.handle()).filter(|flow| flow.cfg.is_current(function.module())) {
            Some(flow) => flow.cfg.graph().node_weights().copied().collect(),
            None => function.blocks().map(BlockRef::handle).collect(),
        }
    }

    /// What the module's instructions may do.
    pub fn effects(&mut self, module: &Module) -> Rc<Effects> {
        self.effects.get_or_insert_with(|| Rc::new(Effects::new(module))).clone()
    }

    /// Notes that a pass changed a function's body. A pass that changes the module and notes nothing is taken to
    /// have changed everything, so one that adds decorations or execution modes with an effect should note nothing.
    pub fn note_change(&mut self, function: Function) {
        self.clock += 1;
        self.changed_at.insert(function, self.clock);
    }

    /// As [`Context::note_change`], for a change that gives [`Context::for_each_with_new_values`] nothing to do.
    pub(crate) fn note_tidying(&mut self, function: Function) {
        self.clock += 1;
        self.tidied_at.insert(function, self.clock);
    }

    /// Runs `work` on each function that has blocks, and says whether it changed any.
    ///
    /// A function is skipped if it has not changed since the last call with the same `key`, or if its function
    /// control forbids optimization.
    pub fn for_each_function(
        &mut self,
        module: &mut Module,
        key: &'static str,
        work: impl FnMut(&mut Module, &mut Self, Function) -> Result,
    ) -> Result {
        self.for_each_due(module, key, true, work)
    }

    /// As [`Context::for_each_function`], but a function that was only tidied is skipped too.
    pub(crate) fn for_each_with_new_values(
        &mut self,
        module: &mut Module,
        key: &'static str,
        work: impl FnMut(&mut Module, &mut Self, Function) -> Result,
    ) -> Result {
        self.for_each_due(module, key, false, work)
    }

    fn for_each_due(
        &mut self,
        module: &mut Module,
        key: &'static str,
        minds_tidying: bool,
        mut work: impl FnMut(&mut Module, &mut Self, Function) -> Result,
    ) -> Result {
        let (since, start) = (self.finished_at.get(key).copied(), self.clock);
        if since == Some(start) {
            return Ok(false);
        }
        let is_due = |function: &FunctionRef<'_>| {
            let changed_at = self.changed_at.get(function.handle()).map_or(0, |&at| at).max(self.all_changed_at);
            let tidied_at = self.tidied_at.get(function.handle()).filter(|_| minds_tidying).map_or(0, |&at| at);
            since.is_none_or(|since| changed_at.max(tidied_at) > since) && is_optimizable(*function)
        };
        for function in module.functions().filter(is_due).map(FunctionRef::handle).collect::<Vec<_>>() {
            if work(module, self, function)? {
                self.note_change(function);
            }
        }
        self.finished_at.insert(key, self.clock);
        Ok(self.clock != start)
    }

    pub(crate) fn run(&mut self, pass: &dyn Pass, module: &mut Module) -> Result {
        let start = self.clock;
        let changed = pass.run(module, self)?;
        if changed && self.clock == start {
            self.clock += 1;
            (self.all_changed_at, self.effects) = (self.clock, None);
        }
        Ok(changed)
    }
}

/// Whether the function has a body that may be changed.
pub(crate) fn is_optimizable(function: FunctionRef<'_>) -> bool {
    function.entry().is_some()
        && !view::Function(function.first()).function_control().contains(FunctionControl::OptNoneEXT)
}

fn cached<T: Default>(
    cache: &mut SecondaryMap<Function, Rc<T>>,
    function: Function,
    is_current: impl Fn(&T) -> bool,
    rebuild: impl FnOnce(&mut T),
) -> Rc<T> {
    if let Some(known) = cache.get(function).filter(|known| is_current(known)) {
        return known.clone();
    }
    let mut analysis = cache.remove(function).and_then(Rc::into_inner).unwrap_or_default();
    rebuild(&mut analysis);
    let analysis = Rc::new(analysis);
    cache.insert(function, analysis.clone());
    analysis
}
