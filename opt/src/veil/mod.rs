//! Keeps the mistakes that a valid module may hide from coming to light.
//!
//! Some operands are judged only where their value or their origin is plain to see: an index may be negative if it is
//! computed, but not if it is a constant. Such code may never run, so a pass that makes it plain must not make the
//! module invalid. Passes take no care of this. Afterwards, each operand that would be refused gets a veil.

mod constants;
mod origins;

use crate::Result;
use crate::rewrite;
use spirea_ir::spec::{Decoration, Op, OpClass, OpcodeTable, Section};
use spirea_ir::{At, Id, IdRef, Inst, Module};

/// What the input had that can hide a mistake, where the output alone does not tell a mistake from valid code.
pub(crate) struct Veil {
    constants: constants::Hiding,
    origins: origins::Hiding,
}

/// What becomes of an operand that would be refused.
#[derive(Clone, Copy)]
enum Cure {
    /// An `OpCopyObject` of it.
    Copy,
    /// An access chain on it that has no indexes. An untyped one names this type.
    Chain(Option<Id>),
    /// No instruction hides its origin. What its user does is undefined, so that user goes.
    RemoveUser,
}

#[derive(Default)]
struct Exposed(Vec<(Inst, usize, Cure)>);

impl Exposed {
    fn add(&mut self, operand: IdRef<'_>, cure: Cure) {
        let used = operand.operand().filter(|used| used.inst().block().is_some());
        self.0.extend(used.map(|used| (used.inst().handle(), used.position(), cure)));
    }
}

impl Veil {
    /// Looks at a module before any pass has. Nothing if it may hide a mistake for which there is no veil.
    pub fn new(input: &Module) -> Option<Self> {
        Some(Self { constants: constants::Hiding::new(input), origins: origins::Hiding::new(input)? })
    }

    /// Hides what the passes have brought to light, and says whether there was any.
    pub fn draw(&self, module: &mut Module) -> Result {
        let mut exposed = Exposed::default();
        let (mut constants, mut origins) = (self.constants.judge(module), self.origins.judge(module));
        for inst in module.section(Section::Globals) {
            constants::negative_indexes(inst, &mut exposed);
            origins.global(inst, &mut exposed);
        }
        static IS_PLAIN: OpcodeTable<bool> = spirea_ir::opcode_table!(is_plain);
        let sees_all = constants.doubts_orderings || self.origins.passes_pointers;
        for inst in module.section(Section::Functions).filter(|inst| sees_all || !IS_PLAIN.get(inst.opcode())) {
            constants.local(inst, &mut exposed);
            origins.local(inst, &mut exposed);
        }
        for &(user, position, cure) in &exposed.0 {
            if module.get(user).is_some() {
                apply(module, user, position, cure)?;
            }
        }
        Ok(!exposed.0.is_empty())
    }
}

/// The frequent instructions that have no operand to be judged, and whose results any user may see.
const fn is_plain(opcode: Op) -> bool {
    let Some(row) = opcode.row() else { return false };
    match opcode {
        Op::Select | Op::Phi | Op::SampledImage | Op::ImageGatherQCOM => false,
        Op::AccessChain | Op::Store | Op::Variable | Op::VectorShuffle | Op::CompositeConstruct => true,
        _ => matches!(
            Op::all()[row].class,
            OpClass::Arithmetic | OpClass::Bit | OpClass::RelationalAndLogical | OpClass::ControlFlow | OpClass::Image
        ),
    }
}

fn apply(module: &mut Module, user: Inst, position: usize, cure: Cure) -> Result<()> {
    let operand = module.inst(user).id_at(position);
    let (id, ty) = (operand.id(), operand.ty().id());
    // A sampled image may be used only in its own block.
    let made = operand.def().filter(|def| def.opcode() == Op::SampledImage);
    let at = made.map_or(At::Before(user), |made| At::After(made.handle()));
    let veiled = match cure {
        Cure::Copy => module.insert_value(at, Op::CopyObject, ty, &[id.0])?,
        Cure::Chain(None) => module.insert_value(at, Op::AccessChain, ty, &[id.0])?,
        Cure::Chain(Some(pointee)) => module.insert_value(at, Op::UntypedAccessChainKHR, ty, &[pointee.0, id.0])?,
        Cure::RemoveUser => {
            if let Some(result) = module.inst(user).result() {
                let (result, ty) = (result.id(), result.ty().id());
                let undefined = rewrite::undef(module, ty)?;
                module.replace_all_uses(result, undefined)?;
            }
            module.remove(user);
            return Ok(());
        }
    };
    module.copy_decorations(id, veiled, |kind| kind == Decoration::NonUniform)?;
    Ok(module.set_operand(user, position, veiled.0)?)
}
