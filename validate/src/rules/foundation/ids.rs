//! Ids are defined, before their uses and on every path to them, and are the kind of thing that each use takes.

use super::layout::Site;
use super::opcodes::{Positions, Traits};
use crate::rules::prelude::*;
use spirea_ir::analysis::NodeIndex;

rules! {
    BOUND = "id/bound", "Physical Layout of a SPIR-V Module and Instruction", "Every id is less than the header's bound.";
    UNDEFINED = "id/undefined", "Validation Rules", "Every id that is used is the result of some instruction.";
    FORWARD = "id/forward-reference", "Logical Layout of a Module", "An id is defined before its use, except in annotations, entry points, phis, branches and calls, and for forward pointers.";
    NOT_A_TYPE = "id/not-a-type", "Validation Rules", "A result type is the id of a type.";
    NOT_A_VALUE = "id/not-a-value", "Validation Rules", "An operand that takes a value is not given a type, a label or anything else without a type.";
    NON_SEMANTIC = "id/non-semantic-use", "SPV_KHR_non_semantic_info", "Only non-semantic instructions use the result of a non-semantic instruction.";
    OTHER_FUNCTION = "id/other-function", "Validation Rules", "What a function or a graph defines is used by no other.";
    DOMINANCE = "id/dominance", "Validation Rules", "A value's definition dominates each use of it; for a phi, the parent block that it comes from.";
}

pub(super) const FAMILY: Family = Family { rules: RULES, on_function: Some(dominance), ..Family::EMPTY };

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(super) enum Kind {
    /// The walk has not come to its definition.
    #[default]
    Unseen,
    /// As `Unseen`, but `OpTypeForwardPointer` has announced it.
    Announced,
    Value,
    Type,
    /// A label, a string, an import or a decoration group.
    Untyped,
    NonSemantic,
    /// A use of it has been reported, and further ones would add nothing.
    Reported,
}

#[derive(Clone, Copy, Default)]
struct Definition {
    kind: Kind,
    block: u32,
    /// For a value, the last site up to which every use is right without a look at the control flow; otherwise 0.
    until: u32,
}

/// A use in another block than the definition's. Blocks are counted within their function, as its graph's nodes are.
struct Crossing<'m> {
    id: IdRef<'m>,
    definer: u32,
    user: u32,
}

/// The uses that dominance decides, function by function.
#[derive(Default)]
pub(super) struct Crossings<'m> {
    uses: Vec<Crossing<'m>>,
    /// Each function that has some, and where its own end.
    ends: Vec<(Id, usize)>,
    checked: usize,
}

/// What the walk has seen defined.
pub(super) struct Definitions<'m> {
    table: IdMap<Definition>,
    bound: u32,
    site: Site,
    /// The `until` of a value that is defined at `site`.
    reach: u32,
    crossings: Crossings<'m>,
    /// Those of the current function. They can be judged once all of it has been seen.
    phis: Vec<view::Phi<'m>>,
}

impl<'m> Definitions<'m> {
    pub fn new(cx: &Context<'m>) -> Self {
        Self {
            table: IdMap::for_module(cx.module),
            bound: cx.module.header().bound,
            site: Site::OUTSIDE,
            reach: Site::OUTSIDE.last,
            crossings: Crossings::default(),
            phis: Vec::new(),
        }
    }

    #[inline]
    pub fn enter(&mut self, site: Site) {
        // Parameters and the entry block, which follow the function's own site, dominate all of it.
        (self.site, self.reach) = (site, if site.block - site.function < 2 { site.last } else { site.block });
    }

    #[inline(always)]
    pub fn check_inputs(&mut self, cx: &Context<'m>, inst: InstRef<'m>, traits: &Traits) {
        for id in inst.input_ids() {
            let is_right = if traits.takes_any_id {
                id.is_defined()
            } else {
                self.table[id.id()].until >= self.site.block || self.is_right_otherwise(id, traits)
            };
            if !is_right {
                self.look_closer(cx, inst, id, traits);
            }
        }
    }

    #[inline(always)]
    fn is_right_otherwise(&self, id: IdRef<'m>, traits: &Traits) -> bool {
        let Definition { kind, block, .. } = self.table[id.id()];
        match kind {
            Kind::Unseen => traits.forward.contains(position(id)) && id.is_defined(),
            Kind::Type | Kind::Untyped => {
                traits.untyped.contains(position(id)) && (block == Site::GLOBAL || block >= self.site.function)
            }
            Kind::Value => traits.joins && block >= self.site.function,
            _ => kind == Kind::NonSemantic && traits.result == Kind::NonSemantic && block == Site::GLOBAL,
        }
    }

    #[inline(never)]
    fn look_closer(&mut self, cx: &Context<'m>, inst: InstRef<'m>, id: IdRef<'m>, traits: &Traits) {
        if let Err(error) = self.check_use(inst, id, traits) {
            self.table[id.id()] = Definition { kind: Kind::Reported, block: 0, until: 0 };
            cx.report_fatal(Err(error));
        }
    }

