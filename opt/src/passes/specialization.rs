//! Specialization constants.

use crate::rewrite::handles;
use crate::{Error, Result};
use spirea_ir::analysis::evaluate::{Numbers, literal_words};
use spirea_ir::spec::{Decoration, Op, Section};
use spirea_ir::{At, Constant, IdRef, Inst, Module, Type, view};
use std::collections::BTreeMap;
use std::str::FromStr;

/// Gives specialization constants new defaults. A `SpecId` that the module lacks is ignored.
#[derive(Clone, Debug, Default)]
pub struct SetSpecConstants {
    /// For each `SpecId`: `true` or `false`, a decimal or `0x` integer, or a decimal float.
    pub values: BTreeMap<u32, String>,
}

/// Reads `ID:VALUE` pairs with spaces between them.
impl FromStr for SetSpecConstants {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let mut values = BTreeMap::new();
        for pair in text.split_whitespace() {
            let parsed = pair.split_once(':').and_then(|(id, value)| Some((integer(id)?.try_into().ok()?, value)));
            let (id, value) = parsed.ok_or_else(|| format!("expected ID:VALUE, such as 3:1.5, but found `{pair}`"))?;
            if values.insert(id, value.to_owned()).is_some() {
                return Err(format!("SpecId {id} is given twice"));
            }
        }
        Ok(Self { values })
    }
}

pass!(SetSpecConstants = "set-spec-constants", |self, module, _| {
    let mut changed = false;
    for handle in scalar_spec_constants(module) {
        let inst = module.inst(handle);
        let spec_id = module.id(inst.id()).decoration(Decoration::SpecId).map(|decoration| decoration.value());
        let Some((spec_id, text)) = spec_id.and_then(|spec_id| self.values.get_key_value(&spec_id)) else { continue };
        let ty = inst.ty();
        let refusal =
            || Error::Refused(format!("SpecId {spec_id} is of type {ty}, and `{text}` cannot be read as one"));
        let (opcode, words) = match parse(ty, text).ok_or_else(refusal)? {
            bits if !ty.is_bool() => (Op::SpecConstant, literal_words(ty, bits).collect()),
            0 => (Op::SpecConstantFalse, Vec::new()),
            _ => (Op::SpecConstantTrue, Vec::new()),
        };
        if (opcode, &*words) != (inst.opcode(), inst.input_words()) {
            module.replace_inputs(handle, opcode, &words)?;
            changed = true;
        }
    }
    Ok(changed)
});

fn integer(text: &str) -> Option<i128> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let magnitude = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16));
    Some(sign * i128::from(magnitude.ok()?))
}

fn parse(ty: Type<'_>, text: &str) -> Option<u64> {
    let width = ty.width().clamp(1, 64);
    if ty.is_int() {
        // Hexadecimal gives the bits, whatever the signedness.
        let is_signed = !ty.is_unsigned() && !text.starts_with("0x");
        let lowest = if is_signed { -(1 << (width - 1)) } else { 0 };
        return integer(text).filter(|value| (lowest..lowest + (1 << width)).contains(value)).map(|value| value as u64);
    }
    match (ty.is_bool(), width) {
        (true, _) => text.parse::<bool>().ok().map(u64::from),
        (_, 16) if ty.encoding().is_none() => half_bits(text.parse().ok()?),
        (_, 32) => text.parse::<f32>().ok().filter(|value| value.is_finite()).map(|value| value.to_bits().into()),
        (_, 64) => text.parse::<f64>().ok().filter(|value| value.is_finite()).map(f64::to_bits),
        _ => None,
    }
}

/// The nearest IEEE 754 half, unless that is infinite.
fn half_bits(value: f64) -> Option<u64> {
    let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(-14, 16);
    let significand = (value.abs() * 2f64.powi(10 - exponent)).round_ties_even().min(4096.0) as u64;
    let magnitude = (((exponent + 14) as u64) << 10) + significand;
    (magnitude < 0x7C00).then_some(u64::from(value.is_sign_negative()) << 15 | magnitude)
}

