//! Splitting, merging and removing blocks, and redirecting edges, with phis kept right.

use crate::analysis::source::Markers;
use crate::spec::{Op, ShaderDebug};
use crate::{At, Block, BlockRef, Fault, Id, Inst, InstRef, Module, view};

impl Module {
    /// Moves `first` and all that follows it into a new block, to which the old one then branches.
    ///
    /// Lines and scopes are kept. A loop header keeps its `OpLoopMerge`, and a loop of one block gets the new block
    /// as its continue target. This takes time for what it moves and, where there are lines, for what it leaves.
    pub fn split_block(&mut self, first: Inst) -> Result<Block, Fault> {
        let markers = if self.may_have_markers() { Markers::at(self.inst(first)) } else { Markers::default() };
        self.split_block_under(first, markers)
    }

    /// As [`Module::split_block`], for a caller that knows the markers in force at `first`.
    pub fn split_block_under(&mut self, first: Inst, markers: Markers) -> Result<Block, Fault> {
        let inst = self.inst(first);
        let inst = inst.previous().filter(|before| before.opcode().is_merge()).unwrap_or(inst);
        let is_movable = !matches!(inst.opcode(), Op::Label | Op::Phi) && !inst.opcode().is_variable();
        let block = inst.block().filter(|_| is_movable).ok_or(Fault::Misplaced(inst.opcode()))?;
        let loop_merge = block.merge().filter(|merge| merge.opcode() == Op::LoopMerge).map(InstRef::handle);
        let continues_itself = block.continue_target() == Some(block.id());
        let (first, old, old_id, function) =
            (inst.handle(), block.handle(), block.id().id(), block.function().handle());

        let id = self.fresh_id();
        let new = self.add_block(function, id, Some(old))?;
        self.move_tail(first, new)?;
        self.switch_markers(first, Markers::default(), markers)?;
        self.rename_phi_parent(old_id, id)?;
        // A function's debug definition must stay in its first block.
        let is_definition = |inst: &InstRef<'_>| inst.debug_op() == Some(ShaderDebug::DebugFunctionDefinition);
        for definition in self.block(new).instructions().filter(is_definition).map(InstRef::handle).collect::<Vec<_>>()
        {
            self.relocate(definition, At::End(old))?;
        }
        if let Some(loop_merge) = loop_merge {
            self.relocate(loop_merge, At::End(old))?;
            if continues_itself {
                self.set_operand(loop_merge, 1, id.0)?;
            }
        }
        self.insert(At::End(old), Op::Branch, &[id.0])?;
        Ok(new)
    }

    /// Makes the phis that have a value for coming from `old` have it for coming from `new` instead.
    pub fn rename_phi_parent(&mut self, old: Id, new: Id) -> Result<(), Fault> {
        self.replace_uses_where(old, new, |operand| operand.inst().opcode() == Op::Phi)
    }

    /// Appends to a block the one that it branches to, which must have no other predecessor.
    ///
    /// That block's phis give way to their values, and what named its label names this block. Lines and scopes are
    /// kept. An `OpLoopMerge` stays before the terminator, so the two blocks cannot both be headers.
    pub fn merge_blocks(&mut self, block: Block) -> Result<(), Fault> {
        let first = self.block(block);
        let branch = first.last().cast::<view::Branch>().ok_or(Fault::Misplaced(first.last().opcode()))?;
        let second = branch.target_label().as_block().filter(|&second| {
            second != first
                && second.terminator().is_some()
                && second.predecessors().nth(1).is_none()
                && (first.merge().is_none() || second.merge().is_none())
        });
        let second = second.ok_or(Fault::Misplaced(Op::Label))?;
        let (branch, loop_merge) = (branch.handle(), first.merge().map(InstRef::handle));
        let (first_id, second_id, second) = (first.id().id(), second.id().id(), second.handle());

        let phis = self.block(second).phis().map(|phi| (phi.handle(), phi.id()));
        for (phi, id) in phis.collect::<Vec<_>>() {
            let value = view::Phi(self.inst(phi)).variables().next().map_or(id, |(value, _)| value.id());
            self.replace_all_uses(id, value)?;
            self.remove(phi);
        }
        self.remove(branch);
        let start = self.block(second).label().next().ok_or(Fault::Misplaced(Op::Label))?.handle();
        self.move_tail(start, block)?;
        self.end_markers(start)?;
        if let Some(loop_merge) = loop_merge {
            self.relocate(loop_merge, At::Before(self.block(block).last().handle()))?;
        }
        self.replace_all_uses(second_id, first_id)?;
        self.remove_block(second);
        Ok(())
    }

