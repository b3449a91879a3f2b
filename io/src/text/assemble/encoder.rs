//! Turns tokens into words, one instruction at a time.

use super::ids::Ids;
use super::lexer::{self, Kind, Lexer, Token};
use super::lookup;
use super::mistake::{Expected, Mistake};
use super::name::Name;
use super::source_map::Statement;
use crate::text::float::FloatFormat;
use crate::text::integer;
use crate::text::meaning::{Meaning, Meanings, NumberType};
use spirea_ir::Id;
use spirea_ir::spec::{
    Category, ExtSet, FPEncoding, InstructionInfo, MAX_INSTRUCTION_WORDS, Op, OperandInfo, OperandKind, Quantity,
    Version,
};
use std::ops::Range;

/// Why the walk over an instruction's grammar ended early.
enum Stop {
    /// An immediate was read. The grammar no longer applies to what follows it.
    Immediate,
    /// A mistake was recorded, now or at a definition that this instruction depends on.
    Failed,
}

type Step<T = ()> = Result<T, Stop>;

pub struct Encoder<'t> {
    text: &'t [u8],
    lexer: Lexer<'t>,
    version: Version,
    meanings: Meanings,
    /// Where the current instruction starts in `words`.
    first: usize,
    /// The instruction whose opcode was read last.
    latest: Option<&'static InstructionInfo>,
    /// Whether the current instruction's literals take two words.
    wide: bool,
    pub ids: Ids<'t>,
    pub words: Vec<u32>,
    pub mistakes: Vec<(Range<usize>, Mistake)>,
}

impl<'t> Encoder<'t> {
    /// Instructions get appended to `words`.
    pub fn new(text: &'t [u8], version: Version, preserve_numeric_ids: bool, words: Vec<u32>) -> Self {
        Self {
            text,
            lexer: Lexer::new(text, 0),
            latest: None,
            version,
            meanings: Meanings::with_dense_len(text.len() / 32),
            first: 0,
            wide: false,
            ids: Ids::new(text, preserve_numeric_ids),
            words,
            mistakes: Vec::new(),
        }
    }

    pub fn is_done(&self) -> bool {
        self.lexer.is_done()
    }

    /// Encodes one instruction, or one run of words after `!`. After a mistake it skips to the next instruction.
    #[inline]
    pub fn statement(&mut self) -> Statement {
        let start = self.lexer.at;
        (self.first, self.wide) = (self.words.len(), false);
        if self.instruction().is_err() {
            self.recover(start);
        }
        Statement {
            first_word: self.first as u32,
            start: start as u32,
            end: self.lexer.consumed as u32,
            wide: self.wide,
        }
    }

    #[cold]
    fn recover(&mut self, start: usize) {
        if let Some(id) = Lexer::new(self.text, start).result().and_then(|name| self.ids.get(name)) {
            self.meanings[Id(id)] = Meaning::Broken;
        }
        while self.lexer.at_operand() {
            // An opcode after a stray `=` is still part of this instruction.
            let skipped = self.lexer.next();
            if self.spelling(skipped).ends_with(b"=") && self.lexer.at_opcode() {
                self.lexer.next();
            }
        }
    }

