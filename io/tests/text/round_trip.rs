//! Text and binaries carry the same instructions.

use crate::{PRESERVE, bare, binary};
use fastrand::Rng;
use pretty_assertions::assert_eq;
use spirea_io::{DisassembleOptions, IdStyle, Printer, assemble, disassemble, disassemble_to, read_words};
use spirea_ir::Text;
use spirea_ir::spec::{Category, ExtSet, InstructionInfo, MAGIC, Op, OperandInfo, OperandKind as K, Quantity};

/// The declared number types have ids from 1, and a value of each has that id plus [`VALUES`].
const NUMBER_TYPES: [(Op, &[u32]); 6] = [
    (Op::TypeInt, &[32, 0]),
    (Op::TypeInt, &[32, 1]),
    (Op::TypeInt, &[64, 0]),
    (Op::TypeInt, &[64, 1]),
    (Op::TypeFloat, &[32]),
    (Op::TypeFloat, &[64]),
];
const INTEGER_TYPES: u32 = 4;
const VALUES: u32 = 10;

/// Writes instructions that follow the grammar, and make no other sense.
struct Generator {
    random: Rng,
    words: Vec<u32>,
    last_id: u32,
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut new = Self { random: Rng::with_seed(seed), words: vec![MAGIC, 0x0001_0600, 0, !0, 0], last_id: 20 };
        for (id, (opcode, operands)) in (1..).zip(NUMBER_TYPES) {
            new.emit(opcode, |new| new.words.extend([&[id], operands].concat()));
            new.emit(Op::Undef, |new| new.words.extend([id, id + VALUES]));
        }
        new
    }

    fn emit(&mut self, opcode: Op, operands: impl FnOnce(&mut Self)) {
        let first = self.words.len();
        self.words.push(opcode.0.into());
        operands(self);
        self.words[first] |= ((self.words.len() - first) as u32) << 16;
    }

    fn word(&mut self) -> u32 {
        self.random.u32(..) >> self.random.u32(..32)
    }

    fn fresh_id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    fn number(&mut self, ty: u32) {
        for _ in 0..NUMBER_TYPES[ty as usize - 1].1[0] / 32 {
            self.words.push(self.random.u32(..));
        }
    }

    fn instruction(&mut self, info: &InstructionInfo) {
        let (opcode, ty) = (Op(info.opcode as u16), self.random.u32(1..=NUMBER_TYPES.len() as u32));
        match opcode {
            // These are covered where their operands get a meaning.
            Op::TypeFloat | Op::ExtInstImport | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {}
            Op::Constant | Op::SpecConstant => self.emit(opcode, |this| {
                this.words.push(ty);
                this.operand(K::IdResult);
                this.number(ty);
            }),
            Op::Switch => self.emit(opcode, |this| {
                let ty = 1 + ty % INTEGER_TYPES;
                this.words.extend([ty + VALUES, 1]);
                this.number(ty);
                this.operand(K::IdRef);
            }),
            _ => self.emit(opcode, |this| this.operands(info.operands)),
        }
    }

    fn extended_set(&mut self, set: ExtSet) {
        let import = self.fresh_id();
        self.emit(Op::ExtInstImport, |this| {
            this.words.push(import);
            Text::encode(set.import_pattern().replace('*', "100").as_bytes(), &mut this.words);
        });
        for info in set.instructions() {
            let result = self.fresh_id();
            self.emit(Op::ExtInst, |this| {
                this.words.extend([1, result, import, info.opcode]);
                this.operands(info.operands);
            });
        }
    }

    fn operands(&mut self, operands: &[OperandInfo]) {
        for operand in operands {
            let count = match operand.quantity {
                Quantity::One => 1,
                Quantity::Optional => self.random.usize(..=3).min(1),
                Quantity::Many => self.random.usize(..=3),
            };
            if count == 0 {
                return;
            }
            (0..count).for_each(|_| self.operand(operand.kind));
        }
    }

    fn operand(&mut self, kind: K) {
        let word = match kind {
            K::IdResult => self.fresh_id(),
            K::LiteralString => {
                let alphabet = b"ab_1 \"\\\n\r;%\xC3\xFF";
                let bytes: Vec<_> =
                    (0..self.random.usize(..40)).map(|_| *self.random.choice(alphabet).unwrap()).collect();
                return Text::encode(&bytes, &mut self.words);
            }
            K::PairIdRefIdRef | K::PairIdRefLiteralInteger => return (0..2).for_each(|_| self.operand(K::IdRef)),
            K::LiteralSpecConstantOpInteger => {
                let opcode = self.random.choice([Op::IAdd, Op::VectorShuffle, Op::AccessChain, Op::Select]).unwrap();
                self.words.push(opcode.0.into());
                return self.operands(opcode.info().unwrap().inputs());
            }
            _ if !kind.enumerants().is_empty() => return self.enumerant(kind),
            _ => self.word(),
        };
        self.words.push(word);
    }

    fn enumerant(&mut self, kind: K) {
        let picks = if kind.category() == Category::BitEnum { 3 } else { 1 };
        let word = (0..picks).fold(0, |word, _| word | self.random.choice(kind.enumerants()).unwrap().value);
        self.words.push(word);
        kind.values_in(word).for_each(|value| self.operands(kind.enumerant(value).unwrap().parameters));
    }
}

