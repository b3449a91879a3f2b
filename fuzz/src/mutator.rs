//! Mutations of whole instructions and operands, so that inputs get past decoding.

use crate::GENERATOR;
use crate::grammar::{Source, Words};
use spirea::Module;
use spirea::ir::{Id, InstRef};
use spirea::spec::{Category, HEADER_WORDS, MAX_INSTRUCTION_WORDS, Op, OperandKind, Version};

/// Changes the binary in `data[..size]`, and returns its new size. One time in `bytewise`, libFuzzer does it instead.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32, bytewise: u8) -> usize {
    let mut rng = fastrand::Rng::with_seed(seed.into());
    let module = (rng.u8(..bytewise) != 0).then(|| spirea::io::read_bytes(&data[..size]).ok()).flatten();
    let Some(module) = module.filter(|module| !module.is_empty()) else {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    };
    let mut edit = Edit::new(&module, rng);
    while edit.apply_one().is_none() || edit.source.one_in(4) {}
    store(&edit.encode(), data, max_size)
}

/// As [`mutate`], but an invalid module mostly gets its mistake hidden.
pub fn mutate_toward_valid(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let module = spirea::io::read_bytes(&data[..size]).ok().filter(|_| !seed.is_multiple_of(4));
    match module.and_then(|module| hide_mistake(&module, seed)) {
        Some(bytes) => store(&bytes, data, max_size),
        None => mutate(data, size, max_size, seed, 64),
    }
}

/// Makes an operand of the first instruction with an error less plain to see, which may make the module valid.
pub fn hide_mistake(module: &Module, seed: u32) -> Option<Vec<u8>> {
    let report = spirea::validate(module, &crate::options(module.header().generator));
    let place = report.errors().next()?.location?;
    let (inst, mut edit) = (module.inst(place.inst), Edit::new(module, fastrand::Rng::with_seed(seed.into())));
    match edit.source.rng.u8(..4) {
        0 => edit.outline(inst)?,
        1 => edit.detour(inst, None)?,
        _ => edit.detour(inst, place.operand)?,
    }
    Some(edit.encode())
}

fn store(bytes: &[u8], data: &mut [u8], max_size: usize) -> usize {
    let size = bytes.len().min(max_size);
    data[..size].copy_from_slice(&bytes[..size]);
    size
}

pub struct Edit<'m> {
    pub source: Source<'m>,
    header: [u32; HEADER_WORDS],
    /// What stands in the place of each instruction that was touched.
    places: Vec<Option<Vec<Words>>>,
}

pub fn instruction(opcode: Op, operands: &[u32]) -> Words {
    [&[opcode.0.into()], operands].concat()
}

pub fn copy(inst: InstRef<'_>) -> Words {
    instruction(inst.opcode(), inst.words())
}

impl<'m> Edit<'m> {
    fn new(module: &'m Module, rng: fastrand::Rng) -> Self {
        let (insts, header): (Vec<_>, _) = (module.instructions().collect(), module.header());
        Self {
            header: [spirea::spec::MAGIC, header.version, header.generator, header.bound, header.schema],
            places: vec![None; insts.len()],
            source: Source { rng, module, insts, bound: header.bound, enablers: Vec::new() },
        }
    }

    pub fn place(&mut self, at: usize) -> &mut Vec<Words> {
        self.places[at].get_or_insert_with(|| vec![copy(self.source.insts[at])])
    }

    pub fn insert(&mut self, at: usize, words: Words) {
        self.place(at).insert(0, words);
    }

    /// Inserts after all that was inserted at this place so far.
    pub fn precede(&mut self, at: usize, made: impl IntoIterator<Item = Words>) {
        let place = self.place(at);
        let end = place.len().saturating_sub(1);
        place.splice(end..end, made);
    }

    pub fn replace(&mut self, at: usize, words: Words) {
        self.place(at).pop();
        self.place(at).push(words);
    }

