//! The order of instructions: where one goes, and the links that put it there.

use crate::module::{Link, Parent, Part, Step, last_of};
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
pub(super) type Spot = (Link<Inst>, Parent);

impl Module {
    #[inline]
    pub(super) fn resolve(&self, at: At, opcode: Op) -> Result<Spot, Fault> {
        let after = |inst: Link<Inst>| (inst, self.insts[inst].parent);
        let before = |inst: Link<Inst>| {
            let data = &self.insts[inst];
            let parent = match data.opcode {
                Op::Function | Op::GraphARM => Parent::MODULE,
                Op::Label => self.blocks.get(data.parent.block()).map_or(data.parent, |block| block.function.into()),
                _ => data.parent,
            };
            (data.previous, parent)
        };
        Ok(match at {
            At::Before(inst) => before(inst.into()),
            At::After(inst) if matches!(self.insts[inst].opcode, Op::FunctionEnd | Op::GraphEndARM) => {
                (inst.into(), Parent::MODULE)
            }
            At::After(inst) => after(inst.into()),
            At::Start(block) => after(self.blocks[block].label),
            At::End(block) => self.end_of(block),
            At::BeforeExit(block) => {
                let block = self.block(block);
                block.merge().or(block.terminator()).map_or_else(|| after(block.data.last), |exit| before(exit.link()))
            }
            At::Global if opcode.is_terminator() || opcode.is_merge() || opcode == Op::Phi => {
                return Err(Fault::Misplaced(opcode));
            }
            At::Global => {
                (self.section_ends.get(..=opcode.section() as usize).map_or(self.last, last_of), Parent::MODULE)
            }
        })
    }

    #[inline]
    pub(super) fn end_of(&self, block: Block) -> Spot {
        (self.blocks[block].last, Link::from(block).into())
    }

    /// The link to what follows an instruction, or for none to the first.
    #[inline(always)]
    pub(super) fn link_after(&mut self, inst: Link<Inst>) -> &mut Link<Inst> {
        let Some(data) = self.insts.get_mut(inst) else {
            std::hint::cold_path();
            return &mut self.first;
        };
        &mut data.next
    }

    /// The link to what precedes an instruction, or for none to the last.
    #[inline(always)]
    pub(super) fn link_before(&mut self, inst: Link<Inst>) -> &mut Link<Inst> {
        let Some(data) = self.insts.get_mut(inst) else {
            std::hint::cold_path();
            return &mut self.last;
        };
        &mut data.previous
    }

    /// Makes room for an instruction in the order, and gives the one that must follow it.
    #[inline(always)]
    pub(super) fn splice(&mut self, inst: Link<Inst>, opcode: Op, (previous, parent): Spot) -> Link<Inst> {
        let next = std::mem::replace(self.link_after(previous), inst);
        *self.link_before(next) = inst;
        match self.blocks.get_mut(parent.block()) {
            Some(block) if block.last == previous => block.last = inst,
            None if parent == Parent::MODULE => self.extend_section(inst, opcode.section(), previous),
            _ => {}
        }
        self.touch(opcode, parent);
        next
    }

    fn extend_section(&mut self, inst: Link<Inst>, section: Section, previous: Link<Inst>) {
        if let Some(ends) = self.section_ends.get_mut(..=section as usize)
            && last_of(ends) == previous
        {
            ends[section as usize] = inst;
        }
    }

    /// Takes an instruction out of the order.
    #[inline]
    pub(super) fn unlink(&mut self, inst: Link<Inst>) {
        let data = &self.insts[inst];
        let (previous, next, parent, opcode) = (data.previous, data.next, data.parent, data.opcode);
        *self.link_after(previous) = next;
        *self.link_before(next) = previous;
        let in_block = self.blocks.get_mut(parent.block()).map(|block| &mut block.last);
        match in_block.or_else(|| Some(&mut self.functions.get_mut(parent.function())?.last)) {
            Some(last) if *last == inst && previous.is_some() => *last = previous,
            Some(_) => {}
            None => {
                if let Some(section) = self.section_ends.iter().position(|&end| end == inst) {
                    self.section_ends[section] =
                        if self.section_ends.contains(&previous) { Link::NONE } else { previous };
                }
            }
        }
        self.touch(opcode, parent);
    }

    /// Notes that an instruction changed, which outdates places, and control flow if it has a part in that.
    #[inline(always)]
    pub(super) fn touch(&mut self, opcode: Op, parent: Parent) {
        self.touch_part(Step::of(opcode).part, parent);
    }

    #[inline(always)]
    pub(super) fn touch_part(&mut self, part: Part, parent: Parent) {
        if self.places.as_ref().is_none_or(|places| places.get().is_some()) {
            self.forget_places();
        }
        if part != Part::None
            && let Some(block) = self.blocks.get(parent.block())
        {
            let revision = &mut self.functions[block.function].revision;
            *revision = revision.wrapping_add(1);
        }
    }

    #[cold]
    fn forget_places(&mut self) {
        self.places = Some(Box::default());
    }
}
