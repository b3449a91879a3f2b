//! Whether two runs left the same buffers.

use super::driver::Buffers;
use super::reflect::Content;

/// How far floats may be apart, relative to the larger of them or to 1, which is the scale of the inputs.
const TOLERANCE: f32 = 1e-4;

#[derive(PartialEq, Eq, Debug)]
pub enum Likeness {
    Identical,
    /// Only floats differ, and by no more than rounding.
    Close,
    Different(String),
}

/// Compares bit for bit, but for the words that `contents` says are 32-bit floats.
pub fn compare(expected: &Buffers, found: &Buffers, contents: &[Vec<Content>]) -> Likeness {
    let mut likeness = Likeness::Identical;
    for (buffer, (expected, found)) in expected.iter().zip(found).enumerate() {
        for (at, (&expected, &found)) in expected.iter().zip(found).enumerate().filter(|(_, (a, b))| a != b) {
            let floats = (f32::from_bits(expected), f32::from_bits(found));
            let (expected, found) = match contents.get(buffer).map(|contents| contents[at]) {
                Some(Content::Float) if are_close(floats) => {
                    likeness = Likeness::Close;
                    continue;
                }
                Some(Content::Float) => (floats.0.to_string(), floats.1.to_string()),
                _ => (format!("{expected:#x}"), format!("{found:#x}")),
            };
            return Likeness::Different(format!("word {at} of buffer {buffer} is {found}, not {expected}"));
        }
    }
    likeness
}

fn are_close((a, b): (f32, f32)) -> bool {
    a.is_nan() && b.is_nan() || (a - b).abs() / a.abs().max(b.abs()).max(1.0) <= TOLERANCE
}

#[cfg(test)]
mod tests {
    use super::*;

    fn likeness(a: f32, b: f32, content: Content) -> Likeness {
        compare(&vec![vec![a.to_bits()]], &vec![vec![b.to_bits()]], &[vec![content]])
    }

    #[test]
    fn only_floats_may_round() {
        assert_eq!(likeness(3.0, 3.0, Content::Float), Likeness::Identical);
        assert_eq!(likeness(3.0, 3f32.next_up(), Content::Float), Likeness::Close);
        assert_eq!(likeness(0.0, -0.0, Content::Float), Likeness::Close);
        for (a, b, content) in [
            (3.0, 3f32.next_up(), Content::Integer),
            (3.0, 3.01, Content::Float),
            (3.0, f32::NAN, Content::Float),
            (3.0, f32::INFINITY, Content::Float),
        ] {
            assert!(matches!(likeness(a, b, content), Likeness::Different(_)), "{a} and {b}");
        }
    }
}
