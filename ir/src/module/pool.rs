//! The words of all instructions, with each word's kind and its links in a def-use chain.

use crate::decode::{SPARE_TAGS, Tag, Template};
use crate::id::IdEntry;
use crate::spec::Op;
use crate::{Id, IdMap, Inst};
use slotmap::KeyData;

/// How many words are searched for uses at a time: one for each bit of a mask.
const CHUNK: usize = u32::BITS as usize;

/// Parallel arrays, of which all but `words` have room to spare.
///
/// An instruction's first word is never an id, so its links hold the instruction's handle, and position 0 can stand
/// for no use.
#[derive(Clone, Default)]
pub(crate) struct Pool {
    pub words: Vec<u32>,
    pub tags: Vec<Tag>,
    next: Vec<u32>,
    /// The use before, or for a first use the last one. Only edits need these, so the first edit works them out.
    previous: Vec<u32>,
}

impl Pool {
    pub fn new(words: Vec<u32>) -> Self {
        let room = words.len() + CHUNK.max(SPARE_TAGS + 2);
        Self { tags: vec![Tag::OPAQUE; room], next: vec![0; room], previous: Vec::new(), words }
    }

    /// Chains every use in a pool that has no links yet.
    pub fn link_all(&mut self, ids: &mut IdMap<IdEntry>) {
        let count = self.words.len();
        let chunks = self.tags[..count.next_multiple_of(CHUNK)].as_chunks::<CHUNK>().0;
        for (number, tags) in chunks.iter().enumerate().rev() {
            // Which words are ids is too irregular to branch on, so they are found all at once.
            let start = number * CHUNK;
            let found =
                (0..CHUNK).fold(0, |found, at| found | u32::from(tags[at].kind.is_id_use()) << (CHUNK - 1 - at));
            let mut uses = found & u32::MAX << (start + CHUNK).saturating_sub(count);
            while uses != 0 {
                let at = start + CHUNK - 1 - uses.trailing_zeros() as usize;
                self.next[at] = std::mem::replace(&mut ids[Id(self.words[at])].first_use, at as u32);
                uses &= uses - 1;
            }
        }
    }

    /// The words, their tags, and their forward links. That of an instruction's first word is its slot.
    #[inline]
    pub fn parts(&mut self) -> (&[u32], &mut [Tag], &mut [u32]) {
        (&self.words, &mut self.tags, &mut self.next)
    }

    #[inline]
    fn prepare_for_edits(&mut self) {
        if self.previous.is_empty() {
            self.link_backward();
        }
    }

    #[cold]
    fn link_backward(&mut self) {
        self.previous = vec![0; self.next.len()];
        for first in (0..self.words.len()).filter(|&at| self.tags[at].kind.is_id_use()) {
            // Uses are in the order of their positions, so one that has not been passed is a first.
            let mut last = first;
            if self.previous[first] == 0 {
                while let following @ 1.. = self.next[last] as usize {
                    self.previous[following] = last as u32;
                    last = following;
                }
                self.previous[first] = last as u32;
            }
        }
    }

    /// Adds an instruction's words, and gives the position of its operands.
    #[inline(always)]
    pub fn push(&mut self, first: u32, results: &[u32], inputs: &[u32]) -> usize {
        let start = self.words.len() + 1;
        if self.previous.len() <= start + results.len() + inputs.len() + SPARE_TAGS {
            self.grow(start + results.len() + inputs.len());
        }
        // These are a few words, which a call to copy them would take longer over.
        match *results {
            [ty, id] => self.words.extend_from_slice(&[first, ty, id]),
            _ => std::iter::once(&first).chain(results).for_each(|&word| self.words.push(word)),
        }
        inputs.iter().for_each(|&word| self.words.push(word));
        start
    }

    /// As [`Pool::push`], with the tags of a template that fits, and with the uses linked.
    #[inline(always)]
    pub fn push_linked(
        &mut self,
        opcode: Op,
        results: &[u32],
        inputs: &[u32],
        template: &Template,
        ids: &mut IdMap<IdEntry>,
    ) -> usize {
        let length = results.len() + inputs.len();
        let start = self.push((length as u32 + 1) << 16 | u32::from(opcode.0), results, inputs);
        self.tags[start..start + SPARE_TAGS].copy_from_slice(&template.tags);
        self.tags[start + length] = Tag::OPAQUE;
        if let &[ty, _] = results {
            self.link(start as u32, &mut ids[Id(ty)]);
        }
        for ((tag, &word), at) in template.tags[results.len()..].iter().zip(inputs).zip(start + results.len()..) {
            if tag.kind.is_id_use() {
                self.link(at as u32, &mut ids[Id(word)]);
            }
        }
        start
    }

    #[cold]
    fn grow(&mut self, needed: usize) {
        self.prepare_for_edits();
        let room = needed + 1024;
        self.tags.resize(room, Tag::OPAQUE);
        self.next.resize(room, 0);
        self.previous.resize(room, 0);
    }

    pub fn truncate(&mut self, length: usize) {
        self.words.truncate(length);
    }

    #[inline]
    pub fn set_owner(&mut self, start: usize, inst: Inst) {
        self.next[start - 1] = inst.0.as_ffi() as u32;
        self.previous[start - 1] = (inst.0.as_ffi() >> 32) as u32;
    }

    /// The instruction that the operand word at `at` belongs to.
    #[inline]
    pub fn owner(&self, at: u32) -> Inst {
        let first = at as usize - usize::from(self.tags[at as usize].position) - 1;
        let version = self.previous.get(first).map_or(1, |&version| version | 1);
        KeyData::from_ffi(u64::from(version) << 32 | u64::from(self.next[first])).into()
    }

    #[inline]
    pub fn next_use(&self, at: u32) -> u32 {
        self.next[at as usize]
    }

    /// Makes the word at `at` an id's last use. It was just pushed or unlinked, so the backward links exist.
    #[inline(always)]
    pub fn link(&mut self, at: u32, entry: &mut IdEntry) {
        self.next[at as usize] = 0;
        if entry.first_use == 0 {
            (entry.first_use, self.previous[at as usize]) = (at, at);
        } else {
            let last = std::mem::replace(&mut self.previous[entry.first_use as usize], at);
            (self.next[last as usize], self.previous[at as usize]) = (at, last);
        }
    }

    #[inline]
    pub fn unlink(&mut self, at: u32, entry: &mut IdEntry) {
        self.prepare_for_edits();
        let (previous, next) = (self.previous[at as usize], self.next[at as usize]);
        self.previous[if next == 0 { entry.first_use } else { next } as usize] = previous;
        *(if at == entry.first_use { &mut entry.first_use } else { &mut self.next[previous as usize] }) = next;
    }
}
