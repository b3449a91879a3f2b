//! Function bodies, and the statements that stay within a block.

use super::memory::{Place, has_layout};
use super::shapes::{Kind, Shape, UINT};
use super::{Callee, Parameter, Scope, TRACE_WORDS};
use spirea::prelude::*;

/// A call is left out if it could take a function beyond this many statements.
const MAX_STEPS: u32 = 2000;
/// Drivers inline every call, so this bounds the time that they take to compile.
const MAX_CALLS: u32 = 3;
const MAX_DEPTH: u32 = 4;

impl Scope<'_> {
    /// Fills the function with `statements` to twice as many.
    pub fn body(&mut self, statements: u32) {
        self.work.left.set(statements + self.dice.below(statements));
        (0..3).for_each(|_| self.declaration());
        while self.work.left.get() > 0 {
            self.statement();
        }
        // What is never looked at would be dead code.
        for &(shape, var) in &self.vars {
            self.observe(shape, self.f.get(var));
        }
        for &place in self.places.iter().filter(|place| place.class != StorageClass::StorageBuffer) {
            if !self.dice.one_in(4) {
                let part = self.part_of(place.shape);
                self.observe(part, self.load(place, part));
            }
        }
        self.return_();
    }

    pub fn return_(&self) {
        match self.returns {
            Some(shape) => self.f.return_value(self.expression(shape, 1)),
            None => self.f.return_(),
        }
    }

    pub fn statement(&mut self) {
        self.work.left.update(|left| left.saturating_sub(1));
        self.work.steps.update(|steps| steps + self.trips);
        if self.globals.has_lines {
            self.f.line("program", self.work.steps.get(), 1);
        }
        let nests = self.depth < MAX_DEPTH && self.work.left.get() > 0;
        match self.dice.below(24) {
            0..3 if nests => self.selection(),
            3..5 if nests => self.repetition(),
            5 if nests => self.switch(),
            6 | 7 if self.depth > 0 => self.conditional_exit(),
            8..11 => self.call(),
            11 | 12 => self.declaration(),
            13 => self.recomputation(),
            14 => self.copy(),
            15 => {
                let shape = self.dice.shape();
                self.observe(shape, self.expression(shape, 3));
            }
            _ => self.assignment(),
        }
    }

    /// Mixes every scalar of a value into one of the invocation's checksums.
    pub fn observe(&self, shape: Shape, value: Value) {
        let (f, slot) = (self.f, self.dice.below(TRACE_WORDS));
        let checksum = f.access_chain(self.globals.trace, (0, f.load(self.globals.invocation), slot));
        f.store(checksum, self.mix(f.load(checksum), shape, value));
    }

    fn mix(&self, sum: Value, shape: Shape, value: Value) -> Value {
        let f = self.f;
        let word = match shape {
            Shape::Numbers(Kind::Bool, 1) => f.select(value, 1u32, 2u32),
            Shape::Numbers(Kind::Float, 1) => f.convert_f_to_s(f.scalar::<i32>(), value),
            Shape::Numbers(_, 1) => value,
            _ => {
                let parts = (0u32..).zip(shape.parts());
                return parts.fold(sum, |sum, (index, part)| self.mix(sum, part, f.composite_extract(value, [index])));
            }
        };
        f.i_add(f.i_mul(sum, 31u32), word)
    }

    fn declaration(&mut self) {
        let shape = self.dice.shape();
        match self.dice.below(5) {
            0 => self.values.push((shape, self.expression(shape, 2))),
            1 | 2 => self.vars.push((shape, self.f.var(self.expression(shape, 1)))),
            _ => self.places.push(self.local(shape)),
        }
    }

    pub fn assignment(&self) {
        let (f, place) = (self.f, self.dice.pick(&self.places));
        let part = self.accessible_part(place);
        match (self.dice.below(12), self.dice.any(&self.vars)) {
            (0..3, Some(&(shape, var))) => f.set(var, self.expression(shape, 2)),
            (3, Some(&(shape, var))) => {
                // Swaps make phis that refer to each other.
                let (_, other) = *self.dice.any(self.vars.iter().filter(|other| other.0 == shape)).unwrap();
                let (first, second) = (f.get(var), f.get(other));
                f.set(var, second);
                f.set(other, first);
            }
            (4, _) => self.store(place, part, self.load(place, part)),
            (5, _) => (0..2).for_each(|_| self.store(place, part, self.expression(part, 1))),
            (6, _) if place.class == StorageClass::StorageBuffer => {
                let (pointer, scope) = (self.pointer(place, UINT), spirea::spec::Scope::Device);
                self.observe(UINT, f.atomic_i_add(pointer, scope, MemorySemantics::Relaxed, self.plain(UINT)));
            }
            _ => self.store(place, part, self.expression(part, 2)),
        }
    }

    /// The same instructions twice, around statements that may change what they give.
    fn recomputation(&mut self) {
        let (before, place) = (self.clone(), self.dice.pick(&self.places));
        let (part, choices) = (self.accessible_part(place), self.dice.0.borrow_mut().fork());
        let compute = || {
            let later = before.dice.0.replace(choices.clone());
            before.observe(part, before.load(place, part));
            before.observe(UINT, before.expression(UINT, 2));
            before.dice.0.replace(later);
        };
        compute();
        let neighbor = self.dice.any(self.places.iter().filter(|other| other.class == place.class));
        match neighbor.filter(|_| self.dice.one_in(2)) {
            Some(&other) => {
                let part = self.accessible_part(other);
                self.store(other, part, self.plain(part));
            }
            None => self.statement(),
        }
        compute();
    }

    /// Copies between variables, and then changes the source or reads the copy.
    fn copy(&mut self) {
        let (f, source) = (self.f, self.dice.pick(&self.places));
        let shape = self.accessible_part(source);
        let target = Place { pointer: f.local(self.ty(shape)), shape, class: StorageClass::Function, aliased: false };
        if has_layout(source, shape) || self.dice.one_in(2) {
            f.store(target.pointer, self.load(source, shape));
        } else {
            f.copy_memory(target.pointer, self.pointer(source, shape));
        }
        let part = self.part_of(shape);
        if self.dice.one_in(2) {
            self.store(source, part, self.plain(part));
        }
        self.observe(part, self.load(target, part));
        self.places.push(target);
    }

    fn call(&mut self) {
        let affordable = |callee: &&Callee| self.work.steps.get() + self.trips * callee.steps < MAX_STEPS;
        let callee = self.dice.any(self.callees.iter().filter(affordable));
        let Some(callee) = callee.filter(|_| self.work.calls.get() < MAX_CALLS) else { return self.assignment() };
        self.work.calls.update(|calls| calls + 1);
        self.work.steps.update(|steps| steps + self.trips * callee.steps);
        let mut arguments = Vec::new();
        for &parameter in &callee.parameters {
            arguments.push(match parameter {
                Parameter::Value(shape) => self.expression(shape, 1),
                Parameter::Pointer(class, shape) => self.pointer_argument(callee, class, shape, &arguments),
            });
        }
        let result = self.f.function_call(callee.function, arguments);
        if let Some(shape) = callee.returns {
            self.values.push((shape, result));
            if !self.dice.one_in(4) {
                self.observe(shape, result);
            }
        }
    }

    fn pointer_argument(&mut self, callee: &Callee, class: StorageClass, shape: Shape, earlier: &[Value]) -> Value {
        let fits = |place: &&Place| {
            let is_allowed = match class {
                StorageClass::Private => place.aliased,
                _ => callee.aliased || !place.aliased && !earlier.contains(&place.pointer),
            };
            place.class == class && place.shape == shape && is_allowed
        };
        self.dice.any(self.places.iter().filter(fits)).map(|place| place.pointer).unwrap_or_else(|| {
            let local = self.local(shape);
            self.places.push(local);
            local.pointer
        })
    }
}
