//! Result and operand types as data, for the regular families of instructions.
//!
//! `Signature::new(FLOAT.or_vector(), &[RESULT, INT.or_vector().count_of(Subject::Result)])` is `ldexp`.

use super::prelude::*;
use crate::{Diagnostic, Rule};
use std::fmt::Write;

/// As `checks!`, for rows of the form `Opcode | Opcode: (input, input) -> result => check => check;`.
///
/// Every part after the opcodes is optional. The table starts with `check(RULE);`, which names the rule that a wrong
/// type breaks, or with `check_inline(RULE);` for frequent instructions.
macro_rules! signatures {
    ($method:ident($rule:ident); $(
        $($opcode:ident)|+ $(: ($($input:expr),*) $(-> $result:expr)?)? $(=> $check:expr)*;
    )*) => {
        &[$($crate::engine::Handler {
            opcodes: &[$(spirea_ir::spec::Op::$opcode),+],
            run: |_cx, inst| {
                $(const {
                    let result = [$($result,)? $crate::rules::signature::ANY][0];
                    $crate::rules::signature::Signature::new(result, const { &[$($input),*] })
                }.$method(inst, &$rule)?;)?
                $($crate::engine::call(_cx, inst, $check)?;)*
                Ok(())
            },
        }),*]
    };
}

/// Unless the condition holds, returns the error that an operand's type, or the result type, "must be" the message.
macro_rules! must_be {
    ($condition:expr, $rule:expr, $value:expr, $message:literal $(, $argument:expr)* $(; $(.$method:ident $arguments:tt)+)?) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::engine::out_of_line(move || {
                let wanted = format!($message $(, $argument)*);
                $crate::rules::signature::wrong_type(&$rule, $value.into(), &wanted) $($(.$method $arguments)+)?
            }));
        }
    }};
}

pub(super) use {must_be, signatures};

/// The error for an operand, or a result type, that is not what `wanted` describes.
#[cold]
#[inline(never)]
pub(super) fn wrong_type(rule: &'static Rule, value: Option<IdRef<'_>>, wanted: &str) -> Box<Diagnostic> {
    let Some(value) = value else { return error!(*rule, value, "an operand that must be {wanted} is missing") };
    let (place, ty) = (describe_operand(value), if value.is_result_type() { value.as_type() } else { value.ty() });
    let error = if value.is_result_type() {
        error!(*rule, value, "{place} must be {wanted}, but is {ty}")
    } else {
        let found = if ty.exists() { ty.to_string() } else { "not a value".to_owned() };
        error!(*rule, value, "{place} must be {wanted}, but {value} is {found}").related(value.def(), "defined here")
    };
    if ty.is_array() && wanted.starts_with(&ty.to_string()) {
        let help = "arrays that are declared apart are different types; `OpCopyLogical` converts between them";
        return error.related(ty, "the type that it has").help(help);
    }
    error
}

#[cold]
#[inline(never)]
fn wrong_origin(rule: &'static Rule, value: IdRef<'_>, wanted: &str) -> Box<Diagnostic> {
    error!(*rule, value, "{} must be {wanted}, but {value} comes from {}", describe_operand(value), value.opcode())
        .related(value.def(), "defined here")
}

/// `the Base of OpBitCount`, or `Operand 2 of OpFAdd`.
fn describe_operand(value: IdRef<'_>) -> String {
    let Some(operand) = value.operand() else { return "the operand".to_owned() };
    let name = if value.is_result_type() { "result type" } else { operand.name() };
    let is_label = name.len() == 1 || name.ends_with(|last: char| last.is_ascii_digit());
    format!("{}{name} of {}", if is_label { "" } else { "the " }, operand.inst().title())
}

/// The type that another is compared with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject {
    /// The instruction's result type.
    Result,
    /// The component, column, element or first member of the result type.
    ResultPart,
    /// The type of an input, counted from 0.
    Operand(u8),
}

/// Tests a type. It is given the whole instruction, to compare with.
type Test = for<'m> fn(Type<'m>, InstRef<'m>) -> bool;

/// Tests the opcode that defines a value.
type Origin = fn(Op) -> bool;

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
    origin: Option<(Origin, &'static str)>,
}

