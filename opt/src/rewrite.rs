//! Small queries and edits that several passes need.

use crate::Result;
use spirea_ir::edit::{Copier, is_annotation_target};
use spirea_ir::spec::{Capability, Decoration, Op, Section, ShaderDebug, StorageClass};
use spirea_ir::{At, Block, BlockRef, Function, Id, IdRef, Inst, InstRef, Module, Operand, view};

/// How deep a pass may nest constructs. The specification's limit is 1,023.
pub const MAX_DEPTH: u32 = 1000;
/// How many variables a pass may leave in a function. The limit is 524,287, and global ones may move there too.
pub const MAX_VARIABLES: usize = 400_000;

/// Whether the rules of structured control flow apply.
pub fn is_structured(module: &Module) -> bool {
    module.has_capability(Capability::Shader)
}

/// The uses of an id other than by its names and decorations.
pub fn real_uses(id: IdRef<'_>) -> impl Iterator<Item = Operand<'_>> + Clone {
    id.uses().filter(|&operand| !is_annotation_target(operand))
}

/// The only item, if there is exactly one.
pub fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

/// The handles of some instructions, so that the module can be edited while they are gone through.
pub fn handles<'m>(insts: impl Iterator<Item = InstRef<'m>>) -> Vec<Inst> {
    insts.map(InstRef::handle).collect()
}

/// Whether a merge instruction names the block, as its merge block or as its continue target.
pub fn is_declared(block: BlockRef<'_>) -> bool {
    block.id().uses().any(|used| used.opcode().is_merge())
}

/// Whether joining two blocks could make a kernel's hints name one block twice. A shader's constructs nest, so there
/// it cannot.
pub fn would_tangle_hints(first: BlockRef<'_>, second: BlockRef<'_>) -> bool {
    !is_structured(first.module()) && (is_declared(second) || second.merge().is_some() && is_declared(first))
}

/// A function's variables.
pub fn variables(module: &Module, function: Function) -> impl Iterator<Item = InstRef<'_>> {
    let entry = module.function(function).entry().into_iter().flat_map(BlockRef::instructions);
    let leading = entry.take_while(|inst| {
        let opcode = inst.opcode();
        opcode == Op::Label || opcode.is_variable() || opcode.is_line() || inst.is_debug_info()
    });
    leading.filter(|inst| inst.opcode() == Op::Variable)
}

/// Whether a variable has no decoration that would lose its meaning if the variable went away.
pub fn is_plain_variable(variable: IdRef<'_>) -> bool {
    use Decoration as D;
    variable.decorations().all(|decoration| {
        matches!(
            decoration.kind,
            D::RelaxedPrecision
                | D::NoContraction
                | D::NonUniform
                | D::NonWritable
                | D::Alignment
                | D::Aliased
                | D::Restrict
                | D::AliasedPointer
                | D::RestrictPointer
        )
    })
}

/// Adds a variable of the `Function` storage class.
pub fn add_variable(module: &mut Module, at: At, pointee: Id, initializer: Option<Id>) -> Result<Id> {
    let class = StorageClass::Function.0;
    let pointer = module.intern_type(Op::TypePointer, &[class, pointee.0])?;
    let inputs = [class, initializer.map_or(0, |id| id.0)];
    let variable = module.insert_value(at, Op::Variable, pointer, &inputs[..1 + usize::from(initializer.is_some())])?;
    if module.id(pointee).as_type().without_arrays().storage_class() == Some(StorageClass::PhysicalStorageBuffer) {
        module.insert(At::Global, Op::Decorate, &[variable.0, Decoration::AliasedPointer.0])?;
    }
    Ok(variable)
}

/// Gives the access chains on `pointer` the storage class that it has now.
pub fn retype_chains(module: &mut Module, pointer: Id) -> Result<()> {
    let Some(class) = module.id(pointer).ty().storage_class() else { return Ok(()) };
    let mut pending = vec![pointer];
    while let Some(base) = pending.pop() {
        for chain in handles(module.id(base).users().filter(|user| crate::effects::is_chain(user.opcode()))) {
            let (id, pointee) = (module.inst(chain).id(), module.inst(chain).ty().pointee().id());
            let ty = module.intern_type(Op::TypePointer, &[class.0, pointee.0])?;
            module.set_operand(chain, 0, ty.0)?;
            pending.push(id);
        }
    }
    Ok(())
}

pub fn undef(module: &mut Module, ty: Id) -> Result<Id> {
    Ok(module.intern_constant(Op::Undef, ty, &[])?)
}

/// Makes the users of an instruction use `value`, and removes it. If that would lose a `NonUniform`, the
/// instruction becomes a copy of `value` instead. Says whether anything changed.
pub fn replace_value(module: &mut Module, inst: Inst, value: Id) -> Result {
    let (old, new) = (module.id(module.inst(inst).id()), module.id(value));
    let is_non_uniform = |id: IdRef<'_>| id.has_decoration(Decoration::NonUniform);
    if !is_non_uniform(old) || is_non_uniform(new) || new.is_constant() {
        module.replace_all_uses(old.id(), value)?;
        module.remove(inst);
    } else if matches!(old.opcode(), Op::CopyObject | Op::Phi) {
        return Ok(false);
    } else {
        module.replace_inputs(inst, Op::CopyObject, &[value.0])?;
    }
    Ok(true)
}

