//! The text form.

pub mod assemble;
pub mod disassemble;
pub mod excerpt;
mod float;
pub mod hex;
mod integer;
mod meaning;

use std::borrow::Cow;

/// The text without its byte-order mark, and in UTF-8 if the mark says UTF-16. Other bytes stay as they are.
fn without_mark(text: &[u8]) -> Cow<'_, [u8]> {
    match encoding_rs::Encoding::for_bom(text) {
        None => text.into(),
        Some((encoding, mark)) if encoding == encoding_rs::UTF_8 => text[mark..].into(),
        Some((encoding, mark)) => {
            encoding.decode_without_bom_handling(&text[mark..]).0.into_owned().into_bytes().into()
        }
    }
}
