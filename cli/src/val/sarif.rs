//! Results as a SARIF 2.1.0 log.

use super::record::{Finding, Record};
use crate::explain;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::collections::BTreeSet;

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn log(records: &[Record]) -> Value {
    let findings = || records.iter().flat_map(|record| record.diagnostics.iter().map(move |finding| (record, finding)));
    let broken: BTreeSet<&str> = findings().map(|(_, finding)| finding.rule).collect();
    let rules: Vec<Value> = explain::rules()
        .filter(|rule| broken.contains(rule.name))
        .map(|rule| json!({"id": rule.name, "shortDescription": {"text": rule.explanation}, "help": {"text": rule.section}}))
        .collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "spirea", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "columnKind": "unicodeCodePoints",
            "results": findings().map(|(record, finding)| result(record, finding)).collect::<Vec<_>>(),
        }],
    })
}

fn result(record: &Record, finding: &Finding) -> Value {
    let at_instruction = |index: usize| json!([{"name": format!("instruction {index}"), "kind": "instruction"}]);
    let mut location = physical(&record.file, finding.position.as_ref().map(|at| (at.line, at.column)));
    if let Some(index) = finding.instruction {
        location["logicalLocations"] = at_instruction(index);
    }
    let source = finding
        .source
        .iter()
        .map(|at| (physical(&at.file, Some((at.line as usize, at.column as usize))), "the shader's source"));
    let labels = (finding.related.iter().zip(&finding.labels))
        .map(|(&index, label)| (json!({"logicalLocations": at_instruction(index)}), label.as_str()));
    let related = source.chain(labels).enumerate().map(|(id, (mut location, text))| {
        (location["id"], location["message"]) = (id.into(), message(text));
        location
    });
    let text =
        finding.help.as_ref().map_or_else(|| finding.message.clone(), |help| format!("{}; {help}", finding.message));
    json!({
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": message(&text),
        "locations": [location],
        "relatedLocations": related.collect::<Vec<_>>(),
        "properties": {"instruction": finding.instruction, "vuid": finding.vuid},
    })
}

fn physical(path: &str, position: Option<(usize, usize)>) -> Value {
    let uri = utf8_percent_encode(&path.replace(std::path::MAIN_SEPARATOR, "/"), ESCAPED_IN_PATHS).to_string();
    let mut location = json!({"artifactLocation": {"uri": uri}});
    if let Some((line, column)) = position {
        location["region"] = json!({"startLine": line.max(1), "startColumn": column.max(1)});
    }
    json!({"physicalLocation": location})
}

/// In a message, brackets would make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let escaped =
        text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}");
    json!({"text": escaped})
}
