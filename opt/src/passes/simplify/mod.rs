//! Folding, algebraic simplification and value numbering, in one walk over the dominator tree.

mod composites;
mod memory;
mod numbering;
mod scalars;
mod vectors;

use crate::effects::{Effect, Effects, Traits, is_chain};
use crate::rewrite::{self, handles, only};
use crate::{Context, Flow, Result};
use memory::Memory;
use numbering::Numbering;
use spirea_ir::analysis::NodeIndex;
use spirea_ir::analysis::evaluate::Numbers;
use spirea_ir::spec::{AddressingModel, Op};
use spirea_ir::{Contents, Id, IdRef, Inst, InstRef, Module, view};

/// How often one instruction is rewritten in a row.
const MAX_REWRITES: usize = 8;
/// The most indexes that joining access chains or extractions may give.
const MAX_INDEXES: usize = 16;

/// Computes what is constant, applies exact algebraic identities, and reuses values and loads that are at hand.
#[derive(Clone, Copy, Debug)]
pub struct Simplify {
    folds: bool,
    reuses: bool,
}

impl Simplify {
    /// Both folding and reuse.
    pub const ALL: Self = Self { folds: true, reuses: true };
    /// Folding and algebraic identities alone.
    pub const FOLD: Self = Self { folds: true, reuses: false };
    /// Value numbering and redundant loads alone.
    pub const REUSE: Self = Self { folds: false, reuses: true };

    fn title(self) -> &'static str {
        match (self.folds, self.reuses) {
            (true, true) => "simplify",
            (true, false) => "fold",
            (false, _) => "reuse-values",
        }
    }
}

impl crate::Pass for Simplify {
    fn name(&self) -> &str {
        self.title()
    }

    fn run(&self, module: &mut Module, cx: &mut Context) -> Result {
        let mut tables = None;
        cx.for_each_with_new_values(module, self.title(), |module, cx, function| {
            let (flow, effects) = (cx.flow(module.function(function)), cx.effects(module));
            let (numbering, memory) = tables.get_or_insert_with(|| (Numbering::default(), Memory::new(module)));
            Walk { pass: *self, flow: &flow, effects: &effects, numbering, memory, loop_phis: Vec::new() }.run(module)
        })
    }
}

/// A simpler form of an instruction.
enum Simpler {
    /// A value that exists already.
    Value(Id),
    /// A constant or `OpUndef` of the instruction's type, by its opcode and inputs.
    Constant(Op, Vec<u32>),
    /// A constant of the instruction's type, all of whose components have these bits.
    Splat(u64),
    /// A constant of the instruction's type.
    Numbers(Box<Numbers>),
    /// Another opcode and other inputs.
    Inst(Op, Vec<u32>),
    /// As `Inst`, with one input replaced by a new constant of the given type.
    WithConstant { opcode: Op, inputs: Vec<u32>, position: usize, ty: Id, value: Box<Numbers> },
}

/// What is to become of an instruction.
enum Change {
    Remove,
    Reuse(Id),
    Simplify(Simpler),
}

struct Walk<'a> {
    pass: Simplify,
    flow: &'a Flow,
    effects: &'a Effects,
    numbering: &'a mut Numbering,
    memory: &'a mut Memory,
    loop_phis: Vec<Inst>,
}

