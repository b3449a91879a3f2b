//! The lines of Rust that made the instructions.

use spirea_ir::Inst;
use std::panic::Location;

pub(crate) type Origin = &'static Location<'static>;

/// So many instructions share a list of origins, which a byte can then index.
const PAGE: usize = 1 << u8::BITS;

/// By [`Inst::number`]. Few lines make most instructions, so each takes little more than a byte.
pub(crate) struct Origins {
    codes: Vec<u8>,
    /// The lists of all pages, one after the other.
    listed: Vec<Option<Origin>>,
    /// Where each page's list starts.
    pages: Vec<usize>,
    /// The codes that were given last, by the low bits of the origin's address. Each is only a guess.
    recent: [u8; 128],
}

impl Default for Origins {
    fn default() -> Self {
        Self { codes: Vec::new(), listed: Vec::new(), pages: Vec::new(), recent: [0; _] }
    }
}

impl Origins {
    /// Instructions are recorded in the order in which they were made.
    #[inline(always)]
    pub fn record(&mut self, inst: Inst, origin: Origin) {
        if self.codes.len() != inst.number() {
            self.skip_to(inst);
        }
        self.push(Some(origin));
    }

    #[inline(always)]
    fn push(&mut self, origin: Option<Origin>) {
        if self.codes.len().is_multiple_of(PAGE) {
            self.pages.push(self.listed.len());
        }
        let page = self.pages[self.codes.len() / PAGE];
        let address = |origin: Option<Origin>| origin.map_or(0, |origin| std::ptr::from_ref(origin).addr());
        let guess = &mut self.recent[address(origin) / align_of::<Location<'_>>() % self.recent.len()];
        if self.listed.get(page + usize::from(*guess)).is_none_or(|&known| address(known) != address(origin)) {
            *guess = (self.listed.len() - page) as u8;
            self.listed.push(origin);
        }
        self.codes.push(*guess);
    }

    #[cold]
    fn skip_to(&mut self, inst: Inst) {
        debug_assert!(self.codes.len() < inst.number());
        (self.codes.len()..inst.number()).for_each(|_| self.push(None));
    }

    pub fn get(&self, inst: Inst) -> Option<Origin> {
        let code = *self.codes.get(inst.number())?;
        self.listed[self.pages[inst.number() / PAGE] + usize::from(code)]
    }
}