fn every_instruction(seed: u64) -> Vec<u32> {
    let mut generator = Generator::new(seed);
    Op::all().iter().for_each(|info| generator.instruction(info));
    for opcode in [Op::Decorate, Op::ExecutionMode, Op::Capability, Op::Constant, Op::Switch, Op::Name] {
        (0..100).for_each(|_| generator.instruction(opcode.info().unwrap()));
    }
    ExtSet::ALL.iter().for_each(|&set| generator.extended_set(set));
    generator.words
}

fn assert_survives(words: &[u32], options: DisassembleOptions) {
    let text = disassemble(words, &options).unwrap();
    assert_eq!(assemble(text.as_bytes(), &PRESERVE).unwrap()[5..], words[5..]);
}

#[test]
fn raw_ids_give_the_same_instructions() {
    for seed in 0..20 {
        let decorated = seed % 2 == 1;
        let options = DisassembleOptions { indent: decorated, offsets: decorated, ..bare(IdStyle::Raw) };
        assert_survives(&every_instruction(seed), options);
    }
}

#[test]
fn the_printer_agrees_with_the_disassembler() {
    for seed in 0..4 {
        let (words, options) = (every_instruction(seed), DisassembleOptions { comments: true, ..Default::default() });
        assert_eq!(
            Printer::new(&read_words(&words).unwrap(), options).module(),
            disassemble(&words, &options).unwrap()
        );
    }
}

#[test]
fn text_written_in_pieces_is_the_same() {
    let (words, options) =
        (every_instruction(1), DisassembleOptions { offsets: true, color: true, ..Default::default() });
    let mut written = Vec::new();
    disassemble_to(&words, &options, &mut written).unwrap().unwrap();
    assert!(written.len() > 1 << 17 && written == disassemble(&words, &options).unwrap().into_bytes());
}

#[test]
fn the_printer_keeps_the_operands_of_damaged_instructions() {
    let mut random = Rng::with_seed(5);
    let mut words = every_instruction(0);
    let mut first = 5;
    while let Some(length) = words.get(first).map(|word| (word >> 16) as usize) {
        words[first + random.usize(..length)] ^= random.u32(..64);
        first += length;
    }
    let module = read_words(&words).unwrap();
    assert!(module.faults().count() > 100);
    let options =
        DisassembleOptions { comments: true, nested_indent: true, reorder_blocks: true, ..Default::default() };
    let printer = Printer::new(&module, options);
    assert!(printer.module().to_string().lines().count() > module.len());
    for inst in module.instructions() {
        let line = printer.instruction(inst);
        assert!((0..inst.words().len()).all(|position| !line.operand(position).unwrap().is_empty()), "{line}");
    }
}

#[test]
fn every_alias_names_its_opcode() {
    for info in Op::all() {
        for alias in info.aliases {
            let result = if info.has_result() { "%r =" } else { "" };
            assert_eq!(binary(format!("{result} {alias} !0"))[5] & 0xFFFF, info.opcode, "{alias}");
        }
    }
}

fn assert_constants_survive(ty: &str, patterns: impl Iterator<Item = u64>) {
    let mut words = binary(format!("%1 = OpTypeFloat {ty}"));
    let length = words[7].div_ceil(32);
    for (id, bits) in (2..).zip(patterns) {
        words.extend([(3 + length) << 16 | u32::from(Op::Constant.0), 1, id]);
        words.extend([bits as u32, (bits >> 32) as u32].into_iter().take(length as usize));
    }
    assert_survives(&words, bare(IdStyle::Raw));
}

#[test]
fn every_narrow_float_survives() {
    let types = [
        (16, ""),
        (16, "BFloat16KHR"),
        (8, "Float8E4M3EXT"),
        (8, "Float8E5M2EXT"),
        (8, "Float8UnsignedE8M0EXT"),
        (8, "MXInt8EXT"),
        (8, ""),
        (6, "Float6E2M3EXT"),
        (6, "Float6E3M2EXT"),
        (4, "Float4E2M1EXT"),
    ];
    for (width, encoding) in types {
        assert_constants_survive(&format!("{width} {encoding}"), 0..1 << width);
    }
}

#[test]
fn wide_floats_survive_at_every_exponent() {
    let mut random = Rng::with_seed(3);
    for (width, fraction_bits) in [(32, 23), (64, 52)] {
        let all = (1u64 << fraction_bits) - 1;
        let patterns = (0..1 << (width - fraction_bits)).flat_map(|high: u64| {
            let fractions = [0, 1, all, all / 2 + 1, random.u64(..all), random.u64(..all) << 15 & all];
            fractions.map(|fraction| high << fraction_bits | fraction)
        });
        assert_constants_survive(&width.to_string(), patterns);
    }
}
