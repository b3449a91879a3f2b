//! Splits assembly into tokens. Line ends are white space like any other.

use super::name::Name;
use std::ops::Range;
use wide::u8x16;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    /// `%name`.
    Id,
    /// `%name`, where `=` follows. The `=` is consumed.
    Result,
    /// `Op` and a capital letter.
    Opcode,
    /// `!number`.
    Immediate,
    /// Starts with a quote.
    String,
    /// One of `(`, `)` and `,`.
    Punctuation,
    /// Anything else: a number or a name.
    Word,
    /// The end of the text, or a null byte.
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
}

impl Token {
    pub fn span(self) -> Range<usize> {
        self.start..self.end
    }
}

#[derive(Clone, Copy)]
pub struct Lexer<'t> {
    text: &'t [u8],
    /// Where the next token starts.
    pub at: usize,
    /// Its first byte, or 0 at the end.
    first: u8,
    /// Where the token before it ends.
    pub consumed: usize,
}

static STARTS_BLANK: [bool; 256] = {
    let mut blank = [false; _];
    (blank[b' ' as usize], blank[b'\n' as usize], blank[b'\t' as usize]) = (true, true, true);
    (blank[b'\r' as usize], blank[b';' as usize]) = (true, true);
    blank
};

/// The sixteen bytes from `at`, with nulls past the end.
#[inline(always)]
fn window(text: &[u8], at: usize) -> [u8; 16] {
    #[cold]
    fn padded(text: &[u8], at: usize) -> [u8; 16] {
        std::array::from_fn(|index| text.get(at + index).copied().unwrap_or(0))
    }
    text.get(at..at + 16).and_then(<[u8]>::first_chunk).copied().unwrap_or_else(|| padded(text, at))
}

/// A bit for each of the bytes that is a space.
#[inline(always)]
fn spaces(bytes: [u8; 16]) -> u32 {
    u8x16::from_array(bytes).simd_eq(u8x16::splat(b' ')).to_bitmask()
}

/// A bit for each of the bytes that may end a word: `;`, or any up to `,`.
#[inline(always)]
fn stops(bytes: [u8; 16]) -> u32 {
    let bytes = u8x16::from_array(bytes);
    (bytes.min(u8x16::splat(b',')).simd_eq(bytes) | bytes.simd_eq(u8x16::splat(b';'))).to_bitmask()
}

#[inline]
fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\t' | b'\r' | b';' | b',' | b'(' | b')' | 0)
}

impl<'t> Lexer<'t> {
    pub fn new(text: &'t [u8], at: usize) -> Self {
        let mut lexer = Self { text, at, first: 0, consumed: at };
        lexer.skip_blanks(at);
        lexer
    }

