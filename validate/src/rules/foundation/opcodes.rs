//! What the walk needs to know about each opcode, in one table that is built at compile time.

use crate::rules::prelude::*;

#[derive(Clone, Copy)]
pub(super) struct Traits {
    pub placement: Placement,
    /// Whether it declares a type of which there may be only one with its operands.
    pub unique: bool,
    /// Whether it does more to the definitions than add a value or an untyped result.
    pub is_special: bool,
    is_extended: bool,
    /// Whether any block may hold it whatever the module declares, and any result that it has is a plain value.
    pub is_ordinary: bool,
    /// The same among the globals.
    pub is_ordinary_global: bool,
    pub non_semantic: bool,
    /// The operands that may name an id that is defined later.
    pub forward: Positions,
    /// The operands that need not be values.
    pub untyped: Positions,
}

/// Where an instruction may stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Placement {
    Block,
    Section(Section),
    /// Among the globals, or in a block.
    GlobalOrBlock,
    /// It opens or closes something, or has a rule of its own.
    Special,
}

/// A set of positions among an instruction's words. The highest bit stands for all later ones too.
#[derive(Clone, Copy)]
pub(super) struct Positions(u16);

impl Positions {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(!0);

    pub const fn only(position: u32) -> Self {
        Self(1 << position)
    }

    pub const fn from(position: u32) -> Self {
        Self(!0 << position)
    }

    #[inline]
    pub fn contains(self, position: u16) -> bool {
        self.0 >> position.min(15) & 1 != 0
    }
}

impl Traits {
    #[inline]
    pub fn of(inst: InstRef<'_>) -> Self {
        let traits = Self::of_opcode(inst.opcode());
        match traits.is_extended.then(|| inst.ext()).flatten() {
            Some((set, _)) if set.is_non_semantic() || set.is_debug_info() => {
                Self { non_semantic: set.is_non_semantic(), untyped: Positions::ALL, ..traits }
            }
            _ => traits,
        }
    }

    #[inline]
    pub fn of_opcode(opcode: Op) -> Self {
        static TABLE: OpcodeTable<Traits> = spirea_ir::opcode_table!(Traits::compute);
        *TABLE.get(opcode)
    }

    const fn compute(opcode: Op) -> Self {
        Self {
            placement: placement(opcode),
            is_special: opcode.is_type()
                || matches!(opcode, Op::TypeForwardPointer | Op::Function | Op::GraphARM | Op::FunctionEnd | Op::Phi),
            is_extended: opcode.is_ext_inst(),
            is_ordinary_global: (opcode.is_constant() || matches!(placement(opcode), Placement::GlobalOrBlock))
                && !spirea_ir::analysis::requirements::is_gated(opcode),
            is_ordinary: matches!(placement(opcode), Placement::Block | Placement::GlobalOrBlock)
                && !matches!(opcode, Op::Phi)
                && !spirea_ir::analysis::requirements::is_gated(opcode),
            unique: unique(opcode),
            non_semantic: false,
            forward: forward(opcode),
            untyped: untyped(opcode),
        }
    }
}

const fn placement(opcode: Op) -> Placement {
    match opcode {
        Op::Function | Op::FunctionParameter | Op::FunctionEnd | Op::Label => Placement::Special,
        Op::GraphARM | Op::GraphEntryPointARM | Op::GraphEndARM => Placement::Special,
        Op::GraphInputARM | Op::GraphSetOutputARM => Placement::Special,
        _ if opcode.is_terminator() || opcode.is_line() || opcode.is_ext_inst() => Placement::Special,
        Op::Variable | Op::UntypedVariableKHR | Op::Undef | Op::PoisonKHR => Placement::GlobalOrBlock,
        // The specification has it among the globals, but `spirv-val` takes it only in a block.
        Op::ConstantPipeStorage => Placement::GlobalOrBlock,
        Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL => {
            Placement::Section(Section::Annotations)
        }
        Op::TypeForwardPointer | Op::AsmTargetINTEL | Op::AsmINTEL => Placement::Section(Section::Globals),
        _ if opcode.is_type() || opcode.is_constant() => Placement::Section(Section::Globals),
        _ => match opcode.section() {
            Section::Globals => Placement::Block,
            section => Placement::Section(section),
        },
    }
}

const fn unique(opcode: Op) -> bool {
    match opcode {
        Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::TypeNodePayloadArrayAMDX => false,
        Op::TypePointer | Op::TypeUntypedPointerKHR => false,
        _ => opcode.is_type() || matches!(opcode, Op::TypeForwardPointer),
    }
}

const fn forward(opcode: Op) -> Positions {
    match opcode {
        Op::Branch | Op::SelectionMerge | Op::LoopMerge => Positions::ALL,
        Op::BranchConditional | Op::Switch | Op::GroupDecorate | Op::GroupMemberDecorate => Positions::from(1),
        Op::Phi | Op::ExtInstWithForwardRefsKHR => Positions::from(2),
        Op::TypeForwardPointer | Op::GraphEntryPointARM => Positions::only(0),
        Op::Source => Positions::NONE,
        _ if (opcode.section() as u8) < Section::Globals as u8 => Positions::ALL,
        _ => function_operands(opcode),
    }
}

/// The operands that name a function to call.
pub(super) const fn function_operands(opcode: Op) -> Positions {
    match opcode {
        Op::FunctionCall
        | Op::ConstantFunctionPointerINTEL
        | Op::GetKernelWorkGroupSize
        | Op::GetKernelPreferredWorkGroupSizeMultiple
        | Op::GetKernelMaxNumSubgroups => Positions::only(2),
        Op::GetKernelNDrangeSubGroupCount
        | Op::GetKernelNDrangeMaxSubGroupSize
        | Op::GetKernelLocalSizeForSubgroupCount
        | Op::CooperativeMatrixPerElementOpNV => Positions::only(3),
        Op::CooperativeMatrixReduceNV => Positions::only(4),
        Op::CooperativeMatrixLoadTensorNV => Positions::from(7),
        Op::EnqueueKernel => Positions::only(8),
        _ => Positions::NONE,
    }
}

const fn untyped(opcode: Op) -> Positions {
    match opcode {
        Op::Branch | Op::SelectionMerge | Op::LoopMerge | Op::Line | Op::TypeForwardPointer => Positions::ALL,
        Op::BranchConditional | Op::Switch => Positions::from(1),
        Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL => Positions::ALL,
        Op::AbortKHR => Positions::only(0),
        Op::ExtInst
        | Op::ExtInstWithForwardRefsKHR
        | Op::UntypedAccessChainKHR
        | Op::UntypedInBoundsAccessChainKHR
        | Op::UntypedPtrAccessChainKHR
        | Op::UntypedInBoundsPtrAccessChainKHR
        | Op::UntypedArrayLengthKHR
        | Op::UntypedImageTexelPointerEXT
        | Op::UntypedVariableLengthArrayINTEL
        | Op::CooperativeMatrixLengthKHR
        | Op::CooperativeMatrixLengthNV
        | Op::ConstantSizeOfEXT
        | Op::SizeOf => Positions::only(2),
        Op::Function | Op::UntypedVariableKHR => Positions::only(3),
        Op::AsmINTEL => Positions::from(2),
        _ if opcode.is_type() || (opcode.section() as u8) < Section::Globals as u8 => Positions::ALL,
        _ => Positions::NONE,
    }
}