fn scalar_spec_constants(module: &Module) -> Vec<Inst> {
    let is_scalar = |opcode| matches!(opcode, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse);
    handles(module.section(Section::Globals).filter(|inst| is_scalar(inst.opcode())))
}

/// Makes each scalar specialization constant a fixed constant with its default value.
#[derive(Clone, Copy, Debug)]
pub struct FreezeSpecConstants;

pass!(FreezeSpecConstants = "freeze-spec-constants", |self, module, _| {
    let constants = scalar_spec_constants(module);
    for &handle in &constants {
        let inst = module.inst(handle);
        let opcode = match inst.opcode() {
            Op::SpecConstantTrue => Op::ConstantTrue,
            Op::SpecConstantFalse => Op::ConstantFalse,
            _ => Op::Constant,
        };
        let words = inst.input_words().to_vec();
        module.replace_inputs(handle, opcode, &words)?;
    }
    let is_stale = |decorate: &view::Decorate<'_>| {
        decorate.decoration().value == Decoration::SpecId && !decorate.target().opcode().is_spec_constant()
    };
    let stale = module.section(Section::Annotations).filter_map(|inst| inst.cast()).filter(is_stale);
    handles(stale.map(|decorate| *decorate)).into_iter().for_each(|decorate| module.remove(decorate));
    Ok(!constants.is_empty())
});

/// Makes fixed constants of the `OpSpecConstantOp`s and `OpSpecConstantComposite`s whose operands are all fixed.
#[derive(Clone, Copy, Debug)]
pub struct FoldSpecConstants;

pass!(FoldSpecConstants = "fold-spec-constants", |self, module, cx| {
    let (effects, mut changed) = (cx.effects(module), false);
    for handle in handles(module.section(Section::Globals).filter(|inst| inst.opcode().is_spec_constant())) {
        let inst = module.inst(handle);
        match inst.opcode() {
            _ if inst.input_ids().any(|id| id.constant().is_none()) => continue,
            Op::SpecConstantComposite | Op::SpecConstantCompositeReplicateEXT => {
                let is_listed = inst.opcode() == Op::SpecConstantComposite;
                let (opcode, words) = (
                    if is_listed { Op::ConstantComposite } else { Op::ConstantCompositeReplicateEXT },
                    inst.input_words().to_vec(),
                );
                module.replace_inputs(handle, opcode, &words)?;
            }
            Op::SpecConstantOp => {
                let part = || extracted(view::SpecConstantOp(inst)).and_then(Numbers::of);
                let Some(numbers) = effects.fold(inst, Numbers::of).or_else(part) else { continue };
                fix(module, handle, &numbers)?;
            }
            _ => continue,
        }
        changed = true;
    }
    Ok(changed)
});

/// The constituent that an extraction from a fixed composite gives.
fn extracted(operation: view::SpecConstantOp<'_>) -> Option<IdRef<'_>> {
    let whole = operation.input_ids().next().filter(|_| operation.opcode() == Op::CompositeExtract.0.into())?;
    operation.input_words().get(2..)?.iter().try_fold(whole, |whole, &index| match whole.constant()? {
        Constant::Composite(parts) => parts.get(index as usize),
        _ => None,
    })
}

/// Makes an instruction a constant in its place, since types further on may depend on it.
fn fix(module: &mut Module, handle: Inst, numbers: &Numbers) -> Result<()> {
    let (scalar, is_vector) = (module.inst(handle).ty().scalar().id(), module.inst(handle).ty().is_vector());
    let mut parts = Vec::new();
    for &bits in numbers.components() {
        let ty = module.id(scalar).as_type();
        let (opcode, words) = match bits {
            _ if !ty.is_bool() => (Op::Constant, literal_words(ty, bits).collect()),
            0 => (Op::ConstantFalse, Vec::new()),
            _ => (Op::ConstantTrue, Vec::new()),
        };
        if !is_vector {
            return Ok(module.replace_inputs(handle, opcode, &words)?);
        }
        parts.push(module.insert_value(At::Before(handle), opcode, scalar, &words)?.0);
    }
    Ok(module.replace_inputs(handle, Op::ConstantComposite, &parts)?)
}
