//! Static use of global variables.

use pretty_assertions::assert_eq;
use spirea_io::{AssembleOptions, parse};
use spirea_ir::analysis::CallGraph;
use spirea_ir::analysis::globals::GlobalUses;
use spirea_ir::spec::Op;
use spirea_ir::{FunctionRef, Id, Module};
use std::collections::BTreeSet;
use std::fmt::Write;

const TYPES: &str = "
    %void = OpTypeVoid
    %plain = OpTypeFunction %void
    %f32 = OpTypeFloat 32
    %pointer = OpTypePointer Private %f32
";

fn module(text: &str) -> Module {
    parse(text.as_bytes(), &AssembleOptions::default()).unwrap().module
}

fn names(module: &Module, ids: &[Id]) -> String {
    ids.iter().map(|&id| module.id(id).to_string()).collect::<Vec<_>>().join(" ")
}

fn example() -> Module {
    module(&format!(
        r#"OpEntryPoint Vertex %first "first" %listed
        OpEntryPoint Vertex %second "second"
        OpName %listed "listed"
        {TYPES}
        %pointer_to_pointer = OpTypePointer Private %pointer
        %listed = OpVariable %pointer Private
        %shared = OpVariable %pointer Private
        %target = OpVariable %pointer Private
        %holder = OpVariable %pointer_to_pointer Private %target
        %first = OpFunction %void None %plain
        %first_start = OpLabel
        %first_call = OpFunctionCall %void %helper
        OpReturn
        OpFunctionEnd
        %second = OpFunction %void None %plain
        %second_start = OpLabel
        %held = OpLoad %pointer %holder
        %second_call = OpFunctionCall %void %helper
        OpReturn
        OpFunctionEnd
        %helper = OpFunction %void None %plain
        %helper_start = OpLabel
        %value = OpLoad %f32 %shared
        OpReturn
        OpFunctionEnd"#
    ))
}

#[test]
fn use_goes_through_calls_and_initializers_but_not_through_interfaces() {
    let module = example();
    let calls = CallGraph::new(&module);
    let used: Vec<_> =
        GlobalUses::new(&module, &calls).by_entry_points().map(|(_, ids)| names(&module, &ids)).collect();
    assert_eq!(used, ["%shared", "%shared %target %holder"]);
}

#[test]
fn a_wanted_variable_is_found_through_one_that_is_filtered_out() {
    let module = example();
    let calls = CallGraph::new(&module);
    let uses = GlobalUses::filtered(&module, &calls, |id| id.spelling() == Some("target"));
    let used: Vec<_> = uses.by_functions(module.functions()).map(|ids| names(&module, &ids)).collect();
    assert_eq!(used, ["", "%target", ""]);
}

#[test]
fn the_first_use_is_one_that_the_function_reaches() {
    let module = example();
    let calls = CallGraph::new(&module);
    let uses = GlobalUses::new(&module, &calls);
    let [first, second, _] = module.functions().collect::<Vec<_>>()[..] else { panic!("there are three functions") };
    let [shared, _, holder] = uses.by_function(second)[..] else { panic!("it uses three variables") };
    let result = |variable| uses.first_use(first, variable).and_then(|inst| inst.result()?.spelling());
    assert_eq!((result(shared), result(holder)), (Some("value"), None));
}

fn by_walking_bodies(module: &Module, calls: &CallGraph, root: FunctionRef<'_>) -> Vec<Id> {
    let bodies = calls.reachable_from(root.handle()).flat_map(|function| module.function(function).instructions());
    let used = bodies.flat_map(|inst| inst.input_ids()).filter(|id| id.opcode() == Op::Variable);
    used.map(Id::from).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Enough functions for several batches, with calls that may form cycles.
#[test]
fn random_call_graphs_agree_with_a_walk_over_the_bodies() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20 {
        let (functions, variables) = (random.usize(1..200), random.usize(1..130));
        let mut text = TYPES.to_string();
        for variable in 0..variables {
            writeln!(text, "%v{variable} = OpVariable %pointer Private").unwrap();
        }
        for function in 0..functions {
            writeln!(text, "%f_{function} = OpFunction %void None %plain\n%start{function} = OpLabel").unwrap();
            for step in 0..random.usize(0..5) {
                let action = match random.bool() {
                    true => format!("OpFunctionCall %void %f_{}", random.usize(..functions)),
                    false => format!("OpLoad %f32 %v{}", random.usize(..variables)),
                };
                writeln!(text, "%r{function}_{step} = {action}").unwrap();
            }
            text.push_str("OpReturn\nOpFunctionEnd\n");
        }
        let module = module(&text);
        let calls = CallGraph::new(&module);
        let uses = GlobalUses::new(&module, &calls);
        let expected: Vec<_> = module.functions().map(|root| by_walking_bodies(&module, &calls, root)).collect();
        assert_eq!(uses.by_functions(module.functions()).collect::<Vec<_>>(), expected);
        assert_eq!(module.functions().map(|root| uses.by_function(root)).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn what_any_entry_point_uses_is_listed_once() {
    let module = example();
    let calls = CallGraph::new(&module);
    assert_eq!(names(&module, &GlobalUses::new(&module, &calls).by_any_entry_point()), "%shared %target %holder");
    let pointees = GlobalUses::filtered(&module, &calls, |variable| !variable.ty().pointee().is_pointer());
    assert_eq!(names(&module, &pointees.by_any_entry_point()), "%shared %target");
}
