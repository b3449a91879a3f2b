//! Runs the rules, phase by phase.

mod context;
mod dispatch;
mod flow;
mod stages;

pub(crate) use context::Context;
pub(crate) use dispatch::{Handler, call};
pub(crate) use flow::Flow;
pub(crate) use stages::{Limit, Stages};

use crate::rules::GROUPS;
use crate::{Diagnostic, Options, Report, Rule};
use dispatch::Checks;
use flow::Graphs;
use spirea_ir::spec::{Op, Section};
use spirea_ir::{FunctionRef, Module};

/// The outcome of checking one thing: its first error, if it has one.
pub(crate) type Check<T = ()> = Result<T, Box<Diagnostic>>;

/// Makes an error away from its check, which then need not keep what the message shows in memory.
#[cold]
#[inline(never)]
pub(crate) fn out_of_line(make: impl FnOnce() -> Box<Diagnostic>) -> Box<Diagnostic> {
    make()
}

type ModuleCheck = for<'m> fn(&Context<'m>);
type FunctionCheck = for<'m> fn(&Context<'m>, &Flow<'_, 'm>);

/// The rules of one file, and when they run.
pub(crate) struct Family {
    pub rules: &'static [&'static Rule],
    /// Runs on the whole module, in this phase.
    pub on_module: &'static [(Phase, ModuleCheck)],
    /// Runs on each instruction with one of the opcodes: on types and constants in [`Phase::Declarations`], and on
    /// all others in [`Phase::Instructions`]. An instruction's first error is its only one.
    pub on_instruction: &'static [Handler],
    /// Runs on each function after its instructions, unless it has no blocks, or is one valid block that does not branch.
    pub on_function: Option<FunctionCheck>,
}

impl Family {
    pub const EMPTY: Self = Self { rules: &[], on_module: &[], on_instruction: &[], on_function: None };
}

/// The phases, in order. One that has a fatal error is the last, so later ones may rely on its rules.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    /// The header, and words that the grammar cannot explain.
    Decoding,
    /// Ids are defined, and instructions are in their places.
    Layout,
    /// Types and constants. After it, types are cyclic through pointers alone.
    Declarations,
    /// All other instructions, and control flow. Module checks run after those.
    Instructions,
    /// Entry points, and whatever spans functions.
    EntryPoints,
}

pub(crate) fn families() -> impl Iterator<Item = &'static Family> {
    GROUPS.iter().copied().flatten()
}

/// Checks every rule, and reports each independent error.
pub fn validate(module: &Module, options: &Options) -> Report {
    let cx = Context::new(module, options);
    for phase in [Phase::Decoding, Phase::Layout, Phase::Declarations, Phase::Instructions, Phase::EntryPoints] {
        match phase {
            Phase::Declarations => check_declarations(&cx, module),
            Phase::Instructions => check_instructions(&cx, module),
            Phase::EntryPoints => stages::check_limits(&cx),
            Phase::Decoding | Phase::Layout => {}
        }
        dispatch::module_checks(phase).for_each(|check| check(&cx));
        if cx.is_halted() {
            break;
        }
    }
    cx.take_report()
}

#[inline(never)]
fn check_declarations<'m>(cx: &Context<'m>, module: &'m Module) {
    for inst in module.section(Section::Globals) {
        if let Checks { run: Some(run), is_declaration: true } = Checks::of(inst.opcode())
            && let Err(error) = run(cx, inst)
        {
            cx.halt();
            cx.report_at(inst, error);
        }
    }
}

#[inline(never)]
fn check_instructions<'m>(cx: &Context<'m>, module: &'m Module) {
    let mut graphs = None;
    for inst in module.instructions() {
        match Checks::of(inst.opcode()) {
            Checks { is_declaration: true, .. } if inst.is_global() => {}
            Checks { run: Some(run), .. } => run(cx, inst).unwrap_or_else(|error| cx.report_at(inst, error)),
            Checks { run: None, .. } if inst.opcode() == Op::FunctionEnd => {
                inst.function().into_iter().for_each(|function| check_flow(cx, function, &mut graphs));
            }
            Checks { run: None, .. } => {}
        }
    }
    graphs.into_iter().for_each(Graphs::put_back);
}

const _: () = assert!(Checks::of(Op::FunctionEnd).run.is_none(), "a function's end is for `on_function`");

#[inline(never)]
fn check_flow<'m>(cx: &Context<'m>, function: FunctionRef<'m>, graphs: &mut Option<Box<Graphs>>) {
    let Some(entry) = function.entry() else { return };
    if function.block_bound() == 1 && !entry.last().opcode().is_branch() && !cx.has_errors() {
        return;
    }
    let flow = graphs.get_or_insert_with(Graphs::take).of(function);
    dispatch::function_checks().for_each(|check| check(cx, &flow));
}
