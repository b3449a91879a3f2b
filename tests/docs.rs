//! The manual's list of differences agrees with the registry of rules.

use pretty_assertions::assert_eq;
use spirea::validate::Rule;

#[test]
fn differences_name_only_rules_that_exist() {
    let rows =
        include_str!("../docs/differences.md").lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    let names: Vec<_> = rows.filter(|name| name.contains('/')).collect();
    assert!(!names.is_empty());
    assert_eq!(names.into_iter().filter(|name| Rule::named(name).is_none()).collect::<Vec<_>>(), [""; 0]);
}
