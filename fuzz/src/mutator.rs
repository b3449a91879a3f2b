//! Mutations of whole instructions and operands, so that inputs get past decoding.

use crate::GENERATOR;
use crate::grammar::{Source, Words};
use spirea::ir::{Id, InstRef};
use spirea::spec::{Category, HEADER_WORDS, MAX_INSTRUCTION_WORDS, Op, OperandKind, Version};

/// Changes the binary in `data[..size]`, and returns its new size. One time in `bytewise`, libFuzzer does it instead.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32, bytewise: u8) -> usize {
    let mut rng = fastrand::Rng::with_seed(seed.into());
    let module = (rng.u8(..bytewise) != 0).then(|| spirea::io::read_bytes(&data[..size]).ok()).flatten();
    let Some(module) = module.filter(|module| !module.is_empty()) else {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    };
    let insts: Vec<_> = module.instructions().collect();
    let header = module.header();
    let mut edit = Edit {
        header: [spirea::spec::MAGIC, header.version, header.generator, header.bound, header.schema],
        places: vec![None; insts.len()],
        source: Source { rng, module: &module, insts, bound: header.bound, enablers: Vec::new() },
    };
    while edit.apply_one().is_none() || edit.source.one_in(4) {}
    let bytes = edit.encode().into_iter().map(u32::to_le_bytes).collect::<Vec<_>>().into_flattened();
    let size = bytes.len().min(max_size);
    data[..size].copy_from_slice(&bytes[..size]);
    size
}

struct Edit<'m> {
    source: Source<'m>,
    header: [u32; HEADER_WORDS],
    /// What stands in the place of each instruction that was touched.
    places: Vec<Option<Vec<Words>>>,
}

fn instruction(opcode: Op, operands: &[u32]) -> Words {
    [&[opcode.0.into()], operands].concat()
}

fn copy(inst: InstRef<'_>) -> Words {
    instruction(inst.opcode(), inst.words())
}

