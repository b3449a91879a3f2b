//! Functions, variables, constants and types that nothing uses.

use crate::Result;
use crate::rewrite::{self, handles, is_listing, is_plain_variable, real_uses};
use spirea_ir::analysis::CallGraph;
use spirea_ir::spec::{Decoration, LinkageType, Op, Section, ShaderDebug, StorageClass};
use spirea_ir::{Function, FunctionRef, IdRef, InstRef, Module, view};

/// Removes the functions that no entry point and no export can reach.
#[derive(Clone, Copy, Debug)]
pub struct DeadFunctions;

pass!(DeadFunctions = "dead-functions", |self, module, _| {
    let (calls, mut changed) = (CallGraph::new(module), false);
    for group in calls.components().into_iter().rev() {
        let mut group: Vec<Function> = group.into_iter().map(|node| calls.graph()[node]).collect();
        group.sort_unstable();
        changed |= remove_if_unused(module, &group)?;
    }
    Ok(changed)
});

/// Removes a sorted group of functions if nothing outside it uses any of them.
pub(super) fn remove_if_unused(module: &mut Module, group: &[Function]) -> Result {
    let is_outside = |user: InstRef<'_>| match user.function() {
        Some(home) => group.binary_search(&home.handle()).is_err(),
        None => !user.is_debug_info(),
    };
    let is_unused = |function: FunctionRef<'_>| {
        let is_private = function.id().decorations().all(|decoration| match decoration.kind {
            Decoration::LinkageAttributes => {
                decoration.parameters().last().is_some_and(|kind| kind.word() == LinkageType::Import.0)
            }
            kind => matches!(kind, Decoration::RelaxedPrecision | Decoration::FuncParamAttr),
        });
        is_private && !function.is_graph() && !real_uses(function.id()).any(|at| is_outside(at.inst()))
    };
    if !group.iter().all(|&function| is_unused(module.function(function))) {
        return Ok(false);
    }
    for &function in group {
        rewrite::forget_in_debug_info(module, module.function(function).id().id())?;
        module.remove_function(function);
    }
    Ok(true)
}

/// Removes the variables, constants and types that nothing uses.
#[derive(Clone, Copy, Debug, Default)]
pub struct DeadGlobals {
    /// Whether unused bindings, interface variables and specialization constants go too.
    pub remove_interface: bool,
}

pass!(DeadGlobals = "dead-globals", |self, module, _| {
    let before = module.len();
    let is_dead_variable =
        |id: IdRef<'_>| id.opcode() == Op::Variable && self.is_removable(id) && real_uses(id).all(is_listing);
    let variables = module.section(Section::Globals).filter_map(InstRef::result).filter(|&id| is_dead_variable(id));
    let variables: Vec<_> = variables.map(IdRef::id).collect();
    let gone: foldhash::HashSet<_> = variables.iter().copied().collect();
    rewrite::shrink_interfaces(module, |id| gone.contains(&id.id()))?;
    variables.iter().try_for_each(|&variable| rewrite::forget_in_debug_info(module, variable))?;

    // Users come after what they use, so one backward walk removes whole chains.
    for inst in handles(module.section(Section::Globals)).into_iter().rev() {
        if module.inst(inst).result().is_some_and(|id| real_uses(id).next().is_none() && self.is_removable(id)) {
            module.remove(inst);
        }
    }
    Ok(module.len() != before || !variables.is_empty())
});

impl DeadGlobals {
    fn is_removable(self, id: IdRef<'_>) -> bool {
        let Some(inst) = id.def() else { return false };
        match inst.opcode() {
            _ if id.has_decoration(Decoration::LinkageAttributes) => false,
            Op::Variable => match view::Variable(inst).storage_class() {
                StorageClass::Private | StorageClass::Workgroup => is_plain_variable(id),
                // An initializer writes the output.
                StorageClass::Output if view::Variable(inst).initializer().is_some() => false,
                _ => self.remove_interface,
            },
            Op::ExtInst => inst.debug_op() == Some(ShaderDebug::DebugInlinedAt),
            Op::GraphConstantARM => self.remove_interface,
            opcode if opcode.is_constant() || opcode == Op::Undef => id.decorations().all(|decoration| {
                decoration.kind == Decoration::RelaxedPrecision
                    || decoration.kind == Decoration::SpecId && self.remove_interface
            }),
            opcode => opcode.is_type(),
        }
    }
}
