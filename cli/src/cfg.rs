//! `spirea cfg`.

use crate::flags::Assembly;
use crate::{Status, files, input};
use anyhow::{Result, ensure};
use spirea::io::{DisassembleOptions, IdStyle, Printer};
use spirea::ir::analysis::{Cfg, Edge, Edges};
use spirea::ir::petgraph::visit::EdgeRef;
use spirea::ir::{BlockRef, FunctionRef};
use spirea::view;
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
            for edge in cfg.graph().edges(node) {
                let style = style(*edge.weight(), block, cfg.block(module, edge.target()));
                writeln!(dot, "    f{number}b{} -> f{number}b{} [{style}];", node.index(), edge.target().index())?;
            }
        }
        dot += "  }\n";
    }
    files::write(&arguments.output, (dot + "}\n").as_bytes())?;
    Ok(Status::Success)
}

fn style(edge: Edge, from: BlockRef<'_>, to: BlockRef<'_>) -> &'static str {
    let last = from.last();
    match (edge, last.cast::<view::BranchConditional>()) {
        (Edge::Merge, _) => "style=dashed, color=blue, fontcolor=blue, label=\" merge\"",
        (Edge::Continue, _) => "style=dotted, color=darkgreen, fontcolor=darkgreen, label=\" continue\"",
        (_, Some(branch)) if branch.true_label() == branch.false_label() => "",
        (_, Some(branch)) if branch.true_label() == to.id() => "label=\" true\"",
        (_, Some(_)) => "label=\" false\"",
        _ if last.cast::<view::Switch>().is_some_and(|switch| switch.default() == to.id()) => "label=\" default\"",
        _ => "",
    }
}

/// Within quotes, DOT gives meaning to `"` and `\`, and Graphviz to character entities.
fn escape(text: &str) -> String {
    text.replace(char::is_control, "\u{FFFD}").replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
