//! What the walk needs to know about each opcode, in one table that is built at compile time.

use super::ids::Kind;
use super::layout::describes_code;
use crate::rules::prelude::*;

#[derive(Clone, Copy)]
#[repr(align(16))]
pub(super) struct Traits {
    pub placement: Placement,
    /// Where it may stand without changing the state of the layout.
    pub regions: Regions,
    /// What its result is.
    pub result: Kind,
    /// Whether it declares a type of which there may be only one with its operands.
    pub unique: bool,
    /// Whether there is more to it than its ids and its enumerants.
    pub is_special: bool,
    /// Whether all its operands may name anything that the module defines.
    pub takes_any_id: bool,
    /// Whether its values come from other blocks, and are judged at the function's end.
    pub joins: bool,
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

/// A set of the sections before the functions, and of the insides of blocks.
#[derive(Clone, Copy)]
pub(super) struct Regions(u16);

impl Regions {
    pub const NONE: Self = Self(0);
    pub const BLOCK: Self = Self(1 << 15);
    const GLOBALS_OR_BLOCK: Self = Self(Self::of(Section::Globals).0 | Self::BLOCK.0);

    /// The memory model's section has no room for a second instruction.
    pub const fn of(section: Section) -> Self {
        if matches!(section, Section::MemoryModel) { Self::NONE } else { Self(1 << section as u16) }
    }

    #[inline]
    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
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
    /// Those of an extended instruction depend on its set.
    #[inline]
    pub fn of(inst: InstRef<'_>) -> &'static Self {
        const fn by_set(opcode: Op) -> [Traits; 6] {
            let (own, globals) = (Traits::compute(opcode), Regions::of(Section::Globals));
            let debug = Traits { untyped: Positions::ALL, ..own };
            let non_semantic = Traits { result: Kind::NonSemantic, ..debug };
            [
                Traits { regions: Regions::BLOCK, ..own },
                Traits { regions: Regions::GLOBALS_OR_BLOCK, ..non_semantic },
                Traits { regions: globals, ..debug },
                Traits { regions: globals, ..non_semantic },
                Traits { regions: Regions::BLOCK, ..debug },
                Traits { regions: Regions::BLOCK, ..non_semantic },
            ]
        }
        static BY_SET: [[Traits; 6]; 2] = [by_set(Op::ExtInst), by_set(Op::ExtInstWithForwardRefsKHR)];
        let Some((set, number)) = inst.ext() else { return Self::of_opcode(inst.opcode()) };
        let pair = if set.is_debug_info() { 1 + usize::from(describes_code(set, number)) } else { 0 };
        &BY_SET[usize::from(inst.opcode() != Op::ExtInst)][2 * pair + usize::from(set.is_non_semantic())]
    }

    #[inline]
    pub fn of_opcode(opcode: Op) -> &'static Self {
        static TABLE: OpcodeTable<Traits> = spirea_ir::opcode_table!(Traits::compute);
        TABLE.get(opcode)
    }

    const fn compute(opcode: Op) -> Self {
        let (placement, unique, forward, untyped) =
            (placement(opcode), unique(opcode), forward(opcode), untyped(opcode));
        let has_type = matches!(opcode.row(), Some(row) if Op::all()[row].has_result_type());
        Self {
            placement,
            regions: match placement {
                Placement::Block => Regions::BLOCK,
                Placement::Section(section) => Regions::of(section),
                Placement::Special if !opcode.is_line() => Regions::NONE,
                Placement::GlobalOrBlock | Placement::Special => Regions::GLOBALS_OR_BLOCK,
            },
            result: match (has_type, opcode.is_type()) {
                (true, _) => Kind::Value,
                (_, true) => Kind::Type,
                _ => Kind::Untyped,
            },
            unique,
            is_special: unique
                || matches!(opcode, Op::Function | Op::GraphARM | Op::FunctionEnd | Op::Phi | Op::DecorationGroup)
                || spirea_ir::analysis::requirements::is_gated(opcode),
            takes_any_id: (opcode.section() as u8) < Section::Globals as u8
                && forward.0 & untyped.0 == Positions::ALL.0,
            joins: matches!(opcode, Op::Phi),
            forward,
            untyped,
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
        // The first parents. A set cannot hold every other one of the later positions.
        Op::Phi => Positions(0b10_1010_1010_1000),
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
