//! Random operands that fit the grammar.

use fastrand::Rng;
use spirea::Module;
use spirea::ir::{InstRef, Text};
use spirea::spec::{Availability, Category, ExtSet, Extension, Op, OperandInfo, OperandKind, Quantity};

const EDGES: [u32; 12] =
    [8, 16, 32, 64, 255, 0xFFFF, 0x1_0000, 0x3F_FFFF, 0x4000_0000, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF];
const TEXTS: [&str; 6] = ["", "main", "a\"b\\c", "\x1b[31m\u{9b}\r\n\tx", "é語\u{202e}", "#line 2\nx\n\n y"];

/// An instruction's words. The first is only its opcode, until the module is encoded.
pub type Words = Vec<u32>;

pub struct Source<'m> {
    pub rng: Rng,
    pub module: &'m Module,
    pub insts: Vec<InstRef<'m>>,
    pub bound: u32,
    /// The capabilities and extensions that allow what was made.
    pub enablers: Vec<Words>,
}

impl<'m> Source<'m> {
    pub fn one_in(&mut self, n: u8) -> bool {
        self.rng.u8(..n) == 0
    }

    pub fn fresh_id(&mut self) -> u32 {
        let id = self.bound;
        self.bound = id.saturating_add(1);
        id
    }

    pub fn number(&mut self) -> u32 {
        match self.rng.u8(..8) {
            0 => self.rng.u32(..),
            1..4 => EDGES[self.rng.usize(..EDGES.len())],
            _ => self.rng.u32(..6),
        }
    }

    /// The place of an instruction that passes the test.
    pub fn find(&mut self, test: impl Fn(InstRef<'m>) -> bool) -> Option<usize> {
        let (before, after) = self.insts.split_at(self.rng.usize(..=self.insts.len()));
        after.iter().chain(before).find(|&&inst| test(inst)).map(|inst| inst.index())
    }

    /// The result of an instruction that passes the test, or else any id.
    pub fn id(&mut self, test: impl Fn(InstRef<'m>) -> bool) -> u32 {
        let found = self.find(|inst| inst.result().is_some() && test(inst));
        found.map_or_else(|| self.rng.u32(..=self.bound), |at| self.insts[at].id().0)
    }

    pub fn enable(&mut self, availability: &Availability) {
        if let Some(capability) = self.rng.choice(availability.capabilities) {
            self.enable_extension(&OperandKind::Capability.enumerant(capability.0).unwrap().availability);
            self.enablers.push(vec![Op::Capability.0.into(), capability.0]);
        }
        self.enable_extension(availability);
    }

    fn enable_extension(&mut self, availability: &Availability) {
        if let Some(extension) = self.rng.choice(availability.extensions) {
            let mut words = vec![Op::Extension.0.into()];
            Text::encode(extension.name().as_bytes(), &mut words);
            self.enablers.push(words);
        }
    }

    /// Appends operands for an instruction that will stand at `at`.
    pub fn operands(&mut self, operands: &[OperandInfo], at: usize, words: &mut Words) {
        for operand in operands {
            let count = match operand.quantity {
                Quantity::One => 1,
                Quantity::Optional if self.rng.bool() => return,
                Quantity::Optional => 1,
                Quantity::Many => self.rng.u8(..4),
            };
            (0..count).for_each(|_| self.operand(operand.kind, at, words));
        }
    }

    pub fn operand(&mut self, kind: OperandKind, at: usize, words: &mut Words) {
        match kind {
            OperandKind::IdResult => words.push(self.fresh_id()),
            OperandKind::IdResultType => words.push(self.id(|inst| inst.opcode().is_type() && inst.index() < at)),
            OperandKind::LiteralString => {
                let text = match self.rng.u8(..4) {
                    0 => self.rng.choice(Extension::ALL).unwrap().name(),
                    1 => self.rng.choice(ExtSet::ALL).unwrap().import_pattern(),
                    _ => TEXTS[self.rng.usize(..TEXTS.len())],
                };
                Text::encode(text.as_bytes(), words);
            }
            OperandKind::LiteralExtInstInteger => {
                let set = words.last().and_then(|&id| self.module.id(spirea::ir::Id(id)).as_ext_set());
                self.one_of(set.map_or(&[], ExtSet::instructions), at, words);
            }
            OperandKind::LiteralSpecConstantOpInteger => {
                let early = Op::all().partition_point(|info| info.opcode <= Op::Not.0.into());
                self.one_of(&Op::all()[..early], at, words);
            }
            _ => match kind.category() {
                Category::Id => words.push(self.operand_id(at)),
                Category::Literal => words.push(self.number()),
                Category::Composite => words.extend([self.operand_id(at), self.operand_id(at)]),
                Category::BitEnum | Category::ValueEnum => {
                    let Some(enumerant) = self.rng.choice(kind.enumerants()) else { return };
                    self.enable(&enumerant.availability);
                    words.push(enumerant.value);
                    self.operands(enumerant.parameters, at, words);
                }
            },
        }
    }

    fn one_of(&mut self, instructions: &[spirea::spec::InstructionInfo], at: usize, words: &mut Words) {
        let Some(info) = self.rng.choice(instructions) else { return words.push(0) };
        words.push(info.opcode);
        self.operands(info.inputs(), at, words);
    }

    fn operand_id(&mut self, at: usize) -> u32 {
        match self.rng.u8(..4) {
            0 => self.id(|_| true),
            1 => self.id(|inst| inst.index() < at),
            _ => self.id(|inst| inst.index() < at && inst.result_type().is_some()),
        }
    }
}
