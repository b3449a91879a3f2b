use crate::{PRESERVE, binary};
use pretty_assertions::assert_eq;
use spirea_io::{AssembleOptions, assemble, parse};
use spirea_ir::Id;
use spirea_ir::spec::{MAGIC, TargetEnv};

#[test]
fn numbers_ids_in_the_order_of_their_words() {
    assert_eq!(
        binary("%sum = OpIAdd %int %7 %a_name_of_more_than_sixteen_bytes  OpName %7 \"\""),
        [MAGIC, 0x0001_0600, 0, 5, 0, 5 << 16 | 128, 1, 2, 3, 4, 3 << 16 | 5, 3, 0]
    );
}

#[test]
fn names_fill_the_gaps_between_preserved_numbers() {
    let words = assemble(b"%a = OpTypeStruct %b %1 %c %0x3 %9", &PRESERVE).unwrap();
    assert_eq!(words[3..], [10, 0, 7 << 16 | 30, 2, 4, 1, 5, 3, 9]);
}

#[test]
fn version_comes_from_the_environment_or_else_the_header() {
    let stated = b"; SPIR-V\n; Version: 1.2\nOpNop";
    assert_eq!(binary(stated)[1], 0x0001_0200);
    assert_eq!(binary("OpNop\n; Version: 1.2")[1], 0x0001_0600);
    let options = AssembleOptions { env: Some(TargetEnv::VULKAN_1_1), ..Default::default() };
    assert_eq!(assemble(stated, &options).unwrap()[1], 0x0001_0300);
}

#[test]
fn mask_parameters_follow_the_order_of_bits() {
    assert_eq!(binary("OpStore %p %v MakePointerAvailableKHR|Aligned 16 %scope")[6..], [1, 2, 0xA, 16, 3]);
}

#[test]
fn immediates_end_the_grammar() {
    assert_eq!(binary("%r = OpIAdd !7 %a 1.5 -1 \"x\"")[5..], [7 << 16 | 128, 7, 1, 2, 0x3FC0_0000, !0, 0x78]);
    assert_eq!(binary("!0x20011 1 OpUnknown(9999, 2) %a OpNop")[5..], [0x20011, 1, 2 << 16 | 9999, 1, 1 << 16]);
}

#[test]
fn literals_take_their_type_from_context() {
    let cases: &[(&str, &str, &[u32])] = &[
        ("Int 8 1", "-2", &[!1]),
        ("Int 16 1", "0x8000", &[0xFFFF_8000]),
        ("Int 16 0", "0177777", &[0xFFFF]),
        ("Int 64 1", "-9223372036854775808", &[0, 1 << 31]),
        ("Float 32", "0.1", &[0x3DCC_CCCD]),
        ("Float 32", "-0x1.8p+128", &[0xFFC0_0000]),
        ("Float 32", "0x1p-149", &[1]),
        ("Float 64", "1e0", &[0, 0x3FF0_0000]),
        ("Float 16", "1.9999", &[0x3FFF]),
        ("Float 16 BFloat16KHR", "-2", &[0xC000]),
        ("Float 8 Float8E4M3EXT", "288", &[0x79]),
        ("Float 6 Float6E2M3EXT", "6", &[0x1C]),
        ("Float 8 Float8UnsignedE8M0EXT", "0.5", &[126]),
        ("Float 8 MXInt8EXT", "-1", &[0xC0]),
    ];
    for &(ty, literal, expected) in cases {
        let words = binary(format!("%t = OpType{ty} %c = OpConstant %t {literal}"));
        assert_eq!(words[8 + (words[5] >> 16) as usize..], *expected, "{literal} as {ty}");
    }
    assert_eq!(binary("%t = OpTypeInt 64 1 %s = OpUndef %t OpSwitch %s %d -2 %d")[13..], [2, 3, !1, !0, 3]);
}

#[test]
fn marks_and_line_ends_change_nothing() {
    let clean = "; Version: 1.1\n%s = OpString \"é\"\n\tOpName %s \"n\" ; note\nOpNop\n";
    let marked = format!("\u{FEFF}{}", clean.replace('\n', "\r\n"));
    assert_eq!(binary(&marked), binary(clean));
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_eq!(binary(marked.encode_utf16().flat_map(order).collect::<Vec<_>>()), binary(clean));
    }
}

#[test]
fn strings_keep_every_byte() {
    assert_eq!(binary(b"\xEF\xBB\xBFOpSourceExtension \"\r\n\xFF;\\\"\\\\\"")[6..], [0x3BFF_0A0D, 0x5C22]);
}

#[test]
fn parsing_keeps_places_and_names() {
    let text = "%1 = OpTypeInt 64 0 ; wide\n%9 = OpConstant %1 5\nOpSwitch %9 %end 7 %end\n\
                OpEntryPoint Vertex %end \"a long name\" %9\nOpUnknown(17, 2) 3\n!0x10000 !0x20011 1";
    let parsed = parse(text.as_bytes(), &AssembleOptions::default()).unwrap();
    let operands = |index| (0..).map_while(|at| Some(&text[parsed.source.operand(index, at)?])).collect::<Vec<_>>();
    assert_eq!(&text[parsed.source.instruction(0).unwrap()], "%1 = OpTypeInt 64 0");
    assert_eq!(operands(0), ["%1", "64", "0"]);
    assert_eq!(operands(1), ["%1", "%9", "5", "5"]);
    assert_eq!(operands(2), ["%9", "%end", "7", "7", "%end"]);
    assert_eq!(operands(3)[4..], ["\"a long name\"", "%9"]);
    assert_eq!((operands(4), operands(5), operands(6)), (vec!["3"], vec![], vec!["1"]));
    assert_eq!(parsed.source.instruction(7), None);
    assert_eq!([1, 2, 3].map(|id| parsed.module.id(Id(id)).spelling()), [None, Some("9"), Some("end")]);
}
