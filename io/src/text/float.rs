//! Floating-point literals.
//!
//! Infinities and NaNs are hex floats whose exponent is one above the largest finite one, such as `0x1.8p+128`.

use super::integer::{self, NumberError, split_sign};
use spirea_ir::spec::FPEncoding;
use std::io::Write;

/// A floating-point type whose values can be spelt.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FloatFormat {
    Half,
    Single,
    Double,
    BFloat16,
    E4M3,
    E5M2,
    E2M3,
    E3M2,
    E2M1,
    /// Powers of two, with no sign and no zero.
    E8M0,
    /// A two's complement byte that counts sixty-fourths.
    MxInt8,
}

/// The fields of a sign, exponent and fraction format.
#[derive(Clone, Copy)]
struct Layout {
    exponent_bits: u32,
    fraction_bits: u32,
}

impl Layout {
    fn bias(self) -> i64 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    fn sign(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    /// The pattern with every exponent bit set and no other.
    fn top_exponent(self) -> u64 {
        self.sign() - (1 << self.fraction_bits)
    }

    /// Rounds toward zero. `None` if the exponent is too high.
    fn encode(self, number: Binary) -> Option<u64> {
        let sign = if number.negative { self.sign() } else { 0 };
        if number.significand == 0 {
            return Some(sign);
        }
        let biased = number.exponent + self.bias();
        let subnormal_shift = (1 - biased).clamp(0, 64) as u32;
        let significand = number.significand.unbounded_shr(63 - self.fraction_bits + subnormal_shift);
        // The leading one of a normal significand adds the last 1 to the exponent.
        (biased < 1 << self.exponent_bits)
            .then(|| sign | ((((biased - 1).max(0) as u64) << self.fraction_bits) + significand))
    }

    fn decode(self, bits: u64) -> Binary {
        let (fraction, negative) = (bits & ((1 << self.fraction_bits) - 1), bits & self.sign() != 0);
        let biased = ((bits & self.top_exponent()) >> self.fraction_bits) as i64;
        let whole = fraction | u64::from(biased != 0) << self.fraction_bits;
        Binary::new(negative, whole, biased.max(1) - self.bias() - i64::from(self.fraction_bits))
    }
}

/// A number as `1.fraction * 2^exponent`, with the one in the significand's top bit; or zero.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Binary {
    negative: bool,
    significand: u64,
    exponent: i64,
}

impl Binary {
    /// `whole * 2^scale`.
    fn new(negative: bool, whole: u64, scale: i64) -> Self {
        let exponent = whole.checked_ilog2().map_or(0, |top| scale + i64::from(top));
        Self { negative, significand: whole.unbounded_shl(whole.leading_zeros()), exponent }
    }

    /// Reads what follows `0x`. Digits beyond 61 bits are dropped.
    fn from_hex(negative: bool, text: &[u8]) -> Option<Self> {
        let (digits, power) = text.split_at(text.iter().position(|&byte| byte == b'p')?);
        let (mut whole, mut scale, mut past_point) = (0u64, 0i64, false);
        for &byte in digits {
            if byte == b'.' && !past_point {
                past_point = true;
                continue;
            }
            let digit = char::from(byte).to_digit(16)?;
            if whole >> 60 == 0 {
                whole = whole << 4 | u64::from(digit);
            } else {
                scale += 4;
            }
            scale -= 4 * i64::from(past_point);
        }
        let (shrinks, power) = split_sign(&power[1..]);
        let append = |sum: i64, &byte| Some((sum * 10 + i64::from(char::from(byte).to_digit(10)?)).min(1 << 40));
        let size = power.iter().try_fold(0, append).filter(|_| !power.is_empty())?;
        Some(Self::new(negative, whole, if shrinks { scale - size } else { scale + size }))
    }

