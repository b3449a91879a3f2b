//! The one pass over every instruction and every operand, for the rules of layout, ids and capabilities.

use super::capabilities::Gates;
use super::ids::Definitions;
use super::layout::Layout;
use super::opcodes::Traits;
use super::types::Unique;
use crate::rules::prelude::*;

pub(super) const FAMILY: Family = Family { on_module: &[(Phase::Layout, walk)], ..Family::EMPTY };

fn walk(cx: &Context<'_>) {
    let (mut layout, mut definitions, mut gates) = (Layout::new(), Definitions::new(cx), Gates::new(cx.module));
    let mut types = Unique::default();
    for inst in cx.module.instructions() {
        let traits = Traits::of(inst);
        if let Err(error) = layout.place(inst, traits.placement) {
            // Past a misplaced instruction it is unclear which function or section anything belongs to.
            return cx.report_fatal(Err(error));
        }
        let (site, mut passes) = (layout.site(), gates.screen.passes_opcode(inst));
        let (tags, words) = (inst.tags(), inst.words());
        let (results, words) = words.split_at(inst.first_input().min(words.len()));
        for (&tag, &word) in tags[results.len()..].iter().zip(words) {
            if tag.kind.is_id_use() {
                definitions.use_id(cx, inst, Id(word), tag, traits, site);
            } else if tag.kind == OperandKind::FPRoundingMode {
                gates.check_rounding(cx, inst);
            } else {
                passes &= gates.screen.passes_word(tag.kind, word);
            }
        }
        definitions.define(cx, inst, results, traits, site);
        if !passes {
            gates.check(cx, inst);
        }
        if traits.unique {
            cx.report_fatal(types.check(cx, inst));
        }
    }
    cx.report_fatal(layout.finish(cx));
    definitions.finish(cx);
}
