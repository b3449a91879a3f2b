//! Constants.

use crate::spec::Op;
use crate::{IdRef, Ids, view};

/// A constant whose value is fixed. A specialization constant is not one, whatever its default.
#[derive(Clone)]
pub enum Constant<'m> {
    /// `OpConstantTrue` or `OpConstantFalse`.
    Bool(bool),
    /// An integer's low 64 bits, without sign extension.
    Int(u64),
    /// A floating-point number's bits.
    Float(u64),
    /// `OpConstantNull` of any type.
    Null,
    /// `OpConstantComposite`, with its constituents.
    Composite(Ids<'m>),
    /// `OpConstantCompositeReplicateEXT`, with its one constituent.
    Replicated(IdRef<'m>),
}

impl<'m> IdRef<'m> {
    /// Whether a constant instruction defines it, specializable or not.
    #[inline]
    pub fn is_constant(self) -> bool {
        self.opcode().is_constant()
    }

    /// Its value, if that is fixed.
    #[inline]
    pub fn constant(self) -> Option<Constant<'m>> {
        Some(match self.opcode() {
            Op::ConstantTrue => Constant::Bool(true),
            Op::ConstantFalse => Constant::Bool(false),
            Op::ConstantNull => Constant::Null,
            Op::Constant if self.ty().is_int() => Constant::Int(self.literal_bits()?),
            Op::Constant => Constant::Float(self.literal_bits()?),
            Op::ConstantComposite => Constant::Composite(view::ConstantComposite(self.def()?).constituents()),
            Op::ConstantCompositeReplicateEXT => {
                Constant::Replicated(view::ConstantCompositeReplicateEXT(self.def()?).value())
            }
            _ => return None,
        })
    }

    /// The bits of the literal in `OpConstant`, or of the default in `OpSpecConstant`, cut to the type's width.
    #[inline]
    pub fn literal_bits(self) -> Option<u64> {
        if !matches!(self.opcode(), Op::Constant | Op::SpecConstant) {
            return None;
        }
        let bits = match *view::Constant(self.def()?).value() {
            [] => return None,
            [low] => u64::from(low),
            [low, high, ..] => u64::from(high) << 32 | u64::from(low),
        };
        Some(bits & u64::MAX >> self.unused_bits())
    }

    /// The value of a fixed integer scalar, read as unsigned. A null is 0.
    #[inline]
    pub fn const_u64(self) -> Option<u64> {
        match self.opcode() {
            Op::Constant if self.ty().is_int() => self.literal_bits(),
            Op::ConstantNull if self.ty().is_int() => Some(0),
            _ => None,
        }
    }

    /// The value of a fixed integer scalar, read as signed whatever its type's signedness.
    #[inline]
    pub fn const_i64(self) -> Option<i64> {
        self.const_u64().map(|bits| (bits << self.unused_bits()) as i64 >> self.unused_bits())
    }

    /// The value of a fixed integer scalar of any width, if it fits 32 bits as unsigned.
    #[inline]
    pub fn const_u32(self) -> Option<u32> {
        self.const_u64()?.try_into().ok()
    }

    /// The value of a fixed Boolean scalar. A null is false.
    #[inline]
    pub fn const_bool(self) -> Option<bool> {
        match self.opcode() {
            Op::ConstantTrue => Some(true),
            Op::ConstantFalse => Some(false),
            Op::ConstantNull if self.ty().is_bool() => Some(false),
            _ => None,
        }
    }

    #[inline]
    fn unused_bits(self) -> u32 {
        64 - self.ty().width().clamp(1, 64)
    }
}
