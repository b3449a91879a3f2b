//! The words of all instructions, with each word's kind and its links in a def-use chain.

use super::{InstData, Link};
use crate::Inst;
use crate::decode::{SPARE_TAGS, Tag};
use crate::id::IdEntry;

/// Parallel arrays, of which all but `words` have room to spare.
///
/// An instruction's first word is never an id, so its link holds the instruction's slot, and position 0 can stand
/// for no use.
#[derive(Clone, Default)]
pub(crate) struct Pool {
    pub words: Vec<u32>,
    pub tags: Vec<Tag>,
    pub chains: Chains,
}

#[derive(Clone, Default)]
pub(crate) struct Chains {
    next: Vec<u32>,
    /// Only taking a use out of its chain needs these, so the first edit that does so works them out.
    previous: Vec<u32>,
}

impl Pool {
    #[inline]
    pub fn new(words: Vec<u32>, spare: usize) -> Self {
        let (room, capacity) = (words.len() + SPARE_TAGS + 1, words.len() + spare + SPARE_TAGS + 1);
        // In this form, the compiler asks for zeroed memory instead of writing it.
        let (mut tags, mut next): (Vec<Tag>, _) = ((0..capacity).map(|_| Tag::BLANK).collect(), vec![0; capacity]);
        tags.truncate(room);
        next.truncate(room);
        Self { tags, chains: Chains { next, previous: Vec::new() }, words }
    }

    /// Adds an instruction's words, and gives the position of its operands.
    #[inline(always)]
    pub fn push(&mut self, first: u32, results: &[u32], inputs: &[u32]) -> usize {
        let start = self.words.len() + 1;
        if self.tags.len() <= start + results.len() + inputs.len() + SPARE_TAGS {
            self.grow(start + results.len() + inputs.len());
        }
        // These are a few words, which a call to copy them would take longer over.
        match (results, inputs) {
            (&[ty, id], &[a]) => self.words.extend_from_slice(&[first, ty, id, a]),
            (&[ty, id], &[a, b]) => self.words.extend_from_slice(&[first, ty, id, a, b]),
            ([], &[a]) | (&[a], []) => self.words.extend_from_slice(&[first, a]),
            ([], &[a, b]) => self.words.extend_from_slice(&[first, a, b]),
            _ => {
                self.words.push(first);
                results.iter().for_each(|&word| self.words.push(word));
                inputs.iter().for_each(|&word| self.words.push(word));
            }
        }
        start
    }

    pub fn reserve(&mut self, words: usize) {
        self.words.reserve(words);
        self.tags.reserve(words);
        self.chains.next.reserve(words);
    }

    #[cold]
    fn grow(&mut self, needed: usize) {
        let room = needed + 1024;
        self.tags.resize(room, Tag::OPAQUE);
        self.chains.next.resize(room, 0);
        if self.chains.is_linked_backward() {
            self.chains.previous.resize(room, 0);
        }
    }

    #[inline(always)]
    pub fn set_owner(&mut self, start: u32, inst: Link<Inst>) {
        self.chains.next[start as usize - 1] = inst.slot();
    }

    /// The instruction whose operands start at `start`.
    #[inline]
    pub fn owner(&self, start: u32) -> Link<Inst> {
        Link::to_slot(self.chains.next[start as usize - 1])
    }

    /// The instruction that the operand word at `at` belongs to.
    #[inline]
    pub fn owner_of_word(&self, at: u32) -> Link<Inst> {
        self.owner(at - u32::from(self.tags[at as usize].position))
    }

    #[inline]
    pub fn next_use(&self, at: u32) -> u32 {
        self.chains.next[at as usize]
    }

    #[inline]
    pub fn is_id_use(&self, at: u32) -> bool {
        self.tags[at as usize].kind.is_id_use()
    }

    #[cold]
    pub fn link_backward<'m>(&mut self, insts: impl Iterator<Item = &'m InstData>) {
        let mut previous = vec![0; self.tags.capacity()];
        previous.truncate(self.tags.len());
        for inst in insts {
            let mut uses = inst.outline.used_ids(inst.length);
            while let Some(position) = uses.next(|position| self.is_id_use(inst.start + position)) {
                previous[self.next_use(inst.start + position) as usize] = inst.start + position;
            }
        }
        self.chains.previous = previous;
    }
}

impl Chains {
    /// Makes the word at `at`, which is in no chain, an id's last use. `EDITED` says that backward links may exist.
    #[inline(always)]
    pub fn link<const EDITED: bool>(&mut self, at: u32, entry: &mut IdEntry) {
        let last = std::mem::replace(&mut entry.last_use, at);
        if !EDITED {
            // Whether a use in a binary is the first is too irregular to branch on.
            *std::hint::select_unpredictable(last == 0, &mut entry.first_use, &mut self.next[last as usize]) = at;
        } else if last == 0 {
            entry.first_use = at;
        } else {
            self.next[last as usize] = at;
        }
        if EDITED && let Some(previous) = self.previous.get_mut(at as usize) {
            *previous = last;
        }
    }

    /// The backward links must exist.
    #[inline]
    pub fn unlink(&mut self, at: u32, entry: &mut IdEntry) {
        let (previous, next) = (self.previous[at as usize], std::mem::take(&mut self.next[at as usize]));
        *std::hint::select_unpredictable(next == 0, &mut entry.last_use, &mut self.previous[next as usize]) = previous;
        *std::hint::select_unpredictable(previous == 0, &mut entry.first_use, &mut self.next[previous as usize]) = next;
    }

    /// An empty vector with room for all the pool's words, and a few more.
    pub fn into_memory(mut self) -> Vec<u32> {
        self.next.clear();
        self.next
    }

    #[inline]
    pub fn is_linked_backward(&self) -> bool {
        !self.previous.is_empty()
    }
}
