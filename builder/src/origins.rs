//! The lines of Rust that made the instructions.

use spirea_ir::Inst;
use std::panic::Location;

pub(crate) type Origin = &'static Location<'static>;

/// By [`Inst::number`].
#[derive(Default)]
pub(crate) struct Origins(Vec<Option<Origin>>);

impl Origins {
    /// Instructions are recorded in the order in which they were made.
    #[inline(always)]
    pub fn record(&mut self, inst: Inst, origin: Origin) {
        if self.0.len() != inst.number() {
            self.skip_to(inst);
        }
        self.0.push(Some(origin));
    }

    pub fn reserve(&mut self, more: usize) {
        self.0.reserve(more);
    }

    #[cold]
    fn skip_to(&mut self, inst: Inst) {
        debug_assert!(self.0.len() < inst.number());
        self.0.resize(inst.number(), None);
    }

    pub fn get(&self, inst: Inst) -> Option<Origin> {
        *self.0.get(inst.number())?
    }
}
