//! Errors point into the shader's own source, with either kind of debug information.

use pretty_assertions::assert_eq;
use spirea::spec::TargetEnv;
use spirea::{Renderer, load, validate};

const GLSL: &str = "#version 450
layout(location = 0) flat in int layer;
layout(binding = 0) uniform Camera {
    int zoom;
    int shift;
} camera;
void main() {
    int scaled = layer * 2;
}";

/// What a compiler makes of [`GLSL`]. Lines that start with `[line]` or `[debug]` belong to one kind of information.
const ASSEMBLY: &str = r#"
OpCapability Shader
[debug] %set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %layer %camera
OpExecutionMode %main OriginUpperLeft
%file = OpString "a.frag"
[line] OpSource GLSL 450 %file "TEXT"
[debug] %text = OpString "TEXT"
[debug] %name = OpString "Camera"
OpName %Camera "Camera"
OpDecorate %layer Location 0
OpDecorate %layer Flat
OpDecorate %Camera Block
OpMemberDecorate %Camera 0 Offset 0
OpMemberDecorate %Camera 1 Offset 4
OpDecorate %camera DescriptorSet 0
OpDecorate %camera Binding 0
%void = OpTypeVoid
%plain = OpTypeFunction %void
%i32 = OpTypeInt 32 1
%u32 = OpTypeInt 32 0
%Camera = OpTypeStruct %i32 %i32
%in_i32 = OpTypePointer Input %i32
%uniform_Camera = OpTypePointer Uniform %Camera
%two = OpConstant %i32 2
%n0 = OpConstant %u32 0
%n1 = OpConstant %u32 1
%n2 = OpConstant %u32 2
%n3 = OpConstant %u32 3
%n4 = OpConstant %u32 4
%n5 = OpConstant %u32 5
%n8 = OpConstant %u32 8
%n32 = OpConstant %u32 32
%layer = OpVariable %in_i32 Input
%camera = OpVariable %uniform_Camera Uniform
[debug] %source = OpExtInst %void %set DebugSource %file %text
[debug] %unit = OpExtInst %void %set DebugCompilationUnit %n1 %n4 %source %n2
[debug] %int = OpExtInst %void %set DebugTypeBasic %name %n32 %n4 %n0
[debug] %zoom = OpExtInst %void %set DebugTypeMember %name %int %source %n4 %n0 %n0 %n0 %n3
[debug] %shift = OpExtInst %void %set DebugTypeMember %name %int %source %n5 %n0 %n0 %n0 %n3
[debug] %block = OpExtInst %void %set DebugTypeComposite %name %n1 %source %n3 %n0 %unit %name %n0 %n3 %zoom %shift
[debug] %global = OpExtInst %void %set DebugGlobalVariable %name %int %source %n2 %n0 %unit %name %layer %n8
%main = OpFunction %void None %plain
%start = OpLabel
[line] OpLine %file 8 0
[debug] %at = OpExtInst %void %set DebugLine %source %n8 %n8 %n0 %n0
%value = OpLoad %i32 %layer
%scaled = OpIMul %i32 %value %two
OpReturn
OpFunctionEnd
"#;

/// The GLSL line that is shown for one mistake, and what follows its mark.
fn shown(kind: &str, right: &str, wrong: &str) -> (String, String) {
    let lines = ASSEMBLY.lines().map(|line| line.strip_prefix(kind).unwrap_or(line));
    let text = lines.filter(|line| !line.starts_with('[')).collect::<Vec<_>>().join("\n");
    let document = load(text.replace("TEXT", GLSL).replace(right, wrong).as_bytes(), &Default::default()).unwrap();
    let report = validate(&document.module, &"vulkan1.3".parse::<TargetEnv>().unwrap().into());
    let shown = Renderer::new(&document.module, "a.spv").report(&report);
    assert_eq!(report.diagnostics.len(), 1, "{shown}");
    let mut excerpt = shown.lines().skip_while(|line| !line.contains("--> a.frag:")).skip(2);
    let (line, mark) = excerpt.next().zip(excerpt.next()).expect(&shown);
    (line.trim().to_owned(), mark.trim_matches([' ', '|', '^']).to_owned())
}

#[test]
fn an_instruction_shows_its_line() {
    for kind in ["[line]", "[debug]"] {
        assert_eq!(shown(kind, "OpIMul", "OpFMul"), ("8 |     int scaled = layer * 2;".into(), String::new()));
    }
}

#[test]
fn a_global_variable_shows_its_declaration() {
    let expected = ("2 | layout(location = 0) flat in int layer;".into(), String::new());
    assert_eq!(shown("[debug]", "OpDecorate %layer Flat", ""), expected);
}

#[test]
fn a_member_shows_its_declaration() {
    assert_eq!(shown("[debug]", "Offset 4", "Offset 6"), ("5 |     int shift;".into(), String::new()));
}

#[test]
fn a_variable_without_a_line_shows_its_first_use() {
    let expected = ("8 |     int scaled = layer * 2;".into(), "%layer is first used here".into());
    assert_eq!(shown("[line]", "OpDecorate %layer Flat", ""), expected);
}
