//! Result and operand types as data, for the regular families of instructions.
//!
//! `Signature::new(FLOAT.or_vector(), &[RESULT, INT.or_vector().count_of(Subject::Result)])` is `ldexp`.

use super::prelude::*;
use crate::Rule;
use std::fmt::Write;

/// The type that another is compared with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject {
    /// The instruction's result type.
    Result,
    /// The type of an input, counted from 0.
    Operand(u8),
}

/// Tests a type. It is given the whole instruction, to compare with.
type Test = for<'m> fn(Type<'m>, InstRef<'m>) -> bool;

/// What one type must be.
#[derive(Clone, Copy)]
pub(super) struct Want {
    /// No bits stand for any type at all.
    shapes: Class,
    components: Class,
    /// Empty for any.
    widths: &'static [u32],
    counts: &'static [u32],
    /// What it shares with `subject`.
    same: u8,
    subject: Subject,
    custom: Option<(Test, &'static str)>,
}

const TYPE: u8 = 1;
const COUNT: u8 = 2;
const WIDTH: u8 = 4;
const SCALAR: u8 = 8;

/// Anything, a literal too.
pub(super) const ANY: Want = Want {
    shapes: Class(0),
    components: Class(0),
    widths: &[],
    counts: &[],
    same: 0,
    subject: Subject::Result,
    custom: None,
};
/// The result type.
pub(super) const RESULT: Want = Want { same: TYPE, ..ANY };
pub(super) const BOOL: Want = Want::scalar(Class::BOOL);
pub(super) const INT: Want = Want::scalar(Class::INT);
pub(super) const UNSIGNED: Want = Want::scalar(Class::UNSIGNED);
pub(super) const FLOAT: Want = Want::scalar(Class::FLOAT);
pub(super) const NUMBER: Want = Want::scalar(Class::NUMBER);

impl Want {
    pub const fn scalar(components: Class) -> Self {
        Self { shapes: Class::SCALAR, components, ..ANY }
    }

    /// A type that passes `test`; `description` follows "must be".
    pub const fn custom(description: &'static str, test: Test) -> Self {
        Self { custom: Some((test, description)), ..ANY }
    }

    pub const fn shapes(self, shapes: Class) -> Self {
        Self { shapes, ..self }
    }

    pub const fn or_vector(self) -> Self {
        self.shapes(self.shapes.or(Class::VECTOR))
    }

    pub const fn vector(self) -> Self {
        self.shapes(Class::VECTOR)
    }

    pub const fn bits(self, widths: &'static [u32]) -> Self {
        Self { widths, ..self }
    }

    /// A scalar counts as 1.
    pub const fn counts(self, counts: &'static [u32]) -> Self {
        Self { counts, ..self }
    }

    pub const fn type_of_operand(self, operand: u8) -> Self {
        self.sharing(TYPE, Subject::Operand(operand))
    }

    pub const fn count_of(self, subject: Subject) -> Self {
        self.sharing(COUNT, subject)
    }

    pub const fn width_of(self, subject: Subject) -> Self {
        self.sharing(WIDTH, subject)
    }

    pub const fn scalar_of(self, subject: Subject) -> Self {
        self.sharing(SCALAR, subject)
    }

    const fn sharing(self, what: u8, subject: Subject) -> Self {
        Self { same: self.same | what, subject, ..self }
    }

    #[inline]
    fn accepts<'m>(&self, ty: Type<'m>, inst: InstRef<'m>) -> bool {
        let shares = || {
            let other = self.subject.ty(inst);
            let differs = |what: u8, same: bool| self.same & what != 0 && !same;
            // A count that a specialization constant gives may turn out to be any.
            let same_count = ty.count() == other.count() || ty.count() == 0 || other.count() == 0;
            ty == other
                || !(differs(TYPE, false)
                    || differs(COUNT, same_count)
                    || differs(WIDTH, ty.width() == other.width())
                    || differs(SCALAR, ty.scalar() == other.scalar()))
        };
        (self.shapes.is_empty() || ty.is(self.shapes, self.components))
            && (self.widths.is_empty() || self.widths.contains(&ty.width()))
            && (self.counts.is_empty() || self.counts.contains(&ty.count()))
            && (self.same == 0 || shares())
            && self.custom.is_none_or(|(test, _)| test(ty, inst))
    }

