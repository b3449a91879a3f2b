//! Entry points.

use crate::operand::FromOperand;
use crate::spec::{ExecutionMode, ExecutionModel, Op};
use crate::{FunctionRef, IdRef, Ids, InstRef, Text, view};

/// An `OpEntryPoint` or an `OpConditionalEntryPointINTEL`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct EntryPoint<'m>(pub InstRef<'m>);

impl<'m> EntryPoint<'m> {
    fn read<T: FromOperand<'m>>(self, position: usize) -> T {
        T::read(self.0, position + usize::from(self.0.opcode() == Op::ConditionalEntryPointINTEL))
    }

    /// The stage that it runs in.
    pub fn model(self) -> ExecutionModel {
        self.read(0)
    }

    /// The id of its function.
    pub fn id(self) -> IdRef<'m> {
        self.read(1)
    }

    /// Its function.
    pub fn function(self) -> Option<FunctionRef<'m>> {
        self.id().as_function()
    }

    /// The name that the client API calls it by.
    pub fn name(self) -> Text<'m> {
        self.read(2)
    }

    /// The global variables that it lists.
    pub fn interface(self) -> Ids<'m> {
        match self.0.cast::<view::ConditionalEntryPointINTEL>() {
            Some(conditional) => conditional.interface(),
            None => view::EntryPoint(self.0).interface(),
        }
    }

    /// The `OpExecutionMode`s and `OpExecutionModeId`s of its function.
    pub fn modes(self) -> impl Iterator<Item = view::ExecutionMode<'m>> + Clone {
        self.id().execution_modes()
    }

    /// The first declaration of `mode`.
    pub fn mode(self, mode: ExecutionMode) -> Option<view::ExecutionMode<'m>> {
        self.modes().find(|declared| declared.mode().value == mode)
    }

    /// Whether it declares `mode`.
    pub fn has_mode(self, mode: ExecutionMode) -> bool {
        self.mode(mode).is_some()
    }
}
