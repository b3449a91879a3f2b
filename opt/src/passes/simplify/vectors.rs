//! Instructions that put a vector together.
//!
//! Each component is traced to where it comes from. The vector is then made from those origins in one instruction,
//! which leaves the extractions, insertions and shuffles in between unused.

use super::{Simpler, is_fixed};
use spirea_ir::analysis::evaluate::Numbers;
use spirea_ir::spec::Op;
use spirea_ir::{Id, IdRef, InstRef, view};

const MAX_COMPONENTS: usize = 16;
/// How many instructions a component is traced through.
const MAX_STEPS: usize = 32;

/// Where a component can be had. At least one of the two is known.
#[derive(Clone, Copy, Default)]
pub(super) struct Origin<'m> {
    pub scalar: Option<IdRef<'m>>,
    /// A vector and an index in it.
    pub place: Option<(IdRef<'m>, u32)>,
}

enum Step<'m> {
    Scalar(IdRef<'m>),
    Place(IdRef<'m>, u32),
}

/// Whether components can be traced through such an instruction.
#[inline]
pub(super) fn is_traced(opcode: Op) -> bool {
    matches!(
        opcode,
        Op::CompositeInsert
            | Op::VectorShuffle
            | Op::CompositeConstruct
            | Op::ConstantComposite
            | Op::SpecConstantComposite
    )
}

/// Whether it is one of the frequent forms that tracing would only give back.
#[inline]
fn is_simplest(inst: InstRef<'_>) -> bool {
    let id = |word: u32| inst.module().id(Id(word));
    match (inst.opcode(), inst.input_words()) {
        (Op::CompositeConstruct, parts @ [_, _, ..]) => {
            let mut origins = parts.iter().map(|&part| id(part).opcode());
            !origins.clone().any(|origin| origin == Op::CompositeExtract || is_traced(origin)) && !origins.all(is_fixed)
        }
        (Op::VectorShuffle, &[first, second, ref chosen @ ..]) if first == second => {
            let count = id(first).ty().count();
            !is_traced(id(first).opcode()) && chosen.len() < count as usize && chosen.iter().all(|&index| index < count)
        }
        _ => false,
    }
}

/// Where the instruction that makes a vector takes one component from.
fn step(inst: InstRef<'_>, index: u32) -> Option<Step<'_>> {
    match inst.opcode() {
        Op::CompositeInsert => {
            let insert = view::CompositeInsert(inst);
            Some(if insert.indexes() == [index] {
                Step::Scalar(insert.object())
            } else {
                Step::Place(insert.composite(), index)
            })
        }
        Op::VectorShuffle => {
            let shuffle = view::VectorShuffle(inst);
            let (chosen, first) = (*shuffle.components().get(index as usize)?, shuffle.vector_1());
            let is_sized = first.ty().opcode() == Op::TypeVector && shuffle.vector_2().ty().opcode() == Op::TypeVector;
            let place =
                chosen.checked_sub(first.ty().count()).map_or((first, chosen), |rest| (shuffle.vector_2(), rest));
            (is_sized && chosen != u32::MAX).then_some(Step::Place(place.0, place.1))
        }
        Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => {
            let mut rest = index;
            for part in view::CompositeConstruct(inst).constituents().take(MAX_COMPONENTS) {
                match rest.checked_sub(Some(part.ty().count()).filter(|&count| count > 0)?) {
                    Some(beyond) => rest = beyond,
                    None => {
                        return Some(if part.ty().is_scalar() { Step::Scalar(part) } else { Step::Place(part, rest) });
                    }
                }
            }
            None
        }
        _ => None,
    }
}

pub(super) fn trace(mut vector: IdRef<'_>, mut index: u32) -> Origin<'_> {
    for _ in 0..MAX_STEPS {
        match Some(vector)
            .filter(|vector| is_traced(vector.opcode()))
            .and_then(IdRef::def)
            .and_then(|def| step(def, index))
        {
            Some(Step::Place(from, at)) => (vector, index) = (from, at),
            Some(Step::Scalar(scalar)) => {
                // Operands were simplified first, so an extraction already names the origin.
                let extract =
                    scalar.cast::<view::CompositeExtract>().filter(|it| it.composite().ty().opcode() == Op::TypeVector);
                let place = extract.and_then(|extract| Some((extract.composite(), *extract.indexes().first()?)));
                return Origin { scalar: Some(scalar), place };
            }
            None => break,
        }
    }
    Origin { scalar: None, place: Some((vector, index)) }
}

pub(super) fn simplify(inst: InstRef<'_>) -> Option<Simpler> {
    if is_simplest(inst) {
        return None;
    }
    let (vector, count) = (inst.result()?, inst.ty().count() as usize);
    if inst.ty().opcode() != Op::TypeVector || count > MAX_COMPONENTS {
        return None;
    }
    let mut origins = [Origin::default(); MAX_COMPONENTS];
    for (origin, index) in origins[..count].iter_mut().zip(0..) {
        *origin = Some(trace(vector, index)).filter(|origin| origin.place.is_none_or(|(from, _)| from != vector))?;
    }
    let origins = &origins[..count];
    if let Some(same) = whole_vector(origins).filter(|same| same.ty() == inst.ty()) {
        return Some(Simpler::Value(same.id()));
    }
    let constants = origins.iter().map_while(|origin| origin.scalar.filter(|&scalar| scalar.constant().is_some()));
    if constants.clone().count() == count {
        return Some(Simpler::Constant(Op::ConstantComposite, constants.map(|scalar| scalar.id().0).collect()));
    }
    let (opcode, inputs) = match construct(origins) {
        Some((inputs, 0)) => (Op::CompositeConstruct, inputs),
        constructed => match shuffle(origins) {
            Some(inputs) => (Op::VectorShuffle, inputs),
            None => match shuffle_with_constants(inst, origins) {
                Some(simpler) => return Some(simpler),
                None => (Op::CompositeConstruct, constructed?.0),
            },
        },
    };
    ((opcode, &*inputs) != (inst.opcode(), inst.input_words())).then_some(Simpler::Inst(opcode, inputs))
}

/// The vector that the first origins are, all of it and in order.
fn whole_vector<'m>(origins: &[Origin<'m>]) -> Option<IdRef<'m>> {
    let (vector, _) = origins.first()?.place?;
    let run = origins.get(..vector.ty().count() as usize).filter(|run| run.len() > 1)?;
    run.iter().zip(0..).all(|(origin, index)| origin.place == Some((vector, index))).then_some(vector)
}

