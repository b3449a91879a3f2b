//! Operations on one component.

use crate::spec::{Glsl, Op};

#[derive(Clone, Copy)]
pub(super) enum Operation {
    Core(Op),
    Glsl(Glsl),
}

#[derive(Clone, Copy)]
pub(super) struct Scalar {
    pub bits: u64,
    /// From 1 to 64.
    pub width: u32,
}

impl Scalar {
    pub fn signed(self) -> i64 {
        (self.bits << (64 - self.width)) as i64 >> (64 - self.width)
    }

    /// Its value as a float, if that is zero or normal: the others depend on the device's float controls.
    fn float(self) -> Option<f64> {
        let (value, is_normal) = match self.width {
            32 => (f32::from_bits(self.bits as u32).into(), f32::from_bits(self.bits as u32).is_normal()),
            64 => (f64::from_bits(self.bits), f64::from_bits(self.bits).is_normal()),
            _ => return None,
        };
        (is_normal || value == 0.0).then_some(value)
    }
}

/// The result's bits, possibly with more above its `width`. Absent operands repeat the first.
pub(super) fn apply(operation: Operation, width: u32, operands: [Scalar; 3]) -> Option<u64> {
    match operation {
        Operation::Core(opcode) => integer(opcode, width, operands).or_else(|| float(opcode, width, operands)),
        Operation::Glsl(number) => glsl(number, width, operands),
    }
}

fn integer(opcode: Op, width: u32, [first, second, third]: [Scalar; 3]) -> Option<u64> {
    let (a, b, signed_a, signed_b) = (first.bits, second.bits, first.signed(), second.signed());
    let shift = || (b < first.width.into()).then_some(b);
    let divisor = || Some(signed_b).filter(|&by| by != 0 && (by != -1 || a != 1 << (first.width - 1)));
    let field = || {
        let fits = b.checked_add(third.bits)? <= first.width.into() && third.bits > 0;
        fits.then(|| Scalar { bits: a >> b & u64::MAX >> (64 - third.bits), width: third.bits as u32 })
    };
    Some(match opcode {
        Op::SNegate => a.wrapping_neg(),
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::UMod => a.checked_rem(b)?,
        Op::SDiv => signed_a.checked_div(divisor()?)? as u64,
        Op::SRem => signed_a.checked_rem(divisor()?)? as u64,
        Op::SMod => {
            let rest = signed_a.checked_rem(divisor()?)?;
            (if rest != 0 && (rest < 0) != (signed_b < 0) { rest + signed_b } else { rest }) as u64
        }
        Op::ShiftLeftLogical => a << shift()?,
        Op::ShiftRightLogical => a >> shift()?,
        Op::ShiftRightArithmetic => (signed_a >> shift()?) as u64,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::Not | Op::LogicalNot => !a,
        Op::BitCount => a.count_ones().into(),
        Op::BitReverse => a.reverse_bits() >> (64 - width),
        Op::BitFieldUExtract => field()?.bits,
        Op::BitFieldSExtract => field()?.signed() as u64,
        Op::UConvert => a,
        Op::SConvert => signed_a as u64,
        Op::Select if a != 0 => b,
        Op::Select => third.bits,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (signed_a < signed_b).into(),
        Op::SLessThanEqual => (signed_a <= signed_b).into(),
        Op::SGreaterThan => (signed_a > signed_b).into(),
        Op::SGreaterThanEqual => (signed_a >= signed_b).into(),
        // Going through `f64` would round twice.
        Op::ConvertSToF if width == 32 => (signed_a as f32).to_bits().into(),
        Op::ConvertSToF if width == 64 => (signed_a as f64).to_bits(),
        Op::ConvertUToF if width == 32 => (a as f32).to_bits().into(),
        Op::ConvertUToF if width == 64 => (a as f64).to_bits(),
        _ => return None,
    })
}

