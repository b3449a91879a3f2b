//! Reading functions and blocks.

use crate::module::{BlockData, FunctionData, Link};
use crate::spec::{Op, OperandKind};
use crate::{Block, Function, Id, IdRef, InstRef, Insts, Module, Operand, Type, view};

/// A function or an `SPV_ARM_graph` graph, borrowed from its module.
#[derive(Clone, Copy)]
pub struct FunctionRef<'m> {
    pub(crate) module: &'m Module,
    pub(crate) data: &'m FunctionData,
}

impl<'m> FunctionRef<'m> {
    /// The module.
    #[inline]
    pub fn module(self) -> &'m Module {
        self.module
    }

    /// The handle, which outlives the borrow.
    #[inline]
    pub fn handle(self) -> Function {
        self.data.this.key()
    }

    /// Its id.
    #[inline]
    pub fn id(self) -> IdRef<'m> {
        self.module.id(self.first().id())
    }

    /// Its `OpFunction` or `OpGraphARM`.
    #[inline]
    pub fn first(self) -> InstRef<'m> {
        self.module.linked(self.data.first)
    }

    /// Its `OpFunctionEnd` or `OpGraphEndARM`, unless the module lacks that.
    #[inline]
    pub fn last(self) -> InstRef<'m> {
        self.module.linked(self.data.last)
    }

    /// Whether it is a graph, which has no blocks.
    pub fn is_graph(self) -> bool {
        self.first().opcode() == Op::GraphARM
    }

    /// The type that it returns.
    pub fn return_type(self) -> Type<'m> {
        self.first().ty()
    }

    /// Its `OpTypeFunction`.
    pub fn function_type(self) -> Type<'m> {
        view::Function(self.first()).function_type().as_type()
    }

    /// Every instruction from the first to the last.
    #[inline]
    pub fn instructions(self) -> Insts<'m> {
        Insts::new(self.module, self.data.first, self.data.last)
    }

    /// Its `OpFunctionParameter`s.
    pub fn parameters(self) -> impl Iterator<Item = InstRef<'m>> + Clone {
        self.instructions()
            .take_while(|inst| inst.opcode() != Op::Label)
            .filter(|inst| inst.opcode() == Op::FunctionParameter)
    }

    /// Its first block. A declaration has none.
    #[inline]
    pub fn entry(self) -> Option<BlockRef<'m>> {
        self.module.get_block(self.data.first_block.key())
    }

    /// Its blocks, in order.
    #[inline]
    pub fn blocks(self) -> impl Iterator<Item = BlockRef<'m>> + Clone {
        let (module, mut next) = (self.module, self.data.first_block);
        std::iter::from_fn(move || module.get_block(next.key()).inspect(|block| next = block.data.next))
    }

    /// A number above every [`BlockRef::number`] in it.
    #[inline]
    pub fn block_bound(self) -> usize {
        self.data.numbered as usize
    }

    /// A stamp that changes whenever one of its labels, merge instructions or terminators does.
    #[inline]
    pub fn revision(self) -> u32 {
        self.data.revision
    }

    /// The function after it.
    pub fn next(self) -> Option<Self> {
        Insts::new(self.module, self.last().data.next, Link::NONE).find_map(InstRef::function)
    }

    /// The calls to it.
    pub fn calls(self) -> impl Iterator<Item = view::FunctionCall<'m>> {
        self.id().uses().filter_map(|operand| {
            operand.inst().cast::<view::FunctionCall>().filter(|call| call.function().at == operand.at)
        })
    }
}

/// A basic block, borrowed from its module.
#[derive(Clone, Copy)]
pub struct BlockRef<'m> {
    pub(crate) module: &'m Module,
    pub(crate) data: &'m BlockData,
}

