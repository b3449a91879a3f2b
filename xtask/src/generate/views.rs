//! Writes the named operand views of `spirea_ir::view`.

use super::grammar::{Grammar, Instruction, Kind, snake_case};
use heck::ToUpperCamelCase;

pub fn all(grammar: &Grammar) -> String {
    let mut out = String::from("use super::*;\n\nviews! {\n");
    for instruction in &grammar.core.instructions {
        let name = instruction.short_name();
        let results = instruction.operands.len() - instruction.inputs().len();
        out += &format!("    {name} = Op::{name} {{{} }}\n", accessors(grammar, instruction, results));
    }
    out += "}\n";
    for set in &grammar.sets {
        let module = snake_case(set.name);
        out += &format!("\n/// Views of the instructions of `{}`.\npub mod {module} {{\n", set.import);
        out += "    use crate::view::*;\n\n    views! {\n";
        for instruction in &set.file.instructions {
            let name = &instruction.opname;
            let lower = name.starts_with(char::is_lowercase) || name.contains('_');
            let view = if lower { name.to_upper_camel_case() } else { name.clone() };
            // The result type, the result, the set and the instruction's number come first.
            let accessors = accessors(grammar, instruction, 4);
            out += &format!("        {view} = spec::{}::{name} {{{accessors} }}\n", set.name);
        }
        out += "    }\n}\n";
    }
    out
}

/// Operands are found by word while all before them have one word, and by a walk after that.
fn accessors(grammar: &Grammar, instruction: &Instruction, first: usize) -> String {
    let mut fixed = true;
    let mut out = String::new();
    for (position, (name, operand)) in (first..).zip(instruction.inputs()) {
        let Some(kind) = grammar.kinds().find(|kind| kind.kind == operand.kind) else { continue };
        let one = operand_type(kind);
        let whole = match operand.quantifier.as_deref() {
            None => one,
            Some("?") => format!("Option<{one}>"),
            Some(_) if kind.category == "Id" => "Ids<'m>".to_owned(),
            Some(_) if kind.kind == "LiteralInteger" => "&'m [u32]".to_owned(),
            Some(_) => format!("Many<'m, {one}>"),
        };
        out += &format!(" {name}: {whole} = {}({position});", if fixed { "word_at" } else { "operand_at" });
        fixed &= !has_parameters(kind) && kind.kind != "LiteralString";
    }
    out
}

fn has_parameters(kind: &Kind) -> bool {
    kind.enumerants.iter().any(|enumerant| !enumerant.parameters.is_empty())
}

fn operand_type(kind: &Kind) -> String {
    match (kind.category.as_str(), kind.kind.as_str()) {
        ("Id", _) => "IdRef<'m>".to_owned(),
        (_, "LiteralString") => "Text<'m>".to_owned(),
        (_, "LiteralContextDependentNumber") => "&'m [u32]".to_owned(),
        (_, "PairLiteralIntegerIdRef") => "(u64, IdRef<'m>)".to_owned(),
        (_, "PairIdRefLiteralInteger") => "(IdRef<'m>, u32)".to_owned(),
        (_, "PairIdRefIdRef") => "(IdRef<'m>, IdRef<'m>)".to_owned(),
        ("Literal", _) => "u32".to_owned(),
        (_, name) if has_parameters(kind) => format!("WithParameters<'m, spec::{name}>"),
        (_, name) => format!("spec::{name}"),
    }
}
