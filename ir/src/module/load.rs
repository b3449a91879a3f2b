//! Lifts a sequence of encoded instructions into a module.

use super::index::define;
use super::{BlockData, Facts, FunctionData, InstData, Parent, Pool, is_indexed};
use crate::annotations::Annotations;
use crate::decode::{SPARE_TAGS, Tag, Template};
use crate::spec::{Op, OpcodeTable, Section};
use crate::{Header, IdMap, Inst, Module};
use slotmap::{KeyData, SlotMap};

/// Builds a [`Module`] over the words of its instructions. Readers of binaries and of text end here.
pub struct Loader {
    module: Module,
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
        Self { module, parent: Parent::Module, section: Section::Capabilities }
    }

    /// Lifts every instruction. One that cannot be decoded is kept, and listed by [`Module::faults`].
    ///
    /// # Errors
    /// The place and the value of a word that cannot start an instruction, since its count is 0 or runs past the end.
    pub fn lift(mut self) -> Result<Module, (usize, u32)> {
        let mut at = 0;
        loop {
            if self.parent != Parent::Module {
                at = self.lift_plain(at);
            }
            let Some(&first) = self.module.pool.words.get(at) else { return Ok(self.finish()) };
            let end = at + (first >> 16) as usize;
            if end == at || end > self.module.pool.words.len() {
                return Err((at, first));
            }
            self.lift_one(Op(first as u16), at + 1, end);
            at = end;
        }
    }

    /// Lifts instructions in a function for as long as they fit their templates and concern no index or block. Most
    /// do, and with nothing else to call the arrays stay in registers.
    #[inline(never)]
    fn lift_plain(&mut self, mut at: usize) -> usize {
        let (parent, Module { pool, insts, ids, .. }) = (self.parent, &mut self.module);
        let (words, tags, links) = pool.parts();
        while let Some([first, operands @ ..]) = words.get(at..).and_then(<[u32]>::first_chunk::<{ SPARE_TAGS + 1 }>) {
            let (opcode, length) = (Op(*first as u16), ((first >> 16) as usize).wrapping_sub(1));
            let template = Template::for_opcode(opcode);
            let Some(operands) =
                operands.get(..length).filter(|operands| STEPS.get(opcode).is_plain && template.fits(operands))
            else {
                break;
            };
            let defined = match (template.results, operands) {
                (2, [ty, id, ..]) => define(ids, handle_of(insts.len() + 1), opcode, &[*ty, *id]),
                (0, _) => Ok(()),
                _ => break,
            };
            if defined.is_err() {
                break;
            }
            let tags = &mut tags[at..at + SPARE_TAGS + 2];
            tags[1..=SPARE_TAGS].copy_from_slice(&template.tags);
            tags[1 + length] = Tag::OPAQUE;
            links[at] = append(insts, opcode, at + 1, length, parent);
            at += 1 + length;
        }
        at
    }

    #[inline(always)]
    fn lift_one(&mut self, opcode: Op, start: usize, end: usize) {
        let module = &mut self.module;
        let decoded = module.decode(opcode, start, end);
        let slot = append(&mut module.insts, opcode, start, end - start, self.parent);
        module.pool.parts().2[start - 1] = slot;
        let (inst, step) = (handle_of(slot as usize), *STEPS.get(opcode));
        let defined = module.define(inst, opcode, start);
        if step.is_indexed && defined.is_ok() {
            module.index(inst, opcode, step.section, start..end);
        }
        if let Err(fault) = decoded.and(defined) {
            module.faults.push((inst, fault));
        }
        if step.nests {
            self.nest(inst, opcode, (slot > 1).then(|| handle_of(slot as usize - 1)));
        } else if self.parent == Parent::Module {
            self.section = self.section.max(step.section);
            if let Some(end) = module.section_ends.get_mut(self.section as usize) {
                *end = Some(inst);
            }
        }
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
                let id = self.module.inst(inst).id();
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

    pub(super) fn finish(mut self) -> Module {
        let last = (!self.module.insts.is_empty()).then(|| handle_of(self.module.insts.len()));
        self.close_function(last);
        let module = &mut self.module;
        if let Some(last) = last {
            (module.first, module.last) = (Some(handle_of(1)), Some(last));
            module.insts[handle_of(1)].previous = None;
            module.insts[last].next = None;
        }
        module.pool.link_all(&mut module.ids);
        self.module
    }
}

/// Adds an instruction, and gives its slot. The arena fills its slots in order, so the neighbours are known already.
#[inline(always)]
fn append(insts: &mut SlotMap<Inst, InstData>, opcode: Op, start: usize, length: usize, parent: Parent) -> u32 {
    let slot = insts.len() + 1;
    let (previous, next) = (Some(handle_of(slot - 1)), Some(handle_of(slot + 1)));
    let inst = insts.insert(InstData { start: start as u32, length: length as u16, opcode, previous, next, parent });
    debug_assert_eq!(inst, handle_of(slot));
    slot as u32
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
    /// Neither of those.
    is_plain: bool,
    section: Section,
}

static STEPS: OpcodeTable<Step> = crate::opcode_table!(step);

const fn step(opcode: Op) -> Step {
    let (is_indexed, nests) = (is_indexed(opcode), opcode.is_terminator() || is_structural(opcode));
    Step { is_indexed, nests, is_plain: !is_indexed && !nests, section: opcode.section() }
}
