//! What must define each operand, as data. The debug and reflection sets care for that more than for types.

use crate::Rule;
use crate::rules::prelude::*;

/// What one operand must be.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    /// Follows "must be".
    description: &'static str,
    test: fn(IdRef<'_>) -> bool,
}

impl Origin {
    pub const fn new(description: &'static str, test: fn(IdRef<'_>) -> bool) -> Self {
        Self { description, test }
    }
}

pub(super) const ANY: Origin = Origin::new("anything", |_| true);
pub(super) const STRING: Origin = Origin::new("an OpString", |id| id.opcode() == Op::String);
pub(super) const FUNCTION: Origin = Origin::new("an OpFunction", |id| id.opcode() == Op::Function);
pub(super) const U32: Origin =
    Origin::new("an OpConstant of type u32", |id| id.opcode() == Op::Constant && is_u32(id.ty()));

#[inline]
pub(super) fn is_u32(ty: Type<'_>) -> bool {
    ty.is_unsigned() && ty.width() == 32
}

/// What an extended instruction's operands must be. Literals and absent operands are not checked.
#[derive(Clone, Copy)]
pub(super) struct Origins {
    fixed: &'static [Origin],
    repeated: &'static [Origin],
}

impl Origins {
    pub const fn new(fixed: &'static [Origin]) -> Self {
        Self { fixed, repeated: &[] }
    }

    pub const fn then_many(self, repeated: &'static [Origin]) -> Self {
        Self { repeated, ..self }
    }

    #[inline]
    pub fn check(self, inst: view::ExtInst<'_>, rule: &'static Rule) -> Check {
        let mut operands = inst.operands();
        for origin in self.fixed.iter().chain(self.repeated.iter().cycle()) {
            let Some(id) = operands.next() else { break };
            if !(origin.test)(id) && id.operand().is_some_and(|operand| operand.kind().is_id_use()) {
                return Err(mismatch(*inst, id, origin, rule));
            }
        }
        Ok(())
    }
}

#[cold]
fn mismatch<'m>(inst: InstRef<'m>, id: IdRef<'m>, origin: &Origin, rule: &'static Rule) -> Box<crate::Diagnostic> {
    // The grammar names a list of pairs by spelling it out.
    let name = id.operand().map(Operand::name).filter(|name| !name.contains("...")).unwrap_or("operand");
    let mut found = id.def().map_or("nothing", InstRef::title).to_owned();
    if id.ty().exists() && !id.ty().is_void() {
        found += &format!(" of type {}", id.ty());
    }
    found.extend(id.const_u64().map(|value| format!(" and value {value}")));
    error!(*rule, id, "the {name} of {} must be {}, but {id} comes from {found}", inst.title(), origin.description)
        .related(id.def(), "defined here")
}
