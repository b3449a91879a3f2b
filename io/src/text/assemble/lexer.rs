//! Splits assembly into tokens. Line ends are white space like any other.

use std::ops::Range;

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

    /// Whether it can belong to the instruction before it.
    #[inline]
    pub fn is_operand(self) -> bool {
        !matches!(self.kind, Kind::Result | Kind::Opcode | Kind::End)
    }
}

#[derive(Clone)]
pub struct Lexer<'t> {
    text: &'t [u8],
    /// Always past any white space and comments.
    at: usize,
}

const EACH_BYTE: u64 = u64::from_ne_bytes([1; 8]);

#[inline]
fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\t' | b'\r' | b';' | b',' | b'(' | b')' | 0)
}

impl<'t> Lexer<'t> {
    pub fn new(text: &'t [u8], at: usize) -> Self {
        let mut lexer = Self { text, at };
        lexer.skip_blanks();
        lexer
    }

    #[inline(always)]
    fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn eight_bytes(&self, at: usize) -> Option<u64> {
        self.text.get(at..at + 8)?.try_into().ok().map(u64::from_le_bytes)
    }

    #[inline(always)]
    pub fn next(&mut self) -> Token {
        let start = self.at;
        let (mut kind, end) = match self.byte(start) {
            b'%' => (Kind::Id, self.word_end(start + 1)),
            b'O' if self.byte(start + 1) == b'p' && self.byte(start + 2).is_ascii_uppercase() => {
                (Kind::Opcode, self.word_end(start + 3))
            }
            b'"' => (Kind::String, self.quoted_word_end(start)),
            b'!' => (Kind::Immediate, self.word_end(start + 1)),
            b'(' | b')' | b',' => (Kind::Punctuation, start + 1),
            0 => (Kind::End, start),
            _ => (Kind::Word, self.word_end(start + 1)),
        };
        self.at = end;
        self.skip_blanks();
        if self.byte(self.at) == b'=' && kind == Kind::Id && ends_word(self.byte(self.at + 1)) {
            kind = Kind::Result;
            self.at += 1;
            self.skip_blanks();
        }
        Token { kind, start, end }
    }

    #[inline(always)]
    fn skip_blanks(&mut self) {
        self.at += usize::from(self.byte(self.at) == b' ');
        if matches!(self.byte(self.at), 0..=b' ' | b';') {
            self.at = self.blanks_end(self.at);
        }
    }

    #[inline]
    fn blanks_end(&self, mut at: usize) -> usize {
        loop {
            match self.byte(at) {
                b' ' | b'\n' | b'\t' | b'\r' => at += 1,
                b';' => at = memchr::memchr2(b'\n', 0, &self.text[at..]).map_or(self.text.len(), |length| at + length),
                _ => return at,
            }
            while let Some(bytes) = self.eight_bytes(at) {
                let spaces = (bytes ^ (EACH_BYTE * u64::from(b' '))).trailing_zeros() as usize / 8;
                at += spaces;
                if spaces < 8 {
                    break;
                }
            }
        }
    }

    /// Looks at eight bytes at a time for one that may end the word: `;`, or any below `-`.
    #[inline(always)]
    fn word_end(&self, mut at: usize) -> usize {
        let below = |bytes: u64, limit: u8| bytes.wrapping_sub(EACH_BYTE * u64::from(limit)) & !bytes & EACH_BYTE << 7;
        while let Some(bytes) = self.eight_bytes(at) {
            let stops = below(bytes, b'-') | below(bytes ^ (EACH_BYTE * u64::from(b';')), 1);
            if stops != 0 {
                at += stops.trailing_zeros() as usize / 8;
                break;
            }
            at += 8;
        }
        if matches!(self.byte(at), b' ' | b'\n') { at } else { self.quoted_word_end(at) }
    }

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
