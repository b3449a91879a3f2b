//! Adding, moving and removing whole blocks and functions.

use super::order::Spot;
use crate::module::{BlockData, FunctionData, Parent};
use crate::spec::{FunctionControl, Op, Section};
use crate::{At, Block, Fault, Function, Id, Inst, InstRef, Module};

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
        let data = FunctionData { first: Inst::default(), last: Inst::default(), numbered: 0, revision: 0 };
        let function = self.functions.insert(data);
        let parent = Parent::Function(function);
        let first = self.create((previous, parent), Op::Function, &[returns.0, id.0], &[control.0, function_type.0]);
        let first = first.inspect_err(|_| _ = self.functions.remove(function))?;
        let last = self.create((Some(first), parent), Op::FunctionEnd, &[], &[])?;
        let data = &mut self.functions[function];
        (data.first, data.last) = (first, last);
        Ok(function)
    }

    /// Adds an empty block labelled `id`, just after `after` or else at the function's end.
    pub fn add_block(&mut self, function: Function, id: Id, after: Option<Block>) -> Result<Block, Fault> {
        let previous = self.block_spot(function, after)?;
        let number = self.functions[function].numbered;
        let block =
            self.blocks.insert(BlockData { id, label: Inst::default(), last: Inst::default(), function, number });
        let label = self.create((previous, Parent::Block(block)), Op::Label, &[id.0], &[]);
        let label = label.inspect_err(|_| _ = self.blocks.remove(block))?;
        let data = &mut self.blocks[block];
        (data.label, data.last) = (label, label);
        self.functions[function].numbered += 1;
        Ok(block)
    }

    fn block_spot(&self, function: Function, after: Option<Block>) -> Result<Option<Inst>, Fault> {
        let end = self.function(function).last();
        match after.map(|after| self.block(after)) {
            Some(after) if after.is_in(function) => Ok(Some(after.data.last)),
            None if end.opcode() == Op::FunctionEnd => Ok(end.data.previous),
            _ => Err(Fault::Misplaced(Op::Label)),
        }
    }

    /// Moves a block within its function, to just after `after` or else to the end, in O(1).
    pub fn move_block(&mut self, block: Block, after: Option<Block>) -> Result<(), Fault> {
        let BlockData { label, last, function, .. } = self.blocks[block];
        let Some(previous) = self.block_spot(function, after)?.filter(|&previous| previous != last) else {
            return Ok(());
        };
        let (Some(before), Some(behind)) = (self.insts[label].previous, self.insts[last].next) else {
            return Err(Fault::Misplaced(Op::Label));
        };
        self.join(before, Some(behind));
        self.join(last, self.insts[previous].next);
        self.join(previous, Some(label));
        self.touch(Op::Label, Parent::Block(block));
        Ok(())
    }

    fn join(&mut self, previous: Inst, next: Option<Inst>) {
        self.insts[previous].next = next;
        *next.map_or(&mut self.last, |next| &mut self.insts[next].previous) = Some(previous);
    }

    /// Moves `first` and everything after it in its block to the end of `target`. Phis are not updated.
    pub fn move_tail(&mut self, first: Inst, target: Block) -> Result<(), Fault> {
        let inst = self.inst(first);
        let source = inst.block().filter(|source| source.handle() != target && inst.opcode() != Op::Label);
        let last = source.ok_or(Fault::Misplaced(inst.opcode()))?.data.last;
        let mut next = Some(first);
        while let Some(inst) = next {
            next = self.insts[inst].next.filter(|_| inst != last);
            self.unlink(inst);
            let spot: Spot = self.resolve(At::End(target), Op::Nop)?;
            self.link(inst, spot);
        }
        Ok(())
    }

    /// Removes a block with its instructions. Branches and phis that name it stay as they are.
    pub fn remove_block(&mut self, block: Block) {
        while self.blocks[block].last != self.blocks[block].label {
            self.erase(self.blocks[block].last);
        }
        self.erase(self.blocks[block].label);
        self.blocks.remove(block);
    }

    /// Removes a function with everything in it. Calls to it stay as they are.
    pub fn remove_function(&mut self, function: Function) {
        let first = self.functions[function].first;
        while self.functions[function].last != first {
            let last = self.functions[function].last;
            match self.insts[last].parent {
                Parent::Block(block) => {
                    let before = self.insts[self.blocks[block].label].previous;
                    self.remove_block(block);
                    self.functions[function].last = before.unwrap_or(first);
                }
                _ => self.erase(last),
            }
        }
        self.erase(first);
        self.functions.remove(function);
    }
}
