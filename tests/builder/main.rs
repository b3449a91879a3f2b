//! The builder, through the public API and the validator.

mod control_flow;
mod declarations;
mod editing;
mod errors;
// The sizes of the buffers matter only where the programs are run.
#[allow(dead_code)]
#[path = "../support/programs/mod.rs"]
mod programs;
mod types;
mod variables;

use pretty_assertions::assert_eq;
use spirea::Module;
use spirea::io::write_words;
use spirea::prelude::*;
use std::collections::HashSet;

fn vulkan() -> Builder {
    Builder::new(TargetEnv::VULKAN_1_1)
}

/// Starts a compute shader's entry point.
fn compute(b: &Builder) -> FunctionBuilder<'_> {
    let f = b.function("main", b.type_void(), &[]);
    b.entry_point(ExecutionModel::GLCompute, f.func(), "main");
    b.execution_mode(f.func(), (ExecutionMode::LocalSize, (1, 1, 1)));
    f
}

/// Gives a value a name, by which [`listing`] shows it.
fn named(b: &Builder, name: &str, value: Value) -> Value {
    b.name(value, name);
    value
}

/// A function's blocks, one a line. An id is shown as its name or its value, or else by the order of definitions.
fn listing(module: &Module, function: Func) -> Vec<String> {
    let function = module.id(function.id()).as_function().unwrap();
    let labels: Vec<_> = function.blocks().map(|block| block.id()).collect();
    let locals = function.blocks().flat_map(|block| block.instructions()).filter_map(|inst| inst.result());
    let values: Vec<_> = locals.filter(|id| !labels.contains(id)).collect();
    let show = |id: spirea::ir::IdRef<'_>| {
        let numbered = |prefix, ids: &[_]| Some(format!("{prefix}{}", ids.iter().position(|&other| other == id)?));
        (id.name().map(|name| name.to_str().into_owned()))
            .or_else(|| id.const_u64().map(|value| value.to_string()))
            .or_else(|| numbered("b", &labels))
            .or_else(|| numbered("v", &values))
            .unwrap_or_else(|| id.opcode().to_string())
    };
    let line = |inst: spirea::ir::InstRef<'_>| {
        let mut inputs: Vec<_> = inst.input_ids().map(show).collect();
        if inst.opcode() == Op::Phi {
            let mut pairs: Vec<_> = inputs.chunks(2).map(|pair| format!("{}:{}", pair[1], pair[0])).collect();
            pairs.sort();
            inputs = pairs;
        }
        let result = inst.result().map(|id| format!("{} =", show(id)));
        result.into_iter().chain([inst.title().replace("Op", "")]).chain(inputs).collect::<Vec<_>>().join(" ")
    };
    let blocks = function.blocks().map(|block| block.instructions().filter(|inst| inst.opcode() != Op::Label));
    blocks.map(|block| block.map(line).collect::<Vec<_>>().join("; ")).collect()
}

#[test]
fn random_programs_are_valid() {
    let mut seen = HashSet::new();
    for seed in 0..150 {
        let module = programs::program(seed).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let reread = spirea::validate_words(&write_words(&module), &programs::environment(seed).into());
        seen.extend(reread.unwrap_or_else(|error| panic!("seed {seed}: {error}")).instructions().map(|i| i.opcode()));
    }
    use Op as O;
    for opcode in [O::LoopMerge, O::Switch, O::Phi, O::FunctionCall, O::CopyMemory, O::CopyLogical, O::VectorShuffle] {
        assert!(seen.contains(&opcode), "no program has {opcode}");
    }
}

#[test]
fn the_same_calls_give_the_same_words() {
    for seed in 0..10 {
        let [first, second] = [seed; 2].map(|seed| write_words(&programs::program(seed).unwrap()));
        assert_eq!(first, second, "seed {seed}");
    }
}
