//! Dense debug information.

use super::shader::{Id, Shader, Shape, emit};

pub const SHAPES: &[Shape] = &[Shape::new("lines", 8_000, lines), Shape::new("debug-info", 3_000, debug_info)];

/// Calls in one block, each with a line and a name.
fn lines(s: &mut Shader, size: u32, value: Id) -> Id {
    emit!(s.strings, r#"%file = OpString "lines.vert""#);
    let function = s.function(|s, parameter| {
        emit!(s.code, "OpLine %file 1 1");
        s.square(parameter)
    });
    (0..size).fold(value, |value, line| {
        emit!(s.code, "OpLine %file {} 1", line + 2);
        let result = s.value(format!("OpFunctionCall %uint {function} {value}"));
        emit!(s.names, r#"OpName {result} "step""#);
        s.value(format!("OpIAdd %uint {result} %seed"))
    })
}

/// Statements that each have a line of source, a variable, and a lexical block inside the one before.
fn debug_info(s: &mut Shader, size: u32, value: Id) -> Id {
    const INFO: &str = "OpExtInst %void %info";
    emit!(
        s.preamble,
        r#"OpExtension "SPV_KHR_non_semantic_info"
           %info = OpExtInstImport "NonSemantic.Shader.DebugInfo.100""#
    );
    emit!(
        s.strings,
        r#"%file = OpString "debug.vert"
           %name = OpString "name"
           %text = OpString "x *= x;
""#
    );
    let width = s.constant(32);
    emit!(s.globals, "%source = {INFO} DebugSource %file %text");
    (0..size).for_each(|_| _ = s.global(format!("{INFO} DebugSourceContinued %text")));
    emit!(
        s.globals,
        "%unit = {INFO} DebugCompilationUnit %c1 %c4 %source %c2
         %debug_uint = {INFO} DebugTypeBasic %name {width} %c4 %c0
         %signature = {INFO} DebugTypeFunction %c3 %void
         %expression = {INFO} DebugExpression"
    );
    let mut scope = s.global(format!("{INFO} DebugFunction %name %signature %source %c1 %c0 %unit %name %c3 %c1"));
    s.value(format!("{INFO} DebugFunctionDefinition {scope} %main"));
    (1..=size).fold(value, |value, line| {
        let (line, variable) = (s.constant(line), s.local("%local_uint"));
        scope = s.global(format!("{INFO} DebugLexicalBlock %source {line} %c0 {scope}"));
        let described = s.global(format!("{INFO} DebugLocalVariable %name %debug_uint %source {line} %c0 {scope} %c4"));
        s.value(format!("{INFO} DebugScope {scope}"));
        s.value(format!("{INFO} DebugLine %source {line} {line} %c1 %c4"));
        s.value(format!("{INFO} DebugDeclare {described} {variable} %expression"));
        let square = s.square(value);
        emit!(s.code, "OpStore {variable} {square}");
        let sum = s.add_loaded(value, variable);
        s.value(format!("OpBitwiseXor %uint {sum} %seed"))
    })
}
