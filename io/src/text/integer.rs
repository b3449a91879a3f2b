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
#[inline]
pub fn parse(text: &[u8], width: u8, signed: bool) -> Result<u64, NumberError> {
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

/// The value of at most eight decimal digits with no leading zero.
#[inline]
pub fn plain_decimal(name: &[u8]) -> Option<u32> {
    let ([b'1'..=b'9', ..], ..=8) = (name, name.len()) else { return None };
    name.iter().try_fold(0, |sum, byte| byte.is_ascii_digit().then(|| sum * 10 + u32::from(byte - b'0')))
}

/// Appends a number in decimal.
#[inline]
pub fn write(out: &mut Vec<u8>, number: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}