impl Walk<'_> {
    fn run(&mut self, module: &mut Module) -> Result {
        self.numbering.start((self.flow.cfg.len() * 12).min(module.len() / 2));
        self.memory.start(self.flow);
        let mut changed = false;
        for &node in self.flow.dominators.tree_order() {
            let block = module.block(self.flow.block(node));
            if self.memory.enter(self.flow, node) && self.pass.folds {
                self.loop_phis.extend(block.phis().map(|phi| phi.handle()));
            }
            changed |= self.walk_block(module, block.label().handle(), node)?;
            self.memory.leave(node);
        }
        // A loop's body is simplified after its header, so only now is it known which phis merge nothing.
        while let Some(phi) = self.loop_phis.pop() {
            let found = module.get(phi).filter(|phi| phi.opcode() == Op::Phi);
            let Some((id, value)) = found.and_then(|phi| Some((phi.id(), self.sole_input(phi)?))) else { continue };
            let users = handles(module.id(id).users().filter(|user| user.opcode() == Op::Phi));
            if rewrite::replace_value(module, phi, value)? {
                self.loop_phis.extend(users);
                changed = true;
            }
        }
        Ok(changed)
    }

    fn walk_block(&mut self, module: &mut Module, label: Inst, node: NodeIndex) -> Result {
        let all_rewrites = if self.pass.folds { MAX_REWRITES } else { 0 };
        let (mut done, mut rewrites, mut changed) = (label, all_rewrites, false);
        loop {
            // Most instructions stay as they are, and this loop passes over them.
            let mut before = module.inst(done);
            let (handle, change) = loop {
                let Some(inst) = before.next().filter(|inst| !inst.opcode().is_terminator()) else {
                    return Ok(changed);
                };
                if let Some(change) = self.examine(inst, node, rewrites > 0) {
                    break (inst.handle(), change);
                }
                (before, rewrites) = (inst, all_rewrites);
            };
            done = before.handle();
            match change {
                Change::Remove => module.remove(handle),
                Change::Reuse(value) => {
                    changed |= rewrite::replace_value(module, handle, value)?;
                    (done, rewrites) = (module.get(handle).map_or(done, InstRef::handle), all_rewrites);
                }
                Change::Simplify(simpler) => changed |= self.apply(module, handle, simpler, &mut rewrites)?,
            }
            if module.get(handle).is_none() {
                (changed, rewrites) = (true, all_rewrites);
            }
        }
    }

    #[inline(always)]
    fn examine(&mut self, inst: InstRef<'_>, node: NodeIndex, folds: bool) -> Option<Change> {
        let effect = self.effects.of(inst);
        let moment = match effect {
            Effect::Describes => return None,
            Effect::Any | Effect::Polls => {
                self.memory.clobber();
                return None;
            }
            Effect::Store(space) => {
                let store = view::Store(inst);
                let is_needless = self.pass.folds && store.object().opcode() == Op::Undef
                    || self.pass.reuses && !self.memory.store(self.flow, node, store, space);
                return is_needless.then_some(Change::Remove);
            }
            Effect::Load(space) => {
                let traits = Traits::of(inst.result().filter(|_| self.pass.reuses)?)?;
                return self.memory.load(self.flow, node, view::Load(inst), space, traits).map(Change::Reuse);
            }
            Effect::Observes => Some(self.memory.moment()),
            Effect::None => match inst.opcode() {
                Op::Variable => return None,
                // A phi means something only in its block, and a sampled image must be made where it is used.
                Op::Phi | Op::SampledImage => Some(0),
                _ => None,
            },
        };
        let traits = Traits::of(inst.module().id(Id(*inst.words().get(1)?)))?;
        if folds
            && effect == Effect::None
            && let Some(simpler) = self.simpler(inst)
        {
            return Some(Change::Simplify(simpler));
        }
        self.pass.reuses.then(|| self.numbering.find(self.flow, node, inst, traits, moment))?.map(Change::Reuse)
    }

    /// Gives an instruction its simpler form if it may have that, and notes how many `rewrites` it has left.
    fn apply(&self, module: &mut Module, handle: Inst, simpler: Simpler, rewrites: &mut usize) -> Result {
        let (inst, left) = (module.inst(handle), std::mem::take(rewrites) - 1);
        let (ty, is_data) = (inst.ty().id(), self.effects.is_plain_data(inst.ty()));
        // Another opcode would not carry the promise not to wrap.
        let is_rewritable =
            || inst.result().and_then(Traits::of).is_some_and(|it| !it.no_signed_wrap && !it.no_unsigned_wrap);
        let value = match simpler {
            Simpler::Value(value) => value,
            Simpler::Numbers(numbers) => module.intern_numbers(ty, &numbers)?,
            Simpler::Constant(opcode, inputs) if is_data => module.intern_constant(opcode, ty, &inputs)?,
            Simpler::Splat(bits) if is_data => {
                let components = std::iter::repeat_n(bits, inst.ty().count() as usize);
                let Some(numbers) = Numbers::new(inst.ty(), components) else { return Ok(false) };
                module.intern_numbers(ty, &numbers)?
            }
            Simpler::Inst(opcode, inputs) if is_rewritable() => {
                *rewrites = left;
                return Ok(module.replace_inputs(handle, opcode, &inputs).map(|()| true)?);
            }
            Simpler::WithConstant { opcode, mut inputs, position, ty, value } if is_rewritable() => {
                (inputs[position], *rewrites) = (module.intern_numbers(ty, &value)?.0, left);
                return Ok(module.replace_inputs(handle, opcode, &inputs).map(|()| true)?);
            }
            _ => return Ok(false),
        };
        rewrite::replace_value(module, handle, value)
    }

    #[inline(always)]
    fn simpler(&self, inst: InstRef<'_>) -> Option<Simpler> {
        let (opcode, words) = (inst.opcode(), inst.words());
        let Some(&first) = words.get(if opcode == Op::ExtInst { 4 } else { 2 }) else {
            return (opcode == Op::Undef).then(|| Simpler::Constant(Op::Undef, Vec::new()));
        };
        // Whether anything can apply mostly shows in what the first operand comes from.
        let origin = inst.module().id(Id(first)).opcode();
        if is_fixed(origin)
            && let Some(folded) = self.fold(inst)
        {
            return Some(folded);
        }
        match opcode {
            Op::ExtInst => None,
            Op::Phi => self.sole_input(inst).map(Simpler::Value),
            Op::CopyObject => Some(Simpler::Value(Id(first))),
            Op::Image => {
                let image = view::Image(inst).sampled_image().cast::<view::SampledImage>()?.image();
                (image.ty() == inst.ty()).then_some(Simpler::Value(image.id()))
            }
            Op::AccessChain | Op::InBoundsAccessChain if words.len() > 3 && !is_chain(origin) => None,
            Op::AccessChain | Op::InBoundsAccessChain => join_chains(view::AccessChain(inst)),
            Op::CompositeExtract if words.len() > 3 && !composites::shows_parts(origin) => None,
            Op::CompositeConstruct | Op::CompositeInsert | Op::VectorShuffle if inst.ty().is_vector() => {
                vectors::simplify(inst)
            }
            Op::CompositeExtract
            | Op::CompositeConstruct
            | Op::CompositeInsert
            | Op::VectorExtractDynamic
            | Op::VectorInsertDynamic
            | Op::CopyLogical
            | Op::Transpose => composites::simplify(inst),
            _ => scalars::simplify(inst, origin),
        }
    }

    #[inline(never)]
    fn fold(&self, inst: InstRef<'_>) -> Option<Simpler> {
        inst.input_ids().all(|id| is_fixed(id.opcode()) || id.opcode() == Op::ExtInstImport).then_some(())?;
        Some(Simpler::Numbers(self.effects.fold(inst, Numbers::of)?.into()))
    }

    /// The one value that a phi can have, if that is available in its place.
    fn sole_input(&self, phi: InstRef<'_>) -> Option<Id> {
        let node_of = |inst: InstRef<'_>| self.flow.cfg.node(inst.block()?);
        let (mut defined, mut undefined, own) = (None, None, phi.id());
        for (value, _) in view::Phi(phi).variables().filter(|(value, _)| value.id() != own) {
            if value.opcode() == Op::Undef {
                undefined.get_or_insert(value);
            } else if *defined.get_or_insert(value) != value {
                return None;
            }
        }
        let value = defined.or(undefined)?;
        let home = node_of(phi)?;
        let is_available = |from: NodeIndex| from != home && self.flow.dominators.dominates(from, home);
        node_of(value.def()?).is_none_or(is_available).then_some(value.id())
    }
}

