//! Identities of arithmetic and logic, for scalars and for vectors alike. All hold for every input, bit for bit.

use super::numbering::is_commutative;
use super::{Simpler, is_fixed};
use crate::effects::Traits;
use crate::rewrite::{only, real_uses};
use spirea_ir::analysis::evaluate::Numbers;
use spirea_ir::spec::{Capability, Op};
use spirea_ir::{Class, Id, IdRef, InstRef, Type, view};

/// `origin` is the opcode that the first operand comes from.
#[inline(always)]
pub(super) fn simplify(inst: InstRef<'_>, origin: Op) -> Option<Simpler> {
    let is_numeric = || inst.ty().is(Class::SCALAR | Class::LITERAL_VECTOR, Class::ANY_COMPONENT);
    match (inst.opcode(), inst.words()) {
        (Op::Select, _) => select(view::Select(inst)),
        (Op::Bitcast | Op::Not | Op::SNegate | Op::LogicalNot | Op::FNegate, _) if is_numeric() => unary(inst),
        (_, &[_, _, left, right]) => {
            let other = inst.module().id(Id(right)).opcode();
            let has_rule = left == right || is_fixed(other) || is_fixed(origin);
            let has_cast = origin == Op::Bitcast || other == Op::Bitcast;
            if !(has_rule || has_cast) || !is_numeric() {
                return None;
            }
            has_rule.then(|| binary(inst)).flatten().or_else(|| has_cast.then(|| without_bitcasts(inst))?)
        }
        _ => None,
    }
}

/// The bits of all components of a constant.
#[inline]
fn splat(id: IdRef<'_>) -> Option<u64> {
    if is_fixed(id.opcode()) { Numbers::splat_of(id) } else { None }
}

