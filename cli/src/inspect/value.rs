//! The values of constants, as JSON.

use serde_json::Value as Json;
use spirea::io::{DisassembleOptions, Printer};
use spirea::ir::analysis::evaluate::{Evaluator, Value};
use spirea::ir::{IdRef, Type};
use spirea::spec::Op;

/// How many parts of a composite are shown, over all its levels. One that doubles at each has billions.
const MOST_PARTS: usize = 256;

/// A constant's value, or a specialization constant's default. Null if it has none that is defined.
pub fn of(id: IdRef<'_>, constants: &Evaluator) -> Json {
    match constants.value(id) {
        Some(value) => convert(value, id.ty(), &mut { MOST_PARTS }),
        None => literal(id).into(),
    }
}

/// The evaluator gives no value to a deeply nested composite, which bounds the recursion.
fn convert(value: &Value, ty: Type<'_>, budget: &mut usize) -> Json {
    match value {
        Value::Numbers(numbers) => match numbers.components() {
            &[bits] if !ty.is_vector() => scalar(ty, bits),
            components => components.iter().map(|&bits| scalar(ty.scalar(), bits)).collect(),
        },
        Value::Composite(parts) => {
            let mut shown = Vec::new();
            for (index, part) in (0..).zip(parts.iter()) {
                if *budget == 0 {
                    shown.push(format!("and {} more", parts.len() - shown.len()).into());
                    break;
                }
                *budget -= 1;
                shown.push(convert(part, ty.part(index), budget));
            }
            shown.into()
        }
        Value::Null if ty.depth() > 0 => "all zero".into(),
        Value::Null => "null".into(),
    }
}

/// The number or the Boolean that these bits are in a scalar type.
pub fn scalar(ty: Type<'_>, bits: u64) -> Json {
    let unused = 64 - ty.width().clamp(1, 64);
    if ty.is_bool() {
        (bits != 0).into()
    } else if ty.is_int() {
        if ty.is_unsigned() { (bits << unused >> unused).into() } else { ((bits << unused) as i64 >> unused).into() }
    } else {
        match ty.width() {
            16 => float(half::f16::from_bits(bits as u16).to_f32()),
            32 => float(f32::from_bits(bits as u32)),
            64 => float(f64::from_bits(bits)),
            _ => format!("{bits:#x}").into(),
        }
    }
}

/// Going through the shortest text keeps an `f32` 0.1 from becoming 0.10000000149. JSON has no infinity and no NaN.
fn float(number: impl ToString) -> Json {
    let text = number.to_string();
    text.parse().ok().and_then(serde_json::Number::from_f64).map_or_else(|| text.into(), Json::Number)
}

/// A number that the evaluator has no type for, such as a `bf16`, as assembly spells it.
fn literal(id: IdRef<'_>) -> Option<String> {
    let def = id.def().filter(|def| matches!(def.opcode(), Op::Constant | Op::SpecConstant))?;
    let options = DisassembleOptions { ids: spirea::io::IdStyle::Spelled, ..Default::default() };
    let printed = Printer::new(id.module(), options).instruction(def);
    Some(printed.text[printed.operand(def.first_input())?].to_owned())
}
