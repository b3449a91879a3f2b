//! The instructions that only cooperative matrices have.

use super::prelude::*;
use super::shapes::Layout;
use CooperativeMatrixUse as Use;

rules! {
    TYPES = "cooperative-matrix/types", "SPV_KHR_cooperative_matrix", "A cooperative matrix instruction's result and operands have the types that its opcode works on.";
    MULTIPLY = "cooperative-matrix/multiply", "SPV_KHR_cooperative_matrix", "A multiply-add takes an M x K matrix A, a K x N matrix B and an M x N accumulator, all of one scope.";
    CONVERSION = "cooperative-matrix/conversion", "SPV_NV_cooperative_matrix2", "A conversion keeps a matrix's scope and size, and changes its use only to or from an accumulator, with a capability for that.";
    REDUCE = "cooperative-matrix/reduce", "SPV_NV_cooperative_matrix2", "A reduction combines the rows, the columns or the 2 x 2 blocks of an accumulator, and its result has the size that remains.";
    FUNCTION = "cooperative-matrix/function", "SPV_NV_cooperative_matrix2", "A function that combines or maps a matrix's elements takes what it is passed, and returns an element.";
}

pub(super) const MATRIX: Want =
    Want::custom("a KHR cooperative matrix", |ty, _| ty.opcode() == Op::TypeCooperativeMatrixKHR);
const NV_MATRIX: Want = Want::custom("an NV cooperative matrix", |ty, _| ty.opcode() == Op::TypeCooperativeMatrixNV);

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: signatures! {
        check(TYPES);
        CooperativeMatrixLengthKHR | CooperativeMatrixLengthNV: () -> UINT32 => length;
        CooperativeMatrixGetCoordinateEXT: (MATRIX, INT32) -> INT32.vector().counts(&[2]);
        CooperativeMatrixMulAddKHR: (MATRIX, MATRIX, MATRIX) -> MATRIX => multiply_add;
        CooperativeMatrixMulAddNV: (NV_MATRIX, NV_MATRIX, NV_MATRIX) -> NV_MATRIX => multiply_add;
        CooperativeMatrixConvertUseEXT: (MATRIX) -> MATRIX => convert_use;
        CooperativeMatrixTransposeNV: (MATRIX) -> MATRIX => transpose;
        CooperativeMatrixReduceEXT: (MATRIX.scalar_of(Subject::Result)) -> MATRIX => reduce;
        CooperativeMatrixPerElementOpEXT: (RESULT) -> MATRIX => per_element;
    },
    ..Family::EMPTY
};

fn length(_: &Context<'_>, inst: view::CooperativeMatrixLengthKHR<'_>) -> Check {
    let khr = inst.opcode() == Op::CooperativeMatrixLengthKHR;
    let (ty, wanted) = (inst.type_(), if khr { Op::TypeCooperativeMatrixKHR } else { Op::TypeCooperativeMatrixNV });
    ensure!(
        ty.opcode() == wanted,
        TYPES, ty, "the Type of {} must be an {wanted}, but {ty} is an {}", inst.title(), ty.opcode();
        .related(ty.def(), "defined here")
    );
    Ok(())
}

fn check_result(inst: InstRef<'_>, layout: Layout, rule: &'static crate::Rule) -> Check {
    inst.result_type().map_or(Ok(()), |ty| layout.check(ty, rule))
}

fn multiply_add(_: &Context<'_>, inst: view::CooperativeMatrixMulAddNV<'_>) -> Check {
    let [a, b, c] = [inst.a(), inst.b(), inst.c()].map(|matrix| Layout::of(matrix.ty()));
    // The first operand that fixes a size decides it for the others.
    let (m, k, n) = (a.rows.or(c.rows), a.columns.or(b.rows), b.columns.or(c.columns));
    let scope = a.scope.or(b.scope).or(c.scope);
    let layout = |rows, columns, role| Layout { scope, rows, columns, role: Some(role) };
    let accumulator = layout(m, n, Use::MatrixAccumulatorKHR);
    let wanted = [layout(m, k, Use::MatrixAKHR), layout(k, n, Use::MatrixBKHR), accumulator];
    for ((matrix, found), wanted) in [(inst.a(), a), (inst.b(), b), (inst.c(), c)].into_iter().zip(wanted) {
        wanted.check(matrix, &MULTIPLY)?;
        must_be!(
            found.role.is_some() || inst.opcode() == Op::CooperativeMatrixMulAddNV,
            MULTIPLY,
            matrix,
            "a matrix whose use is not left to specialization"
        );
    }
    check_result(*inst, accumulator, &MULTIPLY)
}

/// Checks the layouts on both sides of a conversion between cooperative matrices.
pub(super) fn converted_layout(cx: &Context<'_>, inst: InstRef<'_>) -> Check {
    let matrix = first_operand(inst);
    let (from, to) = (Layout::of(matrix.ty()), Layout::of(inst.ty()));
    if inst.result().is_some_and(|result| result.has_decoration(Decoration::CooperativeMatrixTransposeEXT)) {
        must_be!(
            matches!(to.role, None | Some(Use::MatrixAKHR | Use::MatrixBKHR)),
            CONVERSION,
            inst.result_type(),
            "an A or a B matrix, because it is decorated CooperativeMatrixTransposeEXT"
        );
        return to.transposed().with_role(Use::MatrixAccumulatorKHR).check(matrix, &CONVERSION);
    }
    if let Some((from, to)) = from.role.zip(to.role).filter(|(from, to)| from != to) {
        ensure!(
            from == Use::MatrixAccumulatorKHR || to == Use::MatrixAccumulatorKHR,
            CONVERSION,
            matrix,
            "{} cannot turn {from} into {to}: one side must be MatrixAccumulatorKHR",
            inst.title()
        );
        ensure!(
            cx.has(Capability::CooperativeMatrixConversionsEXT)
                || (from == Use::MatrixAccumulatorKHR && cx.has(Capability::CooperativeMatrixConversionsNV)),
            CONVERSION, matrix, "{} needs a capability to turn {from} into {to}", inst.title();
            .help("declare `OpCapability CooperativeMatrixConversionsEXT`")
        );
    }
    to.with_role(None).check(matrix, &CONVERSION)
}

