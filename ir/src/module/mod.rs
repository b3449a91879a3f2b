//! The module: its arenas, and the queries on it as a whole.

mod arena;
mod blocks;
mod facts;
mod index;
mod load;
mod pool;
mod step;

pub use load::Loader;
pub(crate) use {
    arena::{Arena, Link},
    facts::Facts,
    pool::Pool,
    step::{Index, Part, Step, is_structural},
};

use crate::annotations::Annotations;
use crate::decode::Outline;
use crate::id::IdEntry;
use crate::spec::{Op, Section, Version};
use crate::types::Types;
use crate::{BlockRef, Fault, FunctionRef, Id, IdMap, IdRef, InstRef, Insts};
use slotmap::SecondaryMap;
use std::ops::Range;
use std::sync::OnceLock;

slotmap::new_key_type! {
    /// A handle to an instruction. It survives edits, and is caught if used after the instruction's removal.
    pub struct Inst;
    /// A handle to a basic block.
    pub struct Block;
    /// A handle to a function, or to an `SPV_ARM_graph` graph.
    pub struct Function;
}

impl Inst {
    /// A small number that no other instruction of its module has or had, for tables over them.
    #[inline]
    pub fn number(self) -> usize {
        Link::from(self).slot() as usize
    }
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

/// The block that an instruction is in, or else its function, or else the module.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Parent(u32);

impl Parent {
    pub const MODULE: Self = Self(0);
    /// No arena has a slot as high as this bit.
    const FUNCTION: u32 = 1 << 31;

    /// If the parent is no block, this links to none.
    #[inline]
    pub fn block(self) -> Link<Block> {
        Link::to_slot(self.0)
    }

    /// If the parent is no function, this links to none.
    #[inline]
    pub fn function(self) -> Link<Function> {
        Link::to_slot(self.0 ^ Self::FUNCTION)
    }
}

impl From<Link<Block>> for Parent {
    #[inline]
    fn from(block: Link<Block>) -> Self {
        Self(block.slot())
    }
}

impl From<Link<Function>> for Parent {
    #[inline]
    fn from(function: Link<Function>) -> Self {
        Self(function.slot() | Self::FUNCTION)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct InstData {
    /// The pool position of the first operand word.
    pub start: u32,
    pub length: u16,
    pub opcode: Op,
    pub outline: Outline,
    /// The slot of the result type.
    pub ty: u32,
    pub previous: Link<Inst>,
    pub next: Link<Inst>,
    pub parent: Parent,
}

impl InstData {
    /// An instruction that has no type and no place yet.
    #[inline(always)]
    pub fn new(opcode: Op, start: usize, end: usize, outline: Outline) -> Self {
        let (start, length) = (start as u32, (end - start) as u16);
        Self { start, length, opcode, outline, ty: 0, previous: Link::NONE, next: Link::NONE, parent: Parent::MODULE }
    }

    /// The pool positions of the operand words.
    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.start as usize + usize::from(self.length)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct BlockData {
    pub this: Link<Block>,
    pub id: Id,
    pub label: Link<Inst>,
    pub last: Link<Inst>,
    pub function: Link<Function>,
    /// The blocks beside it in its function.
    pub previous: Link<Block>,
    pub next: Link<Block>,
    /// Distinct within the function, and small.
    pub number: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct FunctionData {
    pub this: Link<Function>,
    pub first: Link<Inst>,
    pub last: Link<Inst>,
    pub first_block: Link<Block>,
    pub last_block: Link<Block>,
    /// How many block numbers have been given out.
    pub numbered: u32,
    /// Changes whenever the control flow does.
    pub revision: u32,
}

impl FunctionData {
    pub fn new(this: Link<Function>, first: Link<Inst>) -> Self {
        Self { this, first, last: first, first_block: Link::NONE, last_block: Link::NONE, numbered: 0, revision: 0 }
    }
}

/// A SPIR-V module, valid or not.
#[derive(Clone)]
pub struct Module {
    pub(crate) header: Header,
    pub(crate) insts: Arena<Inst, InstData>,
    pub(crate) blocks: Arena<Block, BlockData>,
    pub(crate) functions: Arena<Function, FunctionData>,
    pub(crate) first: Link<Inst>,
    pub(crate) last: Link<Inst>,
    /// The last instruction of each section before the functions.
    pub(crate) section_ends: [Link<Inst>; Section::Functions as usize],
    pub(crate) pool: Pool,
    pub(crate) ids: IdMap<IdEntry>,
    pub(crate) types: Types,
    pub(crate) annotations: Annotations,
    pub(crate) facts: Facts,
    pub(crate) faults: Vec<(Link<Inst>, Fault)>,
    pub(crate) interned: Option<Box<crate::edit::Interner>>,
    /// Each instruction's place in the order, once it is asked for. Until the first edit, that is its slot.
    ///
    /// The box keeps the cell out of the module, so that the compiler may rely on a `&Module` not to change.
    pub(crate) places: Option<Box<OnceLock<SecondaryMap<Inst, u32>>>>,
    /// The declarations that interning must not hand out.
    pub(crate) distinct: IdMap<bool>,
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
        self.faults.iter().filter_map(|&(inst, fault)| Some((self.follow(inst)?, fault)))
    }

    /// The number of instructions.
    pub fn len(&self) -> usize {
        self.insts.len()
    }

    /// Whether there are no instructions.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every instruction, in order.
    #[inline]
    pub fn instructions(&self) -> Insts<'_> {
        Insts::new(self, self.first, Link::NONE)
    }

    /// The instructions before the first function.
    pub fn preamble(&self) -> impl Iterator<Item = InstRef<'_>> {
        self.instructions().take_while(|inst| inst.is_global())
    }

    /// The instructions of one section. This assumes that the module's layout is valid.
    #[inline]
    pub fn section(&self, section: Section) -> Insts<'_> {
        let last = self.section_ends.get(section as usize).copied();
        if last == Some(Link::NONE) {
            return Insts::new(self, Link::NONE, Link::NONE);
        }
        let before = self.insts.get(last_of(&self.section_ends[..section as usize]));
        Insts::new(self, before.map_or(self.first, |before| before.next), last.unwrap_or_default())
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
        self.follow(inst.into())
    }