/// A double has more than twice the digits of a single, so rounding a basic operation's double again is exact.
fn rounded(value: f64, width: u32) -> Option<u64> {
    let bits = if width == 32 { (value as f32).to_bits().into() } else { value.to_bits() };
    Scalar { bits, width }.float().map(|_| bits)
}

fn float(opcode: Op, width: u32, [first, second, _]: [Scalar; 3]) -> Option<u64> {
    let (a, b) = (first.float()?, second.float()?);
    let range = (1u128 << width) as f64;
    Some(match opcode {
        Op::FNegate => rounded(-a, width)?,
        Op::FAdd => rounded(a + b, width)?,
        Op::FSub => rounded(a - b, width)?,
        Op::FMul | Op::VectorTimesScalar => rounded(a * b, width)?,
        Op::FDiv => rounded(a / b, width)?,
        Op::FConvert => rounded(a, width)?,
        Op::ConvertFToU if (0.0..range).contains(&a) => a as u64,
        Op::ConvertFToS if (-range / 2.0..range / 2.0).contains(&a) => a as i64 as u64,
        Op::IsNan | Op::IsInf => 0,
        Op::FOrdEqual | Op::FUnordEqual => (a == b).into(),
        Op::FOrdNotEqual | Op::FUnordNotEqual => (a != b).into(),
        Op::FOrdLessThan | Op::FUnordLessThan => (a < b).into(),
        Op::FOrdLessThanEqual | Op::FUnordLessThanEqual => (a <= b).into(),
        Op::FOrdGreaterThan | Op::FUnordGreaterThan => (a > b).into(),
        Op::FOrdGreaterThanEqual | Op::FUnordGreaterThanEqual => (a >= b).into(),
        _ => return None,
    })
}

/// Only functions with one right answer: a library's sine differs between hosts.
fn glsl(number: Glsl, width: u32, [x, y, z]: [Scalar; 3]) -> Option<u64> {
    let least = |a: f64, b: f64| if b < a { b } else { a };
    let greatest = |a: f64, b: f64| if a < b { b } else { a };
    // Which of two zeros is the smaller is up to the device.
    let distinct = |a: Scalar, b: Scalar| Some((a.float()?, b.float()?)).filter(|(p, q)| p != q || a.bits == b.bits);
    Some(match number {
        Glsl::SAbs => x.signed().unsigned_abs(),
        Glsl::SSign => x.signed().signum() as u64,
        Glsl::UMin => x.bits.min(y.bits),
        Glsl::UMax => x.bits.max(y.bits),
        Glsl::SMin => x.signed().min(y.signed()) as u64,
        Glsl::SMax => x.signed().max(y.signed()) as u64,
        Glsl::UClamp if y.bits <= z.bits => x.bits.clamp(y.bits, z.bits),
        Glsl::SClamp if y.signed() <= z.signed() => x.signed().clamp(y.signed(), z.signed()) as u64,
        Glsl::FAbs => rounded(x.float()?.abs(), width)?,
        Glsl::Floor => rounded(x.float()?.floor(), width)?,
        Glsl::Ceil => rounded(x.float()?.ceil(), width)?,
        Glsl::Trunc => rounded(x.float()?.trunc(), width)?,
        Glsl::RoundEven => rounded(x.float()?.round_ties_even(), width)?,
        Glsl::Sqrt => rounded(x.float()?.sqrt(), width)?,
        Glsl::FMin | Glsl::NMin => distinct(x, y).and_then(|(a, b)| rounded(least(a, b), width))?,
        Glsl::FMax | Glsl::NMax => distinct(x, y).and_then(|(a, b)| rounded(greatest(a, b), width))?,
        Glsl::FClamp | Glsl::NClamp => {
            let ((value, low), (_, high)) = (distinct(x, y)?, distinct(x, z)?);
            rounded(least(greatest(value, low), high), width).filter(|_| low < high)?
        }
        _ => return None,
    })
}
