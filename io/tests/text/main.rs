//! The text form, through the public API.

mod assemble;
mod disassemble;
mod errors;
mod round_trip;

use spirea_io::{AssembleOptions, DisassembleOptions, IdStyle};

const PRESERVE: AssembleOptions = AssembleOptions { env: None, preserve_numeric_ids: true };

fn binary(text: impl AsRef<[u8]>) -> Vec<u32> {
    spirea_io::assemble(text.as_ref(), &AssembleOptions::default()).unwrap()
}

/// No header and no indentation.
fn bare(ids: IdStyle) -> DisassembleOptions {
    DisassembleOptions { ids, header: false, indent: false, ..Default::default() }
}
