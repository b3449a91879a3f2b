//! Reading operands.

use crate::decode::{Role, Tag};
use crate::spec::{Category, Enumerant, Op, OperandInfo, OperandKind, Quantity};
use crate::{Id, IdRef, InstRef, Module};
use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

/// One operand of one instruction.
#[derive(Clone, Copy)]
pub struct Operand<'m> {
    pub(crate) module: &'m Module,
    /// The position of its first word in the pool.
    pub(crate) at: u32,
}

impl<'m> Operand<'m> {
    #[inline]
    fn tag(self) -> Tag {
        self.module.pool.tags[self.at as usize]
    }

    /// What its words mean.
    #[inline]
    pub fn kind(self) -> OperandKind {
        self.tag().kind
    }

    /// Whether an earlier enumerant or mask brought it.
    #[inline]
    pub fn is_parameter(self) -> bool {
        self.tag().role == Role::Parameter
    }

    /// Its position in [`InstRef::words`].
    #[inline]
    pub fn position(self) -> usize {
        self.tag().position.into()
    }

    /// The instruction that it belongs to.
    #[inline]
    pub fn inst(self) -> InstRef<'m> {
        self.module.linked(self.module.pool.owner_of_word(self.at))
    }

    /// The opcode of its instruction.
    #[inline]
    pub fn opcode(self) -> Op {
        Op(self.module.pool.words[self.at as usize - self.position() - 1] as u16)
    }

    /// For a result type, the result that has it.
    #[inline]
    pub fn typed_result(self) -> Option<IdRef<'m>> {
        let next = Self { at: self.at + 1, ..self };
        (self.kind() == OperandKind::IdResultType && next.kind() == OperandKind::IdResult).then(|| next.id())
    }

    /// Its first word.
    #[inline]
    pub fn word(self) -> u32 {
        self.module.pool.words[self.at as usize]
    }

    /// All of its words: several for a string or a wide number.
    #[inline]
    pub fn words(self) -> &'m [u32] {
        let (pool, at) = (&self.module.pool, self.at as usize);
        let more = pool.tags[at + 1..].iter().take_while(|tag| tag.role == Role::Continuation).count();
        &pool.words[at..=at + more]
    }

    /// Its word as an id.
    #[inline]
    pub fn id(self) -> IdRef<'m> {
        IdRef { module: self.module, id: Id(self.word()), at: self.at }
    }

    /// The low 64 bits of a literal number.
    #[inline]
    pub fn number(self) -> u64 {
        self.words().iter().take(2).rev().fold(0, |number, &word| number << 32 | u64::from(word))
    }

    /// Its words as a string.
    #[inline]
    pub fn text(self) -> Text<'m> {
        Text(self.words())
    }

    /// The operand after it in its instruction.
    #[inline]
    pub fn following(self) -> Option<Self> {
        let at = self.at + self.words().len() as u32;
        // Only an instruction's first word and first operand are at position 0.
        self.module.pool.tags.get(at as usize).filter(|tag| tag.position != 0).map(|_| Self { at, ..self })
    }

    /// Its name in the specification, such as `Pointer`; for a parameter, that of the enumerant that brought it.
    pub fn name(self) -> &'static str {
        let inst = self.inst();
        let listed = || inst.select(|tag| tag.role == Role::First).take_while(|operand| operand.at <= self.at);
        if let Some(bringer) = listed().last().filter(|_| self.is_parameter()) {
            let kind = bringer.kind();
            let enumerants = kind.values_in(bringer.word()).filter_map(|value| kind.enumerant(value));
            let mut names = enumerants.flat_map(|row| row.parameters.iter().map(|_| row.name));
            let before = inst.operands().filter(|operand| operand.at > bringer.at && operand.at < self.at).count();
            return names.nth(before).unwrap_or("Parameter");
        }
        let own = inst.opcode().info().map_or(&[][..], |info| info.operands);
        let extended = inst.ext().and_then(|(set, number)| set.instruction(number)).map(|info| info.operands);
        let own = if extended.is_some() { &own[..own.len() - 1] } else { own };
        let grammar = || own.iter().chain(extended.unwrap_or_default());
        let repeated = |last: &&OperandInfo| last.quantity == Quantity::Many;
        grammar().nth(listed().count() - 1).or(grammar().last().filter(repeated)).map_or("Operand", |info| info.name)
    }
}

