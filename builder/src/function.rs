//! Functions under construction, and their blocks.

use crate::emit::Site;
use crate::origins::Origin;
use crate::state::State;
use crate::structured::Construct;
use crate::variables::Variables;
use crate::{Builder, Func, Label, Ty, Value};
use spirea_ir::spec::{Decoration, FunctionControl, LinkageType, Op, StorageClass};
use spirea_ir::{At, Block, Function, Id, Inst};

pub(crate) struct Body {
    pub function: Option<Function>,
    pub id: Id,
    pub origin: Origin,
    /// Nothing once the current block has its terminator.
    pub cursor: Option<At>,
    pub constructs: Vec<Construct>,
    pub variables: Variables,
}

/// Adds instructions to one function, at a cursor of its own. Several can be in use at once.
///
/// It dereferences to its [`Builder`], for types and constants. It needs no closing call: a last block that is left
/// open returns, if the function returns nothing.
#[derive(Clone, Copy)]
pub struct FunctionBuilder<'b> {
    pub(crate) builder: &'b Builder,
    pub(crate) body: usize,
}

impl std::ops::Deref for FunctionBuilder<'_> {
    type Target = Builder;

    #[inline]
    fn deref(&self) -> &Builder {
        self.builder
    }
}

impl Builder {
    /// Starts a function, with the cursor in its first block. An empty name gives it none.
    #[track_caller]
    pub fn function(&self, name: &str, returns: Ty, parameters: &[Ty]) -> FunctionBuilder<'_> {
        let (id, function) = self.declare(name, returns, parameters, None);
        let function = self.open(id, function, None);
        function.start_block(function.new_label());
        function
    }

    /// Declares a function that is linked in by name.
    #[track_caller]
    pub fn import_function(&self, name: &str, returns: Ty, parameters: &[Ty]) -> Func {
        let first = self.module().functions().next().map(|first| first.handle());
        let function = Func(self.declare(name, returns, parameters, first).0);
        self.decorate(function, (Decoration::LinkageAttributes, (name, LinkageType::Import)));
        function
    }

    /// A cursor just before an instruction in a block of a module that was read.
    #[track_caller]
    pub fn before(&self, inst: Inst) -> FunctionBuilder<'_> {
        let found = self.module().get(inst).filter(|inst| inst.opcode() != Op::Label).and_then(|inst| {
            let function = inst.block()?.function();
            Some((function.id().id(), function.handle()))
        });
        if found.is_none() {
            self.enter().fail("the instruction to insert before is not within a block");
        }
        self.open(found.map_or(Id(0), |found| found.0), found.map(|found| found.1), found.map(|_| At::Before(inst)))
    }

    #[track_caller]
    fn declare(&self, name: &str, returns: Ty, parameters: &[Ty], before: Option<Function>) -> (Id, Option<Function>) {
        let signature = self.type_function(returns, parameters);
        let mut state = self.enter();
        let id = state.module.fresh_id();
        let added = state.module.add_function(id, signature.0, FunctionControl::None, before);
        let function = state.check(Op::Function, added);
        if let Some(function) = function {
            let (first, last) =
                (state.module.function(function).first().handle(), state.module.function(function).last().handle());
            state.record(first);
            parameters.iter().for_each(|ty| _ = state.define(At::Before(last), Op::FunctionParameter, ty.0, &[]));
        }
        drop(state);
        self.name_unless_empty(id, name);
        (id, function)
    }

    #[track_caller]
    fn open(&self, id: Id, function: Option<Function>, cursor: Option<At>) -> FunctionBuilder<'_> {
        let mut state = self.enter();
        let origin = state.origin;
        state.bodies.push(Body {
            function,
            id,
            origin,
            cursor,
            constructs: Vec::new(),
            variables: Variables::default(),
        });
        FunctionBuilder { builder: self, body: state.bodies.len() - 1 }
    }
}

