use crate::{PRESERVE, bare, binary};
use pretty_assertions::assert_eq;
use spirea_io::{DisassembleOptions, IdStyle, Printer, assemble, decode_hex, disassemble, parse, read_words};
use std::fmt::Write;

fn show(text: &str, options: DisassembleOptions) -> String {
    disassemble(&binary(text), &options).unwrap().to_string()
}

#[test]
fn friendly_text_is_a_fixed_point() {
    let text = r#"; SPIR-V
; Version: 1.3
; Generator: Khronos; 0
; Bound: 17
; Schema: 0
          %1 = OpExtInstImport "GLSL.std.450"
               OpName %a_b "a.b"
               OpName %a_b_0 "a\"b"
               OpDecorate %gl_VertexID BuiltIn VertexId
      %float = OpTypeFloat 32
      %uchar = OpTypeInt 8 0
    %uchar_3 = OpConstant %uchar 3
%float_n0_100000001 = OpConstant %float -0.100000001
%float_1e_10 = OpConstant %float 1e+10
%float_9_99999975en05 = OpConstant %float 9.99999975e-05
%float_0_000122070312 = OpConstant %float 0.000122070312
 %float_12_5 = OpConstant %float 12.5
    %v4float = OpTypeVector %float 4
%_arr_v4float_uchar_3 = OpTypeArray %v4float %uchar_3
%_ptr_Input_float = OpTypePointer Input %float
         %16 = OpExtInst %float %1 Sqrt %a_b
               OpStore %a_b %16 Volatile|Aligned 4
"#;
    assert_eq!(show(text, DisassembleOptions::default()), text);
    let swapped: Vec<_> = binary(text).into_iter().map(u32::swap_bytes).collect();
    assert_eq!(disassemble(&swapped, &DisassembleOptions::default()).unwrap().to_string(), text);
}

#[test]
fn a_name_never_takes_the_number_of_another_id() {
    let text = show("%a = OpString \"\" OpName %b \"1\" OpName %c \"4\" %d = OpLabel", bare(IdStyle::Friendly));
    assert_eq!(text, "%1 = OpString \"\"\nOpName %1_0 \"1\"\nOpName %4 \"4\"\n%4_0 = OpLabel\n");
}

#[test]
fn names_stay_short_where_types_double_or_collide() {
    let mut text = String::from("%t0 = OpTypeBool");
    (0..200).for_each(|level| write!(text, " %t{} = OpTypeArray %t{level} %t{level}", level + 1).unwrap());
    (0..20_000).for_each(|id| write!(text, " OpName %n{id} \"x\"").unwrap());
    let shown = show(&text, bare(IdStyle::Friendly));
    assert!(shown.lines().all(|line| line.len() < 800));
    assert_eq!(shown.lines().last(), Some("OpName %x_19998 \"x\""));
}

#[test]
fn blocks_follow_structured_control_flow() {
    let text = "OpName %1 \"f\" OpDecorate %5 RelaxedPrecision OpDecorate %5 Location 2 %1 = OpFunction %2 None %3
        %4 = OpLabel %5 = OpUndef %2 OpLoopMerge %6 %7 None OpBranch %8
        %9 = OpLabel OpUnreachable  %6 = OpLabel OpReturn  %7 = OpLabel OpBranch %4  %8 = OpLabel OpBranch %7
        OpFunctionEnd";
    let options =
        DisassembleOptions { nested_indent: true, reorder_blocks: true, comments: true, ..bare(IdStyle::Raw) };
    let expected = r#"
; Debug Information
OpName %1 "f"                                       ; id %1

; Annotations
OpDecorate %5 RelaxedPrecision
OpDecorate %5 Location 2


; Function 1
%1 = OpFunction %2 None %3

%4 = OpLabel
%5 =   OpUndef %2                                   ; RelaxedPrecision, Location 2
  OpLoopMerge %6 %7 None
  OpBranch %8

%8 =     OpLabel
      OpBranch %7

%7 =   OpLabel
    OpBranch %4

%6 = OpLabel
  OpReturn

%9 = OpLabel
  OpUnreachable
OpFunctionEnd
"#;
    assert_eq!(disassemble(&assemble(text.as_bytes(), &PRESERVE).unwrap(), &options).unwrap().to_string(), expected);
}

