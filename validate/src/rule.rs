//! The registry of rules.

/// One thing that a module must obey.
#[derive(PartialEq, Eq, Debug)]
pub struct Rule {
    /// The stable name, such as `memory/load-type`.
    pub name: &'static str,
    /// Where a specification states it: a section or an instruction of SPIR-V, an extension, or a client API.
    pub section: &'static str,
    /// What it demands, in one line.
    pub explanation: &'static str,
    /// The Vulkan valid-usage ids that it checks.
    pub vuids: &'static [&'static str],
}

impl Rule {
    /// Every rule.
    pub fn all() -> impl Iterator<Item = &'static Rule> {
        crate::engine::families().flat_map(|family| family.rules).copied()
    }

    /// The rule with this name.
    pub fn named(name: &str) -> Option<&'static Rule> {
        Self::all().find(|rule| rule.name == name)
    }
}
