//! Expressions, rich in constants and in operands that change nothing.

use super::shapes::Kind::{self, *};
use super::shapes::Shape::{self, *};
use super::shapes::{AGGREGATES, BOOL, FLOAT, NUMBERS, UINT};
use super::{Dice, Scope};
use spirea::prelude::*;

/// No float is larger in magnitude, so a sum of products of three is exact.
const FLOAT_LIMIT: f32 = 100.0;

pub fn constant(b: &Builder, dice: &Dice, shape: Shape) -> Value {
    let bits = || match dice.below(8) {
        0 => dice.below(u32::MAX),
        1 | 2 => dice.below(20),
        _ => dice.pick(&[0, 0, 1, 1, 2, 4, 31, 255, u32::MAX, u32::MAX - 2, 1 << 31, u32::MAX >> 1]),
    };
    match shape {
        _ if dice.one_in(16) => b.constant_null(shape.ty(b)),
        Numbers(Bool, 1) => b.constant(dice.one_in(2)),
        Numbers(Float, 1) => b.constant(dice.pick(&[0.0f32, 0.0, 1.0, 1.0, -1.0, 2.0, 3.0, -7.0, 40.0])),
        Numbers(_, 1) => b.constant_bits(shape.ty(b), bits().into()),
        Numbers(kind, count) if dice.one_in(2) => {
            b.constant_composite(shape.ty(b), vec![constant(b, dice, Numbers(kind, 1)); count as usize])
        }
        _ => {
            let parts: Vec<_> = shape.parts().into_iter().map(|part| constant(b, dice, part)).collect();
            b.constant_composite(shape.ty(b), parts)
        }
    }
}

