//! What must define each operand, as data. The debug and reflection sets care for that more than for types.

use crate::Rule;
use crate::rules::prelude::*;

/// What one operand must be.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    /// Follows "must be".
    description: &'static str,
    test: Test,
}

/// The most frequent tests are made without a call.
#[derive(Clone, Copy)]
enum Test {
    U32,
    Opcode(Op),
    Other(fn(IdRef<'_>) -> bool),
}

impl Origin {
    pub const fn new(description: &'static str, test: fn(IdRef<'_>) -> bool) -> Self {
        Self { description, test: Test::Other(test) }
    }

    pub const fn opcode(description: &'static str, opcode: Op) -> Self {
        Self { description, test: Test::Opcode(opcode) }
    }

    #[inline]
    fn accepts(&self, id: IdRef<'_>) -> bool {
        match self.test {
            Test::U32 => id.opcode() == Op::Constant && is_u32(id.ty()),
            Test::Opcode(opcode) => id.opcode() == opcode,
            Test::Other(test) => test(id),
        }
    }
}

pub(super) const ANY: Origin = Origin::new("anything", |_| true);
pub(super) const STRING: Origin = Origin::opcode("an OpString", Op::String);
pub(super) const FUNCTION: Origin = Origin::opcode("an OpFunction", Op::Function);
pub(super) const U32: Origin = Origin { description: "an OpConstant of type u32", test: Test::U32 };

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
        let mut origins = self.fixed;
        for id in inst.operands() {
            let [origin, rest @ ..] = (if origins.is_empty() { self.repeated } else { origins }) else { break };
            if !origin.accepts(id) && id.operand().is_some_and(|operand| operand.kind().is_id_use()) {
                return Err(mismatch(*inst, id, origin, rule));
            }
            origins = rest;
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
    if id.def().is_some_and(|def| def.opcode().is_ext_inst() && view::ExtInst(def).set() != view::ExtInst(inst).set()) {
        found += " of another import";
    }
    found.extend(id.const_u64().map(|value| format!(" and value {value}")));
    error!(*rule, id, "the {name} of {} must be {}, but {id} comes from {found}", inst.title(), origin.description)
        .related(id.def(), "defined here")
}
