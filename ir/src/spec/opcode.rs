//! Facts about core opcodes.

use super::{INSTRUCTIONS, InstructionInfo, Op, OpClass};

/// A part of a module's logical layout, in the order in which the parts must come.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Section {
    /// `OpCapability`.
    Capabilities,
    /// `OpExtension`.
    Extensions,
    /// `OpExtInstImport`.
    Imports,
    /// `OpMemoryModel`.
    MemoryModel,
    /// `OpSamplerImageAddressingModeNV`.
    SamplerImageAddressing,
    /// `OpEntryPoint`.
    EntryPoints,
    /// `OpExecutionMode` and `OpExecutionModeId`.
    ExecutionModes,
    /// `OpString` and the source instructions.
    Sources,
    /// `OpName` and `OpMemberName`.
    Names,
    /// `OpModuleProcessed`.
    Processes,
    /// Decorations and decoration groups.
    Annotations,
    /// Types, constants, global variables and whatever else stands among them.
    Globals,
    /// Functions, and graphs after them.
    Functions,
}

const NO_ROW: u16 = u16::MAX;
const END: usize = INSTRUCTIONS[INSTRUCTIONS.len() - 1].opcode as usize + 1;

static TABLE: &[InstructionInfo] = INSTRUCTIONS;
static ROWS: [u16; END] = {
    let mut rows = [NO_ROW; END];
    let mut row = 0;
    while row < INSTRUCTIONS.len() {
        rows[INSTRUCTIONS[row].opcode as usize] = row as u16;
        row += 1;
    }
    rows
};

impl Op {
    /// How many opcodes the grammar has.
    pub const COUNT: usize = INSTRUCTIONS.len();

    /// Every core instruction, sorted by opcode.
    #[inline]
    pub const fn all() -> &'static [InstructionInfo] {
        TABLE
    }

    /// The position in [`Op::all`], for dense tables over opcodes.
    #[inline]
    pub const fn row(self) -> Option<usize> {
        let opcode = self.0 as usize;
        if opcode < END && ROWS[opcode] != NO_ROW { Some(ROWS[opcode] as usize) } else { None }
    }

    /// The grammar's row, unless the opcode is newer than the grammar.
    #[inline]
    pub fn info(self) -> Option<&'static InstructionInfo> {
        TABLE.get(*ROWS.get(self.0 as usize)? as usize)
    }

    /// The heading in the specification.
    #[inline]
    pub fn class(self) -> OpClass {
        self.info().map_or(OpClass::Unlisted, |info| info.class)
    }

    /// Whether the result is a type.
    #[inline]
    pub const fn is_type(self) -> bool {
        const fn is_named_so(opcode: Op) -> bool {
            let Some(row) = opcode.row() else { return false };
            matches!(INSTRUCTIONS[row].name.as_bytes(), [b'O', b'p', b'T', b'y', b'p', b'e', ..])
                && INSTRUCTIONS[row].has_result()
        }
        static IS_TYPE: OpcodeTable<bool> = crate::opcode_table!(is_named_so);
        *IS_TYPE.get(self)
    }

    /// Whether the result is a constant, specializable or not.
    #[inline]
    pub const fn is_constant(self) -> bool {
        static IS_CONSTANT: OpcodeTable<bool> = crate::opcode_table!(Op::is_listed_constant);
        *IS_CONSTANT.get(self)
    }

    const fn is_listed_constant(self) -> bool {
        self.is_spec_constant()
            || matches!(
                self,
                Op::ConstantTrue
                    | Op::ConstantFalse
                    | Op::Constant
                    | Op::ConstantComposite
                    | Op::ConstantCompositeReplicateEXT
                    | Op::ConstantSampler
                    | Op::ConstantNull
                    | Op::ConstantPipeStorage
                    | Op::ConstantFunctionPointerINTEL
                    | Op::ConstantStringAMDX
                    | Op::ConstantSizeOfEXT
                    | Op::ConstantDataKHR
                    | Op::GraphConstantARM
            )
    }

    /// Whether the result is a specialization constant.
    #[inline]
    pub const fn is_spec_constant(self) -> bool {
        matches!(
            self,
            Op::SpecConstantTrue
                | Op::SpecConstantFalse
                | Op::SpecConstant
                | Op::SpecConstantComposite
                | Op::SpecConstantCompositeReplicateEXT
                | Op::SpecConstantOp
                | Op::SpecConstantStringAMDX
                | Op::SpecConstantDataKHR
                | Op::SpecConstantTargetINTEL
                | Op::SpecConstantArchitectureINTEL
                | Op::SpecConstantCapabilitiesINTEL
        )
    }

    /// Whether it ends a block by going to another block.
    #[inline]
    pub const fn is_branch(self) -> bool {
        matches!(self, Op::Branch | Op::BranchConditional | Op::Switch)
    }

    /// Whether it ends a block.
    #[inline]
    pub const fn is_terminator(self) -> bool {
        static IS_TERMINATOR: OpcodeTable<bool> = crate::opcode_table!(Op::is_listed_terminator);
        *IS_TERMINATOR.get(self)
    }

    const fn is_listed_terminator(self) -> bool {
        self.is_branch()
            || matches!(
                self,
                Op::Return
                    | Op::ReturnValue
                    | Op::Kill
                    | Op::Unreachable
                    | Op::TerminateInvocation
                    | Op::TerminateRayKHR
                    | Op::IgnoreIntersectionKHR
                    | Op::EmitMeshTasksEXT
                    | Op::AbortKHR
            )
    }

    /// Whether it is `OpSelectionMerge` or `OpLoopMerge`.
    #[inline]
    pub const fn is_merge(self) -> bool {
        matches!(self, Op::SelectionMerge | Op::LoopMerge)
    }

    /// Whether it declares a typed or an untyped variable.
    #[inline]
    pub const fn is_variable(self) -> bool {
        matches!(self, Op::Variable | Op::UntypedVariableKHR)
    }

    /// Whether it is an access chain: typed or untyped, in bounds or not, and with or without an element.
    #[inline]
    pub const fn is_access_chain(self) -> bool {
        matches!(
            self,
            Op::AccessChain
                | Op::InBoundsAccessChain
                | Op::PtrAccessChain
                | Op::InBoundsPtrAccessChain
                | Op::UntypedAccessChainKHR
                | Op::UntypedInBoundsAccessChainKHR
                | Op::UntypedPtrAccessChainKHR
                | Op::UntypedInBoundsPtrAccessChainKHR
        )
    }

    /// Whether it runs an instruction of an extended set.
    #[inline]
    pub const fn is_ext_inst(self) -> bool {
        matches!(self, Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
    }

    /// Whether it is `OpLine` or `OpNoLine`.
    #[inline]
    pub const fn is_line(self) -> bool {
        matches!(self, Op::Line | Op::NoLine)
    }

    /// The section that the opcode belongs to when it stands outside a function.
    #[inline]
    pub const fn section(self) -> Section {
        match self {
            Op::Capability | Op::ConditionalCapabilityINTEL => Section::Capabilities,
            Op::Extension | Op::ConditionalExtensionINTEL => Section::Extensions,
            Op::ExtInstImport => Section::Imports,
            Op::MemoryModel => Section::MemoryModel,
            Op::SamplerImageAddressingModeNV => Section::SamplerImageAddressing,
            Op::EntryPoint | Op::ConditionalEntryPointINTEL => Section::EntryPoints,
            Op::ExecutionMode | Op::ExecutionModeId => Section::ExecutionModes,
            Op::String | Op::Source | Op::SourceContinued | Op::SourceExtension => Section::Sources,
            Op::Name | Op::MemberName => Section::Names,
            Op::ModuleProcessed => Section::Processes,
            Op::Decorate
            | Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorate
            | Op::MemberDecorateIdEXT
            | Op::MemberDecorateString
            | Op::DecorationGroup
            | Op::GroupDecorate
            | Op::GroupMemberDecorate => Section::Annotations,
            Op::Function | Op::GraphARM | Op::GraphEntryPointARM => Section::Functions,
            _ => Section::Globals,
        }
    }
}

