//! The flags of `opt`.

use crate::*;
use pretty_assertions::assert_eq;

/// The text of the module after `opt` with the flags.
fn optimized(text: &str, flags: &str) -> String {
    let folder = Folder::new();
    let words = folder.pipe(&format!("opt -o - {flags}"), text.as_bytes()).exits(0).out;
    folder.pipe("val", &words).succeeds_silently();
    folder.pipe("dis", &words).text().to_owned()
}

#[test]
fn a_flag_runs_its_pass_alone() {
    let [stripped, trimmed] = ["--strip-debug", "--eliminate-dead-code-aggressive"].map(|flag| optimized(SHADER, flag));
    assert_eq!((stripped.contains("OpName"), stripped.contains("OpFNegate")), (false, true));
    assert_eq!((trimmed.contains("OpName"), trimmed.contains("OpFNegate")), (true, false));
}

#[test]
fn passes_run_in_the_order_given() {
    let set_first = optimized(SHADER, "--set-spec-const-default-value 7:3 --freeze-spec-const");
    assert!(set_first.contains("OpConstant %float 3"), "{set_first}");

    let run = Folder::new().run("opt good.spv -o out.spv --time-report --merge-blocks --strip-debug --merge-blocks");
    let passes: Vec<_> = run.err.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(passes, ["merge-blocks", "strip-debug", "merge-blocks"]);
}

#[test]
fn an_unused_binding_stays_unless_asked() {
    let text = changed(SHADER, "%main =", "%spare = OpVariable %buffer_pointer StorageBuffer %main =");
    let text = changed(&text, "%void =", "OpDecorate %spare DescriptorSet 0 OpDecorate %spare Binding 9 %void =");
    for level in ["-O", "-Os"] {
        assert!(optimized(&text, level).contains("Binding 9"));
        assert!(!optimized(&text, &format!("{level} --remove-unused-interface")).contains("Binding 9"));
    }
}

#[test]
fn a_wrong_value_is_a_wrong_call() {
    let folder = Folder::new();
    for flag in ["--scalar-replacement=many", "--set-spec-const-default-value=7:yes", "-Oconfig=flags.txt"] {
        folder.run(&format!("opt good.spv -o out.spv {flag}")).exits(2);
        assert!(!folder.path("out.spv").exists());
    }
}

#[test]
fn validation_can_be_skipped() {
    assert_eq!(Folder::new().run("opt bad.spv -o - --skip-validation").exits(0).out, binary(&broken()));
}