    fn write_hex(self, out: &mut Vec<u8>) {
        out.extend(self.negative.then_some(b'-'));
        out.extend_from_slice(if self.significand == 0 { b"0x0" } else { b"0x1" });
        let mut fraction = self.significand << 1;
        out.extend((fraction != 0).then_some(b'.'));
        while fraction != 0 {
            out.push(b"0123456789abcdef"[(fraction >> 60) as usize]);
            fraction <<= 4;
        }
        out.extend_from_slice(if self.exponent < 0 { b"p" } else { b"p+" });
        integer::write(out, self.exponent);
    }
}

impl FloatFormat {
    /// The format of `OpTypeFloat width encoding`.
    pub fn of(width: u32, encoding: Option<FPEncoding>) -> Option<Self> {
        let format = match (encoding, width) {
            (Some(encoding), _) => Self::encoded(encoding)?,
            (None, 16) => Self::Half,
            (None, 32) => Self::Single,
            (None, _) => Self::Double,
        };
        (format.width() == width).then_some(format)
    }

    pub fn encoded(encoding: FPEncoding) -> Option<Self> {
        Some(match encoding {
            FPEncoding::BFloat16KHR => Self::BFloat16,
            FPEncoding::Float8E4M3EXT => Self::E4M3,
            FPEncoding::Float8E5M2EXT => Self::E5M2,
            FPEncoding::Float6E2M3EXT => Self::E2M3,
            FPEncoding::Float6E3M2EXT => Self::E3M2,
            FPEncoding::Float4E2M1EXT => Self::E2M1,
            FPEncoding::Float8UnsignedE8M0EXT => Self::E8M0,
            FPEncoding::MXInt8EXT => Self::MxInt8,
            _ => return None,
        })
    }

    /// The friendly name, the width, the exponent's bits and the fraction's.
    const fn row(self) -> (&'static str, u32, u32, u32) {
        match self {
            Self::Half => ("half", 16, 5, 10),
            Self::Single => ("float", 32, 8, 23),
            Self::Double => ("double", 64, 11, 52),
            Self::BFloat16 => ("bfloat16", 16, 8, 7),
            Self::E4M3 => ("fp8e4m3", 8, 4, 3),
            Self::E5M2 => ("fp8e5m2", 8, 5, 2),
            Self::E2M3 => ("fp6e2m3", 6, 2, 3),
            Self::E3M2 => ("fp6e3m2", 6, 3, 2),
            Self::E2M1 => ("fp4e2m1", 4, 2, 1),
            Self::E8M0 => ("fp8e8m0", 8, 8, 0),
            Self::MxInt8 => ("mxint8", 8, 1, 6),
        }
    }

