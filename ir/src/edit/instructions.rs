//! Adding, changing, moving and removing instructions.

use super::order::Spot;
use crate::decode::Template;
use crate::module::{InstData, Parent, define, is_indexed, is_structural};
use crate::spec::{MAX_INSTRUCTION_WORDS, Op, OperandKind, Section};
use crate::{At, Fault, Id, Inst, InstRef, Module, Operand, view};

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
        let spot = match at {
            At::End(block) => (Some(self.blocks[block].last), Parent::Block(block)),
            _ => self.resolve(at, opcode)?,
        };
        self.create(spot, opcode, results, inputs)
    }

    pub(super) fn create(&mut self, spot: Spot, opcode: Op, results: &[u32], inputs: &[u32]) -> Result<Inst, Fault> {
        let (Some(previous), parent @ Parent::Block(block)) = spot else {
            return self.create_any(spot, opcode, results, inputs);
        };
        let Some(template) = self.template_for(opcode, results, inputs) else {
            return self.create_any(spot, opcode, results, inputs);
        };
        // Nearly all that builders and passes make: nothing can fail, and no index is concerned.
        let start = self.pool.push_linked(opcode, results, inputs, template, &mut self.ids);
        let (length, next) = ((results.len() + inputs.len()) as u16, self.insts[previous].next);
        let inst =
            self.insts.insert(InstData { start: start as u32, length, opcode, previous: Some(previous), next, parent });
        self.pool.set_owner(start, inst);
        self.insts[previous].next = Some(inst);
        *next.map_or(&mut self.last, |next| &mut self.insts[next].previous) = Some(inst);
        let last = &mut self.blocks[block].last;
        *last = if *last == previous { inst } else { *last };
        self.touch(opcode, parent);
        define(&mut self.ids, inst, opcode, results).map(|()| inst)
    }

    /// The template of an instruction that is well formed, feeds no index, and has a fresh result or none.
    #[inline(always)]
    fn template_for(&self, opcode: Op, results: &[u32], inputs: &[u32]) -> Option<&'static Template> {
        let template = Template::for_opcode(opcode);
        let is_fresh = |&id: &u32| id != 0 && id < self.header.bound && self.ids[Id(id)].definition.is_none();
        let fits = results.len() == usize::from(template.results) && template.fits_after(results.len(), inputs);
        (fits && !is_indexed(opcode) && results.last().is_none_or(is_fresh)).then_some(template)
    }

    #[inline(never)]
    fn create_any(&mut self, spot: Spot, opcode: Op, results: &[u32], inputs: &[u32]) -> Result<Inst, Fault> {
        let (start, end) = self.encode(opcode, results, inputs, None)?;
        let (previous, next, parent) = (None, None, Parent::Module);
        let inst = self.insts.insert(InstData {
            start: start as u32,
            length: (end - start) as u16,
            opcode,
            previous,
            next,
            parent,
        });
        self.link(inst, spot);
        self.attach_edited(inst, opcode, start, end)?;
        Ok(inst)
    }

    /// Puts checked words at the pool's end. The result may be defined by `replaced` alone.
    #[inline]
    fn encode(
        &mut self,
        opcode: Op,
        results: &[u32],
        inputs: &[u32],
        replaced: Option<Inst>,
    ) -> Result<(usize, usize), Fault> {
        let count = 1 + results.len() + inputs.len();
        if count > MAX_INSTRUCTION_WORDS {
            return Err(Fault::TooLong(count));
        }
        let start = self.pool.push((count as u32) << 16 | u32::from(opcode.0), results, inputs);
        let end = start + count - 1;
        let checked = self.decode(opcode, start, end).and_then(|()| {
            let Some(at) = (start..end).take(2).find(|&at| self.pool.tags[at].kind == OperandKind::IdResult) else {
                return Ok(());
            };
            let result = Id(self.pool.words[at]);
            match self.ids[result].definition {
                _ if result.0 == 0 => return Err(Fault::ZeroResult),
                Some(other) if Some(other) != replaced => return Err(Fault::Redefinition(result)),
                _ => self.header.bound = self.header.bound.max(result.0.saturating_add(1)),
            }
            Ok(())
        });
        checked.inspect_err(|_| self.pool.truncate(start - 1))?;
        Ok((start, end))
    }

    #[inline]
    fn attach_edited(&mut self, inst: Inst, opcode: Op, start: usize, end: usize) -> Result<(), Fault> {
        self.attach(inst, opcode, start, end)?;
        if self.insts[inst].parent == Parent::Module {
            self.offer_for_interning(inst);
        }
        Ok(())
    }

    /// Gives an instruction another opcode and other words. It keeps its handle and its place.
    pub fn replace(&mut self, inst: Inst, opcode: Op, words: &[u32]) -> Result<(), Fault> {
        self.replace_parts(inst, opcode, &[], words)
    }

    /// As [`Module::replace`], but the result and its type stay.
    pub fn replace_inputs(&mut self, inst: Inst, opcode: Op, inputs: &[u32]) -> Result<(), Fault> {
        let old = self.inst(inst);
        let (results, count) = ([old.word(0), old.word(1)], old.first_input());
        self.replace_parts(inst, opcode, &results[..count], inputs)
    }

    fn replace_parts(&mut self, inst: Inst, opcode: Op, results: &[u32], inputs: &[u32]) -> Result<(), Fault> {
        let old = self.inst(inst);
        let (old_opcode, parent) = (old.opcode(), old.data.parent);
        let changes_structure = (is_structural(opcode) || is_structural(old_opcode))
            && (opcode != old_opcode || opcode == Op::Label && [results, inputs].concat() != old.words());
        if changes_structure || parent == Parent::Module && opcode.section() != old_opcode.section() {
            return Err(Fault::Misplaced(opcode));
        }
        let (start, end) = self.encode(opcode, results, inputs, Some(inst))?;
        self.detach(inst);
        let data = &mut self.insts[inst];
        (data.start, data.length, data.opcode) = (start as u32, (end - start) as u16, opcode);
        self.touch(old_opcode, parent);
        self.touch(opcode, parent);
        self.faults.retain(|&(faulty, _)| faulty != inst);
        self.attach_edited(inst, opcode, start, end)?;
        if parent == Parent::Module && (opcode.is_type() || opcode.is_constant()) {
            self.refresh_types_over(self.inst(inst).id());
        }
        Ok(())
    }

    /// Changes the word at `position`. For a use of an id in a function this is O(1).
    ///
    /// # Panics
    /// If the instruction has no such word.
    pub fn set_operand(&mut self, inst: Inst, position: usize, word: u32) -> Result<(), Fault> {
        let old = self.inst(inst);
        let operand = old.operand(position).expect("the instruction has no operand at that position");
        if !is_plain_use(operand) {
            let mut words = old.words().to_vec();
            words[position] = word;
            return self.replace(inst, old.opcode(), &words);
        }
        self.redirect(operand.at, Id(word));
        Ok(())
    }

    /// Makes the use at a pool position refer to `new`.
    #[inline]
    fn redirect(&mut self, at: u32, new: Id) {
        let old = Id(std::mem::replace(&mut self.pool.words[at as usize], new.0));
        self.pool.unlink(at, &mut self.ids[old]);
        self.pool.link(at, &mut self.ids[new]);
        let data = &self.insts[self.pool.owner(at)];
        // A condition, a selector or a returned value is no part of the control-flow graph.
        let is_value = at == data.start && data.opcode != Op::Branch && data.opcode.is_terminator();
        self.touch(if is_value { Op::Nop } else { data.opcode }, data.parent);
    }

    /// Makes every use of `old` a use of `new`, in O(uses). Names and decorations stay with `old`.
    pub fn replace_all_uses(&mut self, old: Id, new: Id) -> Result<(), Fault> {
        self.replace_uses_where(old, new, |operand| !is_annotation_target(operand))
    }

    /// Makes the uses of `old` that `chosen` accepts uses of `new`.
    pub fn replace_uses_where(
        &mut self,
        old: Id,
        new: Id,
        mut chosen: impl FnMut(Operand<'_>) -> bool,
    ) -> Result<(), Fault> {
        let mut rewritten: Vec<(Inst, usize)> = Vec::new();
        let mut at = if old == new { 0 } else { self.ids[old].first_use };
        while at != 0 {
            let (operand, next) = (Operand { module: self, at }, self.pool.next_use(at));
            if chosen(operand) {
                if is_plain_use(operand) {
                    self.redirect(at, new);
                } else {
                    rewritten.push((operand.inst().handle(), operand.position()));
                }
            }
            at = next;
        }
        rewritten.sort_unstable();
        for uses in rewritten.chunk_by(|one, other| one.0 == other.0) {
            let inst = self.inst(uses[0].0);
            let mut words = inst.words().to_vec();
            uses.iter().for_each(|&(_, position)| words[position] = new.0);
            self.replace(inst.handle(), inst.opcode(), &words)?;
        }
        Ok(())
    }

    /// Moves an instruction and nothing else, so it takes the source line of its new place.
    pub fn relocate(&mut self, inst: Inst, at: At) -> Result<(), Fault> {
        let opcode = self.inst(inst).opcode();
        if is_structural(opcode) {
            return Err(Fault::Misplaced(opcode));
        }
        let (mut previous, parent) = self.resolve(at, opcode)?;
        if previous == Some(inst) {
            previous = self.insts[inst].previous;
        }
        self.unlink(inst);
        self.link(inst, (previous, parent));
        Ok(())
    }

    /// Removes an instruction, with the names and decorations of its result. Other uses of the result stay.
    ///
    /// A label takes its block with it, and a function's first or last instruction the function.
    pub fn remove(&mut self, inst: Inst) {
        let found = self.inst(inst);
        match (found.opcode(), found.data.parent) {
            (Op::Label, Parent::Block(block)) => self.remove_block(block),
            (opcode, Parent::Function(function)) if is_structural(opcode) => self.remove_function(function),
            _ => self.erase(inst),
        }
    }

    pub(super) fn erase(&mut self, inst: Inst) {
        let result = self.inst(inst).result().filter(|result| result.entry().definition == Some(inst));
        if let Some(result) = result.filter(|result| result.is_annotated() || result.opcode() == Op::DecorationGroup) {
            self.remove_annotations(result.id());
        }
        self.detach(inst);
        self.unlink(inst);
        self.insts.remove(inst);
    }

    /// Removes the names, decorations and execution modes of an id and of its members.
    pub fn remove_annotations(&mut self, id: Id) {
        let target = self.id(id);
        let mut annotations: Vec<Inst> = target.annotations().map(InstRef::handle).collect();
        if target.opcode() == Op::DecorationGroup {
            annotations.extend(target.users().map(InstRef::handle));
        }
        for handle in annotations {
            let Some(inst) = self.get(handle) else { continue };
            let stride = match inst.opcode() {
                Op::GroupDecorate if view::GroupDecorate(inst).decoration_group().id() != id => 1,
                Op::GroupMemberDecorate if view::GroupMemberDecorate(inst).decoration_group().id() != id => 2,
                _ => {
                    self.erase(handle);
                    continue;
                }
            };
            self.drop_group_target(handle, id, stride);
        }
    }

    /// Takes `id` out of the targets of a group's application.
    fn drop_group_target(&mut self, inst: Inst, id: Id, stride: usize) {
        let application = self.inst(inst);
        let (opcode, (group, targets)) = (application.opcode(), application.words().split_at(1));
        let kept = targets.chunks_exact(stride).filter(|target| target[0] != id.0).flatten();
        let words: Vec<u32> = group.iter().chain(kept).copied().collect();
        if words.len() == 1 || self.replace(inst, opcode, &words).is_err() {
            self.erase(inst);
        }
    }
}

/// Whether the operand is a use from which nothing else is derived.
#[inline]
fn is_plain_use(operand: Operand<'_>) -> bool {
    let inst = operand.inst();
    let derived = is_indexed(inst.opcode()) && inst.opcode().section() != Section::EntryPoints;
    operand.kind().is_id_use()
        && operand.kind() != OperandKind::IdResultType
        && !derived
        && !inst.opcode().is_constant()
}

/// Whether the operand says what a name or a decoration is for, and so does not use its value.
#[inline]
pub fn is_annotation_target(operand: Operand<'_>) -> bool {
    matches!(operand.inst().opcode().section(), Section::Names | Section::Annotations) && !operand.is_parameter()
}
