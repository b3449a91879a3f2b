//! Extractions, and the instructions that put a matrix, an array or a structure together.

use super::{MAX_INDEXES, Simpler, vectors};
use spirea_ir::spec::Op;
use spirea_ir::{IdRef, InstRef, Type, view};

/// How many insertions are looked through, and the most parts that insertions are gathered into.
const MAX_STEPS: usize = 128;

pub(super) fn simplify(inst: InstRef<'_>) -> Option<Simpler> {
    match inst.opcode() {
        Op::CompositeExtract => extract(view::CompositeExtract(inst)),
        Op::CompositeInsert if has_listed_parts(inst.ty()) => insert(view::CompositeInsert(inst)),
        Op::CompositeConstruct if has_listed_parts(inst.ty()) => construct(view::CompositeConstruct(inst)),
        Op::VectorExtractDynamic => {
            let extract = view::VectorExtractDynamic(inst);
            let index = extract.index().const_u32().filter(|&index| index < extract.vector().ty().count())?;
            Some(Simpler::Inst(Op::CompositeExtract, vec![extract.vector().id().0, index]))
        }
        Op::VectorInsertDynamic => {
            let insert = view::VectorInsertDynamic(inst);
            let index = insert.index().const_u32().filter(|&index| index < inst.ty().count())?;
            Some(Simpler::Inst(Op::CompositeInsert, vec![insert.component().id().0, insert.vector().id().0, index]))
        }
        Op::CopyLogical => {
            let source = view::CopyLogical(inst).operand().cast::<view::CopyLogical>()?.operand();
            Some(if source.ty() == inst.ty() {
                Simpler::Value(source.id())
            } else {
                Simpler::Inst(Op::CopyLogical, vec![source.id().0])
            })
        }
        Op::Transpose => {
            let source = view::Transpose(inst).matrix().cast::<view::Transpose>()?.matrix();
            (source.ty() == inst.ty()).then_some(Simpler::Value(source.id()))
        }
        _ => None,
    }
}

/// Whether an extraction from the result of such an instruction may have a simpler form.
#[inline]
pub(super) fn shows_parts(opcode: Op) -> bool {
    vectors::is_traced(opcode)
        || matches!(opcode, Op::CompositeExtract | Op::CopyLogical | Op::Undef | Op::ConstantNull)
}

/// Whether a construction of this type has one constituent for each index.
fn has_listed_parts(ty: Type<'_>) -> bool {
    (ty.is_struct() || ty.is_sized_array() || ty.is_matrix()) && ty.count() > 0
}

fn extraction(source: IdRef<'_>, indexes: &[u32]) -> Simpler {
    match indexes {
        [] => Simpler::Value(source.id()),
        _ => Simpler::Inst(Op::CompositeExtract, [&[source.id().0], indexes].concat()),
    }
}

fn extract(inst: view::CompositeExtract<'_>) -> Option<Simpler> {
    let (mut source, mut indexes) = (inst.composite(), inst.indexes());
    for step in 0.. {
        let Some((&index, rest)) = indexes.split_first() else { break };
        // To stop halfway would only have the next rewrite walk on.
        if step == MAX_STEPS {
            return None;
        }
        let def = source.def()?;
        if source.ty().opcode() == Op::TypeVector {
            match vectors::trace(source, index) {
                vectors::Origin { scalar: Some(scalar), .. } => return Some(Simpler::Value(scalar.id())),
                vectors::Origin { place: Some((vector, at)), .. } if vector != source => {
                    return Some(extraction(vector, &[at]));
                }
                _ => {}
            }
        }
        match def.opcode() {
            Op::Undef | Op::ConstantNull => return Some(Simpler::Constant(def.opcode(), Vec::new())),
            _ if !has_listed_parts(source.ty()) => break,
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => {
                (source, indexes) = (view::CompositeConstruct(def).constituents().get(index as usize)?, rest);
            }
            Op::CompositeInsert => {
                let insert = view::CompositeInsert(def);
                match indexes.strip_prefix(insert.indexes()) {
                    Some(rest) => (source, indexes) = (insert.object(), rest),
                    None if insert.indexes().starts_with(indexes) => break,
                    None => source = insert.composite(),
                }
            }
            // Only aggregates differ between the two types.
            Op::CopyLogical if !inst.ty().is_struct() && !inst.ty().is_array() => {
                source = view::CopyLogical(def).operand()
            }
            _ => break,
        }
    }
    if source != inst.composite() {
        return Some(extraction(source, indexes));
    }
    // A vector is left whole, so that shuffles can take from it.
    let outer = source.cast::<view::CompositeExtract>().filter(|_| has_listed_parts(source.ty()))?;
    let joined = [outer.indexes(), indexes].concat();
    (joined.len() <= MAX_INDEXES).then(|| extraction(outer.composite(), &joined))
}

