//! Mutable variables, while a function is being built.
//!
//! Reading a variable in a block that has not set it makes an empty phi, which stands for the value until the module
//! is finished and all edges are known.

use crate::arg::Arg;
use crate::state::State;
use crate::{FunctionBuilder, Value, Var};
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use spirea_ir::spec::Op;
use spirea_ir::{At, Block, Id};

#[derive(Default)]
pub(crate) struct Variables {
    /// By each variable's number.
    pub types: Vec<Id>,
    /// By a variable's number and a block. A variable's first is its declaration.
    pub touches: IndexMap<(u32, Block), Touch, RandomState>,
}

/// What a block does with a variable.
#[derive(Clone, Copy, Default)]
pub(crate) struct Touch {
    /// The empty phi, if the block reads the value that it is entered with.
    pub read: Option<Id>,
    /// The last value that the block gives it.
    pub set: Option<Id>,
}

impl FunctionBuilder<'_> {
    /// A mutable variable with this first value. It becomes SSA values, with phis where paths meet.
    #[track_caller]
    pub fn var(&self, initial: impl Arg<Value>) -> Var {
        let initial = self.value(initial);
        let ty = self.type_of(initial);
        let number = {
            let types = &mut self.state.borrow_mut().bodies[self.body].variables.types;
            types.push(ty.0);
            types.len() as u32 - 1
        };
        let var = Var { number, ty, body: self.body };
        self.set(var, initial);
        var
    }

    /// The variable's value here.
    #[track_caller]
    pub fn get(&self, var: Var) -> Value {
        let mut state = self.enter();
        let Some(block) = state.block_for(self.body, var) else { return Value(Id(0)) };
        let touch = *state.touch(var, block);
        Value(touch.set.or(touch.read).unwrap_or_else(|| {
            let phi = state.define(At::Start(block), Op::Phi, var.ty.0, &[]);
            *state.touch(var, block).read.insert(phi)
        }))
    }

    /// Gives the variable a new value from here on.
    #[track_caller]
    pub fn set(&self, var: Var, value: impl Arg<Value>) {
        let value = self.value(value);
        let mut state = self.enter();
        let (wanted, found) = (state.module.id(var.ty.0).as_type(), state.module.id(value.0).ty());
        if wanted != found {
            let message = format!("the variable is {wanted}, but was set to {found}");
            state.fail(message);
        } else if let Some(block) = state.block_for(self.body, var) {
            state.touch(var, block).set = Some(value.0);
        }
    }
}

impl State {
    fn block_for(&mut self, body: usize, var: Var) -> Option<Block> {
        let block = self.current_block(body);
        if var.body != body || var.number as usize >= self.bodies[body].variables.types.len() {
            self.fail("the variable belongs to another function, or to another cursor in this one");
        } else if block.is_none() {
            self.fail("a variable is used after the terminator of the block");
        }
        block.filter(|_| self.error.is_none())
    }

    #[inline]
    fn touch(&mut self, var: Var, block: Block) -> &mut Touch {
        self.bodies[var.body].variables.touches.entry((var.number, block)).or_default()
    }
}
