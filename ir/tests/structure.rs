//! Structured constructs.

use pretty_assertions::assert_eq;
use spirea_io::{AssembleOptions, parse};
use spirea_ir::Module;
use spirea_ir::analysis::NodeIndex;
use spirea_ir::analysis::structure::{Construct, Structure};
use std::fmt::Write;

fn module(bodies: &[&str]) -> Module {
    let mut text = String::from(
        "%void = OpTypeVoid %bool = OpTypeBool %u32 = OpTypeInt 32 0 %signature = OpTypeFunction %void
         %true = OpConstantTrue %bool %zero = OpConstant %u32 0",
    );
    for (number, body) in bodies.iter().enumerate() {
        _ = write!(text, " %function{number} = OpFunction %void None %signature {body} OpFunctionEnd");
    }
    parse(text.as_bytes(), &AssembleOptions::default()).unwrap().module
}

const NESTED: &str = "
    %entry = OpLabel OpBranch %loop
    %loop = OpLabel OpLoopMerge %exit %next None OpBranchConditional %true %switch %exit
    %switch = OpLabel OpSelectionMerge %after None OpSwitch %zero %after 1 %one 2 %two
    %one = OpLabel OpSelectionMerge %joined None OpBranchConditional %true %then %joined
    %then = OpLabel OpBranch %exit
    %joined = OpLabel OpBranch %two
    %two = OpLabel OpLoopMerge %spun %two None OpBranchConditional %true %two %spun
    %spun = OpLabel OpBranch %after
    %after = OpLabel OpBranch %next
    %next = OpLabel OpBranch %latch
    %latch = OpLabel OpBranch %loop
    %exit = OpLabel OpReturn
    %dead = OpLabel OpReturn
";

/// A construct and those around it, from the inside.
fn chain<'s>(structure: &'s Structure, inner: Option<&'s Construct>) -> impl Iterator<Item = &'s Construct> {
    std::iter::successors(inner, |construct| construct.parent.map(|parent| &structure[parent]))
}

/// One line for each block that `describe` says something about.
fn table(module: &Module, structure: &Structure, describe: impl Fn(NodeIndex) -> Vec<Construct>) -> Vec<String> {
    let block = |node| structure.cfg().block(module, node);
    let line = |node| {
        let names: Vec<_> =
            describe(node).iter().map(|found| format!("{:?} {}", found.kind, block(found.header))).collect();
        (!names.is_empty()).then(|| format!("{}: {}", block(node), names.join(", ")))
    };
    structure.cfg().graph().node_indices().filter_map(line).collect()
}

#[test]
fn each_block_is_in_its_constructs() {
    let module = module(&[NESTED]);
    let structure = Structure::new(module.functions().next().unwrap());
    assert_eq!(
        table(&module, &structure, |node| chain(&structure, structure.innermost(node)).copied().collect()),
        [
            "%loop: Loop %loop",
            "%switch: Switch %switch, Loop %loop",
            "%one: Selection %one, Case %one, Switch %switch, Loop %loop",
            "%then: Selection %one, Case %one, Switch %switch, Loop %loop",
            "%joined: Case %one, Switch %switch, Loop %loop",
            "%two: Continue %two, Loop %two, Case %two, Switch %switch, Loop %loop",
            "%spun: Case %two, Switch %switch, Loop %loop",
            "%after: Loop %loop",
            "%next: Continue %next, Loop %loop",
            "%latch: Continue %next, Loop %loop",
        ]
    );
}

#[test]
fn blocks_know_their_roles() {
    let module = module(&[NESTED]);
    let structure = Structure::new(module.functions().next().unwrap());
    let ask = |query: fn(&Structure, NodeIndex) -> Option<&Construct>| {
        table(&module, &structure, |node| query(&structure, node).into_iter().copied().collect())
    };
    assert_eq!(
        ask(Structure::merged_at),
        ["%joined: Selection %one", "%spun: Loop %two", "%after: Switch %switch", "%exit: Loop %loop"]
    );
    assert_eq!(ask(Structure::continued_at), ["%two: Loop %two", "%next: Loop %loop"]);
    assert_eq!(ask(Structure::switch_of_case), ["%one: Switch %switch", "%two: Switch %switch"]);
    // The loop at %two hides the switch from its own block.
    let breakers = ["switch", "one", "then", "joined", "spun"].map(|block| format!("%{block}: Switch %switch"));
    assert_eq!(ask(Structure::innermost_switch), breakers);
}

#[test]
fn membership_agrees_with_nesting() {
    let module = module(&[NESTED]);
    let structure = Structure::new(module.functions().next().unwrap());
    for construct in structure.constructs() {
        let nodes = structure.cfg().graph().node_indices();
        let is_inside =
            |&node: &NodeIndex| chain(&structure, structure.innermost(node)).any(|outer| outer == construct);
        let inside: Vec<_> = nodes.clone().filter(is_inside).collect();
        let mut listed: Vec<_> = structure.blocks(construct).collect();
        listed.sort();
        assert_eq!(listed, inside);
        assert_eq!(nodes.filter(|&node| structure.contains(construct, node)).collect::<Vec<_>>(), inside);
    }
}

#[test]
fn deep_nesting_is_counted_and_a_rebuild_forgets_it() {
    const DEPTH: u32 = 5_000;
    let mut deep = String::new();
    for level in 0..DEPTH {
        let inner = level + 1;
        _ = write!(deep, "%if{level} = OpLabel OpSelectionMerge %end{level} None ");
        _ = write!(deep, "OpBranchConditional %true %if{inner} %end{level} %end{level} = OpLabel OpReturn ");
    }
    _ = write!(deep, "%if{DEPTH} = OpLabel OpReturn");
    let module = module(&[&deep, "%only = OpLabel OpReturn"]);
    let mut structure = Structure::new(module.functions().next().unwrap());
    assert_eq!(structure.innermost(NodeIndex::new(structure.cfg().len() - 1)).unwrap().depth, DEPTH);
    structure.rebuild(module.functions().nth(1).unwrap());
    assert_eq!((structure.constructs(), structure.innermost(NodeIndex::new(0))), (&[][..], None));
}