fn construct(inst: view::CompositeConstruct<'_>) -> Option<Simpler> {
    let parts = inst.constituents();
    if parts.clone().all(|part| part.constant().is_some()) {
        return Some(Simpler::Constant(Op::ConstantComposite, parts.words().to_vec()));
    }
    if parts.clone().all(|part| part.opcode() == Op::Undef) {
        return Some(Simpler::Constant(Op::Undef, Vec::new()));
    }
    // The parts of one value, put together again.
    let first = parts.get(0)?.cast::<view::CompositeExtract>()?;
    let (source, (_, prefix)) = (first.composite(), first.indexes().split_last()?);
    let is_in_place = |(part, index): (IdRef<'_>, u32)| {
        let extract = part.cast::<view::CompositeExtract>();
        extract.is_some_and(|it| it.composite() == source && it.indexes().split_last() == Some((&index, prefix)))
    };
    let ty = prefix.iter().fold(source.ty(), |ty, &index| ty.part(index));
    (ty == inst.ty() && parts.zip(0..).all(is_in_place)).then(|| extraction(source, prefix))
}

fn insert(inst: view::CompositeInsert<'_>) -> Option<Simpler> {
    let (object, base) = (inst.object(), inst.composite());
    let is_unchanged =
        |extract: view::CompositeExtract<'_>| extract.composite() == base && extract.indexes() == inst.indexes();
    if object.opcode() == Op::Undef || object.cast().is_some_and(is_unchanged) {
        return Some(Simpler::Value(base.id()));
    }
    if let Some(hidden) =
        base.cast::<view::CompositeInsert>().filter(|inner| inner.indexes().starts_with(inst.indexes()))
    {
        return Some(Simpler::Inst(
            Op::CompositeInsert,
            [&[object.id().0, hidden.composite().id().0], inst.indexes()].concat(),
        ));
    }
    // Only the last of a run of insertions is gathered, or each would be as long as the whole.
    let continues =
        |user: InstRef<'_>| user.cast::<view::CompositeInsert>().is_some_and(|next| next.composite().id() == inst.id());
    if inst.ty().count() as usize > MAX_STEPS || inst.result()?.users().all(continues) {
        return None;
    }
    let (mut parts, mut missing, mut current) = (vec![0; inst.ty().count() as usize], inst.ty().count(), *inst);
    for _ in 0..MAX_STEPS {
        let mut fill = |index: usize, value: IdRef<'_>| {
            if let Some(part @ 0) = parts.get_mut(index) {
                (*part, missing) = (value.id().0, missing - 1);
            }
        };
        match current.opcode() {
            Op::CompositeInsert => {
                let insert = view::CompositeInsert(current);
                let &[index] = insert.indexes() else { return None };
                fill(index as usize, insert.object());
                current = insert.composite().def()?;
            }
            Op::CompositeConstruct | Op::ConstantComposite => {
                view::CompositeConstruct(current)
                    .constituents()
                    .enumerate()
                    .for_each(|(index, part)| fill(index, part));
            }
            _ => return None,
        }
        if missing == 0 {
            return Some(Simpler::Inst(Op::CompositeConstruct, parts));
        }
    }
    None
}
