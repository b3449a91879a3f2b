//! The order of instructions: where one goes, and the links that put it there.

use crate::module::Parent;
use crate::spec::{Op, Section};
use crate::{Block, Fault, Inst, Module};

/// Where an instruction goes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum At {
    /// Just before an instruction, and in its block unless that is a label.
    Before(Inst),
    /// Just after an instruction, and in its block.
    After(Inst),
    /// Just after a block's label.
    Start(Block),
    /// After everything in a block: the place for a block that has no terminator yet.
    End(Block),
    /// Before a block's merge instruction and terminator, or at its end if it has none.
    BeforeExit(Block),
    /// At the end of the section that the opcode belongs to, outside all functions.
    Global,
}

/// The instruction to follow, if any, and the parent to have.
pub(super) type Spot = (Option<Inst>, Parent);

impl Module {
    #[inline]
    pub(super) fn resolve(&self, at: At, opcode: Op) -> Result<Spot, Fault> {
        let after = |inst: Inst| (Some(inst), self.insts[inst].parent);
        let before = |inst: Inst| {
            let data = &self.insts[inst];
            let parent = match (data.opcode, data.parent) {
                (Op::Function | Op::GraphARM, _) => Parent::Module,
                (Op::Label, Parent::Block(block)) => Parent::Function(self.blocks[block].function),
                (_, parent) => parent,
            };
            (data.previous, parent)
        };
        Ok(match at {
            At::Before(inst) => before(inst),
            At::After(inst) if matches!(self.insts[inst].opcode, Op::FunctionEnd | Op::GraphEndARM) => {
                (Some(inst), Parent::Module)
            }
            At::After(inst) => after(inst),
            At::Start(block) => after(self.blocks[block].label),
            At::End(block) => after(self.blocks[block].last),
            At::BeforeExit(block) => {
                let block = self.block(block);
                block.merge().or(block.terminator()).map_or_else(|| after(block.data.last), |exit| before(exit.handle))
            }
            At::Global if opcode.is_terminator() || opcode.is_merge() || opcode == Op::Phi => {
                return Err(Fault::Misplaced(opcode));
            }
            At::Global => match self.section_ends.get(..=opcode.section() as usize) {
                Some(ends) => (ends.iter().rev().find_map(|&end| end), Parent::Module),
                None => (self.last, Parent::Module),
            },
        })
    }

    /// Puts an unlinked instruction into the order.
    #[inline]
    pub(super) fn link(&mut self, inst: Inst, (previous, parent): Spot) {
        let next = previous.map_or(&mut self.first, |previous| &mut self.insts[previous].next).replace(inst);
        *next.map_or(&mut self.last, |next| &mut self.insts[next].previous) = Some(inst);
        let data = &mut self.insts[inst];
        (data.previous, data.next, data.parent) = (previous, next, parent);
        let opcode = data.opcode;
        match parent {
            Parent::Block(block) if Some(self.blocks[block].last) == previous => self.blocks[block].last = inst,
            Parent::Module => self.extend_section(inst, opcode.section(), previous),
            _ => {}
        }
        self.touch(opcode, parent);
    }

    fn extend_section(&mut self, inst: Inst, section: Section, previous: Option<Inst>) {
        if let Some(ends) = self.section_ends.get_mut(..=section as usize)
            && ends.iter().rev().find_map(|&end| end) == previous
        {
            ends[section as usize] = Some(inst);
        }
    }

    /// Takes an instruction out of the order.
    #[inline]
    pub(super) fn unlink(&mut self, inst: Inst) {
        let data = &self.insts[inst];
        let (previous, next, parent, opcode) = (data.previous, data.next, data.parent, data.opcode);
        *previous.map_or(&mut self.first, |previous| &mut self.insts[previous].next) = next;
        *next.map_or(&mut self.last, |next| &mut self.insts[next].previous) = previous;
        match (parent, previous) {
            (Parent::Block(block), Some(previous)) if self.blocks[block].last == inst => {
                self.blocks[block].last = previous
            }
            (Parent::Function(function), Some(previous)) if self.functions[function].last == inst => {
                self.functions[function].last = previous;
            }
            (Parent::Module, _) => {
                if let Some(section) = self.section_ends.iter().position(|&end| end == Some(inst)) {
                    self.section_ends[section] = previous.filter(|_| !self.section_ends.contains(&previous));
                }
            }
            _ => {}
        }
        self.touch(opcode, parent);
    }

    /// Notes that an instruction changed, which outdates positions, and control flow if it has a part in that.
    #[inline(always)]
    pub(super) fn touch(&mut self, opcode: Op, parent: Parent) {
        self.edited = true;
        if self.indices.get().is_some() {
            self.indices.take();
        }
        if let Parent::Block(block) = parent
            && (opcode.is_terminator() || opcode.is_merge() || opcode == Op::Label)
        {
            let revision = &mut self.functions[self.blocks[block].function].revision;
            *revision = revision.wrapping_add(1);
        }
    }
}
