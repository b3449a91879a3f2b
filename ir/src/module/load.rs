//! Lifts a sequence of encoded instructions into a module.

use super::{BlockData, Facts, FunctionData, InstData, Parent, Pool};
use crate::spec::{Op, Section};
use crate::{Header, Id, IdMap, Inst, Module};
use slotmap::SlotMap;

/// Builds a [`Module`] over the words of its instructions. Readers of binaries and of text end here.
pub struct Loader {
    module: Module,
    at: usize,
    parent: Parent,
    section: Section,
}

impl Loader {
    /// Takes the words that follow the header. They become the module's operand pool as they are.
    pub fn new(header: Header, words: Vec<u32>) -> Self {
        // The bound is only a claim; the words limit how many ids there can be.
        let dense_ids = (header.bound as usize).min(words.len() + 64);
        let module = Module {
            header,
            insts: SlotMap::with_capacity_and_key(words.len() / 3),
            blocks: SlotMap::with_capacity_and_key(words.len() / 64),
            functions: SlotMap::with_key(),
            first: None,
            last: None,
            section_ends: Default::default(),
            ids: IdMap::with_dense_len(dense_ids),
            types: Default::default(),
            annotations: Default::default(),
            facts: Facts::default(),
            faults: Vec::new(),
            interned: None,
            edited: false,
            indices: Default::default(),
            spellings: IdMap::default(),
            pool: Pool::new(words),
        };
        Self { module, at: 0, parent: Parent::Module, section: Section::Capabilities }
    }

    /// The words that have not been lifted yet.
    #[inline]
    pub fn remaining(&self) -> &[u32] {
        &self.module.pool.words[self.at..]
    }

    /// Lifts the next instruction. One that cannot be decoded is kept, and listed by [`Module::faults`].
    ///
    /// # Panics
    /// If its word count is 0 or runs past the end: the caller checks the framing.
    #[inline]
    pub fn lift(&mut self) -> Inst {
        let module = &mut self.module;
        let first = module.pool.words[self.at];
        let (opcode, start) = (Op(first as u16), self.at + 1);
        let length = ((first >> 16) as u16).checked_sub(1).expect("an instruction has at least one word");
        self.at = start + usize::from(length);

        let decoded = module.decode(opcode, start, self.at);
        let previous = module.last;
        let data = InstData { start: start as u32, length, opcode, previous, next: None, parent: self.parent };
        let inst = module.insts.insert(data);
        *previous.map_or(&mut module.first, |previous| &mut module.insts[previous].next) = Some(inst);
        module.last = Some(inst);
        let defined = module.attach(inst, opcode, start, self.at);
        if let Err(fault) = decoded.and(defined) {
            module.faults.push((inst, fault));
        }
        let within_block = matches!(self.parent, Parent::Block(_));
        if !within_block || opcode.is_terminator() || is_structural(opcode) {
            self.nest(inst, opcode, previous);
        }
        inst
    }

    /// Opens and closes blocks and functions. In an invalid module, whatever opens one closes the one before.
    fn nest(&mut self, inst: Inst, opcode: Op, previous: Option<Inst>) {
        match (opcode, self.parent) {
            (Op::Function | Op::GraphARM, _) => {
                self.close_function(previous);
                let function =
                    self.module.functions.insert(FunctionData { first: inst, last: inst, numbered: 0, revision: 0 });
                self.section = Section::Functions;
                self.enter(inst, Parent::Function(function));
            }
            (_, Parent::Module) => {
                self.section = self.section.max(opcode.section());
                if let Some(end) = self.module.section_ends.get_mut(self.section as usize) {
                    *end = Some(inst);
                }
            }
            (Op::FunctionEnd | Op::GraphEndARM, _) => {
                self.close_block(previous);
                self.enter(inst, self.parent);
                self.close_function(Some(inst));
            }
            (Op::Label, _) => {
                self.close_block(previous);
                let Parent::Function(function) = self.parent else { return };
                let id = self.module.inst(inst).result().map_or(Id(0), |result| result.id());
                let numbered = &mut self.module.functions[function].numbered;
                let block =
                    self.module.blocks.insert(BlockData { id, label: inst, last: inst, function, number: *numbered });
                *numbered += 1;
                self.enter(inst, Parent::Block(block));
            }
            _ if opcode.is_terminator() => self.close_block(Some(inst)),
            _ => {}
        }
    }

    fn enter(&mut self, inst: Inst, parent: Parent) {
        self.parent = parent;
        self.module.insts[inst].parent = parent;
    }

    fn close_block(&mut self, last: Option<Inst>) {
        if let (Parent::Block(block), Some(last)) = (self.parent, last) {
            let block = &mut self.module.blocks[block];
            block.last = last;
            self.parent = Parent::Function(block.function);
        }
    }

    fn close_function(&mut self, last: Option<Inst>) {
        self.close_block(last);
        if let (Parent::Function(function), Some(last)) = (self.parent, last) {
            self.module.functions[function].last = last;
            self.parent = Parent::Module;
        }
    }

    /// The module of the instructions lifted so far.
    pub fn finish(mut self) -> Module {
        self.close_function(self.module.last);
        self.module.pool.truncate(self.at);
        self.module
    }
}

/// Whether the opcode opens or closes a function, or opens a block.
#[inline]
pub(crate) fn is_structural(opcode: Op) -> bool {
    matches!(opcode, Op::Label | Op::Function | Op::FunctionEnd | Op::GraphARM | Op::GraphEndARM)
}
