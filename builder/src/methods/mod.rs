//! A method for every instruction of the grammars.
//!
//! Core instructions are methods of [`Builder`] or of [`FunctionBuilder`], by where they stand in a module. Each
//! extended set has a type here: `f.glsl().sin(x)`. A method takes `result_type` only where the operands do not decide
//! it. Optional operands have methods of their own, such as `load_with`.

use crate::arg::{AnyId, Arg, ById, Case, Enum, Literal, Many, Parameter, Str};
use crate::emit::{Nothing, Site, Untyped};
use crate::infer::Infer;
use crate::{Builder, Func, FunctionBuilder, Label, Ty, Value};
use spirea_ir::spec::{self, Op};

macro_rules! methods {
    ($owner:ty, $($set:ident)::+; $($rows:tt)*) => {
        #[allow(clippy::too_many_arguments, clippy::unused_unit)]
        impl $owner {
            methods!(@rows ($($set)::+) $($rows)*);
        }
    };
    (@rows $set:tt $($opcode:ident $method:ident $([$ty:ident])? ($($name:ident: $kind:ty),*) -> $out:ty = $result:expr;)*) => {
        $(methods!(@row $set $opcode $method $([$ty])? ($($name: $kind),*) -> $out = $result);)*
    };
    (@row ($($set:tt)+) $opcode:ident $method:ident $([$ty:ident])? ($($name:ident: $kind:ty),*) -> $out:ty = $result:expr) => {
        #[doc = concat!("Adds a `", stringify!($opcode), "` instruction.")]
        #[inline]
        #[track_caller]
        pub fn $method(&self, $($ty: Ty,)? $($name: impl Arg<$kind>),*) -> $out {
            #[allow(unused_mut)]
            let mut operands = self.site().begin();
            $($name.encode(&mut operands);)*
            operands.emit($($set)+::$opcode, $result)
        }
    };
}

macro_rules! extended_set {
    ($set:ident, $accessor:ident; $($rows:tt)*) => {
        #[doc = concat!("Adds the instructions of [`spec::", stringify!($set), "`], and imports the set.")]
        #[derive(Clone, Copy)]
        pub struct $set<'b>(Site<'b>);

        impl<'b> $set<'b> {
            #[inline]
            fn site(&self) -> Site<'b> {
                self.0
            }
        }

        impl Builder {
            #[doc = concat!("The instructions of [`spec::", stringify!($set), "`], outside functions.")]
            pub fn $accessor(&self) -> $set<'_> {
                $set(self.site())
            }
        }

        impl<'b> FunctionBuilder<'b> {
            #[doc = concat!("The instructions of [`spec::", stringify!($set), "`].")]
            pub fn $accessor(&self) -> $set<'b> {
                $set(self.site())
            }
        }

        extended_opcode!($set);
        methods! { $set<'_>, spec::$set; $($rows)* }
    };
}

macro_rules! enumerant_parameters {
    ($($kind:ident),*) => {$(
        impl Arg<Parameter> for spec::$kind {
            fn encode(self, operands: &mut crate::Operands<'_>) {
                operands.literal_parameter(self.0);
            }
        }
    )*};
}

#[rustfmt::skip]
mod generated;
pub use generated::*;