impl<'b> FunctionBuilder<'b> {
    #[inline]
    pub(crate) fn site(&self) -> Site<'b> {
        Site { builder: self.builder, body: Some(self.body) }
    }

    /// The function, to be called or made an entry point. It need not be complete for that.
    pub fn func(&self) -> Func {
        Func(self.state.borrow().bodies[self.body].id)
    }

    /// One of the function's parameters.
    #[track_caller]
    pub fn parameter(&self, index: usize) -> Value {
        let mut state = self.enter();
        let function = state.bodies[self.body].function.map(|function| state.module.function(function));
        let found = function.and_then(|function| function.parameters().nth(index)).map(|parameter| parameter.id());
        Value(found.unwrap_or_else(|| state.fail(format_args!("the function has no parameter {index}"))))
    }

    /// Sets hints such as `Inline` or `DontInline`.
    #[track_caller]
    pub fn set_control(&self, control: FunctionControl) {
        let mut state = self.enter();
        if let Some(first) = state.bodies[self.body].function.map(|function| state.module.function(function).first()) {
            let (inst, position) = (first.handle(), first.first_input());
            let outcome = state.module.set_operand(inst, position, control.0);
            state.check(Op::Function, outcome);
        }
    }

    /// A pointer to a new variable in the function's memory. See [`FunctionBuilder::var`] for one that needs none.
    #[track_caller]
    pub fn local(&self, ty: Ty) -> Value {
        let pointer = self.type_pointer(StorageClass::Function, ty);
        let mut state = self.enter();
        let entry = state.bodies[self.body]
            .function
            .and_then(|function| Some(state.module.function(function).entry()?.handle()));
        Value(entry.map_or(Id(0), |entry| {
            state.define(At::Start(entry), Op::Variable, pointer.0, &[StorageClass::Function.0])
        }))
    }

    /// A block to branch to now, and to start later.
    #[track_caller]
    pub fn new_label(&self) -> Label {
        let mut state = self.enter();
        state.unstarted += 1;
        Label(state.module.fresh_id())
    }

    /// Moves the cursor to the end of a block. One that is new goes after all others.
    #[track_caller]
    pub fn start_block(&self, label: Label) {
        let mut state = self.enter();
        let Some(function) = state.bodies[self.body].function else { return };
        let block = match state.module.id(label.0).as_block() {
            Some(block) if block.is_in(function) && block.terminator().is_none() => Some(block.handle()),
            Some(_) => {
                state.fail("the block is complete, or belongs to another function");
                None
            }
            None => {
                state.make_room();
                state.unstarted = state.unstarted.saturating_sub(1);
                let added = state.module.add_block(function, label.0, None);
                state.check(Op::Label, added).inspect(|&block| {
                    let label = state.module.block(block).label().handle();
                    state.record(label);
                })
            }
        };
        let left = std::mem::replace(&mut state.bodies[self.body].cursor, block.map(At::End));
        state.may_have_loose_ends |= left.is_some();
    }

    /// The block that the cursor is in, unless that has just been terminated.
    pub fn current_block(&self) -> Option<Label> {
        let state = self.state.borrow();
        state.current_block(self.body).map(|block| Label(state.module.block(block).id().id()))
    }

    /// Whether the current block has its terminator, so that nothing more can be added to it.
    pub fn is_terminated(&self) -> bool {
        self.state.borrow().bodies[self.body].cursor.is_none()
    }

    /// A value of type `ty` that is defined later, with [`FunctionBuilder::resolve`]: for a phi's back edge.
    #[track_caller]
    pub fn forward(&self, ty: Ty) -> Value {
        let mut state = self.enter();
        let id = state.define(At::Global, Op::Undef, ty.0, &[]);
        state.module.keep_distinct(id);
        let origin = state.origin;
        state.forwards.push((id, origin));
        Value(id)
    }

    /// Makes every use of a [`FunctionBuilder::forward`] value a use of `value`.
    #[track_caller]
    pub fn resolve(&self, forward: Value, value: Value) {
        let mut state = self.enter();
        let (wanted, found) = (state.module.id(forward.0).ty(), state.module.id(value.0).ty());
        if wanted != found {
            let message = format!("the forward value is {wanted}, but was resolved to {found}");
            state.fail(message);
            return;
        }
        let origin = state.origin;
        state.resolutions.push((forward.0, value.0, origin));
    }
}

impl State {
    pub fn current_block(&self, body: usize) -> Option<Block> {
        match self.bodies[body].cursor? {
            At::Before(inst) => Some(self.module.get(inst)?.block()?.handle()),
            At::End(block) => Some(block),
            _ => None,
        }
    }

    pub fn emit_in(&mut self, body: usize, opcode: Op, ty: Option<Id>, inputs: &[u32]) -> Id {
        match self.bodies[body].cursor {
            Some(At::Before(inst)) if self.module.get(inst).is_none() => {
                self.fail("the cursor's instruction was removed")
            }
            Some(_) if opcode.is_terminator() => {
                self.fail(format_args!("{opcode} would end a block before its last instruction"))
            }
            Some(at) => self.place(at, opcode, ty, inputs),
            None => self.fail(format_args!("{opcode} follows the terminator of its block")),
        }
    }
}
