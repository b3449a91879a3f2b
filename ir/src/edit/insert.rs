//! Adding instructions.

use super::order::Spot;
use crate::decode::Template;
use crate::module::{Index, InstData, Link, Parent, Part, Step, is_structural};
use crate::spec::{MAX_INSTRUCTION_WORDS, Op};
use crate::{At, Block, Fault, Id, Inst, Module};

impl Module {
    /// An id that nothing uses yet. This raises the bound.
    ///
    /// # Panics
    /// If the bound is already 2^32 - 1, far above what a valid module has.
    #[inline]
    pub fn fresh_id(&mut self) -> Id {
        let id = Id(self.header.bound.max(1));
        self.header.bound = id.0.checked_add(1).expect("the module has no ids left");
        // The table stays an array only if it grows with the ids, also past those that are never defined.
        self.ids.reach(id);
        id
    }

    /// Makes room for about this many more instructions, so that adding them copies nothing.
    pub fn reserve(&mut self, instructions: usize) {
        const USUAL_WORDS: usize = 5;
        self.insts.reserve(instructions);
        self.ids.reserve(instructions);
        self.pool.reserve(instructions.saturating_mul(USUAL_WORDS));
    }

    /// Adds an instruction from all its operand words, the result type and the result included.
    ///
    /// Operands may refer to ids that are defined later, but a result type, a switch's selector and an extended
    /// set must exist already. Labels and functions have [`Module::add_block`] and [`Module::add_function`].
    #[inline]
    pub fn insert(&mut self, at: At, opcode: Op, words: &[u32]) -> Result<Inst, Fault> {
        let results = usize::from(Template::for_opcode(opcode).results).min(words.len());
        self.insert_parts(at, opcode, &words[..results], &words[results..])
    }

    /// Adds an instruction with a fresh result of type `ty`.
    #[inline]
    pub fn insert_value(&mut self, at: At, opcode: Op, ty: Id, inputs: &[u32]) -> Result<Id, Fault> {
        let id = self.fresh_id();
        self.insert_parts(at, opcode, &[ty.0, id.0], inputs).map(|_| id)
    }

    /// As [`Module::insert`], with the words in two parts: the result type and the result, and the rest.
    #[inline]
    pub fn insert_parts(&mut self, at: At, opcode: Op, results: &[u32], inputs: &[u32]) -> Result<Inst, Fault> {
        if is_structural(opcode) {
            return Err(Fault::Misplaced(opcode));
        }
        self.create(self.resolve(at, opcode)?, opcode, results, inputs).map(Link::key)
    }

    /// Adds an instruction at the end of a block, with a fresh result of type `ty` if one is given.
    ///
    /// This is [`Module::insert_value`] or [`Module::insert`] at [`At::End`], for the inner loop of a code generator:
    /// each call is compiled in place. The id is 0 where there is no result.
    #[inline(always)]
    pub fn append(&mut self, block: Block, opcode: Op, ty: Option<Id>, inputs: &[u32]) -> Result<(Inst, Id), Fault> {
        let Step { index, part, .. } = *Step::of(opcode);
        let is_usual = index == Index::None
            && part != Part::Structural
            && Template::for_opcode(opcode).results == 2 * u8::from(ty.is_some())
            && self.ids.ends_at(Id(self.header.bound));
        if !is_usual {
            std::hint::cold_path();
            let results = ty.map(|ty| [ty.0, self.fresh_id().0]);
            let inst = self.insert_parts(At::End(block), opcode, results.as_ref().map_or(&[], |it| it), inputs)?;
            return Ok((inst, Id(results.map_or(0, |[_, id]| id))));
        }
        let (data, id) = match ty {
            Some(ty) => {
                let id = self.fresh_id();
                (self.push_words(opcode, &[ty.0, id.0], inputs)?, id)
            }
            None => (self.push_words(opcode, &[], inputs)?, Id(0)),
        };
        let (data, inst) = (self.link_uses::<true>(data), self.insts.vacancy());
        if ty.is_some() {
            self.ids[id].define(inst, &data);
        }
        self.pool.set_owner(data.start, inst);
        let (previous, parent) = (std::mem::replace(&mut self.blocks[block].last, inst), Link::from(block).into());
        let next = std::mem::replace(self.link_after(previous), inst);
        *self.link_before(next) = inst;
        self.insts.insert(InstData { previous, next, parent, ..data });
        self.touch_part(part, parent);
        Ok((inst.key(), id))
    }

    pub(super) fn create(
        &mut self,
        spot: Spot,
        opcode: Op,
        results: &[u32],
        inputs: &[u32],
    ) -> Result<Link<Inst>, Fault> {
        let data = self.encode(opcode, results, inputs, Link::NONE)?;
        Ok(self.add(data, spot))
    }

    /// Enters an encoded instruction into the order and into every index.
    #[inline(always)]
    pub(super) fn add(&mut self, data: InstData, spot @ (previous, parent): Spot) -> Link<Inst> {
        let data = self.link_uses::<true>(data);
        let next = self.splice(self.insts.vacancy(), data.opcode, spot);
        let inst = self.insts.insert(InstData { previous, next, parent, ..data });
        self.attach(inst, &data, parent);
        inst
    }

    /// Puts checked words at the pool's end. The result may be defined by `replaced` alone.
    #[inline(always)]
    pub(super) fn encode(
        &mut self,
        opcode: Op,
        results: &[u32],
        inputs: &[u32],
        replaced: Link<Inst>,
    ) -> Result<InstData, Fault> {
        let data = self.push_words(opcode, results, inputs)?;
        self.claim_result(&data, replaced).map(|()| data)
    }

    #[inline(always)]
    fn push_words(&mut self, opcode: Op, results: &[u32], inputs: &[u32]) -> Result<InstData, Fault> {
        let count = 1 + results.len() + inputs.len();
        if count > MAX_INSTRUCTION_WORDS {
            return Err(Fault::TooLong(count));
        }
        let start = self.pool.push((count as u32) << 16 | u32::from(opcode.0), results, inputs);
        let end = start + count - 1;
        let outline = self.decode::<true>(opcode, start, end).inspect_err(|_| self.pool.words.truncate(start - 1))?;
        Ok(InstData::new(opcode, start, end, outline))
    }

    /// Raises the bound above the result of the words that were just pushed, or takes them back if it is not free.
    #[inline(always)]
    fn claim_result(&mut self, data: &InstData, replaced: Link<Inst>) -> Result<(), Fault> {
        if let Some(result) = self.result_of(data) {
            let definition = self.ids[result].definition;
            if result.0 == 0 || definition.is_some() && definition != replaced {
                self.pool.words.truncate(data.start as usize - 1);
                return Err(Fault::bad_result(result));
            }
            self.header.bound = self.header.bound.max(result.0.saturating_add(1));
        }
        Ok(())
    }

    /// Enters an instruction whose result is known to be free into every index.
    #[inline(always)]
    pub(super) fn attach(&mut self, inst: Link<Inst>, data: &InstData, parent: Parent) {
        let defined = self.define(inst, data);
        debug_assert!(defined.is_ok());
        self.index(inst, data, Step::of(data.opcode).index);
        if parent == Parent::MODULE {
            self.offer_for_interning(inst);
        }
    }
}
