//! Arithmetic instructions.

use crate::rules::prelude::*;
use crate::rules::signature::{ANY, FLOAT, INT, RESULT, Signature, Subject::Result};

rules! {
    TYPES = "arithmetic/types", "Arithmetic Instructions", "An arithmetic instruction's result and operands have the types that its opcode works on.";
    DOT_BFLOAT = "arithmetic/dot-bfloat16", "SPV_KHR_bfloat16", "OpDot on bfloat16 needs the BFloat16DotProductKHR capability.";
}

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: checks! {
        FRem | FMod => |_, inst| FLOATS.check(inst, &TYPES),
        SRem | SMod => |_, inst| INTEGERS.check(inst, &TYPES),
        Dot => dot,
    },
    ..Family::EMPTY
};

const FLOATS: Signature = Signature::new(FLOAT.or_vector(), &[RESULT, RESULT]);
const INTEGERS: Signature = Signature::new(INT.or_vector(), &[INT.or_vector().count_of(Result).width_of(Result); 2]);
const DOT: Signature = Signature::new(FLOAT, &[FLOAT.vector().scalar_of(Result), ANY.type_of_operand(0)]);

fn dot<'m>(cx: &Context<'m>, dot: view::Dot<'m>) -> Check {
    DOT.check(*dot, &TYPES)?;
    let (vector, ty) = (dot.vector_1(), dot.ty());
    ensure!(
        !ty.contains(Contents::BFLOAT16) || cx.has(Capability::BFloat16DotProductKHR),
        DOT_BFLOAT, vector, "OpDot cannot take {} without a capability", vector.ty();
        .related(ty, "the component type").help("declare `OpCapability BFloat16DotProductKHR`")
    );
    Ok(())
}
