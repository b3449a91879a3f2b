//! Control characters, quotes and markup in a module's names, and in paths, stay text.

use crate::*;
use pretty_assertions::assert_eq;

const NAME: &str = "\x1b]0;\x07\r\n\u{9b}\"\\<b>&lt;[a](b){0}";

/// The function, the entry point, a block, a buffer and the value at fault all have the name.
fn named(text: &str) -> String {
    let quoted = format!("\"{}\"", NAME.replace('\\', "\\\\").replace('"', "\\\""));
    let text = text.replace("OpName %old", "OpName %at");
    ["\"main\"", "\"numbers\"", "\"old\"", "\"then\""].iter().fold(text, |text, name| text.replace(name, &quoted))
}

/// What a terminal would get, with Spirea's own colours taken out.
#[track_caller]
fn assert_inert(text: &str) {
    let mut parts = text.split("\x1b[");
    let first = parts.next().into_iter();
    let rest = parts.map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix('m').unwrap());
    let plain: String = first.chain(rest).collect();
    assert!(plain.contains("<b>"), "the name is not in {plain}");
    assert!(!plain.contains(|c: char| c.is_control() && c != '\n'), "{plain:?}");
}

fn on_a_terminal(folder: &Folder, arguments: &[&str]) -> Run {
    Run::of(folder.command(SPIREA, arguments).env("CLICOLOR_FORCE", "1"), b"")
}

#[test]
fn in_diagnostics() {
    let folder = Folder::new();
    let in_source = "%file = OpString \"\x1b]0;\u{9b}\"\nOpSource GLSL 450 %file \"\x07\u{9b}x\"\nOpName %main";
    let text = changed(&named(&broken()), "OpName %main", in_source).replace("%new =", "OpLine %file 1 1\n%new =");
    folder.write("named.spv", binary(&text));
    folder.write("named.spvasm", changed(&text, "%at %factor", "%at %factor ; \x1b]0;\x07\u{9b}<b>"));
    folder.write("typo.spvasm", "OpCapability \x1b]0;\x07\u{9b}<b>");
    for arguments in [["val", "named.spv"], ["val", "named.spvasm"], ["val", "typo.spvasm"], ["as", "typo.spvasm"]] {
        assert_inert(&on_a_terminal(&folder, &arguments).exits(1).err);
    }
}

#[cfg(unix)]
#[test]
fn in_paths() {
    let folder = Folder::new();
    assert_inert(&on_a_terminal(&folder, &["dis", NAME]).exits(2).err);
    for contents in [&binary(&broken())[..], &binary(SHADER)[..32], b"OpNothing"] {
        folder.write(NAME, contents);
        assert_inert(&on_a_terminal(&folder, &["val", NAME]).exits(1).err);
        assert_eq!(on_a_terminal(&folder, &["val", "--format=json", NAME]).json()["file"], NAME);
    }
    for command in ["as", "dis"] {
        assert_inert(&on_a_terminal(&folder, &[command, NAME]).exits(1).err);
    }
}

#[test]
fn in_json_and_sarif() {
    let (folder, module) = (Folder::new(), binary(&named(&broken())));
    let lines = folder.pipe("val --format json", &module).exits(1).json_lines();
    assert_eq!(lines.len(), 1);
    assert_inert(&lines[0]["diagnostics"][0].to_string());

    // Unescaped, these would be a link and a placeholder.
    let log = folder.pipe("val --format sarif", &module).exits(1).json();
    let message = log["runs"][0]["results"][0]["message"]["text"].as_str().unwrap();
    assert!(message.contains("\\[a\\](b){{0}}"), "{message}");
}

#[test]
fn in_inspect() {
    let (folder, module) = (Folder::new(), binary(&named(SHADER)));
    assert_eq!(folder.pipe("inspect --format json", &module).json()["bindings"][0]["name"], NAME);
    for command in ["inspect", "inspect --id 3"] {
        assert_inert(folder.pipe(command, &module).exits(0).text());
    }
}

#[test]
fn in_dot() {
    let folder = Folder::new();
    let shape = |text: &str| {
        let run = folder.pipe("cfg --instructions", &binary(text)).exits(0);
        let unescaped = run.text().replace("\\\\", "").replace("\\\"", "");
        (unescaped.split('"').step_by(2).collect::<String>(), run)
    };
    let (outside_quotes, run) = shape(&named(SHADER));
    assert_eq!(outside_quotes, shape(SHADER).0);
    assert_inert(run.prints("&amp;lt;").text());
}
