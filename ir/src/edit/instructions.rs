//! Changing, moving and removing instructions.

use crate::module::{Index, InstData, Link, Parent, Step, is_structural};
use crate::spec::{Op, OperandKind, Section};
use crate::{At, Fault, Id, Inst, InstRef, Module, Operand, view};

impl Module {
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
        if changes_structure || parent == Parent::MODULE && opcode.section() != old_opcode.section() {
            return Err(Fault::Misplaced(opcode));
        }
        if opcode == Op::Label {
            return Ok(());
        }
        let inst = Link::from(inst);
        let new = self.encode(opcode, results, inputs, inst)?;
        self.detach(inst);
        let new = self.link_uses::<true>(new);
        let data = &mut self.insts[inst];
        *data = InstData { previous: data.previous, next: data.next, parent, ..new };
        self.touch(old_opcode, parent);
        self.touch(opcode, parent);
        self.faults.retain(|&(faulty, _)| faulty != inst);
        self.attach(inst, &new, parent);
        if parent == Parent::MODULE && (opcode.is_type() || opcode.is_constant()) {
            self.refresh_types_over(self.linked(inst).id());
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
        self.unlink_use(at);
        self.pool.words[at as usize] = new.0;
        self.pool.chains.link::<true>(at, &mut self.ids[new]);
        let data = &self.insts[self.pool.owner_of_word(at)];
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
        let inst = Link::from(inst);
        if previous == inst {
            previous = self.insts[inst].previous;
        }
        self.unlink(inst);
        let next = self.splice(inst, opcode, (previous, parent));
        let data = &mut self.insts[inst];
        (data.previous, data.next, data.parent) = (previous, next, parent);
        Ok(())
    }

    /// Removes an instruction, with the names and decorations of its result. Other uses of the result stay.
    ///
    /// A label takes its block with it, and a function's first or last instruction the function.
    pub fn remove(&mut self, inst: Inst) {
        let found = self.inst(inst);
        match (found.opcode(), found.block(), found.function()) {
            (Op::Label, Some(block), _) => self.remove_block(block.handle()),
            (opcode, None, Some(function)) if is_structural(opcode) => self.remove_function(function.handle()),
            _ => self.erase(inst.into()),
        }
    }

    pub(super) fn erase(&mut self, inst: Link<Inst>) {
        let result = self.linked(inst).result().filter(|result| result.entry().definition == inst);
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
                    self.erase(handle.into());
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
            self.erase(inst.into());
        }
    }
}

/// Whether the operand is a use from which nothing else is derived.
#[inline]
fn is_plain_use(operand: Operand<'_>) -> bool {
    let inst = operand.inst();
    let derived =
        Step::of(inst.opcode()).index != Index::None && Step::of(inst.opcode()).section != Section::EntryPoints;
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
