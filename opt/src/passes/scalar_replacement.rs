//! Variables of structure and array types, split into their parts.

use crate::effects::{Effect, Effects, is_chain};
use crate::rewrite::{self, is_plain_variable, real_uses};
use crate::{Context, Result};
use spirea_ir::spec::{Decoration, Op};
use spirea_ir::{At, Constant, Function, Id, Inst, Module, view};

/// The most instructions that each load or store of a whole variable may turn into, over all levels of its type.
const GROWTH: usize = 64;

/// Gives each part of a local structure or array its own variable, where constants select the parts.
#[derive(Clone, Copy, Debug)]
pub struct ScalarReplacement {
    /// The most parts that a variable is split into.
    pub max_parts: usize,
}

impl Default for ScalarReplacement {
    fn default() -> Self {
        Self { max_parts: 100 }
    }
}

pass!(ScalarReplacement = "scalar-replacement", |self, module, cx| {
    cx.for_each_function(module, "scalar-replacement", |module, cx, function| self.split_all(module, cx, function))
});

/// How a variable is used.
#[derive(Default)]
struct Uses {
    /// Access chains, each with its first index.
    chains: Vec<(Inst, u32)>,
    /// Loads and stores of the whole.
    whole: Vec<Inst>,
    /// The indexes of the parts that can be read, sorted.
    parts: Vec<u32>,
}

impl ScalarReplacement {
    fn split_all(self, module: &mut Module, cx: &mut Context, function: Function) -> Result {
        let effects = cx.effects(module);
        let mut pending: Vec<Id> = rewrite::variables(module, function).map(|variable| variable.id()).collect();
        let mut budget = pending.iter().map(|&variable| module.id(variable).uses().count() * GROWTH).sum::<usize>();
        budget = budget.min(rewrite::MAX_VARIABLES.saturating_sub(pending.len()));
        let mut changed = false;
        while let Some(variable) = pending.pop() {
            let Some(uses) = self.uses_of(module, variable, &effects) else { continue };
            // A chain is written anew for each level, so a long one counts as several instructions.
            let rewritten: usize = uses.chains.iter().map(|&(chain, _)| module.inst(chain).words().len() / 16).sum();
            if let Some(rest) = budget.checked_sub(uses.parts.len() * (uses.whole.len() + 1) + rewritten) {
                budget = rest;
                pending.extend(split(module, variable, &uses)?);
                changed = true;
            }
        }
        Ok(changed)
    }

    /// Nothing if the variable cannot be split, or if promoting it as a whole is as good.
    fn uses_of(self, module: &Module, variable: Id, effects: &Effects) -> Option<Uses> {
        let variable = module.id(variable);
        let (ty, initializer) = (variable.ty().pointee(), variable.cast::<view::Variable>()?.initializer());
        let is_divisible = |value| matches!(value, Some(Constant::Null | Constant::Composite(_)));
        if !(ty.is_struct() || ty.is_sized_array())
            || !is_plain_variable(variable)
            || !initializer.is_none_or(|value| is_divisible(value.constant()))
        {
            return None;
        }
        effects.space(variable)?;
        let (mut uses, mut is_read_whole, mut is_worthwhile) = (Uses::default(), false, false);
        for at in real_uses(variable) {
            let user = at.inst();
            match effects.of(user) {
                Effect::Load(_) => is_read_whole = true,
                Effect::Store(_) if view::Store(user).object().ty() == ty => {}
                _ if is_chain(user.opcode()) => {
                    let index =
                        view::AccessChain(user).indexes().next()?.const_u32().filter(|&index| index < ty.count())?;
                    is_worthwhile |= real_uses(user.result()?).any(|at| at.inst().opcode() != Op::Load);
                    is_worthwhile |= view::AccessChain(user).indexes().any(|index| index.const_u32().is_none());
                    uses.chains.push((user.handle(), index));
                    continue;
                }
                _ => return None,
            }
            uses.whole.push(user.handle());
        }
        if is_read_whole {
            uses.parts.extend((0..ty.count()).take(self.max_parts.saturating_add(1).min(u16::MAX.into())));
        } else {
            uses.parts.extend(uses.chains.iter().map(|&(_, index)| index));
            uses.parts.sort_unstable();
            uses.parts.dedup();
        }
        (is_worthwhile && uses.parts.len() <= self.max_parts.min(u16::MAX as usize - 3)).then_some(uses)
    }
}

/// Gives the new variables.
fn split(module: &mut Module, variable: Id, uses: &Uses) -> Result<Vec<Id>> {
    let Some(old) = module.id(variable).cast::<view::Variable>() else { return Ok(Vec::new()) };
    let (old, whole, initializer) = (old.handle(), old.ty().pointee().id(), old.initializer().map(Id::from));
    let mut parts = Vec::with_capacity(uses.parts.len());
    for &index in &uses.parts {
        let whole = module.id(whole).as_type();
        let (ty, relaxed) =
            (whole.part(index).id(), whole.member_decoration(index, Decoration::RelaxedPrecision).is_some());
        let initializer = initializer.map(|value| part_of(module, value, index, ty, At::Global)).transpose()?;
        let part = rewrite::add_variable(module, At::Before(old), ty, initializer)?;
        module.copy_decorations(variable, part, |kind| kind == Decoration::RelaxedPrecision && !relaxed)?;
        if relaxed {
            module.insert(At::Global, Op::Decorate, &[part.0, Decoration::RelaxedPrecision.0])?;
        }
        parts.push((index, ty, part));
    }

    for &(chain, index) in &uses.chains {
        let (_, _, part) = parts[uses.parts.partition_point(|&other| other < index)];
        let old = module.inst(chain);
        let rest = &view::AccessChain(old).indexes().words()[1..];
        if rest.is_empty() && old.ty() == module.id(part).ty() {
            rewrite::replace_value(module, chain, part)?;
        } else {
            module.replace_inputs(chain, old.opcode(), &[&[part.0], rest].concat())?;
        }
    }
    for &access in &uses.whole {
        let at = At::Before(access);
        if let Some(store) = module.inst(access).cast::<view::Store>() {
            let object = store.object().id();
            for &(index, ty, part) in &parts {
                let value = part_of(module, object, index, ty, at)?;
                module.insert(at, Op::Store, &[part.0, value.0])?;
            }
            module.remove(access);
        } else {
            let loads = parts.iter().map(|&(_, ty, part)| Ok(module.insert_value(at, Op::Load, ty, &[part.0])?.0));
            let loads = loads.collect::<Result<Vec<u32>>>()?;
            module.replace_inputs(access, Op::CompositeConstruct, &loads)?;
        }
    }
    module.remove(old);
    Ok(parts.into_iter().map(|(_, _, part)| part).collect())
}

/// One part of a value. That of a constant needs no instruction.
fn part_of(module: &mut Module, value: Id, index: u32, ty: Id, at: At) -> Result<Id> {
    let known = match module.id(value).constant() {
        Some(Constant::Composite(parts)) => parts.get(index as usize).map(Id::from),
        Some(Constant::Null) => Some(module.intern_constant(Op::ConstantNull, ty, &[])?),
        _ => None,
    };
    Ok(known.map_or_else(|| module.insert_value(at, Op::CompositeExtract, ty, &[value.0, index]), Ok)?)
}