/// The constituents, and how many of them are extractions.
fn construct(mut origins: &[Origin<'_>]) -> Option<(Vec<u32>, usize)> {
    let (mut parts, mut extractions) = (Vec::with_capacity(origins.len()), 0);
    while let Some(first) = origins.first() {
        let part = whole_vector(origins).or(first.scalar)?;
        extractions += usize::from(part.ty().is_scalar() && first.place.is_some());
        parts.push(part.id().0);
        origins = origins.get((part.ty().count() as usize).max(1)..)?;
    }
    Some((parts, extractions))
}

fn shuffle(origins: &[Origin<'_>]) -> Option<Vec<u32>> {
    let (first, _) = origins.first()?.place?;
    let second =
        origins.iter().find_map(|origin| origin.place.filter(|place| place.0 != first)).map_or(first, |place| place.0);
    let components = origins.iter().map(|origin| match origin.place? {
        (vector, index) if vector == first => Some(index),
        (vector, index) => (vector == second).then(|| first.ty().count() + index),
    });
    [Some(first.id().0), Some(second.id().0)].into_iter().chain(components).collect()
}

/// A shuffle of one vector and a new constant.
fn shuffle_with_constants(inst: InstRef<'_>, origins: &[Origin<'_>]) -> Option<Simpler> {
    let (source, _) =
        origins.iter().find_map(|origin| origin.place).filter(|(source, _)| source.opcode() != Op::Undef)?;
    let (mut inputs, mut bits) = (vec![source.id().0, 0], [0; MAX_COMPONENTS]);
    for (origin, index) in origins.iter().zip(0..) {
        inputs.push(match origin.place {
            Some((vector, at)) => (vector == source).then_some(at)?,
            None => {
                bits[index as usize] = Numbers::of(origin.scalar?)?.splat()?;
                source.ty().count() + index
            }
        });
    }
    let value = Numbers::new(inst.ty(), bits.into_iter().take(origins.len()))?;
    let is_there = |shuffle: view::VectorShuffle<'_>| shuffle.vector_1() == source && shuffle.vector_2().is_constant();
    let simpler = Simpler::WithConstant {
        opcode: Op::VectorShuffle,
        inputs,
        position: 1,
        ty: inst.ty().id(),
        value: value.into(),
    };
    (!inst.cast().is_some_and(is_there)).then_some(simpler)
}
