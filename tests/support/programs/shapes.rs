//! The types that programs compute with.

use spirea::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Bool,
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// A scalar, or a vector of this many.
    Numbers(Kind, u32),
    Array(&'static Shape, u32),
    Struct(&'static [Shape]),
}
use Kind::*;
use Shape::*;

pub const BOOL: Shape = Numbers(Bool, 1);
pub const UINT: Shape = Numbers(Unsigned, 1);
pub const INT: Shape = Numbers(Signed, 1);
pub const FLOAT: Shape = Numbers(Float, 1);
const PAIR: Shape = Struct(&[UINT, INT]);

/// What one invocation owns of the shared buffer. In std430 it has no padding.
pub const RECORD: Shape = Struct(&[Numbers(Unsigned, 4), Array(&UINT, 4), Numbers(Signed, 2), PAIR]);
pub const RECORD_WORDS: u32 = 12;

pub const NUMBERS: &[Shape] = &[
    UINT,
    UINT,
    UINT,
    INT,
    INT,
    FLOAT,
    BOOL,
    Numbers(Unsigned, 2),
    Numbers(Unsigned, 4),
    Numbers(Signed, 2),
    Numbers(Signed, 3),
    Numbers(Float, 2),
    Numbers(Float, 4),
    Numbers(Bool, 2),
];

pub const AGGREGATES: &[Shape] = &[
    PAIR,
    Array(&UINT, 4),
    Array(&INT, 3),
    Array(&PAIR, 2),
    Array(&Array(&UINT, 2), 2),
    Array(&Numbers(Unsigned, 2), 2),
    Struct(&[FLOAT, BOOL, Numbers(Unsigned, 2)]),
    Struct(&[PAIR, Array(&UINT, 2)]),
];

impl Shape {
    pub fn ty(self, b: &Builder) -> Ty {
        match self {
            Numbers(Bool, 1) => b.scalar::<bool>(),
            Numbers(Unsigned, 1) => b.scalar::<u32>(),
            Numbers(Signed, 1) => b.scalar::<i32>(),
            Numbers(Float, 1) => b.scalar::<f32>(),
            Numbers(kind, count) => b.type_vector(Numbers(kind, 1).ty(b), count),
            Array(element, length) => b.type_array(element.ty(b), length),
            Struct(members) => b.type_struct(members.iter().map(|member| member.ty(b)).collect::<Vec<_>>()),
        }
    }

    /// Its components, elements or members. A scalar has none.
    pub fn parts(self) -> Vec<Shape> {
        match self {
            Numbers(_, 1) => Vec::new(),
            Numbers(kind, count) => vec![Numbers(kind, 1); count as usize],
            Array(&element, length) => vec![element; length as usize],
            Struct(members) => members.to_vec(),
        }
    }

    pub fn is_aggregate(self) -> bool {
        !matches!(self, Numbers(..))
    }

    /// Whether it is `wanted`, or has it as a part at any depth.
    pub fn holds(self, wanted: Shape) -> bool {
        self == wanted || self.parts().into_iter().any(|part| part.holds(wanted))
    }
}