    fn apply_one(&mut self) -> Option<()> {
        let count = self.places.len();
        let (at, other) = (self.source.rng.usize(..count), self.source.rng.usize(..count));
        let inst = self.source.insts[at];
        let mut words = copy(inst);
        match self.source.rng.u8(..40) {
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
            32..35 => self.detour(inst, None)?,
            35 => self.outline(inst)?,
            36 => self.add_call(inst)?,
            37..39 => self.add_construct(inst)?,
            39 => self.redirect_branch()?,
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

    /// Makes a branch go to another block of its function, or to one of two.
    fn redirect_branch(&mut self) -> Option<()> {
        let at = self.source.find(|inst| inst.opcode().is_branch())?;
        let block = self.source.insts[at].block()?;
        let labels: Vec<u32> = block.function().blocks().map(|block| block.id().id().0).collect();
        let mut targets = [self.source.rng.choice(labels)?, block.targets().next()?.id().0];
        self.source.rng.shuffle(&mut targets);
        let branch = match self.source.one_in(3) {
            true => instruction(Op::Branch, &targets[..1]),
            false => instruction(Op::BranchConditional, &[self.condition(at)?, targets[0], targets[1]]),
        };
        self.replace(at, branch);
        Some(())
    }

    /// Splits a block by a selection, a switch or a loop, whose body may leave early.
    fn add_construct(&mut self, inst: InstRef<'_>) -> Option<()> {
        let (block, at) = (inst.block()?, inst.index());
        let (condition, source) = (self.condition(at)?, &mut self.source);
        let [header, body, next, merge] = [(); 4].map(|()| source.fresh_id());
        let is_loop = source.rng.bool();
        let has_next = is_loop || source.rng.bool();
        let exit = match source.rng.u8(..7) {
            0 => copy(inst.function()?.instructions().filter(|inst| inst.opcode().is_terminator()).last()?),
            1 => instruction(Op::Branch, &[source.id(|other| other.opcode() == Op::Label)]),
            2 => instruction(Op::Unreachable, &[]),
            3 if has_next => instruction(Op::BranchConditional, &[condition, next, merge]),
            choice => instruction(Op::Branch, &[if has_next && choice > 4 { next } else { merge }]),
        };
        let label = |id| instruction(Op::Label, &[id]);
        let mut made = vec![instruction(Op::Branch, &[header]), label(header)];
        made.push(match is_loop {
            true => instruction(Op::LoopMerge, &[merge, next, source.rng.u32(..2)]),
            false => instruction(Op::SelectionMerge, &[merge, 0]),
        });
        let other = if has_next && !is_loop { next } else { merge };
        let selector = source.find(|other| other.index() < at && other.ty().is_int32());
        made.push(match selector.filter(|_| source.one_in(3)) {
            Some(_) if is_loop => instruction(Op::Branch, &[body]),
            Some(selector) => instruction(Op::Switch, &[source.insts[selector].id().0, other, source.number(), body]),
            None => instruction(Op::BranchConditional, &[condition, body, other]),
        });
        made.push(label(body));
        made.extend(source.find(|other| other.opcode() == Op::Store).map(|store| copy(source.insts[store])));
        made.push(exit);
        if has_next {
            made.push(label(next));
            made.push(match is_loop && source.one_in(3) {
                true => instruction(Op::BranchConditional, &[condition, header, merge]),
                false => instruction(Op::Branch, &[if is_loop { header } else { merge }]),
            });
        }
        made.push(label(merge));
        self.place(at).splice(..0, made);
        for phi in block.id().users().filter(|user| user.opcode() == Op::Phi) {
            let renamed = phi.words().iter().map(|&word| if word == block.id().id().0 { merge } else { word });
            self.replace(phi.index(), instruction(Op::Phi, &renamed.collect::<Vec<_>>()));
        }
        Some(())
    }

    fn encode(mut self) -> Vec<u8> {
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
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }
}
