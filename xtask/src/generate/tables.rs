//! Writes the tables of `spirea_ir::spec`.

use super::grammar::{Common, File, Grammar, Instruction, Operand};
use super::list;
use heck::{ToShoutySnakeCase, ToUpperCamelCase};
use std::collections::BTreeSet;

/// Extensions that change rules but enable no token, so that no grammar names them.
const TOKENLESS_EXTENSIONS: &[&str] = &[
    "SPV_AMD_gpu_shader_half_float",
    "SPV_AMD_gpu_shader_int16",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_relaxed_extended_instruction",
];

pub fn instructions(grammar: &Grammar) -> String {
    let classes: BTreeSet<String> = grammar.core.instructions.iter().map(class).collect();
    let mut out = format!("use super::*;\n\nclasses! {{ {} }}\n\n", list(classes, |class| class));
    out += &opcodes("Op: u16", &grammar.core);
    out + &instruction_table("pub(crate) const INSTRUCTIONS", &grammar.core)
}

pub fn sets(grammar: &Grammar) -> String {
    let mut out = String::from("use super::*;\n\nsets! {\n");
    for set in &grammar.sets {
        out += &format!("    {} = {:?}, {};\n", set.name, set.import, set.name.to_shouty_snake_case());
    }
    out += "}\n";
    for set in &grammar.sets {
        out += &format!("\n{}", opcodes(&format!("{}: u32", set.name), &set.file));
        out += &instruction_table(&format!("static {}", set.name.to_shouty_snake_case()), &set.file);
    }
    out
}

pub fn operands(grammar: &Grammar) -> String {
    let mut out = String::from("use super::*;\n\noperand_kinds! {\n");
    // With the kinds that use an id side by side, asking whether one does is a single comparison.
    let mut kinds: Vec<_> = grammar.kinds().collect();
    kinds.sort_by_key(|kind| (kind.category != "Id", kind.kind == "IdResult"));
    for kind in kinds {
        let table = if kind.enumerants.is_empty() { "&[]".to_owned() } else { kind.kind.to_shouty_snake_case() };
        out += &format!("    {}: {} = {table};\n", kind.kind, kind.category);
    }
    out += "}\n";
    for kind in grammar.kinds().filter(|kind| !kind.enumerants.is_empty()) {
        let shape = if kind.category == "BitEnum" { "operand_mask" } else { "operand_enum" };
        out += &format!("\n{shape}! {{ {}\n", kind.kind);
        for enumerant in &kind.enumerants {
            let names = std::iter::once(&enumerant.enumerant).chain(&enumerant.common.aliases);
            out += &constants(names.map(|name| constant_name(&kind.kind, name)), enumerant.value());
        }
        out += &format!("}}\n\nstatic {}: &[EnumerantInfo] = &[\n", kind.kind.to_shouty_snake_case());
        for enumerant in &kind.enumerants {
            let (name, parameters) = (&enumerant.enumerant, list(&enumerant.parameters, operand));
            let rest = modifiers(&enumerant.common);
            out += &format!("    enumerant({name:?}, {}, &[{parameters}]){rest},\n", enumerant.value());
        }
        out += "];\n";
    }
    out
}

pub fn registry(grammar: &Grammar) -> String {
    let of_instructions = grammar.files().flat_map(|file| &file.instructions).map(|instruction| &instruction.common);
    let of_enumerants = grammar.kinds().flat_map(|kind| &kind.enumerants).map(|enumerant| &enumerant.common);
    let named = of_instructions.chain(of_enumerants).flat_map(|common| &common.extensions).map(String::as_str);
    let mut out = String::from("extensions! {\n");
    for extension in named.chain(TOKENLESS_EXTENSIONS.iter().copied()).collect::<BTreeSet<_>>() {
        out += &format!("    {extension},\n");
    }
    out += "}\n\npub(crate) static GENERATORS: &[(u16, &str, &str)] = &[\n";
    for generator in &grammar.generators {
        out += &format!("    ({}, {:?}, {:?}),\n", generator.id, generator.vendor, generator.tool);
    }
    out + "];\n"
}

fn opcodes(declaration: &str, file: &File) -> String {
    let mut out = format!("opcodes! {{ {declaration};\n");
    for instruction in &file.instructions {
        let aliases = instruction.common.aliases.iter().map(|alias| alias.trim_start_matches("Op"));
        let names = std::iter::once(instruction.short_name()).chain(aliases);
        out += &constants(names.map(str::to_owned), instruction.opcode);
    }
    out + "}\n\n"
}

fn constants(names: impl Iterator<Item = String>, value: u32) -> String {
    format!("    {},\n", list(names, |name| format!("{name} = {value}")))
}

fn constant_name(kind: &str, name: &str) -> String {
    if name.starts_with(|c: char| c.is_ascii_digit()) { format!("{kind}{name}") } else { name.to_owned() }
}

fn instruction_table(declaration: &str, file: &File) -> String {
    let mut out = format!("{declaration}: &[InstructionInfo] = &[\n");
    for instruction in &file.instructions {
        let Instruction { opname, opcode, operands, common, .. } = instruction;
        let (class, operands, rest) = (class(instruction), list(operands, operand), modifiers(common));
        out += &format!("    instruction({opname:?}, {opcode}, OpClass::{class}, &[{operands}]){rest},\n");
    }
    out + "];\n"
}

fn class(instruction: &Instruction) -> String {
    match instruction.class.as_deref() {
        Some("@exclude") => "Unlisted".to_owned(),
        class => class.unwrap_or("Extension").to_upper_camel_case(),
    }
}

fn operand(operand: &Operand) -> String {
    let quantity = match operand.quantifier.as_deref() {
        None => "one",
        Some("?") => "optional",
        Some(_) => "many",
    };
    format!("{quantity}(K::{}, {:?})", operand.kind, operand.title())
}

fn modifiers(common: &Common) -> String {
    let mut out = String::new();
    if !common.aliases.is_empty() {
        out += &format!(".aliases(&{:?})", common.aliases);
    }
    match common.version.as_deref() {
        None | Some("1.0") => {}
        Some("None") => out += ".not_core()",
        Some(version) => out += &format!(".since({})", version.replace('.', ", ")),
    }
    if let Some(version) = &common.last_version {
        out += &format!(".until({})", version.replace('.', ", "));
    }
    if !common.capabilities.is_empty() {
        out += &format!(".capabilities(&[{}])", list(&common.capabilities, |name| format!("C::{name}")));
    }
    if !common.extensions.is_empty() {
        out += &format!(".extensions(&[{}])", list(&common.extensions, |name| format!("E::{name}")));
    }
    out
}
