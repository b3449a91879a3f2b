//! Finds an earlier instruction that gives the same value.

use crate::Flow;
use crate::effects::Traits;
use foldhash::fast::FixedState;
use spirea_ir::analysis::NodeIndex;
use spirea_ir::spec::Op;
use spirea_ir::{Id, InstRef};
use std::hash::{BuildHasher, Hasher};

#[derive(Clone, Copy)]
struct Entry {
    id: Id,
    node: NodeIndex,
    moment: u32,
}

/// The latest instruction for each hash. The walk is over the dominator tree, so one that does not dominate the
/// current block never will again, and can be overwritten.
#[derive(Default)]
pub(super) struct Numbering {
    table: std::collections::HashMap<u32, Entry, FixedState>,
}

impl Numbering {
    /// Starts on a function of about `size` instructions.
    pub fn start(&mut self, size: usize) {
        // Clearing costs as much as the largest function so far.
        let used = self.table.len().max(size);
        self.table.clear();
        self.table.shrink_to(used.max(64) * 4);
        self.table.reserve(size);
    }

    /// The result of an equal instruction that dominates `inst`, which is otherwise remembered.
    ///
    /// With a `moment`, the two must be in the same block and have the same moment.
    pub fn find(
        &mut self,
        flow: &Flow,
        node: NodeIndex,
        inst: InstRef<'_>,
        traits: Traits,
        moment: Option<u32>,
    ) -> Option<Id> {
        let swapped = match *inst.input_words() {
            [first, second] if is_commutative(inst.opcode()) => Some([second, first]),
            _ => None,
        };
        let mut hasher = FixedState::default().build_hasher();
        hasher.write_u32(
            u32::from(inst.opcode().0) << 2 | u32::from(traits.relaxed) << 1 | u32::from(traits.non_uniform),
        );
        hasher.write_u32(inst.word(0));
        match swapped {
            Some([first, second]) => {
                hasher.write_u64(u64::from(first.min(second)) << 32 | u64::from(first.max(second)))
            }
            None => inst.input_words().iter().for_each(|&word| hasher.write_u32(word)),
        }

        let own = Entry { id: inst.id(), node, moment: moment.unwrap_or(0) };
        let entry = self.table.entry(hasher.finish() as u32).or_insert(own);
        if entry.id == own.id {
            return None;
        }
        let is_available =
            if moment.is_some() { entry.node == node } else { flow.dominators.dominates(entry.node, node) };
        let earlier = inst.module().id(entry.id);
        let is_equal = |earlier: InstRef<'_>| {
            let inputs = earlier.input_words();
            (earlier.opcode(), earlier.word(0)) == (inst.opcode(), inst.word(0))
                && (inputs == inst.input_words() || swapped.is_some_and(|words| words == inputs))
        };
        if is_available
            && entry.moment == own.moment
            && earlier.def().is_some_and(is_equal)
            && Traits::of(earlier) == Some(traits)
        {
            return Some(entry.id);
        }
        *entry = own;
        None
    }
}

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
