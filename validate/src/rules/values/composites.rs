//! Building, taking apart and copying composites.

use super::logical_match::logically_match;
use super::prelude::*;
use crate::Diagnostic;

rules! {
    TYPES = "composite/types", "Composite Instructions", "What a composite instruction takes from or puts into a composite has the type of that part.";
    CONSTITUENTS = "composite/constituents", "OpCompositeConstruct", "A composite is built of exactly as many constituents as it has parts, each of its part's type.";
    INDEXES = "composite/indexes", "Composite Instructions", "OpCompositeExtract and OpCompositeInsert have 1 to 255 indexes, each within the composite that it indexes.";
    SHUFFLE = "composite/shuffle-components", "OpVectorShuffle", "A shuffle names one component of its two vectors for each component of its result.";
    COPY_LOGICAL = "composite/copy-logical", "OpCopyLogical", "OpCopyLogical copies between two different types that match logically.";
}

const MAX_INDEXES: usize = 255;
/// The shuffle component that stands for an undefined value.
const UNDEFINED: u32 = u32::MAX;

const VECTOR: Want = Want::custom("a vector", |ty, _| ty.is_vector());
const VECTOR_OF_RESULT: Want =
    Want::custom("a vector of the result type", |ty, inst| ty.is_vector() && ty.element() == inst.ty());
const NOT_VOID: Want = Want::custom("a type that has values", |ty, _| !ty.is_void());
const MATRIX: Want = FLOAT.shapes(Class::MATRIX);

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: signatures! {
        check_inline(TYPES);
        VectorExtractDynamic: (VECTOR_OF_RESULT, INT) -> Want::scalar(Class::ANY_COMPONENT);
        VectorInsertDynamic: (RESULT, RESULT_PART, INT) -> VECTOR;
        VectorShuffle => shuffle;
        CompositeConstruct => construct;
        CompositeConstructReplicateEXT => replicate;
        CompositeExtract => extract;
        CompositeInsert: (ANY, RESULT) => insert;
        CopyObject: (RESULT) -> NOT_VOID;
        CopyLogical => copy_logical;
        Transpose: (MATRIX.scalar_of(Subject::Result)) -> MATRIX => transpose;
    },
    ..Family::EMPTY
};

#[cfg_attr(not(debug_assertions), inline(always))]
fn shuffle(_: &Context<'_>, shuffle: view::VectorShuffle<'_>) -> Check {
    let (ty, components) = (shuffle.ty(), shuffle.components());
    let (first, second) = (shuffle.vector_1().ty(), shuffle.vector_2().ty());
    let fits = |source: Type<'_>| source.is_vector() && source.element() == ty.element();
    must_be!(ty.is_vector(), TYPES, shuffle.result_type(), "a vector");
    must_be!(first == ty || fits(first), TYPES, shuffle.vector_1(), "a vector of {}, like the result", ty.element());
    must_be!(
        second == first || fits(second),
        TYPES,
        shuffle.vector_2(),
        "a vector of {}, like the result",
        ty.element()
    );
    ensure!(
        may_equal(fixed_count(ty), Some(components.len() as u64)),
        SHUFFLE,
        shuffle,
        "the shuffle names {} components, but its result {ty} has {}",
        components.len(),
        ty.count()
    );
    let Some(total) = fixed_count(first).zip(fixed_count(second)).map(|(a, b)| a + b) else { return Ok(()) };
    if let Some(at) = components.iter().position(|&component| u64::from(component) >= total && component != UNDEFINED) {
        fail!(
            SHUFFLE,
            trailing(*shuffle, components, at),
            "there is no component {}: {first} and {second} have {total} together, counted from 0",
            components[at]
        );
    }
    Ok(())
}

/// The operand of one of the literals that end an instruction.
#[cold]
fn trailing<'m>(inst: InstRef<'m>, literals: &[u32], at: usize) -> Option<Operand<'m>> {
    inst.operand(inst.words().len() - literals.len() + at)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn construct(cx: &Context<'_>, inst: view::CompositeConstruct<'_>) -> Check {
    let ty = inst.ty();
    if ty.is_vector() { construct_vector(cx, inst, ty) } else { construct_aggregate(inst, ty) }
}

#[inline(never)]
fn construct_aggregate<'m>(inst: view::CompositeConstruct<'m>, ty: Type<'m>) -> Check {
    let constituents = inst.constituents();
    constructible(*inst)?;
    let wanted = match ty.opcode() {
        Op::TypeStruct => Some(ty.count().into()),
        Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => Some(1),
        _ => fixed_count(ty),
    };
    ensure!(
        may_equal(wanted, Some(constituents.len() as u64)),
        CONSTITUENTS, inst, "the number of constituents must be {} to build {ty}, but is {}",
        wanted.unwrap_or(0), constituents.len();
        .related(ty, "the result type")
    );
    for (constituent, index) in constituents.zip(0..) {
        let part = ty.part(index);
        must_be!(constituent.ty() == part, CONSTITUENTS, constituent, "{part} for part {index} of {ty}");
    }
    Ok(())
}

fn constructible(inst: InstRef<'_>) -> Check {
    let ty = inst.ty();
    must_be!(
        ty.is_struct() || ty.is_sized_array() || ty.is_vector() || ty.is_matrix() || ty.is_cooperative_matrix(),
        CONSTITUENTS,
        inst.result_type(),
        "a vector, a matrix, a sized array or a structure"
    );
    Ok(())
}

