//! The list of each function's blocks. It follows the order of their labels.

use super::{BlockData, Link};
use crate::{Block, Function, Id, Inst, Module};

impl Module {
    /// Adds the block that `label` starts, after `after` or else last. The label's own data is left alone.
    #[inline(always)]
    pub(crate) fn open_block(
        &mut self,
        function: Link<Function>,
        label: Link<Inst>,
        id: Id,
        after: Option<Block>,
    ) -> Link<Block> {
        let (this, data) = (self.blocks.vacancy(), &mut self.functions[function]);
        let (previous, number) = (after.map_or(data.last_block, Link::from), data.numbered);
        data.numbered += 1;
        let next = self.list_block(function, this, previous);
        self.blocks.insert(BlockData { this, id, label, last: label, function, previous, next, number })
    }

    /// Makes room for a block after `previous`, and gives the one that must follow it.
    #[inline(always)]
    pub(crate) fn list_block(
        &mut self,
        function: Link<Function>,
        block: Link<Block>,
        previous: Link<Block>,
    ) -> Link<Block> {
        let data = &mut self.functions[function];
        let next =
            std::mem::replace(self.blocks.get_mut(previous).map_or(&mut data.first_block, |it| &mut it.next), block);
        *self.blocks.get_mut(next).map_or(&mut data.last_block, |it| &mut it.previous) = block;
        next
    }

    pub(crate) fn unlist_block(&mut self, block: Link<Block>) {
        let BlockData { function, previous, next, .. } = self.blocks[block];
        let data = &mut self.functions[function];
        *self.blocks.get_mut(previous).map_or(&mut data.first_block, |it| &mut it.next) = next;
        *self.blocks.get_mut(next).map_or(&mut data.last_block, |it| &mut it.previous) = previous;
    }
}