    /// Checks the type of one value, or the result type if `value` is that operand.
    #[inline]
    pub fn check<'m>(&self, inst: InstRef<'m>, value: IdRef<'m>, rule: &'static Rule) -> Check {
        let ty = if value.is_result_type() { value.as_type() } else { value.ty() };
        if self.accepts(ty, inst) { Ok(()) } else { Err(self.mismatch(inst, value, rule)) }
    }

    #[cold]
    fn mismatch<'m>(&self, inst: InstRef<'m>, value: IdRef<'m>, rule: &'static Rule) -> Box<crate::Diagnostic> {
        let (title, wanted) = (inst.title(), self.describe(inst));
        if value.is_result_type() {
            return error!(*rule, value, "the result type of {title} must be {wanted}, but is {}", value.as_type());
        }
        let (name, ty) = (value.operand().map_or("Operand", Operand::name), value.ty());
        let found = if ty.exists() { format!("{value} is {ty}") } else { format!("{value} is not a value") };
        error!(*rule, value, "the {name} of {title} must be {wanted}, but {found}").related(value.def(), "defined here")
    }

    fn describe(&self, inst: InstRef<'_>) -> String {
        let other = self.subject.ty(inst);
        let subject = match self.subject {
            Subject::Result => "the result",
            Subject::Operand(operand) => input(inst, operand.into()).map_or("the other operand", Operand::name),
        };
        if self.same & TYPE != 0 && self.shapes.is_empty() {
            return format!("{other}, like {subject}");
        }
        let mut text = match self.custom {
            Some((_, description)) => description.to_owned(),
            None => self.describe_class(),
        };
        let aspects = [(TYPE, "type"), (COUNT, "component count"), (WIDTH, "bit width"), (SCALAR, "component type")];
        let shared: Vec<_> = aspects.iter().filter(|(what, _)| self.same & what != 0).map(|&(_, name)| name).collect();
        if !shared.is_empty() {
            _ = write!(text, " with the {} of {subject} ({other})", shared.join(" and "));
        }
        text
    }

    fn describe_class(&self) -> String {
        let names = |class: Class, all: &[(Class, &'static str)]| {
            one_of(all.iter().filter(|(bits, _)| class.intersects(*bits)).map(|&(_, name)| name))
        };
        let integer = match self.components & Class::INT {
            Class::UNSIGNED => "unsigned integer",
            Class::SIGNED => "signed integer",
            _ => "integer",
        };
        let components =
            names(self.components, &[(Class::INT, integer), (Class::FLOAT, "float"), (Class::BOOL, "Boolean")]);
        let shapes = [
            (Class::SCALAR, "scalar"),
            (Class::VECTOR, "vector"),
            (Class::MATRIX, "matrix"),
            (Class::COOPERATIVE_MATRIX, "cooperative matrix"),
        ];
        let mut text = if self.shapes.is_empty() {
            "type".to_owned()
        } else {
            format!("{components} {}", names(self.shapes, &shapes))
        };
        if !self.widths.is_empty() {
            text = format!("{}-bit {text}", one_of(self.widths));
        }
        if !self.counts.is_empty() {
            _ = write!(text, " of {} components", one_of(self.counts));
        }
        format!("{} {text}", if text.starts_with(['i', 'u', '8']) { "an" } else { "a" })
    }
}

impl Subject {
    #[inline]
    fn ty(self, inst: InstRef<'_>) -> Type<'_> {
        match self {
            Self::Result => inst.ty(),
            Self::Operand(operand) => inst.id_at(first_input(inst) + usize::from(operand)).ty(),
        }
    }
}

/// An extended instruction's own operands follow its set and its number.
#[inline]
fn first_input(inst: InstRef<'_>) -> usize {
    inst.first_input() + if inst.opcode().is_ext_inst() { 2 } else { 0 }
}

fn input(inst: InstRef<'_>, index: usize) -> Option<Operand<'_>> {
    inst.operand(first_input(inst) + index)
}

/// What an instruction's result type and inputs must be. Inputs are one word each; absent ones are not checked.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    result: Want,
    inputs: &'static [Want],
}

impl Signature {
    pub const fn new(result: Want, inputs: &'static [Want]) -> Self {
        Self { result, inputs }
    }

    #[inline]
    pub fn check(&self, inst: InstRef<'_>, rule: &'static Rule) -> Check {
        if let Some(ty) = inst.result_type().filter(|ty| !self.result.accepts(ty.as_type(), inst)) {
            return Err(self.result.mismatch(inst, ty, rule));
        }
        for (want, position) in self.inputs.iter().zip(first_input(inst)..inst.words().len()) {
            let value = inst.id_at(position);
            if !want.accepts(value.ty(), inst) {
                return Err(want.mismatch(inst, value, rule));
            }
        }
        Ok(())
    }
}
