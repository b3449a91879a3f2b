//! SPIR-V's binary and text forms, into and out of a [`Module`](spirea_ir::Module).

pub mod binary;
mod text;

pub use binary::{ReadError, is_binary, read_bytes, read_words, write_bytes, write_words};
pub use text::assemble::{AssembleError, AssembleErrors, AssembleOptions, Parsed, SourceMap, assemble, parse};
pub use text::disassemble::{
    DisassembleError, DisassembleOptions, Disassembly, IdStyle, PrintedInstruction, Printer, disassemble,
    disassemble_to,
};
pub use text::excerpt::{Excerpt, printable};
pub use text::hex::{HexError, decode_hex};
