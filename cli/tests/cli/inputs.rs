//! Wrong files, and assembly as people save it.

use crate::*;
use pretty_assertions::assert_eq;

const READERS: [&str; 5] = ["val", "dis", "opt -o out.spv", "inspect", "cfg"];

#[test]
fn the_wrong_file_is_called_what_it_seems_to_be() {
    let folder = Folder::new();
    let files: [(&[u8], &str); 6] = [
        (b"", "empty"),
        (b"#version 450\nvoid main() {}\n", "GLSL source"),
        (b"[numthreads(1, 1, 1)] void main() {}", "HLSL source"),
        (b"\x7fELF\x02\x01\x01\0", "magic number"),
        (&binary(SHADER)[..101], "101 bytes, is no multiple of four"),
        (&binary(SHADER)[..32], "OpMemoryModel claims 3 words"),
    ];
    for (contents, says) in files {
        folder.write("wrong.spv", contents);
        for command in READERS {
            let run = folder.run(&format!("{command} wrong.spv")).exits(1).complains(says).complains("wrong.spv");
            assert_eq!(run.err.matches("error").count(), 1, "{}", run.err);
        }
        folder.run("val --format json wrong.spv").exits(1).prints(says);
    }
    folder.run("as good.spv").exits(1).complains("a SPIR-V binary");
    folder.run("dis good.spvasm").exits(1).complains("already assembly");
}

#[test]
fn what_is_newer_than_the_grammar_is_called_so() {
    let folder = Folder::new();
    let mut later_version = binary(SHADER);
    later_version[5] = 9;
    folder.pipe("val", &later_version).exits(1).complains("1.9").complains("newer than");

    let later_opcode = binary(&changed(SHADER, "OpReturn\n", "OpUnknown(65000, 1)\nOpReturn\n"));
    for command in ["val", "dis"] {
        folder.pipe(command, &later_opcode).exits(1).complains("65000").complains("newer than");
    }
    folder.pipe("dis --handle-unknown-opcodes", &later_opcode).exits(0).prints("OpUnknown(65000, 1)");
}

#[cfg(unix)]
#[test]
fn a_file_above_the_limit_is_refused_unread() {
    let folder = Folder::new();
    fs::File::create(folder.path("sparse.spv")).unwrap().set_len((1 << 30) + 4).unwrap();
    folder.run("val sparse.spv").exits(2).complains("limit of 1024 MiB");
}

#[test]
fn assembly_as_people_save_it_gives_the_same_module() {
    let folder = Folder::new();
    let clean = SHADER.replace("\"old\"", "\"größe; 語\"");
    let utf16 = format!("\u{FEFF}{}", clean.replace('\n', "\r\n"));
    let saved: [Vec<u8>; 10] = [
        clean.replace('\n', "\r").into(),
        clean.replace('\n', "\r\n").into(),
        format!("\u{FEFF}{clean}").into(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        utf16.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        clean.replace(" %", "\t%").into(),
        clean.replace('\n', " \t \n\n").into(),
        clean.trim_end().into(),
        clean.replace('\n', " ; \"déjà vu\n").into(),
        [b"; Latin-1: d\xE9j\xE0\n", clean.as_bytes()].concat(),
    ];
    for contents in saved {
        folder.write("mes shaders/un é.spvasm", contents);
        let run = |arguments: &[&str]| Run::of(folder.command(SPIREA, arguments).arg("mes shaders/un é.spvasm"), b"");
        assert_eq!(run(&["as", "-o", "-"]).exits(0).out, binary(&clean));
        run(&["val"]).succeeds_silently();
    }
}

#[test]
fn line_ends_and_marks_do_not_move_an_error() {
    let folder = Folder::new();
    let saved = format!("\u{FEFF}{}", broken().replace('\n', "\r\n"));
    assert_eq!(folder.pipe("val", saved.as_bytes()), folder.pipe("val", broken().as_bytes()).exits(1));
}

#[test]
fn bytes_inside_quotes_are_kept() {
    let folder = Folder::new();
    let line = b"%1 = OpString \"a\r\n\tb \xE9\xFF \"\n";
    let words = folder.pipe("as -o -", line).exits(0).out;
    assert_eq!(folder.pipe("dis --no-header --no-indent", &words).out, line);
}
