//! Prints a [`Module`], or a part of one.

use super::format::{Formatter, Padded, Scope};
use super::listing::Listing;
use super::{DisassembleOptions, Disassembly, IdStyle, Survey};
use crate::binary::RawInstruction;
use crate::text::meaning::Meaning;
use spirea_ir::spec::HEADER_WORDS;
use spirea_ir::{FunctionRef, Id, InstRef, Module};
use std::fmt;
use std::ops::Range;

/// Prints a module, its functions or its instructions as assembly. The module may be invalid.
///
/// Words that the grammar cannot explain are shown as immediates, or in `OpUnknown`.
///
/// ```
/// use spirea_io::{DisassembleOptions, IdStyle, Printer};
///
/// let module = spirea_io::parse(b"%real = OpTypeFloat 32", &Default::default())?.module;
/// let printer = Printer::new(&module, DisassembleOptions { ids: IdStyle::Spelled, ..Default::default() });
/// let line = printer.instruction(module.instructions().next().unwrap());
/// assert_eq!(line.text, "%real = OpTypeFloat 32");
/// assert_eq!(line.operand(1), Some(20..22));
/// # Ok::<(), spirea_io::AssembleErrors>(())
/// ```
pub struct Printer<'m> {
    scope: ModuleScope<'m>,
    options: DisassembleOptions,
}

/// One instruction's text, and where its operands are in that.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct PrintedInstruction {
    /// The instruction, with no indentation, colour, comment or line end. Bytes that are not UTF-8 are replaced.
    pub text: String,
    operands: Vec<Range<usize>>,
}

impl PrintedInstruction {
    /// The bytes of the operand that holds the word at `position` of [`InstRef::words`].
    pub fn operand(&self, position: usize) -> Option<Range<usize>> {
        self.operands.get(position).cloned()
    }
}

impl fmt::Display for PrintedInstruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

struct ModuleScope<'m> {
    module: &'m Module,
    friendly: Option<Survey>,
    spelled: bool,
}

impl Scope for ModuleScope<'_> {
    fn meaning(&self, id: Id) -> Meaning {
        let declared = |def: InstRef<'_>| Meaning::of_declaration(def.opcode(), def.words());
        let Some(def) = self.module.id(id).def() else { return Meaning::Other };
        match def.result_type() {
            Some(ty) => ty.def().map(declared).unwrap_or_default().of_value(),
            None => declared(def),
        }
    }

    #[inline]
    fn name(&self, id: Id) -> Option<Padded<'_>> {
        match &self.friendly {
            Some(survey) => survey.name(id),
            None => {
                let spelling = self.module.id(id).spelling().filter(|_| self.spelled)?;
                Some(Padded { bytes: spelling.as_bytes(), length: spelling.len() })
            }
        }
    }
}

fn raw(inst: InstRef<'_>, offset: usize) -> RawInstruction<'_> {
    RawInstruction { offset, opcode: inst.opcode(), words: inst.words(), tags: inst.tags() }
}

impl<'m> Printer<'m> {
    /// Friendly names take one walk over the module, here. The other styles of id take none.
    pub fn new(module: &'m Module, options: DisassembleOptions) -> Self {
        let friendly = (options.ids == IdStyle::Friendly).then(|| {
            let dense_ids = (module.header().bound as usize).min(4 * module.len());
            Survey::new(module.instructions().map(|inst| (inst.opcode(), inst.words())), dense_ids, true)
        });
        Self { scope: ModuleScope { module, friendly, spelled: options.ids == IdStyle::Spelled }, options }
    }

    /// The whole module, as [`disassemble`](super::disassemble) shows its binary.
    pub fn module(&self) -> Disassembly {
        let module = self.scope.module;
        let mut listing = Listing::new(&self.scope, self.options, module.len() * 48);
        listing.header(module.header());
        Self::list(listing, module.instructions(), HEADER_WORDS)
    }

    /// One function. Offsets count from its start, and comments leave out decorations.
    pub fn function(&self, function: FunctionRef<'_>) -> Disassembly {
        Self::list(Listing::new(&self.scope, self.options, 0), function.instructions(), 0)
    }

    fn list(mut listing: Listing<'_, ModuleScope<'_>>, insts: spirea_ir::Insts<'_>, mut offset: usize) -> Disassembly {
        for inst in insts {
            listing.push(raw(inst, offset));
            offset += inst.encoded().len();
        }
        listing.finish()
    }

    /// One instruction. Of the options, only the style of ids applies.
    pub fn instruction(&self, inst: InstRef<'_>) -> PrintedInstruction {
        let (mut formatter, mut marks) = (Formatter::new(&self.scope, false), Vec::new());
        formatter.instruction(raw(inst, 0), 0, 0, |positions, bytes| marks.push((positions, bytes)));
        let (mut text, mut operands, mut copied) = (String::new(), vec![0..0; inst.words().len()], 0);
        let mut copy_to = |end: usize| {
            text += &String::from_utf8_lossy(&formatter.out[std::mem::replace(&mut copied, end)..end]);
            text.len()
        };
        for (positions, bytes) in marks {
            operands[positions].fill(copy_to(bytes.start)..copy_to(bytes.end));
        }
        copy_to(formatter.out.len());
        PrintedInstruction { text, operands }
    }
}
