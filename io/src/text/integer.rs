//! Integer literals.

/// Why a word is not a number of some type.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum NumberError {
    Malformed,
    OutOfRange,
    /// The type holds only exact values, and this is none of them.
    Inexact,
}

/// Whether the number is negative, and the rest of it.
pub fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

/// Reads decimal, `0x` hexadecimal or `0` octal. A negative number is sign-extended to 64 bits.
///
/// Hexadecimal gives a bit pattern, so `0xff` is -1 in a signed 8-bit type.
#[inline(always)]
pub fn parse(text: &[u8], width: u8, signed: bool) -> Result<u64, NumberError> {
    match *text {
        [digit @ b'0'..=b'9'] if width >= 8 => Ok((digit - b'0').into()),
        _ => parse_any(text, width, signed),
    }
}

fn parse_any(text: &[u8], width: u8, signed: bool) -> Result<u64, NumberError> {
    let (negative, digits) = split_sign(text);
    let (radix, digits) = match digits {
        [] | [b'0', b'x' | b'X'] => return Err(NumberError::Malformed),
        [b'0', b'x' | b'X', rest @ ..] => (16, rest),
        [b'0', rest @ ..] => (8, rest),
        _ => (10, digits),
    };
    let mut magnitude = 0u64;
    for &digit in digits {
        let digit = char::from(digit).to_digit(radix).ok_or(NumberError::Malformed)?;
        let next = magnitude.checked_mul(radix.into()).and_then(|shifted| shifted.checked_add(digit.into()));
        magnitude = next.ok_or(NumberError::OutOfRange)?;
    }
    let all = u64::MAX.unbounded_shr(64 - u32::from(width));
    let highest = if signed { all >> 1 } else { all };
    match negative {
        true if signed && magnitude <= highest + 1 => Ok(magnitude.wrapping_neg()),
        false if magnitude <= highest => Ok(magnitude),
        false if radix == 16 && magnitude <= all => Ok(magnitude | !all),
        _ => Err(NumberError::OutOfRange),
    }
}

/// Reads an unsigned 32-bit number.
#[inline]
pub fn parse_word(text: &[u8]) -> Option<u32> {
    parse(text, 32, false).ok().map(|number| number as u32)
}

/// Appends a number in decimal.
pub fn write(out: &mut Vec<u8>, number: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// [`write`] for ids and other words. Up to eight digits are worked out at once, with no branch on their number.
#[inline(always)]
pub fn write_word(out: &mut Vec<u8>, word: u32) {
    if word >= 100_000_000 {
        return write(out, word);
    }
    let quads = u64::from(word / 10_000) | u64::from(word % 10_000) << 32;
    let hundreds = (quads * 10_486) >> 20 & 0x7F_0000_007F;
    let pairs = (quads - 100 * hundreds) << 16 | hundreds;
    let tens = (pairs * 103) >> 10 & 0x000F_000F_000F_000F;
    let digits = (pairs - 10 * tens) << 8 | tens;
    let leading_zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    out.extend_from_slice(&((digits | u64::from_ne_bytes([b'0'; 8])) >> (8 * leading_zeros)).to_le_bytes());
    out.truncate(out.len() - leading_zeros);
}
