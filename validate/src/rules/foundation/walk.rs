//! The one pass over every instruction and every operand, for the rules of layout, ids and capabilities.

use super::capabilities::Gates;
use super::ids::Definitions;
use super::layout::{Layout, Region, Site};
use super::opcodes::Traits;
use super::types::Unique;
use crate::rules::prelude::*;
use spirea_ir::Insts;
use spirea_ir::analysis::requirements::Screen;
use spirea_ir::decode::Tag;

pub(super) const FAMILY: Family = Family { on_module: &[(Phase::Layout, walk)], ..Family::EMPTY };

fn walk(cx: &Context<'_>) {
    let (mut layout, mut definitions, mut gates) = (Layout::new(), Definitions::new(cx), Gates::new(cx.module));
    let mut types = Unique::default();
    let mut instructions = cx.module.instructions();
    loop {
        let next = match layout.region() {
            Region::Block => skim_values::<true>(&mut instructions, &mut definitions, &gates.screen, layout.site()),
            Region::Globals => skim_values::<false>(&mut instructions, &mut definitions, &gates.screen, layout.site()),
            Region::Annotations(section) => skim_annotations(&mut instructions, &gates.screen, section),
            Region::Other => instructions.next(),
        };
        let Some(inst) = next else { break };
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

/// Passes what plainly breaks no rule here, in a block or among the globals, and gives what needs a closer look.
#[inline(never)]
fn skim_values<'m, const IN_BLOCK: bool>(
    instructions: &mut Insts<'m>,
    definitions: &mut Definitions<'m>,
    screen: &Screen,
    site: Site,
) -> Option<InstRef<'m>> {
    let mut rest = instructions.clone();
    let next = rest.find(|&inst| {
        let traits = Traits::of_opcode(inst.opcode());
        if !if IN_BLOCK { traits.is_ordinary } else { traits.is_ordinary_global } {
            return true;
        }
        let (mut words, mut tags, mut result) = (inst.words(), inst.tags(), None);
        if let ([ty, id, inputs @ ..], [first, _, input_tags @ ..]) = (words, tags)
            && first.kind == OperandKind::IdResultType
        {
            (words, tags, result) = (inputs, input_tags, Some((Id(*ty), Id(*id))));
        }
        let is_plain = |(tag, &word): (&Tag, &u32)| {
            if tag.kind.is_id_use() {
                definitions.is_at_hand(Id(word), site)
            } else {
                screen.passes_word(tag.kind, word)
            }
        };
        !(tags.iter().zip(words).all(is_plain) && result.is_none_or(|(ty, id)| definitions.define_value(ty, id, site)))
    });
    *instructions = rest;
    next
}

/// The same for names and decorations, whose target may be anything that is defined.
#[inline(never)]
fn skim_annotations<'m>(instructions: &mut Insts<'m>, screen: &Screen, section: Section) -> Option<InstRef<'m>> {
    instructions.find(|&inst| {
        let passes = |at: usize| {
            let literals =
                matches!(inst.tags().get(at + 1..), Some([] | [Tag { kind: OperandKind::LiteralInteger, .. }]));
            literals && screen.passes_word(OperandKind::Decoration, inst.word(at))
        };
        let is_plain = match (inst.opcode(), section) {
            (Op::Name | Op::MemberName, Section::Names) => true,
            (Op::Decorate, Section::Annotations) => passes(1),
            (Op::MemberDecorate, Section::Annotations) => passes(2),
            _ => false,
        };
        !(is_plain && inst.id_at(0).is_defined())
    })
}
