//! Selections, loops, switches, and the ways out of them.

use super::shapes::{BOOL, INT, UINT};
use super::{Exit, Scope};
use spirea::prelude::*;

/// No loop runs its body more often.
pub const MAX_TRIPS: u32 = 4;

/// A loop's counter. It starts at 0, and only the loop changes it.
#[derive(Clone, Copy)]
enum Counter {
    Var(Var),
    Memory(Value),
}

impl Scope<'_> {
    /// A few statements, perhaps with a jump at their end.
    fn block(&self) {
        let mut inner = Self { depth: self.depth + 1, ..self.clone() };
        for _ in 0..self.dice.pick(&[0, 1, 1, 2, 2, 3]) {
            inner.statement();
        }
        if self.dice.one_in(10) {
            inner.exit();
        }
    }

    fn block_then(&self, label: Label, next: Label) {
        self.f.start_block(label);
        self.block();
        if !self.f.is_terminated() {
            self.f.branch(next);
        }
    }

    /// Mostly one that differs between invocations; sometimes a constant, which leaves a dead branch.
    fn condition(&self) -> Value {
        match (self.dice.below(8), self.dice.any(&self.counters)) {
            (0, _) => self.constant(BOOL),
            (1 | 2, Some(&counter)) => self.f.i_equal(counter, self.dice.below(MAX_TRIPS)),
            (1..5, _) => self.fresh(BOOL),
            _ => self.expression(BOOL, 2),
        }
    }

    fn exit(&self) {
        match (self.dice.below(5), self.break_to, self.continue_to) {
            (0 | 1, Some(Exit::Structured), _) => self.f.break_(),
            (2 | 3, _, Some(Exit::Structured)) => self.f.continue_(),
            (0 | 1, Some(Exit::To(label)), _) | (2 | 3, _, Some(Exit::To(label))) => self.f.branch(label),
            _ => self.return_(),
        }
    }

    pub fn conditional_exit(&self) {
        let (f, condition) = (self.f, self.condition());
        match (self.dice.below(4), self.leave_loop, self.continue_to) {
            (0, Some(Exit::Structured), _) => f.break_unless(condition),
            (0, Some(Exit::To(target)), _) | (1, _, Some(Exit::To(target))) => {
                let rest = f.new_label();
                f.branch_conditional(condition, target, rest, ());
                f.start_block(rest);
            }
            _ => f.if_then(condition, || self.exit()),
        }
    }

    pub fn selection(&self) {
        let (f, condition) = (self.f, self.condition());
        match (self.dice.below(6), self.dice.any(&self.vars)) {
            // Arms without effects, for if-conversion.
            (0, Some(&(shape, var))) => {
                let assign = || f.set(var, self.expression(shape, 1));
                f.if_else(condition, assign, assign);
            }
            (1, _) => f.if_then(condition, || {
                self.assignment();
                self.exit();
            }),
            (2 | 3, _) => f.if_then(condition, || self.block()),
            _ => f.if_else(condition, || self.block(), || self.block()),
        }
    }

    pub fn switch(&self) {
        let (f, dice) = (self.f, self.dice);
        let selector = match dice.below(5) {
            0 => f.value(dice.below(6)),
            1 => f.bitwise_and(self.expression(INT, 1), 7),
            _ => self.index(6),
        };
        let mut values: Vec<u64> = (0..6).collect();
        dice.0.borrow_mut().shuffle(&mut values);
        let cases = values.chunks(1 + dice.below(2) as usize).take(dice.below(4) as usize);
        if dice.one_in(3) {
            return self.falling_switch(selector, cases.collect());
        }
        let inner = Self { break_to: Some(Exit::Structured), ..self.clone() };
        f.switch_on(selector, |switch| {
            cases.for_each(|values| switch.case(values, || inner.block()));
            if !dice.one_in(3) {
                switch.default(|| inner.block());
            }
        });
    }

    /// A switch of raw blocks, whose cases fall through.
    fn falling_switch(&self, selector: Value, cases: Vec<&[u64]>) {
        let (f, merge) = (self.f, self.f.new_label());
        let labels: Vec<Label> = cases.iter().map(|_| f.new_label()).collect();
        let targets = cases.iter().zip(&labels).flat_map(|(values, &label)| values.iter().map(move |&v| (v, label)));
        f.selection_merge(merge, SelectionControl::None);
        f.switch(selector, merge, targets.collect::<Vec<_>>());
        let inner = Self { break_to: Some(Exit::To(merge)), ..self.clone() };
        for (&label, &next) in labels.iter().zip(labels.iter().skip(1).chain([&merge])) {
            inner.block_then(label, next);
        }
        f.start_block(merge);
    }

    fn count(&self, counter: Counter) -> Value {
        match counter {
            Counter::Var(var) => self.f.get(var),
            Counter::Memory(pointer) => self.f.load(pointer),
        }
    }

    fn set_count(&self, counter: Counter, value: Value) {
        match counter {
            Counter::Var(var) => self.f.set(var, value),
            Counter::Memory(pointer) => self.f.store(pointer, value),
        }
    }

    /// One of the ways to ask whether the counter is below `end`, given that it is not above.
    fn is_below(&self, counter: Counter, end: Value) -> Value {
        let (f, count) = (self.f, self.count(counter));
        match self.dice.below(6) {
            0 => f.i_not_equal(count, end),
            1 => f.s_greater_than(end, count),
            2 => f.s_less_than_equal(count, f.i_sub(end, 1u32)),
            3 => f.logical_not(f.u_greater_than_equal(count, end)),
            _ => f.u_less_than(count, end),
        }
    }

    fn loop_body(&self, counter: Counter, leave: Exit, next: Exit) {
        let (leave, trips, count) = (Some(leave), self.trips * MAX_TRIPS, self.count(counter));
        let mut inner = Self { break_to: leave, leave_loop: leave, continue_to: Some(next), trips, ..self.clone() };
        inner.counters.push(count);
        inner.values.push((UINT, count));
        inner.assignment();
        inner.block();
    }

    pub fn repetition(&mut self) {
        let (f, dice) = (self.f, self.dice);
        let control =
            dice.pick(&[LoopControl::Unroll, LoopControl::Unroll, LoopControl::None, LoopControl::DontUnroll]);
        let is_fixed = !dice.one_in(if control == LoopControl::Unroll { 8 } else { 2 });
        let end = if is_fixed { f.value(dice.below(MAX_TRIPS + 1)) } else { self.index(MAX_TRIPS + 1) };
        let counter = if dice.one_in(2) { Counter::Var(f.var(0u32)) } else { Counter::Memory(f.local(self.ty(UINT))) };
        self.set_count(counter, f.value(0u32));
        let advance = || {
            if dice.one_in(5) {
                self.assignment();
            }
            self.set_count(counter, f.i_add(self.count(counter), 1u32));
        };
        if dice.one_in(2) {
            let body = || {
                f.break_unless(self.is_below(counter, end));
                self.loop_body(counter, Exit::Structured, Exit::Structured);
            };
            f.loop_(control, body, advance);
        } else {
            self.raw_loop(control, counter, end, advance);
        }
        let last = self.count(counter);
        self.values.push((UINT, last));
    }

    /// A loop that tests in its header, or one that tests on its back edge.
    fn raw_loop(&self, control: LoopControl, counter: Counter, end: Value, advance: impl Fn()) {
        let (f, tests_first) = (self.f, self.dice.one_in(2));
        let [header, first, next, merge] = std::array::from_fn(|_| f.new_label());
        f.branch(header);
        f.start_block(header);
        let enters = tests_first.then(|| self.is_below(counter, end));
        f.loop_merge(merge, next, control);
        match enters {
            Some(enters) => f.branch_conditional(enters, first, merge, ()),
            None => f.branch(first),
        }
        f.start_block(first);
        self.loop_body(counter, Exit::To(merge), Exit::To(next));
        if !f.is_terminated() {
            f.branch(next);
        }
        f.start_block(next);
        advance();
        match self.dice.one_in(2) {
            _ if tests_first => f.branch(header),
            true => f.branch_conditional(f.u_less_than(self.count(counter), end), header, merge, ()),
            false => f.branch_conditional(f.u_greater_than_equal(self.count(counter), end), merge, header, ()),
        }
        f.start_block(merge);
    }
}
