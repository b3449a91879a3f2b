//! Sequences of passes.

use crate::entanglement::is_entangled;
use crate::passes::*;
use crate::rewrite::handles;
use crate::veil::Veil;
use crate::{Context, Error, Pass, Result};
use spirea_ir::spec::Section;
use spirea_ir::{Id, Module, view};
use spirea_validate::{Limits, Options, validate};
use std::time::{Duration, Instant};

/// Passes to be run in order.
pub struct Pipeline {
    passes: Vec<Box<dyn Pass>>,
    validation: Option<Options>,
    max_id_bound: u32,
}

/// What one pass of a [`Pipeline`] did.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Step<'a> {
    /// The pass's name.
    pub pass: &'a str,
    /// The module after it.
    pub module: &'a Module,
    /// Whether it changed anything.
    pub changed: bool,
    /// How long it took.
    pub time: Duration,
}

impl Default for Pipeline {
    fn default() -> Self {
        Self { passes: Vec::new(), validation: None, max_id_bound: Limits::default().id_bound }
    }
}

impl Pipeline {
    /// A pipeline with no passes.
    pub fn new() -> Self {
        Self::default()
    }

    /// The passes of `-O`.
    pub fn performance() -> Self {
        // An inner loop's bounds may be known only once the outer one is unrolled.
        let unrolled =
            |pipeline: Self| pipeline.then(UnrollLoops).then(Simplify::ALL).into_values().then(Simplify::ALL);
        unrolled(unrolled(Self::start(Inline::PERFORMANCE))).finish()
    }

    /// The passes of `-Os`: nothing is unrolled, and calls are inlined only where that saves code.
    pub fn size() -> Self {
        Self::start(Inline::SIZE).into_values().then(Simplify::ALL).finish()
    }

    /// A pass skips the functions that have not changed since it last ran, so the repeats below cost little.
    fn start(inline: Inline) -> Self {
        let inlined = Self::new().then(DeadFunctions).then(PromoteVariables).then(inline).then(PrivateToLocal);
        // With the short selections flat, one walk simplifies most functions for good.
        inlined.into_values().then(IfConversion).then(Simplify::ALL)
    }

    fn into_values(self) -> Self {
        self.then(ScalarReplacement::default()).then(PromoteVariables)
    }

    fn finish(self) -> Self {
        let pruned = self.then(DeadBranches).then(WriteOnlyVariables).then(ForwardArrays);
        let flat = pruned.into_values().then(Simplify::ALL).then(DeadBranches).then(IfConversion);
        let lean = flat.then(DeadCode).then(WriteOnlyVariables).then(DeadCode).then(MergeBlocks);
        lean.then(DeadFunctions).then(DeadGlobals::default())
    }

    /// Appends a pass.
    pub fn then(mut self, pass: impl Pass + 'static) -> Self {
        self.passes.push(Box::new(pass));
        self
    }

    /// Appends the passes of another pipeline.
    pub fn then_all(mut self, other: Self) -> Self {
        self.passes.extend(other.passes);
        self
    }

    /// Validates the module after each pass that changes it, so that an error names the pass at fault.
    pub fn validate_after_all(self, options: Options) -> Self {
        Self { validation: Some(options), ..self }
    }

    /// Sets the highest id bound. Ids are renumbered when a pass goes above it.
    pub fn max_id_bound(self, max_id_bound: u32) -> Self {
        Self { max_id_bound, ..self }
    }

    /// Whether it has no passes.
    pub fn is_empty(&self) -> bool {
        self.passes.is_empty()
    }

    /// Runs the passes on a valid module, and says whether they changed anything.
    ///
    /// A module with function variants or long composites (`SPV_INTEL_function_variants`,
    /// `SPV_INTEL_long_composites`) is left as it is: there, one instruction changes what another means. So are
    /// the few other kinds of valid module that `docs/optimizer.md` lists, such as one that uses a label as a value.
    pub fn run(&self, module: &mut Module) -> Result {
        self.run_observed(module, |_| {})
    }

    /// As [`Pipeline::run`], calling `observer` after each pass.
    pub fn run_observed(&self, module: &mut Module, mut observer: impl FnMut(Step<'_>)) -> Result {
        if self.is_empty() || is_entangled(module) {
            return Ok(false);
        }
        module.refuse_opaque_words()?;
        let Some(veil) = Veil::new(module) else { return Ok(false) };
        // No pass comes near using up the other half.
        let mut any = module.header().bound > u32::MAX / 2 && module.compact_ids()?;
        any |= spell_out_large_groups(module)?;
        let mut cx = Context::default();
        for pass in &self.passes {
            let start = Instant::now();
            let changed = cx.run(pass.as_ref(), module)?;
            if module.header().bound > self.max_id_bound {
                any |= module.compact_ids()?;
                cx = Context::default();
            }
            any |= changed;
            observer(Step { pass: pass.name(), module, changed, time: start.elapsed() });
            if let Some(options) = self.validation.as_ref().filter(|_| changed) {
                veil.draw(module)?;
                let broken = |report| Error::Broken { pass: pass.name().to_owned(), report };
                validate(module, options).into_result().map_err(broken)?;
            }
        }
        if any && veil.draw(module)? && module.header().bound > self.max_id_bound {
            module.compact_ids()?;
        }
        if any && module.may_have_markers() {
            for function in module.functions().map(|function| function.handle()).collect::<Vec<_>>() {
                module.prune_markers(function);
            }
        }
        if module.header().bound > self.max_id_bound {
            return Err(Error::OutOfIds { limit: self.max_id_bound });
        }
        Ok(any)
    }
}

/// Decorates the targets of large groups one by one. Removing a target rewrites the instruction that lists it, which
/// for thousands of them would take quadratic time.
fn spell_out_large_groups(module: &mut Module) -> Result {
    const MANY: usize = 64;
    let is_large = |applied: &view::GroupDecorate<'_>| {
        applied.targets().len() > MANY && applied.decoration_group().decorations().nth(MANY).is_none()
    };
    let large = module.section(Section::Annotations).filter_map(|inst| inst.cast()).filter(is_large);
    let large = handles(large.map(|applied| *applied));
    for &inst in &large {
        let applied = view::GroupDecorate(module.inst(inst));
        let (group, targets): (Id, Vec<Id>) =
            (applied.decoration_group().id(), applied.targets().map(Id::from).collect());
        module.remove(inst);
        targets.into_iter().try_for_each(|target| module.copy_decorations(group, target, |_| true))?;
    }
    Ok(!large.is_empty())
}
