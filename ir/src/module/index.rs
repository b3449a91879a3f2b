//! Keeps definitions, def-use chains and the indexes in step with the instructions.

use super::{Index, InstData, Link, Pool, Step};
use crate::decode::{self, Context, Outline, SPARE_TAGS, Tag, Template};
use crate::id::{IdEntry, Sort};
use crate::spec::{ExtSet, Op};
use crate::types::Types;
use crate::{Class, Fault, Id, IdMap, Inst, Module, Text};

struct Definitions<'m> {
    ids: &'m IdMap<IdEntry>,
    types: &'m Types,
}

impl Definitions<'_> {
    #[inline]
    fn width(&self, slot: u32, components: Class) -> Option<u32> {
        let ty = &self.types.slots[slot as usize];
        ty.class.matches(Class::SCALAR, components).then_some(ty.width)
    }
}

impl Context for Definitions<'_> {
    #[inline]
    fn number_width(&self, ty: Id) -> Option<u32> {
        self.width(self.ids[ty].type_slot(), Class::NUMBER)
    }

    fn integer_width_of(&self, value: Id) -> Option<u32> {
        self.width(self.ids[value].value_slot(), Class::INT)
    }

    #[inline]
    fn ext_set(&self, import: Id) -> Option<ExtSet> {
        self.ids[import].set()
    }
}

impl Module {
    /// Tags the operand words in `start..end` of the pool. Unless it is `EDITED`, its tags are still blank there.
    #[inline(always)]
    pub(crate) fn decode<const EDITED: bool>(
        &mut self,
        opcode: Op,
        start: usize,
        end: usize,
    ) -> Result<Outline, Fault> {
        let (template, words) = (Template::for_opcode(opcode), &self.pool.words[start..end]);
        let Some(outline) = template.fit(words, &Definitions { ids: &self.ids, types: &self.types }) else {
            std::hint::cold_path();
            return self.decode_by_grammar(opcode, start, end, if EDITED { usize::MAX } else { Tag::LONG_OPERAND });
        };
        let tags = &mut self.pool.tags[start..start + SPARE_TAGS + 1];
        tags[..SPARE_TAGS].copy_from_slice(&template.tags);
        tags[words.len()] = Tag::OPAQUE;
        Ok(outline)
    }

    #[inline(never)]
    fn decode_by_grammar(
        &mut self,
        opcode: Op,
        start: usize,
        end: usize,
        most_tagged: usize,
    ) -> Result<Outline, Fault> {
        let context = Definitions { ids: &self.ids, types: &self.types };
        self.pool.tags[end] = Tag::OPAQUE;
        let tags = &mut self.pool.tags[start..end];
        decode::by_grammar(opcode, &self.pool.words[start..end], tags, most_tagged, &context)
    }

    /// Enters a decoded instruction's uses into their chains, and finds its type.
    #[inline(always)]
    pub(crate) fn link_uses<const EDITED: bool>(&mut self, mut data: InstData) -> InstData {
        let Pool { words, tags, chains } = &mut self.pool;
        let words = &words[data.range()];
        if data.outline.results() == 2 {
            let entry = &mut self.ids[Id(words[0])];
            data.ty = entry.type_slot();
            chains.link::<EDITED>(data.start, entry);
        }
        let mut inputs = data.outline.input_ids(data.length);
        while let Some(position) = inputs.next(|position| tags[(data.start + position) as usize].kind.is_id_use()) {
            chains.link::<EDITED>(data.start + position, &mut self.ids[Id(words[position as usize])]);
        }
        data
    }

    /// Makes an instruction the owner of its words, and the definition of its result if it has one.
    ///
    /// # Errors
    /// The result, if that is 0 or has a definition already.
    #[inline(always)]
    pub(crate) fn define(&mut self, inst: Link<Inst>, data: &InstData) -> Result<(), Id> {
        self.pool.set_owner(data.start, inst);
        let Some(id) = self.result_of(data) else { return Ok(()) };
        let entry = &mut self.ids[id];
        if id.0 == 0 || entry.definition.is_some() {
            return Err(id);
        }
        entry.define(inst, data);
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn result_of(&self, data: &InstData) -> Option<Id> {
        let results = data.outline.results() as usize;
        (results != 0).then(|| Id(self.pool.words[data.start as usize + results - 1]))
    }

    #[inline(always)]
    pub(crate) fn index(&mut self, inst: Link<Inst>, data: &InstData, index: Index) {
        if index == Index::Annotations {
            self.annotate(inst, data.opcode, data.range());
        } else if index != Index::None {
            self.declare(inst, index);
        }
    }

    #[inline(never)]
    fn declare(&mut self, inst: Link<Inst>, index: Index) {
        match index {
            Index::Types => self.declare_type(inst),
            Index::Imports => {
                if let Some((&id, name)) = self.linked(inst).words().split_first() {
                    let set = ExtSet::from_import(&Text::new(name).bytes());
                    let entry = &mut self.ids[Id(id)];
                    (entry.sort, entry.set) = (Sort::Import, set);
                }
            }
            _ => self.note_fact(inst),
        }
    }

    /// Takes the use at a pool position out of its id's chain.
    #[inline]
    pub(crate) fn unlink_use(&mut self, at: u32) {
        if !self.pool.chains.is_linked_backward() {
            self.pool.link_backward(self.insts.values());
        }
        let entry = &mut self.ids[Id(self.pool.words[at as usize])];
        self.pool.chains.unlink(at, entry);
    }

    /// Takes an instruction out of every index. Uses of its result stay, and await a new definition.
    #[inline]
    pub(crate) fn detach(&mut self, inst: Link<Inst>) {
        let data = self.insts[inst];
        match Step::of(data.opcode).index {
            Index::Annotations => self.unannotate(inst),
            Index::Facts => self.forget_fact(inst),
            _ => {}
        }
        let mut uses = data.outline.used_ids(data.length);
        while let Some(position) = uses.next(|position| self.pool.is_id_use(data.start + position)) {
            self.unlink_use(data.start + position);
        }
        if let Some(entry) = self.result_of(&data).map(|id| &mut self.ids[id]).filter(|it| it.definition == inst) {
            (entry.definition, entry.opcode) = (Link::NONE, Op::Nop);
            if !entry.is_type() {
                (entry.slot, entry.sort) = (0, Sort::Value);
            }
        }
    }
}
