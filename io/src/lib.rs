//! SPIR-V's binary and text forms, into and out of a [`Module`](spirea_ir::Module).
//!
//! ```
//! use spirea_io::{assemble, disassemble, read_words, write_words};
//!
//! let words = assemble(b"OpCapability Shader  %1 = OpTypeFloat 32", &Default::default())?;
//! let module = read_words(&words)?;
//! assert_eq!(module.len(), 2);
//! assert_eq!(write_words(&module), words);
//!
//! let text = disassemble(&words, &Default::default())?;
//! assert!(text.to_string().contains("%float = OpTypeFloat 32"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod binary;
mod text;

pub use binary::{
    ReadError, into_words, is_binary, read_bytes, read_vec, read_words, write_bytes, write_to, write_words,
};
pub use text::assemble::{AssembleError, AssembleErrors, AssembleOptions, Parsed, SourceMap, assemble, parse};
pub use text::disassemble::{
    DisassembleError, DisassembleOptions, Disassembly, IdStyle, PrintedInstruction, Printer, disassemble,
    disassemble_to,
};
pub use text::excerpt::{Excerpt, printable};
pub use text::hex::{HexError, decode_hex};
