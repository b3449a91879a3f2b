//! Shows the JSON of `inspect` as text: a line for each plain field, and a table for each list of objects.

use anyhow::Result;
use serde_json::Value;
use std::io::Write;
use tabwriter::TabWriter;

pub fn render(facts: &Value) -> Result<String> {
    let mut out = TabWriter::new(Vec::new());
    let fields = || facts.as_object().into_iter().flatten().map(|(name, value)| (name.replace('_', " "), value));
    let is_table = |value: &Value| value[0].is_object();
    for (name, value) in fields().filter(|(_, value)| !is_table(value) && !cell(value).is_empty()) {
        writeln!(out, "{name}:\t{}", cell(value))?;
    }
    for (name, rows) in fields().filter(|(_, value)| is_table(value)) {
        let rows = rows.as_array().map_or(&[][..], Vec::as_slice);
        let all = rows[0].as_object().into_iter().flat_map(|row| row.keys());
        let columns: Vec<&String> =
            all.filter(|&column| rows.iter().any(|row| !cell(&row[column]).is_empty())).collect();
        let headings: Vec<_> = columns.iter().map(|column| column.replace('_', " ").to_uppercase()).collect();
        writeln!(out, "\n{name}:\n  {}", headings.join("\t"))?;
        for row in rows {
            let mut cells: Vec<_> = columns.iter().map(|&column| cell(&row[column])).collect();
            cells.iter_mut().rev().skip(1).for_each(shorten);
            writeln!(out, "  {}", cells.join("\t"))?;
        }
    }
    let text = String::from_utf8(out.into_inner()?)?;
    Ok(text.lines().map(|line| line.trim_end().to_owned() + "\n").collect())
}

/// One long cell would pad every row of its column. Mangled names differ at both ends, so the middle goes.
fn shorten(text: &mut String) {
    const KEPT: usize = 30;
    const GAP: &str = "...";
    if text.len() > 2 * KEPT + GAP.len() {
        text.replace_range(text.floor_char_boundary(KEPT)..text.ceil_char_boundary(text.len() - KEPT), GAP);
    }
}

fn cell(value: &Value) -> String {
    let item = |item: &Value| match item {
        Value::Array(_) => format!("[{}]", cell(item)),
        Value::Null => "-".to_owned(),
        _ => cell(item),
    };
    match value {
        Value::Null => String::new(),
        Value::String(text) => spirea::printable(text),
        Value::Array(items) => items.iter().map(item).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}
