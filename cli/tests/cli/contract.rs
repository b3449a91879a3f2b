//! Exit statuses, JSON, folders and streams.

use crate::*;
use pretty_assertions::assert_eq;
use serde_json::json;

#[test]
fn one_valid_file_prints_nothing() {
    let folder = Folder::new();
    folder.run("val good.spv").succeeds_silently();
    folder.run("val --target-env vulkan1.3 good.spvasm").succeeds_silently();
}

#[test]
fn the_highest_status_wins() {
    let folder = Folder::new();
    let run = folder.run("val bad.spv good.spv").exits(1).complains("2 files: 1 valid, 1 invalid\n");
    assert_eq!(run.text(), "");
    folder.run("val absent.spv bad.spv good.spv").exits(2).complains("3 files: 1 valid, 1 invalid, 1 unreadable\n");
}

#[test]
fn a_wrong_call_gives_2() {
    let folder = Folder::new();
    folder.run("val --target-env vulkan9 good.spv").exits(2).complains("vulkan1.3");
    folder.run("opt good.spv -o out.spv --loop-fusion").exits(2).complains("--loop-fusion");
    for line in ["", "frobnicate", "val --nothing good.spv", "val --jobs 0 good.spv", "opt good.spv", "as a b"] {
        assert_ne!(folder.run(line).exits(2).err, "");
    }
    for command in ["val", "as", "dis", "opt -o out.spv", "inspect", "cfg"] {
        folder.run(&format!("{command} absent.spv")).exits(2).complains("cannot read absent.spv");
    }
}

#[test]
fn json_has_a_line_for_each_file_in_the_order_given() {
    let lines = Folder::new().run("val --format json good.spv absent.spv bad.spv good.spv").exits(2).json_lines();
    assert_eq!(column(&lines, "file"), json!(["good.spv", "absent.spv", "bad.spv", "good.spv"]));
    assert_eq!(column(&lines, "valid"), json!([true, false, false, true]));
    assert_eq!(lines[0]["diagnostics"], json!([]));

    let [unreadable, mistake] = [1, 2].map(|line| &lines[line]["diagnostics"][0]);
    assert_eq!((&unreadable["rule"], unreadable.get("instruction")), (&json!("input/unreadable"), Some(&Value::Null)));
    assert_eq!((&mistake["severity"], &mistake["rule"]), (&json!("error"), &json!("arithmetic/types")));
    assert_eq!(mistake["instruction"], index_of(SHADER, "OpFMul"));
    assert_eq!(mistake["related"], json!([index_of(SHADER, "%at =")]));
    assert_eq!(mistake.get("vuid"), Some(&Value::Null));
}

#[test]
fn a_vuid_is_given_whole_and_can_be_explained() {
    let folder = Folder::new();
    folder.write("unbound.spvasm", changed(SHADER, "OpDecorate %numbers Binding 2\n", ""));
    let record = folder.run("val --format json --target-env vulkan1.3 unbound.spvasm").exits(1).json();
    let [rule, vuid] = ["rule", "vuid"].map(|field| record["diagnostics"][0][field].as_str().unwrap());
    assert_eq!(vuid, "VUID-StandaloneSpirv-UniformConstant-06677");
    folder.run("val --target-env vulkan1.3 unbound.spvasm").complains(vuid).complains(rule);
    for query in [rule, vuid, "06677"] {
        folder.run(&format!("explain {query}")).exits(0).prints(rule).prints(vuid);
    }
    folder.run("explain").exits(0).prints(&format!("`{rule}`"));
    folder.run(&format!("explain {rule}x")).exits(2).complains(&format!("the nearest is {rule}"));
}

#[test]
fn warnings_come_on_request_in_every_format_and_leave_the_module_valid() {
    let folder = Folder::new();
    let undefined = "%sampler = OpTypeSampler\n%none = OpUndef %sampler\n%first =";
    folder.write("odd.spvasm", changed(SHADER, "%first =", undefined));
    let run = |flags: &str| folder.run(&format!("val --target-env vulkan1.3 odd.spvasm {flags}"));
    run("").succeeds_silently();
    run("--pedantic").exits(0).complains("warning[pedantic/undefined-handle]");

    let record = run("--pedantic --format json").exits(0).json();
    assert_eq!(record["valid"], true);
    assert_eq!(column(record["diagnostics"].as_array().unwrap(), "severity"), json!(["warning"]));
    assert_eq!(run("--pedantic --format sarif").exits(0).json()["runs"][0]["results"][0]["level"], "warning");
}

#[test]
fn three_independent_mistakes_give_three_errors() {
    let text = changed(&broken(), "OpFNegate", "OpLogicalNot");
    let text = changed(&text, "OpStore %element %new", "OpStore %element %first");
    let record = Folder::new().pipe("val --format json", text.as_bytes()).exits(1).json();
    let places = ["OpLogicalNot", "OpFMul", "OpStore"].map(|part| index_of(&text, part));
    assert_eq!(column(record["diagnostics"].as_array().unwrap(), "instruction"), json!(places));
}

#[test]
fn errors_past_the_cap_are_counted() {
    let mistakes: String = (0..130).map(|n| format!("%wrong{n} = OpFNegate %float %at\n")).collect();
    let folder = Folder::new();
    folder.write("many.spvasm", changed(SHADER, "OpReturn\n", &(mistakes + "OpReturn\n")));
    let run = folder.run("val many.spvasm").exits(1).complains("110 more errors are not shown");
    assert_eq!(run.err.matches("error[").count(), 20);
    let record = folder.run("val --format json many.spvasm").json();
    assert_eq!((record["diagnostics"].as_array().unwrap().len(), &record["omitted"]), (100, &json!(30)));
}

