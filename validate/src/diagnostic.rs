//! What the validator reports, as data.

use crate::Rule;
use spirea_ir::{BlockRef, DecorationRef, EntryPoint, FunctionRef, IdRef, Inst, InstRef, Module, Operand, Type};
use std::fmt;

/// The outcome of validating one module.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
#[must_use]
pub struct Report {
    /// What was found, up to [`Report::MAX_DIAGNOSTICS`].
    pub diagnostics: Vec<Diagnostic>,
    /// How many more errors there are.
    pub omitted: usize,
}

impl Report {
    /// The most diagnostics that a report keeps.
    pub const MAX_DIAGNOSTICS: usize = 100;

    /// Whether the module has no errors. It may have warnings.
    pub fn is_valid(&self) -> bool {
        self.errors().next().is_none()
    }

    /// The diagnostics that make the module invalid.
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// The diagnostics that leave the module valid. Only [`Options::pedantic`](crate::Options::pedantic) gives any.
    pub fn warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Warning)
    }

    /// The report as an error, if the module is invalid.
    pub fn into_result(self) -> Result<(), Self> {
        if self.is_valid() { Ok(()) } else { Err(self) }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines: Vec<String> = self.diagnostics.iter().map(Diagnostic::to_string).collect();
        lines.extend((self.omitted > 0).then(|| format!("and {} more errors", self.omitted)));
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Report {}

/// Whether a diagnostic decides the verdict.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Severity {
    /// The module is invalid.
    Error,
    /// The module breaks the letter of a specification, but counts as valid.
    Warning,
}

impl Severity {
    /// `error` or `warning`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

/// One broken rule.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it decides the verdict.
    pub severity: Severity,
    /// The rule.
    pub rule: &'static Rule,
    /// The Vulkan valid-usage id, when validating for Vulkan.
    pub vuid: Option<&'static str>,
    /// What is wrong.
    pub message: String,
    /// Where, unless the fault has no place.
    pub location: Option<Location>,
    /// The other instructions that have a part in it.
    pub related: Vec<Label>,
    /// What would make it right, where that is known.
    pub help: Option<String>,
}

/// An instruction, and perhaps one operand of it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Location {
    /// The handle in the module that was validated.
    pub inst: Inst,
    /// The instruction's place in the module, from 0.
    pub index: usize,
    /// The operand's position in [`InstRef::words`].
    pub operand: Option<usize>,
}

/// A remark on a related instruction.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Label {
    /// Where.
    pub location: Location,
    /// The remark.
    pub message: String,
}

impl Diagnostic {
    /// A rule with exactly one VUID cites it.
    #[cold]
    #[inline(never)]
    pub(crate) fn error(rule: &'static Rule, location: Option<Location>, message: fmt::Arguments<'_>) -> Box<Self> {
        let vuid = if let [only] = rule.vuids { Some(*only) } else { None };
        let (severity, message) = (Severity::Error, message.to_string());
        Box::new(Self { severity, rule, vuid, message, location, related: Vec::new(), help: None })
    }

    #[cold]
    pub(crate) fn related(mut self: Box<Self>, place: impl Place, message: impl ToString) -> Box<Self> {
        self.related.extend(place.location().map(|location| Label { location, message: message.to_string() }));
        self
    }

    #[cold]
    pub(crate) fn help(mut self: Box<Self>, help: impl ToString) -> Box<Self> {
        self.help = Some(help.to_string());
        self
    }

    /// Chooses among the rule's VUIDs by how the id ends, such as `"04633"`, or cites none.
    #[cold]
    pub(crate) fn vuid<'a>(mut self: Box<Self>, ending: impl Into<Option<&'a str>>) -> Box<Self> {
        let ending = ending.into();
        self.vuid = ending.and_then(|ending| self.rule.vuids.iter().copied().find(|vuid| vuid.ends_with(ending)));
        debug_assert_eq!(self.vuid.is_some(), ending.is_some(), "{} lacks the VUID {ending:?}", self.rule.name);
        self
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.severity == Severity::Warning {
            f.write_str("warning: ")?;
        }
        if let Some(location) = self.location {
            write!(f, "instruction {}: ", location.index)?;
        }
        write!(f, "{} [{}", self.message, self.rule.name)?;
        self.vuid.iter().try_for_each(|vuid| write!(f, ", {vuid}"))?;
        f.write_str("]")
    }
}

impl std::error::Error for Diagnostic {}

/// Something that a diagnostic can point at.
pub(crate) trait Place {
    fn location(&self) -> Option<Location>;
}

macro_rules! places {
    ($($(#[$doc:meta])* $ty:ty = |$place:pat_param| $location:expr;)*) => {$(
        $(#[$doc])*
        impl Place for $ty {
            #[cold]
            fn location(&self) -> Option<Location> {
                let $place = self;
                $location
            }
        }
    )*};
}

places! {
    /// No place in particular.
    Module = |_| None;
    InstRef<'_> = |inst| Some(Location { inst: inst.handle(), index: inst.index(), operand: None });
    Operand<'_> = |operand| Some(Location { operand: Some(operand.position()), ..operand.inst().location()? });
    /// The operand that the id came from, or else its definition.
    IdRef<'_> = |id| id.operand().location().or_else(|| id.def().location());
    Type<'_> = |ty| ty.def().location();
    BlockRef<'_> = |block| block.label().location();
    FunctionRef<'_> = |function| function.first().location();
    DecorationRef<'_> = |decoration| decoration.inst().location();
    EntryPoint<'_> = |entry| entry.0.location();
}

impl<P: Place> Place for Option<P> {
    fn location(&self) -> Option<Location> {
        self.as_ref()?.location()
    }
}
