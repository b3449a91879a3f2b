//! Operations on constants: for folding, and for the values of specialization constants.
//!
//! An operation has a value here only where every implementation may give that value. What the specification leaves
//! undefined (a division by zero, a shift by the width or more, a conversion out of range) has none, and neither has
//! floating-point arithmetic that meets or makes a NaN, an infinity or a denormal. Rounding is to nearest even;
//! [`rounds_to_nearest`] says whether a module asks for something else.

mod arithmetic;
mod specialization;

pub use specialization::{Evaluator, Value};

use crate::spec::{ExecutionMode, Glsl, Op, Section};
use crate::{Class, Constant, Fault, Id, IdRef, InstRef, Module, Type, view};
use arithmetic::{Operation, Scalar};

const MAX_COMPONENTS: usize = 16;

/// The value of a scalar or a vector: the bits of each component, without sign extension. A Boolean is 0 or 1.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Numbers {
    bits: [u64; MAX_COMPONENTS],
    count: usize,
    width: u32,
}

impl Numbers {
    /// All zeros, if `ty` is a Boolean, an integer or an IEEE 754 float, or a vector of at most 16 of them.
    #[inline]
    pub fn zero(ty: Type<'_>) -> Option<Self> {
        shape(ty).map(|(count, width)| Self { bits: [0; MAX_COMPONENTS], count, width })
    }

    /// A value of type `ty` from exactly as many components as that has. Excess bits are dropped.
    pub fn new(ty: Type<'_>, components: impl IntoIterator<Item = u64>) -> Option<Self> {
        let (mut numbers, mut components) = (Self::zero(ty)?, components.into_iter());
        for bits in &mut numbers.bits[..numbers.count] {
            *bits = components.next()? & u64::MAX >> (64 - numbers.width);
        }
        components.next().is_none().then_some(numbers)
    }

    /// The value of a fixed scalar or vector constant.
    #[inline]
    pub fn of(id: IdRef<'_>) -> Option<Self> {
        let count = id.ty().count() as usize;
        match id.constant()? {
            Constant::Composite(parts) if parts.len() == count => Self::new(id.ty(), parts.map_while(scalar)),
            Constant::Replicated(part) => Self::new(id.ty(), std::iter::repeat_n(scalar(part)?, count)),
            Constant::Null => Self::zero(id.ty()),
            _ => Self::new(id.ty(), scalar(id)),
        }
    }

    /// As [`Numbers::of`] and then [`Numbers::splat`], but quicker.
    #[inline]
    pub fn splat_of(id: IdRef<'_>) -> Option<u64> {
        let (count, _) = shape(id.ty())?;
        match id.constant()? {
            Constant::Int(bits) | Constant::Float(bits) => Some(bits),
            Constant::Composite(mut parts) if parts.len() == count => {
                let first = parts.next()?;
                scalar(first).filter(|&bits| parts.all(|part| part == first || scalar(part) == Some(bits)))
            }
            Constant::Replicated(part) => scalar(part),
            _ => scalar(id),
        }
    }

    /// The bits of each component.
    #[inline]
    pub fn components(&self) -> &[u64] {
        &self.bits[..self.count]
    }

    /// The bits that all components have, if they are the same.
    #[inline]
    pub fn splat(&self) -> Option<u64> {
        self.components().iter().all(|&bits| bits == self.bits[0]).then_some(self.bits[0])
    }

    /// A scalar stands for all components.
    fn lane(&self, index: usize) -> Scalar {
        Scalar { bits: self.bits[if self.count == 1 { 0 } else { index }], width: self.width }
    }
}

/// The number of components and their width, for a type that has [`Numbers`].
#[inline]
fn shape(ty: Type<'_>) -> Option<(usize, u32)> {
    let (count, width) = (ty.count() as usize, if ty.scalar().is_bool() { 1 } else { ty.width() });
    let is_plain = ty.is(Class::SCALAR | Class::LITERAL_VECTOR, Class::ANY_COMPONENT) && ty.encoding().is_none();
    (is_plain && (1..=MAX_COMPONENTS).contains(&count) && (1..=64).contains(&width)).then_some((count, width))
}

#[inline]
fn scalar(id: IdRef<'_>) -> Option<u64> {
    match id.constant()? {
        Constant::Bool(value) => Some(value.into()),
        Constant::Int(bits) | Constant::Float(bits) => Some(bits),
        Constant::Null => Some(0),
        _ => None,
    }
}

