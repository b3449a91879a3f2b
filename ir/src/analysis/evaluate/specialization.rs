//! The values of all constants, given those of the specialization constants.

use super::{Numbers, evaluate};
use crate::spec::{Decoration, Op, Section};
use crate::{Id, IdRef, InstRef, Module, Type, view};
use std::sync::Arc;

/// Deeper composites have no value here, so that nothing recurses far.
const MAX_DEPTH: u32 = 64;
/// The most parts that are spelt out for a null or a replicated composite.
const MAX_IMPLIED_PARTS: u32 = 1024;

/// The value of a constant.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Value {
    /// A scalar or a vector.
    Numbers(Arc<Numbers>),
    /// A matrix, an array or a structure.
    Composite(Arc<[Value]>),
    /// The null of any other type than a scalar or a vector.
    Null,
}

impl Value {
    fn null(ty: Type<'_>) -> Self {
        Numbers::zero(ty).map_or(Self::Null, Self::from)
    }

    /// The parts of a composite of type `ty`.
    fn parts(&self, ty: Type<'_>) -> Option<Arc<[Self]>> {
        match self {
            Self::Numbers(all) => {
                all.components().iter().map(|&bits| Numbers::new(ty.element(), [bits]).map(Self::from)).collect()
            }
            Self::Composite(parts) => Some(parts.clone()),
            Self::Null if ty.count() > MAX_IMPLIED_PARTS => None,
            Self::Null => Some((0..ty.count()).map(|index| Self::null(ty.part(index))).collect()),
        }
    }

    fn from_parts(ty: Type<'_>, parts: Vec<Self>) -> Option<Self> {
        if !ty.is_vector() {
            return Some(Self::Composite(parts.into()));
        }
        Numbers::new(ty, parts.iter().map_while(|part| part.numbers()?.splat())).map(Self::from)
    }

    fn with_part(&self, ty: Type<'_>, indexes: &[u32], new: &Self) -> Option<Self> {
        let Some((&index, rest)) = indexes.split_first() else { return Some(new.clone()) };
        let mut parts = self.parts(ty)?.to_vec();
        let part = parts.get_mut(index as usize)?;
        *part = part.with_part(ty.part(index), rest, new)?;
        Self::from_parts(ty, parts)
    }

    /// The components, if it is a scalar or a vector.
    pub fn numbers(&self) -> Option<&Numbers> {
        match self {
            Self::Numbers(numbers) => Some(numbers),
            _ => None,
        }
    }
}

impl From<Numbers> for Value {
    fn from(numbers: Numbers) -> Self {
        Self::Numbers(numbers.into())
    }
}

/// The values of a module's constants once it is specialized.
///
/// ```
/// use spirea_ir::{At, Module, analysis::evaluate::Evaluator, spec::{Decoration, Op, Version}};
///
/// let mut module = Module::new(Version::V1_0);
/// let uint = module.intern_type(Op::TypeInt, &[32, 0])?;
/// let size = module.insert_value(At::Global, Op::SpecConstant, uint, &[8])?;
/// module.insert(At::Global, Op::Decorate, &[size.0, Decoration::SpecId.0, 3])?;
/// let area = module.insert_value(At::Global, Op::SpecConstantOp, uint, &[Op::IMul.0.into(), size.0, size.0])?;
///
/// assert_eq!(Evaluator::with_defaults(&module).scalar(area), Some(64));
/// assert_eq!(Evaluator::new(&module, |spec_id| (spec_id == 3).then_some(10)).scalar(area), Some(100));
/// # Ok::<(), spirea_ir::Fault>(())
/// ```
#[derive(Clone, Default, Debug)]
pub struct Evaluator {
    values: foldhash::HashMap<Id, Value>,
}

