//! `NonSemantic.Shader.DebugInfo` and `OpenCL.DebugInfo.100`.
//!
//! The two number their instructions alike, and the first has constants where the second has literals.

use super::origin::{ANY, FUNCTION, Origin, Origins, STRING, U32, is_u32};
use super::source_text;
use crate::rules::prelude::*;
use view::shader_debug;

rules! {
    OPERANDS = "debug-info/operands", "NonSemantic.Shader.DebugInfo", "Each operand of a debug instruction is defined by the kind of instruction that it asks for.";
    COUNT = "debug-info/component-count", "NonSemantic.Shader.DebugInfo", "A debug vector has 1 to 4 components, and a debug matrix 1 to 4 vectors.";
    DEFINITION = "debug-info/function-definition", "NonSemantic.Shader.DebugInfo", "DebugFunctionDefinition stands in the first block of the function that it names.";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

/// Which instruction of either set defines `id`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn debug_op(id: IdRef<'_>) -> Option<ShaderDebug> {
    let (set, number) = id.def()?.ext()?;
    matches!(set, ExtSet::ShaderDebug | ExtSet::OpenClDebug).then_some(ShaderDebug(number))
}

/// A number that one set gives as a constant, and the other as a literal.
fn number(operand: IdRef<'_>) -> Option<u64> {
    if operand.operand()?.kind().is_id_use() { operand.const_u64() } else { Some(operand.id().0.into()) }
}

macro_rules! is {
    ($id:expr, $($op:ident)|+) => {
        matches!(debug_op($id), Some($(ShaderDebug::$op)|+))
    };
}

macro_rules! debug {
    ($first:ident $(| $op:ident)*) => {
        Origin::new(concat!("a ", stringify!($first) $(, " or a ", stringify!($op))*), |id| is!(id, $first $(| $op)*))
    };
}

const SOURCE: Origin = debug!(DebugSource);
const BASIC: Origin = debug!(DebugTypeBasic);
const SIGNATURE: Origin = debug!(DebugTypeFunction);
const INLINED_AT: Origin = debug!(DebugInlinedAt);
const LOCAL: Origin = debug!(DebugLocalVariable);
const EXPRESSION: Origin = debug!(DebugExpression);
const SCOPE: Origin =
    Origin::new("a scope: a compilation unit, a function, a lexical block or a composite type", |id| {
        is!(id, DebugCompilationUnit | DebugFunction | DebugLexicalBlock | DebugTypeComposite)
    });
const TYPE: Origin = Origin::new("a debug type", is_type);
const GENERIC_TYPE: Origin = Origin::new("a debug type or a template parameter", is_generic_type);
const RETURN_TYPE: Origin = Origin::new("void or a debug type", |id| id.as_type().is_void() || is_generic_type(id));
const CLASS: Origin = Origin::new("the DebugTypeComposite of a class or a structure", |id| {
    let tag = || number(shader_debug::DebugTypeComposite(id.def()?).tag());
    let inheriting = [OpenClDebugCompositeType::Class, OpenClDebugCompositeType::Structure];
    is!(id, DebugTypeComposite) && inheriting.iter().any(|kind| tag() == Some(kind.0.into()))
});

const CONSTANT: Origin = Origin::opcode("an OpConstant", Op::Constant);
const CONSTANT_OR_NONE: Origin =
    Origin::new("an OpConstant or DebugInfoNone", |id| id.opcode() == Op::Constant || is!(id, DebugInfoNone));
const FUNCTION_OR_NONE: Origin =
    Origin::new("an OpFunction or DebugInfoNone", |id| id.opcode() == Op::Function || is!(id, DebugInfoNone));
const POSITIVE: Origin = Origin::new("a positive integer constant", is_positive);
const SPECIALIZABLE_U32: Origin =
    Origin::new("a constant of type u32, specializable or not", |id| is_valued_constant(id) && is_u32(id.ty()));
const GLOBAL: Origin = Origin::new("a variable, a constant or DebugInfoNone", |id| {
    id.opcode().is_variable() || id.is_constant() || is!(id, DebugInfoNone)
});
const DECLARED: Origin = Origin::new("a variable or a function parameter", |id| {
    id.opcode().is_variable() || id.opcode() == Op::FunctionParameter
});
const INTEGER: Origin = Origin::new("an integer scalar", |id| id.ty().is_int());
const INDEX: Origin = Origin::new("an integer OpConstant, or a debug variable of an integer type", |id| {
    let integers = [OpenClDebugBaseTypeAttributeEncoding::Signed, OpenClDebugBaseTypeAttributeEncoding::Unsigned];
    id.ty().is_int() && id.opcode() == Op::Constant
        || variable_type(id).is_some_and(|(encoding, _)| integers.contains(&encoding))
});
/// A shader gives 0 for a runtime array.
const SHADER_LENGTH: Origin =
    Origin::new("a 32-bit or 64-bit integer constant, or a debug variable of such an unsigned type", |id| {
        is_length(id, is_valued_constant)
    });
