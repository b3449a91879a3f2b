//! Ids are defined, before their uses and on every path to them, and are the kind of thing that each use takes.

use super::layout::Site;
use super::opcodes::{Positions, Traits};
use crate::rules::prelude::*;
use spirea_ir::Block;
use spirea_ir::analysis::NodeIndex;
use spirea_ir::decode::Tag;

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
enum Kind {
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
    /// Its [`Site::block`].
    block: u32,
}

/// The uses that only the control flow can judge, in order: each with its block, or for a phi the parent.
#[derive(Default)]
pub(super) struct Crossings<'m> {
    uses: Vec<(IdRef<'m>, Block)>,
    /// Where the uses of each function that has some end.
    ends: Vec<(Id, usize)>,
    checked: usize,
}

pub(super) struct Definitions<'m> {
    table: IdMap<Definition>,
    bound: u32,
    crossings: Crossings<'m>,
    /// The blocks of the latest crossing's definition and use. Another between the same two would show nothing new.
    last_crossing: (u32, u32),
}

impl<'m> Definitions<'m> {
    pub fn new(cx: &Context<'m>) -> Self {
        Self {
            table: IdMap::for_module(cx.module),
            bound: cx.module.header().bound,
            crossings: Crossings::default(),
            last_crossing: (0, 0),
        }
    }

    /// Checks the instruction's ids and enters its result. Returns whether it has an enumerant among its operands.
    #[inline]
    pub fn check(&mut self, cx: &Context<'m>, inst: InstRef<'m>, traits: Traits, site: Site) -> bool {
        let (mut result, mut typed, mut has_enumerants) = (None, false, false);
        for (&tag, &word) in inst.tags().iter().zip(inst.words()) {
            let fine = match tag.kind {
                OperandKind::IdRef | OperandKind::IdScope | OperandKind::IdMemorySemantics => {
                    let Definition { kind, block } = self.table[Id(word)];
                    // Parameters and the entry block, which follow the function's own site, dominate all of it.
                    let visible = block == Site::GLOBAL || block == site.block || block.wrapping_sub(site.function) < 2;
                    visible
                        && match kind {
                            Kind::Value => true,
                            Kind::Type | Kind::Untyped => traits.untyped.contains(tag.position),
                            kind => kind == Kind::NonSemantic && traits.non_semantic,
                        }
                }
                OperandKind::IdResultType => {
                    typed = true;
                    self.table[Id(word)].kind == Kind::Type
                }
                OperandKind::IdResult => {
                    result = Some(Id(word));
                    true
                }
                kind => {
                    has_enumerants |= kind.category() != Category::Literal;
                    true
                }
            };
            if !fine && let Err(error) = self.check_use(inst, tag, traits, site) {
                self.table[Id(word)].kind = Kind::Reported;
                cx.report_fatal(Err(error));
            }
        }
        match result {
            Some(id) => {
                let kind = if traits.non_semantic {
                    Kind::NonSemantic
                } else if typed {
                    Kind::Value
                } else if inst.opcode().is_type() {
                    Kind::Type
                } else {
                    Kind::Untyped
                };
                self.define(cx, inst, id, Definition { kind, block: site.block });
            }
            None if inst.opcode() == Op::TypeForwardPointer => self.announce(view::TypeForwardPointer(inst)),
            None if inst.opcode() == Op::FunctionEnd => self.crossings.end_function(inst),
            None => {}
        }
        has_enumerants
    }