/// Ends a block with a plain branch, in place of its terminator and its merge instruction. Phis are not updated.
pub fn branch_to(module: &mut Module, block: Block, target: Id) -> Result<()> {
    if let Some(merge) = module.block(block).merge() {
        module.remove(merge.handle());
    }
    Ok(module.replace(module.block(block).last().handle(), Op::Branch, &[target.0])?)
}

/// The one block that a conditional branch or a switch can go to, if its condition or its targets decide that.
pub fn decided_target(terminator: InstRef<'_>) -> Option<IdRef<'_>> {
    if let Some(branch) = terminator.cast::<view::BranchConditional>() {
        let (yes, no) = (branch.true_label(), branch.false_label());
        return branch
            .condition()
            .const_bool()
            .or((yes == no).then_some(true))
            .map(|holds| if holds { yes } else { no });
    }
    let switch = terminator.cast::<view::Switch>()?;
    match switch.selector().const_u64() {
        Some(value) => Some(switch_target(switch, value)),
        None => switch.target().all(|(_, target)| target == switch.default()).then(|| switch.default()),
    }
}

/// Where a switch goes for a selector with these bits.
pub fn switch_target(switch: view::Switch<'_>, value: u64) -> IdRef<'_> {
    let mask = u64::MAX >> (64 - switch.selector().ty().width().clamp(1, 64));
    switch.target().find(|(case, _)| case & mask == value).map_or(switch.default(), |(_, target)| target)
}

/// Repeats each `OpSampledImage` in the other blocks that have come to use it, as the specification requires.
pub fn localize_sampled_images(module: &mut Module, function: Function) -> Result<()> {
    let mut copier = Copier::default();
    let made = module.function(function).instructions().filter(|inst| inst.opcode() == Op::SampledImage);
    for original in handles(made) {
        let (id, home) = (module.inst(original).id(), module.inst(original).block());
        let far = real_uses(module.id(id))
            .filter(|at| at.inst().block() != home && !at.inst().is_global() && at.opcode() != Op::Phi);
        for (user, position) in far.map(|at| (at.inst().handle(), at.position())).collect::<Vec<_>>() {
            copier.clear();
            copier.copy(module, original, At::Before(user))?;
            module.set_operand(user, position, copier.get(id).0)?;
        }
    }
    Ok(())
}

/// Makes the debug info outside functions that describes `id` describe nothing.
pub fn forget_in_debug_info(module: &mut Module, id: Id) -> Result<()> {
    let is_description = |user: InstRef<'_>| user.is_global() && user.is_debug_info();
    for user in handles(module.id(id).users().filter(|&user| is_description(user))) {
        let (void, set) = (module.inst(user).ty().id(), view::ExtInst(module.inst(user)).set().id());
        let none = module.insert_value(At::Before(user), Op::ExtInst, void, &[set.0, ShaderDebug::DebugInfoNone.0])?;
        module.replace_uses_where(id, none, |operand| operand.inst().handle() == user)?;
    }
    Ok(())
}

/// Takes the ids that `is_gone` accepts out of the interfaces of all entry points.
pub fn shrink_interfaces(module: &mut Module, is_gone: impl Fn(IdRef<'_>) -> bool) -> Result<()> {
    for entry in module.entry_points().map(|entry| entry.0.handle()).collect::<Vec<_>>() {
        let inst = module.inst(entry);
        let interface = spirea_ir::EntryPoint(inst).interface();
        let mut words = inst.words()[..inst.words().len() - interface.len()].to_vec();
        words.extend(interface.filter(|&id| !is_gone(id)).map(|id| id.id().0));
        if words.len() < inst.words().len() {
            module.replace(entry, inst.opcode(), &words)?;
        }
    }
    Ok(())
}

/// Whether the use only lists a variable in an interface, or describes it to a debugger.
pub fn is_listing(operand: Operand<'_>) -> bool {
    let user = operand.inst();
    user.opcode().section() == Section::EntryPoints || user.debug_op() == Some(ShaderDebug::DebugGlobalVariable)
}

/// The inputs of the `DebugValue` which says that the variable of a `DebugDeclare` has `value`.
pub fn debug_value_inputs(declaration: InstRef<'_>, value: Id) -> Vec<u32> {
    let declared = view::shader_debug::DebugDeclare(declaration);
    let (set, variable) = (view::ExtInst(declaration).set().id(), declared.local_variable().id());
    let head = [set.0, ShaderDebug::DebugValue.0, variable.0, value.0, declared.expression().id().0];
    [&head, declared.indexes().words()].concat()
}