#[cfg(unix)]
#[test]
fn a_folder_stands_for_its_binaries_sorted_by_path() {
    let folder = Folder::new();
    for name in ["b.spv", "a/z.spv", "a.spv", "B.spv", "a/deep.spv/y.spv", "notes.txt", "c.spvasm"] {
        folder.write(&format!("tree/{name}"), binary(SHADER));
    }
    folder.shell("cd tree; ln -s absent broken.spv; ln -s . cycle; mkfifo pipe.spv").succeeds_silently();
    let lines = folder.run("val --format json tree bad.spv").exits(2).json_lines();
    let found =
        ["B.spv", "a.spv", "a/deep.spv/y.spv", "a/z.spv", "b.spv", "broken.spv"].map(|name| format!("tree/{name}"));
    assert_eq!(column(&lines[..6], "file"), json!(found));
    assert_eq!(column(&lines, "valid"), json!([true, true, true, true, true, false, false]));
    folder.run("val tree/a").exits(0).complains("2 files: 2 valid, 0 invalid\n");
}

#[test]
fn the_output_does_not_depend_on_the_threads() {
    let (folder, good, bad) = (Folder::new(), binary(SHADER), binary(&broken()));
    for number in 0..600 {
        let contents = match number % 40 {
            0 => &bad[..],
            1 => &good[..number],
            _ => &good[..],
        };
        folder.write(&format!("tree/{number}.spv"), contents);
    }
    for format in ["human", "json", "sarif"] {
        let run = |jobs| folder.run(&format!("val --format {format} --jobs {jobs} tree")).exits(1);
        assert_eq!(run(1), run(7));
    }
}

#[test]
fn a_dash_is_standard_input_or_output() {
    let folder = Folder::new();
    let words = folder.pipe("as - -o -", SHADER.as_bytes()).exits(0).out;
    assert_eq!(words, binary(SHADER));
    folder.pipe("val -", &words).succeeds_silently();
    assert_eq!(folder.pipe("opt - -o -", &words).exits(0).out, words);
    assert_eq!(folder.pipe("dis", &words), folder.run("dis good.spv -o -").exits(0));
    folder.pipe("val", broken().as_bytes()).exits(1).complains("<stdin>:42:");
    assert_eq!(folder.pipe("val --format json -", &words).json()["file"], "-");
}

#[test]
fn a_long_input_comes_through_a_pipe() {
    let words = binary(&changed(SHADER, "OpReturn\n", &("OpNop\n".repeat(40_000) + "OpReturn\n")));
    assert!(Folder::new().pipe("opt -o -", &words).exits(0).out == words);
}

#[test]
fn either_byte_order_is_a_binary() {
    let folder = Folder::new();
    let swapped: Vec<u8> = binary(SHADER).chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    folder.pipe("val", &swapped).succeeds_silently();
    assert_eq!(folder.pipe("dis", &swapped), folder.run("dis good.spv").exits(0));
    assert_eq!(folder.pipe("opt -o -", &swapped).out, swapped);
}

#[test]
fn assembly_is_read_as_the_assembler_reads_it() {
    let folder = Folder::new();
    folder.write("numbered.spvasm", SHADER.replace("%old", "%90"));
    for flags in ["", "--target-env vulkan1.2", "--preserve-numeric-ids"] {
        let run = |command| folder.run(&format!("{command} numbered.spvasm -o - {flags}")).exits(0);
        assert_eq!(run("opt"), run("as"));
    }
}

/// `reader` has gone before the command starts.
fn with_closed_pipe(folder: &Folder, arguments: &[&str], reader: fn(&mut Command, Stdio) -> &mut Command) -> Run {
    Run::of(reader(&mut folder.command(SPIREA, arguments), std::io::pipe().unwrap().1.into()), b"")
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_verdict() {
    let folder = Folder::new();
    let unread = |arguments: &[&str]| with_closed_pipe(&folder, arguments, Command::stdout);
    for arguments in [&["dis", "good.spv"], &["cfg", "good.spv"], &["inspect", "good.spv"], &["completions", "bash"]] {
        unread(arguments).succeeds_silently();
    }
    assert_eq!(unread(&["val", "--format=json", "bad.spv"]).exits(1).err, "");

    let unheard = |arguments: &[&str]| with_closed_pipe(&folder, arguments, Command::stderr);
    unheard(&["val", "bad.spv"]).exits(1);
    unheard(&["opt", "bad.spv", "-o", "out.spv"]).exits(1);
    unheard(&["as", "good.spv"]).exits(1);
    unheard(&["dis", "good.spvasm"]).exits(1);
    unheard(&["val", "absent.spv"]).exits(2);
}

#[test]
fn colours_are_for_terminals_and_yield_to_no_color() {
    let folder = Folder::new();
    folder.write("typo.spvasm", "OpCapability Shadr");
    for arguments in [["val", "bad.spv"], ["as", "typo.spvasm"]] {
        let has_colour = |variables: &[&str]| {
            let variables = variables.iter().map(|name| (name, "1"));
            Run::of(folder.command(SPIREA, &arguments).envs(variables), b"").exits(1).err.contains('\x1b')
        };
        assert!(!has_colour(&[]));
        assert!(has_colour(&["CLICOLOR_FORCE"]));
        assert!(!has_colour(&["CLICOLOR_FORCE", "NO_COLOR"]));
    }
}

#[test]
fn completions_know_the_flags() {
    let folder = Folder::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        folder.run(&format!("completions {shell}")).exits(0).prints("scalar-block-layout").prints("strip-debug");
    }
}
