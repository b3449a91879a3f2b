//! What every rule is given.

use super::stages::Limited;
use super::{Check, Stages};
use crate::rules::{State, Summary};
use crate::{Diagnostic, Options, Report, Severity};
use spirea_ir::analysis::CallGraph;
use spirea_ir::spec::{Capability, Extension, TargetEnv, Version};
use spirea_ir::{Id, InstRef, Module};
use std::cell::{Cell, OnceCell, RefCell};

pub(crate) struct Context<'m> {
    pub module: &'m Module,
    pub options: &'m Options,
    pub env: TargetEnv,
    pub version: Version,
    pub vulkan: bool,
    /// The stages of all entry points.
    pub stages: Stages,
    /// What each group of rules keeps between its checks.
    pub state: State<'m>,
    pub summary: Summary,
    pub(super) limited: RefCell<Limited<'m>>,
    call_graph: OnceCell<CallGraph>,
    report: RefCell<Report>,
    /// The results of instructions with errors.
    faulty: RefCell<foldhash::HashSet<Id>>,
    halted: Cell<bool>,
}

impl<'m> Context<'m> {
    pub(super) fn new(module: &'m Module, options: &'m Options) -> Self {
        Self {
            module,
            options,
            env: options.env,
            version: module.version(),
            vulkan: options.env.is_vulkan(),
            stages: module.entry_points().fold(Stages::NONE, |stages, entry| stages.or(Stages::of(entry.model()))),
            state: State::default(),
            summary: Summary::new(module),
            limited: RefCell::default(),
            call_graph: OnceCell::new(),
            report: RefCell::default(),
            faulty: RefCell::default(),
            halted: Cell::new(false),
        }
    }

    /// Whether the capability is declared or implied.
    #[inline]
    pub fn has(&self, capability: Capability) -> bool {
        self.module.has_capability(capability)
    }

    #[inline]
    pub fn has_extension(&self, extension: Extension) -> bool {
        self.module.has_extension(extension)
    }

    pub fn call_graph(&self) -> &CallGraph {
        self.call_graph.get_or_init(|| CallGraph::new(self.module))
    }

    /// Records the error, if there is one.
    #[inline]
    pub fn report(&self, check: Check) {
        if let Err(error) = check {
            self.push(*error);
        }
    }

    /// As [`Context::report`], for an error that later phases cannot work past.
    #[inline]
    pub fn report_fatal(&self, check: Check) {
        if check.is_err() {
            self.halt();
            self.report(check);
        }
    }

    /// Records the failure, if there is one, as a warning.
    pub fn warn(&self, check: Check) {
        if let Err(failure) = check {
            self.push(Diagnostic { severity: Severity::Warning, ..*failure });
        }
    }

    /// Records an instruction's error, unless it uses the result of another that has one and so may follow from that.
    #[cold]
    #[allow(clippy::boxed_local, reason = "checks return their errors boxed")]
    pub fn report_at(&self, inst: InstRef<'m>, error: Box<Diagnostic>) {
        let follows = inst.used_ids().any(|used| self.is_faulty(used.id()));
        self.faulty.borrow_mut().extend(inst.result().map(Id::from));
        if !follows {
            self.push(*error);
        }
    }

    /// Whether the instruction that defines `id` had an error.
    pub fn is_faulty(&self, id: Id) -> bool {
        self.faulty.borrow().contains(&id)
    }

    /// Whether any error has been recorded.
    pub fn has_errors(&self) -> bool {
        !self.report.borrow().is_valid()
    }

    #[cold]
    fn push(&self, mut error: Diagnostic) {
        error.vuid = error.vuid.filter(|_| self.vulkan);
        let mut report = self.report.borrow_mut();
        if report.diagnostics.len() == Report::MAX_DIAGNOSTICS {
            report.omitted += 1;
        } else if !report.diagnostics.contains(&error) {
            report.diagnostics.push(error);
        }
    }

    pub(super) fn halt(&self) {
        self.halted.set(true);
    }

    pub(super) fn is_halted(&self) -> bool {
        self.halted.get()
    }

    pub(super) fn take_report(&self) -> Report {
        self.report.take()
    }
}
