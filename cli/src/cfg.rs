//! `spirea cfg`.

use crate::flags::Assembly;
use crate::{Status, files, input, inspect};
use anyhow::{Result, ensure};
use spirea::io::{DisassembleOptions, IdStyle, Printer};
use spirea::ir::analysis::{Cfg, Edge, Edges};
use spirea::ir::petgraph::visit::EdgeRef;
use spirea::ir::{BlockRef, FunctionRef, Id};
use spirea::view;
use std::collections::HashMap;
use std::fmt::Write;
use std::path::PathBuf;

/// Draw the control flow of functions, as Graphviz DOT
#[derive(clap::Args)]
pub struct Arguments {
    /// A binary or assembly
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where the DOT goes
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Only the function with this name or id
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Show each block's instructions
    #[arg(long)]
    instructions: bool,
    #[command(flatten)]
    assembly: Assembly,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let Some(document) = input::load(&arguments.input, &arguments.assembly.options())? else {
        return Ok(Status::Invalid);
    };
    let module = &document.module;
    let is_asked = |function: &FunctionRef<'_>| {
        arguments.function.as_ref().is_none_or(|name| input::is_called(function.id(), name))
    };
    let functions: Vec<_> = module.functions().filter(is_asked).collect();
    ensure!(!functions.is_empty() || arguments.function.is_none(), "the module has no such function");

    let printer =
        Printer::new(module, DisassembleOptions { ids: IdStyle::Spelled, indent: false, ..Default::default() });
    let mut dot =
        String::from("digraph {\n  node [shape=box, fontname=monospace];\n  edge [fontname=monospace, fontsize=10];\n");
    let mut cfg = Cfg::default();
    for (number, &function) in functions.iter().enumerate() {
        cfg.rebuild(function, Edges::Structural);
        writeln!(dot, "  subgraph cluster_{number} {{\n    label=\"{}\";", escape(&function.to_string()))?;
        for node in cfg.graph().node_indices() {
            let block = cfg.block(module, node);
            let shown = block.instructions().skip(1).filter(|_| arguments.instructions);
            let lines = std::iter::once(block.to_string()).chain(shown.map(|inst| printer.instruction(inst).text));
            let label: String = lines.map(|line| escape(&line) + "\\l").collect();
            writeln!(dot, "    f{number}b{} [label=\"{label}\"];", node.index())?;
            let cases = cases(block);
            for edge in cfg.graph().edges(node) {
                let style = style(*edge.weight(), block, cfg.block(module, edge.target()), &cases);
                writeln!(dot, "    f{number}b{} -> f{number}b{} [{style}];", node.index(), edge.target().index())?;
            }
        }
        dot += "  }\n";
    }
    files::write(&arguments.output, (dot + "}\n").as_bytes())?;
    Ok(Status::Success)
}

/// For each target of the block's switch, the values that lead there.
fn cases(block: BlockRef<'_>) -> HashMap<Id, Vec<String>> {
    let mut cases = HashMap::<Id, Vec<String>>::new();
    let Some(switch) = block.last().cast::<view::Switch>() else { return cases };
    let ty = switch.selector().ty();
    cases.entry(switch.default().id()).or_default().push("default".to_owned());
    for (value, target) in switch.target() {
        cases.entry(target.id()).or_default().push(inspect::value::scalar(ty, value).to_string());
    }
    cases
}

fn style(edge: Edge, from: BlockRef<'_>, to: BlockRef<'_>, cases: &HashMap<Id, Vec<String>>) -> String {
    const MOST_CASES: usize = 8;
    if let Some(values) = cases.get(&to.id().id()).filter(|_| !matches!(edge, Edge::Merge | Edge::Continue)) {
        let more = if values.len() > MOST_CASES { ", ..." } else { "" };
        return format!("label=\" {}{more}\"", escape(&values[..values.len().min(MOST_CASES)].join(", ")));
    }
    let style = match (edge, from.last().cast::<view::BranchConditional>()) {
        (Edge::Merge, _) => "style=dashed, color=blue, fontcolor=blue, label=\" merge\"",
        (Edge::Continue, _) => "style=dotted, color=darkgreen, fontcolor=darkgreen, label=\" continue\"",
        (_, Some(branch)) if branch.true_label() == branch.false_label() => "",
        (_, Some(branch)) if branch.true_label() == to.id() => "label=\" true\"",
        (_, Some(_)) => "label=\" false\"",
        _ => "",
    };
    style.to_owned()
}

/// Within quotes, DOT gives meaning to `"` and `\`, and Graphviz to character entities.
fn escape(text: &str) -> String {
    text.replace(char::is_control, "\u{FFFD}").replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
