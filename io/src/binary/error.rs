//! Why words are not a module.

use spirea_ir::Fault;
use spirea_ir::spec::Op;
use std::fmt;

/// A binary could not be read.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ReadError {
    /// Where, in words from the start of the binary.
    pub offset: usize,
    /// Why.
    pub kind: ReadErrorKind,
}

/// The cause of a [`ReadError`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum ReadErrorKind {
    /// There are no bytes.
    Empty,
    /// The first word is not the magic number.
    NoMagic,
    /// The size is no multiple of four.
    PartialWord {
        /// The size.
        bytes: usize,
    },
    /// The size is above [`MAX_BYTES`](super::MAX_BYTES).
    TooLarge,
    /// The input ends within the header.
    ShortHeader,
    /// An instruction claims to have no words.
    ZeroWordCount(Op),
    /// An instruction runs past the end.
    Truncated {
        /// Its opcode.
        opcode: Op,
        /// The words that it claims.
        claimed: usize,
        /// The words that are there.
        left: usize,
    },
    /// The grammar cannot explain an instruction. Only a [`Stream`](super::Stream) stops for this.
    Malformed(Op, Fault),
}

impl ReadError {
    #[cold]
    pub(crate) fn new(offset: usize, kind: ReadErrorKind) -> Self {
        Self { offset, kind }
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let offset = self.offset;
        match self.kind {
            ReadErrorKind::Empty => f.write_str("the input is empty"),
            ReadErrorKind::NoMagic => f.write_str("the input does not start with SPIR-V's magic number, 0x07230203"),
            ReadErrorKind::PartialWord { bytes } => write!(
                f,
                "the size, {bytes} bytes, is no multiple of four: the binary was cut short, or was saved as text"
            ),
            ReadErrorKind::TooLarge => write!(f, "the input is above the limit of {} MiB", super::MAX_BYTES >> 20),
            ReadErrorKind::ShortHeader => write!(f, "the input ends at word {offset}, within the five-word header"),
            ReadErrorKind::ZeroWordCount(opcode) => write!(f, "at word {offset}, {opcode} has a word count of 0"),
            ReadErrorKind::Truncated { opcode, claimed, left } => {
                write!(f, "at word {offset}, {opcode} claims {claimed} words, but the input ends after {left}")
            }
            ReadErrorKind::Malformed(_, fault @ Fault::UnknownOpcode(_)) => write!(f, "at word {offset}, {fault}"),
            ReadErrorKind::Malformed(opcode, fault) => write!(f, "at word {offset}, in {opcode}: {fault}"),
        }
    }
}

impl std::error::Error for ReadError {}