fn convert_use(cx: &Context<'_>, inst: view::CooperativeMatrixConvertUseEXT<'_>) -> Check {
    let (matrix, ty) = (inst.matrix(), inst.ty());
    let (from, to) = (matrix.ty().scalar(), ty.scalar());
    must_be!(
        from == to || (from.is_int() && to.is_int() && from.width() == to.width()),
        TYPES,
        matrix,
        "a matrix of {to}, like the result"
    );
    let use_of = |ty: Type<'_>| ty.cast::<view::TypeCooperativeMatrixKHR>().map(|matrix| matrix.use_().id());
    let role = Layout::of(ty).role;
    ensure!(
        use_of(matrix.ty()) != use_of(ty) && (role.is_none() || role != Layout::of(matrix.ty()).role),
        CONVERSION,
        matrix,
        "{} must change the use, but {matrix} has that of the result already",
        inst.title()
    );
    for role in [Layout::of(matrix.ty()).role, role].into_iter().flatten() {
        ensure!(
            matches!(role, Use::MatrixAKHR | Use::MatrixBKHR | Use::MatrixAccumulatorKHR),
            CONVERSION,
            matrix,
            "{} converts between an accumulator and an A or a B matrix, but one of its matrices has the use {role}",
            inst.title()
        );
    }
    converted_layout(cx, *inst)
}

fn transpose(_: &Context<'_>, inst: view::CooperativeMatrixTransposeNV<'_>) -> Check {
    let from = Layout::of(inst.matrix().ty());
    from.with_role(Use::MatrixAccumulatorKHR).check(inst.matrix(), &CONVERSION)?;
    check_result(*inst, from.transposed().with_role(Use::MatrixBKHR), &CONVERSION)
}

fn reduce(_: &Context<'_>, inst: view::CooperativeMatrixReduceEXT<'_>) -> Check {
    use CooperativeMatrixReduce as Reduce;
    let from = Layout::of(inst.matrix().ty()).with_role(Use::MatrixAccumulatorKHR);
    from.check(inst.matrix(), &REDUCE)?;
    let (rows, columns) = match inst.reduce() {
        Reduce::Row => (from.rows, None),
        Reduce::Column => (None, from.columns),
        Reduce::CooperativeMatrixReduce2x2 => {
            must_be!(
                [from.rows, from.columns].into_iter().flatten().all(|size| size % 2 == 0),
                REDUCE,
                inst.matrix(),
                "a matrix with even numbers of rows and columns, to reduce it by 2x2"
            );
            (from.rows.map(|rows| rows / 2), from.columns.map(|columns| columns / 2))
        }
        both if both == Reduce::Row | Reduce::Column => (None, None),
        other => {
            fail!(REDUCE, inst, "the Reduce operand must be Row, Column, both, or 2x2 alone, but is {:#x}", other.0)
        }
    };
    check_result(*inst, Layout { rows, columns, ..from }, &REDUCE)?;

    let (function, element) = (inst.combine_func(), inst.ty().scalar());
    let signature = element_function(*inst, function, 2)?;
    for (parameter, index) in signature.members().zip(0..) {
        parameter_is(parameter == element, function, index, &element)?;
    }
    Ok(())
}

fn per_element(_: &Context<'_>, inst: view::CooperativeMatrixPerElementOpEXT<'_>) -> Check {
    let (function, ty) = (inst.func(), inst.ty());
    // The row, the column and the element come before the instruction's further operands.
    let signature = element_function(*inst, function, 3 + inst.operands().len())?;
    for index in [0, 1] {
        parameter_is(signature.member(index).is_int32(), function, index, &"a 32-bit integer")?;
    }
    for (argument, index) in std::iter::once(inst.matrix()).chain(inst.operands()).zip(2..) {
        let mut passed = argument.ty();
        if passed.is_cooperative_matrix() {
            must_be!(passed == ty, TYPES, argument, "{ty}, like every matrix that it is given");
            passed = ty.scalar();
        }
        parameter_is(signature.member(index) == passed, function, index, &passed)?;
    }
    Ok(())
}

/// The type of a function that must return an element of the result.
fn element_function<'m>(inst: InstRef<'m>, id: IdRef<'m>, parameters: usize) -> Check<Type<'m>> {
    let (title, element) = (inst.title(), inst.ty().scalar());
    let Some(function) = id.cast::<view::Function>() else {
        fail!(
            FUNCTION, id, "{title} needs a function, but {id} comes from {}", id.opcode();
            .related(id.def(), "defined here")
        )
    };
    let signature = function.function_type().as_type();
    ensure!(
        signature.return_type() == element && signature.members().len() == parameters,
        FUNCTION, id, "{title} needs a function of {parameters} parameters that returns {element}, but {id} is {signature}";
        .related(id.def(), "defined here")
    );
    Ok(signature)
}

fn parameter_is(holds: bool, function: IdRef<'_>, index: u32, wanted: &dyn std::fmt::Display) -> Check {
    ensure!(
        holds,
        FUNCTION, function, "parameter {index} of {function}, counted from 0, must be {wanted} to take what it is passed";
        .related(function.def(), "defined here")
    );
    Ok(())
}
