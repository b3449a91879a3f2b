//! From a method's arguments to an instruction in the module.

use crate::infer::Infer;
use crate::needs::is_free;
use crate::state::State;
use crate::{Builder, Scalar, Ty, Value};
use spirea_ir::spec::{ExtOp, ExtSet, Op, OperandKind};
use spirea_ir::{At, Id};
use std::cell::RefMut;

/// Where instructions go: among a module's declarations, or at a function's cursor.
#[derive(Clone, Copy)]
pub(crate) struct Site<'b> {
    pub builder: &'b Builder,
    pub body: Option<usize>,
}

impl<'b> Site<'b> {
    #[inline]
    #[track_caller]
    pub fn begin(self) -> Operands<'b> {
        let mut state = self.builder.enter();
        state.words.clear();
        state.expected.clear();
        Operands { state, body: self.body }
    }
}

/// The operands of an instruction that is being made.
pub struct Operands<'b> {
    pub(crate) state: RefMut<'b, State>,
    body: Option<usize>,
}

impl Operands<'_> {
    #[inline]
    pub(crate) fn word(&mut self, word: u32) {
        self.state.words.push(word);
    }

    #[inline]
    pub(crate) fn id(&mut self, id: Id) {
        self.word(id.0);
    }

    pub(crate) fn constant(&mut self, value: impl Scalar) {
        let id = self.state.constant(value);
        self.id(id);
    }

    pub(crate) fn text(&mut self, text: &str) {
        let words = self.state.with_text(&[], text);
        self.state.words.extend(words);
    }

    pub(crate) fn string(&mut self, text: &str) {
        let words = self.state.with_text(&[], text);
        let id = self.state.ty(Op::String, &words);
        self.id(id);
    }

    pub(crate) fn case(&mut self, value: u64) {
        let selector = self.state.words.first().map_or(Id(0), |&word| Id(word));
        let width = self.state.module.id(selector).ty().width();
        self.word(value as u32);
        if width > 32 {
            self.word((value >> 32) as u32);
        } else if u32::try_from(value).is_err() && i32::try_from(value as i64).is_err() {
            self.state.fail(format_args!("the case {value} does not fit a {width}-bit selector"));
        }
    }

    pub(crate) fn enumerant(&mut self, kind: OperandKind, word: u32) {
        self.word(word);
        let enumerants = kind.values_in(word).filter_map(|value| kind.enumerant(value));
        self.state.expected = enumerants.flat_map(|row| row.parameters).map(|parameter| parameter.kind).collect();
        self.state.expected.reverse();
    }

    fn expects_id(&mut self) -> bool {
        self.state.expected.pop().is_some_and(OperandKind::is_id_use)
    }

    pub(crate) fn id_parameter(&mut self, id: Id) {
        if !self.expects_id() {
            self.state.fail("a value was given for a parameter that is not an id");
        }
        self.id(id);
    }

    pub(crate) fn literal_parameter(&mut self, word: u32) {
        if self.expects_id() {
            self.state.fail("a literal was given for a parameter that is an id");
        }
        self.word(word);
    }

    pub(crate) fn text_parameter(&mut self, text: &str) {
        if self.state.expected.pop() != Some(OperandKind::LiteralString) {
            self.state.fail("a string was given for a parameter that is not one");
        }
        self.text(text);
    }

    pub(crate) fn number_parameter(&mut self, value: impl Scalar) {
        if self.expects_id() { self.constant(value) } else { self.word(value.bits() as u32) }
    }

    pub(crate) fn enumerant_constant(&mut self, word: u32) {
        self.state.expected.pop();
        self.constant(word);
    }

    #[inline(always)]
    pub(crate) fn emit<Out>(mut self, opcode: impl Opcode, result: impl Outcome<Out>) -> Out {
        let (opcode, extended) = opcode.split();
        let ty = result.ty(&mut self.state, opcode);
        if let Some((set, number)) = extended {
            let import = self.state.import(set);
            self.state.words.splice(..0, [import.0, number]);
        }
        // The arms differ in type, so that code with a result and code without are compiled apart.
        result.wrap(match ty {
            Some(ty) => self.state.emit_words(self.body, opcode, ty),
            None => self.state.emit_words(self.body, opcode, None),
        })
    }
}

