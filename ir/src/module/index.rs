//! Keeps definitions, def-use chains and the indexes in step with the instructions.

use crate::decode::{self, Context, Tag};
use crate::id::{IdEntry, Sort};
use crate::spec::{ExtSet, Op, OpcodeTable, OperandKind, Section};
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
        (entry.is_type() == is_type && ty.class.matches(Class::SCALAR, components)).then_some(ty.width)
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
        self.ids[import].set()
    }
}

impl Module {
    /// Tags the operand words in `start..end` of the pool.
    #[inline(always)]
    pub(crate) fn decode(&mut self, opcode: Op, start: usize, end: usize) -> Result<(), Fault> {
        let context = Definitions { ids: &self.ids, types: &self.types };
        let decoded = decode::decode(opcode, &self.pool.words[start..end], &mut self.pool.tags[start..], &context);
        self.pool.tags[end] = Tag::OPAQUE;
        decoded
    }

    /// Enters an instruction that an edit made into every index and into def-use chains.
    #[inline(always)]
    pub(crate) fn attach(&mut self, inst: Inst, opcode: Op, start: usize, end: usize) -> Result<(), Fault> {
        self.pool.set_owner(start, inst);
        for at in start..end {
            if self.pool.tags[at].kind.is_id_use() {
                let entry = &mut self.ids[Id(self.pool.words[at])];
                self.pool.link(at as u32, entry);
            }
        }
        self.define(inst, opcode, start)?;
        if is_indexed(opcode) {
            self.index(inst, opcode, opcode.section(), start..end);
        }
        Ok(())
    }

    /// Notes the result of a decoded instruction, if it has one. An id stays with its first definition.
    #[inline(always)]
    pub(super) fn define(&mut self, inst: Inst, opcode: Op, start: usize) -> Result<(), Fault> {
        let results = match (self.pool.tags[start].kind, self.pool.tags[start + 1].kind) {
            (OperandKind::IdResultType, OperandKind::IdResult) => 2,
            (OperandKind::IdResult, _) => 1,
            _ => return Ok(()),
        };
        define(&mut self.ids, inst, opcode, &self.pool.words[start..start + results])
    }

    #[inline]
    pub(super) fn index(&mut self, inst: Inst, opcode: Op, section: Section, words: std::ops::Range<usize>) {
        match section {
            Section::Names | Section::Annotations | Section::ExecutionModes => self.annotate(inst, opcode, words),
            Section::Imports => {
                let words = self.inst(inst).words();
                if let Some((&id, name)) = words.split_first() {
                    let set = ExtSet::from_import(&Text::new(name).bytes());
                    self.ids[Id(id)].sort = Sort::Import(set);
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
                (entry.definition, entry.opcode) = (None, Op::Nop);
                if !entry.is_type() {
                    (entry.slot, entry.sort) = (0, Sort::Other);
                }
            }
        }
    }
}

/// Whether an index holds something derived from instructions with this opcode.
#[inline]
pub(crate) const fn is_indexed(opcode: Op) -> bool {
    const fn feeds_an_index(opcode: Op) -> bool {
        match opcode.section() {
            Section::Globals => opcode.is_type() || matches!(opcode, Op::TypeForwardPointer),
            Section::Sources | Section::Processes | Section::Functions => false,
            _ => true,
        }
    }
    static INDEXED: OpcodeTable<bool> = crate::opcode_table!(feeds_an_index);
    *INDEXED.get(opcode)
}

/// Notes the definition of the last of `results`, which may follow its type.
#[inline(always)]
pub(crate) fn define(ids: &mut IdMap<IdEntry>, inst: Inst, opcode: Op, results: &[u32]) -> Result<(), Fault> {
    let (id, slot) = match *results {
        [ty, id] => (Id(id), Some(ids[Id(ty)].type_slot())),
        // A type keeps the slot that a forward declaration or an earlier form of it had.
        [id] => (Id(id), (!opcode.is_type()).then_some(0)),
        _ => return Ok(()),
    };
    let entry = &mut ids[id];
    if id.0 == 0 || entry.definition.is_some() {
        return Err(if id.0 == 0 { Fault::ZeroResult } else { Fault::Redefinition(id) });
    }
    (entry.definition, entry.opcode) = (Some(inst), opcode);
    if let Some(slot) = slot {
        (entry.slot, entry.sort) = (slot, Sort::Other);
    }
    Ok(())
}
