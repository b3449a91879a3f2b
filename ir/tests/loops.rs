//! Natural loops and dominance frontiers, against their definitions on random graphs.

use pretty_assertions::assert_eq;
use spirea_ir::analysis::loops::{Frontiers, Loops};
use spirea_ir::analysis::{Cfg, Dominators, NodeIndex};
use std::collections::BTreeSet;

fn random_graph(seed: u64) -> (Cfg, Dominators) {
    let mut random = fastrand::Rng::with_seed(seed);
    let count = random.usize(2..16);
    let mut text = "%main = OpFunction %void None %action".to_owned();
    for block in 0..count {
        let (next, any) = (random.usize(block + 1..block + 3).min(count - 1), random.usize(1..count));
        text += &match random.u8(..8) {
            0 => format!(" %b{block} = OpLabel OpReturn"),
            1..4 => format!(" %b{block} = OpLabel OpBranch %b{next}"),
            _ => format!(" %b{block} = OpLabel OpBranchConditional %c %b{next} %b{any}"),
        };
    }
    let module = spirea_io::parse((text + " OpFunctionEnd").as_bytes(), &Default::default()).unwrap().module;
    let cfg = Cfg::new(module.functions().next().unwrap());
    let dominators = Dominators::new(&cfg);
    (cfg, dominators)
}

#[test]
fn an_iterated_frontier_is_the_closure_of_frontiers() {
    for (cfg, tree) in (0..500).map(random_graph) {
        let mut frontiers = Frontiers::new(&cfg, &tree);
        for assigning in tree.tree_order().chunks(2) {
            let mut expected = BTreeSet::new();
            for _ in 0..cfg.len() {
                expected = assigning.iter().chain(&expected).flat_map(|&node| frontiers.of(node)).collect();
            }
            let mut found = Vec::new();
            frontiers.iterate(assigning.iter().copied(), |join| {
                found.push(join);
                true
            });
            found.sort_unstable();
            assert_eq!(found, Vec::from_iter(expected));
        }
    }
}

#[test]
fn frontiers_match_their_definition() {
    for (cfg, tree) in (0..500).map(random_graph) {
        let frontiers = Frontiers::new(&cfg, &tree);
        for &node in tree.tree_order() {
            let is_frontier = |&join: &NodeIndex| {
                cfg.predecessors(join).any(|before| tree.dominates(node, before))
                    && (node == join || !tree.dominates(node, join))
            };
            let expected: Vec<_> = cfg.graph().node_indices().filter(is_frontier).collect();
            assert_eq!(frontiers.of(node).collect::<Vec<_>>(), expected);
        }
    }
}

#[test]
fn loops_match_their_definition() {
    let mut deepest = 0;
    for (cfg, tree) in (0..500).map(random_graph) {
        let loops = Loops::new(&cfg, &tree);
        let body = |header: NodeIndex| {
            let mut pending: Vec<_> = cfg.predecessors(header).filter(|&latch| tree.dominates(header, latch)).collect();
            let mut body: BTreeSet<_> = pending.first().map(|_| header).into_iter().collect();
            while let Some(node) = pending.pop() {
                if tree.is_reachable(node) && body.insert(node) {
                    pending.extend(cfg.predecessors(node));
                }
            }
            body
        };
        let bodies: Vec<_> =
            tree.tree_order().iter().map(|&header| body(header)).filter(|body| !body.is_empty()).collect();
        assert_eq!(loops.iter().len(), bodies.len());
        for found in loops.iter() {
            let expected = body(found.header);
            assert_eq!(loops.blocks(found)[0], found.header);
            assert_eq!(loops.blocks(found).iter().copied().collect::<BTreeSet<_>>(), expected);
            assert_eq!(found.depth as usize, bodies.iter().filter(|body| body.contains(&found.header)).count());
            assert!(cfg.graph().node_indices().all(|node| loops.contains(found, node) == expected.contains(&node)));
            deepest = deepest.max(found.depth);
        }
    }
    assert!(deepest >= 3, "the graphs have nested loops");
}