#[inline]
fn construct_vector<'m>(cx: &Context<'_>, inst: view::CompositeConstruct<'m>, ty: Type<'m>) -> Check {
    let constituents = inst.constituents();
    ensure!(
        constituents.len() >= 2 || ty.contains(Contents::ID_VECTOR) || cx.has(Capability::LongVectorEXT),
        CONSTITUENTS, inst, "a vector is built of at least two constituents, but {ty} is given {}", constituents.len();
        .help("`OpCopyObject` copies a whole vector")
    );
    let (component, mut given) = (ty.element(), 0);
    for constituent in constituents {
        let part = constituent.ty();
        must_be!(
            part == component || part.opcode() == Op::TypeVector && part.element() == component,
            CONSTITUENTS,
            constituent,
            "{component} or an OpTypeVector of it, to build {ty}"
        );
        given += u64::from(part.count().max(1));
    }
    ensure!(
        given == ty.count().into() || ty.count() == 0,
        CONSTITUENTS,
        inst,
        "{ty} has {} components, but the constituents give {given}",
        ty.count()
    );
    Ok(())
}

fn replicate<'m>(cx: &Context<'m>, inst: view::CompositeConstructReplicateEXT<'m>) -> Check {
    let ty = inst.ty();
    if ty.cast::<view::TypeTensorARM>().is_none_or(|tensor| tensor.shape().is_none()) {
        constructible(*inst)?;
    }
    if ty.is_struct() {
        let mut odd_members = cx.state.values.odd_members.borrow_mut();
        let find = || ty.members().find(|&member| member != ty.member(0));
        if let Some(odd) = *odd_members.entry(ty.id()).or_insert_with(find) {
            fail!(
                CONSTITUENTS, inst.result_type(),
                "one value cannot fill {ty}, which has members of both {} and {odd}", ty.member(0);
                .related(ty, "the result type")
            );
        }
    }
    if ty.part(0).exists() { RESULT_PART.check(*inst, inst.value(), &CONSTITUENTS) } else { Ok(()) }
}

/// The type of the part of `composite` that `indexes` lead to.
#[cfg_attr(not(debug_assertions), inline(always))]
fn indexed<'m>(inst: InstRef<'m>, composite: IdRef<'m>, indexes: &[u32]) -> Check<Type<'m>> {
    let mut ty = composite.ty();
    if !(1..=MAX_INDEXES).contains(&indexes.len()) {
        return Err(wrong_index_count(inst, indexes.len()));
    }
    for (at, &index) in indexes.iter().enumerate() {
        // Any other composite with a count of 0 has a size that is not known yet.
        if !(ty.is_composite() && (index < ty.count() || ty.count() == 0 && !ty.is_struct())) {
            return Err(wrong_index(inst, composite, indexes, at, ty));
        }
        ty = ty.part(index);
    }
    Ok(ty)
}

#[cold]
fn wrong_index_count(inst: InstRef<'_>, count: usize) -> Box<Diagnostic> {
    error!(INDEXES, inst, "{} takes 1 to {MAX_INDEXES} indexes, but has {count}", inst.title())
}

/// The index at `at` goes into `ty`.
#[cold]
fn wrong_index<'m>(
    inst: InstRef<'m>,
    composite: IdRef<'m>,
    indexes: &[u32],
    at: usize,
    ty: Type<'m>,
) -> Box<Diagnostic> {
    let (place, index, whole) = (trailing(inst, indexes, at), indexes[at], composite.ty());
    if ty.is_composite() {
        error!(INDEXES, place, "index {index} is out of bounds: {ty} has {} parts, counted from 0", ty.count())
            .related(ty, "the type that it indexes")
    } else if at > 0 {
        error!(INDEXES, place, "there are too many indexes for {whole}: this one would index {ty}")
    } else {
        wrong_type(&TYPES, Some(composite), "a composite")
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn extract(_: &Context<'_>, inst: view::CompositeExtract<'_>) -> Check {
    let composite = inst.composite();
    let part = indexed(*inst, composite, inst.indexes())?;
    must_be!(inst.ty() == part, TYPES, inst.result_type(), "{part}, which the indexes select in {}", composite.ty());
    Ok(())
}

fn insert(_: &Context<'_>, inst: view::CompositeInsert<'_>) -> Check {
    let part = indexed(*inst, inst.composite(), inst.indexes())?;
    must_be!(inst.object().ty() == part, TYPES, inst.object(), "{part}, which the indexes select in {}", inst.ty());
    Ok(())
}

fn copy_logical<'m>(cx: &Context<'m>, copy: view::CopyLogical<'m>) -> Check {
    let (value, ty) = (copy.operand(), copy.ty());
    ensure!(
        value.ty() != ty,
        COPY_LOGICAL, value, "OpCopyLogical must change the type, but {value} is {ty} already";
        .help("use `OpCopyObject`")
    );
    must_be!(
        logically_match(cx, value.ty(), ty),
        COPY_LOGICAL, value, "a value with the same members and array lengths as the result ({ty})";
        .related(ty, "the result type").related(value.ty(), "the operand's type")
    );
    Ok(())
}

fn transpose(_: &Context<'_>, inst: view::Transpose<'_>) -> Check {
    let (matrix, ty) = (inst.matrix().ty(), inst.ty());
    let (rows, columns) = (matrix.element().count(), matrix.count());
    must_be!(
        ty.count() == rows && ty.element().count() == columns,
        TYPES,
        inst.result_type(),
        "a matrix of {rows} columns and {columns} rows, the reverse of {matrix}"
    );
    Ok(())
}