impl fmt::Debug for Operand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {:?}", self.kind(), self.words())
    }
}

/// A literal string. It displays with control characters escaped and bytes that are not UTF-8 replaced.
#[derive(Clone, Copy)]
pub struct Text<'m>(&'m [u32]);

impl<'m> Text<'m> {
    /// The string that starts at the first of `words` and ends before the first null.
    #[inline]
    pub fn new(words: &'m [u32]) -> Self {
        Self(words)
    }

    /// Appends the words that spell `text`, with its terminating null.
    pub fn encode(text: &[u8], words: &mut Vec<u32>) {
        let (whole, rest) = text.as_chunks();
        words.extend(whole.iter().copied().map(u32::from_le_bytes));
        words.push(rest.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)));
    }

    /// The bytes, without the null.
    #[inline]
    pub fn bytes(self) -> Cow<'m, [u8]> {
        if cfg!(target_endian = "big") {
            return self.0.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
        }
        let bytes: &[u8] = bytemuck::cast_slice(self.0);
        let start = 4 * crate::decode::last_of_text(self.0).unwrap_or(self.0.len());
        Cow::Borrowed(&bytes[..start + bytes[start..].iter().take_while(|&&byte| byte != 0).count()])
    }

    /// The string, with U+FFFD for bytes that are not UTF-8.
    pub fn to_str(self) -> Cow<'m, str> {
        match self.bytes() {
            Cow::Borrowed(bytes) => String::from_utf8_lossy(bytes),
            Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
        }
    }

    /// Whether it has no bytes.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.first().is_none_or(|word| word & 0xFF == 0)
    }
}

impl PartialEq for Text<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.bytes() == other.bytes()
    }
}

impl PartialEq<&str> for Text<'_> {
    fn eq(&self, other: &&str) -> bool {
        self.bytes() == other.as_bytes()
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_str().escape_debug().fmt(f)
    }
}

impl fmt::Debug for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_str().fmt(f)
    }
}

/// The ids at the end of an instruction.
#[derive(Clone)]
pub struct Ids<'m> {
    module: &'m Module,
    range: std::ops::Range<u32>,
}

impl<'m> Ids<'m> {
    /// Whether none is left.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.range.is_empty()
    }

    /// The id at `index` among those left.
    #[inline]
    pub fn get(&self, index: usize) -> Option<IdRef<'m>> {
        self.clone().nth(index)
    }

    /// The words of those left.
    #[inline]
    pub fn words(&self) -> &'m [u32] {
        &self.module.pool.words[self.range.start as usize..self.range.end as usize]
    }

    #[inline]
    fn at(&self, at: u32) -> IdRef<'m> {
        Operand { module: self.module, at }.id()
    }
}

impl<'m> Iterator for Ids<'m> {
    type Item = IdRef<'m>;

    #[inline]
    fn next(&mut self) -> Option<IdRef<'m>> {
        self.range.next().map(|at| self.at(at))
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<IdRef<'m>> {
        self.range.nth(n).map(|at| self.at(at))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.range.size_hint()
    }
}

impl DoubleEndedIterator for Ids<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.range.next_back().map(|at| self.at(at))
    }
}

impl ExactSizeIterator for Ids<'_> {}

/// The repeated pairs or enumerants at the end of an instruction.
#[derive(Clone)]
pub struct Many<'m, T> {
    inst: InstRef<'m>,
    position: usize,
    item: PhantomData<T>,
}

impl<'m, T: Repeated<'m>> Iterator for Many<'m, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        let (item, words) = T::read_one(self.inst, self.inst.operand(self.position)?, self.position);
        self.position += words;
        Some(item)
    }
}

/// An enumerant or a mask, with the operands that it brings.
#[derive(Clone, Copy)]
pub struct WithParameters<'m, E> {
    /// The enumerant or the mask.
    pub value: E,
    operand: Option<Operand<'m>>,
}

