//! The module: its arenas, and the queries on it as a whole.

mod facts;
mod index;
mod load;
mod pool;

pub use load::Loader;
pub(crate) use {
    facts::Facts,
    index::{define, is_indexed},
    load::is_structural,
    pool::Pool,
};

use crate::annotations::Annotations;
use crate::id::IdEntry;
use crate::spec::{Op, Section, Version};
use crate::types::Types;
use crate::{BlockRef, Fault, FunctionRef, Id, IdMap, IdRef, InstRef, Insts};
use slotmap::{KeyData, SecondaryMap, SlotMap};
use std::sync::OnceLock;

slotmap::new_key_type! {
    /// A handle to an instruction. It survives edits, and is caught if used after the instruction's removal.
    pub struct Inst;
    /// A handle to a basic block.
    pub struct Block;
    /// A handle to a function, or to an `SPV_ARM_graph` graph.
    pub struct Function;
}

/// The first five words of a module, as they were read.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Header {
    /// The byte order of the file.
    pub byte_order: ByteOrder,
    /// The version word; see [`Version::from_word`].
    pub version: u32,
    /// The producing tool's registered number in the high half, and its version in the low half.
    pub generator: u32,
    /// One more than the highest id that the module may use.
    pub bound: u32,
    /// Reserved; 0.
    pub schema: u32,
}

/// The order of the bytes in a file's words.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum ByteOrder {
    /// The lowest byte first.
    #[default]
    Little,
    /// The highest byte first.
    Big,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Parent {
    Module,
    Function(Function),
    Block(Block),
}

#[derive(Clone, Debug)]
pub(crate) struct InstData {
    /// The pool position of the first operand word.
    pub start: u32,
    pub length: u16,
    pub opcode: Op,
    pub previous: Option<Inst>,
    pub next: Option<Inst>,
    pub parent: Parent,
}

#[derive(Clone, Debug)]
pub(crate) struct BlockData {
    pub id: Id,
    pub label: Inst,
    pub last: Inst,
    pub function: Function,
    /// Distinct within the function, and small.
    pub number: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct FunctionData {
    pub first: Inst,
    pub last: Inst,
    /// How many block numbers have been given out.
    pub numbered: u32,
    /// Changes whenever the control flow does.
    pub revision: u32,
}

/// A SPIR-V module, valid or not.
#[derive(Clone)]
pub struct Module {
    pub(crate) header: Header,
    pub(crate) insts: SlotMap<Inst, InstData>,
    pub(crate) blocks: SlotMap<Block, BlockData>,
    pub(crate) functions: SlotMap<Function, FunctionData>,
    pub(crate) first: Option<Inst>,
    pub(crate) last: Option<Inst>,
    /// The last instruction of each section before the functions.
    pub(crate) section_ends: [Option<Inst>; Section::Functions as usize],
    pub(crate) pool: Pool,
    pub(crate) ids: IdMap<IdEntry>,
    pub(crate) types: Types,
    pub(crate) annotations: Annotations,
    pub(crate) facts: Facts,
    pub(crate) faults: Vec<(Inst, Fault)>,
    pub(crate) interned: Option<Box<crate::edit::Interner>>,
    /// Until the first edit, the arena's order is the module's.
    pub(crate) edited: bool,
    pub(crate) indices: OnceLock<SecondaryMap<Inst, u32>>,
    pub(crate) spellings: IdMap<Option<Box<str>>>,
}

impl Module {
    /// A module with no instructions.
    pub fn new(version: Version) -> Self {
        let header =
            Header { byte_order: ByteOrder::Little, version: version.word(), generator: 0, bound: 1, schema: 0 };
        Loader::new(header, Vec::new()).finish()
    }

    /// The header.
    #[inline]
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The header, to be changed. The bound must stay above every id.
    pub fn header_mut(&mut self) -> &mut Header {
        &mut self.header
    }

    /// The SPIR-V version in the header.
    #[inline]
    pub fn version(&self) -> Version {
        Version::from_word(self.header.version)
    }

    /// The instructions that were read but could not be decoded in full, in order.
    pub fn faults(&self) -> impl Iterator<Item = (InstRef<'_>, Fault)> {
        self.faults.iter().filter_map(|&(inst, fault)| Some((self.get(inst)?, fault)))
    }

    /// The number of instructions.
    pub fn len(&self) -> usize {
        self.insts.len()
    }

    /// Whether there are no instructions.
    pub fn is_empty(&self) -> bool {
        self.insts.is_empty()
    }

