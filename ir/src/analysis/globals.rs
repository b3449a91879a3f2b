//! The global variables that functions and entry points use.

use super::{CallGraph, NodeIndex};
use crate::spec::Section;
use crate::{EntryPoint, FunctionRef, Id, IdRef, InstRef, Module};
use std::cell::OnceCell;
use std::ops::Range;

/// How many functions one pass over the call graph answers for: each has a bit of a mask.
const BATCH: usize = u64::BITS as usize;

/// Which global variables are *statically used*: named by an instruction of a function, or of one that it calls.
///
/// A variable also counts where a used variable or constant refers to it, as an initializer may. The answers come
/// from the variables' def-use chains, so no function's body is walked.
///
/// ```
/// use spirea_ir::analysis::{CallGraph, globals::GlobalUses};
/// # let module = spirea_ir::Module::new(spirea_ir::spec::Version::V1_4);
///
/// let calls = CallGraph::new(&module);
/// for (entry, variables) in GlobalUses::new(&module, &calls).by_entry_points() {
///     println!("{} uses {variables:?}", entry.name());
/// }
/// ```
pub struct GlobalUses<'m, 'c> {
    module: &'m Module,
    calls: &'c CallGraph,
    /// In the order of their declarations.
    globals: Vec<Global>,
    users: Vec<NodeIndex>,
    /// A global and an earlier one that it refers to, by their places in `globals`, in order.
    references: Vec<(usize, usize)>,
    components: OnceCell<Vec<Vec<NodeIndex>>>,
}

/// A variable, or a constant that refers to one.
struct Global {
    id: Id,
    is_wanted: bool,
    /// The functions that name it.
    users: Range<usize>,
}

impl<'m, 'c> GlobalUses<'m, 'c> {
    /// Answers for all global variables.
    pub fn new(module: &'m Module, calls: &'c CallGraph) -> Self {
        Self::filtered(module, calls, |_| true)
    }

    /// Answers for the global variables that `wanted` accepts.
    pub fn filtered(module: &'m Module, calls: &'c CallGraph, wanted: impl Fn(IdRef<'m>) -> bool) -> Self {
        let (mut globals, mut users, mut references) = (Vec::new(), Vec::new(), Vec::new());
        let mut referrers = foldhash::HashMap::<Id, Vec<usize>>::default();
        for inst in module.section(Section::Globals) {
            let referents = if referrers.is_empty() { None } else { referrers.remove(&inst.id()) };
            let is_wanted = inst.opcode().is_variable() && wanted(module.id(inst.id()));
            if !is_wanted && referents.is_none() {
                continue;
            }
            let (id, place, first) = (inst.id(), globals.len(), users.len());
            references.extend(referents.into_iter().flatten().map(|referent| (place, referent)));
            for user in module.id(id).users() {
                match user.function().and_then(|function| calls.node(function.handle())) {
                    Some(node) if users[first..].last() != Some(&node) => users.push(node),
                    None if user.opcode().is_variable() || user.opcode().is_constant() => {
                        referrers.entry(user.id()).or_default().push(place);
                    }
                    _ => {}
                }
            }
            globals.push(Global { id, is_wanted, users: first..users.len() });
        }
        Self { module, calls, globals, users, references, components: OnceCell::new() }
    }

    /// The variables that one function uses, in the order of their declarations.
    ///
    /// This takes a pass over the call graph. [`GlobalUses::by_functions`] shares passes among many functions.
    pub fn by_function(&self, function: FunctionRef<'_>) -> Vec<Id> {
        self.by_batch(&[self.calls.node(function.handle())]).pop().unwrap_or_default()
    }

    /// The variables that each of the functions uses.
    pub fn by_functions<'f>(
        &self,
        functions: impl IntoIterator<Item = FunctionRef<'f>>,
    ) -> impl Iterator<Item = Vec<Id>> {
        self.by_roots(functions.into_iter().map(|function| self.calls.node(function.handle())))
    }

    /// Each entry point with the variables that it uses, whether or not it lists them.
    pub fn by_entry_points(&self) -> impl Iterator<Item = (EntryPoint<'m>, Vec<Id>)> {
        let entries = self.module.entry_points();
        entries.clone().zip(self.by_roots(entries.map(|entry| self.calls.node(entry.function()?.handle()))))
    }

    /// An instruction that names `variable`, in `function` or in one that it calls.
    pub fn first_use(&self, function: FunctionRef<'_>, variable: Id) -> Option<InstRef<'m>> {
        let reached = self.reach(&[self.calls.node(function.handle())]);
        let node = |user: &InstRef<'m>| self.calls.node(user.function()?.handle());
        self.module.id(variable).users().find(|user| node(user).is_some_and(|node| reached[node.index()] != 0))
    }

    fn by_roots(&self, mut roots: impl Iterator<Item = Option<NodeIndex>>) -> impl Iterator<Item = Vec<Id>> {
        let batches = std::iter::from_fn(move || {
            let mut batch = [None; BATCH];
            let count = batch.iter_mut().zip(&mut roots).map(|(slot, root)| *slot = root).count();
            (count > 0).then(|| self.by_batch(&batch[..count]))
        });
        batches.flatten()
    }

    fn by_batch(&self, roots: &[Option<NodeIndex>]) -> Vec<Vec<Id>> {
        let mut used = vec![Vec::new(); roots.len()];
        if self.users.is_empty() {
            return used;
        }
        let reached = self.reach(roots);
        let mask =
            |global: &Global| self.users[global.users.clone()].iter().fold(0, |m, user| m | reached[user.index()]);
        let mut masks: Vec<u64> = self.globals.iter().map(mask).collect();
        for &(referrer, referent) in self.references.iter().rev() {
            masks[referent] |= masks[referrer];
        }
        for (global, mut mask) in self.globals.iter().zip(masks).filter(|(global, _)| global.is_wanted) {
            while mask != 0 {
                used[mask.trailing_zeros() as usize].push(global.id);
                mask &= mask - 1;
            }
        }
        used
    }

    /// For each function, a bit for each of the roots that reach it.
    fn reach(&self, roots: &[Option<NodeIndex>]) -> Vec<u64> {
        let graph = self.calls.graph();
        let mut reached = vec![0; graph.node_count()];
        for (bit, root) in roots.iter().enumerate() {
            root.iter().for_each(|root| reached[root.index()] |= 1 << bit);
        }
        if graph.edge_count() == 0 {
            return reached;
        }
        if let [Some(root)] = *roots {
            let mut search = petgraph::visit::Dfs::new(graph, root);
            std::iter::from_fn(|| search.next(graph)).for_each(|node| reached[node.index()] = 1);
            return reached;
        }
        for component in self.components.get_or_init(|| self.calls.components()).iter().rev() {
            let mask = component.iter().fold(0, |mask, node| mask | reached[node.index()]);
            if mask != 0 {
                // In a cycle every function is a callee too, so this also reaches the component's own.
                let callees = component.iter().flat_map(|&node| graph.neighbors(node));
                callees.for_each(|callee| reached[callee.index()] |= mask);
            }
        }
        reached
    }
}