const KERNEL_LENGTH: Origin =
    Origin::new("a positive 32-bit or 64-bit integer constant, or a debug variable of such an unsigned type", |id| {
        is_length(id, is_positive)
    });

fn is_type(id: IdRef<'_>) -> bool {
    debug_op(id).is_some_and(|op| {
        (ShaderDebug::DebugTypeBasic..=ShaderDebug::DebugTypeTemplate).contains(&op)
            || (ShaderDebug::DebugTypeMatrix..=ShaderDebug::DebugTypeCooperativeMatrixKHR).contains(&op)
            || op == ShaderDebug::DebugInfoNone
    })
}

fn is_generic_type(id: IdRef<'_>) -> bool {
    is_type(id) || is!(id, DebugTypeTemplateParameter | DebugTypeTemplateTemplateParameter)
}

fn is_positive(id: IdRef<'_>) -> bool {
    id.const_u64().is_some_and(|value| value > 0)
}

fn is_valued_constant(id: IdRef<'_>) -> bool {
    id.opcode() == Op::Constant || id.opcode().is_spec_constant()
}

fn is_length(id: IdRef<'_>, is_constant: fn(IdRef<'_>) -> bool) -> bool {
    is_constant(id) && id.ty().is_int() && matches!(id.ty().width(), 32 | 64)
        || matches!(variable_type(id), Some((OpenClDebugBaseTypeAttributeEncoding::Unsigned, 32 | 64)))
}

/// The encoding and the size of a debug variable's type, if that is a basic one.
fn variable_type(id: IdRef<'_>) -> Option<(OpenClDebugBaseTypeAttributeEncoding, u64)> {
    let variable = id.def().filter(|_| is!(id, DebugLocalVariable | DebugGlobalVariable))?;
    let ty = shader_debug::DebugLocalVariable(variable).type_();
    let basic = shader_debug::DebugTypeBasic(ty.def().filter(|_| is!(ty, DebugTypeBasic))?);
    Some((OpenClDebugBaseTypeAttributeEncoding(number(basic.encoding())?.try_into().ok()?), basic.size().const_u64()?))
}

const NAME: Origin = STRING;
const LINE: Origin = U32;
const COLUMN: Origin = U32;
const FLAGS: Origin = U32;

origins! { ShaderDebug, kernel;
    DebugCompilationUnit => [U32, U32, SOURCE, U32];
    DebugSource => [STRING, STRING];
    DebugSourceContinued | DebugStoragePath => [STRING];
    DebugBuildIdentifier => [STRING, FLAGS];
    DebugEntryPoint => [debug!(DebugFunction), debug!(DebugCompilationUnit), STRING, STRING];

    DebugTypeBasic => [NAME, CONSTANT, U32, FLAGS, U32];
    DebugTypePointer => [TYPE, U32, FLAGS];
    DebugTypeQualifier => [TYPE, U32];
    DebugTypeArray if kernel => [TYPE], many [KERNEL_LENGTH];
    DebugTypeArray => [TYPE], many [SHADER_LENGTH];
    DebugTypeVector => [BASIC, U32];
    DebugTypeVectorIdEXT => [BASIC, SPECIALIZABLE_U32];
    DebugTypeMatrix => [debug!(DebugTypeVector), U32];
    DebugTypeCooperativeMatrixKHR => [BASIC, SPECIALIZABLE_U32, SPECIALIZABLE_U32, SPECIALIZABLE_U32, SPECIALIZABLE_U32];
    DebugTypedef => [NAME, BASIC, SOURCE, LINE, COLUMN, SCOPE];
    DebugTypeFunction => [FLAGS, RETURN_TYPE], many [GENERIC_TYPE];
    DebugTypeEnum => [NAME, TYPE, SOURCE, LINE, COLUMN, SCOPE, POSITIVE, FLAGS], many [CONSTANT, NAME];
    DebugTypeComposite => [NAME, ANY, SOURCE, LINE, COLUMN, SCOPE, NAME, CONSTANT_OR_NONE, FLAGS],
        many [debug!(DebugTypeMember | DebugFunction | DebugTypeInheritance)];
    DebugTypeMember if kernel =>
        [NAME, GENERIC_TYPE, SOURCE, LINE, COLUMN, debug!(DebugTypeComposite), CONSTANT, CONSTANT, FLAGS, CONSTANT];
    DebugTypeMember => [NAME, GENERIC_TYPE, SOURCE, LINE, COLUMN, CONSTANT, CONSTANT, FLAGS, CONSTANT];
    DebugTypeInheritance if kernel => [CLASS, CLASS, CONSTANT, CONSTANT];
    DebugTypeInheritance => [CLASS, CONSTANT, CONSTANT, FLAGS];
    DebugTypeTemplate => [debug!(DebugTypeComposite | DebugFunction)],
        many [debug!(DebugTypeTemplateParameter | DebugTypeTemplateTemplateParameter)];
    DebugTypeTemplateParameter => [NAME, TYPE, CONSTANT_OR_NONE, SOURCE, LINE, COLUMN];

    DebugGlobalVariable => [NAME, TYPE, SOURCE, LINE, COLUMN, SCOPE, NAME, GLOBAL, ANY, debug!(DebugTypeMember)];
    DebugLocalVariable => [NAME, GENERIC_TYPE, SOURCE, LINE, COLUMN, SCOPE, FLAGS, U32];
    DebugFunctionDeclaration => [NAME, SIGNATURE, SOURCE, LINE, COLUMN, SCOPE, NAME, FLAGS];
    DebugFunction if kernel =>
        [NAME, SIGNATURE, SOURCE, LINE, COLUMN, SCOPE, NAME, FLAGS, LINE, FUNCTION_OR_NONE, debug!(DebugFunctionDeclaration)];
    DebugFunction => [NAME, SIGNATURE, SOURCE, LINE, COLUMN, SCOPE, NAME, FLAGS, LINE, debug!(DebugFunctionDeclaration)];
    DebugFunctionDefinition => [debug!(DebugFunction), FUNCTION];

    DebugLexicalBlock => [SOURCE, LINE, COLUMN, SCOPE, NAME];
    DebugScope => [SCOPE, INLINED_AT];
    DebugInlinedAt => [LINE, SCOPE, INLINED_AT];
    DebugLine => [SOURCE, LINE, LINE, COLUMN, COLUMN];
    DebugDeclare => [LOCAL, DECLARED, EXPRESSION], many [INTEGER];
    DebugValue => [LOCAL, ANY, EXPRESSION], many [INDEX];
    DebugOperation => [], many [U32];
    DebugExpression => [], many [debug!(DebugOperation)];
}