impl Evaluator {
    /// Evaluates every constant. `supplied` gives the bits for a `SpecId`, or nothing to keep its default.
    pub fn new(module: &Module, mut supplied: impl FnMut(u32) -> Option<u64>) -> Self {
        let mut evaluator = Self::default();
        for inst in module.section(Section::Globals).filter(|inst| inst.opcode().is_constant()) {
            let id = module.id(inst.id());
            let mut chosen = |default: u64| {
                let bits =
                    id.decoration(Decoration::SpecId).and_then(|spec_id| supplied(spec_id.value())).unwrap_or(default);
                Numbers::new(id.ty(), [if id.ty().is_bool() { (bits != 0).into() } else { bits }]).map(Value::from)
            };
            let value = match inst.opcode() {
                _ if id.ty().depth() > MAX_DEPTH => None,
                Op::SpecConstantTrue => chosen(1),
                Op::SpecConstantFalse => chosen(0),
                Op::SpecConstant => id.literal_bits().and_then(chosen),
                _ => evaluator.derive(inst),
            };
            evaluator.values.extend(value.map(|value| (id.id(), value)));
        }
        evaluator
    }

    /// Evaluates every constant with the defaults in the module.
    pub fn with_defaults(module: &Module) -> Self {
        Self::new(module, |_| None)
    }

    /// The value of a constant, unless it is undefined or of a type that has none here.
    pub fn value(&self, id: impl Into<Id>) -> Option<&Value> {
        self.values.get(&id.into())
    }

    /// The bits of a scalar constant.
    pub fn scalar(&self, id: impl Into<Id>) -> Option<u64> {
        match self.value(id)?.numbers()?.components() {
            &[bits] => Some(bits),
            _ => None,
        }
    }

    fn derive(&self, inst: InstRef<'_>) -> Option<Value> {
        let ty = inst.ty();
        let part = |id: IdRef<'_>| self.value(id).filter(|_| id.ty().depth() < ty.depth()).cloned();
        match inst.opcode() {
            Op::ConstantNull => Some(Value::null(ty)),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                Value::from_parts(ty, inst.input_ids().map(part).collect::<Option<_>>()?)
            }
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                let count = Some(ty.count()).filter(|count| (1..=MAX_IMPLIED_PARTS).contains(count))?;
                Value::from_parts(ty, vec![part(inst.input_ids().next()?)?; count as usize])
            }
            Op::SpecConstantOp => {
                let numbers = evaluate(inst, |id| self.value(id)?.numbers().copied());
                numbers.map(Value::from).or_else(|| self.composite_operation(inst))
            }
            _ => Numbers::of(inst.result()?).map(Value::from),
        }
    }

    fn composite_operation(&self, inst: InstRef<'_>) -> Option<Value> {
        let mut ids = inst.input_ids();
        let (first, literals) = (ids.next()?, inst.input_words().get(1 + inst.input_ids().count()..)?);
        match Op(view::SpecConstantOp(inst).opcode() as u16) {
            Op::CompositeExtract => {
                let step = |(value, ty): (Value, Type<'_>), &index: &u32| -> Option<(Value, Id)> {
                    let part = match value {
                        Value::Null => Value::null(ty.part(index)),
                        _ => value.parts(ty)?.get(index as usize)?.clone(),
                    };
                    Some((part, ty.part(index).id()))
                };
                let start = (self.value(first)?.clone(), first.ty().id());
                let typed = |(value, ty): (Value, Id)| (value, inst.module().id(ty).as_type());
                literals.iter().try_fold(start, |found, index| step(typed(found), index)).map(|(value, _)| value)
            }
            Op::CompositeInsert => {
                let (whole, depth) = (ids.next()?, inst.ty().depth() as usize);
                let fits = whole.ty() == inst.ty() && literals.len() + first.ty().depth() as usize <= depth;
                self.value(whole).filter(|_| fits)?.with_part(whole.ty(), literals, self.value(first)?)
            }
            Op::Select => {
                let chosen = ids.nth(usize::from(self.scalar(first)? == 0))?;
                self.value(chosen).filter(|_| chosen.ty() == inst.ty()).cloned()
            }
            _ => None,
        }
    }
}