impl State {
    /// Adds an instruction with the operands in `words`. A type of 0 asks for an untyped result.
    ///
    /// Most methods fix the number of operands, so this is decided at compile time, and loops over them are unrolled.
    #[inline(always)]
    fn emit_words(&mut self, body: Option<usize>, opcode: Op, ty: impl Into<Option<Id>>) -> Id {
        match self.words[..] {
            [a] => self.emit(body, opcode, ty, [a]),
            [a, b] => self.emit(body, opcode, ty, [a, b]),
            [a, b, c] => self.emit(body, opcode, ty, [a, b, c]),
            _ => {
                let words = std::mem::take(&mut self.words);
                let id = self.emit(body, opcode, ty, &words);
                self.words = words;
                id
            }
        }
    }

    #[inline(never)]
    fn emit(&mut self, body: Option<usize>, opcode: Op, ty: impl Into<Option<Id>>, inputs: impl AsRef<[u32]>) -> Id {
        let (ty, inputs) = (ty.into(), inputs.as_ref());
        if self.error.is_some() {
            return Id(0);
        }
        let Some(cursor @ &mut Some(At::End(block))) =
            body.filter(|_| ty != Some(Id(0))).map(|body| &mut self.bodies[body].cursor)
        else {
            return self.emit_elsewhere(body, opcode, ty, inputs);
        };
        if ty.is_none() && opcode.is_terminator() {
            *cursor = None;
        }
        match self.module.append(block, opcode, ty, inputs) {
            Ok((inst, id)) => {
                if !is_free(opcode, inputs.len()) {
                    self.may_need.push(inst);
                }
                self.record(inst);
                id
            }
            Err(fault) => self.refuse(opcode, fault),
        }
    }

    /// As [`State::emit`], for all but the end of a block and for untyped results.
    #[inline(never)]
    fn emit_elsewhere(&mut self, body: Option<usize>, opcode: Op, ty: Option<Id>, inputs: &[u32]) -> Id {
        match (body, ty) {
            (Some(body), _) => self.emit_in(body, opcode, ty, inputs),
            (None, Some(ty)) if is_shared(opcode) => self.intern(opcode, ty, inputs),
            (None, _) => self.place(At::Global, opcode, ty, inputs),
        }
    }

    pub fn place(&mut self, at: At, opcode: Op, ty: Option<Id>, inputs: &[u32]) -> Id {
        match ty {
            Some(ty) => self.define(at, opcode, ty, inputs),
            None => self.insert(at, opcode, &[], inputs).map_or(Id(0), |_| Id(0)),
        }
    }
}

fn is_shared(opcode: Op) -> bool {
    opcode.is_type() || opcode.is_constant() && !opcode.is_spec_constant() || matches!(opcode, Op::Undef | Op::String)
}

pub(crate) trait Opcode {
    fn split(self) -> (Op, Option<(ExtSet, u32)>);
}

impl Opcode for Op {
    #[inline]
    fn split(self) -> (Op, Option<(ExtSet, u32)>) {
        (self, None)
    }
}

macro_rules! extended_opcode {
    ($set:ident) => {
        impl crate::emit::Opcode for spec::$set {
            #[inline]
            fn split(self) -> (Op, Option<(spec::ExtSet, u32)>) {
                crate::emit::extended(self)
            }
        }
    };
}

#[inline]
pub(crate) fn extended<E: ExtOp>(opcode: E) -> (Op, Option<(ExtSet, u32)>) {
    (Op::ExtInst, Some((E::SET, opcode.number())))
}

/// What an instruction results in.
pub(crate) trait Outcome<Out>: Copy {
    fn ty(self, state: &mut State, opcode: Op) -> Option<Id>;
    fn wrap(self, id: Id) -> Out;
}

#[derive(Clone, Copy)]
pub(crate) struct Nothing;

#[derive(Clone, Copy)]
pub(crate) struct Untyped;

macro_rules! outcomes {
    ($($ty:ty => $out:ty: |$this:pat_param, $state:pat_param, $opcode:pat_param| $find:expr, $wrap:expr;)*) => {$(
        impl Outcome<$out> for $ty {
            #[inline(always)]
            fn ty(self, $state: &mut State, $opcode: Op) -> Option<Id> {
                let $this = self;
                $find
            }

            #[inline]
            fn wrap(self, id: Id) -> $out {
                $wrap(id)
            }
        }
    )*};
}

outcomes! {
    Nothing => (): |_, _, _| None, |_| ();
    Untyped => Ty: |_, _, _| Some(Id(0)), Ty;
    Untyped => Value: |_, _, _| Some(Id(0)), Value;
    Ty => Value: |ty, _, _| Some(ty.0), Value;
    Infer => Value: |rule, state, opcode| Some(state.infer(rule, opcode)), Value;
}
