//! Adding, moving and removing whole blocks and functions.

use crate::module::{BlockData, FunctionData, Link};
use crate::spec::{FunctionControl, Op, Section};
use crate::{Block, Fault, Function, Id, Inst, InstRef, Module};

impl Module {
    /// Adds a function with no parameters and no blocks, before `before` or else after all others.
    ///
    /// Parameters are inserted after its first instruction.
    pub fn add_function(
        &mut self,
        id: Id,
        function_type: Id,
        control: FunctionControl,
        before: Option<Function>,
    ) -> Result<Function, Fault> {
        let mut previous = before.map_or(self.last, |before| self.insts[self.functions[before].first].previous);
        if before.is_none() && self.has_capability(crate::spec::Capability::GraphARM) {
            let is_graph = |inst: &InstRef<'_>| matches!(inst.opcode(), Op::GraphARM | Op::GraphEntryPointARM);
            previous = self.section(Section::Functions).find(is_graph).map_or(previous, |graph| graph.data.previous);
        }
        let returns = self.id(function_type).as_type().return_type().id();
        let function = self.functions.insert(FunctionData::new(self.functions.vacancy(), Link::NONE));
        let parent = function.into();
        let first = self.create((previous, parent), Op::Function, &[returns.0, id.0], &[control.0, function_type.0]);
        let first = first.inspect_err(|_| self.functions.remove(function))?;
        let last = self.create((first, parent), Op::FunctionEnd, &[], &[])?;
        let data = &mut self.functions[function];
        (data.first, data.last) = (first, last);
        Ok(function.key())
    }

    /// Adds an empty block labelled `id`, just after `after` or else at the function's end.
    pub fn add_block(&mut self, function: Function, id: Id, after: Option<Block>) -> Result<Block, Fault> {
        let previous = self.block_spot(function, after)?;
        let (data, label) = (self.encode(Op::Label, &[id.0], &[], Link::NONE)?, self.insts.vacancy());
        let block = self.open_block(function.into(), label, id, after);
        self.add(data, (previous, block.into()));
        self.ids[id].note_block(label, block);
        Ok(block.key())
    }

    #[inline]
    fn block_spot(&self, function: Function, after: Option<Block>) -> Result<Link<Inst>, Fault> {
        let spot = match after {
            Some(after) => Some(self.block(after)).filter(|after| after.is_in(function)).map(|after| after.data.last),
            None => Some(self.function(function).last())
                .filter(|end| end.opcode() == Op::FunctionEnd)
                .map(|end| end.data.previous),
        };
        spot.ok_or(Fault::Misplaced(Op::Label))
    }

    /// Moves a block within its function, to just after `after` or else to the end, in O(1).
    pub fn move_block(&mut self, block: Block, after: Option<Block>) -> Result<(), Fault> {
        let BlockData { label, last, function, .. } = self.blocks[block];
        let previous = self.block_spot(function.key(), after)?;
        if previous == last {
            return Ok(());
        }
        let (before, behind) = (self.insts[label].previous, self.insts[last].next);
        if !behind.is_some() {
            return Err(Fault::Misplaced(Op::Label));
        }
        self.join(before, behind);
        self.join(last, self.insts[previous].next);
        self.join(previous, label);
        let block = Link::from(block);
        self.touch(Op::Label, block.into());
        self.unlist_block(block);
        let previous = after.map_or(self.functions[function].last_block, Link::from);
        let next = self.list_block(function, block, previous);
        (self.blocks[block].previous, self.blocks[block].next) = (previous, next);
        Ok(())
    }

    fn join(&mut self, previous: Link<Inst>, next: Link<Inst>) {
        *self.link_after(previous) = next;
        *self.link_before(next) = previous;
    }

    /// Moves `first` and everything after it in its block to the end of `target`. Phis are not updated.
    pub fn move_tail(&mut self, first: Inst, target: Block) -> Result<(), Fault> {
        let inst = self.inst(first);
        let source = inst.block().filter(|source| source.handle() != target && inst.opcode() != Op::Label);
        let last = source.ok_or(Fault::Misplaced(inst.opcode()))?.data.last;
        let (first, source, target) = (Link::from(first), inst.data.parent, Link::from(target));
        let (before, behind) = (self.insts[first].previous, self.insts[last].next);
        self.join(before, behind);
        self.blocks[source.block()].last = before;
        let previous = std::mem::replace(&mut self.blocks[target].last, last);
        self.join(last, self.insts[previous].next);
        self.join(previous, first);
        let mut inst = previous;
        while inst != last {
            inst = self.insts[inst].next;
            self.insts[inst].parent = target.into();
        }
        let opcode = self.insts[last].opcode;
        self.touch(opcode, source);
        self.touch(opcode, target.into());
        Ok(())
    }

    /// Removes a block with its instructions. Branches and phis that name it stay as they are.
    pub fn remove_block(&mut self, block: Block) {
        while self.blocks[block].last != self.blocks[block].label {
            self.erase(self.blocks[block].last);
        }
        self.erase(self.blocks[block].label);
        self.unlist_block(block.into());
        self.blocks.remove(block.into());
    }

    /// Removes a function with everything in it. Calls to it stay as they are.
    pub fn remove_function(&mut self, function: Function) {
        let first = self.functions[function].first;
        while self.functions[function].last != first {
            let last = self.functions[function].last;
            match self.linked(last).block() {
                Some(block) => {
                    let before = block.label().data.previous;
                    self.remove_block(block.handle());
                    self.functions[function].last = before;
                }
                None => self.erase(last),
            }
        }
        self.erase(first);
        self.functions.remove(function.into());
    }
}
