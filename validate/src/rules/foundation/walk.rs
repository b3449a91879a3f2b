//! The one pass over every instruction and every operand, for the rules of layout, ids and capabilities.

use super::capabilities::Gates;
use super::ids::Definitions;
use super::layout::Layout;
use super::opcodes::Traits;
use super::types::Unique;
use crate::rules::prelude::*;

pub(super) const FAMILY: Family = Family { on_module: &[(Phase::Layout, check)], ..Family::EMPTY };

struct Walk<'m> {
    layout: Layout<'m>,
    definitions: Definitions<'m>,
    gates: Gates,
    types: Unique<'m>,
}

fn check(cx: &Context<'_>) {
    let (layout, definitions, gates) = (Layout::new(), Definitions::new(cx), Gates::new(cx.module));
    let mut walk = Walk { layout, definitions, gates, types: Unique::default() };
    match walk.run(cx, cx.module) {
        // Past a misplaced instruction it is unclear which function or section anything belongs to.
        misplaced @ Err(_) => cx.report_fatal(misplaced),
        Ok(()) => {
            cx.report_fatal(walk.layout.finish(cx));
            walk.definitions.finish(cx);
        }
    }
}

impl<'m> Walk<'m> {
    /// The module comes apart from the context, so that the compiler knows that it does not change.
    #[inline(never)]
    fn run(&mut self, cx: &Context<'m>, module: &'m spirea_ir::Module) -> Check {
        for inst in module.instructions() {
            let mut traits = Traits::of_opcode(inst.opcode());
            if !self.layout.takes(traits) {
                traits = Traits::of(inst);
                if !self.layout.takes(traits) {
                    self.layout.advance(inst, traits.placement)?;
                    self.definitions.enter(self.layout.site());
                }
            }
            self.definitions.check_inputs(cx, inst, traits);
            self.definitions.define(cx, inst, traits);
            if traits.is_special || !self.gates.screen.passes_enumerants(inst) {
                self.look_closer(cx, inst, traits);
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn look_closer(&mut self, cx: &Context<'m>, inst: InstRef<'m>, traits: &Traits) {
        self.definitions.note_special(cx, inst);
        if !(self.gates.screen.passes_opcode(inst) && self.gates.screen.passes_enumerants(inst)) {
            self.gates.check(cx, inst);
        }
        if traits.unique {
            cx.report_fatal(self.types.check(cx, inst));
        }
    }
}
