//! Calls, replaced by the bodies of their functions.
//!
//! Which functions are inlined is decided from the callees up, by the size that each would grow to. The copying goes
//! from the callers down, so that each instruction of the result is made once.

mod debug;
mod expand;

use super::dead_globals::remove_if_unused;
use super::merge_returns::{has_single_exit, is_return, merge_returns};
use crate::pass::is_optimizable;
use crate::rewrite::{is_plain_variable, real_uses};
use slotmap::SecondaryMap;
use spirea_ir::analysis::CallGraph;
use spirea_ir::spec::{Decoration, FunctionControl, FunctionParameterAttribute, Op, ShaderDebug};
use spirea_ir::{Function, FunctionRef, IdRef, InstRef, view};

/// Instructions that any module may grow by, besides its share.
const BASE_BUDGET: usize = 50_000;
/// The most instructions that any module may grow by. This keeps it within the limits on ids and variables.
const MAX_BUDGET: usize = 500_000;
/// What a call costs besides its arguments: itself, and its share of the function's frame.
const CALL_COST: usize = 4;

/// Inlines calls, except those of recursive functions and of functions marked `DontInline`, and removes the
/// functions that are no longer called.
///
/// A function with one call is inlined unless it is exported. The copies of the others may add 50,000 instructions and eight times
/// the module's size, up to 500,000 in all.
#[derive(Clone, Copy, Debug)]
pub struct Inline {
    /// The most instructions that the copies of one function may add, unless it is marked `Inline`.
    /// With any limit, those of an exported function may add none.
    pub max_growth: usize,
}

impl Inline {
    /// All that the module's budget allows.
    pub const EXHAUSTIVE: Self = Self { max_growth: usize::MAX };
    /// As `-O` does.
    pub const PERFORMANCE: Self = Self { max_growth: 4096 };
    /// Only where the code does not grow.
    pub const SIZE: Self = Self { max_growth: 0 };
}

/// What a function is once the calls in it are inlined.
#[derive(Clone, Copy, Default)]
struct Summary {
    size: usize,
    /// Whether it has a block that neither branches nor returns.
    stops: bool,
    /// Whether no path leads to its own return.
    never_returns: bool,
    is_inlined: bool,
    calls_inlined: bool,
}

type Summaries = SecondaryMap<Function, Summary>;

pass!(Inline = "inline", |self, module, cx| {
    let calls = CallGraph::new(module);
    if calls.graph().edge_count() == 0 {
        return Ok(false);
    }
    let (mut summaries, mut order, mut changed) = (Summaries::new(), Vec::new(), false);
    let mut budget = (BASE_BUDGET + module.len() * 8).min(MAX_BUDGET);
    for group in calls.components() {
        for &node in &group {
            let function = calls.graph()[node];
            let is_recursive = group.len() > 1 || calls.graph().contains_edge(node, node);
            let mut summary = Summary::default();
            // What is never called needs no size.
            if module.function(function).calls().next().is_some() {
                summary = summarize(module.function(function), &summaries);
            }
            let growth = self.growth(module.function(function), summary.size).filter(|&growth| growth <= budget);
            if let Some(growth) = growth.filter(|_| !is_recursive && is_inlinable(module.function(function))) {
                if module.function(function).blocks().nth(1).is_some() || summary.stops {
                    if merge_returns(module, cx, function)? {
                        cx.note_change(function);
                        changed = true;
                        summary = summarize(module.function(function), &summaries);
                    }
                    summary.is_inlined = has_single_exit(module, &cx.structure(module.function(function)));
                    let flow = cx.flow(module.function(function));
                    let mut reached = flow.dominators.tree_order().iter().map(|&node| module.block(flow.block(node)));
                    summary.never_returns = !reached.any(|block| is_return(block.last().opcode()));
                } else {
                    summary.is_inlined = true;
                }
                budget -= growth;
            }
            let is_inlined = |callee| summaries.get(calls.graph()[callee]).is_some_and(|it: &Summary| it.is_inlined);
            summary.calls_inlined = calls.graph().neighbors(node).any(is_inlined);
            summaries.insert(function, summary);
            order.push(function);
        }
    }

    let mut expander = expand::Expander::new(&summaries);
    for function in order.into_iter().rev() {
        if summaries[function].is_inlined && remove_if_unused(module, &[function])? {
            changed = true;
        } else if is_optimizable(module.function(function)) && expander.expand(module, cx, function)? {
            cx.note_change(function);
            changed = true;
        }
    }
    Ok(changed)
});

impl Inline {
    /// The instructions that inlining every call of the function adds, if it has any and that is acceptable.
    fn growth(self, function: FunctionRef<'_>, size: usize) -> Option<usize> {
        // An exported function stays besides its copies, and its callers are mostly thin kernel wrappers.
        let is_exported = function.id().has_decoration(Decoration::LinkageAttributes);
        let copies = function.calls().count().checked_sub(1)? + usize::from(is_exported);
        let allowed = if is_exported && self.max_growth != usize::MAX { 0 } else { self.max_growth };
        let growth = copies.saturating_mul(size.saturating_sub(CALL_COST + function.parameters().count()));
        let is_asked = view::Function(function.first()).function_control().contains(FunctionControl::Inline);
        (growth <= allowed || is_asked).then_some(growth)
    }
}

fn summarize(function: FunctionRef<'_>, known: &Summaries) -> Summary {
    let mut summary = Summary::default();
    for inst in function.instructions() {
        let opcode = inst.opcode();
        let callee =
            inst.cast::<view::FunctionCall>().and_then(|call| known.get(call.function().as_function()?.handle()));
        let inlined = callee.copied().filter(|callee| callee.is_inlined).unwrap_or_default();
        summary.size = summary.size.saturating_add(inlined.size.max(1));
        summary.stops |= inlined.stops || opcode.is_terminator() && !opcode.is_branch() && !is_return(opcode);
    }
    summary
}

/// Whether a copy of the body means what a call does.
fn is_inlinable(function: FunctionRef<'_>) -> bool {
    let is_harmless = |id: IdRef<'_>| {
        is_plain_variable(id)
            || id.decorations().all(|decoration| match decoration.kind {
                Decoration::FuncParamAttr => decoration.value() != FunctionParameterAttribute::ByVal.0,
                Decoration::NonReadable
                | Decoration::LinkageAttributes
                | Decoration::Alignment
                | Decoration::Constant => true,
                _ => false,
            })
    };
    let parameters = function.parameters().filter_map(|parameter| parameter.result());
    let is_foreign = |opcode| {
        matches!(opcode, Op::VariableLengthArrayINTEL | Op::UntypedVariableLengthArrayINTEL | Op::UntypedVariableKHR)
    };
    // A void call leaves nothing to stand for its result.
    let is_referred_to = |call: view::FunctionCall<'_>| call.result().is_some_and(|id| real_uses(id).next().is_some());
    // A copy may come before the function that it names.
    let names_function = |inst: InstRef<'_>| {
        inst.opcode().is_ext_inst()
            && inst.debug_op() != Some(ShaderDebug::DebugFunctionDefinition)
            && inst.input_ids().any(|id| id.opcode() == Op::Function)
    };
    is_optimizable(function)
        && !view::Function(function.first()).function_control().contains(FunctionControl::DontInline)
        && !(function.return_type().is_void() && function.calls().any(is_referred_to))
        && parameters.chain([function.id()]).all(is_harmless)
        && !function.instructions().any(|inst| is_foreign(inst.opcode()) || names_function(inst))
}