impl Scope<'_> {
    pub fn constant(&self, shape: Shape) -> Value {
        constant(&self.f, self.dice, shape)
    }

    /// A constant with these bits in every component.
    fn splat(&self, kind: Kind, count: u32, bits: u32) -> Value {
        let scalar = self.f.constant_bits(self.ty(Numbers(kind, 1)), bits.into());
        let vector = || self.f.constant_composite(self.ty(Numbers(kind, count)), vec![scalar; count as usize]);
        if count == 1 { scalar } else { vector() }
    }

    fn construct(&self, shape: Shape, part: impl Fn(Shape) -> Value) -> Value {
        self.f.composite_construct(self.ty(shape), shape.parts().into_iter().map(part).collect::<Vec<_>>())
    }

    /// A value that depends on no variable.
    pub fn fresh(&self, shape: Shape) -> Value {
        let f = self.f;
        match shape {
            UINT => self.input(),
            Numbers(Signed, 1) => f.bitcast(self.ty(shape), self.input()),
            BOOL => f.i_equal(f.bitwise_and(self.input(), 1u32 << self.dice.below(3)), 0u32),
            FLOAT => f.convert_u_to_f(self.ty(shape), f.bitwise_and(self.input(), 63u32)),
            _ => self.construct(shape, |part| if self.dice.one_in(2) { self.fresh(part) } else { self.constant(part) }),
        }
    }

    pub fn extract(&self, (whole, value): (Shape, Value), part: Shape) -> Value {
        let indices: Vec<u32> = self.path(whole, part).into_iter().map(|step| step.1).collect();
        indices.chunks(1 + self.dice.below(3) as usize).fold(value, |value, step| self.f.composite_extract(value, step))
    }

    /// A value, an SSA variable or a part of either; never a load through a computed index.
    pub fn plain(&self, shape: Shape) -> Value {
        let value = self.dice.any(self.values.iter().filter(|value| value.0.holds(shape)));
        let var = self.dice.any(self.vars.iter().filter(|var| var.0.holds(shape)));
        match (self.dice.below(8), value, var) {
            (0..3, Some(&value), _) => self.extract(value, shape),
            (0..6, _, Some(&(whole, var))) => self.extract((whole, self.f.get(var)), shape),
            _ if self.dice.one_in(2) => self.constant(shape),
            _ => self.fresh(shape),
        }
    }

    fn leaf(&self, shape: Shape) -> Value {
        let place = self.dice.any(self.places.iter().filter(|&&place| self.can_access(place, shape)));
        match (self.dice.below(8), place) {
            (0..2, _) => self.constant(shape),
            (2..6, Some(&place)) => self.load(place, shape),
            _ => self.plain(shape),
        }
    }

    pub fn expression(&self, shape: Shape, depth: u32) -> Value {
        let Some(depth) = depth.checked_sub(1).filter(|_| !self.dice.one_in(8)) else { return self.leaf(shape) };
        match shape {
            _ if self.dice.one_in(4) => self.rearranged(shape, depth),
            Numbers(_, 2..) if self.dice.one_in(3) => self.rearranged(shape, depth),
            Numbers(Bool, count) if self.dice.one_in(3) => self.f.logical_not(self.boolean(count, depth)),
            Numbers(Bool, count) => self.boolean(count, depth),
            Numbers(Float, count) => self.float(count, depth),
            Numbers(kind, count) => self.integer(kind, count, depth),
            _ => self.rearranged(shape, depth),
        }
    }

    /// Two operands: unrelated, the same value, or one of them a constant.
    fn operands(&self, shape: Shape, depth: u32) -> (Value, Value) {
        let first = self.expression(shape, depth);
        match self.dice.below(8) {
            0 => (first, first),
            1..4 => (first, self.constant(shape)),
            4 => (self.constant(shape), first),
            _ => (first, self.expression(shape, depth)),
        }
    }

    /// Selects, copies, and everything that takes composites apart or puts them together.
    fn rearranged(&self, shape: Shape, depth: u32) -> Value {
        let (f, dice) = (self.f, self.dice);
        let of = |shape| self.expression(shape, depth);
        let wholes = NUMBERS.iter().chain(AGGREGATES).filter(|&&whole| whole != shape && whole.holds(shape));
        match (dice.below(9), shape, dice.any(wholes)) {
            (0, Numbers(_, count), _) => {
                let (taken, other) = self.operands(shape, depth);
                f.select(of(Numbers(Bool, count)), taken, other)
            }
            (0 | 1, ..) if self.has_aggregate_operations() => f.select(of(BOOL), of(shape), of(shape)),
            (2 | 3, Numbers(kind, count @ 2..), _) => {
                let (left, right) = (2 + dice.below(3), 2 + dice.below(3));
                let components: Vec<u32> = (0..count).map(|_| dice.below(left + right)).collect();
                f.vector_shuffle(of(Numbers(kind, left)), of(Numbers(kind, right)), components)
            }
            (4, Numbers(kind, count @ 3..), _) => {
                let mut parts = [of(Numbers(kind, 2)), of(Numbers(kind, count - 2))];
                parts.rotate_left(dice.below(2) as usize);
                f.composite_construct(self.ty(shape), parts)
            }
            (5, Numbers(kind, count @ 2..), _) => {
                f.vector_insert_dynamic(of(shape), of(Numbers(kind, 1)), self.index(count))
            }
            (2, Numbers(kind, 1), _) => f.vector_extract_dynamic(of(Numbers(kind, 4)), self.index(4)),
            (3..8, Numbers(_, 1), Some(&whole)) | (6, _, Some(&whole)) => self.extract((whole, of(whole)), shape),
            (_, Numbers(_, 1), _) => f.copy_object(of(shape)),
            (2 | 7, ..) => self.construct(shape, |part| self.expression(part, depth.min(1))),
            (3, ..) => {
                // Puts a value together again, perhaps with a part exchanged.
                let whole = of(shape);
                let part = |(index, part)| if dice.one_in(4) { of(part) } else { f.composite_extract(whole, [index]) };
                f.composite_construct(self.ty(shape), (0u32..).zip(shape.parts()).map(part).collect::<Vec<_>>())
            }
            _ => {
                let part = self.part_of(dice.pick(&shape.parts()));
                let indices: Vec<u32> = self.path(shape, part).into_iter().map(|step| step.1).collect();
                f.composite_insert(of(part), of(shape), indices)
            }
        }
    }

    fn boolean(&self, count: u32, depth: u32) -> Value {
        let (f, dice) = (self.f, self.dice);
        let kind = dice.pick(&[Bool, Bool, Unsigned, Unsigned, Signed, Float]);
        if kind == Bool && count == 1 && dice.one_in(4) {
            let vector = self.expression(Numbers(Bool, 2), depth);
            return if dice.one_in(2) { f.any(vector) } else { f.all(vector) };
        }
        let (mut x, mut y) = self.operands(Numbers(kind, count), depth);
        if matches!(kind, Unsigned | Signed) && dice.one_in(2) {
            // Operands that are often equal tell `<` from `<=`.
            x = f.bitwise_and(self.fresh(Numbers(kind, count)), self.splat(kind, count, 3));
            y = self.splat(kind, count, dice.below(4));
        }
        match (kind, dice.below(10)) {
            (Bool, 0..2) => f.logical_and(x, y),
            (Bool, 2..4) => f.logical_or(x, y),
            (Bool, 4) => f.logical_equal(x, y),
            (Bool, 5) => f.logical_not_equal(x, y),
            (Bool, _) => f.logical_not(x),
            (Float, 0) => f.f_ord_equal(x, y),
            (Float, 1) => f.f_ord_not_equal(x, y),
            (Float, 2) => f.f_unord_not_equal(x, y),
            (Float, 3) => f.f_ord_greater_than(x, y),
            (Float, 4) => f.f_ord_greater_than_equal(x, y),
            (Float, 5) => f.f_ord_less_than_equal(x, y),
            (Float, 6) => f.f_unord_less_than(x, y),
            (Float, 7) => f.f_unord_greater_than_equal(x, y),
            (Float, _) => f.f_ord_less_than(x, y),
            (_, 0) => f.i_equal(x, y),
            (_, 1) => f.i_not_equal(x, y),
            (_, 2) => f.u_less_than(x, y),
            (_, 3) => f.u_less_than_equal(x, y),
            (_, 4) => f.u_greater_than(x, y),
            (_, 5) => f.u_greater_than_equal(x, y),
            (_, 6) => f.s_less_than(x, y),
            (_, 7) => f.s_less_than_equal(x, y),
            (_, 8) => f.s_greater_than(x, y),
            _ => f.s_greater_than_equal(x, y),
        }
    }

    /// An operation that is defined for all integers, whatever their signedness.
    fn wrapping(&self, x: Value, y: Value) -> Value {
        let f = self.f;
        match self.dice.below(10) {
            0..3 => f.i_add(x, y),
            3..5 => f.i_sub(x, y),
            5 | 6 => f.i_mul(x, y),
            7 => f.bitwise_and(x, y),
            8 => f.bitwise_or(x, y),
            _ => f.bitwise_xor(x, y),
        }
    }

    fn integer(&self, kind: Kind, count: u32, depth: u32) -> Value {
        let (f, glsl, dice, shape) = (self.f, self.f.glsl(), self.dice, Numbers(kind, count));
        let opposite = Numbers(if kind == Signed { Unsigned } else { Signed }, count);
        let all = |bits| self.splat(kind, count, bits);
        match dice.below(12) {
            0 => return f.bitcast(self.ty(shape), self.expression(opposite, depth)),
            1 => return f.convert_f_to_s(self.ty(shape), self.expression(Numbers(Float, count), depth)),
            2 => return self.wrapping(self.leaf(shape), self.expression(opposite, depth)),
            _ => {}
        }
        let (x, y) = self.operands(shape, depth);
        let either = |constants: &[u32], computed: &dyn Fn() -> Value| {
            if dice.one_in(3) { computed() } else { all(dice.pick(constants)) }
        };
        let shift = || either(&[0, 1, 3, 16, 31], &|| f.bitwise_and(y, all(31)));
        let divisor = || either(&[1, 2, 3, 8, 10], &|| f.i_add(f.bitwise_and(y, all(255)), all(1)));
        // Vulkan leaves the remainders of negative numbers undefined.
        let positive = || f.bitwise_and(x, all(u32::MAX >> 1));
        let (offset, width) = dice.pick(&[(0u32, 32u32), (0, 8), (4, 0), (5, 11), (24, 8), (31, 1)]);
        match (dice.below(36), kind) {
            (0, _) => f.shift_left_logical(x, shift()),
            (1, _) => f.shift_right_logical(x, shift()),
            (2, _) => f.shift_right_arithmetic(x, shift()),
            (3, _) => f.shift_right_logical(f.shift_left_logical(x, shift()), shift()),
            (4, _) => f.shift_left_logical(f.shift_left_logical(x, shift()), shift()),
            (5, Unsigned) => f.u_div(x, divisor()),
            (6, Unsigned) => f.u_mod(x, divisor()),
            (5 | 7, _) => f.s_div(x, divisor()),
            (6, _) => f.s_mod(positive(), divisor()),
            (8, _) => f.s_rem(positive(), divisor()),
            (9, _) => f.s_negate(x),
            (10, _) => f.not(x),
            (11, _) => glsl.u_min(x, y),
            (12, _) => glsl.s_max(x, y),
            (13, _) => glsl.s_clamp(x, all(-5i32 as u32), all(9)),
            (14, _) => glsl.s_sign(x),
            (15, _) => glsl.find_u_msb(x),
            (16, _) => f.bit_count(x),
            (17, _) => f.bit_reverse(x),
            (18, _) => f.bit_field_u_extract(x, offset, width),
            (19, _) => f.bit_field_s_extract(x, offset, width),
            (20, _) => f.bit_field_insert(x, y, offset, width),
            (21, Unsigned) => {
                let pair = if dice.one_in(2) { f.i_add_carry(x, y) } else { f.u_mul_extended(x, y) };
                f.composite_extract(pair, [dice.below(2)])
            }
            (22, _) if count == 1 => {
                let wide = self.wrapping(f.s_convert(f.scalar::<i64>(), x), f.u_convert(f.scalar::<u64>(), y));
                f.s_convert(self.ty(shape), f.shift_right_arithmetic(wide, dice.pick(&[0u32, 7, 32, 63])))
            }
            (23..28, _) => {
                // Chains that cancel or reassociate.
                let (inner, again) = (self.wrapping(x, y), dice.pick(&[x, y, self.constant(shape)]));
                if dice.one_in(3) { self.wrapping(again, inner) } else { self.wrapping(inner, again) }
            }
            _ => self.wrapping(x, y),
        }
    }

    fn float(&self, count: u32, depth: u32) -> Value {
        let (f, glsl, dice, shape) = (self.f, self.f.glsl(), self.dice, Numbers(Float, count));
        let all = |value: f32| self.splat(Float, count, value.to_bits());
        let limited = |value| glsl.f_clamp(value, all(-FLOAT_LIMIT), all(FLOAT_LIMIT));
        let arithmetic = |x: Value, y: Value| match dice.below(4) {
            0 => f.f_add(x, y),
            1 => f.f_sub(x, y),
            2 => f.f_mul(x, y),
            _ => f.f_sub(y, f.f_negate(x)),
        };
        if dice.one_in(8) {
            let whole = f.s_div(self.expression(Numbers(Signed, count), depth), self.splat(Signed, count, 1 << 25));
            return f.convert_s_to_f(self.ty(shape), whole);
        }
        let (x, y) = self.operands(shape, depth);
        match dice.below(14) {
            0 => f.f_negate(x),
            1 => glsl.f_abs(x),
            2 => glsl.f_min(x, y),
            3 => glsl.f_max(x, y),
            4 => glsl.floor(f.f_mul(x, all(0.25))),
            5 => glsl.trunc(f.f_mul(f.f_add(x, y), all(0.5))),
            6 => limited(glsl.fma(x, y, self.leaf(shape))),
            7 if count > 1 => limited(f.vector_times_scalar(x, self.leaf(FLOAT))),
            7 => {
                let (left, right) = self.operands(Numbers(Float, 4), depth);
                limited(f.dot(left, right))
            }
            8..11 => limited(arithmetic(arithmetic(x, y), self.constant(shape))),
            _ => limited(arithmetic(x, y)),
        }
    }
}
