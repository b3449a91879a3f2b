//! What a person reads: one rendered diagnostic for each rule, from the validator's rule tests.
//!
//! `INSTA_UPDATE=always cargo test --test messages` rewrites the snapshots.

#[path = "../validate/tests/support/cases.rs"]
mod cases;

use spirea::{Document, Renderer, validate};
use std::collections::BTreeMap;
use std::path::Path;

/// Shows each rule where the group's cases first break it.
fn messages(group: &Path) -> String {
    let mut shown = BTreeMap::new();
    for case in cases::in_group(group) {
        if case.expected.iter().all(|(_, rule, _)| shown.contains_key(rule.as_str())) {
            continue;
        }
        let parsed = case.parse();
        let document = Document { module: parsed.module, source: Some(parsed.source) };
        let renderer = Renderer::for_document(&document, &case.name);
        for found in validate(&document.module, &case.options).diagnostics {
            shown.entry(found.rule.name).or_insert_with(|| renderer.diagnostic(&found));
        }
    }
    shown.into_values().collect::<Vec<_>>().join("\n")
}

#[test]
fn each_rule_reads_as_recorded() {
    for group in cases::entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("validate/tests/rules")) {
        let name = group.file_name().unwrap().display().to_string();
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(name, messages(&group));
        });
    }
}
