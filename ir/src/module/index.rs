//! Keeps definitions, def-use chains and the indexes in step with the instructions.

use crate::decode::{self, Context};
use crate::id::IdEntry;
use crate::spec::{ExtSet, Op, OperandKind, Section};
use crate::types::Types;
use crate::{Class, Fault, Id, IdMap, Inst, Module, Text};

struct Definitions<'m> {
    ids: &'m IdMap<IdEntry>,
    types: &'m Types,
}

impl Definitions<'_> {
    fn width(&self, id: Id, is_type: bool, components: Class) -> Option<u32> {
        let entry = &self.ids[id];
        let ty = &self.types.slots[entry.slot as usize];
        (entry.is_type == is_type && ty.class.matches(Class::SCALAR, components)).then_some(ty.width)
    }
}

impl Context for Definitions<'_> {
    fn number_width(&self, ty: Id) -> Option<u32> {
        self.width(ty, true, Class::NUMBER)
    }

    fn integer_width_of(&self, value: Id) -> Option<u32> {
        self.width(value, false, Class::INT)
    }

    fn ext_set(&self, import: Id) -> Option<ExtSet> {
        self.ids[import].set
    }
}

impl Module {
    /// Tags the operand words in `start..end` of the pool.
    #[inline(always)]
    pub(crate) fn decode(&mut self, opcode: Op, start: usize, end: usize) -> Result<(), Fault> {
        let context = Definitions { ids: &self.ids, types: &self.types };
        decode::decode(opcode, &self.pool.words[start..end], &mut self.pool.tags[start..end], &context)
    }

    /// Enters a decoded instruction into every index. A result that is taken stays with its first definition.
    #[inline(always)]
    pub(crate) fn attach(&mut self, inst: Inst, opcode: Op, start: usize, end: usize) -> Result<(), Fault> {
        self.pool.set_owner(start, inst);
        let (mut at, mut outcome) = (start, Ok(()));
        let mut slot = 0;
        if at < end && self.pool.tags[at].kind == OperandKind::IdResultType {
            let ty = &mut self.ids[Id(self.pool.words[at])];
            self.pool.link(at as u32, ty);
            slot = if ty.is_type { ty.slot } else { 0 };
            at += 1;
        }
        if at < end && self.pool.tags[at].kind == OperandKind::IdResult {
            outcome = self.define(Id(self.pool.words[at]), inst, opcode, slot, at == start);
            at += 1;
        }
        for at in at..end {
            if self.pool.tags[at].kind.is_id_use() {
                let entry = &mut self.ids[Id(self.pool.words[at])];
                self.pool.link(at as u32, entry);
            }
        }
        if is_indexed(opcode) && outcome.is_ok() {
            self.index(inst, opcode);
        }
        outcome
    }

    #[inline(always)]
    fn define(&mut self, id: Id, inst: Inst, opcode: Op, slot: u32, untyped: bool) -> Result<(), Fault> {
        let entry = &mut self.ids[id];
        if id.0 == 0 || entry.definition.is_some() {
            return Err(if id.0 == 0 { Fault::ZeroResult } else { Fault::Redefinition(id) });
        }
        (entry.definition, entry.opcode) = (Some(inst), opcode);
        // A type keeps the slot that a forward declaration or an earlier form of it had.
        if !(untyped && opcode.is_type()) {
            (entry.slot, entry.is_type) = (slot, false);
        }
        Ok(())
    }

    fn index(&mut self, inst: Inst, opcode: Op) {
        match opcode.section() {
            Section::Names | Section::Annotations | Section::ExecutionModes => self.annotate(inst),
            Section::Imports => {
                let words = self.inst(inst).words();
                if let Some((&id, name)) = words.split_first() {
                    let set = ExtSet::from_import(&Text::new(name).bytes());
                    self.ids[Id(id)].set = Some(set);
                }
            }
            Section::Globals => self.declare_type(inst),
            _ => self.note_fact(inst),
        }
    }

    /// Takes an instruction out of every index. Uses of its result stay, and await a new definition.
    #[inline]
    pub(crate) fn detach(&mut self, inst: Inst) {
        let data = &self.insts[inst];
        let (opcode, start, length) = (data.opcode, data.start, u32::from(data.length));
        if is_indexed(opcode) {
            match opcode.section() {
                Section::Names | Section::Annotations | Section::ExecutionModes => self.unannotate(inst),
                Section::Imports | Section::Globals => {}
                _ => self.forget_fact(inst),
            }
        }
        for at in start..start + length {
            let (kind, id) = (self.pool.tags[at as usize].kind, Id(self.pool.words[at as usize]));
            if kind.is_id_use() {
                self.pool.unlink(at, &mut self.ids[id]);
            } else if kind == OperandKind::IdResult && self.ids[id].definition == Some(inst) {
                let entry = &mut self.ids[id];
                (entry.definition, entry.opcode, entry.set) = (None, Op::Nop, None);
                entry.slot = if entry.is_type { entry.slot } else { 0 };
            }
        }
    }
}

/// Whether an index holds something derived from instructions with this opcode.
#[inline]
pub(crate) fn is_indexed(opcode: Op) -> bool {
    static INDEXED: [bool; Op::COUNT] = {
        let mut indexed = [false; Op::COUNT];
        let mut row = 0;
        while row < Op::COUNT {
            let opcode = Op(Op::all()[row].opcode as u16);
            indexed[row] = match opcode.section() {
                Section::Globals => opcode.is_type() || matches!(opcode, Op::TypeForwardPointer),
                Section::Sources | Section::Processes | Section::Functions => false,
                _ => true,
            };
            row += 1;
        }
        indexed
    };
    opcode.row().is_some_and(|row| INDEXED[row])
}
