//! A seeded random walk over valid control-flow graphs, most of which no compiler would make. After any passes, each
//! must still be valid and compute the same.

mod graph;
mod interpreter;

use fastrand::Rng;
use graph::Program;
use pretty_assertions::assert_eq;
use spirea_ir::Module;
use spirea_opt::Pipeline;
use spirea_opt::passes::*;
use spirea_validate::{Options, validate};

const WALKS: u64 = 12;
const STEPS: usize = 200;

fn add_pass(pipeline: Pipeline, number: u8) -> Pipeline {
    match number {
        0 => pipeline.then(DeadBranches),
        1 => pipeline.then(DeadCode),
        2 => pipeline.then(IfConversion),
        3 => pipeline.then(Inline::EXHAUSTIVE),
        4 => pipeline.then(MergeBlocks),
        5 => pipeline.then(MergeReturns),
        6 => pipeline.then(PropagateConstants),
        7 => pipeline.then(Simplify::ALL),
        8 => pipeline.then(UnreachableBlocks),
        9 => pipeline.then(UnrollLoops),
        _ => pipeline.then(PromoteVariables),
    }
}

/// Says for how many arguments the results could be compared.
fn check(before: &Module, pipeline: Pipeline, text: &str) -> usize {
    let mut after = before.clone();
    pipeline.validate_after_all(Options::default()).run(&mut after).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let defined = (0..4).filter_map(|argument| Some((argument, interpreter::run(before, argument, 100)?)));
    defined
        .map(|(argument, outcome)| assert_eq!(interpreter::run(&after, argument, 1000), Some(outcome), "{text}"))
        .count()
}

#[test]
fn passes_keep_any_graph_valid_and_its_results_the_same() {
    let walks = std::env::var("SPIREA_WALKS").map_or(WALKS, |walks| walks.parse().expect("a number of walks"));
    let mut compared = 0;
    for seed in 0..walks {
        let (mut rng, mut program) = (Rng::with_seed(seed), Program::new(seed % 4 == 0));
        for _ in 0..STEPS {
            let mut changed = program.clone();
            (0..rng.u8(1..3)).for_each(|_| changed.mutate(&mut rng));
            let text = changed.to_string();
            let module = spirea_io::parse(text.as_bytes(), &Default::default()).unwrap().module;
            if validate(&module, &Options::default()).is_valid() {
                program = changed;
                let start = if rng.bool() { Pipeline::new().then(PromoteVariables) } else { Pipeline::new() };
                let few = (0..rng.u8(1..5)).fold(start, |pipeline, _| add_pass(pipeline, rng.u8(..11)));
                let whole = if rng.u8(..4) == 0 { Pipeline::size() } else { Pipeline::performance() };
                compared += check(&module, whole, &text) + check(&module, few, &text);
            }
        }
    }
    assert!(compared as u64 > walks * 100, "only {compared} runs had a defined result");
}