    /// Checks the result type, and notes the result.
    #[inline(always)]
    pub fn define(&mut self, cx: &Context<'m>, inst: InstRef<'m>, traits: &Traits) {
        let Some(id) = inst.result().map(Id::from) else { return };
        if let Some(ty) = inst.result_type().filter(|ty| self.table[ty.id()].kind != Kind::Type) {
            std::hint::cold_path();
            self.look_closer(cx, inst, ty, traits);
        }
        if id.0 >= self.bound {
            cx.report_fatal(self.beyond_bound(inst));
        }
        let until = if traits.result == Kind::Value { self.reach } else { 0 };
        self.table[id] = Definition { kind: traits.result, block: self.site.block, until };
    }

    /// What a few opcodes do besides using ids and defining one.
    #[inline]
    pub fn note_special(&mut self, cx: &Context<'m>, inst: InstRef<'m>) {
        match inst.opcode() {
            Op::Function | Op::GraphARM => {
                self.table[inst.id()] = Definition { kind: Kind::Value, block: Site::GLOBAL, until: u32::MAX };
            }
            Op::DecorationGroup => cx.state.foundation.has_groups.set(true),
            Op::Phi => self.phis.push(view::Phi(inst)),
            Op::FunctionEnd => inst.function().into_iter().for_each(|function| self.end_function(cx, function)),
            Op::TypeForwardPointer => self.announce(view::TypeForwardPointer(inst)),
            _ => {}
        }
    }

    fn end_function(&mut self, cx: &Context<'m>, function: FunctionRef<'m>) {
        let entry =
            self.phis.first().and_then(|_| function.entry()).map_or(0, |entry| self.table[entry.id().id()].block);
        for (value, parent) in self.phis.drain(..).flat_map(view::Phi::variables) {
            let (defined, user) = (self.table[value.id()], self.table[parent.id()].block);
            if defined.until >= user && defined.block <= user || user < entry || parent.opcode() != Op::Label {
                continue;
            }
            if defined.block >= entry {
                self.crossings.uses.push(Crossing { id: value, definer: defined.block - entry, user: user - entry });
            } else if defined.kind == Kind::Unseen
                && value.def().is_some_and(|def| !def.is_global() && def.opcode() != Op::Function)
            {
                cx.report(value.operand().map_or(Ok(()), |operand| Err(other_function(operand.inst(), value))));
            }
        }
        let Crossings { uses, ends, .. } = &mut self.crossings;
        if ends.last().map_or(0, |last| last.1) < uses.len() {
            ends.push((function.id().id(), uses.len()));
        }
    }

    #[cold]
    fn beyond_bound(&mut self, inst: InstRef<'m>) -> Check {
        let bound = std::mem::replace(&mut self.bound, u32::MAX);
        fail!(BOUND, inst.result(), "{} is not below the header's id bound of {bound}", inst.id())
    }

    fn announce(&mut self, pointer: view::TypeForwardPointer<'m>) {
        let definition = &mut self.table[pointer.pointer_type().id()];
        if definition.kind == Kind::Unseen {
            definition.kind = Kind::Announced;
        }
    }

    /// The uses that are not plainly right.
    fn check_use(&mut self, inst: InstRef<'m>, id: IdRef<'m>, traits: &Traits) -> Check {
        let site = self.site;
        let Definition { kind, block, .. } = self.table[id.id()];
        match kind {
            Kind::Reported => return Ok(()),
            Kind::Unseen | Kind::Announced => return forward_use(inst, id, traits, kind),
            _ if id.is_result_type() => fail!(
                NOT_A_TYPE, id, "the result type of {} must be a type, but {id} is {}", inst.title(), describe(id);
                .related(id.def(), "defined here")
            ),
            Kind::Value => {}
            Kind::NonSemantic => ensure!(
                traits.result == Kind::NonSemantic,
                NON_SEMANTIC, id, "{} cannot use {id}, the result of a non-semantic instruction", inst.title();
                .related(id.def(), "defined here")
            ),
            Kind::Type | Kind::Untyped => ensure!(
                traits.untyped.contains(position(id)) || takes_anything(inst, position(id)),
                NOT_A_VALUE, id, "the {} of {} must be a value, but {id} is {}",
                id.operand().map_or("Operand", Operand::name), inst.title(), describe(id);
                .related(id.def(), "defined here")
            ),
        }
        if block == Site::GLOBAL || block == site.block || site.block == Site::GLOBAL {
            return Ok(());
        }
        if block < site.function {
            return Err(other_function(inst, id));
        }
        if kind != Kind::Untyped && inst.opcode() != Op::Phi && block > site.function + 1 {
            let (definer, user) = (block - site.function - 1, site.block - site.function - 1);
            self.crossings.uses.push(Crossing { id, definer, user });
        }
        Ok(())
    }

    pub fn finish(self, cx: &Context<'m>) {
        cx.state.foundation.crossings.replace(self.crossings);
    }
}

#[inline]
fn position(used: IdRef<'_>) -> u16 {
    used.operand().map_or(0, |operand| operand.position() as u16)
}

