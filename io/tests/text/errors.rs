use pretty_assertions::assert_eq;
use spirea_io::{AssembleErrors, AssembleOptions, assemble, parse};

fn errors(text: impl AsRef<[u8]>) -> AssembleErrors {
    assemble(text.as_ref(), &AssembleOptions::default()).unwrap_err()
}

#[test]
fn each_mistake_is_reported_once() {
    let text = "OpCapability Shadr\n%t = OpTypeFlaot 32\n%c = OpConstant %t 1\nOpStore %c\n%u= OpTypeVoid\nOpReturn %c";
    let expected = "\
1:14: `Shadr` is not a known Capability (did you mean `Shader`?)
2:6: `OpTypeFlaot` is not an opcode (did you mean `OpTypeFloat`?)
4:11: expected an id for the Object operand, but the instruction ends here
6:10: OpReturn takes no more operands, found `%c` (the form is `OpReturn`)";
    assert_eq!(errors(text.replace("%u= OpTypeVoid", "")).to_string(), expected);
    assert_eq!(errors(text).len(), 5);
}

#[test]
fn messages_say_what_was_expected() {
    let cases = [
        ("%u= OpTypeVoid", "`=` needs white space"),
        ("OpTypeVoid", "the form is `%name = OpTypeVoid`"),
        ("%r = OpNop", "OpNop has no result"),
        ("%a.b = OpTypeVoid", "`%a.b` is not an id"),
        ("OpStore %a, %b", "white space alone"),
        ("OpStore %a 1", "declared with OpConstant"),
        ("OpStore %a %b Volatile|Alined", "1:24: `Alined` is not a known MemoryAccess (did you mean `Aligned`?)"),
        ("OpCapability 1", "write the name, `Shader`"),
        ("OpName %a \"b", "does not end with a quote"),
        ("OpCapability !1 Shader", "not looked up after an immediate"),
        ("!-1", "is not an immediate"),
        ("; Version: 1.3\n%r = OpCopyLogical %t %v", "needs SPIR-V 1.4, but the target is 1.3"),
        ("%s = OpExtInstImport \"GLSL.std.45\"", "did you mean `GLSL.std.450`?"),
        ("%s = OpExtInstImport \"GLSL.std.450\" %r = OpExtInst %t %s sqrt %x", "did you mean `Sqrt`?"),
        ("%r = OpExtInst %t %s Sqrt %x", "earlier OpExtInstImport"),
        ("%r = OpSpecConstantOp %t OpIAdd %a %b", "did you mean `IAdd`?"),
        ("%t = OpTypeInt 8 1 %c = OpConstant %t 128", "out of range for a signed 8-bit integer"),
        ("%t = OpTypeFloat 16 %c = OpConstant %t 65536", "out of range"),
        ("%t = OpTypeFloat 32 %c = OpConstant %t inf", "`0x1p+128`"),
        ("%t = OpTypeFloat 8 MXInt8EXT %c = OpConstant %t 0.3", "not exact"),
        ("%t = OpTypeFloat 32 BFloat16KHR", "16 bits wide, not 32"),
        ("%t = OpTypeVoid %t = OpTypeBool", "already defined as a type"),
        ("OpSwitch %s %d 1 %d", "selector of an integer type"),
        ("OpUnknown(1 2)", "expected `,`"),
        ("", "the input is empty"),
        ("#version 450\nvoid main() {}", "GLSL source"),
        ("float4 main() : SV_Target { return 0; }", "HLSL source"),
        ("\x03\x02\x23\x07\0\0\x01\0", "a SPIR-V binary"),
        ("O\0p\0N\0o\0p\0", "UTF-16"),
    ];
    for (text, expected) in cases {
        let errors = errors(text);
        assert!(errors.len() == 1 && errors.to_string().contains(expected), "{text:?} gave {errors}");
    }
}

#[test]
fn rendering_shows_the_line_and_a_caret() {
    let expected = "\
error: `Logicl` is not a known AddressingModel
 --> a.spvasm:2:15
  |
2 | OpMemoryModel Logicl GLSL450
  |               ^^^^^^
  |
  = help: did you mean `Logical`?
";
    assert_eq!(errors("OpNop\r\nOpMemoryModel Logicl GLSL450\r\n").render("a.spvasm", false), expected);
}

#[test]
fn the_number_of_errors_is_capped() {
    let errors = errors("OpWhat\n".repeat(1000));
    assert_eq!((errors.len(), errors.is_truncated()), (AssembleErrors::LIMIT, true));
}

#[test]
fn an_instruction_has_at_most_65535_words() {
    let members = |count| format!("%s = OpTypeStruct{}", " %t".repeat(count));
    assert_eq!(crate::binary(members(65533))[5] >> 16, 65535);
    assert!(errors(members(65534)).to_string().contains("needs 65536"));
}

#[test]
fn words_that_form_no_instruction_cannot_be_parsed() {
    let errors = parse(b"OpNop\n!0x50011 1", &AssembleOptions::default()).unwrap_err();
    assert_eq!((errors[0].line, errors[0].span.clone()), (2, 6..16));
}

#[test]
fn any_mix_of_tokens_is_answered() {
    let pieces: Vec<_> = "%a %1 = = ! !0 !0x20011 \" \\ ; ( ) , | 1 -0.5 32 é OpNop OpUnknown OpTypeInt OpConstant \
                          OpName OpSwitch OpExtInst OpExtInstImport OpSpecConstantOp OpStore Aligned \0 \r \n"
        .split(' ')
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..1000 {
        let piece = |_| [pieces[random.usize(..pieces.len())], if random.u8(..4) == 0 { "" } else { " " }].concat();
        let text: String = (0..8).map(piece).collect();
        match parse(text.as_bytes(), &AssembleOptions::default()) {
            Ok(parsed) => assert_eq!(spirea_io::write_words(&parsed.module), crate::binary(&text)),
            Err(errors) => assert!(errors.render("-", false).starts_with("error: "), "{text:?}"),
        }
    }
}
