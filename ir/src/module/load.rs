//! Lifts a sequence of encoded instructions into a module.

use super::{BlockData, Facts, FunctionData, InstData, Parent, Pool, is_indexed};
use crate::annotations::Annotations;
use crate::spec::{Op, Section};
use crate::{Header, Id, IdMap, Inst, Module};
use slotmap::{KeyData, SlotMap};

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
        let dense_ids = (header.bound as usize).clamp(1, words.len() + 64);
        let module = Module {
            header,
            insts: SlotMap::with_capacity_and_key(words.len() / 3),
            blocks: SlotMap::with_capacity_and_key(words.len() / 48),
            functions: SlotMap::with_capacity_and_key(4),
            first: None,
            last: None,
            section_ends: Default::default(),
            ids: IdMap::with_dense_len(dense_ids),
            types: Default::default(),
            annotations: Annotations::with_capacity((words.len() / 12).min(4096)),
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
    #[inline(always)]
    pub fn lift(&mut self) -> Inst {
        let module = &mut self.module;
        let first = module.pool.words[self.at];
        let (opcode, start) = (Op(first as u16), self.at + 1);
        let length = ((first >> 16) as u16).checked_sub(1).expect("an instruction has at least one word");
        self.at = start + usize::from(length);

        if let Err(fault) = module.decode(opcode, start, self.at) {
            module.faults.push((handle_of(module.insts.len() + 1), fault));
        }
        // The arena fills its slots in order, so the neighbours' handles are known beforehand.
        let number = module.insts.len() + 1;
        let (previous, next) = (module.last, Some(handle_of(number + 1)));
        let inst =
            module.insts.insert(InstData { start: start as u32, length, opcode, previous, next, parent: self.parent });
        debug_assert_eq!(inst, handle_of(number));
        module.last = Some(inst);
        module.pool.set_first_owner(start, inst);

        let step = Step::of(opcode);
        match module.define(inst, opcode, start) {
            Ok(()) if step.is_indexed => module.index(inst, opcode),
            Err(fault) if module.faults.last().is_none_or(|last| last.0 != inst) => module.faults.push((inst, fault)),
            _ => {}
        }
        if step.nests {
            self.nest(inst, opcode, previous);
        } else if self.parent == Parent::Module {
            self.section = self.section.max(step.section);
            if let Some(end) = module.section_ends.get_mut(self.section as usize) {
                *end = Some(inst);
            }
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
                self.section = self.section.max(Section::Globals);
                self.module.section_ends.get_mut(self.section as usize).into_iter().for_each(|end| *end = Some(inst));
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
        let module = &mut self.module;
        if let Some(last) = module.last {
            (module.first, module.insts[last].next) = (Some(handle_of(1)), None);
        }
        module.pool.truncate(self.at);
        module.pool.link_all(&mut module.ids);
        self.module
    }
}

/// Whether the opcode opens or closes a function, or opens a block.
#[inline]
pub(crate) const fn is_structural(opcode: Op) -> bool {
    matches!(opcode, Op::Label | Op::Function | Op::FunctionEnd | Op::GraphARM | Op::GraphEndARM)
}

/// The handle of the instruction in a slot that has had no other.
#[inline]
fn handle_of(slot: usize) -> Inst {
    KeyData::from_ffi(1 << 32 | slot as u64).into()
}

/// What lifting an opcode takes, beyond decoding it.
#[derive(Clone, Copy)]
#[repr(align(4))]
struct Step {
    is_indexed: bool,
    nests: bool,
    section: Section,
}

impl Step {
    #[inline]
    fn of(opcode: Op) -> Self {
        static COMMON: [Step; 512] = {
            let (mut steps, mut opcode) = ([Step::new(Op::Nop); _], 0);
            while opcode < steps.len() {
                steps[opcode] = Step::new(Op(opcode as u16));
                opcode += 1;
            }
            steps
        };
        COMMON.get(usize::from(opcode.0)).copied().unwrap_or_else(|| Self::new(opcode))
    }

    #[inline(never)]
    const fn new(opcode: Op) -> Self {
        Self {
            is_indexed: is_indexed(opcode),
            nests: opcode.is_terminator() || is_structural(opcode),
            section: opcode.section(),
        }
    }
}
