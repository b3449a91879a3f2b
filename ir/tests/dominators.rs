//! Dominators and post-dominators of random graphs, against petgraph's.

use pretty_assertions::assert_eq;
use spirea_io::{AssembleOptions, parse};
use spirea_ir::Module;
use spirea_ir::analysis::structure::Structure;
use spirea_ir::analysis::{Cfg, Dominators, NodeIndex};
use spirea_ir::petgraph::algo::{dominators::simple_fast, has_path_connecting};
use spirea_ir::petgraph::graph::DiGraph;
use std::fmt::Write;

/// A function whose blocks go anywhere: irreducible, with endless loops and unreachable parts.
fn random_function(seed: u64) -> Module {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut text = String::from(
        "%void = OpTypeVoid %bool = OpTypeBool %u32 = OpTypeInt 32 0 %signature = OpTypeFunction %void
         %true = OpConstantTrue %bool %zero = OpConstant %u32 0 %main = OpFunction %void None %signature",
    );
    let count = random.usize(1..30);
    for block in 0..count {
        let next = (block + 1) % count;
        let [a, b, c] = [(); 3].map(|()| if random.u8(..3) == 0 { next } else { random.usize(..count) });
        let end = match random.u8(..8) {
            0 => "OpReturn".to_owned(),
            1 | 2 => format!("OpBranch %b{a}"),
            3 | 4 => format!("OpBranchConditional %true %b{a} %b{b}"),
            5 => format!("OpSelectionMerge %b{c} None OpBranchConditional %true %b{a} %b{b}"),
            6 => format!("OpLoopMerge %b{c} %b{b} None OpBranch %b{a}"),
            _ => format!("OpSwitch %zero %b{a} 1 %b{b} 2 %b{c}"),
        };
        write!(text, "\n%b{block} = OpLabel {end}").unwrap();
    }
    parse((text + "\nOpFunctionEnd").as_bytes(), &AssembleOptions::default()).unwrap().module
}

/// Compares a tree with petgraph's of the same graph, below one more node that leads to the roots.
fn assert_agrees(tree: &Dominators, mut graph: DiGraph<(), ()>, roots: &[NodeIndex], seed: u64) {
    let (nodes, top) = (graph.node_indices(), graph.add_node(()));
    graph.extend_with_edges(roots.iter().map(|&root| (top, root)));
    let oracle = simple_fast(&graph, top);
    for node in nodes.clone() {
        assert_eq!(tree.is_reachable(node), oracle.dominators(node).is_some(), "seed {seed}");
        assert_eq!(tree.parent(node), oracle.immediate_dominator(node).filter(|&above| above != top), "seed {seed}");
        for above in nodes.clone() {
            let dominates = oracle.dominators(node).is_some_and(|mut all| all.any(|found| found == above));
            assert_eq!(tree.dominates(above, node), dominates || above == node, "seed {seed}");
            assert_eq!(tree.subtree(above).contains(&node), dominates, "seed {seed}");
        }
        for order in [tree.reverse_postorder(), tree.tree_order()] {
            let place = |node| order.iter().position(|&found| found == node);
            assert_eq!(place(node).is_some(), tree.is_reachable(node), "seed {seed}");
            assert!(tree.parent(node).is_none_or(|parent| place(parent) < place(node)), "seed {seed}");
        }
    }
}

fn bare(cfg: &Cfg) -> DiGraph<(), ()> {
    cfg.graph().map(|_, _| (), |_, _| ())
}

#[test]
fn dominators_agree_with_petgraph() {
    let mut tree = Dominators::default();
    for seed in 0..300 {
        let module = random_function(seed);
        let cfg = Cfg::new(module.functions().next().unwrap());
        tree.rebuild(&cfg);
        assert_agrees(&tree, bare(&cfg), &[NodeIndex::new(0)], seed);
    }
}

#[test]
fn post_dominators_agree_with_petgraph() {
    let mut tree = Dominators::default();
    for seed in 0..300 {
        let module = random_function(seed);
        let cfg = Cfg::new(module.functions().next().unwrap());
        tree.rebuild_post(&cfg);
        let mut graph = bare(&cfg);
        let mut roots: Vec<_> = graph.node_indices().filter(|&node| graph.neighbors(node).count() == 0).collect();
        for node in graph.node_indices().rev() {
            if !roots.iter().any(|&root| has_path_connecting(&graph, node, root, None)) {
                roots.push(node);
            }
        }
        graph.reverse();
        assert_agrees(&tree, graph, &roots, seed);
    }
}

#[test]
fn a_structure_is_the_same_from_the_function_and_from_its_branches() {
    let mut derived = Structure::default();
    for seed in 0..300 {
        let module = random_function(seed);
        let function = module.functions().next().unwrap();
        derived.rebuild_from(&module, &Cfg::new(function));
        assert_eq!(derived.constructs(), Structure::new(function).constructs(), "seed {seed}");
        assert_agrees(derived.dominators(), bare(derived.cfg()), &[NodeIndex::new(0)], seed);
    }
}
