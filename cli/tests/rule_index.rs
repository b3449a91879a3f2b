//! The manual's rule index is what the command prints.

use pretty_assertions::assert_eq;
use std::process::Command;

#[test]
fn the_rule_index_is_current() {
    let printed = Command::new(env!("CARGO_BIN_EXE_spirea")).arg("explain").output().unwrap().stdout;
    let committed = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/rules.md")).unwrap();
    let printed = String::from_utf8(printed).unwrap();
    assert_eq!(
        committed.lines().collect::<Vec<_>>(),
        printed.lines().collect::<Vec<_>>(),
        "run `cargo run -- explain > docs/rules.md`"
    );
}
