//! Cases of a switch that fall through to each other.

use super::structured::Checker;
use crate::rules::prelude::*;
use spirea_ir::analysis::NodeIndex;
use spirea_ir::analysis::structure::Construct;

rules! {
    FALLTHROUGH = "structure/case-fallthrough", "Rules for Structured Control-flow Constructs", "A case falls through to at most one other, and is fallen into from at most one.";
    ORDER = "structure/case-order", "Rules for Structured Control-flow Constructs", "A case that falls through is listed just before the case that it falls into.";
}

pub(super) const FAMILY: Family = Family { rules: RULES, ..Family::EMPTY };

/// What is noted about the first block of a case.
#[derive(Clone, Copy, Default)]
pub(super) struct Fallthrough {
    into: Option<Link>,
    from: Option<Link>,
}

#[derive(Clone, Copy)]
struct Link {
    /// The first block of the other case.
    case: NodeIndex,
    /// The block that branches from the one case to the other.
    by: NodeIndex,
}

impl Checker<'_, '_> {
    /// Notes that `node`, in `case`, branches to the case at `target`.
    pub(super) fn fall_through(&mut self, case: &Construct, node: NodeIndex, target: NodeIndex) -> Check {
        let source = case.header;
        let into = *self.notes[source.index()].fallthrough.into.get_or_insert(Link { case: target, by: node });
        let from = *self.notes[target.index()].fallthrough.from.get_or_insert(Link { case: source, by: node });
        ensure!(
            into.case == target,
            FALLTHROUGH, self.branch(node, target),
            "the case {} falls through to both {} and {}, but can fall into only one", self.block(source), self.block(into.case), self.block(target);
            .related(self.block(source), "the case").related(self.branch(into.by, into.case), "the other branch")
        );
        ensure!(
            from.case == source,
            FALLTHROUGH, self.branch(node, target),
            "both {} and {} fall through to the case {}, but only one can", self.block(from.case), self.block(source), self.block(target);
            .related(self.block(target), "the case").related(self.branch(from.by, target), "the other branch")
        );
        Ok(())
    }

    pub(super) fn case_order(&self, construct: &Construct) -> Check {
        let cfg = self.structure.cfg();
        let falls_into = |case: NodeIndex| self.notes[case.index()].fallthrough.into;
        if cfg.successors(construct.header).all(|case| falls_into(case).is_none()) {
            return Ok(());
        }
        let switch = view::Switch(self.block(construct.header).last());
        let node = |label: IdRef<'_>| cfg.node(label.as_block()?);
        let labels = switch.target().map(|(_, label)| label);
        // A default without a literal has no place in the list, so what falls into it goes on to what it falls into.
        let unlisted = node(switch.default()).filter(|_| labels.clone().all(|label| label != switch.default()));
        let mut labels = labels.peekable();
        while let Some(label) = labels.next() {
            let next = labels.peek().copied();
            let case = node(label).filter(|&case| case != construct.merge && next != Some(label));
            let Some(link) = case.and_then(falls_into) else { continue };
            let Some(last) = (if Some(link.case) == unlisted { falls_into(link.case) } else { Some(link) }) else {
                continue;
            };
            ensure!(
                next.and_then(node) == Some(last.case),
                ORDER, label, "the case {label} falls through to {}, so it must be listed just before it", self.block(last.case);
                .related(self.branch(link.by, link.case), "it falls through here")
            );
        }
        Ok(())
    }
}
