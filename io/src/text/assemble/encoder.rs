//! Turns tokens into words, one instruction at a time.

use super::ids::Ids;
use super::lexer::{self, Kind, Lexer, Token};
use super::lookup;
use super::mistake::{Expected, Mistake};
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
    /// The next token.
    token: Token,
    /// Where the token before it ends.
    consumed: usize,
    version: Version,
    meanings: Meanings,
    /// Where the current instruction starts in `words`.
    first: usize,
    /// The current instruction's `%name =`, until its word is written.
    result: Option<Token>,
    /// Whether the current instruction's literals take two words.
    wide: bool,
    pub ids: Ids<'t>,
    pub words: Vec<u32>,
    pub mistakes: Vec<(Range<usize>, Mistake)>,
}

impl<'t> Encoder<'t> {
    /// Instructions get appended to `words`.
    pub fn new(text: &'t [u8], version: Version, preserve_numeric_ids: bool, words: Vec<u32>) -> Self {
        let mut lexer = Lexer::new(text, 0);
        Self {
            text,
            token: lexer.next(),
            lexer,
            consumed: 0,
            version,
            meanings: Meanings::with_dense_len(text.len() / 32),
            first: 0,
            result: None,
            wide: false,
            ids: Ids::new(text, preserve_numeric_ids),
            words,
            mistakes: Vec::new(),
        }
    }

    pub fn is_done(&self) -> bool {
        self.token.kind == Kind::End
    }

    /// Encodes one instruction, or one run of words after `!`. After a mistake it skips to the next instruction.
    #[inline]
    pub fn statement(&mut self) -> Statement {
        let opening = self.token;
        (self.first, self.wide) = (self.words.len(), false);
        if self.instruction().is_err() {
            self.recover(opening);
        }
        Statement {
            first_word: self.first as u32,
            start: opening.start as u32,
            end: self.consumed as u32,
            wide: self.wide,
        }
    }

    #[cold]
    fn recover(&mut self, opening: Token) {
        if opening.kind == Kind::Result
            && let Some(id) = self.ids.get(&self.spelling(opening)[1..])
        {
            self.meanings[Id(id)] = Meaning::Broken;
        }
        while self.token.is_operand() {
            // An opcode after a stray `=` is still part of this instruction.
            let skipped = self.advance();
            if self.spelling(skipped).ends_with(b"=") && self.token.kind == Kind::Opcode {
                self.advance();
            }
        }
    }

    #[inline(always)]
    fn advance(&mut self) -> Token {
        self.consumed = self.token.end;
        std::mem::replace(&mut self.token, self.lexer.next())
    }

    /// [`Self::advance`] for the paths that are not worth a copy of the lexer.
    #[inline(never)]
    fn take(&mut self) -> Token {
        self.advance()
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
        match self.token.is_operand() {
            true => self.fail(self.token.span(), Mistake::Unexpected(expected)),
            false => self.fail(self.consumed..self.consumed, Mistake::Missing(expected)),
        }
    }

    #[inline]
    fn instruction(&mut self) -> Step {
        let start = self.token.start;
        self.result = if self.token.kind == Kind::Result { Some(self.advance()) } else { None };
        let (result, opcode) = (self.result, self.token);
        match opcode.kind {
            Kind::Opcode => self.advance(),
            Kind::Immediate if result.is_none() => return self.loose_words(),
            Kind::Id if result.is_none() => return self.fail(opcode.span(), Mistake::NoEqualsSign),
            _ => return self.unexpected(Expected::Opcode),
        };
        let Some(info) = lookup::opcode(&self.spelling(opcode)[2..]) else { return self.unknown_opcode(opcode) };
        if result.is_some() != info.has_result() {
            return self.fail(result.unwrap_or(opcode).span(), Mistake::Result(info));
        }
        self.check_version(info, opcode)?;
        self.words.push(info.opcode);
        match self.operands(info.operands) {
            Ok(()) => {}
            Err(Stop::Immediate) => self.loose_words()?,
            Err(Stop::Failed) => return Err(Stop::Failed),
        }
        if self.token.is_operand() && self.token.kind != Kind::Immediate && self.continues_line() {
            return self.fail(self.token.span(), Mistake::ExtraOperand(info));
        }
        let count = self.words.len() - self.first;
        if count > MAX_INSTRUCTION_WORDS {
            return self.fail(opcode.span(), Mistake::TooLong(count));
        }
        self.words[self.first] |= (count as u32) << 16;
        self.define(Op(info.opcode as u16), start..self.consumed)
    }

    #[cold]
    fn continues_line(&self) -> bool {
        !self.text[self.consumed..self.token.start].contains(&b'\n')
    }

    /// An instruction that nothing but its version can enable does not exist before that version.
    #[inline]
    fn check_version(&mut self, info: &'static InstructionInfo, opcode: Token) -> Step {
        let needs = &info.availability;
        match needs.since {
            Some(since) if since > self.version && needs.capabilities.is_empty() && needs.extensions.is_empty() => {
                self.fail(opcode.span(), Mistake::TooNew { since, version: self.version })
            }
            _ => Ok(()),
        }
    }

