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
    /// Open addressing, at most half full. A general hash map takes twice as long, in the hottest loop of `-O`.
    table: Vec<Entry>,
    used: usize,
}

impl Numbering {
    /// Starts on a function of about `size` instructions.
    pub fn start(&mut self, size: usize) {
        self.table.clear();
        self.table.resize((size * 2).max(64).next_power_of_two(), Entry::default());
        self.used = 0;
    }

    /// The entry with this key, or the free one where it belongs.
    #[inline(always)]
    fn entry(&mut self, key: u32) -> &mut Entry {
        let mask = self.table.len() - 1;
        let mut at = key as usize & mask;
        while self.table[at].id != Id(0) && self.table[at].key != key {
            at = (at + 1) & mask;
        }
        &mut self.table[at]
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![Entry::default(); self.table.len() * 4];
        for entry in std::mem::replace(&mut self.table, larger).into_iter().filter(|entry| entry.id != Id(0)) {
            *self.entry(entry.key) = entry;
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
        let hash = match *inputs {
            [first, second] if is_commutative(inst.opcode()) => {
                mix(start, u64::from(first.min(second)) << 32 | u64::from(first.max(second)))
            }
            _ => inputs.iter().fold(start, |hash, &word| mix(hash, word.into())),
        };
        let key = ((mix(hash, 0) >> 32) as u32).wrapping_add(moment.unwrap_or(0).wrapping_mul(SPREAD as u32));

        let entry = self.entry(key);
        if entry.id != Id(0) && is_same_value(flow, node, inst, entry.id, traits, moment.is_some()) {
            return Some(entry.id);
        }
        if std::mem::replace(entry, Entry { key, id: Id(id) }).id == Id(0) {
            self.used += 1;
            if self.used * 2 > self.table.len() {
                self.grow();
            }
        }
        None
    }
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
