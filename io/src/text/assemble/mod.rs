//! The assembler.

mod encoder;
mod error;
mod ids;
mod lexer;
mod lookup;
mod mistake;
mod name;
mod source_map;

pub use error::{AssembleError, AssembleErrors};
pub use source_map::SourceMap;

use crate::binary::{self, MAX_BYTES};
use encoder::Encoder;
use mistake::Mistake;
use source_map::Statement;
use spirea_ir::spec::{HEADER_WORDS, MAGIC, TargetEnv, Version};
use spirea_ir::{ByteOrder, Header, Module};

/// How text is assembled.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct AssembleOptions {
    /// Gives the module its version. Without it, a leading `; Version: 1.3` comment does, or else it is the latest.
    pub env: Option<TargetEnv>,
    /// Whether `%12` becomes id 12. Other names then fill the gaps.
    pub preserve_numeric_ids: bool,
}

/// A module, and where its parts stand in the text that it came from.
#[derive(Clone, Debug)]
pub struct Parsed {
    /// The module. Its ids know their [spellings](spirea_ir::IdRef::spelling).
    pub module: Module,
    /// The text.
    pub source: SourceMap,
}

/// Assembles text into a binary, in the host's byte order. The result need not be a valid module.
///
/// ```
/// let words = spirea_io::assemble(b"OpCapability Shader", &Default::default())?;
/// assert_eq!(words[5..], [2 << 16 | 17, 1]);
/// # Ok::<(), spirea_io::AssembleErrors>(())
/// ```
pub fn assemble(text: &[u8], options: &AssembleOptions) -> Result<Vec<u32>, AssembleErrors> {
    let text = super::without_mark(text);
    let (header, Encoder { mut words, .. }) = encode(&text, options, HEADER_WORDS, None)?;
    words[..HEADER_WORDS].copy_from_slice(&[MAGIC, header.version, header.generator, header.bound, header.schema]);
    Ok(words)
}

/// Assembles text into a [`Module`], and keeps each instruction's place and each id's name.
///
/// ```
/// let parsed = spirea_io::parse(b"OpCapability Shader\n%f32 = OpTypeFloat 32", &Default::default())?;
/// let width = parsed.source.operand(1, 1).unwrap();
/// assert_eq!(&parsed.source.text()[width], b"32");
/// # Ok::<(), spirea_io::AssembleErrors>(())
/// ```
pub fn parse(text: &[u8], options: &AssembleOptions) -> Result<Parsed, AssembleErrors> {
    let text = super::without_mark(text);
    let mut statements = Vec::new();
    let (header, Encoder { words, ids, .. }) = encode(&text, options, 0, Some(&mut statements))?;
    let mut module = binary::lift(header, words).map_err(|error| {
        let statement = Statement::at_word(&statements, (error.offset - HEADER_WORDS) as u32);
        AssembleErrors::new(&text, vec![(statement.map_or(0..0, Statement::span), Mistake::Framing(error))])
    })?;
    ids.for_each_spelling(|id, spelling| module.set_spelling(id, spelling));
    let ends = module.instructions().scan(0, |end, inst| {
        *end += inst.encoded().len() as u32;
        Some(*end)
    });
    let boundaries = [0].into_iter().chain(ends).collect();
    Ok(Parsed { module, source: SourceMap { text: text.into_owned(), statements, boundaries } })
}

/// Encodes all of `text`, after `room` words that are left free.
fn encode<'t>(
    text: &'t [u8],
    options: &AssembleOptions,
    room: usize,
    mut statements: Option<&mut Vec<Statement>>,
) -> Result<(Header, Encoder<'t>), AssembleErrors> {
    let refuse = |mistake| Err(AssembleErrors::new(text, vec![(0..0, mistake)]));
    if text.is_empty() {
        return refuse(Mistake::Input("the input is empty", "check that the step before wrote it"));
    }
    if text.len() > MAX_BYTES {
        return refuse(Mistake::Input("the text is above the limit of 1 GiB", "split the module"));
    }
    let version = options.env.map(TargetEnv::spirv_version).or_else(|| stated_version(text)).unwrap_or(Version::LATEST);
    let mut words = Vec::with_capacity(room + text.len() / 8);
    words.resize(room, 0);
    let mut encoder = Encoder::new(text, version, options.preserve_numeric_ids, words);
    let mut starts_well = text[0] != 0;
    while !encoder.is_done() && encoder.mistakes.len() <= AssembleErrors::LIMIT {
        let statement = encoder.statement();
        starts_well &= encoder.words.len() > room;
        if let Some(statements) = &mut statements {
            statements.push(statement);
        }
    }
    if !starts_well && let Some(mistake) = mistake::foreign_input(text) {
        return refuse(mistake);
    }
    if !encoder.mistakes.is_empty() {
        return Err(AssembleErrors::new(text, encoder.mistakes));
    }
    let (version, bound) = (version.word(), encoder.ids.bound());
    Ok((Header { byte_order: ByteOrder::Little, version, generator: 0, bound, schema: 0 }, encoder))
}

/// The first known version that a comment before the first instruction states.
fn stated_version(text: &[u8]) -> Option<Version> {
    let lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_start).filter(|line| !line.is_empty());
    lines.take_while(|line| line.starts_with(b";")).find_map(|line| match line.strip_prefix(b"; Version: 1.")? {
        [_, b'0'..=b'9', ..] => None,
        [minor @ b'0'..=b'9', ..] => Some(Version::new(1, minor - b'0')).filter(|&version| version <= Version::LATEST),
        _ => None,
    })
}
