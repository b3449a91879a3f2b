//! Gives each `%name` its number.

use super::lexer::{Kind, Lexer};
use super::name::Name;
use crate::text::integer;
use foldhash::HashMap;
use spirea_ir::Id;

static IN_NAMES: [bool; 256] = {
    let (mut allowed, mut byte) = ([false; _], b'0');
    while byte <= b'z' {
        allowed[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    allowed
};

/// Names get numbers from 1, in the order in which they first appear.
pub struct Ids<'t> {
    text: &'t [u8],
    preserve_numeric: bool,
    /// The ids of names that are small decimal numbers, which most generated text consists of; 0 if unseen.
    numbered: Vec<u32>,
    /// The ids of names that fit in [`Name::head`].
    short: HashMap<u128, u32>,
    long: HashMap<&'t [u8], u32>,
    /// The preserved numbers that have not been passed yet, highest first. They are sought when a name needs a gap.
    reserved: Option<Vec<u32>>,
    last: u32,
    bound: u32,
}

impl<'t> Ids<'t> {
    pub fn new(text: &'t [u8], preserve_numeric: bool) -> Self {
        let numbered = if preserve_numeric { Vec::new() } else { vec![0; text.len() / 16] };
        let expected = (text.len() / 96).min(1024);
        let short = HashMap::with_capacity_and_hasher(expected, Default::default());
        let long = HashMap::with_capacity_and_hasher(expected / 3, Default::default());
        Self { text, preserve_numeric, numbered, short, long, reserved: None, last: 0, bound: 1 }
    }

    pub fn bound(&self) -> u32 {
        self.bound.max(self.last + 1)
    }

    /// The id of a name, given without its `%`. `None` if that is no valid name.
    #[inline(always)]
    pub fn get(&mut self, name: Name<'t>) -> Option<u32> {
        if let Some(id) = name.decimal().and_then(|number| self.numbered.get_mut(number as usize)) {
            self.last += u32::from(*id == 0);
            *id = std::hint::select_unpredictable(*id == 0, self.last, *id);
            return Some(*id);
        }
        let known = if name.bytes.len() <= Name::HEAD { self.short.get(&name.head) } else { self.long.get(name.bytes) };
        known.copied().or_else(|| self.assign(name))
    }

    #[inline(never)]
    fn assign(&mut self, Name { bytes: name, head }: Name<'t>) -> Option<u32> {
        if self.preserve_numeric
            && let Some(id) = Self::numeric(name)
        {
            self.bound = self.bound.max(id.wrapping_add(1));
            return Some(id);
        }
        if name.is_empty() || !name.iter().fold(true, |valid, &byte| valid & IN_NAMES[usize::from(byte)]) {
            return None;
        }
        self.last += 1;
        if self.preserve_numeric {
            let reserved = self.reserved.get_or_insert_with(|| Self::all_numeric(self.text));
            while let Some(number) = reserved.pop_if(|number| *number <= self.last) {
                self.last += u32::from(number == self.last);
            }
        }
        match name.len() {
            ..=Name::HEAD => self.short.insert(head, self.last),
            _ => self.long.insert(name, self.last),
        };
        Some(self.last)
    }

    fn numeric(name: &[u8]) -> Option<u32> {
        name.first().filter(|first| first.is_ascii_digit()).and_then(|_| integer::parse_word(name))
    }

    fn all_numeric(text: &[u8]) -> Vec<u32> {
        let mut lexer = Lexer::new(text, 0);
        let tokens = std::iter::repeat_with(|| lexer.next()).take_while(|token| token.kind != Kind::End);
        let ids = tokens.filter(|token| matches!(token.kind, Kind::Id | Kind::Result));
        let mut numbers: Vec<_> = ids.filter_map(|token| Self::numeric(&text[token.start + 1..token.end])).collect();
        numbers.sort_unstable_by_key(|&number| std::cmp::Reverse(number));
        numbers
    }

    /// Calls `visit` for each id whose name is not its own number, in no particular order.
    pub fn for_each_spelling(&self, mut visit: impl FnMut(Id, &str)) {
        let mut digits = itoa::Buffer::new();
        for (number, &id) in (0..).zip(&self.numbered).filter(|&(number, &id)| id != 0 && id != number) {
            visit(Id(id), digits.format::<u32>(number));
        }
        for (head, &id) in &self.short {
            let bytes = head.to_le_bytes();
            let name = Name::new(&bytes[..Name::HEAD - head.leading_zeros() as usize / 8]);
            if name.decimal() != Some(id) {
                visit(Id(id), &String::from_utf8_lossy(name.bytes));
            }
        }
        self.long.iter().for_each(|(name, &id)| visit(Id(id), &String::from_utf8_lossy(name)));
    }
}
