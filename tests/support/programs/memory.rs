//! Variables in memory, and the ways to read and write their parts.

use super::control::MAX_TRIPS;
use super::shapes::{RECORD, RECORD_WORDS, Shape, UINT};
use super::{Globals, INPUT_WORDS, Scope};
use spirea::prelude::*;

/// Memory that can be read and written.
#[derive(Clone, Copy)]
pub struct Place {
    pub pointer: Value,
    pub shape: Shape,
    pub class: StorageClass,
    pub aliased: bool,
}

/// The private variables, and the invocation's record under both of its bindings.
pub fn global_places(f: FunctionBuilder<'_>, globals: &Globals) -> Vec<Place> {
    let views = [(globals.records, RECORD), (globals.words, Shape::Array(&UINT, RECORD_WORDS))];
    let buffers = views.map(|(variable, shape)| Place {
        pointer: f.access_chain(variable, (0, f.load(globals.invocation))),
        shape,
        class: StorageClass::StorageBuffer,
        aliased: true,
    });
    let privates = globals.privates.iter().map(|private| Place {
        pointer: private.pointer,
        shape: private.shape,
        class: StorageClass::Private,
        aliased: private.aliased,
    });
    privates.chain(buffers).collect()
}

impl Scope<'_> {
    /// A word of the input, which differs between invocations more often than not.
    pub fn input(&self) -> Value {
        let (f, offset) = (self.f, self.dice.below(INPUT_WORDS));
        let index = if self.dice.one_in(4) {
            f.value(offset)
        } else {
            f.bitwise_and(f.i_add(f.load(self.globals.invocation), offset), INPUT_WORDS - 1)
        };
        f.load(f.access_chain(self.globals.input, (0, index)))
    }

    /// An index below `length` that need not be a constant.
    pub fn index(&self, length: u32) -> Value {
        match self.dice.any(&self.counters) {
            Some(&counter) if length >= MAX_TRIPS => counter,
            Some(&counter) if self.dice.one_in(2) => self.f.u_mod(counter, length),
            _ if self.dice.one_in(2) => self.f.glsl().u_min(self.plain(UINT), length - 1),
            _ => self.f.u_mod(self.plain(UINT), length),
        }
    }

    /// The way from `whole` down to one of its parts that is `wanted`: each composite, and the index into it.
    pub fn path(&self, mut whole: Shape, wanted: Shape) -> Vec<(Shape, u32)> {
        let mut path = Vec::new();
        while let Some((index, part)) = self.dice.any((0..).zip(whole.parts()).filter(|part| part.1.holds(wanted))) {
            path.push((std::mem::replace(&mut whole, part), index));
        }
        path
    }

    /// The shape itself, or a part at any depth.
    pub fn part_of(&self, shape: Shape) -> Shape {
        self.dice.any(shape.parts()).filter(|_| !self.dice.one_in(4)).map_or(shape, |part| self.part_of(part))
    }

    /// A part of a place that can be loaded and stored.
    pub fn accessible_part(&self, place: Place) -> Shape {
        std::iter::repeat_with(|| self.part_of(place.shape)).find(|&part| self.can_access(place, part)).unwrap()
    }

    /// A buffer's structures and arrays have types of their own, which only `OpCopyLogical` converts.
    pub fn can_access(&self, place: Place, part: Shape) -> bool {
        place.shape.holds(part) && (!has_layout(place, part) || self.has_aggregate_operations())
    }

    /// A pointer to a part, through one access chain or several.
    pub fn pointer(&self, place: Place, wanted: Shape) -> Value {
        let index = |(whole, index): (Shape, u32)| match whole {
            Shape::Array(_, length) | Shape::Numbers(_, length) if self.dice.one_in(4) => self.index(length),
            _ if self.dice.one_in(2) => self.f.value(index as i32),
            _ => self.f.value(index),
        };
        let indices: Vec<Value> = self.path(place.shape, wanted).into_iter().map(index).collect();
        indices.chunks(1 + self.dice.below(3) as usize).fold(place.pointer, |base, indices| {
            if self.dice.one_in(4) {
                self.f.in_bounds_access_chain(base, indices)
            } else {
                self.f.access_chain(base, indices)
            }
        })
    }

    pub fn load(&self, place: Place, part: Shape) -> Value {
        let (f, pointer) = (self.f, self.pointer(place, part));
        let value = if self.dice.one_in(30) { f.load_with(pointer, MemoryAccess::Volatile) } else { f.load(pointer) };
        if has_layout(place, part) { f.copy_logical(self.ty(part), value) } else { value }
    }

    pub fn store(&self, place: Place, part: Shape, mut value: Value) {
        if has_layout(place, part) {
            value = self.f.copy_logical(self.f.laid_out(self.ty(part), LayoutRules::Std430), value);
        }
        self.f.store(self.pointer(place, part), value);
    }

    /// A local variable that holds a value: from an initializer, one store, or a store for each part.
    pub fn local(&self, shape: Shape) -> Place {
        let (f, pointer) = (self.f, self.f.local(self.ty(shape)));
        match self.dice.below(4) {
            0 => self.set_initializer(pointer, self.constant(shape)),
            1 if shape.is_aggregate() => (0u32..)
                .zip(shape.parts())
                .for_each(|(index, part)| f.store(f.access_chain(pointer, [index]), self.plain(part))),
            _ => f.store(pointer, self.expression(shape, 1)),
        }
        Place { pointer, shape, class: StorageClass::Function, aliased: false }
    }

    fn set_initializer(&self, variable: Value, constant: Value) {
        self.f.with_module(|module| {
            let inst = module.id(variable.id()).def().unwrap();
            let (inst, words) = (inst.handle(), [inst.words(), &[constant.id().0]].concat());
            module.replace(inst, Op::Variable, &words).unwrap();
        });
    }
}

pub fn has_layout(place: Place, part: Shape) -> bool {
    place.class == StorageClass::StorageBuffer && part.is_aggregate()
}
