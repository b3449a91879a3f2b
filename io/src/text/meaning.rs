//! What earlier instructions say about how the literals of later ones are spelt.

use super::float::FloatFormat;
use super::integer;
use spirea_ir::spec::{ExtSet, FPEncoding, Op};
use spirea_ir::{IdMap, Text};
use std::fmt;

/// The type of a literal number. Widths saturate.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum NumberType {
    Integer {
        width: u8,
        signed: bool,
    },
    Float(FloatFormat),
    /// A floating-point type whose values have no spelling.
    OtherFloat,
}

impl NumberType {
    pub const U32: Self = Self::Integer { width: 32, signed: false };
    pub const I32: Self = Self::Integer { width: 32, signed: true };
    pub const F32: Self = Self::Float(FloatFormat::Single);

    /// The type that an instruction declares, given its words after the first.
    pub fn declared(opcode: Op, words: &[u32]) -> Option<Self> {
        match (opcode, words) {
            (Op::TypeInt, &[_, width, signedness, ..]) => {
                Some(Self::Integer { width: width.try_into().unwrap_or(u8::MAX), signed: signedness != 0 })
            }
            (Op::TypeFloat, &[_, width, ref encoding @ ..]) => {
                let format = FloatFormat::of(width, encoding.first().copied().map(FPEncoding));
                Some(format.map_or(Self::OtherFloat, Self::Float))
            }
            _ => None,
        }
    }

    /// How many words a literal takes, if literals of this type can be spelt.
    pub fn words(self) -> Option<usize> {
        match self {
            Self::Integer { width: 33..=64, .. } | Self::Float(FloatFormat::Double) => Some(2),
            Self::Integer { width: 65.., .. } | Self::OtherFloat => None,
            _ => Some(1),
        }
    }

    /// Appends the literal with these words. `None`, with nothing written, if it has no spelling.
    pub fn write(self, out: &mut Vec<u8>, words: &[u32]) -> Option<()> {
        let (bits, extended) = match (words, self.words()?) {
            (&[word], 1) => (u64::from(word), i64::from(word as i32)),
            (&[low, high], 2) => (u64::from(high) << 32 | u64::from(low), i64::from(high) << 32 | i64::from(low)),
            _ => return None,
        };
        match self {
            Self::Float(format) => format.write(out, bits),
            Self::Integer { signed: true, .. } => integer::write(out, extended),
            _ if words.len() == 1 => integer::write_word(out, words[0]),
            _ => integer::write(out, bits),
        }
        Some(())
    }
}

impl fmt::Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Integer { width, signed: true } => write!(f, "a signed {width}-bit integer"),
            Self::Integer { width, signed: false } => write!(f, "an unsigned {width}-bit integer"),
            Self::Float(format) => write!(f, "a floating-point number of type {}", format.name()),
            Self::OtherFloat => f.write_str("a floating-point number"),
        }
    }
}

/// What is known about one id.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
#[repr(u8, align(4))]
pub enum Meaning {
    #[default]
    Other,
    /// An integer or floating-point type.
    NumberType(NumberType),
    OtherType,
    /// A value of an integer or floating-point type.
    Number(NumberType),
    Set(ExtSet),
    /// Its definition had an error, which is not to be reported again at each use.
    Broken,
}

impl Meaning {
    /// The meaning of a value whose type has this meaning.
    #[inline(always)]
    pub fn of_value(self) -> Self {
        match self {
            Self::NumberType(ty) => Self::Number(ty),
            Self::Broken => Self::Broken,
            _ => Self::Other,
        }
    }

    /// The meaning of a result that has no type.
    #[inline]
    pub fn of_declaration(opcode: Op, words: &[u32]) -> Self {
        match (opcode, words) {
            (Op::ExtInstImport, [_, name @ ..]) => Self::Set(ExtSet::from_import(&Text::new(name).bytes())),
            _ if opcode.is_type() => NumberType::declared(opcode, words).map_or(Self::OtherType, Self::NumberType),
            _ => Self::Other,
        }
    }
}

/// The meaning of each id that has been defined so far.
pub type Meanings = IdMap<Meaning>;
