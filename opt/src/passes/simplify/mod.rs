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
use spirea_ir::{Id, IdRef, Inst, InstRef, Module, view};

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
        let (mut numbering, mut memory) = (Numbering::default(), Memory::new(module));
        cx.for_each_function(module, self.title(), |module, cx, function| {
            let (flow, effects) = (cx.flow(module.function(function)), cx.effects(module));
            let (numbering, memory) = (&mut numbering, &mut memory);
            Walk { pass: *self, module, flow: &flow, effects: &effects, numbering, memory }.run()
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
    /// Another opcode and other inputs.
    Inst(Op, Vec<u32>),
    /// As `Inst`, with one input replaced by a new constant of the given type.
    WithConstant { opcode: Op, inputs: Vec<u32>, position: usize, ty: Id, value: Box<Numbers> },
}

struct Walk<'a> {
    pass: Simplify,
    module: &'a mut Module,
    flow: &'a Flow,
    effects: &'a Effects,
    numbering: &'a mut Numbering,
    memory: &'a mut Memory,
}

impl Walk<'_> {
    fn run(&mut self) -> Result {
        self.numbering.start((self.flow.cfg.len() * 12).min(self.module.len() * 3 / 4));
        self.memory.start(self.flow);
        let (mut changed, mut loop_phis) = (false, Vec::new());
        for &node in self.flow.dominators.tree_order() {
            let is_reentered = self.memory.enter(self.flow, node);
            let mut next = self.module.block(self.flow.block(node)).label().next().map(InstRef::handle);
            while let Some(handle) = next {
                let inst = self.module.inst(handle);
                next = inst.next().filter(|_| !inst.opcode().is_terminator()).map(InstRef::handle);
                if is_reentered && inst.opcode() == Op::Phi {
                    loop_phis.push(handle);
                }
                changed |= self.visit(handle, node)?;
            }
            self.memory.leave(node);
        }
        // A loop's body is simplified after its header, so only now is it known which phis merge nothing.
        while let Some(phi) = loop_phis.pop().filter(|_| self.pass.folds) {
            let Some((id, value)) = self.module.get(phi).and_then(|phi| Some((phi.id(), self.sole_input(phi)?))) else {
                continue;
            };
            let users = handles(self.module.id(id).users().filter(|user| user.opcode() == Op::Phi));
            if rewrite::replace_value(self.module, phi, value)? {
                loop_phis.extend(users);
                changed = true;
            }
        }
        Ok(changed)
    }

    fn visit(&mut self, handle: Inst, node: NodeIndex) -> Result {
        let inst = self.module.inst(handle);
        let effect = self.effects.of(inst);
        match effect {
            Effect::Describes => return Ok(false),
            Effect::Any if inst.opcode().is_terminator() => return Ok(false),
            Effect::Any | Effect::Polls => self.memory.clobber(),
            Effect::Store(space) => {
                let store = view::Store(inst);
                if self.pass.folds && store.object().opcode() == Op::Undef
                    || self.pass.reuses && !self.memory.store(self.flow, node, store, space)
                {
                    self.module.remove(handle);
                    return Ok(true);
                }
            }
            Effect::None if inst.opcode() == Op::Variable => {}
            Effect::None | Effect::Observes | Effect::Load(_) => {
                if let Some(traits) = inst.result().and_then(Traits::of) {
                    return self.visit_value(handle, node, effect, traits);
                }
            }
        }
        Ok(false)
    }

    fn visit_value(&mut self, handle: Inst, node: NodeIndex, effect: Effect, traits: Traits) -> Result {
        let mut changed = false;
        for _ in (0..MAX_REWRITES).take_while(|_| self.pass.folds && effect == Effect::None) {
            let inst = self.module.inst(handle);
            let ty = inst.ty().id();
            let is_constant = |id: IdRef<'_>| id.is_constant() || id.as_ext_set().is_some();
            let folded = inst.input_ids().all(is_constant).then(|| self.effects.fold(inst, Numbers::of)).flatten();
            // Another opcode would not carry the promise not to wrap.
            let is_rewritable = !traits.no_signed_wrap && !traits.no_unsigned_wrap;
            let value = match (folded, folded.is_none().then(|| self.simpler(inst)).flatten()) {
                (Some(numbers), _) => self.module.intern_numbers(ty, &numbers)?,
                (_, Some(Simpler::Value(value))) => value,
                (_, Some(Simpler::Constant(opcode, inputs))) if self.effects.is_plain_data(inst.ty()) => {
                    self.module.intern_constant(opcode, ty, &inputs)?
                }
                (_, Some(Simpler::Splat(bits))) if self.effects.is_plain_data(inst.ty()) => {
                    let count = inst.ty().count() as usize;
                    let Some(numbers) = Numbers::new(inst.ty(), std::iter::repeat_n(bits, count)) else { break };
                    self.module.intern_numbers(ty, &numbers)?
                }
                (_, Some(Simpler::Inst(opcode, inputs))) if is_rewritable => {
                    self.module.replace_inputs(handle, opcode, &inputs)?;
                    changed = true;
                    continue;
                }
                (_, Some(Simpler::WithConstant { opcode, mut inputs, position, ty, value })) if is_rewritable => {
                    inputs[position] = self.module.intern_numbers(ty, &value)?.0;
                    self.module.replace_inputs(handle, opcode, &inputs)?;
                    changed = true;
                    continue;
                }
                _ => break,
            };
            changed |= rewrite::replace_value(self.module, handle, value)?;
            if self.module.get(handle).is_none() {
                return Ok(true);
            }
            break;
        }
        let inst = self.module.inst(handle);
        let known = match effect {
            _ if !self.pass.reuses => None,
            Effect::Load(space) => self.memory.load(self.flow, node, view::Load(inst), space, traits),
            Effect::Observes => self.numbering.find(self.flow, node, inst, traits, Some(self.memory.moment())),
            // A phi means something only in its block, and a sampled image must be made where it is used.
            _ if matches!(inst.opcode(), Op::Phi | Op::SampledImage) => {
                self.numbering.find(self.flow, node, inst, traits, Some(0))
            }
            _ => self.numbering.find(self.flow, node, inst, traits, None),
        };
        Ok(known.map_or(Ok(false), |known| rewrite::replace_value(self.module, handle, known))? || changed)
    }

    fn simpler(&self, inst: InstRef<'_>) -> Option<Simpler> {
        match inst.opcode() {
            Op::Phi => self.sole_input(inst).map(Simpler::Value),
            Op::CopyObject => Some(Simpler::Value(view::CopyObject(inst).operand().id())),
            Op::Undef => Some(Simpler::Constant(Op::Undef, Vec::new())),
            Op::Image => {
                let image = view::Image(inst).sampled_image().cast::<view::SampledImage>()?.image();
                (image.ty() == inst.ty()).then_some(Simpler::Value(image.id()))
            }
            opcode if is_chain(opcode) => join_chains(view::AccessChain(inst)),
            Op::CompositeConstruct | Op::CompositeInsert | Op::VectorShuffle if inst.ty().is_vector() => {
                vectors::simplify(inst)
            }
            _ => composites::simplify(inst).or_else(|| scalars::simplify(inst)),
        }
    }

    /// The one value that a phi can have, if that is available in its place.
    fn sole_input(&self, phi: InstRef<'_>) -> Option<Id> {
        let node_of = |inst: InstRef<'_>| self.flow.cfg.node(inst.block()?);
        let inputs = view::Phi(phi).variables().map(|(value, _)| value).filter(|value| value.id() != phi.id());
        let mut defined = inputs.clone().filter(|value| value.opcode() != Op::Undef);
        let value = defined.next().or_else(|| inputs.clone().next())?;
        if !defined.all(|other| other == value) {
            return None;
        }
        let home = node_of(phi)?;
        let is_available = |from: NodeIndex| from != home && self.flow.dominators.dominates(from, home);
        node_of(value.def()?).is_none_or(is_available).then_some(value.id())
    }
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
    if base.ty().pointee().without_arrays().is_matrix()
        && chain.module().addressing_model() == AddressingModel::PhysicalStorageBuffer64
    {
        return None;
    }
    let opcode = if inner.opcode() == chain.opcode() { chain.opcode() } else { Op::AccessChain };
    Some(Simpler::Inst(opcode, [inner.input_words(), chain.indexes().words()].concat()))
}