const TYPE: u8 = 1;
const COUNT: u8 = 2;
const WIDTH: u8 = 4;
const SCALAR: u8 = 8;
/// With `TYPE`: where specialization may decide the subject's size, the component type is all that must match.
const LOOSELY: u8 = 16;

/// Anything, a literal too.
pub(super) const ANY: Want = Want {
    shapes: Class(0),
    components: Class(0),
    widths: &[],
    counts: &[],
    same: 0,
    subject: Subject::Result,
    custom: None,
    origin: None,
};
/// The result type.
pub(super) const RESULT: Want = Want { same: TYPE, ..ANY };
/// The result type, or one that specialization may make the same. The caller compares the sizes of such types.
pub(super) const LIKE_RESULT: Want = Want { same: TYPE | LOOSELY, ..ANY };
/// The type of the result's components, columns, elements or members.
pub(super) const RESULT_PART: Want = Want { same: TYPE, subject: Subject::ResultPart, ..ANY };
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

    /// A value whose defining opcode passes `test`; `description` follows "must be".
    pub const fn defined_by(self, description: &'static str, test: Origin) -> Self {
        Self { origin: Some((test, description)), ..self }
    }

    /// A constant, specializable or not.
    pub const fn constant(self) -> Self {
        self.defined_by("a constant", Op::is_constant)
    }

    pub const fn or_shapes(self, shapes: Class) -> Self {
        self.shapes(self.shapes.or(shapes))
    }

    pub const fn shapes(self, shapes: Class) -> Self {
        Self { shapes, ..self }
    }

    pub const fn or_vector(self) -> Self {
        self.or_shapes(Class::VECTOR)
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

    /// `subject` is the type that it is compared with, if it is compared.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn accepts<'m>(&self, inst: InstRef<'m>, ty: Type<'m>, subject: Type<'m>) -> bool {
        (self.shapes.is_empty() || ty.is(self.shapes, self.components))
            && (self.widths.is_empty() || self.widths.iter().any(|&width| width == ty.width()))
            && (self.counts.is_empty() || self.counts.iter().any(|&count| count == ty.count()))
            && (self.same == 0 || self.is_shared(ty, subject))
            && self.custom.is_none_or(|(test, _)| test(ty, inst))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn accepts_origin(&self, value: IdRef<'_>) -> bool {
        self.origin.is_none_or(|(test, _)| test(value.opcode()))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn accepts_all(&self) -> bool {
        self.shapes.is_empty()
            && self.widths.is_empty()
            && self.counts.is_empty()
            && self.same == 0
            && self.custom.is_none()
            && self.origin.is_none()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_shared<'m>(&self, ty: Type<'m>, other: Type<'m>) -> bool {
        let wants = |what: u8| self.same & what != 0;
        if ty == other {
            true
        } else if wants(TYPE) {
            let sized_by_id = other.class().intersects(Class::ID_VECTOR.or(Class::COOPERATIVE_MATRIX_KHR));
            wants(LOOSELY) && sized_by_id && ty.scalar() == other.scalar()
        } else {
            (!wants(COUNT) || ty.count() == other.count())
                && (!wants(WIDTH) || ty.width() == other.width())
                && (!wants(SCALAR) || ty.scalar() == other.scalar())
        }
    }

    /// Checks the type of one value, or the result type if `value` is that operand.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn check<'m>(&self, inst: InstRef<'m>, value: IdRef<'m>, rule: &'static Rule) -> Check {
        let ty = if value.is_result_type() { value.as_type() } else { value.ty() };
        let subject = if self.same == 0 { ty } else { Site::new(inst).ty(self.subject) };
        if !self.accepts(inst, ty, subject) {
            return Err(self.mismatch(inst, value, rule));
        }
        match self.origin {
            Some((_, wanted)) if !self.accepts_origin(value) => Err(wrong_origin(rule, value, wanted)),
            _ => Ok(()),
        }
    }

    #[cold]
    #[inline(never)]
    fn mismatch<'m>(self, inst: InstRef<'m>, value: IdRef<'m>, rule: &'static Rule) -> Box<Diagnostic> {
        wrong_type(rule, Some(value), &self.describe(Site::new(inst)))
    }

    fn describe(&self, site: Site<'_>) -> String {
        let other = site.ty(self.subject);
        let subject = match self.subject {
            Subject::Result => "the result",
            Subject::ResultPart if site.result.is_struct() => "the result's members",
            Subject::ResultPart if site.result.is_matrix() => "the result's columns",
            Subject::ResultPart if site.result.is_array() => "the result's elements",
            Subject::ResultPart => "the result's components",
            Subject::Operand(operand) => site.input(operand.into()).map_or("the other operand", Operand::name),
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

/// The words before an extended instruction's own operands, after its result.
const SET_AND_NUMBER: usize = 2;

/// An instruction, with what all of its checks need.
#[derive(Clone, Copy)]
struct Site<'m> {
    inst: InstRef<'m>,
    result: Type<'m>,
    first_input: usize,
}

impl<'m> Site<'m> {
    #[inline]
    fn new(inst: InstRef<'m>) -> Self {
        let first_input = inst.first_input() + if inst.opcode().is_ext_inst() { SET_AND_NUMBER } else { 0 };
        Self { inst, result: inst.ty(), first_input }
    }

    #[inline]
    fn input(self, index: usize) -> Option<Operand<'m>> {
        self.inst.operand(self.first_input + index)
    }

    #[inline]
    fn ty(self, subject: Subject) -> Type<'m> {
        match subject {
            Subject::Result => self.result,
            Subject::ResultPart => self.result.part(0),
            Subject::Operand(operand) => self.inst.id_at(self.first_input + usize::from(operand)).ty(),
        }
    }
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

    #[inline(never)]
    pub fn check(&self, inst: InstRef<'_>, rule: &'static Rule) -> Check {
        let site = Site::new(inst);
        let result = inst.result_type().map(|ty| (&self.result, ty));
        let inputs = self.inputs.iter().zip(0..).map_while(|(want, index)| Some((want, site.input(index)?.id())));
        result.into_iter().chain(inputs).try_for_each(|(want, value)| want.check(inst, value, rule))
    }

    /// As `check`, for a core instruction with a result and up to four inputs. It leaves nothing of a constant
    /// signature but the comparisons that it asks for.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn check_inline(&self, inst: InstRef<'_>, rule: &'static Rule) -> Check {
        debug_assert!(!inst.opcode().is_ext_inst());
        if self.fits(inst, 0) { Ok(()) } else { self.explain(inst, rule) }
    }

    /// As `check_inline`, for an extended instruction.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn check_extended(&self, inst: view::ExtInst<'_>, rule: &'static Rule) -> Check {
        if self.fits(*inst, SET_AND_NUMBER) { Ok(()) } else { self.explain(*inst, rule) }
    }

    #[cold]
    fn explain(&self, inst: InstRef<'_>, rule: &'static Rule) -> Check {
        self.check(inst, rule)
    }

    /// The inputs start `skipped` words after the result.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn fits(&self, inst: InstRef<'_>, skipped: usize) -> bool {
        debug_assert!(self.inputs.len() <= 4 && inst.result_type().is_some());
        let [result, _, rest @ ..] = inst.words() else { return false };
        let Some(inputs @ [first, ..]) = rest.get(skipped..) else { return false };
        let result = inst.module().id(Id(*result)).as_type();
        let first = if self.inputs.is_empty() { result } else { inst.module().id(Id(*first)).ty() };
        self.result.same == 0
            && self.result.accepts(inst, result, result)
            && self.input_fits(inst, inputs, 0, result, first)
            && self.input_fits(inst, inputs, 1, result, first)
            && self.input_fits(inst, inputs, 2, result, first)
            && self.input_fits(inst, inputs, 3, result, first)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn input_fits<'m>(
        &self,
        inst: InstRef<'m>,
        inputs: &[u32],
        index: usize,
        result: Type<'m>,
        first: Type<'m>,
    ) -> bool {
        let (Some(want), Some(&word)) = (self.inputs.get(index), inputs.get(index)) else { return true };
        if want.accepts_all() {
            return true;
        }
        let value = inst.module().id(Id(word));
        let subject = match want.subject {
            Subject::Result => result,
            Subject::ResultPart => result.part(0),
            Subject::Operand(0) => first,
            Subject::Operand(_) => Site::new(inst).ty(want.subject),
        };
        want.accepts(inst, if index == 0 { first } else { value.ty() }, subject) && want.accepts_origin(value)
    }
}
