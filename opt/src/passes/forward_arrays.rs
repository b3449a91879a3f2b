//! Local arrays and structures that only ever hold a copy of something constant.

use crate::effects::{Effect, Effects, Space, is_chain};
use crate::rewrite::{self, handles, is_plain_variable, real_uses};
use crate::{Context, Result};
use spirea_ir::spec::{AddressingModel, Op, StorageClass};
use spirea_ir::{At, Contents, Function, Id, IdRef, Inst, InstRef, Module, view};

/// Reads from the original where a local variable is only a copy of read-only memory, as compilers make one to index
/// a value. A variable that only holds a constant gets it as its initializer, and is shared with its likes.
#[derive(Clone, Copy, Debug)]
pub struct ForwardArrays;

pass!(ForwardArrays = "forward-arrays", |self, module, cx| cx.for_each_function(module, "forward-arrays", run));

fn run(module: &mut Module, cx: &mut Context, function: Function) -> Result {
    let (effects, mut changed) = (cx.effects(module), false);
    let mut holders: foldhash::HashMap<(Id, Id), Id> = Default::default();
    for variable in handles(rewrite::variables(module, function)) {
        let inst = view::Variable(module.inst(variable));
        let (id, ty) = (inst.id(), inst.ty().id());
        let Some((value, stores)) = sole_value(inst, &effects) else { continue };
        if value.is_constant() {
            let value = value.id();
            let is_shareable = module.id(id).decorations().next().is_none();
            let holder = if is_shareable { *holders.entry((ty, value)).or_insert(id) } else { id };
            stores.iter().for_each(|&store| module.remove(store));
            if holder != id {
                rewrite::replace_value(module, variable, holder)?;
            } else if !stores.is_empty() {
                module.replace_inputs(variable, Op::Variable, &[StorageClass::Function.0, value.0])?;
            }
            if holder != id || !stores.is_empty() {
                cx.note_tidying(function);
            }
        } else if let Some((source, inputs)) = read_only_source(value, &effects) {
            stores.iter().for_each(|&store| module.remove(store));
            for (user, position) in
                real_uses(module.id(id)).map(|at| (at.inst().handle(), at.position())).collect::<Vec<_>>()
            {
                let pointer = module.insert_value(At::Before(user), Op::AccessChain, source, &inputs)?;
                module.set_operand(user, position, pointer.0)?;
                rewrite::retype_chains(module, pointer)?;
            }
            module.remove(variable);
            changed = true;
        }
    }
    Ok(changed)
}

/// The one value that the variable is ever given, and the stores that do so. It is otherwise only loaded.
///
/// A load that runs before any of them gives an undefined value, so it may as well give that one.
fn sole_value<'m>(variable: view::Variable<'m>, effects: &Effects) -> Option<(IdRef<'m>, Vec<Inst>)> {
    let root = variable.result().filter(|&root| is_plain_variable(root))?;
    let (mut value, mut stores, mut pointers) = (variable.initializer(), Vec::new(), vec![root]);
    while let Some(pointer) = pointers.pop() {
        for user in real_uses(pointer).map(|at| at.inst()) {
            match effects.of(user) {
                Effect::Load(_) => {}
                Effect::Store(_) if view::Store(user).pointer() == root => {
                    let object = view::Store(user).object();
                    stores.push((*value.get_or_insert(object) == object).then_some(user.handle())?);
                }
                _ if is_chain(user.opcode()) => pointers.extend(user.result()),
                _ => return None,
            }
        }
    }
    let is_data = |value: &IdRef<'_>| {
        value.ty() == root.ty().pointee() && !value.ty().contains(Contents::OPAQUE | Contents::POINTER)
    };
    value.filter(is_data).map(|value| (value, stores))
}

/// The type and the inputs of an access chain, valid anywhere, to the read-only memory that a value was loaded from.
fn read_only_source(value: IdRef<'_>, effects: &Effects) -> Option<(Id, Vec<u32>)> {
    let load = value.def().filter(|&def| effects.of(def) == Effect::Load(Space::Constant))?;
    let pointer = view::Load(load).pointer();
    // Arrays of push constants may only have dynamically uniform indexes.
    if pointer.ty().storage_class() == Some(StorageClass::PushConstant) {
        return None;
    }
    // With buffer addresses, no chain may start from a column of a row-major matrix.
    if value.ty().is_vector() && value.module().addressing_model() == AddressingModel::PhysicalStorageBuffer64 {
        return None;
    }
    let chain = pointer.def().filter(|def| is_chain(def.opcode()));
    let inputs: Vec<IdRef<'_>> = chain.map_or_else(|| vec![pointer], |chain| chain.input_ids().collect());
    let is_global = |id: &IdRef<'_>| id.def().is_some_and(InstRef::is_global);
    let is_plain = pointer.ty().pointee() == value.ty() && chain.is_none_or(|_| pointer.decorations().next().is_none());
    (is_plain && inputs.iter().all(is_global)).then(|| (pointer.ty().id(), inputs.iter().map(|id| id.id().0).collect()))
}
