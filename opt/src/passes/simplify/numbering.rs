//! Finds an earlier instruction that gives the same value.

use crate::Flow;
use crate::effects::Traits;
use spirea_ir::analysis::NodeIndex;
use spirea_ir::spec::Op;
use spirea_ir::{Id, InstRef};

/// The golden ratio, whose multiples spread evenly.
const SPREAD: u64 = 0x9E37_79B9_7F4A_7C15;

#[derive(Clone, Copy, Default)]
struct Entry {
    /// The instruction's hash, mixed with its moment in such a way that equal instructions differ if that does.
    key: u32,
    /// 0 if the entry is free.
    id: Id,
}

/// The latest instruction for each key. The walk is over the dominator tree, so one that does not dominate the
/// current block never will again, and can be overwritten.
#[derive(Default)]
pub(super) struct Numbering {
    /// By the highest operand, which is mostly a recent value, so that a long function still finds these in the cache.
    near: Vec<[Entry; 2]>,
    /// Those for which `near` has no room: open addressing, at most half full.
    far: Vec<Entry>,
    far_count: usize,
}

impl Entry {
    #[inline]
    fn is_for(&self, key: u32) -> bool {
        self.id == Id(0) || self.key == key
    }
}

impl Numbering {
    /// Starts on a function of about `size` instructions.
    pub fn start(&mut self, size: usize) {
        let size = size.max(64);
        self.near.clear();
        self.near.resize(size, Default::default());
        self.far.clear();
        self.far.resize((size / 4).next_power_of_two().min(4096), Entry::default());
        self.far_count = 0;
    }

    /// The entry with this key, or a free one that the caller fills.
    #[inline(always)]
    fn entry(&mut self, highest: u32, key: u32) -> &mut Entry {
        let at = (highest % self.near.len() as u32) as usize;
        if let Some(way) = self.near[at].iter().position(|entry| entry.is_for(key)) {
            return &mut self.near[at][way];
        }
        if self.far_count * 2 >= self.far.len() {
            self.grow();
        }
        let entry = probe(&mut self.far, key);
        self.far_count += usize::from(entry.id == Id(0));
        entry
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![Entry::default(); self.far.len() * 4];
        for entry in std::mem::replace(&mut self.far, larger).into_iter().filter(|entry| entry.id != Id(0)) {
            *probe(&mut self.far, entry.key) = entry;
        }
    }

    /// The result of an equal instruction that dominates `inst`, which is otherwise remembered.
    ///
    /// With a `moment`, the two must be in the same block and have the same moment.
    #[inline(always)]
    pub fn find(
        &mut self,
        flow: &Flow,
        node: NodeIndex,
        inst: InstRef<'_>,
        traits: Traits,
        moment: Option<u32>,
    ) -> Option<Id> {
        let &[ty, id, ref inputs @ ..] = inst.words() else { return None };
        let mix = |hash: u64, word: u64| (hash.rotate_left(26) ^ word).wrapping_mul(SPREAD);
        let kind = u64::from(inst.opcode().0) << 2 | u64::from(traits.relaxed) << 1 | u64::from(traits.non_uniform);
        let start = mix(0, kind << 32 | u64::from(ty));
        let (hash, highest) = match *inputs {
            [first, second] if is_commutative(inst.opcode()) => {
                (mix(start, u64::from(first.min(second)) << 32 | u64::from(first.max(second))), first.max(second))
            }
            _ => inputs.iter().fold((start, 0), |(hash, highest), &word| (mix(hash, word.into()), word.max(highest))),
        };
        let key = ((mix(hash, 0) >> 32) as u32).wrapping_add(moment.unwrap_or(0).wrapping_mul(SPREAD as u32));

        let entry = self.entry(highest, key);
        if entry.id != Id(0) && is_same_value(flow, node, inst, entry.id, traits, moment.is_some()) {
            return Some(entry.id);
        }
        *entry = Entry { key, id: Id(id) };
        None
    }
}

#[inline(always)]
fn probe(table: &mut [Entry], key: u32) -> &mut Entry {
    let mask = table.len() - 1;
    let mut at = key as usize & mask;
    while !table[at].is_for(key) {
        at = (at + 1) & mask;
    }
    &mut table[at]
}

#[inline(never)]
fn is_same_value(flow: &Flow, node: NodeIndex, inst: InstRef<'_>, earlier: Id, traits: Traits, is_local: bool) -> bool {
    let earlier = inst.module().id(earlier);
    let Some(def) = earlier.def() else { return false };
    let is_available = |home| if is_local { home == node } else { flow.dominators.dominates(home, node) };
    let has_same_inputs = match (def.input_words(), inst.input_words()) {
        (&[a, b], &[c, d]) if is_commutative(inst.opcode()) => (a, b) == (c, d) || (a, b) == (d, c),
        (one, other) => one == other,
    };
    (def.opcode(), def.word(0)) == (inst.opcode(), inst.word(0))
        && has_same_inputs
        && def.block().and_then(|block| flow.cfg.node(block)).is_some_and(is_available)
        && Traits::of(earlier) == Some(traits)
}

#[inline]
pub(super) fn is_commutative(opcode: Op) -> bool {
    matches!(
        opcode,
        Op::IAdd
            | Op::IMul
            | Op::FAdd
            | Op::FMul
            | Op::BitwiseAnd
            | Op::BitwiseOr
            | Op::BitwiseXor
            | Op::LogicalAnd
            | Op::LogicalOr
            | Op::LogicalEqual
            | Op::LogicalNotEqual
            | Op::IEqual
            | Op::INotEqual
    )
}