    /// Every instruction, in order.
    #[inline]
    pub fn instructions(&self) -> Insts<'_> {
        Insts::new(self, self.first, None)
    }

    /// The instructions before the first function.
    pub fn preamble(&self) -> impl Iterator<Item = InstRef<'_>> {
        self.instructions().take_while(|inst| inst.is_global())
    }

    /// The instructions of one section. This assumes that the module's layout is valid.
    pub fn section(&self, section: Section) -> Insts<'_> {
        let before = self.section_ends[..section as usize].iter().rev().find_map(|&end| end);
        let first = before.map_or(self.first, |before| self.insts[before].next);
        match self.section_ends.get(section as usize) {
            Some(&end) => Insts::new(self, end.and(first), end),
            None => Insts::new(self, first, None),
        }
    }

    /// The functions and graphs, in order.
    pub fn functions(&self) -> impl Iterator<Item = FunctionRef<'_>> {
        let first = self.section(Section::Functions).find_map(InstRef::function);
        std::iter::successors(first, |function| function.next())
    }

    /// The instruction behind a handle.
    ///
    /// # Panics
    /// If it was removed. [`Module::get`] asks instead.
    #[inline]
    #[track_caller]
    pub fn inst(&self, inst: Inst) -> InstRef<'_> {
        self.get(inst).expect("the instruction was removed from the module")
    }

    /// The instruction behind a handle, unless it was removed.
    #[inline]
    pub fn get(&self, inst: Inst) -> Option<InstRef<'_>> {
        Some(InstRef { module: self, data: self.insts.get(inst)?, handle: inst })
    }

    /// The block behind a handle.
    ///
    /// # Panics
    /// If it was removed. [`Module::get_block`] asks instead.
    #[inline]
    #[track_caller]
    pub fn block(&self, block: Block) -> BlockRef<'_> {
        self.get_block(block).expect("the block was removed from the module")
    }

    /// The block behind a handle, unless it was removed.
    #[inline]
    pub fn get_block(&self, block: Block) -> Option<BlockRef<'_>> {
        Some(BlockRef { module: self, data: self.blocks.get(block)?, handle: block })
    }

    /// The function behind a handle.
    ///
    /// # Panics
    /// If it was removed. [`Module::get_function`] asks instead.
    #[inline]
    #[track_caller]
    pub fn function(&self, function: Function) -> FunctionRef<'_> {
        self.get_function(function).expect("the function was removed from the module")
    }

    /// The function behind a handle, unless it was removed.
    #[inline]
    pub fn get_function(&self, function: Function) -> Option<FunctionRef<'_>> {
        Some(FunctionRef { module: self, data: self.functions.get(function)?, handle: function })
    }

    /// An id, defined or not, to be asked about.
    #[inline]
    pub fn id(&self, id: Id) -> IdRef<'_> {
        IdRef { module: self, id, at: 0 }
    }

    /// Records that `id` was written `%spelling` in assembly, so that messages can call it that.
    pub fn set_spelling(&mut self, id: Id, spelling: &str) {
        if self.spellings.dense_len() == 0 {
            self.spellings = IdMap::for_module(self);
        }
        self.spellings[id] = Some(spelling.into());
    }

    /// At least as many as the words that [`Module::append_words`] appends.
    pub fn word_bound(&self) -> usize {
        self.pool.words.len()
    }

    /// Appends the words of every instruction, without the header.
    pub fn append_words(&self, out: &mut Vec<u32>) {
        if !self.edited {
            return out.extend_from_slice(&self.pool.words);
        }
        // Most instructions still follow each other in the pool, and each such run is one copy.
        let mut run = 0..0;
        for inst in self.instructions() {
            let first = inst.data.start as usize - 1;
            if first != run.end {
                out.extend_from_slice(&self.pool.words[run]);
                run = first..first;
            }
            run.end = first + 1 + usize::from(inst.data.length);
        }
        out.extend_from_slice(&self.pool.words[run]);
    }

    #[inline]
    pub(crate) fn index_of(&self, inst: Inst) -> usize {
        if !self.edited {
            return slot_number(inst.0) - 1;
        }
        self.indices.get_or_init(|| self.instructions().map(InstRef::handle).zip(0..).collect())[inst] as usize
    }
}

/// A key's slot in its arena. An arena that never had a removal fills its slots in order, from 1.
#[inline]
fn slot_number(key: KeyData) -> usize {
    key.as_ffi() as u32 as usize
}

impl std::fmt::Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "{:?}", self.header)?;
        self.instructions().try_for_each(|inst| writeln!(f, "{inst:?}"))
    }
}
