//! Orders and nests a function's blocks by their structured control flow. The function may be invalid.

use crate::binary::RawInstruction;
use foldhash::HashMap;
use spirea_ir::decode::Tag;
use spirea_ir::spec::{Op, OperandKind};
use std::ops::Range;

/// Deeper blocks are indented no further, so that the text stays proportional to the module.
const DEEPEST: usize = 512;

/// The instructions of one function, from its first label on.
#[derive(Default)]
pub struct Body {
    words: Vec<u32>,
    tags: Vec<Tag>,
    /// Each instruction's offset, opcode and words.
    instructions: Vec<(usize, Op, Range<usize>)>,
}

/// A run of instructions that starts with a label.
pub struct Block {
    pub instructions: Range<usize>,
    level: Option<usize>,
    /// When the search left it, from 1; 0 if it is unreachable.
    finished: usize,
    visited: bool,
}

impl Block {
    /// How many steps its label is indented by.
    pub fn level(&self) -> usize {
        self.level.unwrap_or(0).min(DEEPEST)
    }
}

impl Body {
    pub fn is_empty(&self) -> bool {
        self.instructions.is_empty()
    }

    pub fn push(&mut self, inst: RawInstruction<'_>) {
        self.instructions.push((inst.offset, inst.opcode, self.words.len()..self.words.len() + inst.words.len()));
        self.words.extend_from_slice(inst.words);
        self.tags.extend_from_slice(inst.tags);
    }

    pub fn instruction(&self, index: usize) -> RawInstruction<'_> {
        let (offset, opcode, range) = self.instructions[index].clone();
        RawInstruction { offset, opcode, words: &self.words[range.clone()], tags: &self.tags[range] }
    }

    /// The blocks with their levels. If `reorder`, each comes before its constructs, and the unreachable ones last.
    pub fn blocks(&self, reorder: bool) -> Vec<Block> {
        let mut blocks = Vec::new();
        let mut by_label = HashMap::default();
        for run in self.instructions.chunk_by(|_, next| next.1 != Op::Label) {
            let start = blocks.last().map_or(0, |last: &Block| last.instructions.end);
            by_label.extend(self.instruction(start).words.first().map(|&label| (label, blocks.len())));
            blocks.push(Block { instructions: start..start + run.len(), level: None, finished: 0, visited: false });
        }
        let (mut stack, mut clock) = (Vec::from_iter((!blocks.is_empty()).then_some((0, false))), 0);
        while let Some((block, leaving)) = stack.pop() {
            if leaving {
                clock += 1;
                blocks[block].finished = clock;
            } else if !std::mem::replace(&mut blocks[block].visited, true) {
                stack.push((block, true));
                let level = *blocks[block].level.get_or_insert(0);
                let pushed = stack.len();
                for (label, deeper) in self.successors(blocks[block].instructions.clone()) {
                    let Some(&next) = by_label.get(&label) else { continue };
                    blocks[next].level.get_or_insert(level + deeper);
                    stack.push((next, false));
                }
                stack[pushed..].reverse();
            }
        }
        if reorder {
            blocks.sort_by_key(|block| std::cmp::Reverse(block.finished));
        }
        blocks
    }

    /// The labels that a block leads to, those to be shown last first, and how much deeper each one is.
    fn successors(&self, block: Range<usize>) -> impl Iterator<Item = (u32, usize)> {
        let mut last_two = block.rev().map(|index| self.instruction(index));
        let branch = last_two.next().filter(|inst| inst.opcode.is_branch());
        let merge = last_two.next().filter(|inst| inst.opcode.is_merge());
        let is_loop = merge.is_some_and(|merge| merge.opcode == Op::LoopMerge);
        let structure =
            merge.into_iter().flat_map(move |merge| merge.words.iter().copied().zip(0..=usize::from(is_loop)));
        let targets = branch.into_iter().flat_map(move |branch| {
            let chooses = branch.opcode != Op::Branch;
            let operands = branch.words.iter().zip(branch.tags).skip(usize::from(chooses));
            let labels = operands.filter(|(_, tag)| tag.kind == OperandKind::IdRef).rev();
            labels.map(move |(&label, _)| (label, if chooses || is_loop { 2 } else { 0 }))
        });
        structure.chain(targets)
    }
}
