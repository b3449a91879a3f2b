//! What may be passed for each kind of operand.
//!
//! | Kind | Takes |
//! |---|---|
//! | [`Value`] | a value, or a `bool`, `i32`, `u32`, `i64`, `u64` or `f32`, which becomes a constant |
//! | [`Ty`], [`Label`], [`Func`] | that handle |
//! | [`AnyId`] | any handle, a number as above, or a `&str`, which becomes an `OpString` |
//! | [`Literal`], [`Case`], [`Str`] | a `u32`, a `u64`, a `&str` |
//! | [`Enum<E>`] | an `E`, or `(E, parameters)`: `(Decoration::Location, 0)`, `(ImageOperands::Grad, (dx, dy))` |
//! | [`ById<E>`] | a scope or memory semantics, as an enumerant or as a value |
//! | [`Many<K>`] | an array, a slice, a `Vec` or a tuple of what `K` takes; `()` for none |

use crate::{Func, Label, Operands, Ty, Value};
use spirea_ir::spec::{Enumerant, MemorySemantics, Scope};
use std::marker::PhantomData;

/// Something that can stand for an operand of kind `K`.
pub trait Arg<K> {
    /// Appends the operand's words.
    fn encode(self, operands: &mut Operands<'_>);
}

/// An id of any sort.
pub enum AnyId {}
/// A literal word.
pub enum Literal {}
/// A switch's case value, as wide as its selector.
pub enum Case {}
/// A literal string.
pub enum Str {}
/// What an enumerant brings with it. A number becomes a constant or a literal, as the grammar wants.
pub enum Parameter {}
/// An enumerant or a mask, with its parameters in the order of their bits.
pub struct Enum<E>(PhantomData<E>);
/// An enumerant that is passed as the id of a constant.
pub struct ById<E>(PhantomData<E>);
/// Any number of operands of one kind.
pub struct Many<K>(PhantomData<K>);

macro_rules! args {
    ($($ty:ty as $($kind:ty)|+ = |$this:ident, $operands:ident| $body:expr;)*) => {$($(
        impl Arg<$kind> for $ty {
            #[inline]
            fn encode(self, $operands: &mut Operands<'_>) {
                let $this = self;
                $body
            }
        }
    )+)*};
}

args! {
    Value as Value | AnyId | ById<Scope> | ById<MemorySemantics> = |value, operands| operands.id(value.0);
    Value as Parameter = |value, operands| operands.id_parameter(value.0);
    Ty as Ty | AnyId = |ty, operands| operands.id(ty.0);
    Label as Label | AnyId = |label, operands| operands.id(label.0);
    Func as Func | AnyId = |function, operands| operands.id(function.0);
    Func as Parameter = |function, operands| operands.id_parameter(function.0);
    bool as Value | AnyId = |value, operands| operands.constant(value);
    i32 as Value = |value, operands| operands.constant(value);
    u32 as Value | AnyId = |value, operands| operands.constant(value);
    i64 as Value = |value, operands| operands.constant(value);
    u64 as Value = |value, operands| operands.constant(value);
    f32 as Value | AnyId = |value, operands| operands.constant(value);
    u32 as Parameter = |value, operands| operands.number_parameter(value);
    f32 as Parameter = |value, operands| operands.number_parameter(value);
    i32 as Parameter = |value, operands| operands.number_parameter(value);
    u32 as Literal = |word, operands| operands.word(word);
    u64 as Case = |value, operands| operands.case(value);
    &str as Str = |text, operands| operands.text(text);
    &str as Parameter = |text, operands| operands.text_parameter(text);
    &str as AnyId = |text, operands| operands.string(text);
    Scope as ById<Scope> | Parameter = |scope, operands| operands.enumerant_constant(scope.0);
    MemorySemantics as ById<MemorySemantics> = |semantics, operands| operands.constant(semantics.0);
}

impl<E: Enumerant> Arg<Enum<E>> for E {
    #[inline]
    fn encode(self, operands: &mut Operands<'_>) {
        operands.word(self.word());
    }
}

impl<E: Enumerant, P: Arg<Parameter>> Arg<Enum<E>> for (E, P) {
    fn encode(self, operands: &mut Operands<'_>) {
        operands.enumerant(E::KIND, self.0.word());
        self.1.encode(operands);
    }
}

impl<K, L, A: Arg<K>, B: Arg<L>> Arg<(K, L)> for (A, B) {
    #[inline]
    fn encode(self, operands: &mut Operands<'_>) {
        self.0.encode(operands);
        self.1.encode(operands);
    }
}

macro_rules! sequences {
    ($([$($generics:tt)*] $ty:ty = |$this:ident| $items:expr;)*) => {$(
        impl<K, A: Arg<K> + Copy, $($generics)*> Arg<Many<K>> for $ty {
            #[inline]
            fn encode(self, operands: &mut Operands<'_>) {
                let $this = self;
                $items.iter().for_each(|&item: &A| item.encode(operands));
            }
        }
    )*};
}

sequences! {
    [const N: usize] [A; N] = |items| items;
    [const N: usize] &[A; N] = |items| items;
    [] &[A] = |items| items;
    [] Vec<A> = |items| items;
    [] &Vec<A> = |items| items;
}

macro_rules! tuples {
    ($(($($item:ident),*))*) => {$(
        #[allow(non_snake_case, unused_variables)]
        impl<K, $($item: Arg<K>),*> Arg<Many<K>> for ($($item,)*) {
            #[inline]
            fn encode(self, operands: &mut Operands<'_>) {
                let ($($item,)*) = self;
                $($item.encode(operands);)*
            }
        }

        impl<$($item: Arg<Parameter>),*> Arg<Parameter> for ($($item,)*) {
            fn encode(self, operands: &mut Operands<'_>) {
                Arg::<Many<Parameter>>::encode(self, operands);
            }
        }
    )*};
}
tuples!(()(A)(A, B)(A, B, C)(A, B, C, D)(A, B, C, D, E)(A, B, C, D, E, F));
