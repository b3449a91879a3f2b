//! Source lines and debug scopes.

use pretty_assertions::assert_eq;
use spirea_ir::{At, InstRef, Module};

const TEXT: &str = r#"
OpCapability Shader
%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
OpMemoryModel Logical GLSL450
%file = OpString "a.glsl"
%other = OpString "b.hlsl"
%head = OpString "one
tw"
%rest = OpString "o"
OpSource GLSL 450 %file "// preamble
#line 1
first
sec"
OpSourceContinued "ond"
%void = OpTypeVoid
%uint = OpTypeInt 32 0
%two = OpConstant %uint 2
%action = OpTypeFunction %void
%source = OpExtInst %void %debug DebugSource %other %head
%more = OpExtInst %void %debug DebugSourceContinued %rest
%unit = OpExtInst %void %debug DebugCompilationUnit %two %two %source %two
OpLine %file 7 0
%global = OpUndef %uint
%main = OpFunction %void None %action
%entry = OpLabel
%bare = OpUndef %uint
OpLine %file 1 4
%a = OpUndef %uint
OpLine %file 2 0
%b = OpUndef %uint
%c = OpUndef %uint
OpBranch %next
%next = OpLabel
%d = OpUndef %uint
%scope = OpExtInst %void %debug DebugScope %unit
%line = OpExtInst %void %debug DebugLine %source %two %two %two %two
%e = OpUndef %uint
%f = OpUndef %uint
OpReturn
OpFunctionEnd
"#;

fn module() -> Module {
    spirea_io::parse(TEXT.as_bytes(), &Default::default()).unwrap().module
}

fn inst<'m>(module: &'m Module, name: &str) -> InstRef<'m> {
    module.instructions().find(|inst| inst.result().and_then(|id| id.spelling()) == Some(name)).unwrap()
}

/// The place of each value, with a star if it has a scope.
fn places(module: &Module) -> [String; 8] {
    ["global", "bare", "a", "b", "c", "d", "e", "f"].map(|name| {
        let inst = inst(module, name);
        let line = inst.source_line().map(|at| format!("{}:{}:{}", at.file, at.line, at.column));
        line.unwrap_or_default() + if inst.debug_scope().is_some() { "*" } else { "" }
    })
}

#[test]
fn a_line_holds_to_the_end_of_its_block() {
    let expected = ["a.glsl:7:0", "", "a.glsl:1:4", "a.glsl:2:0", "a.glsl:2:0", "", "b.hlsl:2:2*", "b.hlsl:2:2*"];
    assert_eq!(places(&module()), expected);
}

#[test]
fn embedded_text_is_joined_and_follows_line_directives() {
    let module = module();
    let texts = ["a", "b", "e", "global"].map(|name| inst(&module, name).source_line().unwrap().line_text());
    assert_eq!(texts.each_ref().map(Option::as_deref), [Some("first"), Some("second"), Some("two"), None]);
}

#[test]
fn edits_keep_lines_and_scopes() {
    let mut module = module();
    let expected = places(&module);
    let [a, c, d, e, f] = ["a", "c", "d", "e", "f"].map(|name| inst(&module, name).handle());
    let entry = module.inst(a).block().unwrap().handle();

    module.move_inst(e, At::Before(c)).unwrap();
    assert_eq!(places(&module), expected);
    module.move_inst(a, At::Before(f)).unwrap();
    assert_eq!(places(&module), expected);
    module.split_block(f).unwrap();
    assert_eq!(places(&module), expected);
    module.merge_blocks(entry).unwrap();
    assert_eq!(module.inst(d).block().unwrap().handle(), entry);
    assert_eq!(places(&module), expected);

    let (before, function) = (module.len(), module.block(entry).function().handle());
    assert!(module.prune_markers(function) && module.len() < before);
    assert_eq!(places(&module), expected);
    assert!(!module.prune_markers(function));
}