impl Edit<'_> {
    fn place(&mut self, at: usize) -> &mut Vec<Words> {
        self.places[at].get_or_insert_with(|| vec![copy(self.source.insts[at])])
    }

    fn insert(&mut self, at: usize, words: Words) {
        self.place(at).insert(0, words);
    }

    fn replace(&mut self, at: usize, words: Words) {
        self.place(at).pop();
        self.place(at).push(words);
    }

    fn apply_one(&mut self) -> Option<()> {
        let count = self.places.len();
        let (at, other) = (self.source.rng.usize(..count), self.source.rng.usize(..count));
        let inst = self.source.insts[at];
        let mut words = copy(inst);
        match self.source.rng.u8(..32) {
            0..13 => self.change_operand(inst)?,
            13..16 => self.change_opcode(inst)?,
            16..18 => self.place(at).clear(),
            18..20 => {
                self.place(at).clear();
                let near = (at + other % 9).saturating_sub(4).min(count - 1);
                self.insert(if other % 4 == 0 { other } else { near }, words);
            }
            20..22 => {
                if let Some(result) = words.get_mut(inst.first_input()).filter(|_| inst.result().is_some()) {
                    *result = self.source.fresh_id();
                }
                self.insert(if other % 2 == 0 { other } else { at }, words);
            }
            22..25 => {
                let info = self.source.rng.choice(Op::all())?;
                self.make(Op(info.opcode as u16), at)?;
            }
            25..27 => self.make([Op::Decorate, Op::MemberDecorate, Op::ExecutionMode, Op::Name][other % 4], at)?,
            27..29 => self.add_construct(inst)?,
            29 => {
                let last = *words.last()?;
                words.resize((words.len() + other % 5).saturating_sub(2).max(1), last);
                self.replace(at, words);
            }
            30 if other % 2 == 0 => {
                self.header[GENERATOR] = self.header[GENERATOR] & !0xFF | self.source.rng.u32(..256)
            }
            30 => self.header[GENERATOR] ^= 1 << self.source.rng.u8(8..32),
            _ if other % 8 == 0 => self.source.bound = self.source.number(),
            _ => self.header[1] = Version::new(1, self.source.rng.u8(..=Version::LATEST.minor)).word(),
        }
        Some(())
    }

    fn change_operand(&mut self, inst: InstRef<'_>) -> Option<()> {
        let (source, at) = (&mut self.source, inst.index());
        let operand = source.rng.choice(inst.operands().collect::<Vec<_>>())?;
        let (kind, start) = (operand.kind(), operand.position() + 1);
        let mut words = copy(inst);
        let rest = words.split_off(start + operand.words().len());
        let mut keeps_rest = true;
        match kind.category() {
            Category::Id if kind == OperandKind::IdResult && !source.one_in(8) => return None,
            Category::Id => {
                let old = source.module.id(Id(operand.word()));
                let ty = |inst: InstRef<'_>| inst.result_type().map(|ty| ty.id());
                let wanted = old.def().and_then(ty);
                let is_visible = |other: InstRef<'_>| {
                    let function = |inst: InstRef<'_>| inst.function().map(|function| function.handle());
                    other.is_global() || function(other) == function(inst)
                };
                words[start] = match source.rng.u8(..8) {
                    0 => source.id(|_| true),
                    1..4 => source.id(|other| other.opcode() == old.opcode() && is_visible(other)),
                    4 => source.id(|other| other.index() < at && ty(other).is_some() == wanted.is_some()),
                    _ => source.id(|other| other.index() < at && ty(other) == wanted && is_visible(other)),
                };
            }
            Category::BitEnum if source.rng.bool() => words[start] ^= 1 << source.rng.u8(..20),
            _ if kind == OperandKind::LiteralContextDependentNumber => *words.last_mut()? = source.number(),
            _ => {
                words.truncate(start);
                source.operand(kind, at, &mut words);
                let has_parameters = operand.following().is_some_and(|next| next.is_parameter());
                keeps_rest = source.one_in(4) || !has_parameters && kind != OperandKind::LiteralExtInstInteger;
            }
        }
        words.extend(rest.into_iter().filter(|_| keeps_rest));
        self.replace(at, words);
        Some(())
    }

    /// Another opcode of the same class: on the same operands if it takes such, or else with the same result.
    fn change_opcode(&mut self, inst: InstRef<'_>) -> Option<()> {
        let old = inst.opcode().info()?;
        let like = Op::all().iter().filter(|info| info.class == old.class && info.has_result() == old.has_result());
        let new = self.source.rng.choice(like.collect::<Vec<_>>())?;
        let mut words = instruction(Op(new.opcode as u16), inst.words());
        if !new.operands.iter().map(|operand| operand.kind).eq(old.operands.iter().map(|operand| operand.kind)) {
            let kept = self.source.rng.usize(..=new.operands.len().min(inst.words().len()));
            let kept = kept.max(inst.first_input()).min(new.operands.len());
            words.truncate(1 + kept);
            self.source.operands(&new.operands[kept..], inst.index(), &mut words);
        }
        self.source.enable(&new.availability);
        self.replace(inst.index(), words);
        Some(())
    }

    /// A new instruction, in its section.
    fn make(&mut self, opcode: Op, at: usize) -> Option<()> {
        let info = opcode.info()?;
        let insts = &self.source.insts;
        let at = match self.source.rng.u8(..8) {
            0 => at,
            _ if opcode.is_type() || opcode.is_constant() => insts.iter().position(|inst| !inst.is_global())?,
            _ if opcode.section() < Op::TypeVoid.section() => {
                insts.iter().position(|inst| inst.opcode().section() > opcode.section())?
            }
            _ => self.source.find(|inst| inst.opcode().is_terminator())?,
        };
        let mut words = instruction(opcode, &[]);
        self.source.operands(info.operands, at, &mut words);
        if opcode == Op::ExecutionMode {
            words[1] = self.source.id(|inst| inst.opcode() == Op::Function);
        }
        self.source.enable(&info.availability);
        self.insert(at, words);
        Some(())
    }

    /// Splits a block by a selection or a loop, whose body may leave early.
    fn add_construct(&mut self, inst: InstRef<'_>) -> Option<()> {
        let (block, at, source) = (inst.block()?, inst.index(), &mut self.source);
        let is_bool = |other: InstRef<'_>| other.result_type().is_some_and(|ty| ty.opcode() == Op::TypeBool);
        let condition = source.find(|other| other.index() < at && is_bool(other))?;
        let condition = source.insts[condition].id().0;
        let [header, body, next, merge] = [(); 4].map(|()| source.fresh_id());
        let is_loop = source.rng.bool();
        let exit = match source.rng.u8(..6) {
            0 => copy(inst.function()?.instructions().filter(|inst| inst.opcode().is_terminator()).last()?),
            1 => instruction(Op::Branch, &[source.id(|other| other.opcode() == Op::Label)]),
            2 => instruction(Op::Unreachable, &[]),
            choice => instruction(Op::Branch, &[if is_loop && choice > 3 { next } else { merge }]),
        };
        let label = |id| instruction(Op::Label, &[id]);
        let mut made = vec![instruction(Op::Branch, &[header]), label(header)];
        made.push(match is_loop {
            true => instruction(Op::LoopMerge, &[merge, next, source.rng.u32(..2)]),
            false => instruction(Op::SelectionMerge, &[merge, 0]),
        });
        made.extend([instruction(Op::BranchConditional, &[condition, body, merge]), label(body)]);
        made.extend(source.find(|other| other.opcode() == Op::Store).map(|store| copy(source.insts[store])));
        made.push(exit);
        if is_loop {
            made.extend([label(next), instruction(Op::Branch, &[header])]);
        }
        made.push(label(merge));
        self.place(at).splice(..0, made);
        for phi in block.id().users().filter(|user| user.opcode() == Op::Phi) {
            let renamed = phi.words().iter().map(|&word| if word == block.id().id().0 { merge } else { word });
            self.replace(phi.index(), instruction(Op::Phi, &renamed.collect::<Vec<_>>()));
        }
        Some(())
    }

    fn encode(mut self) -> Vec<u32> {
        let capabilities = self.source.insts.iter().take_while(|inst| inst.opcode() == Op::Capability).count();
        for enabler in std::mem::take(&mut self.source.enablers) {
            let at = if enabler[0] == Op::Capability.0.into() { 0 } else { capabilities.min(self.places.len() - 1) };
            self.insert(at, enabler);
        }
        self.header[3] = self.source.bound;
        let mut words = self.header.to_vec();
        for (inst, place) in self.source.insts.iter().zip(self.places) {
            let Some(place) = place else {
                words.extend(inst.encoded());
                continue;
            };
            for mut made in place {
                made.truncate(MAX_INSTRUCTION_WORDS);
                made[0] |= (made.len() as u32) << 16;
                words.extend(made);
            }
        }
        words
    }
}
