//! Which functions call which.

use crate::{Function, Inst, Module};
use petgraph::graph::{DiGraph, NodeIndex};
use slotmap::SecondaryMap;

/// A module's calls as a `petgraph` graph: a node for each function, in order, and an edge for each `OpFunctionCall`.
#[derive(Clone, Debug)]
pub struct CallGraph {
    graph: DiGraph<Function, Inst>,
    nodes: SecondaryMap<Function, NodeIndex>,
}

impl CallGraph {
    /// Builds the graph from the uses of the functions' ids, without walking their bodies.
    pub fn new(module: &Module) -> Self {
        let count = module.functions.len();
        let (mut graph, mut nodes) = (DiGraph::with_capacity(count, 0), SecondaryMap::with_capacity(count));
        for function in module.functions() {
            nodes.insert(function.handle(), graph.add_node(function.handle()));
        }
        for callee in graph.node_indices() {
            for call in module.function(graph[callee]).calls() {
                if let Some(&caller) = call.0.function().and_then(|caller| nodes.get(caller.handle())) {
                    graph.add_edge(caller, callee, call.handle());
                }
            }
        }
        Self { graph, nodes }
    }

    /// The graph, for petgraph's algorithms and its DOT output.
    #[inline]
    pub fn graph(&self) -> &DiGraph<Function, Inst> {
        &self.graph
    }

    /// The node of a function, unless it was added after the graph was built.
    #[inline]
    pub fn node(&self, function: Function) -> Option<NodeIndex> {
        self.nodes.get(function).copied()
    }

    /// `function` and all that it calls, directly or not, each after its callees unless they recurse.
    pub fn reachable_from(&self, function: Function) -> impl Iterator<Item = Function> {
        let mut search = self.node(function).map(|node| petgraph::visit::DfsPostOrder::new(&self.graph, node));
        std::iter::from_fn(move || Some(self.graph[search.as_mut()?.next(&self.graph)?]))
    }

    /// All functions in groups that call each other, callees before their callers.
    pub fn components(&self) -> Vec<Vec<NodeIndex>> {
        petgraph::algo::kosaraju_scc(&self.graph)
    }
}
