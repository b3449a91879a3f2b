//! Conversions between cooperative matrices and arrays, from `SPV_QCOM_cooperative_matrix_conversion`.

use super::cooperative_matrices::MATRIX;
use super::prelude::*;
use super::shapes::Layout;

rules! {
    ARRAYS = "cooperative-array/types", "SPV_QCOM_cooperative_matrix_conversion", "Array casts and sub-arrays are of 32-bit integers or of 16-bit or 32-bit floats, and a cast keeps the size.";
    MATRIX_SHAPE = "cooperative-array/matrix", "SPV_QCOM_cooperative_matrix_conversion", "A matrix that converts to or from arrays has Subgroup scope, a supported component type, and 256 bits along K.";
    ARRAY_SHAPE = "cooperative-array/row", "SPV_QCOM_cooperative_matrix_conversion", "The array holds one row or column of the matrix, as its components or packed into 32-bit unsigned integers.";
}

/// The bits in a row of an A matrix, or in a column of a B matrix.
const K_BITS: u64 = 256;

const ARRAY: Want = Want::custom("a sized array", |ty, _| ty.is_sized_array());
const NUMBERS: Want = Want::custom("a sized array of 32-bit integers, or of 16-bit or 32-bit floats", |ty, _| {
    ty.is_sized_array() && (ty.element().is_int32() || is_half_or_float(ty.element()))
});

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: signatures! {
        check(ARRAYS);
        BitCastArrayQCOM: (NUMBERS) -> NUMBERS => cast;
        ExtractSubArrayQCOM: (NUMBERS, INT32) -> NUMBERS => sub_array;
        CompositeConstructCoopMatQCOM: (ARRAY) -> MATRIX => conversion;
        CompositeExtractCoopMatQCOM: (MATRIX) -> ARRAY => conversion;
    },
    ..Family::EMPTY
};

fn is_half_or_float(ty: Type<'_>) -> bool {
    ty.is_float() && ty.contains(Contents::FLOAT16 | Contents::FLOAT32)
}

fn bits(array: Type<'_>) -> Option<u64> {
    fixed_count(array).map(|length| length.saturating_mul(array.element().width().into()))
}

fn cast(_: &Context<'_>, inst: view::BitCastArrayQCOM<'_>) -> Check {
    let (source, ty) = (inst.source_array(), inst.ty());
    must_be!(may_equal(bits(source.ty()), bits(ty)), ARRAYS, source, "as large, in bits, as the result ({ty})");
    Ok(())
}

fn sub_array(_: &Context<'_>, inst: view::ExtractSubArrayQCOM<'_>) -> Check {
    let (source, element) = (inst.source_array(), inst.ty().element());
    must_be!(source.ty().element() == element, ARRAYS, source, "an array of {element}, like the result");
    Ok(())
}

fn conversion(_: &Context<'_>, inst: InstRef<'_>) -> Check {
    let value = first_operand(inst);
    let (result, operand) = ((inst.result_type(), inst.ty()), (Some(value), value.ty()));
    let ((matrix_place, matrix), (array_place, array)) =
        if inst.ty().is_cooperative_matrix() { (result, operand) } else { (operand, result) };
    let (layout, component, element) = (Layout::of(matrix), matrix.scalar(), array.element());
    must_be!(
        may_equal(layout.scope.map(Scope), Some(Scope::Subgroup)),
        MATRIX_SHAPE,
        matrix_place,
        "a matrix of Subgroup scope"
    );
    must_be!(layout.role.is_some(), MATRIX_SHAPE, matrix_place, "a matrix whose use is not left to specialization");

    let accumulator = layout.role == Some(CooperativeMatrixUse::MatrixAccumulatorKHR);
    let integer_width = if accumulator { 32 } else { 8 };
    must_be!(
        is_half_or_float(component) || (component.is_int() && component.width() == integer_width),
        MATRIX_SHAPE,
        matrix_place,
        "made of {integer_width}-bit integers, or of 16-bit or 32-bit floats, for its use"
    );
    let by_columns = layout.role == Some(CooperativeMatrixUse::MatrixBKHR);
    let (length, line) = if by_columns { (layout.rows, "column") } else { (layout.columns, "row") };
    let line_bits = length.map(|length| u64::from(length) * u64::from(component.width()));
    must_be!(
        accumulator || may_equal(line_bits, Some(K_BITS)),
        MATRIX_SHAPE,
        matrix_place,
        "a matrix with {K_BITS} bits in each {line}"
    );

    must_be!(
        element == component || (element.is_unsigned() && element.width() == 32),
        ARRAY_SHAPE,
        array_place,
        "an array of {component}, or of u32 that they are packed into"
    );
    must_be!(
        may_equal(bits(array), if accumulator { line_bits } else { Some(K_BITS) }),
        ARRAY_SHAPE,
        array_place,
        "as large, in bits, as one {line} of {matrix}"
    );
    Ok(())
}
