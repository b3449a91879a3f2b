//! Arithmetic on scalars, vectors and matrices.

use super::encodings::ieee_operands;
use super::prelude::*;
use super::shapes::same_shape;

rules! {
    TYPES = "arithmetic/types", "Arithmetic Instructions", "An arithmetic instruction's result and operands have the types that its opcode works on.";
    DIMENSIONS = "arithmetic/matrix-dimensions", "Arithmetic Instructions", "The rows and columns of a product's factors fit each other and its result.";
}

const MATRICES: Class = Class::COOPERATIVE_MATRIX;
const KHR_MATRICES: Class = Class::COOPERATIVE_MATRIX_KHR;
const INTEGERS: Want = RESULT_SIZED.or_shapes(MATRICES);
const MATRIX: Want = FLOAT.shapes(Class::MATRIX);
const MATRIX_FACTOR: Want = MATRIX.scalar_of(Subject::Result);
const VECTOR_FACTOR: Want = FLOAT.vector().scalar_of(Subject::Result);
const SCALAR_FACTOR: Want = NUMBER.scalar_of(Subject::Result);
const SCALABLE: Want = Want::custom("a float matrix or a cooperative matrix", |ty, _| {
    ty.is(Class::MATRIX, Class::FLOAT) || ty.is_cooperative_matrix()
});
const UNSIGNED_PAIR: Want =
    Want::custom("a structure of two equal unsigned integer scalars or vectors", |ty, _| is_pair(ty, Class::UNSIGNED));
const INT_PAIR: Want =
    Want::custom("a structure of two equal integer scalars or vectors", |ty, _| is_pair(ty, Class::INT));

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: signatures! {
        check_inline(TYPES);
        FAdd | FSub | FDiv | FNegate: (LIKE_RESULT, LIKE_RESULT) -> FLOATS.or_shapes(MATRICES) => sizes => ieee_operands;
        FMul: (LIKE_RESULT, LIKE_RESULT) -> FLOATS.or_shapes(KHR_MATRICES) => sizes => ieee_operands;
        FmaKHR: (LIKE_RESULT, LIKE_RESULT, LIKE_RESULT) -> FLOATS.or_shapes(MATRICES) => sizes => ieee_operands;
        FRem | FMod: (RESULT, RESULT) -> FLOATS => ieee_operands;
        IAdd | ISub | SDiv | SNegate: (INTEGERS, INTEGERS) -> INTS.or_shapes(MATRICES) => sizes;
        IMul: (INTEGERS, INTEGERS) -> INTS.or_shapes(KHR_MATRICES) => sizes;
        SRem | SMod: (RESULT_SIZED, RESULT_SIZED) -> INTS;
        UDiv: (LIKE_RESULT, LIKE_RESULT) -> UNSIGNEDS.or_shapes(MATRICES) => sizes;
        UMod: (RESULT, RESULT) -> UNSIGNEDS;
        IAddCarry | ISubBorrow | UMulExtended: (RESULT_PART, RESULT_PART) -> UNSIGNED_PAIR;
        SMulExtended: (RESULT_PART, RESULT_PART) -> INT_PAIR;
        VectorTimesScalar: (RESULT, RESULT_PART) -> FLOAT.vector() => ieee_operands;
        MatrixTimesScalar: (RESULT, SCALAR_FACTOR) -> SCALABLE => ieee_operands;
        VectorTimesMatrix: (VECTOR_FACTOR, MATRIX_FACTOR) -> FLOAT.vector() => vector_times_matrix => ieee_operands;
        MatrixTimesVector: (MATRIX_FACTOR, VECTOR_FACTOR) -> FLOAT.vector() => matrix_times_vector => ieee_operands;
        MatrixTimesMatrix: (MATRIX_FACTOR, MATRIX_FACTOR) -> MATRIX => matrix_times_matrix => ieee_operands;
        OuterProduct: (RESULT_PART, VECTOR_FACTOR) -> MATRIX => outer_product => ieee_operands;
    },
    ..Family::EMPTY
};

fn is_pair(ty: Type<'_>, components: Class) -> bool {
    let first = ty.member(0);
    ty.is_struct() && ty.count() == 2 && first == ty.member(1) && first.is(Class::SCALAR_OR_VECTOR, components)
}

/// Compares what a signature cannot: the sizes that ids give.
#[inline]
fn sizes(cx: &Context<'_>, inst: InstRef<'_>) -> Check {
    #[cold]
    fn compare(inst: InstRef<'_>) -> Check {
        let mut operands = inst.input_ids().filter(|_| inst.ty().class().intersects(SIZED_BY_ID));
        operands.try_for_each(|operand| same_shape(inst.ty(), operand, &TYPES))
    }
    if cx.state.values.has_sizes_by_id.get() { compare(inst) } else { Ok(()) }
}

fn vector_times_matrix(_: &Context<'_>, product: view::VectorTimesMatrix<'_>) -> Check {
    let matrix = product.matrix().ty();
    let (rows, columns) = (matrix.element().count(), matrix.count());
    must_be!(
        product.vector().ty().count() == rows,
        DIMENSIONS,
        product.vector(),
        "a vector of {rows} components, one for each row of {matrix}"
    );
    must_be!(
        product.ty().count() == columns,
        DIMENSIONS,
        product.result_type(),
        "a vector of {columns} components, one for each column of {matrix}"
    );
    Ok(())
}

fn matrix_times_vector(_: &Context<'_>, product: view::MatrixTimesVector<'_>) -> Check {
    let matrix = product.matrix().ty();
    let (column, columns) = (matrix.element(), matrix.count());
    must_be!(product.ty() == column, DIMENSIONS, product.result_type(), "{column}, like the columns of {matrix}");
    must_be!(
        product.vector().ty().count() == columns,
        DIMENSIONS,
        product.vector(),
        "a vector of {columns} components, one for each column of {matrix}"
    );
    Ok(())
}

fn matrix_times_matrix(_: &Context<'_>, product: view::MatrixTimesMatrix<'_>) -> Check {
    let (left, right, ty) = (product.left_matrix().ty(), product.right_matrix().ty(), product.ty());
    must_be!(
        right.element().count() == left.count(),
        DIMENSIONS,
        product.right_matrix(),
        "a matrix of {} rows, one for each column of {left}",
        left.count()
    );
    must_be!(
        ty.element() == left.element() && ty.count() == right.count(),
        DIMENSIONS,
        product.result_type(),
        "a matrix of {} columns of {}",
        right.count(),
        left.element()
    );
    Ok(())
}

fn outer_product(_: &Context<'_>, product: view::OuterProduct<'_>) -> Check {
    let (vector, ty) = (product.vector_2(), product.ty());
    must_be!(
        vector.ty().count() == ty.count(),
        DIMENSIONS,
        vector,
        "a vector of {} components, one for each column of {ty}",
        ty.count()
    );
    Ok(())
}