#[test]
fn deep_nesting_needs_no_stack_and_bounded_indentation() {
    let mut text = String::new();
    for level in 0..20_000 {
        write!(text, " %b{level} = OpLabel OpBranchConditional %c %b{0} %b{0}", level + 1).unwrap();
    }
    let shown = show(&text, DisassembleOptions { nested_indent: true, reorder_blocks: true, ..bare(IdStyle::Raw) });
    assert_eq!(shown.lines().last().unwrap().find("Op"), Some(1026));
}

#[test]
fn colours_take_no_room_before_a_comment() {
    let options = DisassembleOptions { offsets: true, color: true, ..bare(IdStyle::Raw) };
    let padding = " ".repeat(39);
    let expected = format!("OpBranch \x1b[33m%1\x1b[0m{padding}  ; \x1b[1;30m0x00000014\x1b[0m\n");
    assert_eq!(show("OpBranch %a", options), expected);
}

#[test]
fn a_fault_keeps_what_came_before() {
    let words = binary("OpNop OpUnknown(9999, 3) 1 2 OpReturn");
    let error = disassemble(&words, &bare(IdStyle::Raw)).unwrap_err();
    assert_eq!((error.partial.as_bytes(), error.cause.offset), (&b"OpNop\n"[..], 6));
    let text = disassemble(&words, &DisassembleOptions { unknown_opcodes: true, ..bare(IdStyle::Raw) }).unwrap();
    assert_eq!(binary(text.as_bytes()), words);
}

#[test]
fn invalid_modules_are_shown() {
    let text = "%2 = OpPhi %1 %2\n%2 = OpUndef %0\n";
    let words = assemble(text.as_bytes(), &PRESERVE).unwrap();
    assert_eq!(disassemble(&words, &bare(IdStyle::Friendly)).unwrap().to_string(), text);
}

#[test]
fn the_printer_spans_operands_of_faulty_instructions_too() {
    let text = b"%s = OpString \"\xFFlong\"\nOpDecorate %s !99999 7\nOpUnknown(9999, 2) 8\n%v = OpUndef %t";
    let module = parse(text, &Default::default()).unwrap().module;
    let printer = Printer::new(&module, DisassembleOptions { ids: IdStyle::Spelled, ..Default::default() });
    let describe = |inst| {
        let line = printer.instruction(inst);
        let operands: Vec<_> = (0..).map_while(|position| Some(&line.text[line.operand(position)?])).collect();
        format!("{line}: {}", operands.join(", "))
    };
    let expected = [
        "%s = OpString \"\u{FFFD}long\": %s, \"\u{FFFD}long\", \"\u{FFFD}long\"",
        "OpDecorate %s !99999 !7: %s, !99999, !7",
        "OpUnknown(9999, 2) 8: 8",
        "%v = OpUndef %t: %t, %v",
    ];
    assert_eq!(module.instructions().map(describe).collect::<Vec<_>>(), expected);
}

#[test]
fn the_printer_shows_one_function() {
    let module = read_words(&binary("%v = OpTypeVoid %f = OpFunction %v None %t OpFunctionEnd OpNop")).unwrap();
    let text = Printer::new(&module, bare(IdStyle::Friendly)).function(module.functions().next().unwrap());
    assert_eq!(text.to_string(), "%2 = OpFunction %void None %3\nOpFunctionEnd\n");
}

#[test]
fn hex_text_comes_in_several_forms() {
    for text in ["0x7230203, 0x1", "07230203\n00000001", "{x03,x2,x23,x7, x1,x0,x0,x0}", "03022307 01000000"] {
        let bytes = decode_hex(text.as_bytes()).unwrap();
        let swapped = [7, 0x23, 2, 3, 0, 0, 0, 1];
        assert!(*bytes == [3, 2, 0x23, 7, 1, 0, 0, 0] || *bytes == swapped, "{text}");
    }
    assert_eq!(*decode_hex(b"OpNop").unwrap(), *b"OpNop");
    let error = decode_hex(b"0x07230203\n0x1 10").unwrap_err();
    assert_eq!((error.line, error.item), (2, 3));
}