/// A value for every opcode, worked out at compile time by [`opcode_table!`](crate::opcode_table).
///
/// The original opcodes index it directly. Those of extensions go through [`Op::row`].
pub struct OpcodeTable<T>(pub [T; Op::SLOTS]);

impl Op {
    /// The original opcodes end below this, and those of extensions start far above.
    const DIRECT: usize = 512;
    const FIRST_EXTENSION_ROW: usize = {
        let mut row = 0;
        while (INSTRUCTIONS[row].opcode as usize) < Self::DIRECT {
            row += 1;
        }
        row
    };

    /// The length of an [`OpcodeTable`].
    pub const SLOTS: usize = Self::DIRECT + Self::COUNT - Self::FIRST_EXTENSION_ROW;

    /// Its place in an [`OpcodeTable`]. Unknown opcodes above the original ones share that of an unassigned one.
    #[inline]
    pub const fn slot(self) -> usize {
        if (self.0 as usize) < Self::DIRECT {
            return self.0 as usize;
        }
        match self.row() {
            Some(row) => Self::DIRECT + row - Self::FIRST_EXTENSION_ROW,
            None => Self::DIRECT - 1,
        }
    }

    /// The opcode that has this [`Op::slot`].
    pub const fn in_slot(slot: usize) -> Self {
        Self(if slot < Self::DIRECT {
            slot as u16
        } else {
            INSTRUCTIONS[slot - Self::DIRECT + Self::FIRST_EXTENSION_ROW].opcode as u16
        })
    }
}

impl<T> OpcodeTable<T> {
    /// The value for an opcode.
    #[inline]
    pub const fn get(&self, opcode: Op) -> &T {
        if (opcode.0 as usize) < Op::DIRECT {
            return &self.0[opcode.0 as usize];
        }
        std::hint::cold_path();
        &self.0[opcode.slot()]
    }
}

/// Makes an [`OpcodeTable`](crate::spec::OpcodeTable) from a `const fn(Op) -> T`.
#[macro_export]
macro_rules! opcode_table {
    ($compute:path) => {{
        let (mut values, mut slot) = ([$compute($crate::spec::Op::Nop); $crate::spec::Op::SLOTS], 0);
        while slot < values.len() {
            values[slot] = $compute($crate::spec::Op::in_slot(slot));
            slot += 1;
        }
        $crate::spec::OpcodeTable(values)
    }};
}
