//! Completes a module: open blocks, phis, forward values, interfaces and capabilities.

use crate::origins::Origins;
use crate::replacements::Replacements;
use crate::ssa::Resolver;
use crate::state::State;
use crate::{BuildError, Builder};
use spirea_ir::analysis::globals::GlobalUses;
use spirea_ir::analysis::{CallGraph, Cfg, Dominators};
use spirea_ir::spec::{Op, StorageClass, Version};
use spirea_ir::{At, Block, BlockRef, FunctionRef, Id, Inst, Module};
use std::cell::LazyCell;
use std::panic::Location;

/// A complete module that has not been validated.
pub struct Built {
    /// The module.
    pub module: Module,
    origins: Origins,
}

impl Built {
    /// The Rust code that made an instruction, if origins were tracked.
    pub fn origin(&self, inst: Inst) -> Option<&'static Location<'static>> {
        self.origins.get(inst)
    }
}

impl Builder {
    /// Completes the module, or reports the first call that could not be carried out.
    ///
    /// Only the validator finds mistakes such as operands of the wrong type. `finish`, in the `spirea` crate, runs it.
    #[track_caller]
    pub fn finish_unvalidated(self) -> Result<Built, BuildError> {
        let mut state = self.state.into_inner();
        let steps: [fn(&mut State); 3] = [State::close_bodies, State::fill_interfaces, State::declare_needs];
        for step in steps {
            state.origin = Location::caller();
            if state.error.is_none() {
                step(&mut state);
            }
        }
        state.error.map_or(Ok(Built { module: state.module, origins: state.origins.unwrap_or_default() }), Err)
    }
}

impl State {
    fn resolve_forwards(&mut self) -> Replacements {
        let mut same = Replacements::default();
        let forwards: foldhash::HashSet<Id> = self.forwards.iter().map(|forward| forward.0).collect();
        for (forward, value, origin) in std::mem::take(&mut self.resolutions) {
            self.origin = origin;
            if !forwards.contains(&forward) || same.find(forward) != forward {
                self.fail("a value was resolved twice, or was not a forward value");
            }
            same.add(forward, value);
        }
        if let Some(&(_, origin)) = self.forwards.iter().find(|forward| forwards.contains(&same.find(forward.0))) {
            self.origin = origin;
            self.fail("this forward value was never resolved");
        }
        same
    }

    fn close_bodies(&mut self) {
        let (mut same, mut resolver) = (self.resolve_forwards(), Resolver::default());
        for body in 0..self.bodies.len() {
            self.origin = self.bodies[body].origin;
            self.close_blocks(body);
            resolver.complete(self, body, &mut same);
        }
        self.substitute(same);
    }

    fn close_blocks(&mut self, body: usize) {
        let cursor = self.bodies[body].cursor;
        let function = self.bodies[body].function.and_then(|function| self.module.get_function(function));
        let is_tidy = self.unstarted == 0 && !self.may_have_loose_ends && !self.has_foreign_code;
        let find = |function: FunctionRef<'_>| match cursor {
            None if is_tidy => Ok(Vec::new()),
            Some(At::End(block)) if is_tidy => {
                endings(function, cursor, std::iter::once(function.module().block(block)))
            }
            _ => endings(function, cursor, function.blocks()),
        };
        match function.filter(|_| !matches!(cursor, Some(At::Before(_)))).map(find) {
            Some(Ok(endings)) => {
                endings.into_iter().for_each(|(block, opcode)| _ = self.insert(At::End(block), opcode, &[], &[]))
            }
            Some(Err(message)) => _ = self.fail(message),
            None => {}
        }
    }

    /// Before SPIR-V 1.4 an interface lists inputs and outputs, and since then all global variables.
    fn fill_interfaces(&mut self) {
        if self.module.entry_points().next().is_none() {
            return;
        }
        let (calls, lists_all) = (CallGraph::new(&self.module), self.module.version() >= Version::V1_4);
        let uses = GlobalUses::filtered(&self.module, &calls, |variable| {
            lists_all || matches!(variable.ty().storage_class(), Some(StorageClass::Input | StorageClass::Output))
        });
        let mut rewritten = Vec::new();
        for (entry, mut used) in uses.by_entry_points() {
            let listed: foldhash::HashSet<Id> = entry.interface().map(Id::from).collect();
            used.retain(|variable| !listed.contains(variable));
            if !used.is_empty() {
                let words: Vec<u32> =
                    entry.0.words().iter().copied().chain(used.iter().map(|variable| variable.0)).collect();
                rewritten.push((entry.0.handle(), entry.0.opcode(), words));
            }
        }
        for (inst, opcode, words) in rewritten {
            let outcome = self.module.replace(inst, opcode, &words);
            self.check(opcode, outcome);
        }
    }
}

/// How the open blocks end: the cursor's with a return where that needs no value, and unreachable ones as such.
fn endings<'m>(
    function: FunctionRef<'m>,
    cursor: Option<At>,
    blocks: impl Iterator<Item = BlockRef<'m>>,
) -> Result<Vec<(Block, Op)>, String> {
    let flow = LazyCell::new(|| {
        let cfg = Cfg::new(function);
        (Dominators::new(&cfg), cfg)
    });
    let mut endings = Vec::new();
    for block in blocks {
        if let Some(missing) = block.targets().find(|target| !target.is_defined()) {
            return Err(format!("{function} branches to {missing}, a block that was never started"));
        } else if block.terminator().is_some() {
            continue;
        } else if cursor == Some(At::End(block.handle())) && function.return_type().is_void() {
            endings.push((block.handle(), Op::Return));
        } else if flow.1.node(block).is_some_and(|node| flow.0.is_reachable(node)) {
            return Err(format!("block {block} of {function} ends without a branch or a return"));
        } else {
            endings.push((block.handle(), Op::Unreachable));
        }
    }
    Ok(endings)
}