/// Whether the opcode is that of a constant whose value is known.
#[inline]
fn is_fixed(opcode: Op) -> bool {
    matches!(opcode, Op::Constant | Op::ConstantTrue | Op::ConstantFalse | Op::ConstantComposite | Op::ConstantNull)
        || opcode == Op::ConstantCompositeReplicateEXT
}

/// One access chain for one that starts from another.
fn join_chains(chain: view::AccessChain<'_>) -> Option<Simpler> {
    let base = chain.base();
    if chain.indexes().is_empty() {
        return (base.ty() == chain.ty()).then_some(Simpler::Value(base.id()));
    }
    let inner = view::AccessChain(base.def().filter(|def| is_chain(def.opcode()))?);
    // A base that others use too is an address computed once.
    let is_cheap = inner.indexes().all(IdRef::is_constant) || only(rewrite::real_uses(base)).is_some();
    if !is_cheap || base.decorations().next().is_some() || inner.indexes().len() + chain.indexes().len() > MAX_INDEXES {
        return None;
    }
    // Where a pointer into a matrix goes is restricted if its chain shows that the matrix is row-major.
    let start = base.ty().pointee();
    if !start.is_struct()
        && start.contains(Contents::MATRIX)
        && chain.module().addressing_model() == AddressingModel::PhysicalStorageBuffer64
    {
        return None;
    }
    let opcode = if inner.opcode() == chain.opcode() { chain.opcode() } else { Op::AccessChain };
    Some(Simpler::Inst(opcode, [inner.input_words(), chain.indexes().words()].concat()))
}