#[inline]
fn forward_use<'m>(inst: InstRef<'m>, id: IdRef<'m>, traits: &Traits, kind: Kind) -> Check {
    if !id.is_defined() {
        return Err(undefined(id));
    }
    let allowed = traits.forward.contains(position(id))
        || kind == Kind::Announced && inst.opcode().is_type()
        || debug_forward(inst).contains(position(id));
    if allowed {
        return Ok(());
    }
    ensure!(id.def() != Some(inst), FORWARD, id, "{} uses its own result {id}", inst.title());
    let error =
        error!(FORWARD, id, "{} uses {id} before its definition", inst.title()).related(id.def(), "defined here");
    let in_type = inst.opcode().is_type() && id.as_type().is_pointer();
    Err(if in_type { error.help("announce the pointer type with OpTypeForwardPointer") } else { error })
}

/// Points at a use that matters more than a name or a decoration, if there is one.
#[cold]
fn undefined(id: IdRef<'_>) -> Box<crate::Diagnostic> {
    let matters = |operand: &Operand<'_>| operand.inst().opcode().section() >= Section::Globals;
    let operand = id.uses().find(matters).or(id.operand());
    let title = operand.map_or("an instruction", |operand| operand.inst().title());
    let error = error!(UNDEFINED, operand, "{title} uses {id}, which nothing defines");
    let others = id.users().filter(|&user| Some(user) != operand.map(Operand::inst));
    others.take(3).fold(error, |error, user| error.related(user, "also used here"))
}

/// The older debug sets name functions and members before they are defined.
fn debug_forward(inst: InstRef<'_>) -> Positions {
    let Some((set @ (ExtSet::OpenClDebug | ExtSet::DebugInfo), number)) = inst.ext() else { return Positions::NONE };
    match OpenClDebug(number) {
        OpenClDebug::DebugFunction => Positions::only(13),
        OpenClDebug::DebugTypeComposite => Positions::from(if set == ExtSet::DebugInfo { 12 } else { 13 }),
        _ => Positions::NONE,
    }
}

/// The operands that need not be values, where the opcode alone does not say so.
fn takes_anything(inst: InstRef<'_>, position: u16) -> bool {
    match inst.opcode() {
        Op::SpecConstantOp => {
            let operation = Op(view::SpecConstantOp(inst).opcode() as u16);
            Traits::of_opcode(operation).untyped.contains(position - 1)
        }
        Op::Phi => position % 2 == 1,
        // A memory operand may bring a list of alias scopes.
        _ => inst
            .operand(position.into())
            .is_some_and(|operand| operand.is_parameter() && operand.id().opcode() == Op::AliasScopeListDeclINTEL),
    }
}

/// What an id is, to follow "is".
pub(super) fn describe(id: IdRef<'_>) -> String {
    match id.opcode() {
        _ if id.is_type() => format!("the type {}", id.as_type()),
        Op::Label => "a label".to_owned(),
        Op::Function => "a function".to_owned(),
        _ if id.ty().exists() => format!("a value of type {}", id.ty()),
        opcode => format!("an {opcode}"),
    }
}

#[cold]
fn other_function<'m>(inst: InstRef<'m>, id: IdRef<'m>) -> Box<crate::Diagnostic> {
    error!(OTHER_FUNCTION, id, "{} uses {id}, which belongs to another function", inst.title())
        .related(id.def(), "defined here")
        .related(id.def().and_then(InstRef::function), "in this function")
        .related(inst.block(), "used in this block")
}

fn dominance<'m>(cx: &Context<'m>, flow: &Flow<'_, 'm>) {
    let crossings = &mut *cx.state.foundation.crossings.borrow_mut();
    let (done, left) = crossings.ends.split_at(crossings.checked);
    let Some(&(_, end)) = left.first().filter(|next| next.0 == flow.function.id().id()) else { return };
    let uses = &crossings.uses[done.last().map_or(0, |last| last.1)..end];
    crossings.checked += 1;

    let mut reported = None::<foldhash::HashSet<Id>>;
    for &Crossing { id, definer, user } in uses {
        let (definer, user) = (NodeIndex::from(definer), NodeIndex::from(user));
        if !flow.is_always_before(definer, user) && reported.get_or_insert_default().insert(id.id()) {
            cx.report(unavailable(id, flow.structure.cfg().block(cx.module, user)));
        }
    }
}

#[cold]
fn unavailable<'m>(id: IdRef<'m>, user: BlockRef<'m>) -> Check {
    let (Some(inst), Some(def)) = (id.operand().map(Operand::inst), id.def()) else { return Ok(()) };
    ensure!(
        inst.opcode() != Op::Phi,
        DOMINANCE, id, "the phi takes {id} from {user}, but some path to that block does not define it";
        .related(def, "defined here")
    );
    fail!(
        DOMINANCE, id, "{} uses {id}, but some path to it does not pass the definition", inst.title();
        .related(def, "defined here").related(user, "used in this block")
        .help("define it in a block that dominates this one, or merge the paths' values with OpPhi")
    )
}
