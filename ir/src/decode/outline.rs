//! Where an instruction's ids and enumerants are, so that finding them takes no look at each word's tag.

use super::Tag;
use crate::spec::{Category, OperandKind};

/// A summary of an instruction's tags.
///
/// From the lowest bit, it has a mask of the ids that are used, without the result type; a mask of the enumerants;
/// and the number of results. The highest bit of a mask stands for its position and all later ones.
#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct Outline(u32);

impl Outline {
    pub const EMPTY: Self = Self(0);

    #[inline]
    pub const fn of(tags: &[Tag]) -> Self {
        let (mut outline, mut at) = (Self::EMPTY, 0);
        while at < tags.len() {
            outline.note(tags[at].kind, at);
            at += 1;
        }
        outline
    }

    /// Adds one word.
    #[inline(always)]
    pub const fn note(&mut self, kind: OperandKind, at: usize) {
        match kind {
            OperandKind::IdResultType | OperandKind::IdResult => self.0 += 1 << 24,
            _ if kind.is_id_use() => self.0 |= 1 << if at < 15 { at } else { 15 },
            _ if is_enumerant(kind) => self.0 |= 1 << 16 << if at < 7 { at } else { 7 },
            _ => {}
        }
    }

    /// How many words the result type and the result take.
    #[inline(always)]
    pub fn results(self) -> u32 {
        self.0 >> 24
    }

    #[inline(always)]
    pub fn input_ids(self, length: u16) -> Positions {
        Positions::new(self.0 & 0xFFFF, 15, length)
    }

    #[inline(always)]
    pub fn used_ids(self, length: u16) -> Positions {
        Positions::new(self.0 & 0xFFFF | self.results() >> 1, 15, length)
    }

    #[inline(always)]
    pub fn enumerants(self, length: u16) -> Positions {
        Positions::new(self.0 >> 16 & 0xFF, 7, length)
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

    #[inline(always)]
    pub fn skip_first_word(&mut self) {
        self.mask &= !1;
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.mask = 0;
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