/// The definition of an operand, unless a decoration may change what it means.
fn plain_def(id: IdRef<'_>) -> Option<InstRef<'_>> {
    id.def().filter(|_| Traits::of(id).is_some_and(|traits| !traits.non_uniform))
}

/// A value as the result of `inst`, whose type may differ in signedness.
fn forward(inst: InstRef<'_>, value: IdRef<'_>) -> Simpler {
    if value.ty() == inst.ty() { Simpler::Value(value.id()) } else { Simpler::Inst(Op::Bitcast, vec![value.id().0]) }
}

fn unary(inst: InstRef<'_>) -> Option<Simpler> {
    let operand = view::Not(inst).operand();
    if inst.opcode() == Op::Bitcast && operand.ty() == inst.ty() {
        return Some(Simpler::Value(operand.id()));
    }
    let inner = Some(operand)
        .filter(|_| operand.opcode() == inst.opcode() || inst.opcode() == Op::LogicalNot)
        .and_then(plain_def)?;
    let source = view::Not(inner).operand();
    match (inst.opcode(), inner.opcode()) {
        (Op::Bitcast, Op::Bitcast) if source.ty().is(Class::SCALAR | Class::LITERAL_VECTOR, Class::NUMBER) => {
            // The larger number of components must be a multiple of the smaller.
            (source.ty().count() == inst.ty().count()).then(|| forward(inst, source))
        }
        (Op::Not, Op::Not)
        | (Op::SNegate, Op::SNegate)
        | (Op::LogicalNot, Op::LogicalNot)
        | (Op::FNegate, Op::FNegate) => Some(forward(inst, source)),
        (Op::LogicalNot, compare) if only(real_uses(operand)).is_some() => {
            Some(Simpler::Inst(opposite(compare)?, inner.input_words().to_vec()))
        }
        _ => None,
    }
}

/// The comparison that holds exactly when this one does not. Those of floats are left out: drivers that assume no
/// NaNs treat ordered and unordered ones alike.
fn opposite(opcode: Op) -> Option<Op> {
    const PAIRS: [(Op, Op); 6] = [
        (Op::IEqual, Op::INotEqual),
        (Op::LogicalEqual, Op::LogicalNotEqual),
        (Op::ULessThan, Op::UGreaterThanEqual),
        (Op::UGreaterThan, Op::ULessThanEqual),
        (Op::SLessThan, Op::SGreaterThanEqual),
        (Op::SGreaterThan, Op::SLessThanEqual),
    ];
    PAIRS
        .into_iter()
        .flat_map(|(one, other)| [(one, other), (other, one)])
        .find(|pair| pair.0 == opcode)
        .map(|pair| pair.1)
}

fn binary(inst: InstRef<'_>) -> Option<Simpler> {
    let (opcode, operands) = (inst.opcode(), view::IAdd(inst));
    let (mut left, mut right) = (operands.operand_1(), operands.operand_2());
    if left == right {
        return match opcode {
            Op::BitwiseAnd | Op::BitwiseOr | Op::LogicalAnd | Op::LogicalOr => Some(forward(inst, left)),
            Op::ISub | Op::BitwiseXor | Op::INotEqual | Op::LogicalNotEqual => Some(Simpler::Splat(0)),
            Op::ULessThan | Op::UGreaterThan | Op::SLessThan | Op::SGreaterThan => Some(Simpler::Splat(0)),
            Op::IEqual | Op::LogicalEqual | Op::ULessThanEqual | Op::UGreaterThanEqual => Some(Simpler::Splat(1)),
            Op::SLessThanEqual | Op::SGreaterThanEqual => Some(Simpler::Splat(1)),
            _ => None,
        };
    }
    if is_commutative(opcode) && is_fixed(left.opcode()) {
        (left, right) = (right, left);
    }
    let bits = splat(right)?;
    let ones = u64::MAX >> (64 - right.ty().width().clamp(1, 64));
    match (opcode, bits) {
        (Op::IAdd | Op::ISub | Op::BitwiseOr | Op::BitwiseXor | Op::LogicalOr | Op::LogicalNotEqual, 0)
        | (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic, 0)
        | (Op::IMul | Op::UDiv | Op::SDiv | Op::LogicalAnd | Op::LogicalEqual, 1) => Some(forward(inst, left)),
        (Op::IMul | Op::BitwiseAnd | Op::LogicalAnd | Op::ULessThan, 0) | (Op::UMod | Op::SRem | Op::SMod, 1) => {
            Some(Simpler::Splat(0))
        }
        (Op::LogicalOr, 1) | (Op::UGreaterThanEqual, 0) => Some(Simpler::Splat(1)),
        (Op::LogicalEqual, 0) | (Op::LogicalNotEqual, 1) => Some(Simpler::Inst(Op::LogicalNot, vec![left.id().0])),
        (Op::BitwiseAnd, _) if bits == ones => Some(forward(inst, left)),
        (Op::BitwiseOr, _) if bits == ones => Some(Simpler::Splat(ones)),
        (Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::VectorTimesScalar, _) => {
            (Some(bits) == float_identity(opcode, right.ty()) && keeps_denormals(inst))
                .then_some(Simpler::Value(left.id()))
        }
        (Op::IEqual | Op::INotEqual, _) => compare_selected(inst, left, bits),
        _ => regroup(inst, left, right),
    }
}

/// The right operand that changes no left one. That of addition is negative zero.
fn float_identity(opcode: Op, ty: Type<'_>) -> Option<u64> {
    let one = match ty.width() {
        16 => 0x3C00,
        32 => 1f32.to_bits().into(),
        64 => 1f64.to_bits(),
        _ => return None,
    };
    let bits = match opcode {
        Op::FAdd => 1 << (ty.width() - 1),
        Op::FSub => 0,
        _ => one,
    };
    Some(bits)
}

/// Whether an operation may give back a denormal that it was given, and rounds zeros as usual.
fn keeps_denormals(inst: InstRef<'_>) -> bool {
    ![Capability::DenormFlushToZero, Capability::RoundToInfinityINTEL]
        .into_iter()
        .any(|capability| inst.module().has_capability(capability))
}

/// `(c ? a : b) == k`, for constants `a`, `b` and `k`.
fn compare_selected(inst: InstRef<'_>, value: IdRef<'_>, bits: u64) -> Option<Simpler> {
    let select = value
        .cast::<view::Select>()
        .filter(|select| select.condition().ty() == inst.ty() && plain_def(value).is_some())?;
    let holds = |object| Some((splat(object)? == bits) == (inst.opcode() == Op::IEqual));
    Some(match (holds(select.object_1())?, holds(select.object_2())?) {
        (true, false) => Simpler::Value(select.condition().id()),
        (false, true) => Simpler::Inst(Op::LogicalNot, vec![select.condition().id().0]),
        (always, _) => Simpler::Splat(always.into()),
    })
}

/// `(x op a) op b` as `x op (a op b)`, for integer constants `a` and `b`.
fn regroup(inst: InstRef<'_>, left: IdRef<'_>, right: IdRef<'_>) -> Option<Simpler> {
    let combine: fn(u64, u64) -> u64 = match (left.opcode(), inst.opcode()) {
        (Op::IAdd, Op::IAdd) | (Op::ISub, Op::ISub) => u64::wrapping_add,
        (Op::IAdd, Op::ISub) | (Op::ISub, Op::IAdd) => u64::wrapping_sub,
        (Op::IMul, Op::IMul) => u64::wrapping_mul,
        (Op::BitwiseAnd, Op::BitwiseAnd) => |a, b| a & b,
        (Op::BitwiseOr, Op::BitwiseOr) => |a, b| a | b,
        (Op::BitwiseXor, Op::BitwiseXor) => |a, b| a ^ b,
        _ => return None,
    };
    let inner = view::IAdd(plain_def(left)?);
    let (mut x, mut a) = (inner.operand_1(), inner.operand_2());
    if is_commutative(inner.opcode()) && x.is_constant() {
        (x, a) = (a, x);
    }
    let bits = combine(splat(a)?, splat(right)?);
    let value = Numbers::new(right.ty(), std::iter::repeat_n(bits, right.ty().count() as usize))?.into();
    Some(Simpler::WithConstant {
        opcode: inner.opcode(),
        inputs: vec![x.id().0, 0],
        position: 1,
        ty: right.ty().id(),
        value,
    })
}

fn select(select: view::Select<'_>) -> Option<Simpler> {
    let (condition, yes, no) = (select.condition(), select.object_1(), select.object_2());
    match splat(condition) {
        Some(holds) => return Some(Simpler::Value(if holds != 0 { yes } else { no }.id())),
        None if yes == no || no.opcode() == Op::Undef => return Some(Simpler::Value(yes.id())),
        None if yes.opcode() == Op::Undef => return Some(Simpler::Value(no.id())),
        None => {}
    }
    let words = |ids: &[IdRef<'_>]| ids.iter().map(|id| id.id().0).collect();
    if condition.ty() == select.ty() {
        let (when_true, when_false) =
            (splat(yes).or((yes == condition).then_some(1)), splat(no).or((no == condition).then_some(0)));
        match (when_true, when_false) {
            (Some(1), Some(0)) => return Some(Simpler::Value(condition.id())),
            (Some(0), Some(1)) => return Some(Simpler::Inst(Op::LogicalNot, words(&[condition]))),
            _ => {}
        }
    }
    let negated =
        view::LogicalNot(Some(condition).filter(|it| it.opcode() == Op::LogicalNot).and_then(plain_def)?).operand();
    Some(Simpler::Inst(Op::Select, words(&[negated, no, yes])))
}

/// Many integer operations take operands of either signedness, so a cast from the other one is needless.
fn without_bitcasts(inst: InstRef<'_>) -> Option<Simpler> {
    let ignores_signedness = matches!(
        inst.opcode(),
        Op::IAdd
            | Op::ISub
            | Op::IMul
            | Op::BitwiseAnd
            | Op::BitwiseOr
            | Op::BitwiseXor
            | Op::ShiftLeftLogical
            | Op::IEqual
            | Op::INotEqual
    );
    let source = |id: IdRef<'_>| {
        let source = id.cast::<view::Bitcast>()?.operand();
        let is_alike = source.ty().scalar().is_int() && source.ty().width() == id.ty().width();
        // Signedness says how a relaxed value is extended.
        (is_alike && id.decorations().chain(source.decorations()).next().is_none()).then_some(source.id().0)
    };
    if !ignores_signedness || !inst.input_ids().any(|id| source(id).is_some()) || Traits::of(inst.result()?)?.relaxed {
        return None;
    }
    Some(Simpler::Inst(inst.opcode(), inst.input_ids().map(|id| source(id).unwrap_or(id.id().0)).collect()))
}