    #[inline]
    fn define(&mut self, cx: &Context<'m>, inst: InstRef<'m>, id: Id, mut definition: Definition) {
        if id.0 >= self.bound {
            cx.report_fatal(self.beyond_bound(inst));
        }
        match inst.opcode() {
            Op::Function | Op::GraphARM => definition.block = Site::GLOBAL,
            Op::Phi => self.crossings.note_phi(view::Phi(inst)),
            _ => {}
        }
        self.table[id] = definition;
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
    fn check_use(&mut self, inst: InstRef<'m>, tag: Tag, traits: Traits, site: Site) -> Check {
        let id = inst.id_at(tag.position.into());
        let Definition { kind, block } = self.table[id.id()];
        match kind {
            Kind::Reported => return Ok(()),
            Kind::Unseen | Kind::Announced => return forward_use(inst, id, tag, traits, kind),
            _ if tag.kind == OperandKind::IdResultType => fail!(
                NOT_A_TYPE, id, "the result type of {} must be a type, but {id} is {}", inst.title(), describe(id);
                .related(id.def(), "defined here")
            ),
            Kind::Value => {}
            Kind::NonSemantic => ensure!(
                traits.non_semantic,
                NON_SEMANTIC, id, "{} cannot use {id}, the result of a non-semantic instruction", inst.title();
                .related(id.def(), "defined here")
            ),
            Kind::Type | Kind::Untyped => ensure!(
                traits.untyped.contains(tag.position) || takes_anything(inst, tag.position),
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
        let crossing = (block, site.block);
        if kind != Kind::Untyped && inst.opcode() != Op::Phi && crossing != self.last_crossing {
            self.last_crossing = crossing;
            self.crossings.uses.extend(inst.block().map(|user| (id, user.handle())));
        }
        Ok(())
    }

    pub fn finish(self, cx: &Context<'m>) {
        cx.state.foundation.crossings.replace(self.crossings);
    }
}

#[inline]
fn forward_use<'m>(inst: InstRef<'m>, id: IdRef<'m>, tag: Tag, traits: Traits, kind: Kind) -> Check {
    if !id.is_defined() {
        return Err(undefined(id));
    }
    let allowed = traits.forward.contains(tag.position)
        || kind == Kind::Announced && inst.opcode().is_type()
        || debug_forward(inst).contains(tag.position);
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

impl<'m> Crossings<'m> {
    fn note_phi(&mut self, phi: view::Phi<'m>) {
        let incoming = phi.variables().filter_map(|(value, parent)| Some((value, parent.as_block()?)));
        let from_elsewhere = incoming
            .filter(|(value, parent)| value.def().is_some_and(|def| !def.is_global() && def.block() != Some(*parent)));
        self.uses.extend(from_elsewhere.map(|(value, parent)| (value, parent.handle())));
    }

    fn end_function(&mut self, end: InstRef<'m>) {
        if self.ends.last().map_or(0, |last| last.1) < self.uses.len() {
            self.ends.extend(end.function().map(|function| (function.id().id(), self.uses.len())));
        }
    }
}

fn dominance<'m>(cx: &Context<'m>, flow: &Flow<'m>) {
    let crossings = &mut *cx.state.foundation.crossings.borrow_mut();
    let (done, left) = crossings.ends.split_at(crossings.checked);
    let Some(&(_, end)) = left.first().filter(|next| next.0 == flow.function.id().id()) else { return };
    let uses = &crossings.uses[done.last().map_or(0, |last| last.1)..end];
    crossings.checked += 1;

    let node = |block: BlockRef<'m>| block.is_in(flow.function.handle()).then(|| flow.cfg.node(block)).flatten();
    let reachable = |node: &NodeIndex| flow.dominators.is_reachable(*node);
    let mut reported = foldhash::HashSet::default();
    for &(id, user) in uses {
        let Some(def) = id.def().filter(|def| !def.is_global() && def.opcode() != Op::Function) else { continue };
        let user = cx.module.block(user);
        let available = match (def.block(), node(user).filter(reachable)) {
            _ if def.function() != Some(flow.function) => false,
            (Some(block), Some(user)) => node(block).is_some_and(|block| flow.dominators.dominates(block, user)),
            _ => true,
        };
        if !available && !reported.contains(&id.id()) {
            cx.report(unavailable(flow, id, user).inspect_err(|_| _ = reported.insert(id.id())));
        }
    }
}

#[cold]
fn unavailable<'m>(flow: &Flow<'m>, id: IdRef<'m>, user: BlockRef<'m>) -> Check {
    let (Some(inst), Some(def)) = (id.operand().map(Operand::inst), id.def()) else { return Ok(()) };
    if def.function() != Some(flow.function) {
        return Err(other_function(inst, id));
    }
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