    /// Makes `from` go to `new` wherever it went to `old`.
    ///
    /// The phis of `old` lose their values for `from`. Those of `new` get what `value` gives, unless `from` went
    /// there already.
    pub fn redirect_edge(
        &mut self,
        from: Block,
        old: Block,
        new: Block,
        value: impl FnMut(&mut Module, Inst) -> Result<Id, Fault>,
    ) -> Result<(), Fault> {
        let (source, old_id, new_id) = (self.block(from), self.block(old).id(), self.block(new).id());
        let edges = source.targets().filter(|&target| target == old_id).filter_map(|target| target.operand());
        let positions: Vec<usize> = edges.map(|operand| operand.position()).collect();
        let is_new_edge = !positions.is_empty() && source.targets().all(|target| target != new_id);
        let (terminator, new_id) = (source.last().handle(), new_id.id());
        positions.into_iter().try_for_each(|position| self.set_operand(terminator, position, new_id.0))?;
        if is_new_edge {
            self.extend_phis(new, from, value)?;
        }
        self.prune_phis(old)
    }

    /// Gives each phi of `block` the value that `value` chooses for it, for coming from `from`.
    pub fn extend_phis(
        &mut self,
        block: Block,
        from: Block,
        mut value: impl FnMut(&mut Module, Inst) -> Result<Id, Fault>,
    ) -> Result<(), Fault> {
        let from = self.block(from).id().id();
        for phi in self.block(block).phis().map(|phi| phi.handle()).collect::<Vec<_>>() {
            let pair = [value(self, phi)?.0, from.0];
            self.replace(phi, Op::Phi, &[self.inst(phi).words(), &pair].concat())?;
        }
        Ok(())
    }

    /// Takes out of a block's phis the values for blocks that no longer lead to it.
    pub fn prune_phis(&mut self, block: Block) -> Result<(), Fault> {
        let block = self.block(block);
        let phis: Vec<Inst> = block.phis().map(|phi| phi.handle()).collect();
        if phis.is_empty() {
            return Ok(());
        }
        let mut parents: Vec<Id> = block.predecessors().map(Id::from).collect();
        parents.sort_unstable();
        for phi in phis {
            let old = view::Phi(self.inst(phi));
            let kept = old.variables().filter(|(_, parent)| parents.binary_search(&parent.id()).is_ok());
            let mut words = vec![old.ty().id().0, old.id().0];
            words.extend(kept.flat_map(|(value, parent)| [value.id().0, parent.id().0]));
            if words.len() < old.words().len() {
                self.replace(phi, Op::Phi, &words)?;
            }
        }
        Ok(())
    }

    /// Removes blocks, and their values from the phis of the blocks that they led to.
    ///
    /// Other uses of their labels and results are for the caller to remove. This refuses a module with faults.
    pub fn delete_blocks(&mut self, blocks: &[Block]) -> Result<(), Fault> {
        self.refuse_opaque_words()?;
        let mut successors: Vec<Block> =
            blocks.iter().flat_map(|&block| self.block(block).successors()).map(BlockRef::handle).collect();
        successors.sort_unstable();
        successors.dedup();
        blocks.iter().for_each(|&block| self.remove_block(block));
        successors.retain(|&block| self.get_block(block).is_some());
        successors.into_iter().try_for_each(|block| self.prune_phis(block))
    }
}