    /// Notes what the finished instruction's result means for later literals.
    #[inline]
    fn define(&mut self, opcode: Op, span: Range<usize>) -> Step {
        let words = &self.words[self.first + 1..];
        let Some((id, meaning)) = Meaning::defined_by(opcode, words, |ty| self.meanings[ty]) else { return Ok(()) };
        let earlier = std::mem::replace(&mut self.meanings[id], meaning);
        let mistake = match (opcode, words, earlier) {
            _ if matches!(meaning, Meaning::Number(_) | Meaning::Broken) => return Ok(()),
            (Op::ExtInstImport, _, Meaning::Set(_)) => Mistake::Redefinition("an import"),
            (Op::ExtInstImport, ..) => return Ok(()),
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

    fn operands(&mut self, operands: &'static [OperandInfo]) -> Step {
        for operand in operands {
            if operand.kind == OperandKind::IdResult {
                self.pending_result()?;
                continue;
            }
            if operand.quantity != Quantity::One && !self.token.is_operand() {
                continue;
            }
            loop {
                if self.token.kind == Kind::Id && operand.kind.is_id_use() {
                    let token = self.advance();
                    self.id(token)?;
                } else if operand.kind == OperandKind::LiteralExtInstInteger {
                    return self.extended(operand);
                } else {
                    self.operand(operand)?;
                }
                if operand.quantity != Quantity::Many || !self.token.is_operand() {
                    break;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn pending_result(&mut self) -> Step {
        self.result.take().map_or(Ok(()), |result| self.id(result))
    }

    #[inline(always)]
    fn id(&mut self, token: Token) -> Step {
        let Some(id) = self.ids.get(&self.text[token.start + 1..token.end]) else {
            return self.fail(token.span(), Mistake::IdName);
        };
        self.words.push(id);
        Ok(())
    }

    /// Takes the next token, which must be of this kind, unless an immediate stands in for it.
    #[inline]
    fn expect(&mut self, kind: Kind, expected: Expected) -> Step<Token> {
        if self.token.kind == kind {
            return Ok(self.take());
        }
        if self.token.kind != Kind::Immediate {
            return self.unexpected(expected);
        }
        self.immediate()?;
        self.pending_result()?;
        Err(Stop::Immediate)
    }

    fn operand(&mut self, operand: &'static OperandInfo) -> Step {
        use OperandKind as K;
        let expected = Expected::Operand(operand.kind, operand.name);
        match operand.kind {
            K::LiteralInteger => self.number(NumberType::U32, expected),
            K::LiteralFloat => self.number(NumberType::F32, expected),
            K::LiteralString => {
                let token = self.expect(Kind::String, expected)?;
                self.string(token)
            }
            K::LiteralContextDependentNumber => {
                let token = self.expect(Kind::Word, expected)?;
                match self.meanings[Id(self.words[self.first + 1])] {
                    Meaning::NumberType(ty) => self.encode_number(token, ty),
                    other => self.fail_unless_broken(other, token, Mistake::NotANumberType),
                }
            }
            K::PairLiteralIntegerIdRef => {
                let token = self.expect(Kind::Word, Expected::Operand(K::LiteralInteger, "case"))?;
                match self.meanings[Id(self.words[self.first + 1])] {
                    Meaning::Number(ty @ NumberType::Integer { .. }) => self.encode_number(token, ty)?,
                    other => return self.fail_unless_broken(other, token, Mistake::NotAnIntegerSelector),
                }
                self.id_operand(operand)
            }
            K::PairIdRefLiteralInteger => {
                self.id_operand(operand)?;
                self.number(NumberType::U32, Expected::Operand(K::LiteralInteger, operand.name))
            }
            K::LiteralSpecConstantOpInteger => self.spec_operation(expected),
            kind if matches!(kind.category(), Category::ValueEnum | Category::BitEnum) => {
                self.enumerant(kind, expected)
            }
            _ => self.id_operand(operand),
        }
    }

    fn id_operand(&mut self, operand: &'static OperandInfo) -> Step {
        let token = self.expect(Kind::Id, Expected::Operand(OperandKind::IdRef, operand.name))?;
        self.id(token)
    }

    #[cold]
    fn fail_unless_broken(&mut self, meaning: Meaning, token: Token, mistake: Mistake) -> Step {
        if meaning == Meaning::Broken { Err(Stop::Failed) } else { self.fail(token.span(), mistake) }
    }

    fn number(&mut self, ty: NumberType, expected: Expected) -> Step {
        let token = self.expect(Kind::Word, expected)?;
        self.encode_number(token, ty)
    }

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
        let is_import = start == self.first + 2 && self.words[self.first] == Op::ExtInstImport.0.into();
        if is_import && ExtSet::from_import(&spirea_ir::Text::new(&self.words[start..]).bytes()) == ExtSet::Unknown {
            return self.fail(token.span(), Mistake::UnknownSet);
        }
        Ok(())
    }

    fn enumerant(&mut self, kind: OperandKind, expected: Expected) -> Step {
        let token = self.expect(Kind::Word, expected)?;
        let is_mask = kind.category() == Category::BitEnum;
        let (mut word, mut start, mut has_parameters) = (0, token.start, false);
        for name in self.spelling(token).split(|&byte| is_mask && byte == b'|') {
            let Some(row) = lookup::enumerant(kind, name) else {
                return self.fail(start..start + name.len(), Mistake::UnknownEnumerant(kind));
            };
            word |= row.value;
            has_parameters |= !row.parameters.is_empty();
            start += name.len() + 1;
        }
        self.words.push(word);
        if !has_parameters {
            return Ok(());
        }
        kind.values_in(word).filter_map(|value| kind.enumerant(value)).try_for_each(|row| self.operands(row.parameters))
    }

    fn spec_operation(&mut self, expected: Expected) -> Step {
        let token = if self.token.kind == Kind::Opcode && self.continues_line() {
            self.take()
        } else {
            self.expect(Kind::Word, expected)?
        };
        let info =
            lookup::opcode(self.spelling(token)).filter(|info| lookup::is_spec_operation(Op(info.opcode as u16)));
        let Some(info) = info else { return self.fail(token.span(), Mistake::UnknownSpecOperation) };
        self.words.push(info.opcode);
        self.operands(info.inputs())
    }

    /// An extended instruction's name and all that follows it.
    fn extended(&mut self, operand: &'static OperandInfo) -> Step {
        static ANY_IDS: &[OperandInfo] =
            &[OperandInfo { kind: OperandKind::IdRef, quantity: Quantity::Many, name: "Operands" }];
        let token = self.expect(Kind::Word, Expected::Operand(operand.kind, operand.name))?;
        let set = match self.meanings[Id(self.words[self.words.len() - 1])] {
            Meaning::Set(set) => set,
            other => return self.fail_unless_broken(other, token, Mistake::NotAnImport),
        };
        if let Some(info) = lookup::extended(set, self.spelling(token)) {
            self.words.push(info.opcode);
            self.operands(info.operands)?;
        } else if let Some(number) = integer::parse_word(self.spelling(token)).filter(|_| set.is_non_semantic()) {
            self.words.push(number);
        } else {
            return self.fail(token.span(), Mistake::UnknownExtInst(set));
        }
        self.operands(if set.is_non_semantic() { ANY_IDS } else { &[] })
    }

    fn immediate(&mut self) -> Step {
        let token = self.take();
        let Some(word) = integer::parse_word(&self.spelling(token)[1..]) else {
            return self.fail(token.span(), Mistake::Immediate);
        };
        self.words.push(word);
        Ok(())
    }

    /// The operands up to the next instruction, each read by its own form alone.
    fn loose_words(&mut self) -> Step {
        while self.token.is_operand() {
            self.loose_word()?;
        }
        Ok(())
    }

    fn loose_word(&mut self) -> Step {
        let spelling = self.spelling(self.token);
        if self.token.kind == Kind::Immediate {
            return self.immediate();
        }
        let token = match spelling.first() {
            Some(b'%' | b'"' | b'0'..=b'9' | b'-' | b'+' | b'.') if self.token.is_operand() => self.take(),
            _ => return self.unexpected(Expected::LooseWord),
        };
        match token.kind {
            Kind::Id => self.id(token),
            Kind::String => match lexer::encode_string(spelling, &mut self.words) {
                Some(()) => Ok(()),
                None => self.fail(token.span(), Mistake::UnclosedString),
            },
            _ if spelling.contains(&b'.') => self.encode_number(token, NumberType::F32),
            _ => self.encode_number(token, if spelling[0] == b'-' { NumberType::I32 } else { NumberType::U32 }),
        }
    }

    /// `OpUnknown(opcode, word count) operands`, or else a misspelt opcode.
    #[cold]
    fn unknown_opcode(&mut self, opcode: Token) -> Step {
        if self.spelling(opcode) != b"OpUnknown" {
            return self.fail(opcode.span(), Mistake::UnknownOpcode);
        }
        if let Some(result) = self.result {
            return self.fail(result.span(), Mistake::UnknownWithResult);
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
        if self.spelling(self.token) != mark.as_bytes() {
            return self.unexpected(Expected::Mark(mark));
        }
        self.take();
        Ok(())
    }

    fn half_word(&mut self, least: u32, what: &'static str) -> Step<u32> {
        let number = integer::parse_word(self.spelling(self.token)).filter(|number| (least..=0xFFFF).contains(number));
        let Some(number) = number else { return self.unexpected(Expected::Described(what)) };
        self.take();
        Ok(number)
    }
}
