//! `spirea dis`.

use crate::{Status, files, input};
use anyhow::{Context, Result};
use spirea::io::{DisassembleOptions, IdStyle, binary};
use std::io::IsTerminal;
use std::path::PathBuf;

/// Turn a binary into assembly
#[derive(clap::Args)]
pub struct Arguments {
    /// A binary, or its words or bytes as hexadecimal text
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where the assembly goes
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Use colours, as on a terminal
    #[arg(long, overrides_with = "no_color")]
    color: bool,
    /// Use no colours
    #[arg(long)]
    no_color: bool,
    /// Do not align the opcodes
    #[arg(long)]
    no_indent: bool,
    /// Leave out the comments that show the header
    #[arg(long)]
    no_header: bool,
    /// Show ids as numbers, not by friendly names
    #[arg(long)]
    raw_id: bool,
    /// Indent blocks by their depth in structured control flow
    #[arg(long)]
    nested_indent: bool,
    /// Put blocks in the order of structured control flow
    #[arg(long)]
    reorder_blocks: bool,
    /// Show each instruction's offset in bytes
    #[arg(long)]
    offsets: bool,
    /// Give sections headings, and list decorations beside definitions
    #[arg(long)]
    comment: bool,
    /// Show instructions that are newer than Spirea as OpUnknown, instead of failing
    #[arg(long)]
    handle_unknown_opcodes: bool,
}

impl Arguments {
    fn options(&self) -> DisassembleOptions {
        let is_watched = || files::is_standard(&self.output) && std::io::stdout().is_terminal();
        let is_welcome = || std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        DisassembleOptions {
            ids: if self.raw_id { IdStyle::Raw } else { IdStyle::Friendly },
            header: !self.no_header,
            indent: !self.no_indent,
            nested_indent: self.nested_indent,
            reorder_blocks: self.reorder_blocks,
            offsets: self.offsets,
            comments: self.comment,
            color: self.color || !self.no_color && is_watched() && is_welcome(),
            unknown_opcodes: self.handle_unknown_opcodes,
        }
    }

    fn refuse(&self, error: impl std::fmt::Display, help: Option<&str>) -> Result<Status> {
        let help = help.map(|help| format!("help: {help}\n")).unwrap_or_default();
        files::complain(&(input::render_refusal(&self.input, error) + &help))?;
        Ok(Status::Invalid)
    }
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let input = files::read(&arguments.input)?;
    let bytes = match spirea::io::decode_hex(&input) {
        Ok(bytes) => bytes,
        Err(error) => return arguments.refuse(error, None),
    };
    if !spirea::io::is_binary(&bytes) {
        // The assembler knows other kinds of file. Its verdict on a whole input has no place.
        match spirea::io::assemble(&bytes, &Default::default()) {
            Ok(_) => return arguments.refuse("this is already assembly", Some("`spirea as` turns it into a binary")),
            Err(errors) if errors[0].span.end == 0 => {
                return arguments.refuse(&errors[0].message, errors[0].help.as_deref());
            }
            Err(_) => {}
        }
    }
    // A binary that was cut within a word still shows the instructions before the cut.
    let whole = &bytes[..bytes.len() - bytes.len() % 4];
    let cut = binary::words_of(&bytes).err();
    let (words, options) = (binary::words_of(whole)?, arguments.options());
    let error = if files::is_standard(&arguments.output) {
        let outcome = spirea::io::disassemble_to(&words, &options, std::io::stdout().lock());
        cut.or(outcome.context("cannot write to standard output")?.err())
    } else {
        // An incomplete text does not replace a file.
        match (spirea::io::disassemble(&words, &options), cut) {
            (Ok(text), None) => files::write(&arguments.output, text.as_bytes()).map(|()| None)?,
            (outcome, _) => cut.or(outcome.err().map(|error| error.cause)),
        }
    };
    let Some(error) = error else { return Ok(Status::Success) };
    let help = "`--handle-unknown-opcodes` shows such an instruction by its numbers, and goes on";
    arguments.refuse(error, error.is_newer_than_grammar().then_some(help))
}
