//! Global variables that nothing reads.

use crate::effects::{Effects, is_chain};
use crate::rewrite::{is_listing, is_plain_variable, real_uses};
use spirea_ir::spec::{Decoration, Op, Section, StorageClass};
use spirea_ir::{IdRef, InstRef, view};

/// Removes the stores to `Private` and `Workgroup` variables that are never read.
#[derive(Clone, Copy, Debug)]
pub struct WriteOnlyVariables;

pass!(WriteOnlyVariables = "write-only-variables", |self, module, cx| {
    let effects = cx.effects(module);
    let variables = module.section(Section::Globals).filter_map(InstRef::cast::<view::Variable>);
    let stores =
        variables.filter(|&variable| is_internal(variable)).filter_map(|it| only_stores(it.result()?, &effects));
    let stores: Vec<_> =
        stores.flatten().filter_map(|store| Some((store.handle(), store.function()?.handle()))).collect();
    for &(store, function) in &stores {
        module.remove(store);
        cx.note_change(function);
    }
    Ok(!stores.is_empty())
});

/// Whether only its own pointers reach the variable. Workgroup blocks all share their memory.
fn is_internal(variable: view::Variable<'_>) -> bool {
    matches!(variable.storage_class(), StorageClass::Private | StorageClass::Workgroup)
        && variable.result().is_some_and(is_plain_variable)
        && !variable.ty().pointee().without_arrays().as_id().has_decoration(Decoration::Block)
}

/// The stores to a variable, if nothing reads it.
fn only_stores<'m>(variable: IdRef<'m>, effects: &Effects) -> Option<Vec<InstRef<'m>>> {
    let (mut stores, mut pointers) = (Vec::new(), vec![variable]);
    while let Some(pointer) = pointers.pop() {
        for at in real_uses(pointer).filter(|&at| !is_listing(at)) {
            let user = at.inst();
            match user.opcode() {
                Op::Store if at.position() == 0 && !effects.may_be_volatile(user) => stores.push(user),
                // It writes too, but all invocations of its scope take part, so it stays.
                Op::CooperativeMatrixStoreKHR if at.position() == 0 => {}
                opcode if is_chain(opcode) => pointers.extend(user.result()),
                _ => return None,
            }
        }
    }
    Some(stores)
}
