//! `--format sarif`. Section numbers are those of SARIF 2.1.0.

use crate::*;
use pretty_assertions::assert_eq;
use serde_json::json;

fn items(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}

#[test]
fn valid_files_give_a_run_with_no_results() {
    let log = Folder::new().run("val --format sarif good.spv").exits(0).json();
    assert_eq!(log["version"], "2.1.0");
    assert_eq!(log["runs"][0]["tool"]["driver"]["name"], "spirea");
    // Absent results would mean that the tool did not run (3.14.23).
    assert_eq!(column(items(&log["runs"]), "results"), json!([[]]));
}

#[test]
fn each_result_has_a_declared_rule_a_message_and_a_place() {
    let folder = Folder::new();
    folder.write("é #1.spvasm", broken());
    folder.write("typo.spvasm", "\nOpCapability Shadr");
    let arguments = ["val", "--format=sarif", "bad.spv", "é #1.spvasm", "typo.spvasm", "absent.spv"];
    let log = Run::of(&mut folder.command(SPIREA, &arguments), b"").exits(2).json();
    let (rules, results) = (items(&log["runs"][0]["tool"]["driver"]["rules"]), items(&log["runs"][0]["results"]));

    assert_eq!(column(rules, "id"), json!(["input/unreadable", "input/assembly", "arithmetic/types"]));
    let broken_rules = ["arithmetic/types", "arithmetic/types", "input/assembly", "input/unreadable"];
    assert_eq!(column(results, "ruleId"), json!(broken_rules));
    assert_eq!(column(results, "level"), json!(vec!["error"; 4]));
    assert!(results.iter().all(|result| result["message"]["text"].is_string()));
    assert_eq!(
        column(results.iter().map(|result| &result["locations"][0]), "physicalLocation"),
        json!([
            {"artifactLocation": {"uri": "bad.spv"}},
            {"artifactLocation": {"uri": "%C3%A9%20%231.spvasm"}, "region": {"startLine": 42, "startColumn": 22}},
            {"artifactLocation": {"uri": "typo.spvasm"}, "region": {"startLine": 2, "startColumn": 14}},
            {"artifactLocation": {"uri": "absent.spv"}},
        ])
    );
}

#[test]
fn the_shaders_own_line_is_a_related_location() {
    let text = changed(&broken(), "OpName %main", "%file = OpString \"double.comp\"\nOpName %main");
    let text = changed(&text, "%new =", "OpLine %file 12 0\n%new =");
    let log = Folder::new().pipe("val --format sarif", &binary(&text)).exits(1).json();
    let related = items(&log["runs"][0]["results"][0]["relatedLocations"]);
    // Columns start at 1 (3.30.6), and ids are distinct (3.28.2).
    assert_eq!(
        related[0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "double.comp"}, "region": {"startLine": 12, "startColumn": 1}})
    );
    assert_eq!(column(related, "id"), json!([0, 1]));
}
