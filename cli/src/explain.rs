//! `spirea explain`.

use crate::val::INPUT_RULES;
use crate::{Status, files};
use anyhow::{Result, bail};
use spirea::validate::Rule;
use std::path::Path;

/// Say what a rule demands, and where it is specified
#[derive(clap::Args)]
pub struct Arguments {
    /// A rule's name, a topic such as "image", a VUID or its number. With none, print the index of all rules
    query: Option<String>,
}

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    INPUT_RULES.iter().chain(Rule::all())
}

fn topic(rule: &Rule) -> &'static str {
    rule.name.split('/').next().unwrap_or_default()
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let text = arguments.query.as_deref().map_or_else(|| Ok(index()), explain)?;
    files::write(Path::new("-"), text.as_bytes())?;
    Ok(Status::Success)
}

fn explain(query: &str) -> Result<String> {
    let query = query.trim_matches(['[', ']']);
    let is_asked = |vuid: &&str| *vuid == query || vuid.rsplit('-').next() == Some(query);
    let found: Vec<_> =
        rules().filter(|rule| rule.name == query || topic(rule) == query || rule.vuids.iter().any(is_asked)).collect();
    if found.is_empty() {
        let nearest = rules().map(|rule| rule.name).min_by_key(|name| strsim::levenshtein(name, query));
        match nearest.filter(|_| !query.starts_with("VUID")) {
            Some(nearest) => bail!("no rule is called {query:?}; the nearest is {nearest}"),
            None => bail!("no rule cites {query:?}"),
        }
    }
    let describe = |rule: &&Rule| {
        let vuids: String = rule.vuids.iter().map(|vuid| format!("  {vuid}\n")).collect();
        format!("{}\n  {}\n  Specified in: {}\n{vuids}", rule.name, rule.explanation, rule.section)
    };
    Ok(found.iter().map(describe).collect::<Vec<_>>().join("\n"))
}

/// The index, in Markdown.
fn index() -> String {
    let mut rules: Vec<_> = rules().collect();
    rules.sort_by_key(|rule| (topic(rule), rule.name));
    let mut text = String::from(
        "# Rules\n\nThis is what `spirea explain` prints. `spirea explain RULE` gives a rule's VUIDs in full.\n",
    );
    for group in rules.chunk_by(|one, other| topic(one) == topic(other)) {
        text += &format!("\n## {}\n\n| Rule | Demands | Specified in | VUIDs |\n|---|---|---|---|\n", topic(group[0]));
        for rule in group {
            let numbers: Vec<_> = rule.vuids.iter().filter_map(|vuid| vuid.rsplit('-').next()).collect();
            let explanation = rule.explanation.replace('|', "\\|").replace('<', "\\<");
            text += &format!("| `{}` | {explanation} | {} | {} |\n", rule.name, rule.section, numbers.join(" "));
        }
    }
    text
}