    pub fn name(self) -> &'static str {
        self.row().0
    }

    pub fn width(self) -> u32 {
        self.row().1
    }

    fn layout(self) -> Layout {
        let (_, _, exponent_bits, fraction_bits) = self.row();
        Layout { exponent_bits, fraction_bits }
    }

    /// The bits of a decimal or hex float. Formats narrower than 32 bits round toward zero.
    pub fn parse(self, text: &[u8]) -> Result<u64, NumberError> {
        let (negative, unsigned) = split_sign(text);
        let (number, is_hex) = match unsigned {
            [b'0', b'x' | b'X', rest @ ..] => (Binary::from_hex(negative, rest).ok_or(NumberError::Malformed)?, true),
            [b'0'..=b'9' | b'.', ..] => (self.nearest_binary(text)?, false),
            _ => return Err(NumberError::Malformed),
        };
        let layout = self.layout();
        match self {
            Self::E8M0 => Self::power_of_two(number, is_hex),
            Self::MxInt8 => Self::sixty_fourths(number, is_hex),
            _ if is_hex => {
                Ok(layout.encode(number).unwrap_or(layout.top_exponent() | if negative { layout.sign() } else { 0 }))
            }
            _ => layout.encode(number).filter(|&bits| self.holds(bits, number)).ok_or(NumberError::OutOfRange),
        }
    }

    /// A decimal number, rounded to a `double` for that format and to a `float` for all others.
    fn nearest_binary(self, text: &[u8]) -> Result<Binary, NumberError> {
        let text = str::from_utf8(text).map_err(|_| NumberError::Malformed)?;
        let value = if self == Self::Double { text.parse() } else { text.parse::<f32>().map(f64::from) };
        match value {
            Ok(value) if value.is_finite() => Ok(Self::Double.layout().decode(value.to_bits())),
            Ok(_) => Err(NumberError::OutOfRange),
            Err(_) => Err(NumberError::Malformed),
        }
    }

    /// Whether `number`, which was rounded to `bits`, is within the finite range.
    fn holds(self, bits: u64, number: Binary) -> bool {
        let layout = self.layout();
        let largest = match self {
            Self::E2M3 | Self::E3M2 | Self::E2M1 => layout.sign() - 1,
            Self::E4M3 => layout.sign() - 2,
            _ => return bits & layout.top_exponent() != layout.top_exponent(),
        };
        let magnitude = bits & !layout.sign();
        magnitude < largest || magnitude == largest && layout.decode(bits) == number
    }

    fn power_of_two(number: Binary, is_hex: bool) -> Result<u64, NumberError> {
        match number.exponent + 127 {
            _ if number.negative || number.significand != 1 << 63 => Err(NumberError::Inexact),
            biased @ 0..=255 if is_hex || biased < 255 => Ok(biased as u64),
            _ => Err(NumberError::OutOfRange),
        }
    }

    fn sixty_fourths(number: Binary, is_hex: bool) -> Result<u64, NumberError> {
        let count = number.significand.unbounded_shr((57 - number.exponent).clamp(0, 64) as u32);
        // -2 is not a value of the format, but its pattern needs a spelling.
        if count > 127 + u64::from(is_hex && number.negative) {
            Err(NumberError::OutOfRange)
        } else if Binary::new(number.negative, count, -6) != number {
            Err(NumberError::Inexact)
        } else {
            Ok(if number.negative { count.wrapping_neg() & 0xFF } else { count })
        }
    }

    /// Appends a spelling that [`Self::parse`] reads back as the same bits. Bits above the width are ignored.
    pub fn write(self, out: &mut Vec<u8>, bits: u64) {
        let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
        match self {
            Self::Single if single.is_normal() || single == 0.0 => write_decimal(out, single.into(), 9),
            Self::Double if double.is_normal() || double == 0.0 => write_decimal(out, double, 17),
            Self::E8M0 => Binary::new(false, 1, i64::from(bits as u8) - 127).write_hex(out),
            Self::MxInt8 => Binary::new((bits as i8) < 0, (bits as i8).unsigned_abs().into(), -6).write_hex(out),
            _ => self.layout().decode(bits).write_hex(out),
        }
    }
}

/// Appends a finite number as C's `%.*g` does.
fn write_decimal(out: &mut Vec<u8>, value: f64, precision: usize) {
    out.extend(value.is_sign_negative().then_some(b'-'));
    let value = value.abs();
    if value < 1e9 && f64::from(value as u32) == value {
        return integer::write(out, value as u32);
    }
    let start = out.len();
    write!(out, "{value:.*e}", precision - 1).expect("a vector takes any write");
    let (negative, power) = split_sign(&out[start + precision + 2..]);
    let power = power.iter().fold(0, |sum, digit| sum * 10 + usize::from(digit - b'0'));
    let is_plain = if negative { power <= 4 } else { power < precision };
    out.truncate(start + precision + 1);
    if is_plain && negative {
        out[start + 1] = out[start];
        out.splice(start..=start, b"0.000"[..=power].iter().copied());
    } else if is_plain {
        out[start + 1..start + power + 2].rotate_left(1);
    }
    while out.pop_if(|digit| *digit == b'0').is_some() {}
    out.pop_if(|point| *point == b'.');
    if !is_plain {
        out.extend_from_slice(if negative { b"e-" } else { b"e+" });
        out.extend((power < 10).then_some(b'0'));
        integer::write(out, power);
    }
}
