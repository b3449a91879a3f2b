//! Comparisons, logical instructions and selection.

use super::encodings::ieee_operands;
use super::prelude::*;

rules! {
    TYPES = "relational/types", "Relational and Logical Instructions", "A comparison or a logical instruction takes operands of one kind and size, and gives a Boolean for each component.";
    SELECT_TYPES = "select/types", "OpSelect", "OpSelect chooses between two objects of its result type, which is a scalar, a vector, a pointer or, from SPIR-V 1.4, a composite.";
    SELECT_CONDITION = "select/condition", "OpSelect", "The condition of OpSelect has a Boolean for each component or, from SPIR-V 1.4, one for the whole object.";
    SELECT_CAPABILITY = "select/capability", "OpSelect", "Selecting logical pointers needs variable pointers, and selecting images or samplers needs bindless textures.";
}

const FLOAT_OPERAND: Want = FLOATS.count_of(Subject::Result);
const INT_OPERAND: Want = INTS.count_of(Subject::Result);
const FIRST: Subject = Subject::Operand(0);

pub(super) const FAMILY: Family = Family {
    rules: RULES,
    on_instruction: signatures! {
        check_inline(TYPES);
        Any | All: (BOOL.vector()) -> BOOL;
        IsNan | IsInf | IsFinite | IsNormal | SignBitSet | LessOrGreater | Ordered | Unordered
        | FOrdEqual | FOrdNotEqual | FOrdLessThan | FOrdGreaterThan | FOrdLessThanEqual | FOrdGreaterThanEqual
        | FUnordEqual | FUnordNotEqual | FUnordLessThan | FUnordGreaterThan | FUnordLessThanEqual
        | FUnordGreaterThanEqual: (FLOAT_OPERAND, ANY.type_of_operand(0)) -> BOOLS => ieee_operands;
        IEqual | INotEqual | ULessThan | UGreaterThan | ULessThanEqual | UGreaterThanEqual | SLessThan | SGreaterThan
        | SLessThanEqual | SGreaterThanEqual: (INT_OPERAND, INTS.count_of(FIRST).width_of(FIRST)) -> BOOLS;
        LogicalEqual | LogicalNotEqual | LogicalOr | LogicalAnd | LogicalNot: (RESULT, RESULT) -> BOOLS;
        Select => select;
    },
    ..Family::EMPTY
};

fn select(cx: &Context<'_>, select: view::Select<'_>) -> Check {
    let (ty, condition) = (select.ty(), select.condition());
    if !ty.class().intersects(Class::SCALAR_OR_VECTOR) {
        selectable(cx, select)?;
    }
    must_be!(
        condition.ty().is(Class::SCALAR_OR_VECTOR, Class::BOOL),
        SELECT_CONDITION,
        condition,
        "a Boolean scalar or vector"
    );
    let components = if ty.is_vector() { ty.count() } else { 1 };
    if condition.ty().count() != components {
        must_be!(ty.is_vector(), SELECT_CONDITION, condition, "a Boolean scalar to select {ty}");
        must_be!(
            condition.ty().is_bool(),
            SELECT_CONDITION,
            condition,
            "a vector of {components} Booleans, one for each component of the result ({ty})"
        );
        must_be!(
            cx.version >= Version::V1_4,
            SELECT_CONDITION, condition, "a vector to select {ty} in SPIR-V {}", cx.version;
            .help("repeat the condition with `OpCompositeConstruct`, or target SPIR-V 1.4")
        );
    }
    const { Signature::new(ANY, &[ANY, RESULT, RESULT]) }.check_inline(*select, &SELECT_TYPES)
}

/// Checks a result type that is no scalar or vector.
fn selectable(cx: &Context<'_>, select: view::Select<'_>) -> Check {
    let (ty, place) = (select.ty(), select.result_type());
    let needs = |capability: Capability| {
        ensure!(
            cx.has(capability),
            SELECT_CAPABILITY, place, "OpSelect needs the {capability} capability to select {ty}";
            .help(format!("declare `OpCapability {capability}`"))
        );
        Ok(())
    };
    match ty.opcode() {
        Op::TypePointer | Op::TypeUntypedPointerKHR if cx.module.addressing_model() == AddressingModel::Logical => {
            needs(Capability::VariablePointersStorageBuffer)?;
        }
        Op::TypePointer | Op::TypeUntypedPointerKHR => {}
        Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => needs(Capability::BindlessTextureNV)?,
        opcode => {
            must_be!(
                matches!(opcode, Op::TypeMatrix | Op::TypeArray | Op::TypeStruct),
                SELECT_TYPES,
                place,
                "a scalar, a vector, a pointer, a matrix, a sized array or a structure"
            );
            must_be!(
                cx.version >= Version::V1_4,
                SELECT_TYPES, place, "a scalar, a vector or a pointer in SPIR-V {}", cx.version;
                .help("SPIR-V 1.4 selects other composites too")
            );
        }
    }
    Ok(())
}
