//! Renumbering ids.

use crate::module::{FunctionData, Link};
use crate::spec::Category;
use crate::{Fault, Function, Header, Id, IdMap, Loader, Module};
use slotmap::SecondaryMap;

impl Module {
    /// The first fault, if there is one. Words that could not be decoded may hide ids, so an edit that must find
    /// every use of an id starts here.
    #[inline]
    pub fn refuse_opaque_words(&self) -> Result<(), Fault> {
        self.faults().next().map_or(Ok(()), |(_, fault)| Err(fault))
    }

    /// Numbers the ids from 1 in the order in which they first occur, and lowers the bound. Says whether any changed.
    ///
    /// If so, the module is lifted anew: of the handles from before, only those of functions still hold.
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
            if self.distinct[old] {
                compacted.keep_distinct(Id(new));
            }
        }
        compacted.take_function_handles(self);
        *self = compacted;
        Ok(true)
    }

    /// Gives the functions the handles of their twins in `old`, with new revisions, so that old graphs are stale.
    fn take_function_handles(&mut self, old: &Module) {
        let (mut functions, mut twins) = (old.functions.clone(), SecondaryMap::new());
        for (new, old) in self.functions().zip(old.functions()) {
            let (this, revision) = (old.data.this, old.revision().wrapping_add(1));
            functions[this] = FunctionData { this, revision, ..*new.data };
            twins.insert(new.handle(), this);
        }
        self.functions = functions;
        let twin = |function: Link<Function>| twins.get(function.key()).copied();
        self.blocks.values_mut().for_each(|block| block.function = twin(block.function).unwrap_or(block.function));
        self.insts
            .values_mut()
            .for_each(|inst| inst.parent = twin(inst.parent.function()).map_or(inst.parent, Into::into));
    }
}
