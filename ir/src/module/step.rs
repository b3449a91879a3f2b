//! What adding an instruction takes beyond decoding it, in one table for the loader and for edits.

use crate::spec::{Op, OpcodeTable, Section};

/// The index that holds something derived from an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Index {
    None,
    Annotations,
    Types,
    Imports,
    Facts,
}

/// An instruction's part in the structure of functions. Each has that of the one before it too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    None,
    /// It shapes control flow.
    Merge,
    /// It opens or closes a block or a function.
    Terminator,
    /// It comes and goes only with its block or its function.
    Structural,
}

#[derive(Clone, Copy)]
#[repr(align(4))]
pub(crate) struct Step {
    pub index: Index,
    pub part: Part,
    pub section: Section,
}

impl Step {
    #[inline(always)]
    pub fn of(opcode: Op) -> &'static Self {
        static STEPS: OpcodeTable<Step> = crate::opcode_table!(Step::find);
        STEPS.get(opcode)
    }

    const fn find(opcode: Op) -> Self {
        let section = opcode.section();
        let index = match section {
            Section::Globals if opcode.is_type() || matches!(opcode, Op::TypeForwardPointer) => Index::Types,
            Section::Globals | Section::Sources | Section::Processes | Section::Functions => Index::None,
            Section::Names | Section::Annotations | Section::ExecutionModes => Index::Annotations,
            Section::Imports => Index::Imports,
            _ => Index::Facts,
        };
        let part = match opcode {
            Op::Label | Op::Function | Op::FunctionEnd | Op::GraphARM | Op::GraphEndARM => Part::Structural,
            _ if opcode.is_terminator() => Part::Terminator,
            _ if opcode.is_merge() => Part::Merge,
            _ => Part::None,
        };
        Self { index, part, section }
    }
}

/// Whether the opcode opens or closes a function, or opens a block.
#[inline(always)]
pub(crate) fn is_structural(opcode: Op) -> bool {
    Step::of(opcode).part == Part::Structural
}
