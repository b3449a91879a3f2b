//! The one pass over every instruction and every operand, for the rules of layout, ids and capabilities.

use super::capabilities::Gates;
use super::ids::Definitions;
use super::layout::Layout;
use super::opcodes::Traits;
use super::types::Unique;
use crate::rules::prelude::*;

pub(super) const FAMILY: Family = Family { on_module: &[(Phase::Layout, walk)], ..Family::EMPTY };

fn walk(cx: &Context<'_>) {
    let (mut layout, mut definitions, mut gates) = (Layout::new(), Definitions::new(cx), Gates::default());
    let mut types = Unique::new();
    for inst in cx.module.instructions() {
        let traits = Traits::of(inst);
        if let Err(error) = layout.place(inst, traits.placement) {
            // Past a misplaced instruction it is unclear which function or section anything belongs to.
            return cx.report_fatal(Err(error));
        }
        let has_enumerants = definitions.check(cx, inst, traits, layout.site());
        if traits.gated || has_enumerants {
            gates.check(cx, inst);
        }
        if traits.unique {
            cx.report_fatal(types.check(cx, inst));
        }
    }
    cx.report_fatal(layout.finish(cx));
    definitions.finish(cx);
}
