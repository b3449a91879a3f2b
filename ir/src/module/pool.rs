//! The words of all instructions, with each word's kind and its links in a def-use chain.

use crate::Inst;
use crate::decode::Tag;
use crate::id::IdEntry;
use slotmap::{Key, KeyData};

const PREVIOUS: usize = 0;
const NEXT: usize = 1;

/// Three parallel arrays. An instruction's first word is never an id, so its links hold the instruction's handle,
/// and position 0 can stand for no use.
#[derive(Clone, Default)]
pub(crate) struct Pool {
    pub words: Vec<u32>,
    pub tags: Vec<Tag>,
    links: Vec<[u32; 2]>,
}

impl Pool {
    pub fn new(words: Vec<u32>) -> Self {
        Self { tags: vec![Tag::OPAQUE; words.len()], links: vec![[0; 2]; words.len()], words }
    }

    /// Adds an instruction's words, and gives the position of its operands.
    #[inline]
    pub fn push(&mut self, first: u32, results: &[u32], inputs: &[u32]) -> usize {
        self.words.push(first);
        let start = self.words.len();
        self.words.extend(results.iter().copied());
        self.words.extend_from_slice(inputs);
        self.tags.resize(self.words.len(), Tag::OPAQUE);
        self.links.resize(self.words.len(), [0; 2]);
        start
    }

    pub fn truncate(&mut self, length: usize) {
        self.words.truncate(length);
        self.tags.truncate(length);
        self.links.truncate(length);
    }

    #[inline]
    pub fn set_owner(&mut self, start: usize, inst: Inst) {
        let bits = inst.data().as_ffi();
        self.links[start - 1] = [bits as u32, (bits >> 32) as u32];
    }

    /// The instruction that the operand word at `at` belongs to.
    #[inline]
    pub fn owner(&self, at: u32) -> Inst {
        let [low, high] = self.links[at as usize - usize::from(self.tags[at as usize].position) - 1];
        KeyData::from_ffi(u64::from(high) << 32 | u64::from(low)).into()
    }

    #[inline]
    pub fn next_use(&self, at: u32) -> u32 {
        self.links[at as usize][NEXT]
    }

    #[inline]
    pub fn link(&mut self, at: u32, entry: &mut IdEntry) {
        let last = std::mem::replace(&mut entry.last_use, at);
        // A first use writes to itself and is overwritten: whether a use is the first is too random to branch on.
        self.links[if last == 0 { at } else { last } as usize][NEXT] = at;
        self.links[at as usize] = [last, 0];
        entry.first_use = if last == 0 { at } else { entry.first_use };
    }

    #[inline]
    pub fn unlink(&mut self, at: u32, entry: &mut IdEntry) {
        let [previous, next] = self.links[at as usize];
        *(if previous == 0 { &mut entry.first_use } else { &mut self.links[previous as usize][NEXT] }) = next;
        *(if next == 0 { &mut entry.last_use } else { &mut self.links[next as usize][PREVIOUS] }) = previous;
    }
}
