//! Lifts a sequence of encoded instructions into a module.

use super::{Arena, Facts, FunctionData, InstData, Link, Parent, Part, Pool, Step};
use crate::annotations::Annotations;
use crate::decode::Outline;
use crate::spec::{Op, Section};
use crate::{Fault, Header, Id, IdMap, Inst, Module};

/// Builds a [`Module`] over the words of its instructions. Readers of binaries and of text end here.
pub struct Loader {
    module: Module,
    parent: Parent,
    section: Section,
}

impl Loader {
    /// Takes the words that follow the header. They become the module's operand pool as they are.
    ///
    /// Spare capacity in `words` is taken as room for edits, and the other tables get as much, up to about their own size.
    #[inline]
    pub fn new(header: Header, words: Vec<u32>) -> Self {
        // The bound is only a claim; the words limit how many ids there can be.
        let dense_ids = (header.bound as usize).clamp(1, words.len() + 64);
        let spare = (words.capacity() - words.len()).min(words.len() + 4096);
        let module = Module {
            header,
            insts: Arena::with_capacity((words.len() + spare) / 3),
            blocks: Arena::with_capacity((words.len() + spare) / 48),
            functions: Arena::with_capacity(4),
            first: Link::NONE,
            last: Link::NONE,
            section_ends: Default::default(),
            ids: IdMap::with_room(dense_ids, spare / 4),
            types: Default::default(),
            annotations: Annotations::with_capacity((words.len() / 12).min(4096)),
            facts: Facts::default(),
            faults: Vec::new(),
            interned: None,
            places: None,
            distinct: IdMap::default(),
            spellings: IdMap::default(),
            pool: Pool::new(words, spare),
        };
        Self { module, parent: Parent::MODULE, section: Section::Capabilities }
    }

    /// Lifts every instruction. One that cannot be decoded is kept, and listed by [`Module::faults`].
    ///
    /// # Errors
    /// The place and the value of a word that cannot start an instruction, since its count is 0 or runs past the end.
    #[inline]
    pub fn lift(mut self) -> Result<Module, (usize, u32)> {
        let mut at = 0;
        loop {
            let from = at;
            at = self.lift_run::<true>(at);
            at = self.lift_run::<false>(at);
            match self.module.pool.words.get(at) {
                None => return Ok(self.finish()),
                Some(&first) if at == from => return Err((at, first)),
                Some(_) => {}
            }
        }
    }

    /// Lifts whole instructions for as long as they are outside functions, or else inside one.
    #[inline(never)]
    fn lift_run<const GLOBAL: bool>(&mut self, mut at: usize) -> usize {
        while (self.parent == Parent::MODULE) == GLOBAL
            && let Some(&first) = self.module.pool.words.get(at)
            && let end = at + (first >> 16) as usize
            && at < end
            && end <= self.module.pool.words.len()
        {
            self.lift_one::<GLOBAL>(Op(first as u16), at + 1, end);
            at = end;
        }
        at
    }

    #[inline(always)]
    fn lift_one<const GLOBAL: bool>(&mut self, opcode: Op, start: usize, end: usize) {
        let outline =
            self.module.decode::<false>(opcode, start, end).unwrap_or_else(|fault| self.note_fault(fault, start..end));
        let (module, parent) = (&mut self.module, self.parent);
        let data = module.link_uses::<false>(InstData::new(opcode, start, end, outline));
        // The arena fills its slots in order, so the neighbours are known already.
        let slot = module.insts.vacancy().slot();
        let (previous, next) = (Link::to_slot(slot - 1), Link::to_slot(slot + 1));
        let inst = module.insts.insert(InstData { previous, next, parent, ..data });
        let step = Step::of(opcode);
        match module.define(inst, &data) {
            Ok(()) => module.index(inst, &data, step.index),
            Err(id) => self.note_redefinition(inst, id),
        }
        if step.part >= Part::Terminator {
            self.nest(inst, data.opcode, previous);
        } else if GLOBAL {
            self.extend_section(inst, step.section);
        }
    }

    /// Notes the fault of the instruction that is about to be added, and outlines as much of it as was decoded.
    #[cold]
    fn note_fault(&mut self, fault: Fault, words: std::ops::Range<usize>) -> Outline {
        self.module.faults.push((self.module.insts.vacancy(), fault));
        Outline::of(&self.module.pool.tags[words])
    }

    #[cold]
    fn note_redefinition(&mut self, inst: Link<Inst>, id: Id) {
        if self.module.faults.last().is_none_or(|last| last.0 != inst) {
            self.module.faults.push((inst, Fault::bad_result(id)));
        }
    }

    #[inline(always)]
    fn extend_section(&mut self, inst: Link<Inst>, section: Section) {
        self.section = self.section.max(section);
        if let Some(end) = self.module.section_ends.get_mut(self.section as usize) {
            *end = inst;
        }
    }

    /// Opens and closes blocks and functions. In an invalid module, whatever opens one closes the one before.
    #[inline]
    fn nest(&mut self, inst: Link<Inst>, opcode: Op, previous: Link<Inst>) {
        match opcode {
            Op::Function | Op::GraphARM => {
                self.close_function(previous);
                let function = self.module.functions.insert(FunctionData::new(self.module.functions.vacancy(), inst));
                self.section = Section::Functions;
                self.enter(inst, function.into());
            }
            _ if self.parent == Parent::MODULE => self.extend_section(inst, Section::Globals),
            Op::FunctionEnd | Op::GraphEndARM => {
                self.close_block(previous);
                self.enter(inst, self.parent);
                self.close_function(inst);
            }
            Op::Label => {
                self.close_block(previous);
                let id = self.module.linked(inst).id();
                let block = self.module.open_block(self.parent.function(), inst, id, None);
                self.module.ids[id].note_block(inst, block);
                self.enter(inst, block.into());
            }
            _ => self.close_block(inst),
        }
    }

    #[inline]
    fn enter(&mut self, inst: Link<Inst>, parent: Parent) {
        self.parent = parent;
        self.module.insts[inst].parent = parent;
    }

    #[inline]
    fn close_block(&mut self, last: Link<Inst>) {
        if let Some(block) = self.module.blocks.get_mut(self.parent.block()) {
            block.last = last;
            self.parent = block.function.into();
        }
    }

    fn close_function(&mut self, last: Link<Inst>) {
        self.close_block(last);
        if let Some(function) = self.module.functions.get_mut(self.parent.function()) {
            function.last = last;
            self.parent = Parent::MODULE;
        }
    }

    #[inline]
    pub(super) fn finish(mut self) -> Module {
        let last = Link::to_slot(self.module.insts.len() as u32);
        self.close_function(last);
        if let Some(data) = self.module.insts.get_mut(last) {
            data.next = Link::NONE;
            (self.module.first, self.module.last) = (Link::to_slot(1), last);
        }
        self.module
    }
}
