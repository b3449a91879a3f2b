//! Writes the builder's method for each instruction.

use super::grammar::{Grammar, Instruction, Operand, snake_case};
use super::{inference, list};
use std::collections::BTreeSet;

/// The builder manages these itself, or has a method of its own for them.
const BY_HAND: &str = "Function FunctionParameter FunctionEnd Label Variable ExtInst ExtInstWithForwardRefsKHR ExtInstImport \
    EntryPoint MemoryModel Capability Extension Constant SpecConstant SpecConstantOp GraphARM GraphEndARM";

/// Outside functions, though their class does not say so.
const GLOBAL: &str = "Undef GraphEntryPointARM ConditionalEntryPointINTEL ConditionalCapabilityINTEL \
    SamplerImageAddressingModeNV AsmTargetINTEL AsmINTEL AliasDomainDeclINTEL AliasScopeDeclINTEL AliasScopeListDeclINTEL";

const LABELS: &[&str] = &["Merge Block", "Continue Target", "Target Label", "True Label", "False Label", "Default"];
const FUNCTIONS: &[&str] = &["Function", "Entry Point", "Invoke", "Func", "CombineFunc"];

pub fn all(grammar: &Grammar) -> String {
    let listed = |names: &str, name: &str| names.split_whitespace().any(|listed| listed == name);
    let (mut global, mut local) = (String::new(), String::new());
    for instruction in grammar.core.instructions.iter().filter(|found| !listed(BY_HAND, found.short_name())) {
        let (name, class) = (instruction.short_name(), instruction.class.as_deref().unwrap_or_default());
        let declares = name.starts_with("Type") || name.contains("Constant");
        let by_class = ["Debug", "Annotation", "Extension", "Mode-Setting"].contains(&class) && !name.ends_with("Line");
        let out = if declares || by_class || listed(GLOBAL, name) { &mut global } else { &mut local };
        *out += &methods(grammar, "Core", instruction);
    }
    let enumerants = grammar.kinds().flat_map(|kind| &kind.enumerants);
    let parameters = enumerants.flat_map(|enumerant| &enumerant.parameters).map(|parameter| parameter.kind.as_str());
    let parameters: BTreeSet<_> =
        parameters.filter(|kind| !kind.starts_with("Id") && !kind.starts_with("Literal")).collect();

    let mut out = format!("use super::*;\n\nenumerant_parameters! {{ {} }}\n", list(parameters, str::to_owned));
    out += &format!("\nmethods! {{ Builder, Op;\n{global}}}\n\nmethods! {{ FunctionBuilder<'_>, Op;\n{local}}}\n");
    for set in &grammar.sets {
        out += &format!("\nextended_set! {{ {}, {};\n", set.name, snake_case(set.name));
        out.extend(set.file.instructions.iter().map(|instruction| methods(grammar, set.name, instruction)));
        out += "}\n";
    }
    out
}

/// One method with the mandatory operands, and one more for each optional one: `load`, `load_with`.
fn methods(grammar: &Grammar, set: &str, instruction: &Instruction) -> String {
    let (name, inputs) = (instruction.short_name(), instruction.inputs());
    let results = if set == "Core" { instruction.operands.len() - inputs.len() } else { 2 };
    let result = match (results, inference::rule(set, name)) {
        (0, _) => "() = Nothing".to_owned(),
        (1, _) if name.starts_with("Type") => "Ty = Untyped".to_owned(),
        (1, _) => "Value = Untyped".to_owned(),
        (_, Some(rule)) => format!("Value = Infer::{rule}"),
        (_, None) => "Value = result_type".to_owned(),
    };
    let is_optional = |input: &&(String, &Operand)| input.1.quantifier.as_deref() == Some("?");
    let optional = inputs.iter().filter(is_optional).count();
    let mandatory = inputs.iter().take_while(|input| !is_optional(input)).count();
    let mut out = String::new();
    for given in 0..=optional {
        let taken = if given == optional { inputs.len() } else { mandatory + given };
        let method = match given {
            0 => snake_case(name),
            1 => format!("{}_with", snake_case(name).trim_end_matches('_')),
            _ => format!("{}_with_{given}", snake_case(name).trim_end_matches('_')),
        };
        let explicit = if result.ends_with("result_type") { "[result_type] " } else { "" };
        let arguments =
            list(&inputs[..taken], |(name, operand)| format!("{name}: {}", kind(grammar, set, instruction, operand)));
        out += &format!("    {name} {method} {explicit}({arguments}) -> {result};\n");
    }
    out
}

fn kind(grammar: &Grammar, set: &str, instruction: &Instruction, operand: &Operand) -> String {
    let title = operand.title();
    let describes = matches!(instruction.class.as_deref(), Some("Debug" | "Annotation"));
    let lists_types =
        matches!(instruction.short_name(), "TypeStruct" | "TypeFunction" | "TypeGraphARM" | "TypeStructContinuedINTEL");
    let one = match operand.kind.as_str() {
        "IdRef" | "PairIdRefIdRef" if set.contains("Debug") || set.contains("Reflection") => "AnyId".to_owned(),
        "IdRef" if describes && title != "Structure Type" => "AnyId".to_owned(),
        "IdRef" if title.to_lowercase().ends_with("type") || lists_types => "Ty".to_owned(),
        "IdRef" if LABELS.contains(&title.as_str()) => "Label".to_owned(),
        "IdRef" if FUNCTIONS.contains(&title.as_str()) => "Func".to_owned(),
        "IdRef" => "Value".to_owned(),
        "IdScope" => "ById<spec::Scope>".to_owned(),
        "IdMemorySemantics" => "ById<spec::MemorySemantics>".to_owned(),
        "LiteralString" => "Str".to_owned(),
        "PairIdRefIdRef" => "(Value, Label)".to_owned(),
        "PairLiteralIntegerIdRef" => "(Case, Label)".to_owned(),
        "PairIdRefLiteralInteger" => "(Ty, Literal)".to_owned(),
        name if grammar.kinds().any(|kind| kind.kind == name && kind.category == "Literal") => "Literal".to_owned(),
        name => format!("Enum<spec::{name}>"),
    };
    if operand.quantifier.as_deref() == Some("*") { format!("Many<{one}>") } else { one }
}
