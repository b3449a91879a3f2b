//! Binaries that were written out as hexadecimal text.

use std::borrow::Cow;
use std::fmt;

/// A text starts as a binary in hexadecimal, but does not go on as one.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct HexError {
    /// The line of the first item that does not fit, from 1.
    pub line: usize,
    /// That item's place among all items, from 1.
    pub item: usize,
    form: Form,
}

/// How the first item is written, which all others must be too.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
struct Form {
    prefixed: bool,
    /// The bytes in a number: 1 or 4.
    unit: usize,
}

fn without_prefix(item: &[u8]) -> Option<&[u8]> {
    match item {
        [b'0', b'x' | b'X', digits @ ..] | [b'x' | b'X', digits @ ..] => Some(digits),
        _ => None,
    }
}

impl Form {
    fn of(first: &[u8]) -> Self {
        match without_prefix(first) {
            Some(digits) => Self { prefixed: true, unit: if digits.len() > 2 { 4 } else { 1 } },
            None => Self { prefixed: false, unit: if first.len() == 8 { 4 } else { 1 } },
        }
    }

    /// With no prefix to separate them, numbers have all of their digits and may run together.
    fn decode(self, item: &[u8], bytes: &mut Vec<u8>) -> Option<()> {
        let full = 2 * self.unit;
        let digits = match self.prefixed {
            true => without_prefix(item).filter(|digits| (1..=full).contains(&digits.len()))?,
            false => item.len().is_multiple_of(full).then_some(item)?,
        };
        for number in digits.chunks(full) {
            let value = number.iter().try_fold(0, |sum, &digit| Some(sum << 4 | char::from(digit).to_digit(16)?))?;
            bytes.extend_from_slice(&u32::to_le_bytes(value)[..self.unit]);
        }
        Some(())
    }
}

/// The binary that a hexadecimal text spells. Input that does not start by spelling the magic number is returned as it is.
///
/// The text lists words or bytes, separated by commas or white space. All have the prefix `0x` or `x`, or none does.
///
/// ```
/// let bytes = spirea_io::decode_hex(b"0x07230203, 0x10000")?;
/// assert_eq!(*bytes, [3, 2, 0x23, 7, 0, 0, 1, 0]);
/// # Ok::<(), spirea_io::HexError>(())
/// ```
pub fn decode_hex(input: &[u8]) -> Result<Cow<'_, [u8]>, HexError> {
    if crate::is_binary(input) {
        return Ok(input.into());
    }
    let text = super::without_mark(input);
    let items = (1..).zip(text.split(|&byte| byte == b'\n')).flat_map(|(line, text)| {
        let items = text.split(|byte| byte.is_ascii_whitespace() || b",{}".contains(byte));
        items.filter(|item| !item.is_empty()).map(move |item| (line, item))
    });
    let (mut bytes, mut form) = (Vec::new(), None);
    for (item, (line, spelling)) in (1..).zip(items) {
        let form = *form.get_or_insert_with(|| Form::of(spelling));
        match form.decode(spelling, &mut bytes) {
            Some(()) => {}
            None if crate::is_binary(&bytes) => return Err(HexError { line, item, form }),
            None => break,
        }
    }
    Ok(if crate::is_binary(&bytes) { bytes.into() } else { input.into() })
}

impl fmt::Display for HexError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { line, item, form }, unit) = (self, if self.form.unit == 1 { "byte" } else { "word" });
        write!(f, "on line {line}, item {item} is not written as the first is: a hexadecimal {unit} ")?;
        if form.prefixed { f.write_str("with a prefix") } else { write!(f, "of {} digits", 2 * form.unit) }
    }
}

impl std::error::Error for HexError {}
