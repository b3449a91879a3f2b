//! `if`, loops and `switch`, with their merge instructions.

use crate::arg::Arg;
use crate::{FunctionBuilder, Label, Value};
use spirea_ir::Class;
use spirea_ir::spec::{LoopControl, SelectionControl};

/// A construct that can be left early.
#[derive(Clone, Copy)]
pub(crate) enum Construct {
    Loop {
        merge: Label,
        continuing: Label,
    },
    /// The part of a loop that runs between iterations, which only its end may leave.
    Continuing,
    Switch {
        merge: Label,
    },
}

/// The cases of a [`FunctionBuilder::switch_on`].
pub struct Cases<'b> {
    function: FunctionBuilder<'b>,
    merge: Label,
    default: Option<Label>,
    targets: Vec<(u64, Label)>,
}

impl Cases<'_> {
    /// Runs `body` for these values of the selector. It does not fall through.
    #[track_caller]
    pub fn case(&mut self, values: &[u64], body: impl FnOnce()) {
        let label = self.function.new_label();
        self.targets.extend(values.iter().map(|&value| (value, label)));
        self.function.arm(label, body, self.merge);
    }

    /// Runs `body` for all other values.
    #[track_caller]
    pub fn default(&mut self, body: impl FnOnce()) {
        let label = self.function.new_label();
        if self.default.replace(label).is_some() {
            self.function.enter().fail("the switch has a default already");
        }
        self.function.arm(label, body, self.merge);
    }
}

impl<'b> FunctionBuilder<'b> {
    /// Runs `then` if the condition holds.
    #[track_caller]
    pub fn if_then(&self, condition: impl Arg<Value>, then: impl FnOnce()) {
        let (taken, merge) = (self.new_label(), self.new_label());
        self.selection_merge(merge, SelectionControl::None);
        self.branch_conditional(condition, taken, merge, ());
        self.arm(taken, then, merge);
        self.start_block(merge);
    }

    /// Runs `then` if the condition holds, and `otherwise` if not.
    #[track_caller]
    pub fn if_else(&self, condition: impl Arg<Value>, then: impl FnOnce(), otherwise: impl FnOnce()) {
        let (taken, other, merge) = (self.new_label(), self.new_label(), self.new_label());
        self.selection_merge(merge, SelectionControl::None);
        self.branch_conditional(condition, taken, other, ());
        self.arm(taken, then, merge);
        self.arm(other, otherwise, merge);
        self.start_block(merge);
    }

    /// Runs `body` until it breaks. `continuing` runs between iterations, also after [`FunctionBuilder::continue_`].
    #[track_caller]
    pub fn loop_(&self, control: LoopControl, body: impl FnOnce(), continuing: impl FnOnce()) {
        let [header, first, next, merge] = std::array::from_fn(|_| self.new_label());
        self.branch(header);
        self.start_block(header);
        self.loop_merge(merge, next, control);
        self.branch(first);
        self.within(Construct::Loop { merge, continuing: next }, || self.arm(first, body, next));
        self.within(Construct::Continuing, || self.arm(next, continuing, header));
        self.start_block(merge);
    }

    /// Runs `body` for as long as `condition` gives true before it.
    #[track_caller]
    pub fn while_(&self, condition: impl FnOnce() -> Value, body: impl FnOnce()) {
        let guarded = || {
            self.break_unless(condition());
            body();
        };
        self.loop_(LoopControl::None, guarded, || ());
    }

    /// Runs `body` for each integer from `start` up to `end`, which is left out. The type's signedness applies.
    #[track_caller]
    pub fn for_range(&self, start: impl Arg<Value>, end: impl Arg<Value>, body: impl FnOnce(Value)) {
        let (counter, end) = (self.var(start), self.value(end));
        let signed = self.module().id(counter.ty.0).as_type().class().contains(Class::SIGNED);
        let one = self.constant_bits(counter.ty, 1);
        let guarded = || {
            let index = self.get(counter);
            self.break_unless(if signed { self.s_less_than(index, end) } else { self.u_less_than(index, end) });
            body(index);
        };
        self.loop_(LoopControl::None, guarded, || self.set(counter, self.i_add(self.get(counter), one)));
    }

    /// Runs the case that `cases` gives for the selector's value.
    #[track_caller]
    pub fn switch_on(&self, selector: impl Arg<Value>, cases: impl FnOnce(&mut Cases<'b>)) {
        let (selector, merge) = (self.value(selector), self.new_label());
        self.selection_merge(merge, SelectionControl::None);
        let Some(header) = self.current_block() else { return };
        let mut found = Cases { function: *self, merge, default: None, targets: Vec::new() };
        self.within(Construct::Switch { merge }, || cases(&mut found));
        self.start_block(header);
        self.switch(selector, found.default.unwrap_or(merge), found.targets);
        self.start_block(merge);
    }

    /// Leaves the innermost loop or switch.
    #[track_caller]
    pub fn break_(&self) {
        self.branch(self.exit("break", |construct| match construct {
            Construct::Loop { merge, .. } | Construct::Switch { merge } => Some(merge),
            Construct::Continuing => None,
        }));
    }

    /// Leaves the innermost loop, also from within a switch, unless the condition holds.
    #[track_caller]
    pub fn break_unless(&self, condition: impl Arg<Value>) {
        let merge = self
            .exit("break", |construct| if let Construct::Loop { merge, .. } = construct { Some(merge) } else { None });
        let rest = self.new_label();
        self.branch_conditional(condition, rest, merge, ());
        self.start_block(rest);
    }

    /// Goes on with the innermost loop's next iteration.
    #[track_caller]
    pub fn continue_(&self) {
        self.branch(self.exit("continue", |construct| match construct {
            Construct::Loop { continuing, .. } => Some(continuing),
            _ => None,
        }));
    }

    #[track_caller]
    fn exit(&self, what: &str, target: impl Fn(Construct) -> Option<Label>) -> Label {
        let mut state = self.enter();
        let enclosing = state.bodies[self.body].constructs.iter().rev().copied();
        let found = enclosing.take_while(|construct| !matches!(construct, Construct::Continuing)).find_map(target);
        found.unwrap_or_else(|| Label(state.fail(format_args!("there is no loop body to {what} from here"))))
    }

    #[track_caller]
    fn arm(&self, label: Label, body: impl FnOnce(), next: Label) {
        self.start_block(label);
        body();
        if !self.is_terminated() {
            self.branch(next);
        }
    }

    fn within(&self, construct: Construct, body: impl FnOnce()) {
        self.state.borrow_mut().bodies[self.body].constructs.push(construct);
        body();
        self.state.borrow_mut().bodies[self.body].constructs.pop();
    }
}
