//! Lays instructions out as lines: the header, indentation, comments and the order of blocks.

use super::blocks::Body;
use super::format::{self, Formatter, GREY, INDENT, RESET, Scope};
use super::{DisassembleOptions, Disassembly};
use crate::binary::RawInstruction;
use crate::text::integer;
use foldhash::HashMap;
use spirea_ir::spec::{self, Op, OpClass, Version};
use spirea_ir::{Header, Id};

/// The least column of a trailing comment, before rounding.
const COMMENT_COLUMN: usize = 50;
/// The most that one long line moves the comments after it to.
const WIDEST_COLUMN: usize = 256;

pub struct Listing<'s, S> {
    text: Formatter<'s, S>,
    options: DisassembleOptions,
    margin: usize,
    /// Whether an instruction is a line and nothing more.
    is_plain: bool,
    /// The blocks that wait for the end of their function.
    body: Body,
    /// The comment for each id that has decorations.
    decorations: HashMap<u32, Formatter<'s, S>>,
    /// The headings that have been written.
    headings: Vec<&'static str>,
    /// The column of the last line's comment. A run of comments keeps to it.
    comment_column: usize,
}

impl<'s, S: Scope> Listing<'s, S> {
    pub fn new(scope: &'s S, options: DisassembleOptions, expected_bytes: usize) -> Self {
        let mut text = Formatter::new(scope, options.color);
        text.out.reserve(expected_bytes);
        Self {
            text,
            options,
            margin: if options.indent { INDENT } else { 0 },
            is_plain: !(options.offsets || options.comments || options.nested_indent || options.reorder_blocks),
            body: Body::default(),
            decorations: HashMap::default(),
            headings: Vec::new(),
            comment_column: 0,
        }
    }

    pub fn header(&mut self, header: &Header) {
        if !self.options.header {
            return;
        }
        let (version, tool) = (Version::from_word(header.version), header.generator >> 16);
        self.field("; SPIR-V\n; Version: ", version.major.into());
        self.field(".", version.minor.into());
        self.text.put(b"\n; Generator: ");
        match spec::generator(tool as u16) {
            Some((vendor, "")) => self.text.put(vendor.as_bytes()),
            Some((vendor, tool)) => [vendor, " ", tool].iter().for_each(|part| self.text.put(part.as_bytes())),
            None => self.text.put(format!("Unknown({tool})").as_bytes()),
        }
        self.field("; ", header.generator & 0xFFFF);
        self.field("\n; Bound: ", header.bound);
        self.field("\n; Schema: ", header.schema);
        self.text.put(b"\n");
    }

    fn field(&mut self, label: &str, number: u32) {
        self.text.put(label.as_bytes());
        integer::write(&mut self.text.out, number);
    }

    #[inline(always)]
    pub fn push(&mut self, inst: RawInstruction<'_>) {
        if !self.is_plain || format::is_unknown(inst) {
            return self.push_styled(inst);
        }
        self.text.instruction(inst, self.margin, 0, |_, _| {});
        self.text.out.push(b'\n');
    }

    /// The lines that are complete.
    pub fn text(&self) -> &[u8] {
        &self.text.out
    }

    pub fn forget_text(&mut self) {
        self.text.out.clear();
        self.text.invisible = 0;
    }

    pub fn finish(mut self) -> Disassembly {
        self.flush_body();
        Disassembly(self.text.out)
    }

    #[inline(never)]
    pub fn push_styled(&mut self, inst: RawInstruction<'_>) {
        let follows_flow = self.options.nested_indent || self.options.reorder_blocks;
        match inst.opcode {
            Op::FunctionEnd => self.flush_body(),
            Op::Label if follows_flow => return self.body.push(inst),
            _ if !self.body.is_empty() => return self.body.push(inst),
            _ => {}
        }
        self.line(inst, 0);
    }

    fn flush_body(&mut self) {
        let body = std::mem::take(&mut self.body);
        for block in body.blocks(self.options.reorder_blocks) {
            for inst in block.instructions.clone().map(|index| body.instruction(index)) {
                let level = block.level() + usize::from(inst.opcode != Op::Label);
                self.line(inst, if self.options.nested_indent { 2 * level } else { 0 });
            }
        }
    }

    fn line(&mut self, inst: RawInstruction<'_>, nesting: usize) {
        let is_unknown = format::is_unknown(inst);
        if self.options.comments && !is_unknown {
            self.heading(inst);
            self.note_decoration(inst);
        }
        if self.options.nested_indent && inst.opcode == Op::Label {
            self.text.put(b"\n");
        }
        let start = self.text.out.len() - self.text.invisible;
        self.text.instruction(inst, self.margin, nesting, |_, _| {});
        if is_unknown {
            self.text.put(b"  ; note: ID bound may be incorrect after reassembly");
        } else {
            self.comment(inst, self.text.out.len() - self.text.invisible - start);
        }
        self.text.put(b"\n");
    }

    fn heading(&mut self, inst: RawInstruction<'_>) {
        let heading = match inst.opcode.class() {
            _ if inst.opcode == Op::Function => "; Function ",
            _ if inst.opcode.is_type() => "; Types, variables and constants",
            OpClass::Annotation if inst.opcode != Op::DecorationGroup => "; Annotations",
            OpClass::Debug => "; Debug Information",
            _ => return,
        };
        let function = inst.words.get(1).filter(|_| inst.opcode == Op::Function);
        if function.is_none() {
            if self.headings.contains(&heading) {
                return;
            }
            self.headings.push(heading);
        }
        self.text.put(if function.is_some() && self.options.nested_indent { b"\n\n" } else { b"\n" });
        self.text.spaces(self.margin);
        self.text.put(heading.as_bytes());
        if let Some(&function) = function {
            self.text.name(Id(function));
        }
        self.text.put(b"\n");
    }

    fn note_decoration(&mut self, inst: RawInstruction<'_>) {
        let (Op::Decorate, &[target, _, ..]) = (inst.opcode, inst.words) else { return };
        let list =
            self.decorations.entry(target).or_insert_with(|| Formatter::new(self.text.scope, self.options.color));
        list.out.extend((!list.out.is_empty()).then_some(b','));
        list.operands(inst, 1, |_, _| {});
    }

    /// Ends a line of this width with its offset, the number of the id that it names, and its result's decorations.
    fn comment(&mut self, inst: RawInstruction<'_>, width: usize) {
        let named = inst.words.first().filter(|_| self.options.comments && inst.opcode == Op::Name);
        let decorations =
            format::result_position(inst).and_then(|position| self.decorations.remove(&inst.words[position]));
        if !self.options.offsets && named.is_none() && decorations.is_none() {
            self.comment_column = 0;
            return;
        }
        self.comment_column = self.comment_column.max(width + 2).max(COMMENT_COLUMN).next_multiple_of(4);
        self.text.spaces(self.comment_column - width);
        self.comment_column = self.comment_column.min(WIDEST_COLUMN);
        self.text.put(b";");
        if self.options.offsets {
            self.text.put(b" ");
            self.text.paint(GREY);
            self.text.put(format!("{:#010x}", inst.offset * 4).as_bytes());
            self.text.paint(RESET);
            self.text.out.extend((named.is_some() || decorations.is_some()).then_some(b','));
        }
        if let Some(&named) = named {
            self.field(" id %", named);
        }
        if let Some(decorations) = decorations {
            self.text.put(&decorations.out);
        }
    }
}