    #[inline]
    pub(crate) fn follow(&self, inst: Link<Inst>) -> Option<InstRef<'_>> {
        Some(InstRef { module: self, data: self.insts.get(inst)? })
    }

    #[inline]
    #[track_caller]
    pub(crate) fn linked(&self, inst: Link<Inst>) -> InstRef<'_> {
        InstRef { module: self, data: &self.insts[inst] }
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
        Some(BlockRef { module: self, data: self.blocks.get(block.into())? })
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
        Some(FunctionRef { module: self, data: self.functions.get(function.into())? })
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
        self.word_runs().for_each(|run| out.extend_from_slice(run));
    }

    /// `header` and then the words of every instruction, in memory that the module had for its def-use chains.
    pub fn into_words(mut self, header: &[u32]) -> Vec<u32> {
        let mut words = std::mem::take(&mut self.pool.chains).into_memory();
        words.extend_from_slice(header);
        self.append_words(&mut words);
        drop(self);
        words.shrink_to_fit();
        words
    }

    /// The words of every instruction, without the header, in as few slices as the module holds them in.
    #[inline]
    pub fn word_runs(&self) -> impl Iterator<Item = &[u32]> {
        let mut rest = if self.is_edited() { self.first } else { Link::NONE };
        let mut whole = (!self.is_edited()).then_some(&self.pool.words[..]);
        std::iter::from_fn(move || {
            let Some(first) = self.insts.get(rest) else { return whole.take() };
            let mut run = first.start as usize - 1..first.range().end;
            rest = first.next;
            while let Some(next) = self.insts.get(rest).filter(|next| next.start as usize - 1 == run.end) {
                (run.end, rest) = (next.range().end, next.next);
            }
            Some(&self.pool.words[run])
        })
    }

    #[inline]
    pub(crate) fn is_edited(&self) -> bool {
        self.places.is_some()
    }

    #[inline]
    pub(crate) fn index_of(&self, inst: Link<Inst>) -> usize {
        let Some(places) = &self.places else { return inst.slot() as usize - 1 };
        places.get_or_init(|| self.instructions().map(InstRef::handle).zip(0..).collect())[inst.key()] as usize
    }
}

/// The last instruction of the sections with these ends.
#[inline]
pub(crate) fn last_of(ends: &[Link<Inst>]) -> Link<Inst> {
    ends.iter().copied().rfind(|end| end.is_some()).unwrap_or_default()
}

impl std::fmt::Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "{:?}", self.header)?;
        self.instructions().try_for_each(|inst| writeln!(f, "{inst:?}"))
    }
}
