//! The binary form.

mod error;
mod stream;

pub use error::{ReadError, ReadErrorKind};
pub use stream::{RawInstruction, Stream};

use spirea_ir::spec::{HEADER_WORDS, MAGIC};
use spirea_ir::{ByteOrder, Header, Loader, Module};
use std::borrow::Cow;

/// The largest binary that is read, in bytes.
pub const MAX_BYTES: usize = 1 << 30;

/// Whether the bytes start with the magic number, in either byte order.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes())
}

/// The words of a file, for [`read_words`] and [`Stream::new`]. Bytes that are not aligned are copied.
pub fn words_of(bytes: &[u8]) -> Result<Cow<'_, [u32]>, ReadError> {
    let (whole, rest) = bytes.as_chunks();
    if !rest.is_empty() && is_binary(bytes) {
        return Err(ReadError::new(whole.len(), ReadErrorKind::PartialWord { bytes: bytes.len() }));
    }
    if !rest.is_empty() {
        return Err(ReadError::new(0, ReadErrorKind::NoMagic));
    }
    let copy = |_| whole.iter().copied().map(u32::from_ne_bytes).collect();
    Ok(bytemuck::try_cast_slice(bytes).map_or_else(copy, Cow::Borrowed))
}

/// Lifts a binary, given as a file's bytes.
pub fn read_bytes(bytes: &[u8]) -> Result<Module, ReadError> {
    read_words(&words_of(bytes)?)
}

/// Lifts a binary, given as words in either byte order.
///
/// This fails only where the words do not form instructions. An instruction that the grammar cannot explain is kept
/// (see [`Module::faults`]) for the validator to report.
pub fn read_words(words: &[u32]) -> Result<Module, ReadError> {
    let (header, body) = split_header(words)?;
    lift(header, body.into_owned())
}

/// [`read_words`], where the module keeps the words instead of a copy.
pub fn read_vec(mut words: Vec<u32>) -> Result<Module, ReadError> {
    match split_header(&words)? {
        (header, Cow::Owned(swapped)) => lift(header, swapped),
        (header, Cow::Borrowed(_)) => {
            words.drain(..HEADER_WORDS);
            lift(header, words)
        }
    }
}

/// Lifts the words that follow a header. They are in the host's byte order.
pub fn lift(header: Header, body: Vec<u32>) -> Result<Module, ReadError> {
    let length = body.len();
    Loader::new(header, body).lift().map_err(|(at, first)| stream::misframed(first, length - at, HEADER_WORDS + at))
}

/// The header, and the words after it in the host's byte order.
fn split_header(words: &[u32]) -> Result<(Header, Cow<'_, [u32]>), ReadError> {
    let swapped = match words.first() {
        None => return Err(ReadError::new(0, ReadErrorKind::Empty)),
        Some(&MAGIC) => false,
        Some(word) if word.swap_bytes() == MAGIC => true,
        Some(_) => return Err(ReadError::new(0, ReadErrorKind::NoMagic)),
    };
    if size_of_val(words) > MAX_BYTES {
        return Err(ReadError::new(0, ReadErrorKind::TooLarge));
    }
    let Some((header, body)) = words.split_first_chunk::<HEADER_WORDS>() else {
        return Err(ReadError::new(words.len(), ReadErrorKind::ShortHeader));
    };
    let [_, version, generator, bound, schema] = if swapped { header.map(u32::swap_bytes) } else { *header };
    let byte_order = if swapped == cfg!(target_endian = "little") { ByteOrder::Big } else { ByteOrder::Little };
    let body = if swapped { body.iter().map(|word| word.swap_bytes()).collect() } else { Cow::Borrowed(body) };
    Ok((Header { byte_order, version, generator, bound, schema }, body))
}

/// The module as words in the host's byte order, which is what drivers take.
pub fn write_words(module: &Module) -> Vec<u32> {
    let mut words = Vec::with_capacity(HEADER_WORDS + module.word_bound());
    words.extend(header_words(module.header()));
    module.append_words(&mut words);
    words
}

/// [`write_words`] for a module that is needed no more. The words take over its memory, so none is asked for.
pub fn into_words(module: Module) -> Vec<u32> {
    let header = header_words(module.header());
    module.into_words(&header)
}

/// The module as a file, in the byte order of its header. A module that was read and not edited gives the same bytes.
pub fn write_bytes(module: &Module) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(4 * (HEADER_WORDS + module.word_bound()));
    write_to(module, &mut bytes).expect("a vector takes any bytes");
    bytes
}

/// As [`write_bytes`], without a copy of the whole in memory. An edited module takes many writes, so buffer `out`.
pub fn write_to(module: &Module, mut out: impl std::io::Write) -> std::io::Result<()> {
    let is_swapped = (module.header().byte_order == ByteOrder::Big) == cfg!(target_endian = "little");
    let mut write = |words: &[u32]| {
        if is_swapped {
            return words.iter().try_for_each(|word| out.write_all(&word.swap_bytes().to_ne_bytes()));
        }
        out.write_all(bytemuck::cast_slice(words))
    };
    write(&header_words(module.header()))?;
    module.word_runs().try_for_each(write)
}

fn header_words(header: &Header) -> [u32; HEADER_WORDS] {
    [MAGIC, header.version, header.generator, header.bound, header.schema]
}
