//! Instructions with named operands, one type for each opcode.
//!
//! `inst.cast::<view::Load>()` checks the opcode. `view::Load(inst)` does not, so one view can serve opcodes that
//! share a layout. A view dereferences to its [`InstRef`]. An operand that is absent reads as 0.

use crate::decode::Role;
use crate::operand::FromOperand;
use crate::spec::{self, ExtOp, Op};
use crate::{IdRef, Ids, InstRef, Many, Text, WithParameters};

/// An instruction seen as one opcode.
pub trait View<'m>: Copy {
    /// Whether `inst` has this view's opcode.
    fn matches(inst: InstRef<'m>) -> bool;
    /// Views `inst` whatever its opcode.
    fn wrap(inst: InstRef<'m>) -> Self;
}

impl<'m> View<'m> for InstRef<'m> {
    #[inline]
    fn matches(_: Self) -> bool {
        true
    }

    #[inline]
    fn wrap(inst: Self) -> Self {
        inst
    }
}

trait Opcode: Copy {
    fn is_of(self, inst: InstRef<'_>) -> bool;
}

impl Opcode for Op {
    #[inline]
    fn is_of(self, inst: InstRef<'_>) -> bool {
        inst.opcode() == self
    }
}

impl<E: ExtOp> Opcode for E {
    #[inline]
    fn is_of(self, inst: InstRef<'_>) -> bool {
        inst.ext() == Some((E::SET, self.number()))
    }
}

#[inline]
fn word_at<'m, T: FromOperand<'m>>(inst: InstRef<'m>, position: usize) -> T {
    T::read(inst, position)
}

#[inline]
fn operand_at<'m, T: FromOperand<'m>>(inst: InstRef<'m>, index: usize) -> T {
    let tag = inst.tags().iter().filter(|tag| tag.role == Role::First).nth(index);
    T::read(inst, tag.map_or(inst.tags().len(), |tag| tag.position.into()))
}

macro_rules! views {
    ($($view:ident = $opcode:path { $($operand:ident: $ty:ty = $find:ident($at:literal);)* })*) => {$(
        #[doc = concat!("The operands of [`", stringify!($opcode), "`].")]
        #[derive(Clone, Copy)]
        pub struct $view<'m>(pub InstRef<'m>);

        #[allow(missing_docs)]
        impl<'m> $view<'m> {
            $(#[inline]
            pub fn $operand(self) -> $ty {
                $find(self.0, $at)
            })*
        }

        impl<'m> View<'m> for $view<'m> {
            #[inline]
            fn matches(inst: InstRef<'m>) -> bool {
                $opcode.is_of(inst)
            }

            #[inline]
            fn wrap(inst: InstRef<'m>) -> Self {
                Self(inst)
            }
        }

        impl<'m> std::ops::Deref for $view<'m> {
            type Target = InstRef<'m>;

            #[inline]
            fn deref(&self) -> &InstRef<'m> {
                &self.0
            }
        }
    )*};
}

#[rustfmt::skip]
mod generated;
pub use generated::*;