    #[inline(always)]
    fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.first == 0
    }

    #[inline(always)]
    pub fn at_opcode(&self) -> bool {
        matches!(self.text.get(self.at..self.at + 3), Some([b'O', b'p', b'A'..=b'Z']))
    }

    #[inline(always)]
    fn at_equals_sign(&self) -> bool {
        self.first == b'=' && ends_word(self.byte(self.at + 1))
    }

    /// Whether the next token can belong to the instruction before it.
    #[inline(always)]
    pub fn at_operand(&self) -> bool {
        if self.first == b'%' { !self.at_result() } else { !self.is_done() && !self.at_opcode() }
    }

    #[inline(always)]
    fn at_result(&self) -> bool {
        let ahead = window(self.text, self.at + 1);
        match ahead.get(stops(ahead).trailing_zeros() as usize..) {
            Some([b' ', b'=', b' ', ..]) => true,
            _ => self.peek().kind == Kind::Result,
        }
    }

    pub fn peek(&self) -> Token {
        { *self }.next()
    }

    /// The next token's kind, with no look at what follows it.
    #[inline(always)]
    fn first_kind(&self) -> Kind {
        match self.first {
            b'O' if self.at_opcode() => Kind::Opcode,
            b'-'.. => Kind::Word,
            b'%' => Kind::Id,
            b'"' => Kind::String,
            b'!' => Kind::Immediate,
            b'(' | b')' | b',' => Kind::Punctuation,
            0 => Kind::End,
            _ => Kind::Word,
        }
    }

    #[inline(never)]
    pub fn next(&mut self) -> Token {
        let (start, kind) = (self.at, self.first_kind());
        if self.result().is_some() {
            return Token { kind: Kind::Result, start, end: self.consumed };
        }
        match kind {
            Kind::End => return Token { kind, start, end: start },
            Kind::Punctuation => self.end_word(start + 1),
            Kind::String => drop(self.string()),
            _ => drop(self.word(0)),
        }
        Token { kind, start, end: self.consumed }
    }

    /// Takes a [`Kind::Id`], if one is next, and gives its name.
    #[inline(always)]
    pub fn id(&mut self) -> Option<Name<'t>> {
        if self.first != b'%' {
            return None;
        }
        let (at, consumed, name) = (self.at, self.consumed, self.word(1));
        if self.at_equals_sign() {
            (self.at, self.consumed, self.first) = (at, consumed, b'%');
            return None;
        }
        Some(name)
    }

    /// Takes a [`Kind::Result`], if one is next, and gives its name.
    #[inline(always)]
    pub fn result(&mut self) -> Option<Name<'t>> {
        if self.first != b'%' {
            return None;
        }
        let (at, consumed, name) = (self.at, self.consumed, self.word(1));
        if self.text.get(self.at..self.at + 3) == Some(b"= O") {
            (self.at, self.first) = (self.at + 2, b'O');
        } else if self.at_equals_sign() {
            self.skip_blanks(self.at + 1);
        } else {
            (self.at, self.consumed, self.first) = (at, consumed, b'%');
            return None;
        }
        Some(name)
    }

    /// Takes a [`Kind::Word`], if one is next.
    #[inline(always)]
    pub fn bare_word(&mut self) -> Option<Name<'t>> {
        (self.first_kind() == Kind::Word).then(|| self.word(0))
    }

    /// Takes the next word, and gives what follows its prefix.
    ///
    /// A short word that is spaced as the disassembler spaces it takes no loop and no call.
    #[inline(always)]
    pub fn word(&mut self, prefix: usize) -> Name<'t> {
        let start = self.at + prefix;
        let Some(ahead) = self.text.get(start..start + 40) else { return self.irregular_word(start) };
        let window = window(ahead, 0);
        let length = (stops(window) | 1 << 16).trailing_zeros() as usize;
        let gap = match ahead[length] {
            b' ' => 1,
            b'\n' => 1 + (!spaces(self::window(ahead, length + 1)) | 1 << 16).trailing_zeros() as usize,
            _ => return self.irregular_word(start),
        };
        (self.consumed, self.at, self.first) = (start + length, start + length + gap, ahead[length + gap]);
        if STARTS_BLANK[usize::from(self.first)] {
            self.skip_blanks(self.at);
        }
        Name::in_window(&ahead[..length], window)
    }

    /// Takes a [`Kind::String`], if one is next.
    pub fn string(&mut self) -> Option<Token> {
        let start = (self.first == b'"').then_some(self.at)?;
        self.end_word(self.quoted_word_end(start));
        Some(Token { kind: Kind::String, start, end: self.consumed })
    }

    #[inline(always)]
    fn irregular_word(&mut self, start: usize) -> Name<'t> {
        self.skip_word(start);
        Name::in_window(&self.text[start..self.consumed], window(self.text, start))
    }

    #[inline(never)]
    fn skip_word(&mut self, mut at: usize) {
        let end = loop {
            match stops(window(self.text, at)) {
                0 => at += 16,
                stops => break at + stops.trailing_zeros() as usize,
            }
        };
        self.end_word(if matches!(self.byte(end), b' ' | b'\n') { end } else { self.quoted_word_end(end) });
    }

    #[inline(always)]
    fn end_word(&mut self, end: usize) {
        self.consumed = end;
        self.move_to(end + usize::from(matches!(self.byte(end), b' ' | b'\n')));
    }

    /// Goes to the first token from `at` on.
    #[inline(always)]
    fn move_to(&mut self, at: usize) {
        self.at = at + spaces(window(self.text, at)).trailing_ones() as usize;
        self.first = self.byte(self.at);
        if STARTS_BLANK[usize::from(self.first)] {
            self.skip_blanks(self.at);
        }
    }

    #[inline(never)]
    fn skip_blanks(&mut self, mut at: usize) {
        (self.at, self.first) = loop {
            at += match self.byte(at) {
                b' ' | b'\n' | b'\t' | b'\r' => 1 + spaces(window(self.text, at + 1)).trailing_ones() as usize,
                b';' => memchr::memchr3(b'\n', b'\r', 0, &self.text[at..]).unwrap_or(self.text.len() - at),
                first => break (at, first),
            };
        };
    }

    #[inline]
    fn quoted_word_end(&self, mut at: usize) -> usize {
        loop {
            match self.byte(at) {
                b'"' => at = self.string_end(at + 1),
                byte if ends_word(byte) => return at,
                _ => at += 1,
            }
        }
    }

    fn string_end(&self, mut at: usize) -> usize {
        while let Some(length) = memchr::memchr3(b'"', b'\\', 0, &self.text[at..]) {
            at += length;
            match self.text[at] {
                b'"' => return at + 1,
                0 => return at,
                _ => at += 1 + usize::from(self.byte(at + 1) != 0),
            }
        }
        self.text.len()
    }
}

/// Appends the words of a string token. `None` if it does not end with a quote.
pub fn encode_string(token: &[u8], words: &mut Vec<u32>) -> Option<()> {
    let [b'"', content @ .., b'"'] = token else { return None };
    if memchr::memchr(b'\\', content).is_none() {
        spirea_ir::Text::encode(content, words);
        return Some(());
    }
    let (mut bytes, mut plain) = (content.iter(), Vec::with_capacity(content.len()));
    while let Some(byte) = bytes.next() {
        plain.extend(if *byte == b'\\' { bytes.next() } else { Some(byte) });
    }
    spirea_ir::Text::encode(&plain, words);
    Some(())
}
