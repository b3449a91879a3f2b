//! Scalar types and constants from Rust's own.

use crate::state::State;
use crate::{Builder, Ty, Value};
use spirea_ir::spec::{Decoration, Op};
use spirea_ir::{At, Id};

/// A Rust type that is also a SPIR-V scalar type.
pub trait Scalar: Copy {
    /// The opcode and the operands that declare the type.
    const TYPE: (Op, &'static [u32]);

    /// The bits of the value, with the sign of a signed integer extended.
    fn bits(self) -> u64;
}

macro_rules! scalars {
    ($($ty:ty = $opcode:ident $inputs:expr, |$value:ident| $bits:expr;)*) => {$(
        impl Scalar for $ty {
            const TYPE: (Op, &'static [u32]) = (Op::$opcode, &$inputs);

            #[inline]
            fn bits(self) -> u64 {
                let $value = self;
                $bits
            }
        }
    )*};
}

scalars! {
    bool = TypeBool [], |value| value.into();
    u8 = TypeInt [8, 0], |value| value.into();
    u16 = TypeInt [16, 0], |value| value.into();
    u32 = TypeInt [32, 0], |value| value.into();
    u64 = TypeInt [64, 0], |value| value;
    i8 = TypeInt [8, 1], |value| value as u64;
    i16 = TypeInt [16, 1], |value| value as u64;
    i32 = TypeInt [32, 1], |value| value as u64;
    i64 = TypeInt [64, 1], |value| value as u64;
    f32 = TypeFloat [32], |value| value.to_bits().into();
    f64 = TypeFloat [64], |value| value.to_bits();
}

impl State {
    /// OpenCL's integers have no signedness.
    fn scalar_type<S: Scalar>(&mut self) -> Id {
        match S::TYPE {
            (Op::TypeInt, &[width, _]) if self.env.is_opencl() => self.ty(Op::TypeInt, &[width, 0]),
            (opcode, inputs) => self.ty(opcode, inputs),
        }
    }

    pub fn constant<S: Scalar>(&mut self, value: S) -> Id {
        let ty = self.scalar_type::<S>();
        self.constant_bits(ty, value.bits())
    }

    pub fn constant_bits(&mut self, ty: Id, bits: u64) -> Id {
        let (opcode, words, length) = self.literal(ty, bits, [Op::ConstantFalse, Op::ConstantTrue, Op::Constant]);
        self.intern(opcode, ty, &words[..length])
    }

    /// The opcode, from those for false, true and numbers, and the words that give a scalar these bits.
    fn literal(&self, ty: Id, bits: u64, opcodes: [Op; 3]) -> (Op, [u32; 2], usize) {
        let ty = self.module.id(ty).as_type();
        if ty.is_bool() {
            return (opcodes[usize::from(bits != 0)], [0; 2], 0);
        }
        let unused = 64 - ty.width().clamp(1, 64);
        let signed = ty.is_int() && !ty.is_unsigned();
        let bits = if signed { ((bits << unused) as i64 >> unused) as u64 } else { bits << unused >> unused };
        (opcodes[2], [bits as u32, (bits >> 32) as u32], if ty.width() > 32 { 2 } else { 1 })
    }
}

impl Builder {
    /// The type for a Rust scalar: `b.scalar::<f32>()`.
    #[track_caller]
    pub fn scalar<S: Scalar>(&self) -> Ty {
        Ty(self.enter().scalar_type::<S>())
    }

    /// A vector of a Rust scalar: `b.vector::<f32>(3)`.
    #[track_caller]
    pub fn vector<S: Scalar>(&self, count: u32) -> Ty {
        self.type_vector(self.scalar::<S>(), count)
    }

    /// A scalar constant.
    #[track_caller]
    pub fn constant(&self, value: impl Scalar) -> Value {
        Value(self.enter().constant(value))
    }

    /// A vector constant.
    #[track_caller]
    pub fn constant_vector<S: Scalar, const N: usize>(&self, values: [S; N]) -> Value {
        self.constant_composite(self.vector::<S>(N as u32), values.map(|value| self.constant(value)))
    }

    /// A constant of any scalar type, from its bits. This is how to make a half.
    #[track_caller]
    pub fn constant_bits(&self, ty: Ty, bits: u64) -> Value {
        Value(self.enter().constant_bits(ty.0, bits))
    }

    /// A specialization constant with this `SpecId` and this default.
    #[track_caller]
    pub fn spec_constant<S: Scalar>(&self, spec_id: u32, default: S) -> Value {
        let mut state = self.enter();
        let ty = state.scalar_type::<S>();
        let (opcode, words, length) =
            state.literal(ty, default.bits(), [Op::SpecConstantFalse, Op::SpecConstantTrue, Op::SpecConstant]);
        let id = state.define(At::Global, opcode, ty, &words[..length]);
        state.insert(At::Global, Op::Decorate, &[], &[id.0, Decoration::SpecId.0, spec_id]);
        Value(id)
    }

    /// An operation on constants that is carried out at specialization. Any literal operands follow the values.
    #[track_caller]
    pub fn spec_constant_op(&self, result_type: Ty, opcode: Op, values: &[Value], literals: &[u32]) -> Value {
        let values = values.iter().map(|value| value.0.0);
        let words: Vec<u32> = [opcode.0.into()].into_iter().chain(values).chain(literals.iter().copied()).collect();
        Value(self.enter().define(At::Global, Op::SpecConstantOp, result_type.0, &words))
    }
}
