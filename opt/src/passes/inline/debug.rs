//! The debug info of inlined code.

use crate::Result;
use crate::rewrite;
use spirea_ir::analysis::source::{Marker, Markers, SourceLine};
use spirea_ir::spec::{ExtSet, Op, ShaderDebug};
use spirea_ir::view::shader_debug::{DebugDeclare, DebugInlinedAt, DebugScope};
use spirea_ir::{At, Id, Inst, Module, view};

/// Makes the scopes in one copy of a function say which call they came through.
pub(super) struct InlinedScopes {
    /// In force at the call.
    markers: Markers,
    /// The copy's `DebugInlinedAt` for each of the original, or for none.
    chains: foldhash::HashMap<Option<Id>, Id>,
}

impl InlinedScopes {
    pub fn new(markers: Markers) -> Self {
        Self { markers, chains: Default::default() }
    }

    /// Adapts, and may remove, one copied instruction.
    pub fn adapt(&mut self, module: &mut Module, copy: Inst) -> Result<()> {
        let inst = module.inst(copy);
        match inst.debug_op() {
            Some(ShaderDebug::DebugScope) => {
                let Some(call_scope) = self.markers.get(Marker::Scope) else { return Ok(()) };
                let (set, scope) = (view::ExtInst(inst).set().id(), DebugScope(inst).scope().id());
                let inlined_at = self.chain(module, DebugScope(inst).inlined_at().map(Id::from), call_scope)?;
                module.replace_inputs(copy, Op::ExtInst, &[set.0, ShaderDebug::DebugScope.0, scope.0, inlined_at.0])?;
            }
            // Only variables and parameters can be declared, and a parameter has become its argument.
            Some(ShaderDebug::DebugDeclare) => match DebugDeclare(inst).variable() {
                declared if matches!(declared.opcode(), Op::Variable | Op::FunctionParameter) => {}
                declared if declared.ty().is_pointer() => module.remove(copy),
                declared if declared.ty().is_void() => {}
                declared => {
                    module.replace_inputs(copy, Op::ExtInst, &rewrite::debug_value_inputs(inst, declared.id()))?
                }
            },
            _ => {}
        }
        Ok(())
    }

    /// A chain of calls that is `inner`, followed by the call that is being inlined.
    fn chain(&mut self, module: &mut Module, inner: Option<Id>, call_scope: Inst) -> Result<Id> {
        let outward = |link: &Id| DebugInlinedAt(module.id(*link).def()?).inlined().map(Id::from);
        let links = std::iter::successors(inner, outward).take_while(|&link| !self.chains.contains_key(&Some(link)));
        let links: Vec<Id> = links.take(module.len()).collect();
        let known = links.last().map_or(inner, outward);
        let mut outer = match self.chains.get(&known) {
            Some(&outer) => outer,
            None => self.describe_call(module, call_scope)?,
        };
        self.chains.insert(known, outer);
        for link in links.into_iter().rev() {
            let Some(original) = module.id(link).def() else { continue };
            let given = usize::from(DebugInlinedAt(original).inlined().is_some());
            let inputs = [&original.input_words()[..original.input_words().len() - given], &[outer.0]].concat();
            outer = module.insert_value(At::Global, Op::ExtInst, original.ty().id(), &inputs)?;
            self.chains.insert(Some(link), outer);
        }
        Ok(outer)
    }

    fn describe_call(&self, module: &mut Module, call_scope: Inst) -> Result<Id> {
        let stated = |kind| SourceLine::of(module.get(self.markers.get(kind)?)?);
        let mut line = stated(Marker::DebugLine).or_else(|| stated(Marker::Line)).map_or(0, |at| at.line);
        // The other sets take a literal.
        if module.inst(call_scope).ext().is_some_and(|(set, _)| set == ExtSet::ShaderDebug) {
            let uint = module.intern_type(Op::TypeInt, &[32, 0])?;
            line = module.intern_scalar(uint, line.into())?.0;
        }
        let marker = DebugScope(module.inst(call_scope));
        let mut inputs =
            vec![view::ExtInst(*marker).set().id().0, ShaderDebug::DebugInlinedAt.0, line, marker.scope().id().0];
        inputs.extend(marker.inlined_at().map(|outer| outer.id().0));
        Ok(module.insert_value(At::Global, Op::ExtInst, marker.ty().id(), &inputs)?)
    }
}
