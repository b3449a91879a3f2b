//! `inspect` and `cfg`.

use crate::*;
use pretty_assertions::assert_eq;
use serde_json::json;

#[test]
fn inspect_lists_the_interface() {
    let folder = Folder::new();
    let facts = folder.run("inspect --format json good.spv").exits(0).json();
    let fields = |list: &str, names: &[&str]| names.iter().map(|name| facts[list][0][name].clone()).collect::<Value>();
    assert_eq!(fields("entry_points", &["name", "stage", "workgroup_size"]), json!(["main", "GLCompute", [64, 1, 1]]));
    assert_eq!(fields("bindings", &["set", "binding", "name", "kind"]), json!([1, 2, "numbers", "storage buffer"]));
    assert_eq!(fields("inputs", &["type", "built_ins"]), json!(["u32", ["LocalInvocationIndex"]]));
    assert_eq!(fields("specialization_constants", &["spec_id", "type", "default"]), json!([7, "f32", 2.0]));
    folder.run("inspect good.spv").exits(0).prints("main  GLCompute  64, 1, 1");
}

#[test]
fn inspect_tells_needed_capabilities_from_unused_and_missing_ones() {
    let text = changed(SHADER, "OpCapability Shader", "OpCapability Shader OpCapability Int64");
    let text = changed(&text, "%bool =", "%double = OpTypeFloat 64 %bool =");
    let facts = Folder::new().pipe("inspect --format json", text.as_bytes()).exits(0).json();
    let rows = facts["capabilities"].as_array().unwrap();
    assert_eq!(column(rows, "name"), json!(["Shader", "Int64", "Float64"]));
    assert_eq!(column(rows, "status"), json!(["needed", "unused", "missing"]));
}

#[test]
fn inspect_finds_an_id_by_number_or_name() {
    let folder = Folder::new();
    let facts = folder.run("inspect --format json --id old good.spv").exits(0).json();
    assert_eq!((&facts["type"], &facts["instruction"]), (&json!("f32"), &json!(index_of(SHADER, "%old ="))));
    let mut users: Vec<_> = facts["uses"].as_array().unwrap().iter().collect();
    users.sort_by_key(|user| user["instruction"].as_u64());
    let expected = ["OpName %old", "OpFNegate", "OpFOrdGreaterThan", "OpFMul"].map(|part| index_of(SHADER, part));
    assert_eq!(column(users, "instruction"), json!(expected));
    assert_eq!(folder.run(&format!("inspect --format json --id %{} good.spv", facts["id"])).json(), facts);
    folder.run("inspect --id nobody good.spv").exits(2).complains("nobody");
}

#[test]
fn inspect_gives_a_constants_value() {
    let constants = "%half = OpConstant %float 0.5 %pair = OpTypeVector %float 2 \
        %both = OpConstantComposite %pair %half %zero %index =";
    let (folder, text) = (Folder::new(), changed(SHADER, "%index =", constants));
    let facts =
        ["both", "factor"].map(|id| folder.pipe(&format!("inspect --format json --id {id}"), text.as_bytes()).json());
    assert_eq!(column(&facts, "value"), json!([[0.5, 0.0], 2.0]));
    assert_eq!(column(&facts, "specializable"), json!([null, true]));
}

#[test]
fn inspect_traces_a_pointer_to_its_variable() {
    let facts = Folder::new().run("inspect --format json --id element good.spvasm").exits(0).json();
    assert_eq!(facts["access_path"], "numbers.0[%at]");
    assert_eq!(column(facts["roots"].as_array().unwrap(), "name"), json!(["numbers"]));
}

#[test]
fn cfg_draws_branches_and_merges() {
    let folder = Folder::new();
    let run = folder.run("cfg good.spvasm").exits(0).prints("f0b1 [label=\"%then");
    let edges = run.text().lines().filter(|line| line.contains("->"));
    let mut edges: Vec<_> = edges.map(|line| (&line.trim()[..12], line.split('"').nth(1).unwrap_or(""))).collect();
    edges.sort_unstable();
    assert_eq!(
        edges,
        [("f0b0 -> f0b1", " true"), ("f0b0 -> f0b2", " false"), ("f0b0 -> f0b2", " merge"), ("f0b1 -> f0b2", "")]
    );
    assert_eq!(folder.run("cfg --function main good.spvasm"), run);
    folder.run("cfg --instructions good.spvasm").prints("OpStore %element %new");
    folder.run("cfg --function other good.spvasm").exits(2);
}

#[test]
fn invalid_modules_are_shown_too() {
    let folder = Folder::new();
    let lines: Vec<&str> = SHADER.lines().collect();
    for lost in
        (1..lines.len()).filter(|&line| !lines[line].starts_with("%float =") && !lines[line].starts_with("%uint ="))
    {
        let module = binary(&[&lines[..lost], &lines[lost + 1..]].concat().join("\n"));
        folder.pipe("inspect", &module).exits(0).prints("version:");
        folder.pipe("cfg --instructions", &module).exits(0).prints("digraph");
    }
}