impl<'m> BlockRef<'m> {
    /// The module.
    #[inline]
    pub fn module(self) -> &'m Module {
        self.module
    }

    /// The handle, which outlives the borrow.
    #[inline]
    pub fn handle(self) -> Block {
        self.data.this.key()
    }

    /// The id of its label.
    #[inline]
    pub fn id(self) -> IdRef<'m> {
        self.module.id(self.data.id)
    }

    /// A small number that no other block of its function has, for tables over them. Edits do not change it.
    #[inline]
    pub fn number(self) -> usize {
        self.data.number as usize
    }

    /// Its function.
    #[inline]
    pub fn function(self) -> FunctionRef<'m> {
        self.module.function(self.data.function.key())
    }

    /// Whether it is a block of `function`.
    #[inline]
    pub fn is_in(self, function: Function) -> bool {
        self.data.function == function.into()
    }

    /// Its `OpLabel`.
    #[inline]
    pub fn label(self) -> InstRef<'m> {
        self.module.linked(self.data.label)
    }

    /// Its last instruction, which is the terminator once the block is complete.
    #[inline]
    pub fn last(self) -> InstRef<'m> {
        self.module.linked(self.data.last)
    }

    /// Its terminator.
    #[inline]
    pub fn terminator(self) -> Option<InstRef<'m>> {
        Some(self.last()).filter(|last| last.opcode().is_terminator())
    }

    /// The `OpSelectionMerge` or `OpLoopMerge` just before its terminator.
    #[inline]
    pub fn merge(self) -> Option<InstRef<'m>> {
        self.terminator()?.previous().filter(|merge| merge.opcode().is_merge())
    }

    /// The merge block that it declares.
    #[inline]
    pub fn merge_target(self) -> Option<IdRef<'m>> {
        self.merge().map(|merge| view::SelectionMerge(merge).merge_block())
    }

    /// The continue target that it declares, if it is a loop header.
    #[inline]
    pub fn continue_target(self) -> Option<IdRef<'m>> {
        Some(self.merge()?.cast::<view::LoopMerge>()?.continue_target())
    }

    /// Its instructions, from the label through the terminator.
    #[inline]
    pub fn instructions(self) -> Insts<'m> {
        Insts::new(self.module, self.data.label, self.data.last)
    }

    /// The phis at its start.
    #[inline]
    pub fn phis(self) -> impl Iterator<Item = view::Phi<'m>> + Clone {
        let may_precede = |inst: &InstRef<'_>| {
            matches!(inst.opcode(), Op::Label | Op::Phi | Op::Line | Op::NoLine)
                || inst.is_debug_info()
                || inst.is_non_semantic()
        };
        self.instructions().take_while(may_precede).filter_map(InstRef::cast)
    }

    /// The operands of its terminator that name where it may go, with repeats.
    #[inline]
    pub fn targets(self) -> impl Iterator<Item = IdRef<'m>> + Clone {
        let last = self.last();
        let mut targets = last.data.outline.input_ids(last.data.length);
        match last.opcode() {
            Op::Branch => {}
            Op::BranchConditional | Op::Switch => targets.skip_first_word(),
            _ => targets.clear(),
        }
        last.outlined(targets, OperandKind::is_id_use).map(Operand::id)
    }

    /// The blocks that it may go to, with repeats.
    #[inline]
    pub fn successors(self) -> impl Iterator<Item = Self> + Clone {
        self.targets().filter_map(IdRef::as_block)
    }

    /// The blocks that may come to it, with repeats. They come from the label's uses, so they are always current.
    #[inline]
    pub fn predecessors(self) -> impl Iterator<Item = Self> + Clone {
        self.id().users().filter(|user| user.opcode().is_branch()).filter_map(InstRef::block)
    }

    /// The block after it in its function.
    #[inline]
    pub fn next(self) -> Option<Self> {
        self.module.get_block(self.data.next.key())
    }

    /// The block before it in its function.
    #[inline]
    pub fn previous(self) -> Option<Self> {
        self.module.get_block(self.data.previous.key())
    }
}

macro_rules! by_handle {
    ($($borrowed:ident),*) => {$(
        impl PartialEq for $borrowed<'_> {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.data.this == other.data.this
            }
        }

        impl Eq for $borrowed<'_> {}

        impl From<$borrowed<'_>> for Id {
            fn from(borrowed: $borrowed<'_>) -> Self {
                borrowed.id().id()
            }
        }

        impl std::fmt::Display for $borrowed<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.id().fmt(f)
            }
        }

        impl std::fmt::Debug for $borrowed<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    )*};
}
by_handle!(FunctionRef, BlockRef);
