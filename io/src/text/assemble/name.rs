//! Names in a form that is quick to compare.

/// A name, with its start as a number. Names hold no nulls, so one that fits is known by that number alone.
#[derive(Clone, Copy)]
pub struct Name<'t> {
    pub bytes: &'t [u8],
    /// The first sixteen bytes, the first lowest.
    pub head: u128,
}

impl<'t> Name<'t> {
    /// The most bytes that fit in `head`.
    pub const HEAD: usize = 16;

    /// `window` starts with the name, and goes on with whatever follows it.
    #[inline(always)]
    pub fn in_window(bytes: &'t [u8], window: [u8; Name::HEAD]) -> Self {
        static MASKS: [u128; Name::HEAD + 1] = {
            let (mut masks, mut length) = ([0; _], 1);
            while length <= Name::HEAD {
                masks[length] = masks[length - 1] << 8 | 0xFF;
                length += 1;
            }
            masks
        };
        Self { bytes, head: u128::from_le_bytes(window) & MASKS[bytes.len().min(Self::HEAD)] }
    }

    pub const fn new(bytes: &'t [u8]) -> Self {
        let (mut head, length) = ([0; Self::HEAD], if bytes.len() < Self::HEAD { bytes.len() } else { Self::HEAD });
        head.split_at_mut(length).0.copy_from_slice(bytes.split_at(length).0);
        Self { bytes, head: u128::from_le_bytes(head) }
    }

    /// Its value, if it is at most eight decimal digits with no leading zero. All digits are read at once.
    #[inline(always)]
    pub fn decimal(self) -> Option<u32> {
        const ZEROS: u64 = u64::from_ne_bytes([b'0'; 8]);
        let (b'1'..=b'9', length @ 1..=8) = (self.head as u8, self.bytes.len()) else { return None };
        let digits = (self.head as u64 ^ ZEROS) << (64 - 8 * length);
        let above_nine = (digits.wrapping_add(0x7676_7676_7676_7676) | digits) & 0x8080_8080_8080_8080;
        let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00FF_00FF_00FF_00FF;
        let quads = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_FFFF_0000_FFFF;
        (above_nine == 0).then_some((quads.wrapping_mul(10_000 << 32 | 1) >> 32) as u32)
    }
}
