//! What can be wrong with assembly, and how that is put to its author.

use super::lookup;
use crate::binary::ReadError;
use crate::text::float::FloatFormat;
use crate::text::integer::NumberError;
use crate::text::meaning::NumberType;
use spirea_ir::Fault;
use spirea_ir::spec::{Category, ExtSet, FPEncoding, InstructionInfo, Op, OperandKind, Quantity, Version};
use std::fmt;

/// What should have come next.
#[derive(Clone, Copy)]
pub enum Expected {
    Opcode,
    Operand(OperandKind, &'static str),
    /// An operand that the grammar does not describe.
    LooseWord,
    Mark(&'static str),
    Described(&'static str),
}

pub enum Mistake {
    Unexpected(Expected),
    Missing(Expected),
    ExtraOperand(&'static InstructionInfo),
    NoEqualsSign,
    /// There is a `%name =` where the instruction has no result, or the reverse.
    Result(&'static InstructionInfo),
    UnknownWithResult,
    UnknownOpcode,
    UnknownEnumerant(OperandKind),
    UnknownSpecOperation,
    UnknownSet,
    UnknownExtInst(ExtSet),
    TooNew {
        since: Version,
        version: Version,
    },
    TooLong(usize),
    IdName,
    Immediate,
    UnclosedString,
    Number(NumberType, NumberError),
    UnspellableType,
    NotANumberType,
    NotAnIntegerSelector,
    NotAnImport,
    Redefinition(&'static str),
    NumberTypeLength,
    FloatEncoding(FPEncoding, u32),
    /// Words written by number do not form instructions.
    Framing(ReadError),
    /// The input as a whole is not assembly: why, and what to do.
    Input(&'static str, &'static str),
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use OperandKind as K;
        match *self {
            Self::Opcode => f.write_str("an opcode"),
            Self::LooseWord => f.write_str("a number, a string, an id or an immediate"),
            Self::Mark(mark) => write!(f, "`{mark}`"),
            Self::Described(what) => f.write_str(what),
            Self::Operand(K::LiteralExtInstInteger, _) => f.write_str("the name of an extended instruction"),
            Self::Operand(K::LiteralSpecConstantOpInteger, _) => f.write_str("the name of an operation"),
            Self::Operand(K::LiteralString, name) => write!(f, "a quoted string for the {name} operand"),
            Self::Operand(kind, name) => match kind.category() {
                Category::ValueEnum | Category::BitEnum => write!(f, "a {} name", kind.name()),
                Category::Literal => write!(f, "a number for the {name} operand"),
                Category::Id | Category::Composite => write!(f, "an id for the {name} operand"),
            },
        }
    }
}

/// The start of some source text, fit for a message.
fn quoted(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(&text[..text.len().min(256)]);
    let mut shown = text.chars().take_while(|character| !character.is_control()).take(60).collect::<String>();
    if shown.len() < text.len() {
        shown.push_str("...");
    }
    format!("`{shown}`")
}

fn suggest<'c>(found: &[u8], candidates: impl IntoIterator<Item = &'c str>) -> Option<String> {
    lookup::nearest(found, candidates).map(|name| format!("did you mean `{name}`?"))
}

fn names_of(rows: &[InstructionInfo]) -> impl Iterator<Item = &str> {
    rows.iter().flat_map(|row| [row.name].into_iter().chain(row.aliases.iter().copied()))
}

fn enumerant_help(kind: OperandKind, found: &[u8]) -> Option<String> {
    let rows = kind.enumerants();
    if let Some(row) = crate::text::integer::parse_word(found).and_then(|value| kind.enumerant(value)) {
        return Some(format!("write the name, `{}`, or an immediate, `!{}`", row.name, row.value));
    }
    let names = rows.iter().flat_map(|row| [row.name].into_iter().chain(row.aliases.iter().copied()));
    let all = || format!("the names are {}", rows.iter().map(|row| row.name).collect::<Vec<_>>().join(", "));
    suggest(found, names).or_else(|| (rows.len() <= 12).then(all))
}

fn form_of(info: &InstructionInfo) -> String {
    let operands = info.operands.iter().filter(|operand| operand.kind != OperandKind::IdResult);
    let operands = operands.map(|operand| match operand.quantity {
        Quantity::One => format!(" <{}>", operand.name),
        Quantity::Optional => format!(" [{}]", operand.name),
        Quantity::Many => format!(" [{}]...", operand.name),
    });
    let result = if info.has_result() { "%name = " } else { "" };
    format!("the form is `{result}{}{}`", info.name, operands.collect::<String>())
}

impl Mistake {
    /// The message, given the text that it points at.
    pub fn message(&self, found: &[u8]) -> String {
        let found = quoted(found);
        match *self {
            Self::Unexpected(expected) => format!("expected {expected}, found {found}"),
            Self::Missing(expected) => format!("expected {expected}, but the instruction ends here"),
            Self::ExtraOperand(info) => format!("{} takes no more operands, found {found}", info.name),
            Self::NoEqualsSign => format!("expected `=` after {found}"),
            Self::Result(info) if info.has_result() => format!("{} has a result, which needs a name", info.name),
            Self::Result(info) => format!("{} has no result to be named {found}", info.name),
            Self::UnknownWithResult => "OpUnknown takes its result among its operands, not before `=`".into(),
            Self::UnknownOpcode => format!("{found} is not an opcode"),
            Self::UnknownEnumerant(kind) => format!("{found} is not a known {}", kind.name()),
            Self::UnknownSpecOperation => format!("{found} is not an operation of OpSpecConstantOp"),
            Self::UnknownSet => format!("{found} is not a known extended instruction set"),
            Self::UnknownExtInst(ExtSet::UnknownNonSemantic) => {
                format!("expected an instruction's number, found {found}")
            }
            Self::UnknownExtInst(set) => format!("{found} is not an instruction of {}", set.import_pattern()),
            Self::TooNew { since, version } => format!("{found} needs SPIR-V {since}, but the target is {version}"),
            Self::TooLong(words) => Fault::TooLong(words).to_string(),
            Self::IdName => format!("{found} is not an id: a name is one or more letters, digits and underscores"),
            Self::Immediate => format!("{found} is not an immediate: an unsigned 32-bit integer must follow `!`"),
            Self::UnclosedString => "the string does not end with a quote".into(),
            Self::Number(ty, NumberError::Malformed) => format!("expected {ty}, found {found}"),
            Self::Number(ty, NumberError::OutOfRange) => format!("{found} is out of range for {ty}"),
            Self::Number(ty, NumberError::Inexact) => format!("{found} is not exact as {ty}"),
            Self::UnspellableType => "numbers of this type's width have no spelling".into(),
            Self::NotANumberType => {
                "a literal needs an integer or floating-point result type, declared before it".into()
            }
            Self::NotAnIntegerSelector => {
                "a case needs a selector of an integer type, defined before the switch".into()
            }
            Self::NotAnImport => format!("the set before {found} is not the result of an earlier OpExtInstImport"),
            Self::Redefinition(what) => format!("this result is already defined as {what}"),
            Self::NumberTypeLength => "the immediates give this type the wrong number of operands".into(),
            Self::FloatEncoding(encoding, width) => match FloatFormat::encoded(encoding) {
                Some(format) => format!("{encoding} is {} bits wide, not {width}", format.width()),
                None => Fault::UnknownEnumerant(OperandKind::FPEncoding, encoding.0).to_string(),
            },
            Self::Framing(error) => format!("these words do not form instructions: {error}"),
            Self::Input(why, _) => why.into(),
        }
    }

    /// What would put it right, given the text that it points at.
    pub fn help(&self, found: &[u8]) -> Option<String> {
        let help = match *self {
            Self::UnknownOpcode | Self::Unexpected(Expected::Opcode) => return suggest(found, names_of(Op::all())),
            Self::UnknownEnumerant(kind) => return enumerant_help(kind, found),
            Self::UnknownExtInst(set) => return suggest(found, names_of(set.instructions())),
            Self::UnknownSet => {
                return suggest(&found[1..found.len() - 1], ExtSet::ALL.iter().map(|set| set.import_pattern()));
            }
            Self::UnknownSpecOperation => {
                let allowed = Op::all().iter().filter(|info| lookup::is_spec_operation(Op(info.opcode as u16)));
                return suggest(found.strip_prefix(b"Op").unwrap_or(found), allowed.map(|info| &info.name[2..]));
            }
            Self::ExtraOperand(info) | Self::Result(info) => return Some(form_of(info)),
            Self::TooNew { since, .. } => return Some(format!("use `--target-env spv{since}` or later")),
            Self::NoEqualsSign | Self::IdName if found.contains(&b'=') => "`=` needs white space on both sides",
            Self::Unexpected(_) if found == b"," => "operands are separated by white space alone",
            Self::Unexpected(Expected::LooseWord) => "names are not looked up after an immediate, or in OpUnknown",
            Self::Unexpected(Expected::Operand(OperandKind::IdRef, _)) => match found.first() {
                Some(b'0'..=b'9' | b'-') => "a number must be declared with OpConstant, and used by its id",
                _ => "ids start with `%`",
            },
            Self::UnclosedString => "within a string, write a quote as `\\\"` and a backslash as `\\\\`",
            Self::UnspellableType => "write each word as an immediate, such as `!0x1f`",
            Self::Number(NumberType::Float(_), NumberError::Malformed) => {
                "write decimal, or a hex float; as a float, infinity is `0x1p+128` and a NaN is `0x1.8p+128`"
            }
            Self::Input(_, help) => help,
            _ => return None,
        };
        Some(help.into())
    }
}

/// What a text seems to be, where it fails from its first token on.
pub fn foreign_input(text: &[u8]) -> Option<Mistake> {
    const COMPILE: &str = "compile it to SPIR-V first";
    let has = |marks: &[&str]| marks.iter().any(|mark| memchr::memmem::find(text, mark.as_bytes()).is_some());
    let (why, help) = match text {
        _ if crate::is_binary(text) => ("this is a SPIR-V binary, not assembly", "`spirea dis` turns it into assembly"),
        [b'D', b'X', b'B', b'C', ..] => ("this seems to be a DirectX shader, not SPIR-V", "give DXC the flag `-spirv`"),
        [0, 1..=255, 0, 1..=255, ..] | [1..=255, 0, 1..=255, 0, ..] => {
            ("this seems to be UTF-16 with no byte-order mark", "save it as UTF-8")
        }
        _ if text.contains(&0) => ("this is binary data without SPIR-V's magic number", "check where it came from"),
        _ if has(&[" = Op", "OpCapability"]) => return None,
        _ if has(&["#version", "gl_Position", "gl_Frag"]) => ("this seems to be GLSL source, not SPIR-V", COMPILE),
        _ if has(&["SV_", "cbuffer", "[numthreads", "register("]) => {
            ("this seems to be HLSL source, not SPIR-V", COMPILE)
        }
        _ if has(&["@vertex", "@fragment", "@compute"]) => ("this seems to be WGSL source, not SPIR-V", COMPILE),
        _ if has(&["void main", "kernel void"]) => ("this seems to be a program's source, not SPIR-V", COMPILE),
        _ if has(&["07230203"]) => ("this seems to be a hex dump of a binary", "`spirea dis` turns it into assembly"),
        _ => return None,
    };
    Some(Mistake::Input(why, help))
}