impl<'m, E: Enumerant> WithParameters<'m, E> {
    /// The operand that holds the enumerant or the mask itself.
    #[inline]
    pub fn operand(self) -> Option<Operand<'m>> {
        self.operand
    }

    /// All the operands that it brings, in order.
    #[inline]
    pub fn parameters(self) -> impl Iterator<Item = Operand<'m>> + Clone {
        let following = std::iter::successors(self.operand.and_then(Operand::following), |operand| operand.following());
        following.take_while(|operand| operand.is_parameter())
    }

    /// The first operand that one bit of a mask brings, if the bit is set.
    #[inline]
    pub fn parameter(self, bit: E) -> Option<Operand<'m>> {
        debug_assert_eq!(E::KIND.category(), Category::BitEnum);
        if self.value.word() & bit.word() == 0 {
            return None;
        }
        let lower = self.value.word() & (bit.word() - 1);
        if lower == 0 {
            // A mask is one word, so its first parameter is the next.
            return self.operand.map(|mask| Operand { at: mask.at + 1, ..mask }).filter(|next| next.is_parameter());
        }
        let skipped =
            E::KIND.values_in(lower).filter_map(|value| E::KIND.enumerant(value)).map(|row| row.parameters.len()).sum();
        self.parameters().nth(skipped)
    }
}

/// A type that a view's accessor returns.
pub trait FromOperand<'m> {
    /// Reads at `position`, which may lie past the end.
    fn read(inst: InstRef<'m>, position: usize) -> Self;
}

/// A type that repeats at the end of an instruction.
pub trait Repeated<'m>: Sized {
    /// Reads from `first`, which is at `position`, and says how many words that took.
    fn read_one(inst: InstRef<'m>, first: Operand<'m>, position: usize) -> (Self, usize);
}

macro_rules! from_operand {
    ($(<$($generic:ident $(: $bound:path)?)?> $ty:ty = |$inst:ident, $position:ident| $body:expr;)*) => {$(
        impl<'m, $($generic $(: $bound)?)?> FromOperand<'m> for $ty {
            #[inline]
            fn read($inst: InstRef<'m>, $position: usize) -> Self {
                $body
            }
        }
    )*};
}

from_operand! {
    <> IdRef<'m> = |inst, position| inst.id_at(position);
    <> u32 = |inst, position| inst.word(position);
    <> &'m [u32] = |inst, position| inst.words().get(position..).unwrap_or_default();
    <> Text<'m> = |inst, position| Text(FromOperand::read(inst, position));
    <> Ids<'m> = |inst, position| {
        let (start, length) = (inst.data.start, inst.data.length);
        Ids { module: inst.module, range: start + position.min(length.into()) as u32..start + u32::from(length) }
    };
    <E: Enumerant> E = |inst, position| E::from_word(inst.word(position));
    <E: Enumerant> WithParameters<'m, E> = |inst, position| {
        WithParameters { value: E::from_word(inst.word(position)), operand: inst.operand(position) }
    };
    <T: FromOperand<'m>> Option<T> = |inst, position| inst.operand(position).map(|_| T::read(inst, position));
    <T> Many<'m, T> = |inst, position| Many { inst, position, item: PhantomData };
}

impl<'m, T: FromOperand<'m>> Repeated<'m> for (IdRef<'m>, T) {
    #[inline]
    fn read_one(inst: InstRef<'m>, first: Operand<'m>, position: usize) -> (Self, usize) {
        ((first.id(), T::read(inst, position + 1)), 2)
    }
}

impl<'m> Repeated<'m> for (u64, IdRef<'m>) {
    #[inline]
    fn read_one(inst: InstRef<'m>, first: Operand<'m>, position: usize) -> (Self, usize) {
        let words = first.words().len();
        ((first.number(), inst.id_at(position + words)), words + 1)
    }
}

impl<'m, E: Enumerant> Repeated<'m> for E {
    fn read_one(_: InstRef<'m>, first: Operand<'m>, _: usize) -> (Self, usize) {
        (E::from_word(first.word()), 1)
    }
}