#[inline(never)]
pub(super) fn check<'m>(cx: &Context<'m>, inst: view::ExtInst<'m>, set: ExtSet, op: ShaderDebug) -> Check {
    macro_rules! position {
        ($layout:ident) => {{
            let declaration = shader_debug::$layout(*inst);
            source_text::check_position(cx, [declaration.source(), declaration.line(), declaration.column()])
        }};
    }
    // Lines are the most frequent, so their operands are tested and read at once.
    if op == ShaderDebug::DebugLine
        && let line = shader_debug::DebugLine(*inst)
        && is!(line.source(), DebugSource)
        && let Some(range) = source_text::Range::of(line)
    {
        return range.check(cx, line);
    }
    origins(op, set == ExtSet::OpenClDebug).check(inst, &OPERANDS)?;
    match op {
        ShaderDebug::DebugTypedef
        | ShaderDebug::DebugTypeEnum
        | ShaderDebug::DebugTypeComposite
        | ShaderDebug::DebugTypeMember
        | ShaderDebug::DebugGlobalVariable
        | ShaderDebug::DebugLocalVariable
        | ShaderDebug::DebugFunctionDeclaration
        | ShaderDebug::DebugFunction => position!(DebugTypedef),
        ShaderDebug::DebugTypeTemplateParameter => position!(DebugTypeTemplateParameter),
        ShaderDebug::DebugLexicalBlock => position!(DebugLexicalBlock),
        ShaderDebug::DebugTypeVector => {
            count(inst, shader_debug::DebugTypeVector(*inst).component_count(), "components")
        }
        ShaderDebug::DebugTypeMatrix => count(inst, shader_debug::DebugTypeMatrix(*inst).vector_count(), "vectors"),
        ShaderDebug::DebugTypeVectorIdEXT | ShaderDebug::DebugTypeCooperativeMatrixKHR => {
            super::require_version(inst, "", 101)
        }
        ShaderDebug::DebugFunctionDefinition => definition(shader_debug::DebugFunctionDefinition(*inst)),
        _ => Ok(()),
    }
}

fn count<'m>(inst: view::ExtInst<'m>, operand: IdRef<'m>, what: &str) -> Check {
    let count = number(operand).unwrap_or(0);
    ensure!((1..=4).contains(&count), COUNT, operand, "a {} has 1 to 4 {what}, not {count}", inst.title());
    Ok(())
}

fn definition(inst: shader_debug::DebugFunctionDefinition<'_>) -> Check {
    let Some(block) = inst.block() else { return Ok(()) };
    let (function, named) = (block.function(), inst.definition());
    ensure!(
        function.id() == named,
        DEFINITION, named, "DebugFunctionDefinition names {named}, but stands in {}", function.id();
        .related(function, "the function that it stands in")
    );
    ensure!(
        block.previous().is_none(),
        DEFINITION, *inst, "DebugFunctionDefinition must stand in the first block of {named}";
        .related(function.entry(), "the first block")
    );
    Ok(())
}
