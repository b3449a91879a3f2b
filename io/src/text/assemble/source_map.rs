//! From instructions and operands back to the text that they were written as.

use super::lexer::{self, Kind, Lexer, Token};
use super::lookup;
use super::name::Name;
use std::ops::Range;

/// One instruction as it was written, or one run of words after `!`, which may hold any number of instructions.
#[derive(Clone, Copy, Debug)]
pub struct Statement {
    /// Where its words start, counted from the end of the header.
    pub first_word: u32,
    pub start: u32,
    pub end: u32,
    /// Whether its literal numbers take two words each.
    pub wide: bool,
}

impl Statement {
    /// The one of `statements` that wrote a word.
    pub fn at_word(statements: &[Self], word: u32) -> Option<Self> {
        statements[..statements.partition_point(|statement| statement.first_word <= word)].last().copied()
    }

    pub fn span(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Its tokens, in the order of their words. Of `OpUnknown(1, 2)` only the opcode is listed.
    fn tokens(self, text: &[u8]) -> Vec<Token> {
        let mut lexer = Lexer::new(&text[..self.end as usize], self.start as usize);
        let mut tokens: Vec<_> =
            std::iter::repeat_with(|| lexer.next()).take_while(|token| token.kind != Kind::End).collect();
        match tokens[..] {
            [Token { kind: Kind::Result, .. }, opcode, ..] => {
                let typed =
                    lookup::opcode(Name::new(&text[opcode.span()][2..])).is_some_and(|info| info.has_result_type());
                tokens[..2 + usize::from(typed)].rotate_left(1);
            }
            [_, Token { kind: Kind::Punctuation, .. }, ..] => drop(tokens.drain(1..6)),
            _ => {}
        }
        tokens
    }
}

/// Where each instruction of a parsed module stands in its text.
///
/// Instructions are counted from 0 as they were parsed; edits to the module are not followed.
#[derive(Clone, Debug)]
pub struct SourceMap {
    pub(super) text: Vec<u8>,
    pub(super) statements: Vec<Statement>,
    /// Where each instruction's words start, and where the last one's end.
    pub(super) boundaries: Vec<u32>,
}

impl SourceMap {
    /// The text that the spans refer to: the input, after its byte-order mark was decoded.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    fn words(&self, index: usize) -> Option<Range<u32>> {
        let &[start, end] = self.boundaries.get(index..)?.first_chunk()?;
        Some(start..end)
    }

    /// The bytes of an instruction, from its result's name to its last operand.
    pub fn instruction(&self, index: usize) -> Option<Range<usize>> {
        Statement::at_word(&self.statements, self.words(index)?.start).map(Statement::span)
    }

    /// The bytes of the operand that holds the word at `position` of [`InstRef::words`](spirea_ir::InstRef::words).
    pub fn operand(&self, index: usize, position: usize) -> Option<Range<usize>> {
        let word = self.words(index)?.skip(1).nth(position)?;
        let statement = Statement::at_word(&self.statements, word)?;
        let mut words = Vec::new();
        let reaches = |token: &Token| {
            match token.kind {
                Kind::String => drop(lexer::encode_string(&self.text[token.span()], &mut words)),
                Kind::Word if statement.wide => words.extend([0, 0]),
                _ => words.push(0),
            }
            words.len() > (word - statement.first_word) as usize
        };
        statement.tokens(&self.text).into_iter().find(reaches).map(Token::span)
    }
}
