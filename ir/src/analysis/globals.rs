//! The global variables that functions and entry points use.

use super::{CallGraph, NodeIndex};
use crate::spec::Section;
use crate::{EntryPoint, FunctionRef, Id, IdRef, InstRef, Module};
use petgraph::visit::Dfs;
use std::cell::OnceCell;
use std::collections::BinaryHeap;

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
    /// A function and the place in `globals` of one that it names, in order.
    users: Vec<(usize, usize)>,
    /// A global and an earlier one that it refers to, by their places in `globals`, in order.
    references: Vec<(usize, usize)>,
    /// For each function, the number of its group of functions that call each other. Callers' are lower.
    ranks: OnceCell<Vec<usize>>,
    /// For each function, a bit for each global that it or a callee names. Only where there are few globals.
    summaries: OnceCell<Vec<u64>>,
}

/// A variable, or a constant that refers to one.
struct Global {
    id: Id,
    is_wanted: bool,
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
            let (id, place) = (inst.id(), globals.len());
            references.extend(referents.into_iter().flatten().map(|referent| (place, referent)));
            for user in module.id(id).users() {
                match user.function().and_then(|function| calls.node(function.handle())) {
                    Some(node) if users.last() != Some(&(node.index(), place)) => users.push((node.index(), place)),
                    None if user.opcode().is_variable() || user.opcode().is_constant() => {
                        referrers.entry(user.id()).or_default().push(place);
                    }
                    _ => {}
                }
            }
            globals.push(Global { id, is_wanted });
        }
        users.sort_unstable();
        Self { module, calls, globals, users, references, ranks: OnceCell::new(), summaries: OnceCell::new() }
    }

    /// The variables that one function uses, in the order of their declarations.
    ///
    /// This takes a pass over the call graph. [`GlobalUses::by_functions`] shares passes among many functions.
    pub fn by_function(&self, function: FunctionRef<'_>) -> Vec<Id> {
        self.by_functions([function]).next().unwrap_or_default()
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

    /// The variables that some entry point uses, in the order of their declarations.
    pub fn by_any_entry_point(&self) -> Vec<Id> {
        let graph = self.calls.graph();
        let mut search = Dfs::empty(graph);
        search.stack.extend(self.module.entry_points().filter_map(|entry| self.calls.node(entry.function()?.handle())));
        let mut is_used = vec![false; self.globals.len()];
        while let Some(node) = search.next(graph) {
            paired_with(&self.users, node.index()).for_each(|place| is_used[place] = true);
        }
        // Later globals first, since they refer to earlier ones.
        self.references.iter().rev().for_each(|&(place, referent)| is_used[referent] |= is_used[place]);
        let used = self.globals.iter().zip(is_used).filter(|&(global, is_used)| is_used && global.is_wanted);
        used.map(|(global, _)| global.id).collect()
    }

    /// An instruction that names `variable`, in `function` or in one that it calls.
    pub fn first_use(&self, function: FunctionRef<'_>, variable: Id) -> Option<InstRef<'m>> {
        let mut reached = Vec::new();
        self.reach(&[self.calls.node(function.handle())], &mut reached);
        let node = |user: &InstRef<'m>| self.calls.node(user.function()?.handle());
        self.module.id(variable).users().find(|user| node(user).is_some_and(|node| reached[node.index()] != 0))
    }

    fn by_roots(&self, mut roots: impl Iterator<Item = Option<NodeIndex>>) -> impl Iterator<Item = Vec<Id>> {
        let mut reached = Vec::new();
        let batches = std::iter::from_fn(move || {
            let mut batch = [None; BATCH];
            let count = batch.iter_mut().zip(&mut roots).map(|(slot, root)| *slot = root).count();
            (count > 0).then(|| self.by_batch(&batch[..count], &mut reached))
        });
        batches.flatten()
    }

    /// This touches only what the roots reach, and leaves `reached` all zero for the next batch.
    fn by_batch(&self, roots: &[Option<NodeIndex>], reached: &mut Vec<u64>) -> Vec<Vec<Id>> {
        let mut used = vec![Vec::new(); roots.len()];
        if self.users.is_empty() {
            return used;
        }
        let mut named = Vec::new();
        if roots.len() == BATCH && self.globals.len() <= BATCH {
            // With many roots and few globals, one pass from the callees up serves all batches.
            let summaries = self.summaries.get_or_init(|| self.summarize());
            for (bit, root) in roots.iter().enumerate() {
                let names = |&place: &usize| root.is_some_and(|root| summaries[root.index()] >> place & 1 != 0);
                named.extend((0..self.globals.len()).filter(names).map(|place| (place, 1 << bit)));
            }
        } else {
            for node in self.reach(roots, reached) {
                let mask = std::mem::take(&mut reached[node.index()]);
                named.extend(paired_with(&self.users, node.index()).map(|place| (place, mask)));
            }
        }
        // Later globals first, since they refer to earlier ones.
        let mut named = BinaryHeap::from(named);
        while let Some((place, mut mask)) = named.pop() {
            while let Some(&(_, more)) = named.peek().filter(|next| next.0 == place) {
                mask |= more;
                named.pop();
            }
            named.extend(paired_with(&self.references, place).map(|referent| (referent, mask)));
            while mask != 0 && self.globals[place].is_wanted {
                used[mask.trailing_zeros() as usize].push(self.globals[place].id);
                mask &= mask - 1;
            }
        }
        used.iter_mut().for_each(|ids| ids.reverse());
        used
    }

    fn summarize(&self) -> Vec<u64> {
        let graph = self.calls.graph();
        let mut summaries = vec![0; graph.node_count()];
        self.users.iter().for_each(|&(user, place)| summaries[user] |= 1 << place);
        for component in self.calls.components() {
            let reached = component.iter().flat_map(|&node| graph.neighbors(node).chain([node]));
            let mask = reached.fold(0, |mask, node| mask | summaries[node.index()]);
            component.iter().for_each(|node| summaries[node.index()] = mask);
        }
        summaries
    }

    /// Gives the functions that the roots reach, and sets in `reached` a bit for each root that reaches them.
    fn reach(&self, roots: &[Option<NodeIndex>], reached: &mut Vec<u64>) -> Vec<NodeIndex> {
        let (graph, mut nodes, mut next) = (self.calls.graph(), Vec::new(), 0);
        reached.resize(graph.node_count(), 0);
        let mark = |reached: &mut [u64], node: NodeIndex, mask: u64| {
            let before = reached[node.index()];
            reached[node.index()] |= mask;
            (before == 0).then_some(node)
        };
        for (bit, root) in roots.iter().enumerate() {
            nodes.extend(root.and_then(|root| mark(reached, root, 1 << bit)));
        }
        while let Some(&node) = nodes.get(next) {
            let mask = reached[node.index()];
            nodes.extend(graph.neighbors(node).filter_map(|callee| mark(reached, callee, mask)));
            next += 1;
        }
        if roots.len() == 1 || graph.edge_count() == 0 {
            return nodes;
        }
        // A function may have gained bits after it handed its own on.
        let ranks = self.ranks.get_or_init(|| {
            let mut ranks = vec![0; graph.node_count()];
            for (rank, component) in self.calls.components().into_iter().rev().enumerate() {
                component.into_iter().for_each(|node| ranks[node.index()] = rank);
            }
            ranks
        });
        nodes.sort_unstable_by_key(|node| ranks[node.index()]);
        for component in nodes.chunk_by(|one, other| ranks[one.index()] == ranks[other.index()]) {
            let mask = component.iter().fold(0, |mask, node| mask | reached[node.index()]);
            // In a cycle every function is a callee too, so this also reaches the component's own.
            let callees = component.iter().flat_map(|&node| graph.neighbors(node));
            callees.for_each(|callee| reached[callee.index()] |= mask);
        }
        nodes
    }
}

/// The second halves of the sorted pairs that start with `key`.
fn paired_with(pairs: &[(usize, usize)], key: usize) -> impl Iterator<Item = usize> {
    let first = pairs.partition_point(|pair| pair.0 < key);
    pairs[first..].iter().take_while(move |pair| pair.0 == key).map(|pair| pair.1)
}
