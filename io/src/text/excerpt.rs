//! Text from an input, made fit for a message.

use std::ops::Range;

/// Text from a module or a path with its control characters escaped, so that none reaches a terminal.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_debug().to_string() } else { c.to_string() }).collect()
}

/// The part of a line that a message shows. It has no control characters but tabs.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Excerpt {
    /// The text.
    pub text: String,
    /// The bytes of it that the message is about.
    pub marked: Range<usize>,
}

impl Excerpt {
    /// One line can hold a whole shader, so the mark, and each side of it, is cut to this many bytes.
    const REACH: usize = 160;

    /// The line of `text` on which `span` starts.
    pub fn new(text: &[u8], span: Range<usize>) -> Self {
        let (before, rest) = text.split_at(span.start);
        let before = &before[memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1)..];
        let rest = &rest[..memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())];
        let (marked, after) = rest.split_at(span.len().min(rest.len()));

        let shown = |part| String::from_utf8_lossy(part).split('\t').map(printable).collect::<Vec<_>>().join("\t");
        let cut = |part: &[u8]| if part.len() > Self::REACH { "..." } else { "" };
        let before = cut(before).to_owned() + &shown(&before[before.len().saturating_sub(Self::REACH)..]);
        let [marked, after] = [marked, after].map(|part| shown(&part[..part.len().min(Self::REACH)]) + cut(part));
        Self { marked: before.len()..before.len() + marked.len(), text: before + &marked + &after }
    }
}
