//! Private variables that one entry point has to itself.

use crate::Result;
use crate::effects::is_chain;
use crate::pass::is_optimizable;
use crate::rewrite::{self, is_listing, is_plain_variable, real_uses};
use spirea_ir::spec::{Op, Section, StorageClass};
use spirea_ir::{At, Function, FunctionRef, Id, IdRef, InstRef, Module, view};

/// Makes a `Private` variable a variable of the one function that uses it, if that is an entry point and is never
/// called. Other passes can then turn it into values.
#[derive(Clone, Copy, Debug)]
pub struct PrivateToLocal;

pass!(PrivateToLocal = "private-to-local", |self, module, cx| {
    let is_private = |inst: &InstRef<'_>| {
        inst.cast::<view::Variable>().is_some_and(|variable| variable.storage_class() == StorageClass::Private)
    };
    let privates = module.section(Section::Globals).filter(is_private).filter_map(InstRef::result);
    let mut runs_once = slotmap::SecondaryMap::new();
    let mut moves = Vec::new();
    for (variable, home) in privates.filter_map(|variable| Some((variable.id(), sole_user(variable)?))) {
        if runs_once.entry(home.handle()).is_some_and(|known| *known.or_insert_with(|| is_uncalled_entry(home))) {
            moves.push((variable, home.handle()));
        }
    }
    let moved: foldhash::HashSet<Id> = moves.iter().map(|&(variable, _)| variable).collect();
    rewrite::shrink_interfaces(module, |id| moved.contains(&id.id()))?;
    for &(variable, home) in moves.iter().rev() {
        localize(module, variable, home)?;
        cx.note_change(home);
    }
    Ok(!moves.is_empty())
});

fn is_uncalled_entry(function: FunctionRef<'_>) -> bool {
    let opcodes = || real_uses(function.id()).map(|at| at.inst().opcode());
    is_optimizable(function)
        && opcodes().any(|opcode| opcode == Op::EntryPoint)
        && opcodes().all(|opcode| opcode.is_ext_inst() || opcode.section() < Section::Sources)
}

/// The one function that accesses the variable, if nothing depends on its pointers' storage class.
fn sole_user(variable: IdRef<'_>) -> Option<FunctionRef<'_>> {
    let (mut home, mut pointers) = (None, vec![Some(variable).filter(|&variable| is_plain_variable(variable))?]);
    while let Some(pointer) = pointers.pop() {
        for at in real_uses(pointer) {
            let user = at.inst();
            match user.opcode() {
                Op::EntryPoint if is_listing(at) => continue,
                Op::Load | Op::CopyMemory => {}
                Op::Store if at.position() == 0 => {}
                opcode if is_chain(opcode) => pointers.extend(user.result()),
                _ => return None,
            }
            if *home.get_or_insert(user.function()?) != user.function()? {
                return None;
            }
        }
    }
    home
}

fn localize(module: &mut Module, variable: Id, home: Function) -> Result<()> {
    let (Some(old), Some(entry)) = (module.id(variable).cast::<view::Variable>(), module.function(home).entry()) else {
        return Ok(());
    };
    let (inst, entry, pointee, mut words) =
        (old.handle(), entry.handle(), old.ty().pointee().id(), old.words().to_vec());
    words[0] = module.intern_type(Op::TypePointer, &[StorageClass::Function.0, pointee.0])?.0;
    words[2] = StorageClass::Function.0;
    module.relocate(inst, At::Start(entry))?;
    module.replace(inst, Op::Variable, &words)?;
    rewrite::retype_chains(module, variable)
}