    #[inline(always)]
    fn spelling(&self, token: Token) -> &'t [u8] {
        &self.text[token.span()]
    }

    #[cold]
    fn fail<T>(&mut self, span: Range<usize>, mistake: Mistake) -> Step<T> {
        self.mistakes.push((span, mistake));
        Err(Stop::Failed)
    }

    /// Reports that the next token is not what the grammar asks for.
    #[cold]
    fn unexpected<T>(&mut self, expected: Expected) -> Step<T> {
        match self.lexer.at_operand() {
            true => self.fail(self.lexer.peek().span(), Mistake::Unexpected(expected)),
            false => self.fail(self.lexer.consumed..self.lexer.consumed, Mistake::Missing(expected)),
        }
    }

    #[inline]
    fn instruction(&mut self) -> Step {
        let start = self.lexer.at;
        let result = self.lexer.result();
        if !self.lexer.at_opcode() {
            return self.without_opcode(result.is_some());
        }
        let (opcode_start, name) = (self.lexer.at, self.lexer.word("Op".len()));
        let opcode = Token { kind: Kind::Opcode, start: opcode_start, end: self.lexer.consumed };
        self.latest = lookup::opcode(name);
        let Some(info) = self.latest else { return self.unknown_opcode(start, opcode) };
        if result.is_some() != info.has_result() {
            return self.fail(Lexer::new(self.text, start).next().span(), Mistake::Result(info));
        }
        if let Some(since) = info.availability.since.filter(|since| since.minor > self.version.minor) {
            self.check_version(info, since, opcode)?;
        }
        self.words.push(info.opcode);
        // Ids are numbered in the order of their words, so a result waits for its type.
        let mut outcome = if info.has_result_type() { self.id_operand(&info.operands[0]) } else { Ok(()) };
        if let (Some(name), Ok(()) | Err(Stop::Immediate)) = (result, &outcome) {
            self.id(name, start)?;
        }
        if outcome.is_ok() {
            outcome = self.operands(info.inputs());
        }
        match outcome {
            Ok(()) => {}
            Err(Stop::Immediate) => self.loose_words()?,
            Err(Stop::Failed) => return Err(Stop::Failed),
        }
        let count = self.words.len() - self.first;
        if count > MAX_INSTRUCTION_WORDS {
            return self.fail(opcode.span(), Mistake::TooLong(count));
        }
        self.words[self.first] |= (count as u32) << 16;
        match self.words[self.first + 1..] {
            [ty, id, ..] if info.has_result_type() => self.define_value(Id(id), Id(ty)),
            [_, ..] if info.has_result() => self.declare(Op(info.opcode as u16), start..self.lexer.consumed)?,
            _ => {}
        }
        Ok(())
    }

    /// A run of words after `!`, or else something that starts no instruction.
    #[cold]
    fn without_opcode(&mut self, has_result: bool) -> Step {
        let token = self.lexer.peek();
        match (token.kind, self.latest.take()) {
            _ if has_result => self.unexpected(Expected::Opcode),
            (Kind::Immediate, _) => self.loose_words(),
            (_, Some(previous)) if self.continues_line() => self.fail(token.span(), Mistake::ExtraOperand(previous)),
            (Kind::Id, _) => self.fail(token.span(), Mistake::NoEqualsSign),
            _ => self.unexpected(Expected::Opcode),
        }
    }

    fn continues_line(&self) -> bool {
        !self.text[self.lexer.consumed..self.lexer.at].contains(&b'\n')
    }

    /// An instruction that nothing but its version can enable does not exist before that version.
    #[cold]
    fn check_version(&mut self, info: &InstructionInfo, since: Version, opcode: Token) -> Step {
        if info.availability.capabilities.is_empty() && info.availability.extensions.is_empty() {
            return self.fail(opcode.span(), Mistake::TooNew { since, version: self.version });
        }
        Ok(())
    }

    #[inline(always)]
    fn define_value(&mut self, id: Id, ty: Id) {
        let meaning = self.meanings[ty].of_value();
        // A type or an import stays one, even if its id is given to a value too.
        if let known @ (Meaning::Other | Meaning::Number(_)) = &mut self.meanings[id] {
            *known = meaning;
        }
    }

    /// Notes what the finished instruction means for later literals, if it declares a type.
    fn declare(&mut self, opcode: Op, span: Range<usize>) -> Step {
        let words = &self.words[self.first + 1..];
        let meaning = Meaning::of_declaration(opcode, words);
        if matches!(meaning, Meaning::Other | Meaning::Set(_)) {
            return Ok(());
        }
        let mistake = match (opcode, words, std::mem::replace(&mut self.meanings[Id(words[0])], meaning)) {
            (_, _, Meaning::NumberType(_) | Meaning::OtherType) => Mistake::Redefinition("a type"),
            (Op::TypeInt, _, _) if words.len() != 3 => Mistake::NumberTypeLength,
            (Op::TypeFloat, [_] | [_, _, _, _, ..], _) => Mistake::NumberTypeLength,
            (Op::TypeFloat, &[_, width, encoding], _)
                if FloatFormat::of(width, Some(FPEncoding(encoding))).is_none() =>
            {
                Mistake::FloatEncoding(FPEncoding(encoding), width)
            }
            _ => return Ok(()),
        };
        self.fail(span, mistake)
    }

    #[inline(never)]
    fn nested_operands(&mut self, operands: &'static [OperandInfo]) -> Step {
        self.operands(operands)
    }

    #[inline(always)]
    fn operands(&mut self, operands: &'static [OperandInfo]) -> Step {
        for operand in operands {
            loop {
                let start = self.lexer.at;
                if operand.kind.is_id_use()
                    && let Some(name) = self.lexer.id()
                {
                    self.id(name, start)?;
                } else if operand.quantity != Quantity::One && !self.lexer.at_operand() {
                    break;
                } else if operand.kind == OperandKind::LiteralExtInstInteger {
                    return self.extended(operand);
                } else {
                    self.operand(operand)?;
                }
                if operand.quantity != Quantity::Many {
                    break;
                }
            }
        }
        Ok(())
    }

    /// `start` is where the name's `%` is.
    #[inline(always)]
    fn id(&mut self, name: Name<'t>, start: usize) -> Step {
        let Some(id) = self.ids.get(name) else {
            return self.fail(start..start + 1 + name.bytes.len(), Mistake::IdName);
        };
        self.words.push(id);
        Ok(())
    }

    /// Takes a number or a name, unless an immediate stands in for it.
    #[inline(always)]
    fn bare_word(&mut self, kind: OperandKind, name: &'static str) -> Step<Token> {
        let start = self.lexer.at;
        match self.lexer.bare_word() {
            Some(_) => Ok(Token { kind: Kind::Word, start, end: self.lexer.consumed }),
            None => Err(self.immediate_instead(Expected::Operand(kind, name))),
        }
    }

    #[cold]
    fn immediate_instead(&mut self, expected: Expected) -> Stop {
        let outcome =
            if self.lexer.peek().kind == Kind::Immediate { self.immediate() } else { self.unexpected(expected) };
        outcome.err().unwrap_or(Stop::Immediate)
    }

    #[inline(never)]
    fn operand(&mut self, operand: &'static OperandInfo) -> Step {
        use OperandKind as K;
        match operand.kind {
            K::LiteralInteger => self.number(NumberType::U32, operand),
            K::LiteralFloat => self.number(NumberType::F32, operand),
            K::LiteralString => match self.lexer.string() {
                Some(token) => self.string(token),
                None => Err(self.immediate_instead(Expected::Operand(operand.kind, operand.name))),
            },
            K::LiteralContextDependentNumber => {
                let token = self.bare_word(operand.kind, operand.name)?;
                match self.meanings[Id(self.words[self.first + 1])] {
                    Meaning::NumberType(ty) => self.encode_number(token, ty),
                    other => self.fail_unless_broken(other, token, Mistake::NotANumberType),
                }
            }
            K::PairLiteralIntegerIdRef => {
                let token = self.bare_word(K::LiteralInteger, "case")?;
                match self.meanings[Id(self.words[self.first + 1])] {
                    Meaning::Number(ty @ NumberType::Integer { .. }) => self.encode_number(token, ty)?,
                    other => return self.fail_unless_broken(other, token, Mistake::NotAnIntegerSelector),
                }
                self.id_operand(operand)
            }
            K::PairIdRefLiteralInteger => {
                self.id_operand(operand)?;
                self.number(NumberType::U32, operand)
            }
            K::LiteralSpecConstantOpInteger => self.spec_operation(operand),
            kind if matches!(kind.category(), Category::ValueEnum | Category::BitEnum) => self.enumerant(operand),
            _ => self.id_operand(operand),
        }
    }

    #[inline(always)]
    fn id_operand(&mut self, operand: &'static OperandInfo) -> Step {
        let start = self.lexer.at;
        match self.lexer.id() {
            Some(name) => self.id(name, start),
            None => Err(self.immediate_instead(Expected::Operand(OperandKind::IdRef, operand.name))),
        }
    }

    #[cold]
    fn fail_unless_broken(&mut self, meaning: Meaning, token: Token, mistake: Mistake) -> Step {
        if meaning == Meaning::Broken { Err(Stop::Failed) } else { self.fail(token.span(), mistake) }
    }

    #[inline(always)]
    fn number(&mut self, ty: NumberType, operand: &'static OperandInfo) -> Step {
        let token = self.bare_word(OperandKind::LiteralInteger, operand.name)?;
        self.encode_number(token, ty)
    }

    #[inline(always)]
    fn encode_number(&mut self, token: Token, ty: NumberType) -> Step {
        let parsed = match (ty, ty.words()) {
            (NumberType::Float(format), _) => format.parse(self.spelling(token)),
            (NumberType::Integer { width, signed }, Some(_)) => integer::parse(self.spelling(token), width, signed),
            _ => return self.fail(token.span(), Mistake::UnspellableType),
        };
        let bits = parsed.or_else(|error| self.fail(token.span(), Mistake::Number(ty, error)))?;
        self.words.push(bits as u32);
        if ty.words() == Some(2) {
            self.words.push((bits >> 32) as u32);
            self.wide = true;
        }
        Ok(())
    }

    fn string(&mut self, token: Token) -> Step {
        let start = self.words.len();
        if lexer::encode_string(self.spelling(token), &mut self.words).is_none() {
            return self.fail(token.span(), Mistake::UnclosedString);
        }
        if self.latest.is_none_or(|info| info.opcode != Op::ExtInstImport.0.into()) {
            return Ok(());
        }
        let set = ExtSet::from_import(&spirea_ir::Text::new(&self.words[start..]).bytes());
        match std::mem::replace(&mut self.meanings[Id(self.words[self.first + 1])], Meaning::Set(set)) {
            _ if set == ExtSet::Unknown => self.fail(token.span(), Mistake::UnknownSet),
            Meaning::Set(_) => self.fail(token.span(), Mistake::Redefinition("an import")),
            _ => Ok(()),
        }
    }

    fn enumerant(&mut self, operand: &'static OperandInfo) -> Step {
        let (kind, start) = (operand.kind, self.lexer.at);
        let Some(name) = self.lexer.bare_word() else {
            return Err(self.immediate_instead(Expected::Operand(kind, operand.name)));
        };
        match lookup::enumerant(kind, name) {
            Some(row) => {
                self.words.push(row.value);
                if row.parameters.is_empty() { Ok(()) } else { self.nested_operands(row.parameters) }
            }
            None if kind.category() == Category::BitEnum => self.mask(kind, name.bytes, start),
            None => self.fail(start..self.lexer.consumed, Mistake::UnknownEnumerant(kind)),
        }
    }

    /// Names joined by `|`. Their parameters follow in the order of the bits.
    fn mask(&mut self, kind: OperandKind, names: &[u8], mut start: usize) -> Step {
        let mut word = 0;
        for name in names.split(|&byte| byte == b'|') {
            let Some(row) = lookup::enumerant(kind, Name::new(name)) else {
                return self.fail(start..start + name.len(), Mistake::UnknownEnumerant(kind));
            };
            word |= row.value;
            start += name.len() + 1;
        }
        self.words.push(word);
        let mut rows = kind.values_in(word).filter_map(|value| kind.enumerant(value));
        rows.try_for_each(|row| self.nested_operands(row.parameters))
    }

    fn spec_operation(&mut self, operand: &'static OperandInfo) -> Step {
        let token = if self.lexer.at_opcode() && self.continues_line() {
            self.lexer.next()
        } else {
            self.bare_word(operand.kind, operand.name)?
        };
        let info = lookup::opcode(Name::new(self.spelling(token)))
            .filter(|info| lookup::is_spec_operation(Op(info.opcode as u16)));
        let Some(info) = info else { return self.fail(token.span(), Mistake::UnknownSpecOperation) };
        self.words.push(info.opcode);
        self.nested_operands(info.inputs())
    }

    /// An extended instruction's name and all that follows it.
    fn extended(&mut self, operand: &'static OperandInfo) -> Step {
        static ANY_IDS: &[OperandInfo] =
            &[OperandInfo { kind: OperandKind::IdRef, quantity: Quantity::Many, name: "Operands" }];
        let token = self.bare_word(operand.kind, operand.name)?;
        let set = match self.meanings[Id(self.words[self.words.len() - 1])] {
            Meaning::Set(set) => set,
            other => return self.fail_unless_broken(other, token, Mistake::NotAnImport),
        };
        if let Some(info) = lookup::extended(set, Name::new(self.spelling(token))) {
            self.words.push(info.opcode);
            self.nested_operands(info.operands)?;
        } else if let Some(number) = integer::parse_word(self.spelling(token)).filter(|_| set.is_non_semantic()) {
            self.words.push(number);
        } else {
            return self.fail(token.span(), Mistake::UnknownExtInst(set));
        }
        self.nested_operands(if set.is_non_semantic() { ANY_IDS } else { &[] })
    }

    fn immediate(&mut self) -> Step {
        let token = self.lexer.next();
        let Some(word) = integer::parse_word(&self.spelling(token)[1..]) else {
            return self.fail(token.span(), Mistake::Immediate);
        };
        self.words.push(word);
        Ok(())
    }

    /// The operands up to the next instruction, each read by its own form alone.
    fn loose_words(&mut self) -> Step {
        while self.lexer.at_operand() {
            self.loose_word()?;
        }
        Ok(())
    }

    fn loose_word(&mut self) -> Step {
        let token = self.lexer.peek();
        let spelling = self.spelling(token);
        if token.kind == Kind::Immediate {
            return self.immediate();
        }
        match spelling.first() {
            Some(b'%' | b'"' | b'0'..=b'9' | b'-' | b'+' | b'.') if token.kind != Kind::Result => self.lexer.next(),
            _ => return self.unexpected(Expected::LooseWord),
        };
        match token.kind {
            Kind::Id => self.id(Name::new(&spelling[1..]), token.start),
            Kind::String => self.string(token),
            _ if spelling.contains(&b'.') => self.encode_number(token, NumberType::F32),
            _ => self.encode_number(token, if spelling[0] == b'-' { NumberType::I32 } else { NumberType::U32 }),
        }
    }

    /// `OpUnknown(opcode, word count) operands`, or else a misspelt opcode.
    #[cold]
    fn unknown_opcode(&mut self, start: usize, opcode: Token) -> Step {
        if self.spelling(opcode) != b"OpUnknown" {
            return self.fail(opcode.span(), Mistake::UnknownOpcode);
        }
        if start != opcode.start {
            return self.fail(Lexer::new(self.text, start).next().span(), Mistake::UnknownWithResult);
        }
        self.punctuation("(")?;
        let number = self.half_word(0, "an opcode from 0 to 65535")?;
        self.punctuation(",")?;
        let count = self.half_word(1, "a word count from 1 to 65535")?;
        self.punctuation(")")?;
        self.words.push(count << 16 | number);
        (1..count).try_for_each(|_| self.loose_word())
    }

    fn punctuation(&mut self, mark: &'static str) -> Step {
        if self.spelling(self.lexer.peek()) != mark.as_bytes() {
            return self.unexpected(Expected::Mark(mark));
        }
        self.lexer.next();
        Ok(())
    }

    fn half_word(&mut self, least: u32, what: &'static str) -> Step<u32> {
        let number =
            integer::parse_word(self.spelling(self.lexer.peek())).filter(|number| (least..=0xFFFF).contains(number));
        let Some(number) = number else { return self.unexpected(Expected::Described(what)) };
        self.lexer.next();
        Ok(number)
    }
}