/// The scalar or vector that an instruction or an `OpSpecConstantOp` gives, if `operand` knows those that it takes.
///
/// With [`Numbers::of`] for `operand`, this folds an instruction whose operands are constants.
pub fn evaluate<'m>(inst: InstRef<'m>, mut operand: impl FnMut(IdRef<'m>) -> Option<Numbers>) -> Option<Numbers> {
    let (operation, first) = match inst.opcode() {
        Op::ExtInst => (Operation::Glsl(inst.ext_op::<Glsl>()?), 4),
        Op::SpecConstantOp => (Operation::Core(Op(view::SpecConstantOp(inst).opcode() as u16)), 3),
        opcode => (Operation::Core(opcode), 2),
    };
    let (ty, inputs) = (inst.ty(), inst.words().get(first..)?);
    let mut input = |index: usize| operand(inst.operand(first + index).filter(|at| at.kind().is_id_use())?.id());
    let head = input(0)?;
    let components = head.components();
    match (operation, inputs) {
        (Operation::Core(Op::CopyObject), _) => Some(head),
        (Operation::Core(Op::CompositeExtract), &[_, index]) => Numbers::new(ty, [*components.get(index as usize)?]),
        (Operation::Core(Op::VectorExtractDynamic), _) => {
            Numbers::new(ty, [*components.get(usize::try_from(input(1)?.splat()?).ok()?)?])
        }
        (Operation::Core(Op::CompositeInsert), &[_, _, index]) => {
            let mut vector = input(1)?;
            *vector.bits[..vector.count].get_mut(index as usize)? = head.splat()?;
            Some(vector)
        }
        (Operation::Core(Op::VectorShuffle), [_, _, chosen @ ..]) => {
            let second = input(1)?;
            let pick = |&index: &u32| components.iter().chain(second.components()).nth(index as usize).copied();
            Numbers::new(ty, chosen.iter().map_while(pick))
        }
        (Operation::Core(Op::CompositeConstruct | Op::SpecConstantComposite), _) => {
            let parts = (0..inputs.len()).map_while(input);
            Numbers::new(ty, parts.flat_map(|part| part.bits.into_iter().take(part.count)))
        }
        (Operation::Core(Op::Any), _) => Numbers::new(ty, [components.contains(&1).into()]),
        (Operation::Core(Op::All), _) => Numbers::new(ty, [(!components.contains(&0)).into()]),
        (Operation::Core(Op::Bitcast), _) => bitcast(&head, ty),
        (_, [_] | [_, _] | [_, _, _]) => {
            let mut operands = [head; 3];
            for (index, operand) in operands.iter_mut().enumerate().take(inputs.len()).skip(1) {
                *operand = input(index)?;
            }
            let Numbers { count, width, .. } = Numbers::zero(ty)?;
            if operands.iter().any(|operand| operand.count != count && operand.count != 1) {
                return None;
            }
            let lane = |index| arithmetic::apply(operation, width, operands.each_ref().map(|all| all.lane(index)));
            Numbers::new(ty, (0..count).map_while(lane))
        }
        _ => None,
    }
}

/// Lower components are the lower bits.
fn bitcast(from: &Numbers, ty: Type<'_>) -> Option<Numbers> {
    let mut to = Numbers::zero(ty)?;
    let total = from.count as u32 * from.width;
    if total != to.count as u32 * to.width || !from.width.is_multiple_of(8) || !to.width.is_multiple_of(8) {
        return None;
    }
    for bit in (0..total).step_by(8) {
        let byte = from.bits[(bit / from.width) as usize] >> (bit % from.width) & 0xFF;
        to.bits[(bit / to.width) as usize] |= byte << (bit % to.width);
    }
    Some(to)
}

/// Whether no execution mode asks for another rounding than to nearest even.
pub fn rounds_to_nearest(module: &Module) -> bool {
    use ExecutionMode as Mode;
    let modes = module.section(Section::ExecutionModes).map(|inst| view::ExecutionMode(inst).mode().value);
    !modes
        .into_iter()
        .any(|mode| matches!(mode, Mode::RoundingModeRTZ | Mode::RoundingModeRTPINTEL | Mode::RoundingModeRTNINTEL))
}

/// The words of a literal of a scalar type. A narrow signed integer is sign-extended, as a binary has it.
pub fn literal_words(ty: Type<'_>, bits: u64) -> impl Iterator<Item = u32> + use<> {
    let scalar = Scalar { bits, width: ty.width().clamp(1, 64) };
    let bits = if ty.is_int() && !ty.is_unsigned() { scalar.signed() as u64 } else { bits };
    [bits as u32, (bits >> 32) as u32].into_iter().take(scalar.width.div_ceil(32) as usize)
}

impl Module {
    /// The constant of the scalar or vector type `ty` with this value, which is added if the module lacks it.
    pub fn intern_numbers(&mut self, ty: Id, numbers: &Numbers) -> Result<Id, Fault> {
        let scalar = self.id(ty).as_type().scalar().id();
        let mut parts = [0; MAX_COMPONENTS];
        for (part, &bits) in parts.iter_mut().zip(numbers.components()) {
            *part = self.intern_scalar(scalar, bits)?.0;
        }
        if scalar == ty {
            return Ok(Id(parts[0]));
        }
        self.intern_constant(Op::ConstantComposite, ty, &parts[..numbers.count])
    }

    /// The constant of the scalar type `ty` with these bits, which is added if the module lacks it.
    pub fn intern_scalar(&mut self, ty: Id, bits: u64) -> Result<Id, Fault> {
        if self.id(ty).as_type().is_bool() {
            return self.intern_constant(if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, ty, &[]);
        }
        let mut words = [0; 2];
        let length = literal_words(self.id(ty).as_type(), bits).zip(&mut words).map(|(word, to)| *to = word).count();
        self.intern_constant(Op::Constant, ty, &words[..length])
    }
}
