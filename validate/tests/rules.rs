//! Runs the files in `rules/`, and checks the registry against them.

#[path = "support/cases.rs"]
mod cases;

use pretty_assertions::assert_eq;
use spirea_ir::Module;
use spirea_ir::spec::{TargetEnv, Version};
use spirea_validate::{Rule, validate};
use std::collections::BTreeSet;
use std::path::Path;

fn all_cases() -> Vec<cases::Case> {
    let groups = cases::entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/rules"));
    groups.iter().flat_map(|group| cases::in_group(group)).collect()
}

#[test]
fn each_case_gets_exactly_its_noted_errors() {
    let mut wrong = Vec::new();
    for case in all_cases() {
        let report = validate(&case.parse().module, &case.options);
        let found = report
            .diagnostics
            .iter()
            .map(|found| (found.location.map(|at| at.index), found.rule.name.to_owned(), found.severity.name()));
        if found.collect::<BTreeSet<_>>() != case.expected || report.diagnostics.len() != case.expected.len() {
            wrong.push(format!("{} expects {:?}, but got:\n{report}", case.name, case.expected));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn each_rule_has_a_case() {
    let mut tested: BTreeSet<String> =
        all_cases().into_iter().flat_map(|case| case.expected).map(|(_, rule, _)| rule).collect();
    // Assembly cannot give a module a version that its environment lacks.
    let too_new = validate(&Module::new(Version::V1_6), &TargetEnv::VULKAN_1_0.into());
    tested.extend(too_new.errors().map(|error| error.rule.name.to_owned()));
    let untested: Vec<_> = Rule::all().map(|rule| rule.name).filter(|&name| !tested.contains(name)).collect();
    assert_eq!(untested.join(" "), "");
}

#[test]
fn rules_have_distinct_names_and_are_documented() {
    let mut names = BTreeSet::new();
    for rule in Rule::all() {
        assert!(names.insert(rule.name), "{} is declared twice", rule.name);
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-/".contains(c);
        assert!(rule.name.contains('/') && rule.name.chars().all(is_plain), "{} is not topic/kebab-case", rule.name);
        assert!(rule.explanation.ends_with('.') && !rule.section.is_empty(), "{} lacks its documentation", rule.name);
        assert!(rule.vuids.iter().all(|vuid| vuid.starts_with("VUID-")), "{} has a partial VUID", rule.name);
    }
}
