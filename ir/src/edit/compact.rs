//! Renumbering ids.

use crate::spec::Category;
use crate::{Fault, Header, Id, IdMap, Loader, Module};

impl Module {
    /// The first fault, if there is one. Words that could not be decoded may hide ids, so an edit that must find
    /// every use of an id starts here.
    #[inline]
    pub fn refuse_opaque_words(&self) -> Result<(), Fault> {
        self.faults().next().map_or(Ok(()), |(_, fault)| Err(fault))
    }

    /// Numbers the ids from 1 in the order in which they first occur, and lowers the bound. Says whether any changed.
    ///
    /// If so, the module is lifted anew: handles, ids and analyses from before mean nothing afterwards.
    /// This refuses a module with faults.
    pub fn compact_ids(&mut self) -> Result<bool, Fault> {
        self.refuse_opaque_words()?;
        let mut numbers: IdMap<u32> = IdMap::for_module(self);
        let (mut words, mut old_ids) = (Vec::new(), Vec::new());
        for inst in self.instructions() {
            words.push(inst.encoded()[0]);
            words.extend(inst.words().iter().zip(inst.tags()).map(|(&word, tag)| {
                if tag.kind.category() != Category::Id {
                    return word;
                }
                if numbers[Id(word)] == 0 {
                    old_ids.push(Id(word));
                    numbers[Id(word)] = old_ids.len() as u32;
                }
                numbers[Id(word)]
            }));
        }
        let bound = old_ids.len() as u32 + 1;
        if old_ids.iter().zip(1..).all(|(old, new)| old.0 == new) {
            return Ok(std::mem::replace(&mut self.header.bound, bound) != bound);
        }

        let mut compacted =
            Loader::new(Header { bound, ..self.header }, words).lift().expect("the words came from whole instructions");
        for (&old, new) in old_ids.iter().zip(1..) {
            if let Some(spelling) = self.id(old).spelling() {
                compacted.set_spelling(Id(new), spelling);
            }
            compacted.ids[Id(new)].distinct = self.ids[old].distinct;
        }
        // A revision that no function had makes every graph from before stale.
        let revision = self.functions.values().map(|function| function.revision).max().unwrap_or(0).wrapping_add(1);
        compacted.functions.values_mut().for_each(|function| function.revision = revision);
        *self = compacted;
        Ok(true)
    }
}
