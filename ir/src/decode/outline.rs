//! Where an instruction's ids and enumerants are, so that finding them takes no look at each word's tag.

use super::Tag;
use crate::spec::{Category, OperandKind};

/// A summary of an instruction's tags. The highest bit of a mask stands for its position and all later ones.
#[derive(Clone, Copy, Default, Debug)]
#[repr(C, align(4))]
pub(crate) struct Outline {
    /// The uses of ids, without the result type.
    input_ids: u16,
    enumerants: u8,
    /// How many words the result type and the result take.
    pub results: u8,
}

impl Outline {
    pub const EMPTY: Self = Self { input_ids: 0, enumerants: 0, results: 0 };

    #[inline]
    pub const fn of(tags: &[Tag]) -> Self {
        let results = match tags {
            [Tag { kind: OperandKind::IdResultType, .. }, _, ..] => 2,
            [Tag { kind: OperandKind::IdResult, .. }, ..] => 1,
            _ => 0,
        };
        let (mut ids, mut enumerants, mut at) = (0, 0, results);
        while at < tags.len() {
            ids |= (tags[at].kind.is_id_use() as u32) << if at < 15 { at } else { 15 };
            enumerants |= (is_enumerant(tags[at].kind) as u32) << if at < 7 { at } else { 7 };
            at += 1;
        }
        Self { input_ids: ids as u16, enumerants: enumerants as u8, results: results as u8 }
    }

    #[inline(always)]
    pub fn input_ids(self, length: u16) -> Positions {
        Positions::new(self.input_ids.into(), 15, length)
    }

    #[inline(always)]
    pub fn used_ids(self, length: u16) -> Positions {
        Positions::new(u32::from(self.input_ids) | u32::from(self.results >> 1), 15, length)
    }

    #[inline(always)]
    pub fn enumerants(self, length: u16) -> Positions {
        Positions::new(self.enumerants.into(), 7, length)
    }
}

#[inline]
pub(crate) const fn is_enumerant(kind: OperandKind) -> bool {
    matches!(kind.category(), Category::BitEnum | Category::ValueEnum)
}

/// The positions of an instruction's words of one sort.
#[derive(Clone)]
pub(crate) struct Positions {
    mask: u32,
    last_bit: u32,
    /// From the last bit on, only their tags can tell. This is the next one to look at.
    open: u32,
    length: u16,
}

impl Positions {
    #[inline(always)]
    fn new(mask: u32, last_bit: u32, length: u16) -> Self {
        Self { mask, last_bit, open: last_bit, length }
    }

    /// The next one. `is_wanted` is asked about the positions that the mask leaves open.
    #[inline(always)]
    pub fn next(&mut self, is_wanted: impl Fn(u32) -> bool) -> Option<u32> {
        if self.mask == 0 {
            return None;
        }
        let position = self.mask.trailing_zeros();
        if position < self.last_bit {
            self.mask &= self.mask - 1;
            return Some(position);
        }
        std::hint::cold_path();
        let found = (self.open..self.length.into()).find(|&position| is_wanted(position))?;
        self.open = found + 1;
        Some(found)
    }
}
